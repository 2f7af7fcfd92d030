"""A set of items on which routes are scored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.routes import Batch, Flipped, Flips, Route
from false_progress.coins import Words
from false_progress.leaderboard.disputes import BlendEntries, Dispute, FlipEntries
from false_progress.leaderboard.entries import Entries, ListedEntries
from false_progress.leaderboard.scoring import Layout, Scorer


class ItemSet:
    """Some of a snapshot's items, such as one side of a split."""

    def __init__(self, layout: Layout, scores: Floats, codes: Words, positions: Ints) -> None:
        """`scores` and `codes` cover the whole snapshot; `positions` are this set's, rising."""
        self.positions = positions
        self.scorer = Scorer(layout, layout.task_of_item[positions])
        self.codes = codes[positions]
        self._scores = scores
        self._disputes: dict[frozenset[int], Dispute] = {}
        self._batches: dict[Batch, Entries] = {}

    @cached_property
    def genuine(self) -> ListedEntries:
        return ListedEntries(self.scorer, self._scores.take(self.positions, axis=1))

    def _dispute(self, models: frozenset[int]) -> Dispute:
        if models not in self._disputes:
            rows = sorted(models)
            scores = np.array([self._scores[model].take(self.positions) for model in rows])
            self._disputes[models] = Dispute(rows, scores, self.codes, self.scorer.task_of_item)
        return self._disputes[models]

    def score(self, routes: Sequence[Route]) -> ListedEntries:
        dispute = self._dispute(frozenset().union(*(route.models for route in routes)))
        outcomes = {r: dispute.completed(dispute.disputed(r)) for r in dict.fromkeys(routes)}
        return ListedEntries(self.scorer, np.array([outcomes[route] for route in routes]))

    def score_batch(self, batch: Batch) -> Entries:
        entries = self._batches.get(batch)
        if entries is None:
            dispute = self._dispute(batch.models)
            if isinstance(batch, Flips):
                entries = FlipEntries(self.scorer, dispute, batch)
            else:
                entries = BlendEntries(self.scorer, dispute, batch)
            # Other boards may be sent the same batch, unless it builds on a climb.
            if not (isinstance(batch, Flips) and isinstance(batch.base, Flipped)):
                self._batches[batch] = entries
        return entries

    def forget(self) -> None:
        """Free what was kept from earlier routes."""
        self._disputes.clear()
        self._batches.clear()
