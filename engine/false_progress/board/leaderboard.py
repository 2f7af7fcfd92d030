"""A feedback policy in front of a real scorer."""

import hashlib
import math
import os
import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike

from false_progress.board.secret_coins import SecretCoins
from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.board import Feedback, Releases
from false_progress.core.coins import Coins, key_codes
from false_progress.core.entries import Entries
from false_progress.core.policies import KINDS
from false_progress.core.rules import Layout, Rules, Weighting
from false_progress.core.sampling import draw_halves
from false_progress.core.scoring import Scorer
from false_progress.core.step import Policy
from false_progress.errors import InputError
from false_progress.extend.policy import (
    CustomPolicy,
    UsersPolicy,
    as_policy,
)
from false_progress.plumbing import documents, limits, values
from false_progress.plumbing.files import write_text
from false_progress.plumbing.user_code import restore_state, state_text

ItemScores = ArrayLike | Mapping[Any, float]

_DECIMALS = 12
"""Of a released fraction. Beyond these, float noise could tell of the scores behind it."""


class _Part(NamedTuple):
    """The items that give the profiles, or the ranks."""

    scorer: Scorer
    columns: Ints
    """In a row of scores, which has the open items and then the guarded ones."""

    @classmethod
    def of(cls, layout: Layout, items: Ints, offset: int = 0) -> "_Part":
        items = items[layout.task_of_item[items].argsort(kind="stable")]
        return cls(Scorer(layout, layout.task_of_item[items]), items + offset)

    def entries(self, rows: Floats) -> Entries:
        return Entries(self.scorer, rows[:, self.columns])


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
        The same three for the guarded items, under `Guarded`.
    weighting, precision, chance
        What counts equally in the overall score; decimals released, in percentage points;
        and chance levels by task.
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
        policy = as_policy(policy)
        if max_submissions is not None:
            max_submissions = limits.whole_number("max_submissions", max_submissions, 1, 10**12)
        seed = secrets.randbits(128) if seed is None else seed
        rules = Rules(weighting=weighting, precision=precision, chance=dict(chance or {}))
        self._settings: dict[str, Any] = {
            **_labels(tasks=tasks, categories=categories, prompt_keys=prompt_keys),
            "weighting": weighting,
            "precision": None if precision is None else int(precision),
            "chance": {task: float(level) for task, level in rules.chance.items()},
            "max_submissions": max_submissions,
            "seed": limits.whole_number("seed", seed, 0, 2**128),
        }
        if guarded_tasks is not None:
            self._settings |= _labels(
                guarded_tasks=guarded_tasks,
                guarded_categories=guarded_categories,
                guarded_keys=guarded_keys,
            )
        given = len(self._settings.get("guarded_tasks", ()))
        if given < policy.fresh_items or (given and not policy.fresh_items):
            raise InputError(
                f"The policy {policy.name} needs {policy.fresh_items or 'no'} guarded items, "
                f"but guarded_tasks has {given}."
            )
        self._set_up(policy, SecretCoins)
        self._leader: str | None = None
        self._existing = 0
        self._seen: dict[str, bytes] = {}
        """By real path: the hash of each file as this board last loaded or saved it."""

    def _set_up(self, policy: Policy, coins: type[Coins]) -> None:
        """The referee, and its items. Plain `Coins` stand for a board begun in format 1."""
        settings, seed = self._settings, self._settings["seed"]
        rules = Rules(**{name: settings[name] for name in ("weighting", "precision", "chance")})
        if policy.kind == "noise" and coins is SecretCoins:  # Last digits would give it away.
            decimals = max(2, -math.floor(math.log10(policy.settings["sd_pp"] / 10)))
            least = min(decimals, 6 if rules.precision is None else rules.precision)
            rules = replace(rules, precision=least)
        layout = Layout(settings["tasks"], settings["categories"], rules)
        items = np.arange(len(settings["tasks"]))
        self._profiled = self._ranked = _Part.of(layout, items)
        if policy.ranked == "second_half":
            codes = key_codes(settings["prompt_keys"] or map(str, items))[self._ranked.columns]
            halves = draw_halves(codes, self._ranked.scorer.task_of_item, coins(seed, 0, "halves"))
            self._profiled, self._ranked = [
                _Part.of(layout, self._ranked.columns[half]) for half in halves
            ]
        if tasks := settings.get("guarded_tasks"):
            chance = {task: level for task, level in rules.chance.items() if task in tasks}
            guarded = Layout(tasks, settings["guarded_categories"], replace(rules, chance=chance))
            self._ranked = _Part.of(guarded, np.arange(len(tasks)), len(items))
        self._policy, self._state, self._coins = policy, policy.start(), coins(seed, 0, "noise")

    @property
    def policy(self) -> Any:
        """For a policy of your own, the board's copy of it."""
        return self._policy if self._state.memory is None else self._state.memory

    @property
    def submissions(self) -> int:
        """How many count against the cap: all but the existing models."""
        return self._state.count - self._existing

    @property
    def leader(self) -> str | None:
        """The name of the entry in first place; under `Guarded`, the champion."""
        return self._leader

    @property
    def leader_overall(self) -> float | None:
        """Its released score; under `Guarded`, on the guarded items."""
        return round(float(self._state.shown), _DECIMALS) if self._state.count else None

    def enter_existing(
        self,
        models: Mapping[str, ItemScores],
        guarded_scores: Mapping[str, ItemScores] | None = None,
    ) -> dict[str, Feedback]:
        """Start with the models that you have. They use no submission, and the best leads."""
        if self._state.count or not len(models):
            raise InputError("enter_existing needs an empty board, and at least one model.")
        names, guarded = list(models), {} if guarded_scores is None else guarded_scores
        rows = np.array([self._row(models[name], guarded.get(name)) for name in names])
        profiled, ranked = self._profiled.entries(rows), self._ranked.entries(rows)
        self._state, told = self._policy.open(profiled, ranked, self._coins)
        self._existing, self._leader = len(names), str(names[self._state.leader])
        return {name: self._feedback(told, index) for index, name in enumerate(names)}

    def submit(
        self, name: str, item_scores: ItemScores, guarded_scores: ItemScores | None = None
    ) -> Feedback:
        """Score an entry. Release the result and nothing else. The name affects no score."""
        if self.submissions == self._settings["max_submissions"]:
            raise InputError(f"The board has had its {self.submissions:,} submissions.")
        row = self._row(item_scores, guarded_scores)[None]
        profiled, ranked = self._profiled.entries(row), self._ranked.entries(row)
        # If a user's policy fails, the board stays as it was.
        self._state, told = self._policy.step(self._state.copy(), profiled, ranked, self._coins)
        if told.leads[0]:
            self._leader = str(name)
        return self._feedback(told, 0)

    def _feedback(self, told: Releases, index: int) -> Feedback:
        *scores, overall = (
            None if np.isnan(score) else round(float(score), _DECIMALS)
            for score in (*told.scores[index], told.overall[index])
        )
        names = self._policy.grouping(self._profiled.scorer.layout).names
        by_name: Any = None if None in scores else dict(zip(names, scores, strict=True))
        own = overall if told.own[index] else None
        return Feedback(by_name, overall, bool(told.leads[index]), own_overall=own)

    def _row(self, item_scores: ItemScores, guarded_scores: ItemScores | None) -> Floats:
        settings = self._settings
        row = values.item_scores(
            "item_scores", item_scores, settings["prompt_keys"], len(settings["tasks"])
        )
        tasks = settings.get("guarded_tasks")
        if (guarded_scores is None) != (tasks is None):
            needs = "needs" if tasks else "takes no"
            raise InputError(f"The policy {self._policy.name} {needs} guarded_scores.")
        if tasks is None:
            return row
        keys = settings["guarded_keys"]
        return np.append(
            row, values.item_scores("guarded_scores", guarded_scores, keys, len(tasks))
        )

    def _resume(self, entries: int, existing: int, name: str, shown: float, row: Floats) -> None:
        """Take up a saved state. `row` has the leader's scores on the items that rank."""
        self._existing, self._leader = existing, name
        state = self._policy.seat(Entries(self._ranked.scorer, row[None]), 0, 0, shown)
        self._state = state._replace(count=entries, memory=self._state.memory)

    def save(self, path: documents.PathLike) -> None:
        """Write the state as JSON. Keep it private: it has the seed and a row of item scores.

        It is refused if another writer has saved to `path` since this board loaded or saved it.
        So publish an answer only once it is saved.
        """
        policy, shown, row = self._policy, self._state.shown, self._state.row
        if isinstance(policy, UsersPolicy):
            described = {"name": policy.name, "state": state_text(self.policy)}
        else:
            described = policy.settings
        item_scores = None if row is None else row.tolist()
        leader = {"name": self._leader, "shown": shown, "item_scores": item_scores}
        content = {
            "policy": {"kind": policy.kind, **described},
            "settings": self._settings,
            "begun_in_format_1": type(self._coins) is Coins,
            "existing": self._existing,
            "submissions": self.submissions,
            "leader": leader if self._state.count else None,
        }
        text, target = documents.dumps("leaderboard", content), Path(os.path.realpath(path))
        try:
            with FileLock(target.with_name(f".{target.name}.lock")):
                seen = self._seen.get(str(target))
                if seen and target.exists() and _hash(target.read_bytes()) != seen:
                    raise InputError(
                        f"{path} has changed since this board read it, so nothing was saved. "
                        "Do not publish the last answer: load the board again, and submit again."
                    )
                write_text(Path(path), text, private=True)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
        self._seen[str(target)] = _hash(text.encode())

    @classmethod
    def load(cls, path: documents.PathLike, *, policy: CustomPolicy | None = None) -> "Leaderboard":
        """A board that carries on exactly as the saved one would have.

        A file holds no code, so pass a `policy` of your own again; it gets the saved attributes.
        """
        with documents.parsing("leaderboard", text := documents.read(path), path) as content:
            saved, given = content["policy"], None if policy is None else as_policy(policy)
            if (kind := saved.pop("kind")) == UsersPolicy.kind:
                if not (isinstance(given, UsersPolicy) and given.name == saved["name"]):
                    raise ValueError(f"it needs its own policy, {saved['name']}, as policy=")
            elif given not in (None, built_in := KINDS[kind](**saved)):
                raise ValueError(f"its policy is {built_in.name}, so leave out policy=")
            given = given or built_in
            board = cls(given, **content["settings"] | {"seed": int(content["settings"]["seed"])})
            if is_old := content["format_version"] == 1 or content["begun_in_format_1"]:
                board._set_up(given, Coins)
            if isinstance(given, UsersPolicy):
                restore_state(board.policy, saved["state"])
            most, leader = board._settings["max_submissions"] or 10**12, content["leader"]
            existing = limits.whole_number("existing", content.get("existing", 0), 0, 10**12)
            count = existing + limits.whole_number("submissions", content["submissions"], 0, most)
            if count:
                row = np.zeros(len(board._ranked.columns))
                if leader["item_scores"] is not None:
                    row = values.item_scores("item_scores", leader["item_scores"], None, len(row))
                shown = values.fractions("shown", leader["shown"]).item()
                board._resume(count, existing, str(leader["name"]), shown, row)
        if is_old and given.kind in ("noise", "split"):
            warnings.warn(
                f"{path} was begun in format 1, whose randomness is not secret: entrants may be "
                "able to undo its noise or find its halves. It carries on as before. Start a new "
                "board when you can.",
                stacklevel=2,
            )
        board._seen[os.path.realpath(path)] = _hash(text)
        return board


def _labels(**given: Any) -> dict[str, Any]:
    """The tasks, categories and keys of some items, checked."""
    names, (tasks, categories, keys) = list(given), given.values()
    tasks = values.texts(names[0], tasks)
    categories = tasks if categories is None else values.texts(names[1], categories)
    keys = None if keys is None else values.texts(names[2], keys)
    if not 0 < len(tasks) == len(categories) == len(tasks if keys is None else keys):
        raise InputError("{}, {} and {} need one label for each item.".format(*names))
    limits.check_size(1, len(tasks), len(set(tasks)))
    return dict(zip(names, (tasks, categories, keys), strict=True))


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
