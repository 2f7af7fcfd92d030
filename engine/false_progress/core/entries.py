"""Scoring entries on a set of items: genuine models, routes and batches of routes."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.endpoints import Pair
from false_progress.core.attack.prompts import TILE, Lottery, Prompts, Values
from false_progress.core.attack.routes import Batch, ByTask, Flipped, Route, Single
from false_progress.core.attack.task_linear import Voted
from false_progress.core.coins import Words
from false_progress.core.scoring import Scorer
from false_progress.core.snapshot import Snapshot

_KEPT_LEADERS, _KEPT_BYTES = 64, 2**24
_FEW_ITEMS = 600
"""On so few, sharing their coins saves more than leaving out those that a pair agree on."""


class Entry:
    """One entry's scores, as a policy needs them of a leader."""

    def __init__(self, entries: "Entries", index: int) -> None:
        self.scorer, self.item_scores = entries.scorer, entries.item_scores(index)
        self.moments, self.overall = entries.moments[:, index, None], entries.overall.item(index)

    @cached_property
    def standard_error(self) -> float:
        return self.scorer.standard_error(self.item_scores)


class Entries:
    """Task and overall scores of several entries, and what a paired comparison needs."""

    def __init__(self, scorer: Scorer, task_sums: Floats, pooled: Scorer | None = None) -> None:
        """With a `pooled` scorer the sums are over its one task, and give no profiles."""
        self.scorer, self.task_sums, self._summed = scorer, task_sums, pooled or scorer
        self.task_scores = self._summed.task_scores(task_sums)
        self.overall = self._summed.overall(self.task_scores)
        # Boards with other policies often meet the same entries under the same leader.
        self._entries: dict[int, Entry] = {}
        self._errors: dict[Entry, Floats] = {}

    def __len__(self) -> int:
        return len(self.overall)

    def item_scores(self, index: int) -> Values:
        raise NotImplementedError

    def profile(self, index: int, grouping: Grouping) -> Floats:
        return self.scorer.profile(self.task_scores[index], grouping)

    def entry(self, index: int) -> Entry:
        if index not in self._entries:
            if len(self._entries) >= _KEPT_LEADERS:
                self._entries.clear()
            self._entries[index] = Entry(self, index)
        return self._entries[index]

    @cached_property
    def moments(self) -> Floats:
        """Two rows: the entries' item scores summed by weight, and by squared weight."""
        return self._summed.moment_weights @ self.task_sums.T

    def _squares(self, other: Values) -> Floats:
        """For each entry, the sum of (item weight × its difference from `other`)²."""
        rows = np.array([self.item_scores(index) for index in range(len(self))])
        return np.asarray(np.square(rows - other) @ self.scorer.item_weights**2)

    def paired_errors(self, other: Entry, indices: Ints) -> Floats:
        """The standard errors of some entries' leads over `other`: sqrt(sum (w (d - sum w d))²)."""
        if other not in self._errors:
            if len(self._errors) >= _KEPT_LEADERS:
                self._errors.clear()
            mean, linear = self.moments - other.moments
            square = self._squares(other.item_scores)
            variance = square - mean * (2 * linear - mean * self.scorer.squared_weight)
            # Equal differences cancel only to float noise, which the root would magnify.
            self._errors[other] = np.sqrt(variance * (variance > 1e-12 * square))
        return self._errors[other][indices]


class ListedEntries(Entries):
    """Entries whose item scores are all at hand."""

    def __init__(self, scorer: Scorer, rows: Floats) -> None:
        super().__init__(scorer, scorer.task_sums(rows))
        self._rows = rows

    def item_scores(self, index: int) -> Values:
        row: Floats = self._rows[index]
        return row


class GenuineEntries(Entries):
    """The genuine models. Sums run over the snapshot's matrix, unless the set is far smaller."""

    def __init__(self, items: "ItemSet") -> None:
        snapshot, starts = items.snapshot, items.snapshot.scorer.starts
        # No reference to `items`: a cycle would keep each trial's arrays until a collection.
        self._compact, self._positions = snapshot.compact, items.positions
        self._columns = items.positions
        self._scores, self._squared = snapshot.scores, snapshot.squares
        if 6 * len(items) < len(snapshot.items):
            self._scores = snapshot.compact.take(items.positions, axis=1).astype(float)
            self._squared, starts = self._scores**2, items.scorer.starts
            self._columns = np.arange(len(items))
        sums = snapshot.task_sums
        if not items.is_whole:
            copies, edges = self._by_column(np.ones(len(items))), pairwise([*starts.tolist(), None])
            sums = np.array([self._scores[:, a:b] @ copies[a:b] for a, b in edges]).T
        super().__init__(items.scorer, sums)

    def _by_column(self, values: Floats) -> Floats:
        """Values on this set's items, summed over the copies of each column of the matrix."""
        return np.bincount(self._columns, values, self._scores.shape[1])  # type: ignore[return-value]

    def item_scores(self, index: int) -> Values:
        row: Values = self._compact[index].take(self._positions)
        return row

    @cached_property
    def _own_squares(self) -> Floats:
        return self._squared @ self._by_column(self.scorer.item_weights**2)

    def _squares(self, other: Values) -> Floats:
        weighted = self.scorer.item_weights**2 * other
        of_other = weighted @ other
        products = self._scores @ self._by_column(weighted)
        squares: Floats = self._own_squares + of_other - 2 * products
        squares[squares < 1e-13 * of_other] = 0  # An entry against itself, but for float noise.
        return squares


def _select(picked: Bools, chosen: Values, others: Values) -> Values:
    """As `np.where`, which is slow on random choices."""
    if chosen.dtype == np.int8:
        return np.asarray(others + picked.view(np.int8) * (chosen - others))
    return np.where(picked, chosen, others)


class Disagreement:
    """The items of a set on which a pair of models disagree; with no pair, all its items."""

    def __init__(self, items: "ItemSet", pair: Pair | None) -> None:
        self.scorer, self._matrix = items.scorer, items.snapshot.compact
        self.positions: Ints | slice = slice(None)
        self._agreed: Values | None = None
        if pair:
            first, second = map(items.genuine.item_scores, pair)
            self.positions, self._agreed = (first != second).nonzero()[0], first * (first == second)
            self._agreed_sums = self.scorer.task_sums(self._agreed)
        tasks = self.scorer.task_of_item[self.positions]
        self.prompts = Prompts(items.codes[self.positions], tasks, len(self.scorer.counts))
        self._columns = items.positions[self.positions]
        self._known: dict[Route | Batch, Values] = {}

    def scores(self, route: Route | Batch) -> Values:
        """On the disputed items: a route's scores, or a row for each route of a batch."""
        scores = self._known.get(route)
        if scores is not None:
            return scores
        if isinstance(route, Single):
            scores = self._matrix[route.model].take(self._columns)
        elif isinstance(route, Flipped):
            base, flips = route.unwound(self._known)
            scores = self.scores(base)
            for flip in flips:
                (picked,) = self.prompts.picked(flip.picker, range(flip.draw, flip.draw + 1))
                scores = self._keep(flip, _select(picked, self.scores(flip.target), scores))
        elif isinstance(route, Batch):
            scores = self.scores(route.base)
            for picker, target in route.layers:
                picked = self.prompts.picked(picker, route.draws)
                scores = _select(picked, self.scores(target), scores)
        else:
            chosen = route.choose(self.prompts) * np.intp(self._matrix.shape[1])
            scores = self._matrix.ravel().take(chosen + self._columns)
        return self._keep(route, scores)

    def _keep(self, route: Route | Batch, scores: Values) -> Values:
        if len(self._known) * scores.nbytes > _KEPT_BYTES:
            self._known.clear()
        self._known[route] = scores
        return scores

    def task_sums(self, disputed: Values) -> Floats:
        """Over all of the set's items, from scores on the disputed ones."""
        if self._agreed is None:
            return self.scorer.task_sums(disputed)
        if len(self._agreed_sums) * len(self.prompts) <= TILE:
            return self._agreed_sums + disputed @ self.prompts.members.T
        sums = np.tile(self._agreed_sums, (*disputed.shape[:-1], 1))
        sums[..., self._tasks[0]] += np.add.reduceat(disputed, self._tasks[1], axis=-1)
        return sums

    @cached_property
    def _tasks(self) -> tuple[Ints, Ints]:
        """The tasks that have a disputed item, and where each starts."""
        return np.unique(self.prompts.tasks, return_index=True)

    def completed(self, disputed: Values) -> Values:
        """Scores on all of the set's items, from those on the disputed ones."""
        if self._agreed is None:
            return disputed
        scores = self._agreed.copy()
        scores[self.positions] = disputed
        return scores


class RouteEntries(Entries):
    def __init__(self, disagreement: Disagreement, rows: Values) -> None:
        self._disagreement, self._rows = disagreement, rows
        super().__init__(disagreement.scorer, disagreement.task_sums(rows))

    def item_scores(self, index: int) -> Values:
        return self._disagreement.completed(self._rows[index])


class BatchEntries(Entries):
    """A batch, scored without building any of its routes."""

    def __init__(self, disagreement: Disagreement, batch: Batch, pooled: Scorer | None) -> None:
        self._disagreement, self._batch, self._pooled = disagreement, batch, pooled
        base = disagreement.scores(batch.base)
        of_base = disagreement.prompts.keep(
            (batch.base, pooled), lambda: (pooled or disagreement).task_sums(base)
        )
        sums = self._sums(of_base, base, disagreement.scores)
        super().__init__(disagreement.scorer, sums, pooled)

    def _sums(
        self, sums: Floats, before: Values, values: Callable[[Route | Batch], Values]
    ) -> Floats:
        """Of some values, by draw and task, from the base's sums and its disputed values."""
        prompts, draws = self._disagreement.prompts, self._batch.draws
        for picker, target in self._batch.layers:
            after = values(target)
            sums = sums + prompts.sum_by_task(picker, draws, after - before, bool(self._pooled))
            before = after
        return sums

    def item_scores(self, index: int) -> Values:
        return self._disagreement.completed(self._disagreement.scores(self._batch[index]))

    def _squares(self, other: Values) -> Floats:
        items, disputed = self._disagreement, other[self._disagreement.positions]
        base = np.square(items.completed(items.scores(self._batch.base)) - other)
        of_base = self._summed.task_sums(base)
        sums = self._sums(
            of_base, base[items.positions], lambda r: (items.scores(r) - disputed) ** 2
        )
        return np.asarray((sums * (sums > 1e-13 * of_base)) @ self._summed.moment_weights[1])


class ItemSet:
    """Some of a snapshot's items, such as one side of a split. An item may recur under new keys."""

    def __init__(self, snapshot: Snapshot, positions: Ints, codes: Words | None = None) -> None:
        """`positions` are in order of task. Without `codes` the items keep their own keys."""
        self.snapshot, self.positions, layout = snapshot, positions, snapshot.layout
        self.is_whole = codes is None and len(positions) == len(snapshot.items)
        self.codes, self.scorer = snapshot.codes, snapshot.scorer
        if not self.is_whole:
            self.codes = snapshot.codes[positions] if codes is None else codes
            self.scorer = Scorer(layout, layout.task_of_item[positions])
        self._disagreements: dict[Pair | None, Disagreement] = {}
        self._batches: dict[object, Entries] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def part(self, chosen: Bools) -> "ItemSet":
        return ItemSet(self.snapshot, self.positions[chosen], self.codes[chosen])

    @cached_property
    def genuine(self) -> GenuineEntries:
        return GenuineEntries(self)

    def _disagreement(self, pair: Pair | None) -> Disagreement:
        if len(self) <= _FEW_ITEMS:
            pair = None
        if pair not in self._disagreements:
            self._disagreements[pair] = Disagreement(self, pair)
        return self._disagreements[pair]

    def score(self, routes: Sequence[Route]) -> Entries:
        entries = self._batches.get(key := tuple(routes))
        if entries is None:
            voted = [route for route in routes if isinstance(route, Voted)]
            pairs = {(route.decoder.a, route.decoder.b) for route in voted}
            if len(pairs) == 1 and len(voted) == len(routes):
                items = self._disagreement(pair := pairs.pop())
                to_a = np.array([route.to_a(items.prompts) for route in voted])
                rows = _select(to_a, *(items.scores(Single(model)) for model in pair))
            else:
                items = self._disagreement(None)
                rows = np.array([items.scores(route) for route in routes])
            entries = RouteEntries(items, rows)
            if isinstance(routes[0], ByTask | Voted):  # Other policies often give the same.
                self._batches[key] = entries
        return entries

    def score_batch(self, batch: Batch, *, profiles: bool = True) -> Entries:
        """A search reads no `profiles`, and meets many models with the same coins on all items."""
        entries = self._batches.get(key := (batch, profiles))  # Other boards may be sent the same.
        if entries is None:
            match profiles, batch.base, batch.layers:
                case True, Single(b), [(Lottery(), Single(a))]:
                    entries = BatchEntries(self._disagreement((a, b)), batch, None)
                case _:
                    pooled = None if profiles else self.scorer.pooled
                    entries = BatchEntries(self._disagreement(None), batch, pooled)
            if len(self._batches) * (len(self) + entries.task_sums.size) > _KEPT_BYTES:
                self._batches.clear()
            self._batches[key] = entries
        return entries

    def forget(self) -> None:
        """Free what was kept from earlier routes, if it is much."""
        if len(self) > TILE:
            self._disagreements.clear()
            self._batches.clear()
