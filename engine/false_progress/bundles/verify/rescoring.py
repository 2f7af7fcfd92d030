"""From item scores to the genuine models' scores on one side of a split."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import erf

from false_progress.bundles.verify import plain
from false_progress.bundles.verify.plain import Array
from false_progress.studies.study import Setup


class Benchmark:
    """Models × items scores, in order of task. Tasks and categories are numbered lexically."""

    def __init__(
        self, setup: Setup, scores: Array, tasks: Sequence[str], categories: Sequence[str]
    ) -> None:
        self.setup, self.scores = setup, scores
        self.tasks = sorted(set(tasks))
        category_of, names = dict(zip(tasks, categories, strict=True)), sorted(set(categories))
        number = {task: position for position, task in enumerate(self.tasks)}
        self.task_of_item = np.array([number[task] for task in tasks])
        self.category_of_task = np.array([names.index(category_of[task]) for task in self.tasks])
        self.chance = np.array([setup.rules.chance.get(task, 0.0) for task in self.tasks])


class Side:
    """The reused or the held-out items of one trial."""

    def __init__(self, benchmark: Benchmark, chosen: Array) -> None:
        self._benchmark, self._chosen = benchmark, np.flatnonzero(chosen)
        self._tasks = benchmark.task_of_item[self._chosen]
        self._counts = np.bincount(self._tasks)
        self.task_scores = self.score(benchmark.scores)
        self.overall: Array = self.task_scores @ self.weights("aggregate")[:, 0]

    def score(self, item_scores: Array) -> Array:
        """Entries × tasks, from entries × all of the benchmark's items."""
        starts = np.cumsum(self._counts) - self._counts
        sums = np.add.reduceat(item_scores.take(self._chosen, axis=1), starts, axis=1)
        chance = self._benchmark.chance
        return np.asarray(np.maximum(sums / self._counts - chance, 0) / (1 - chance))

    def weights(self, level: str) -> Array:
        """Tasks × released scores: each task's weight in each."""
        categories = self._benchmark.category_of_task
        if level == "task":
            members = np.eye(len(categories))
        elif level == "category":
            members = np.eye(categories.max() + 1)[categories]
        else:
            members = {
                "items": self._counts,
                "tasks": np.ones(len(categories)),
                "categories": 1 / np.bincount(categories)[categories],
            }[self._benchmark.setup.rules.weighting][:, None]
        return np.asarray(members / members.sum(axis=0))

    def profiles(self, level: str) -> Array:
        """Models × released scores, unrounded."""
        return np.asarray(self.task_scores @ self.weights(level))

    def _item_weights(self, level: str) -> Array:
        """Each item's weight in the one released score that it counts in."""
        per_task = self.weights(level).sum(axis=1) / (1 - self._benchmark.chance) / self._counts
        return np.asarray(per_task[self._tasks])

    @cached_property
    def _scores(self) -> Array:
        return self._benchmark.scores[:, self._chosen]

    def within_noise(self, leader: int) -> Array:
        """Whether each other model is within 1.96 paired standard errors of the leader."""
        weights, differences = self._item_weights("aggregate"), self._scores - self._scores[leader]
        centred = differences - (differences @ weights)[:, None]
        errors = np.sqrt(((weights * centred) ** 2).sum(axis=1))
        near = plain.comparable(self.overall[leader] - self.overall - 1.96 * errors) <= 0
        return np.asarray(near & (np.arange(len(near)) != leader))

    def forecast(self, level: str, a: int, b: int, probes: Array) -> Array:
        """The closed form for the final router's score, after each number of probes."""
        differences = np.abs(self._scores[a] - self._scores[b])
        disputed = differences > 0
        signals = (differences * self._item_weights(level))[disputed]
        stakes = (differences * self._item_weights("aggregate"))[disputed]
        groups = self.weights(level).argmax(axis=1)[self._tasks][disputed]
        others = np.bincount(groups, signals**2)[groups] - signals**2
        alone = others <= 0
        ratios = signals / np.sqrt(np.where(alone, 1, others))
        decoded = np.where(alone, 1, erf(np.sqrt(probes / 2)[:, None] * ratios))
        return np.asarray((self.overall[a] + self.overall[b] + decoded @ stakes) / 2)
