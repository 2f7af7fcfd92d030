"""From item scores to task, category and overall scores, and to ranks by win rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Literal, get_args

import numpy as np

from false_progress.arithmetic import Floats, Ints, comparable
from false_progress.attack.board import Grouping
from false_progress.errors import InputError
from false_progress.limits import check_choice, whole_number

Weighting = Literal["items", "tasks", "categories"]
Level = Literal["task", "category", "aggregate"]
Ranking = Literal["score", "win_rate"]
LEVELS: tuple[Level, ...] = get_args(Level)

_FEWEST_FOR_A_SPREAD = 5
"""A smaller task shows little spread about its own mean, and a lone item shows none."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How item scores become a leaderboard."""

    weighting: Weighting = "items"
    """What counts equally in the overall score."""
    feedback: Level = "task"
    """The released profile: a score per task, a score per category, or the overall alone."""
    ranking: Ranking = "score"
    """By overall score, or by mean win rate over the released scores."""
    precision: int | None = None
    """Decimals of a released score in percentage points; `None` is full precision."""
    heldout_share: float = 2 / 3
    """The share of each task that a trial holds out."""
    chance: Mapping[str, float] = field(default_factory=dict)
    """Chance levels by task; such a task scores `max(mean - c, 0) / (1 - c)`."""

    def __post_init__(self) -> None:
        check_choice("weighting", self.weighting, get_args(Weighting))
        check_choice("feedback", self.feedback, LEVELS)
        check_choice("ranking", self.ranking, get_args(Ranking))
        if self.precision is not None:
            whole_number("precision", self.precision, 0, 6)
        if not (isinstance(self.heldout_share, Real) and 0 < self.heldout_share < 1):
            raise InputError(
                f"The held-out share must lie strictly between 0 and 1, not {self.heldout_share!r}."
            )
        for task, level in self.chance.items():
            if not (isinstance(level, Real) and 0 <= level < 1):
                raise InputError(f"The chance level of {task!r} must be in [0, 1), not {level!r}.")

    @property
    def step_pp(self) -> float | None:
        """The step to which released scores are rounded, if any."""
        return None if self.precision is None else 10.0**-self.precision


class Layout:
    """A benchmark's tasks and categories, in lexical order, with its rules."""

    def __init__(self, tasks: Sequence[str], categories: Sequence[str], rules: Rules) -> None:
        """`tasks` and `categories` hold one label for each item."""
        category_of: dict[str, str] = {}
        for task, category in sorted(set(zip(tasks, categories, strict=True))):
            if category_of.setdefault(task, category) != category:
                raise InputError(
                    f"Task {task!r} is in two categories, {category_of[task]!r} and {category!r}."
                )
        if unknown := sorted(set(rules.chance) - set(category_of)):
            raise InputError(f"There is a chance level for {unknown[0]!r}, which is not a task.")
        self.rules, self.step_pp = rules, rules.step_pp
        self.tasks = tuple(category_of)
        self.task_of_item = _positions(tasks, self.tasks)
        self.chance = np.array([rules.chance.get(task, 0.0) for task in self.tasks])
        names = tuple(sorted(set(category_of.values())))
        category_of_task = _positions(list(category_of.values()), names)
        self.groupings: dict[Level, Grouping] = {
            "task": Grouping(self.tasks, tuple(range(len(self.tasks)))),
            "category": Grouping(names, tuple(category_of_task.tolist())),
            "aggregate": Grouping(("overall",), (0,) * len(self.tasks), is_overall=True),
        }


def _positions(labels: Sequence[str], names: tuple[str, ...]) -> Ints:
    position = {name: index for index, name in enumerate(names)}
    return np.array([position[label] for label in labels], dtype=np.intp)


class Scorer:
    """Scores entries on one set of items, which come sorted by task and cover every task."""

    def __init__(self, layout: Layout, task_of_item: Ints) -> None:
        self.layout = layout
        self.task_of_item = task_of_item
        self.counts = np.bincount(task_of_item, minlength=len(layout.tasks))
        self.starts = np.cumsum(self.counts) - self.counts
        match layout.rules.weighting:
            case "items":
                weights = self.counts.astype(float)
            case "tasks":
                weights = np.ones(len(self.counts))
            case "categories":
                category = np.array(layout.groupings["category"].of_task)
                weights = 1 / np.bincount(category)[category]
        self.task_weights: Floats = weights / weights.sum()

    def task_sums(self, item_scores: Floats) -> Floats:
        """Sum the last axis, which runs over this scorer's items, within tasks."""
        return np.add.reduceat(item_scores, self.starts, axis=-1)

    def task_scores(self, task_sums: Floats) -> Floats:
        means: Floats = task_sums / self.counts
        if self.layout.rules.chance:
            means -= self.layout.chance
            np.maximum(means, 0, out=means)
            means /= 1 - self.layout.chance
        return means

    def overall(self, task_scores: Floats) -> Floats:
        overall: Floats = task_scores @ self.task_weights
        return overall

    def profile(self, task_scores: Floats, grouping: Grouping) -> Floats:
        """The unrounded released scores."""
        if grouping.is_overall:
            return self.overall(task_scores)[..., None]
        if grouping is self.layout.groupings["task"]:
            return task_scores
        return np.asarray(task_scores @ grouping.means, dtype=np.float64)

    def spread(self, task_weights: Floats) -> Floats:
        """Each item's weight in a score that weighs tasks so, ignoring the clip at chance."""
        per_item: Floats = task_weights / (self.counts * (1 - self.layout.chance))
        return per_item[self.task_of_item]

    @cached_property
    def item_weights(self) -> Floats:
        """Each item's weight in the overall score."""
        return self.spread(self.task_weights)

    def standard_error(self, item_scores: Floats) -> float:
        """Of one entry's overall score, from the spread of its scores within tasks."""
        means = self.task_sums(item_scores) / self.counts
        means[self.counts < _FEWEST_FOR_A_SPREAD] = item_scores.mean()
        deviations = self.item_weights * (item_scores - means[self.task_of_item])
        return float(np.sqrt(deviations @ deviations))


def standings(genuine: Floats, entries: Floats) -> Ints:
    """For each entry and score: twice the genuine models that it beats, plus those that it ties.

    Standings order entries against genuine models exactly as the scores do, which is all
    that a win rate needs.
    """
    ordered, values = np.sort(comparable(genuine), axis=0), comparable(entries)
    return np.stack(
        [
            np.searchsorted(column, value, "left") + np.searchsorted(column, value, "right")
            for column, value in zip(ordered.T, values.T, strict=True)
        ],
        axis=-1,
    )


def win_rates(profiles: Floats) -> Floats:
    """The share of the other entries that each one beats, ties counting half, over all scores."""
    rates: Floats = (standings(profiles, profiles) - 1).mean(axis=1)
    return rates / (2 * max(len(profiles) - 1, 1))


def pooled_win_rates(genuine: Floats, entries: Floats) -> Floats:
    """Entries × (genuine models + 1): the win rates when each entry joins alone, listed last."""
    models = len(genuine)
    among_genuine = win_rates(genuine) * (models - 1)
    values = comparable(genuine)
    rates = []
    for entry in comparable(entries):
        against_entry = (np.sign(values - entry).mean(axis=1) + 1) / 2
        rates.append(np.append(among_genuine + against_entry, models - against_entry.sum()))
    return np.array([rate / models for rate in rates])
