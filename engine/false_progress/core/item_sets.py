"""From what an attacker submits to its scores on a set of items."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, Ints, Values
from false_progress.core.attack.routes import Batch, Flipped, Prompts, Route, Single
from false_progress.core.attack.variants import Foil, foil_of
from false_progress.core.coins import Words
from false_progress.core.entries import Entries
from false_progress.core.rivals import Change
from false_progress.core.scoring import Scorer
from false_progress.core.snapshot import Snapshot

_KEPT_SCORES = 2**22


class ItemSet:
    """Some of a snapshot's items, such as one side of a split. An item may recur under new keys."""

    def __init__(self, snapshot: Snapshot, positions: Ints, codes: Words | None = None) -> None:
        """`positions` are in order of task. Without `codes` the items keep their own keys."""
        self.snapshot, self.positions = snapshot, positions
        tasks = snapshot.layout.task_of_item[positions]
        self.prompts = Prompts(snapshot.codes[positions] if codes is None else codes, tasks)
        self.scorer = Scorer(snapshot.layout, tasks)
        self._known: dict[Route, Values] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def part(self, chosen: Bools) -> "ItemSet":
        return ItemSet(self.snapshot, self.positions[chosen], self.prompts.codes[chosen])

    @cached_property
    def _matrix(self) -> Values:
        return self.snapshot.compact.take(self.positions, axis=1)

    @cached_property
    def genuine(self) -> Entries:
        return Entries(self.scorer, self._matrix)

    def score(self, routes: Sequence[Route] | Batch) -> Entries:
        if isinstance(routes, Batch):
            return BatchEntries(self, routes)
        return Entries(self.scorer, np.array([self.row(route) for route in routes]))

    def worth(self, route: Route) -> float:
        """A router's overall score here, or a variant's expected one."""
        foil = foil_of(route)
        if foil is None:
            return float(self.score([route]).overall[0])
        parent = self.genuine.row(foil.parent)
        expected = (parent + self._change(foil).expected(parent)) / 2
        return float(Entries(self.scorer, expected[None]).overall[0])

    def row(self, route: Route) -> Values:
        """Rows are remembered, since a climb builds each on the last."""
        if route in self._known:
            return self._known[route]
        if isinstance(route, Single):
            row = self._matrix[route.model]
        elif isinstance(route, Foil):
            luck = route.coins.uniforms(self.prompts.codes)[:, 0]
            row = self._change(route).drawn(self.genuine.row(route.parent), luck)
            row = row.astype(self._matrix.dtype)
        elif isinstance(route, Flipped):
            base, flips = route.unwound(self._known)
            row = self.row(base)
            for flip in flips:
                row = np.where(flip.picks(self.prompts), self.row(flip.target), row)
                self._remember(flip, row)
        else:  # Only where its models disagree need a router be asked.
            options = self._matrix[sorted(route.models)]
            disputed = np.flatnonzero((options != options[0]).any(axis=0))
            row = options[0].copy()
            row[disputed] = self._matrix[route.choose(self.prompts.part(disputed)), disputed]
        self._remember(route, row)
        return np.asarray(row)

    def _remember(self, route: Route, row: Values) -> None:
        if len(self._known) > max(_KEPT_SCORES // len(row), 8):
            del self._known[next(iter(self._known))]
        self._known[route] = row

    def _change(self, foil: Foil) -> Change:
        """A variant takes half of the foil's changes, so the foil has twice a rival's."""
        snapshot = self.snapshot
        gain, square = foil.gain_pp / 100, snapshot.disagreement.median
        return Change.of(snapshot.scorer, snapshot.scores[foil.parent], 2 * gain, 2 * square)


class BatchEntries(Entries):
    """The fast path: a batch scored without building its rows, as `differences @ picks`."""

    def __init__(self, items: ItemSet, batch: Batch) -> None:
        self._items, self._batch = items, batch
        self._score(items.scorer, self._products(batch.draws, lambda row: row))

    def row(self, index: int) -> Floats:
        return self._items.row(self._batch[self._places.item(index)]).astype(np.float64)

    def _sums_of(self, function: Callable[[Values], Floats]) -> Floats:
        first, last = self._places.min(), self._places.max()
        sums = self._products(self._batch.draws[first : last + 1], function)
        return np.asarray(sums[self._places - first])

    def _products(self, draws: range, function: Callable[[Values], Floats]) -> Floats:
        before = function(self._items.row(self._batch.base))
        sums = np.tile(self._items.scorer.task_sums(before), (len(draws), 1))
        for picker, target in self._batch.layers:
            after = function(self._items.row(target))
            disputed = np.flatnonzero(after != before)
            prompts, differences = self._items.prompts.part(disputed), (after - before)[disputed]
            # Single precision is exact for the sums of small integers.
            differences = differences.astype(np.promote_types(differences.dtype, np.float32))
            for page in prompts.pages(len(draws)):
                picks = picker.picks(prompts, draws[page])
                for task, own in prompts.by_task():
                    sums[page, task] += differences[own] @ picks[own]
            before = after
        return sums
