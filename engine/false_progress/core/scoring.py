"""From item scores to task, category and overall scores, and to ranks by win rate."""

import math
from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, comparable
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.prompts import Values
from false_progress.core.rules import Layout, Rules

_FEWEST_FOR_A_SPREAD = 5
"""A smaller task shows little spread about its own mean, and a lone item shows none."""
_ONE_TASK = Layout(["all"], ["all"], Rules())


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

    @cached_property
    def pooled(self) -> "Scorer | None":
        """A scorer with one task and the same overall scores, if all items weigh the same."""
        rules = self.layout.rules
        if rules.weighting != "items" or rules.chance:
            return None
        return Scorer(_ONE_TASK, np.zeros_like(self.task_of_item))

    def task_sums(self, item_scores: Values) -> Floats:
        """Sum the last axis, which runs over this scorer's items, within tasks."""
        wide = np.int32 if item_scores.dtype == np.int8 else np.float64
        return np.asarray(np.add.reduceat(item_scores, self.starts, axis=-1, dtype=wide), float)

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

    @cached_property
    def moment_weights(self) -> Floats:
        """By task, the weight of an item and its square."""
        weights: Floats = self.item_weights[self.starts]
        return np.array([weights, weights**2])

    @cached_property
    def squared_weight(self) -> float:
        return float(self.moment_weights[1] @ self.counts)

    def standard_error(self, item_scores: Values) -> float:
        """Of one entry's overall score, from the spread of its scores within tasks."""
        task_sums = self.task_sums(item_scores)
        means = task_sums / self.counts
        means[self.counts < _FEWEST_FOR_A_SPREAD] = task_sums.sum() / len(item_scores)
        deviations = self.item_weights * (item_scores - means.repeat(self.counts))
        return math.sqrt(deviations @ deviations)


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
