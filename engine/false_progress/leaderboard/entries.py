"""Batches of entries, scored on one set of items."""

from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats
from false_progress.leaderboard.scoring import Scorer

_REMEMBERED_LEADERS = 16


class Entries:
    """Task and overall scores of a batch, and what a paired comparison needs."""

    def __init__(self, scorer: Scorer, task_sums: Floats) -> None:
        self.scorer = scorer
        self.task_sums = task_sums
        self.task_scores = scorer.task_scores(task_sums)
        self.overall = scorer.overall(self.task_scores)
        self._errors: dict[bytes, Floats] = {}

    def __len__(self) -> int:
        return len(self.overall)

    def outcomes(self, index: int) -> Floats:
        """One entry's item scores."""
        raise NotImplementedError

    def _moments(self, other: Floats) -> Floats:
        """Sums of w d, w² d and w² d², for item weights w and each entry's differences d."""
        raise NotImplementedError

    def paired_errors(self, other: Floats) -> Floats:
        """The standard error of each entry's lead over `other`: sqrt(sum (w (d - sum w d))²)."""
        key = other.tobytes()  # Boards with other policies often have the same leader.
        if key not in self._errors:
            if len(self._errors) >= _REMEMBERED_LEADERS:
                self._errors.clear()
            self._errors[key] = self._paired_errors(other)
        return self._errors[key]

    def _paired_errors(self, other: Floats) -> Floats:
        mean, linear, square = self._moments(other)
        weights = self.scorer.item_weights
        variance = square - 2 * mean * linear + mean**2 * (weights @ weights)
        # Equal differences cancel only to float noise, which the root would magnify.
        return np.sqrt(np.where(variance > 1e-12 * square, variance, 0.0))


def moments(weights: Floats, differences: Floats) -> Floats:
    squares = weights * weights
    return np.array([differences @ weights, differences @ squares, differences**2 @ squares])


class ListedEntries(Entries):
    """Entries whose item scores are all at hand."""

    def __init__(self, scorer: Scorer, item_scores: Floats) -> None:
        super().__init__(scorer, scorer.task_sums(item_scores))
        self.item_scores = item_scores

    def outcomes(self, index: int) -> Floats:
        row: Floats = self.item_scores[index]
        return row

    @cached_property
    def _own_moments(self) -> Floats:
        return moments(self.scorer.item_weights, self.item_scores)

    def _moments(self, other: Floats) -> Floats:
        weights = self.scorer.item_weights
        mean, linear, square = moments(weights, other)
        cross = self.item_scores @ (weights * weights * other)
        own = self._own_moments
        difference = own[2] + square - 2 * cross
        same = difference < 1e-13 * square  # An entry against itself, but for float noise.
        return np.where(same, 0.0, [own[0] - mean, own[1] - linear, difference])
