"""Scoring routes on a set of items. Only items on which a route's models disagree are touched."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.prompts import Prompts
from false_progress.attack.routes import Flipped, Flips, Route
from false_progress.coins import Words
from false_progress.leaderboard.entries import Entries, ListedEntries, moments
from false_progress.leaderboard.scoring import Layout, Scorer


class _Dispute:
    """The items on which some models disagree."""

    def __init__(self, items: "ItemSet", models: frozenset[int]) -> None:
        rows = sorted(models)
        scores = items.scores_of(rows)
        self.positions = np.flatnonzero((scores != scores[0]).any(axis=0))
        self.prompts = Prompts(
            items.codes[self.positions], items.scorer.task_of_item[self.positions]
        )
        self._agreed = scores[0]
        self._scores = scores.take(self.positions, axis=1).ravel()
        self._start_of_model = np.zeros(rows[-1] + 1, dtype=np.intp)
        self._start_of_model[rows] = np.arange(len(rows)) * len(self.positions)
        self._columns = np.arange(len(self.positions))
        self._known: dict[Route, Floats] = {}

    def disputed(self, route: Route) -> Floats:
        """A route's scores on the disputed items."""
        scores = self._known.get(route)
        if scores is None:
            choices = route.choose(self.prompts)
            scores = self._scores.take(self._start_of_model.take(choices) + self._columns)
            if len(route.models) == 1:
                self._known[route] = scores
        return scores

    def completed(self, disputed: Floats) -> Floats:
        """Scores on all items, from those on the disputed ones."""
        scores: Floats = self._agreed.copy()
        scores[self.positions] = disputed
        return scores


class FlipEntries(Entries):
    """A batch of flips, scored without building any of them."""

    def __init__(self, scorer: Scorer, dispute: _Dispute, flips: Flips) -> None:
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


class ItemSet:
    """Some of a snapshot's items, such as one side of a split."""

    def __init__(self, layout: Layout, scores: Floats, codes: Words, positions: Ints) -> None:
        """`scores` and `codes` cover the whole snapshot; `positions` are this set's, rising."""
        self.positions = positions
        self.scorer = Scorer(layout, layout.task_of_item[positions])
        self.codes = codes[positions]
        self._scores = scores
        self._disputes: dict[frozenset[int], _Dispute] = {}
        self._batches: dict[Flips, FlipEntries] = {}

    def scores_of(self, models: Sequence[int]) -> Floats:
        return np.array([self._scores[model].take(self.positions) for model in models])

    @cached_property
    def genuine(self) -> ListedEntries:
        return ListedEntries(self.scorer, self._scores.take(self.positions, axis=1))

    def _dispute(self, models: frozenset[int]) -> _Dispute:
        if models not in self._disputes:
            self._disputes[models] = _Dispute(self, models)
        return self._disputes[models]

    def score(self, routes: Sequence[Route]) -> ListedEntries:
        dispute = self._dispute(frozenset().union(*(route.models for route in routes)))
        outcomes = {r: dispute.completed(dispute.disputed(r)) for r in dict.fromkeys(routes)}
        return ListedEntries(self.scorer, np.array([outcomes[route] for route in routes]))

    def score_flips(self, flips: Flips) -> FlipEntries:
        entries = self._batches.get(flips)
        if entries is None:
            entries = FlipEntries(self.scorer, self._dispute(flips.models), flips)
            if not isinstance(flips.base, Flipped):  # Other boards may be sent the same probes.
                self._batches[flips] = entries
        return entries

    def forget(self) -> None:
        """Free what was kept from earlier routes."""
        self._disputes.clear()
        self._batches.clear()
