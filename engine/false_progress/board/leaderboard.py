"""`Leaderboard`: a feedback policy in front of a real scorer."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike

from false_progress.board import upgrade
from false_progress.board.state import BoardState, Items, Progress, Setup, require_guarded
from false_progress.core.arithmetic import Floats
from false_progress.core.attack.board import Feedback
from false_progress.core.rules import Layout, Rules, Weighting
from false_progress.core.step import Policy
from false_progress.errors import InputError
from false_progress.extend.policy import CustomPolicy, as_policy
from false_progress.plumbing import documents, limits, values
from false_progress.plumbing.files import write_text, writing

ItemScores = ArrayLike | Mapping[Any, float]


class Leaderboard:
    """Applies a policy to each submission's item scores, and says what to release.

    Parameters
    ----------
    policy
        Such as `Ladder(z=2)`, its name `"ladder:2"`, or a `CustomPolicy`.
    tasks
        The task of each test item, in the order in which `submit` gets their scores.
    categories
        The category of each item. By default each task is its own.
    prompt_keys
        Lets `submit` take scores by key. Under `Split`, items with one key stay in one half.
    guarded_tasks, guarded_categories, guarded_keys
        The same three for the fresh items, under `Guarded` or `Sealed`.
    weighting, precision, chance
        What counts equally in the overall score; decimals released, in percentage points, which
        are 2 by default; and chance levels by task.
    max_submissions
        A lifetime cap, past which `submit` refuses.
    seed
        For noise and halves. Whoever guesses it can undo them, so leave it out except in tests.
    """

    def __init__(
        self,
        policy: Policy | CustomPolicy | str,
        tasks: Sequence[str],
        *,
        categories: Sequence[str] | None = None,
        prompt_keys: Sequence[str] | None = None,
        guarded_tasks: Sequence[str] | None = None,
        guarded_categories: Sequence[str] | None = None,
        guarded_keys: Sequence[str] | None = None,
        weighting: Weighting = "items",
        precision: int | None = None,
        chance: Mapping[str, float] | None = None,
        max_submissions: int | None = None,
        seed: int | None = None,
    ) -> None:
        policy, fresh = as_policy(policy), Items()
        opened = _items("tasks, categories, prompt_keys", tasks, categories, prompt_keys)
        require_guarded(policy, "guarded_tasks", guarded_tasks)
        if guarded_tasks is not None:
            names = "guarded_tasks, guarded_categories, guarded_keys"
            fresh = _items(names, guarded_tasks, guarded_categories, guarded_keys)
        rules = Rules(weighting=weighting, precision=precision, chance=dict(chance or {}))
        Layout(opened.tasks, opened.categories, rules)  # Refuses a chance level for no task.
        setup = Setup.new(policy, rules, opened, fresh, max_submissions, seed)
        self._board = BoardState(setup, policy)
        self._seen: dict[str, bytes] = {}
        """By real path: each file as this board last loaded or saved it."""

    @property
    def policy(self) -> Any:
        """Its policy. For one of your own, the board's copy of it."""
        memory = self._board.state.memory
        return self._board.policy if memory is None else memory

    @property
    def submissions(self) -> int:
        """How many count against the cap: all but the existing models."""
        return self._board.state.count - self._board.existing

    @property
    def leader(self) -> str | None:
        """The name of the entry in first place; under `Guarded`, the champion; none if `Sealed`."""
        return (self._board.champion or {}).get("name")

    @property
    def leader_overall(self) -> float | None:
        """Its released score; under `Guarded`, on the guarded items."""
        return (self._board.champion or {}).get("score")

    def enter_existing(
        self,
        models: Mapping[str, ItemScores],
        guarded_scores: Mapping[str, ItemScores] | None = None,
    ) -> dict[str, Feedback]:
        """Start with the models that you have. They use no submission, and the best leads.

        Parameters
        ----------
        models, guarded_scores
            By model, its scores on the open items, and on any guarded ones.

        Returns
        -------
        dict
            What to release of each model.
        """
        if self._board.state.count or not len(models):
            raise InputError("enter_existing needs an empty board, and at least one model.")
        names, guarded = list(models), {} if guarded_scores is None else guarded_scores
        rows = np.array([self._row(models[name], guarded.get(name)) for name in names])
        answers = self._board.open(list(map(str, names)), range(1, len(names) + 1), rows)
        return dict(zip(names, answers, strict=True))

    def submit(
        self, name: str, item_scores: ItemScores, guarded_scores: ItemScores | None = None
    ) -> Feedback:
        """Score an entry.

        Parameters
        ----------
        name
            The entry's name, which affects no score.
        item_scores, guarded_scores
            A fraction for each open item, and for any guarded ones: in order, or by key.

        Returns
        -------
        Feedback
            Release this, and nothing else.
        """
        if self.submissions == self._board.setup.max_submissions:
            raise InputError(f"The board has had its {self.submissions:,} submissions.")
        row = self._row(item_scores, guarded_scores)
        return self._board.step(str(name), self._board.state.count + 1, row)

    def _row(self, item_scores: ItemScores, guarded_scores: ItemScores | None) -> Floats:
        opened, fresh = self._board.setup.open, self._board.setup.fresh
        row = values.item_scores("item_scores", item_scores, opened.keys or None, len(opened))
        require_guarded(self._board.policy, "guarded_scores", guarded_scores)
        if not fresh:
            return row
        try:
            more = values.item_scores("", guarded_scores, fresh.keys or None, len(fresh))
        except InputError:  # It may quote keys and scores, which are private.
            raise InputError(
                f"guarded_scores must be {len(fresh):,} fractions from 0 to 1: in order, or "
                "labelled with exactly the board's guarded_keys."
            ) from None
        return np.append(row, more)

    def save(self, path: documents.PathLike) -> None:
        """Write the state as JSON. Publish an answer only once it is saved.

        Parameters
        ----------
        path
            Keep it private: it has the key and a row of item scores. It is refused if it holds
            anything but an earlier state of this board, as when another writer has saved there.
        """
        content = {"setup": self._board.setup, "progress": self._board.progress()}
        text = documents.dumps(
            "leaderboard", msgspec.to_builtins(content, enc_hook=np.generic.item)
        )
        target = Path(os.path.realpath(path))
        with writing(path), FileLock(target.with_name(f".{target.name}.lock")):
            if target.exists() and target.stat().st_size:
                self._require_replaceable(target, path, text.encode())
            write_text(Path(path), text, private=True)
        self._seen[str(target)] = text.encode()

    def _require_replaceable(self, target: Path, path: documents.PathLike, ours: bytes) -> None:
        text, seen = documents.read(target), self._seen.get(str(target))
        if text in (seen, ours):
            return
        if seen:
            raise InputError(
                f"{path} has changed since this board read it, so nothing was saved. "
                "Do not publish the last answer: load the board again, and submit again."
            )
        with suppress(InputError), documents.parsing("leaderboard", text, path) as content:
            is_ours = content["setup"]["key"] == self._board.setup.key
            if is_ours and content["progress"]["entries"] < self._board.state.count:
                return  # A backup, from earlier on.
        raise InputError(
            f"{path} holds another board or another file, so nothing was saved. Carry on from it "
            "with Leaderboard.load, or name a new file."
        )

    @classmethod
    def load(cls, path: documents.PathLike, *, policy: CustomPolicy | None = None) -> "Leaderboard":
        """Read a saved board.

        Parameters
        ----------
        path
            A file that `save` wrote, in this release or an earlier one.
        policy
            A policy of your own, since a file holds no code. It gets the saved attributes.

        Returns
        -------
        Leaderboard
            It carries on as the saved one would have.
        """
        text, board = documents.read(path), cls.__new__(cls)
        with documents.parsing("leaderboard", text, path) as content:
            if content["format_version"] < 3:
                content = upgrade.leaderboard(content, policy)
            setup = msgspec.convert(content["setup"], Setup)
            progress = msgspec.convert(content["progress"], Progress)
            board._board = BoardState(setup, setup.policy.load(policy)).resume(progress)
            limits.whole_number(
                "submissions", board.submissions, 0, setup.max_submissions or 10**12
            )
        board._seen = {os.path.realpath(path): text}
        return board


def _items(names: str, tasks: Any, categories: Any, keys: Any) -> Items:
    """The labels of some items, checked. `names` are those of the three arguments."""
    of_tasks, of_categories, of_keys = names.split(", ")
    tasks = values.texts(of_tasks, tasks)
    categories = tasks if categories is None else values.texts(of_categories, categories)
    keys = None if keys is None else values.texts(of_keys, keys)
    if not tasks or len(categories) != len(tasks) or (keys is not None and len(keys) != len(tasks)):
        raise InputError(f"{of_tasks}, {of_categories} and {of_keys} need one label for each item.")
    limits.check_size(1, len(tasks), len(set(tasks)))
    return Items(tasks, categories, keys or ())
