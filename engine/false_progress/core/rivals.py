"""How much near rivals disagree, and the scores of new models that disagree as much."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.scoring import Scorer

RIVALS, FEWEST_RIVALS = 10, 5
CAUTIOUS_SHARE = 0.3
"""With too few rivals, two are taken to differ on this share of the items, or as much as unrelated
models would if that is less."""
_COPY = 0.05
"""A copy has most of a better model's scores, and differs from it by less than this share of what
an unrelated model would. Copies would make the disagreement, and a fresh set, look too small."""
_LEAST_GUESS = 0.01


class Disagreement(NamedTuple):
    """The variance of one item's difference between neighbours in rank, with items by weight."""

    median: float
    low: float
    """The lower quartile over the pairs of neighbours."""
    high: float
    rivals: int
    """How many distinct models it was measured on."""


def _variance(scorer: Scorer, values: Floats) -> float:
    """On the scale above chance, of an item that is drawn in proportion to its task's weight."""
    weights = scorer.item_weights
    return float((weights * scorer.item_scales) @ values**2 - (weights @ values) ** 2)


def disagreement(scorer: Scorer, scores: Floats) -> Disagreement:
    """Among the best `RIVALS` of some models."""
    overall = scorer.overall(scorer.task_scores(scorer.task_sums(scores)))
    rivals: list[Floats] = []
    for model in np.argsort(-comparable(overall), kind="stable"):
        row = scores[model]
        if not any(_is_copy(scorer, row, better) for better in rivals):
            rivals.append(row)
        if len(rivals) == RIVALS:
            break
    variances = [_variance(scorer, first - second) for first, second in pairwise(rivals)]
    if len(rivals) < FEWEST_RIVALS:
        cautious = CAUTIOUS_SHARE * float(scorer.item_weights @ scorer.item_scales)
        unrelated = 2 * max(_variance(scorer, row) for row in rivals)
        variances = [max([min(cautious, unrelated), _LEAST_GUESS, *variances])]
    median, low, high = np.quantile(variances, [0.5, 0.25, 0.75]).clip(1e-6).tolist()
    return Disagreement(median, low, high, len(rivals))


def _is_copy(scorer: Scorer, row: Floats, other: Floats) -> bool:
    unrelated = _variance(scorer, row) + _variance(scorer, other)
    is_near = _variance(scorer, row - other) <= _COPY * unrelated + 1e-12
    return bool(is_near and np.mean(row == other) > 0.5)


def _chance(value: float) -> float:
    return min(max(value, 0), 1)


class Change(NamedTuple):
    """How a new model departs from its parent, on an item where the parent scores x.

    It scores 1 with chance `up * (1 - x)`, 0 with chance `down * x`, and otherwise x.
    """

    up: float
    down: float

    @classmethod
    def of(cls, scorer: Scorer, parent: Floats, gain: float, square: float) -> "Change":
        """The change with this mean and mean square. If both cannot be had, the mean wins."""
        weights, stretched = scorer.item_weights, scorer.item_weights * scorer.item_scales
        missed, solved = (1 - parent) ** 2, parent**2
        rise, fall = float(weights @ missed) + 1e-12, float(weights @ solved) + 1e-12
        rise_square = float(stretched @ (missed * (1 - parent)))
        fall_square = float(stretched @ (solved * parent))
        up = (gain * fall_square + square * fall) / (rise * fall_square + fall * rise_square)
        up = _chance(min(max(up, gain / rise), (fall + gain) / rise))
        return cls(up, _chance((up * rise - gain) / fall))

    def drawn(self, parent: Floats, luck: Floats) -> Floats:
        """The new model's scores, given a uniform number for each item."""
        kept = np.where(1 - luck < self.down * parent, 0, parent)
        return np.where(luck < self.up * (1 - parent), 1, kept)

    def expected(self, parent: Floats) -> Floats:
        return parent + self.up * (1 - parent) ** 2 - self.down * parent**2
