"""A feedback policy in front of a real scorer."""

import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from false_progress import documents, limits, values
from false_progress.attack.board import Feedback
from false_progress.coins import Coins, key_codes
from false_progress.errors import InputError
from false_progress.files import write_text
from false_progress.leaderboard.custom_policy import (
    CustomPolicy,
    UsersPolicy,
    UsersReferee,
    as_policy,
    referee_for,
)
from false_progress.leaderboard.entries import Entries, ListedEntries
from false_progress.leaderboard.policies import KINDS, Ladder, Policy
from false_progress.leaderboard.referee import TIE, NoiseSource, Referee
from false_progress.leaderboard.sampling import draw_halves
from false_progress.leaderboard.scoring import Layout, Rules, Scorer, Weighting
from false_progress.user_code import name_of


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
    weighting, precision, chance
        What counts equally in the overall score; decimals released, in percentage points;
        and chance levels by task.
    max_submissions
        A lifetime cap, past which `submit` refuses.
    seed
        For noise and halves. Keep it secret; by default it is random.
    """

    def __init__(
        self,
        policy: Policy | CustomPolicy | str,
        tasks: Sequence[str],
        *,
        categories: Sequence[str] | None = None,
        prompt_keys: Sequence[str] | None = None,
        weighting: Weighting = "items",
        precision: int | None = None,
        chance: Mapping[str, float] | None = None,
        max_submissions: int | None = None,
        seed: int | None = None,
    ) -> None:
        policy = as_policy(policy)
        tasks = values.texts("tasks", tasks)
        categories = tasks if categories is None else values.texts("categories", categories)
        keys = None if prompt_keys is None else values.texts("prompt_keys", prompt_keys)
        if not 0 < len(tasks) == len(categories) == len(tasks if keys is None else keys):
            raise InputError("tasks, categories and prompt_keys need one label for each item.")
        limits.check_size(1, len(tasks), len(set(tasks)))
        seed = secrets.randbits(63) if seed is None else seed
        seed = limits.whole_number("seed", seed, 0, limits.MAX_SEED)
        if max_submissions is not None:
            max_submissions = limits.whole_number("max_submissions", max_submissions, 1, 10**12)
        rules = Rules(weighting=weighting, precision=precision, chance=dict(chance or {}))
        layout = Layout(tasks, categories, rules)
        self._settings: dict[str, Any] = {
            "tasks": tasks,
            "categories": categories,
            "prompt_keys": keys,
            "weighting": weighting,
            "precision": None if precision is None else int(precision),
            "chance": {task: float(level) for task, level in rules.chance.items()},
            "max_submissions": max_submissions,
            "seed": seed,
        }
        self._referee = referee_for(policy, layout, NoiseSource(Coins(seed, 0, "noise")))
        order = layout.task_of_item.argsort(kind="stable")
        parts = [order, order]
        if policy.halved:
            codes = key_codes(keys or map(str, range(len(tasks))))[order]
            halves = draw_halves(codes, layout.task_of_item[order], Coins(seed, 0, "halves"))
            parts = [order[half] for half in halves]
        self._parts = [(Scorer(layout, layout.task_of_item[part]), part) for part in parts]
        self._leader: str | None = None

    @property
    def policy(self) -> Any:
        """For a policy of your own, the board's copy of it."""
        referee = self._referee
        return referee.state if isinstance(referee, UsersReferee) else referee.policy

    @property
    def submissions(self) -> int:
        """How many have been scored."""
        return self._referee.count

    @property
    def leader(self) -> str | None:
        """The name of the entry in first place."""
        return self._leader

    def submit(self, name: str, item_scores: ArrayLike | Mapping[str, float]) -> Feedback:
        """Score an entry. Release the result and nothing else. The name affects no score."""
        if self.submissions == self._settings["max_submissions"]:
            raise InputError(f"The board has had its {self.submissions:,} submissions.")
        scores = values.fractions("item_scores", self._in_order(item_scores))
        if scores.shape != (items := len(self._settings["tasks"]),):
            raise InputError(f"item_scores must be {items:,} numbers, not of shape {scores.shape}.")
        profiled, ranked = (
            ListedEntries(scorer, scores[None, part]) for scorer, part in self._parts
        )
        referee = self._referee.copy()  # If a user's policy fails, the board stays as it was.
        if isinstance(referee, UsersReferee):
            answer = referee.ask(ranked, 0)
        else:
            released, told, leads = (
                row[0].tolist() for row in referee.release(profiled, ranked)[0]
            )
            answer = Feedback(dict(zip(referee.grouping.names, released, strict=True)), told, leads)
        self._referee = referee
        if answer.leads:
            self._leader = str(name)
        return answer

    def _in_order(self, item_scores: Any) -> Any:
        """Labelled scores are matched by prompt key, never taken by position."""
        labels = item_scores.index if hasattr(item_scores, "iloc") else None
        if labels is not None and labels.dtype.kind in "iu" and labels.is_monotonic_increasing:
            return item_scores
        if labels is None and not isinstance(item_scores, Mapping):
            return item_scores
        keys = self._settings["prompt_keys"]
        if keys is None or len(set(keys)) < len(keys):
            raise InputError(
                "Labelled item_scores need distinct prompt_keys to match. Give the board those, "
                "or pass a plain array in the order of tasks."
            )
        return values.in_order("item_scores", {str(k): v for k, v in item_scores.items()}, keys)

    def save(self, path: documents.PathLike) -> None:
        """Write the state as JSON. Keep it private: it has the seed and a row of item scores."""
        policy, (shown, entry, _) = self._referee.policy, self._referee.leader
        if isinstance(policy, UsersPolicy):
            described = {"name": policy.name, "state": _state_text(self.policy)}
        else:
            described = policy.settings
        item_scores = None if entry is None else entry.item_scores.tolist()
        leader = {"name": self._leader, "shown": shown, "item_scores": item_scores}
        content = {
            "policy": {"kind": policy.kind, **described},
            "settings": self._settings,
            "first_release_step": isinstance(self._referee, _FirstReleaseReferee),
            "submissions": self.submissions,
            "leader": leader if self.submissions else None,
        }
        write_text(Path(path), documents.dumps("leaderboard", content), private=True)

    @classmethod
    def load(cls, path: documents.PathLike, *, policy: CustomPolicy | None = None) -> "Leaderboard":
        """A board that carries on exactly as the saved one would have.

        A file holds no code, so pass a `policy` of your own again; it gets the saved attributes.
        """
        with documents.parsing("leaderboard", documents.read(path), path) as content:
            saved, given = content["policy"], None if policy is None else as_policy(policy)
            if (kind := saved.pop("kind")) == UsersPolicy.kind:
                if not (isinstance(given, UsersPolicy) and given.name == saved["name"]):
                    raise ValueError(f"it needs its own policy, {saved['name']}, as policy=")
            elif given not in (None, built_in := KINDS[kind](**saved)):
                raise ValueError(f"its policy is {built_in.name}, so leave out policy=")
            settings = content["settings"] | {"seed": int(content["settings"]["seed"])}
            board = cls(given or built_in, **settings)
            if content["format_version"] == 1 or content["first_release_step"]:
                old = board._referee
                board._referee = _FirstReleaseReferee(
                    old.policy, board._parts[0][0].layout, old.noise
                )
            if isinstance(given, UsersPolicy):
                vars(board.policy).update(json.loads(saved["state"], object_hook=_as_array))
            most = board._settings["max_submissions"] or 10**12
            referee, leader = board._referee, content["leader"]
            referee.count = limits.whole_number("submissions", content["submissions"], 0, most)
            if referee.count:
                board._leader = str(leader["name"])
                scorer, part = board._parts[1]
                row = np.zeros(len(part))
                if referee.gated:
                    row = values.fractions("item_scores", leader["item_scores"])
                    if row.shape != part.shape:
                        raise ValueError("the leader's item scores do not fit the tasks")
                shown = values.fractions("shown", leader["shown"]).item()
                referee.leader = referee.seat(ListedEntries(scorer, row[None]), 0, shown)
        return board


class _FirstReleaseReferee(Referee):
    """A board begun in format 1 keeps its step: no sample correction, and meeting it is enough."""

    def unseats(self, entries: Entries, index: int, shown: float) -> bool:
        policy, (to_beat, leader, bar) = self.policy, self.leader
        if shown < bar or leader is None or not isinstance(policy, Ladder):
            return shown >= bar
        margin = max(policy.z * entries.paired_error(index, leader), policy.least_margin(leader))
        return shown - margin >= to_beat - TIE


def _state_text(policy: object) -> str:
    """A user's policy's attributes as JSON, if they would come back as they are."""

    def plain(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return {"__array__": value.tolist(), "dtype": value.dtype.name}
        if type(value) is list:
            return [plain(each, place) for each in value]
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {key: plain(each, place or key) for key, each in value.items()}
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, bool | int | float | str | None):
            raise InputError(
                f"Cannot save the attribute {place} of the policy {name_of(policy)}: it may hold "
                f"numbers, text, lists, arrays and dicts by text, not {type(value).__name__}."
            )
        return value

    return json.dumps(plain(getattr(policy, "__dict__", policy), ""))


def _as_array(value: dict[str, Any]) -> Any:
    return np.array(value["__array__"], value["dtype"]) if "__array__" in value else value
