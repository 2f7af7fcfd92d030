"""From item scores to task, category and overall scores."""

import math
from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, Values
from false_progress.core.attack.board import Grouping
from false_progress.core.rules import Layout

_FEWEST_FOR_A_SPREAD = 5
"""A smaller task shows little spread about its own mean, and a lone item shows none."""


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

    def task_sums(self, item_scores: Values) -> Floats:
        """Sum the last axis, which runs over this scorer's items, within tasks."""
        return np.add.reduceat(item_scores, self.starts, axis=-1, dtype=np.float64)

    def task_scores(self, task_sums: Floats) -> Floats:
        chance = self.layout.chance
        scores: Floats = np.maximum(task_sums / self.counts - chance, 0) / (1 - chance)
        return scores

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

    @cached_property
    def item_scales(self) -> Floats:
        """How much each item's score is stretched by counting only what lies above chance."""
        return np.asarray(1 / (1 - self.layout.chance[self.task_of_item]))

    def standard_error(self, item_scores: Values) -> float:
        """Of one entry's overall score, from the spread of its scores within tasks."""
        task_sums = self.task_sums(item_scores)
        means = task_sums / self.counts
        means[self.counts < _FEWEST_FOR_A_SPREAD] = task_sums.sum() / len(item_scores)
        deviations = self.item_weights * (item_scores - means.repeat(self.counts))
        return math.sqrt(deviations @ deviations)
