"""From item scores to task, category and overall scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.errors import InputError
from false_progress.leaderboard.rules import Level, Rules

_FEWEST_FOR_A_SPREAD = 5
"""A smaller task shows little spread about its own mean, and a lone item shows none."""


@dataclass(frozen=True)
class Grouping:
    """Which tasks share a released score."""

    names: tuple[str, ...]
    of_task: tuple[int, ...]
    """For each task, the position in `names` of the score that it counts in."""
    is_overall: bool = False
    """Whether the one score is the overall score, not a plain mean of task scores."""

    @cached_property
    def means(self) -> Floats:
        """The tasks × scores matrix that averages task scores within groups."""
        members = np.equal.outer(self.of_task, np.arange(len(self.names)))
        return members / members.sum(axis=0)  # type: ignore[no-any-return]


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
        self.rules = rules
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
        self._starts = np.cumsum(self.counts) - self.counts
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
        return np.add.reduceat(item_scores, self._starts, axis=-1)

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
