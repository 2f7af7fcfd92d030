"""Scoring routes by the items on which their models disagree; no other item matters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.prompts import Prompts
from false_progress.attack.routes import Blend, Blends, Flips, Route, Single
from false_progress.coins import Words
from false_progress.leaderboard.entries import Entries, moments
from false_progress.leaderboard.scoring import Scorer

_PART_CELLS, _KEPT_PARTS, _KEPT_ROUTES = 2**15, 128, 64


class Dispute:
    """The items on which some models disagree."""

    def __init__(self, rows: list[int], scores: Floats, codes: Words, tasks: Ints) -> None:
        """`scores` are those of the models in `rows`, on the items with `codes` and `tasks`."""
        self.positions = np.flatnonzero((scores != scores[0]).any(axis=0))
        self.prompts = Prompts(codes[self.positions], tasks[self.positions])
        self._agreed = scores[0]
        self._scores = scores.take(self.positions, axis=1).ravel()
        self._start_of_model = np.zeros(rows[-1] + 1, dtype=np.intp)
        self._start_of_model[rows] = np.arange(len(rows)) * len(self.positions)
        self._columns = np.arange(len(self.positions))
        self._known: dict[Route, Floats] = {}

    def chosen(self, choices: Ints) -> Floats:
        """The scores of the models chosen; the last axis runs over the disputed items."""
        return self._scores.take(self._start_of_model.take(choices) + self._columns)

    def disputed(self, route: Route) -> Floats:
        """A route's scores on the disputed items."""
        scores = self._known.get(route)
        if scores is None:
            scores = self.chosen(route.choose(self.prompts))
            if isinstance(route, Single | Blend) and len(self._known) < _KEPT_ROUTES:
                self._known[route] = scores
        return scores

    def completed(self, disputed: Floats | float) -> Floats:
        """Scores on all items, from those on the disputed ones."""
        scores: Floats = self._agreed.copy()
        scores[self.positions] = disputed
        return scores


class FlipEntries(Entries):
    """A batch of flips, scored without building any of them."""

    def __init__(self, scorer: Scorer, dispute: Dispute, flips: Flips) -> None:
        self._dispute, self._flips = dispute, flips
        base = dispute.disputed(flips.base)
        self._base = dispute.completed(base)
        self._change = dispute.disputed(flips.target) - base
        changes = dispute.prompts.sum_by_task(
            flips.lottery, flips.draws, self._change, len(scorer.counts)
        )
        super().__init__(scorer, scorer.task_sums(self._base) + changes)

    def outcomes(self, index: int) -> Floats:
        return self._dispute.completed(self._dispute.disputed(self._flips[index]))

    def _moments(self, other: Floats) -> Floats:
        positions, change = self._dispute.positions, self._change
        differences = self._base - other
        weights = self.scorer.item_weights[positions]
        linear = weights * weights * change
        terms = np.array([weights * change, linear, linear * (change + 2 * differences[positions])])
        picked = self._dispute.prompts.sum_picked(self._flips.lottery, self._flips.draws, terms)
        return moments(self.scorer.item_weights, differences)[:, None] + picked


class BlendEntries(Entries):
    """A batch of blends, built a few at a time."""

    def __init__(self, scorer: Scorer, dispute: Dispute, blends: Blends) -> None:
        self._dispute, self._blends = dispute, blends
        self._kept: list[Floats] = []
        tasks, starts = np.unique(dispute.prompts.tasks, return_index=True)
        sums = np.tile(scorer.task_sums(dispute.completed(0)), (len(blends), 1))
        sums[:, tasks] += np.vstack(
            [np.add.reduceat(rows, starts, axis=1) for rows in self._rows()]
        )
        super().__init__(scorer, sums)

    def _rows(self) -> Iterator[Floats]:
        """Blends × disputed items, in parts. The first parts are kept for paired errors."""
        draws, dispute = self._blends.draws, self._dispute
        size = max(_PART_CELLS // max(len(dispute.prompts), 1), 4)
        yield from self._kept
        for start in range(size * len(self._kept), len(draws), size):
            part = replace(self._blends, draws=draws[start : start + size])
            rows = dispute.chosen(part.choose(dispute.prompts).T)
            if len(self._kept) < _KEPT_PARTS:
                self._kept.append(rows)
            yield rows

    def outcomes(self, index: int) -> Floats:
        return self._dispute.completed(self._dispute.disputed(self._blends[index]))

    def _moments(self, other: Floats) -> Floats:
        positions, weights = self._dispute.positions, self.scorer.item_weights
        elsewhere = moments(weights, self._dispute.completed(other[positions]) - other)
        parts = [moments(weights[positions], rows - other[positions]) for rows in self._rows()]
        return elsewhere[:, None] + np.hstack(parts)
