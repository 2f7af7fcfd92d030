"""A feedback policy in front of a real scorer."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from false_progress import documents, limits
from false_progress.adapter import values
from false_progress.adapter.profiles import Feedback
from false_progress.coins import Coins, key_codes
from false_progress.errors import InputError
from false_progress.files import write_text
from false_progress.leaderboard.entries import ListedEntries
from false_progress.leaderboard.noise import NoiseSource
from false_progress.leaderboard.policies import KINDS, Policy
from false_progress.leaderboard.referee import Incumbent, Referee
from false_progress.leaderboard.rules import Rules, Weighting
from false_progress.leaderboard.scoring import Layout, Scorer
from false_progress.leaderboard.splits import draw_halves


class Leaderboard:
    """Applies a policy to each submission's item scores, and says what to release.

    Parameters
    ----------
    policy
        Such as `Ladder(z=2)`.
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
        policy: Policy,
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
        if type(policy) not in KINDS.values():
            raise InputError(f"policy must be one such as Ladder(z=2), not {policy!r}.")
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
        self._referee = Referee(policy, layout, NoiseSource(Coins(seed, 0, "noise")))
        order = layout.task_of_item.argsort(kind="stable")
        parts = [order, order]
        if policy._halved:
            codes = key_codes(keys or map(str, range(len(tasks))))[order]
            halves = draw_halves(codes, layout.task_of_item[order], Coins(seed, 0, "halves"))
            parts = [order[half] for half in halves]
        self._parts = [(Scorer(layout, layout.task_of_item[part]), part) for part in parts]
        self._submissions = 0
        self._leader: tuple[str, Incumbent] | None = None

    @property
    def policy(self) -> Policy:
        return self._referee.policy

    @property
    def submissions(self) -> int:
        """How many have been scored."""
        return self._submissions

    @property
    def leader(self) -> str | None:
        """The name of the entry in first place."""
        return None if self._leader is None else self._leader[0]

    def submit(self, name: str, item_scores: ArrayLike | Mapping[str, float]) -> Feedback:
        """Score an entry. Release the result and nothing else. The name affects no score."""
        if self._submissions == self._settings["max_submissions"]:
            raise InputError(f"The board has had its {self._submissions:,} submissions.")
        scores = values.fractions("item_scores", self._in_order(item_scores))
        if scores.shape != (items := len(self._settings["tasks"]),):
            raise InputError(f"item_scores must be {items:,} numbers, not of shape {scores.shape}.")
        referee, number = self._referee, self._submissions
        profiled, ranked = (
            ListedEntries(scorer, scores[None, part]) for scorer, part in self._parts
        )
        told = shown = referee.overall(ranked.overall, number)
        leads = True
        if self._leader is not None:
            leads = referee.first_to_lead(self._leader[1], ranked, shown) is not None
            told = referee.displayed(self._leader[1], shown, [0] if leads else [])
        if leads:
            self._leader = str(name), referee.seat(ranked, 0, shown)
        self._submissions += 1
        released = referee.profiles(profiled, number, told)[0].tolist()
        return Feedback(
            dict(zip(referee.grouping.names, released, strict=True)), float(told[0]), leads
        )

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
        policy: Any = self.policy
        kind = next(name for name, kind in KINDS.items() if kind is type(policy))
        settings = {f.name: getattr(policy, f.name) for f in fields(policy) if f.init}
        leader = None
        if self._leader is not None:
            name, (shown, outcomes) = self._leader
            item_scores = None if outcomes is None else outcomes.tolist()
            leader = {"name": name, "shown": shown, "item_scores": item_scores}
        content = {
            "policy": {"kind": kind, **settings},
            "settings": self._settings,
            "submissions": self._submissions,
            "leader": leader,
        }
        write_text(Path(path), documents.dumps("leaderboard", content))

    @classmethod
    def load(cls, path: documents.PathLike) -> "Leaderboard":
        """A board that carries on exactly as the saved one would have."""
        with documents.parsing("leaderboard", documents.read(path), path) as content:
            policy = KINDS[content["policy"].pop("kind")](**content["policy"])
            board = cls(policy, **content["settings"] | {"seed": int(content["settings"]["seed"])})
            most = board._settings["max_submissions"] or 10**12
            board._submissions = limits.whole_number("submissions", content["submissions"], 0, most)
            if board._submissions:
                leader, outcomes = content["leader"], None
                if board._referee.gated:
                    outcomes = values.fractions("item_scores", leader["item_scores"])
                    if outcomes.shape != board._parts[1][1].shape:
                        raise ValueError("the leader's item scores do not fit the tasks")
                shown = values.fractions("shown", leader["shown"]).item()
                board._leader = str(leader["name"]), Incumbent(shown, outcomes)
        return board
