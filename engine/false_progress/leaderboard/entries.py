"""Scoring entries on a set of items: genuine models, routes and batches of routes.

Routes are scored on the items where their models disagree, since no other item matters.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.attack.board import Grouping
from false_progress.attack.prompts import Prompts
from false_progress.attack.routes import (
    Batch,
    Blend,
    Blends,
    ByTask,
    Flipped,
    Flips,
    Route,
    Single,
    Sources,
)
from false_progress.attack.task_linear import Voted
from false_progress.coins import Words
from false_progress.leaderboard.scoring import Scorer
from false_progress.leaderboard.snapshot import Snapshot

_FEW_ITEMS = 1500
"""On so few, narrowing to the disputed items of more than two models costs more than it saves."""
_PART_CELLS, _KEPT_CELLS, _KEPT_LEADERS = 2**15, 2**22, 64


class Entry:
    """One entry's scores, as a policy needs them of a leader."""

    def __init__(self, scorer: Scorer, item_scores: Floats, overall: float) -> None:
        self.scorer, self.item_scores, self.overall = scorer, item_scores, overall

    @cached_property
    def standard_error(self) -> float:
        return self.scorer.standard_error(self.item_scores)


class Entries:
    """Task and overall scores of several entries, and what a paired comparison needs."""

    def __init__(self, scorer: Scorer, task_sums: Floats) -> None:
        self.scorer = scorer
        self.task_sums = task_sums
        self.task_scores = scorer.task_scores(task_sums)
        self.overall = scorer.overall(self.task_scores)
        # Boards with other policies often meet the same entries under the same leader.
        self._entries: dict[int, Entry] = {}
        self._errors: dict[Entry, Floats] = {}

    def __len__(self) -> int:
        return len(self.overall)

    def item_scores(self, index: int) -> Floats:
        raise NotImplementedError

    def _moments(self, other: Floats) -> Floats:
        """Sums of w d, w² d and w² d², for item weights w and each entry's differences d."""
        raise NotImplementedError

    def profile(self, index: int, grouping: Grouping) -> Floats:
        return self.scorer.profile(self.task_scores[index], grouping)

    def entry(self, index: int) -> Entry:
        if index not in self._entries:
            if len(self._entries) >= _KEPT_LEADERS:
                self._entries.clear()
            self._entries[index] = Entry(
                self.scorer, self.item_scores(index), self.overall.item(index)
            )
        return self._entries[index]

    def paired_errors(self, other: Entry) -> Floats:
        """The standard error of each entry's lead over `other`: sqrt(sum (w (d - sum w d))²)."""
        if other not in self._errors:
            if len(self._errors) >= _KEPT_LEADERS:
                self._errors.clear()
            mean, linear, square = self._moments(other.item_scores)
            weights = self.scorer.item_weights
            variance = square - mean * (2 * linear - mean * (weights @ weights))
            # Equal differences cancel only to float noise, which the root would magnify.
            self._errors[other] = np.sqrt(variance * (variance > 1e-12 * square))
        return self._errors[other]

    def paired_error(self, index: int, other: Entry) -> float:
        return self.paired_errors(other).item(index)


def _moments(weights: Floats, differences: Floats) -> Floats:
    squares = weights * weights
    return np.array([differences @ weights, differences @ squares, differences**2 @ squares])


class ListedEntries(Entries):
    """Entries whose item scores are all at hand."""

    def __init__(self, scorer: Scorer, rows: Floats) -> None:
        super().__init__(scorer, scorer.task_sums(rows))
        self._rows = rows

    def item_scores(self, index: int) -> Floats:
        row: Floats = self._rows[index]
        return row

    def _moments(self, other: Floats) -> Floats:
        return _moments(self.scorer.item_weights, self._rows - other)


class GenuineEntries(Entries):
    """The genuine models. Sums run over the snapshot's own matrix, which is never copied."""

    def __init__(self, items: "ItemSet") -> None:
        self._snapshot, self._positions = snapshot, positions = items.snapshot, items.positions
        sums = snapshot.task_sums
        if not items.is_whole:
            copies = self._by_item(np.ones(len(positions)))
            edges = pairwise([*snapshot.scorer.starts.tolist(), None])
            sums = np.array([snapshot.scores[:, a:b] @ copies[a:b] for a, b in edges]).T
        super().__init__(items.scorer, sums)

    def _by_item(self, values: Floats) -> Floats:
        """Values on this set's items, summed over the copies of each item of the snapshot."""
        return np.bincount(self._positions, values, len(self._snapshot.items))  # type: ignore[return-value]

    def item_scores(self, index: int) -> Floats:
        row: Floats = self._snapshot.scores[index].take(self._positions)
        return row

    @cached_property
    def _own_moments(self) -> Floats:
        per_task = self.scorer.item_weights[self.scorer.starts]
        squares = self._snapshot.squares @ self._by_item(self.scorer.item_weights**2)
        return np.array([self.task_sums @ per_task, self.task_sums @ per_task**2, squares])

    def _moments(self, other: Floats) -> Floats:
        weights = self.scorer.item_weights
        of_other = _moments(weights, other)
        moments: Floats = self._own_moments - of_other[:, None]
        moments[2] += 2 * (of_other[2] - self._snapshot.scores @ self._by_item(weights**2 * other))
        moments *= moments[2] > 1e-13 * of_other[2]  # An entry against itself, but for float noise.
        return moments


class Disagreement:
    """The items of a set on which some sources disagree; with none named, all its items."""

    def __init__(self, items: "ItemSet", sources: Sources | None) -> None:
        self.scorer, self._matrix = items.scorer, items.snapshot.scores
        self.positions = np.arange(len(items.positions))
        self._agreed = np.zeros(len(self.positions))
        if sources is not None:
            scores = np.array([items.scores_of(source) for source in sources])
            disputed = (scores != scores[0]).any(axis=0)
            self.positions, self._agreed = disputed.nonzero()[0], scores[0] * ~disputed
        self.prompts = Prompts(
            items.codes[self.positions], self.scorer.task_of_item[self.positions]
        )
        self.weights = self.scorer.item_weights[self.positions]
        self._agreed_sums = self.scorer.task_sums(self._agreed)
        self._columns = items.positions[self.positions]
        self._known: dict[Route, Floats] = {}

    def chosen(self, models: Ints) -> Floats:
        """The scores of the models chosen; the last axis runs over the disputed items."""
        return self._matrix.ravel().take(models * np.intp(self._matrix.shape[1]) + self._columns)

    def scores(self, route: Route) -> Floats:
        """A route's scores on the disputed items."""
        scores = self._known.get(route)
        if scores is None:
            scores = self.chosen(route.choose(self.prompts))
            if isinstance(route, Single | Blend | Flipped):
                if len(self._known) * len(scores) > _KEPT_CELLS // 8:
                    self._known.clear()
                self._known[route] = scores
        return scores

    def task_sums(self, disputed: Floats) -> Floats:
        """Over all of the set's items, from scores on the disputed ones."""
        tasks = len(self._agreed_sums)
        if tasks * len(self.positions) <= _PART_CELLS:
            return self._agreed_sums + disputed @ self.prompts.members(tasks).T
        sums = np.tile(self._agreed_sums, (*disputed.shape[:-1], 1))
        sums[..., self._tasks[0]] += np.add.reduceat(disputed, self._tasks[1], axis=-1)
        return sums

    @cached_property
    def _tasks(self) -> tuple[Ints, Ints]:
        """The tasks that have a disputed item, and where each starts."""
        return np.unique(self.prompts.tasks, return_index=True)

    def completed(self, disputed: Floats) -> Floats:
        """Scores on all of the set's items, from those on the disputed ones."""
        scores: Floats = self._agreed.copy()
        scores[self.positions] = disputed
        return scores


class RouteEntries(Entries):
    """Routes, built a few at a time."""

    def __init__(self, disagreement: Disagreement, routes: Sequence[Route] | Blends) -> None:
        self._disagreement, self._routes = disagreement, routes
        self._kept: list[Floats] = []
        sums = [disagreement.task_sums(rows) for rows in self._rows()]
        super().__init__(disagreement.scorer, np.concatenate(sums))

    def _rows(self) -> Iterator[Floats]:
        """Routes × disputed items, in parts. The first parts are kept for paired errors."""
        disagreement, routes = self._disagreement, self._routes
        prompts = disagreement.prompts
        size = max(_PART_CELLS // max(len(prompts), 1), 16)
        yield from self._kept
        for start in range(size * len(self._kept), len(routes), size):
            if isinstance(routes, Blends):
                lots = routes.mix.draw(prompts, routes.draws[start : start + size])
                rows = self._of_lot.take(lots + routes.mix.lots * np.arange(len(lots))[:, None]).T
            else:
                choices = [route.choose(prompts) for route in routes[start : start + size]]
                rows = disagreement.chosen(np.array(choices))
            if (start + size) * len(prompts) <= _KEPT_CELLS:
                self._kept.append(rows)
            yield rows

    @cached_property
    def _of_lot(self) -> Floats:
        """For blends: each disputed item's score in each lot."""
        assert isinstance(self._routes, Blends)
        mix, disagreement = self._routes.mix, self._disagreement
        return disagreement.chosen(mix.table[mix.rows(disagreement.prompts)].T).T.ravel()

    def item_scores(self, index: int) -> Floats:
        return self._disagreement.completed(self._disagreement.scores(self._routes[index]))

    def _moments(self, other: Floats) -> Floats:
        disagreement = self._disagreement
        disputed = other[disagreement.positions]
        elsewhere = _moments(self.scorer.item_weights, disagreement.completed(disputed) - other)
        parts = [_moments(disagreement.weights, rows - disputed) for rows in self._rows()]
        return elsewhere[:, None] + np.concatenate(parts, axis=1)


class FlipEntries(Entries):
    """A batch of flips, scored without building any of them."""

    def __init__(self, disagreement: Disagreement, flips: Flips) -> None:
        self._disagreement, self._flips = disagreement, flips
        self._base = disagreement.scores(flips.base)
        self._change = disagreement.scores(flips.target) - self._base
        sums = disagreement.task_sums(self._base)
        changes = disagreement.prompts.sum_by_task(
            flips.lottery, flips.draws, self._change, len(sums)
        )
        super().__init__(disagreement.scorer, sums + changes)

    def item_scores(self, index: int) -> Floats:
        disagreement, flips = self._disagreement, self._flips
        picked = disagreement.prompts.picked(flips.lottery, flips.draws[index])
        return disagreement.completed(
            np.where(picked, disagreement.scores(flips.target), self._base)
        )

    def _moments(self, other: Floats) -> Floats:
        disagreement, change = self._disagreement, self._change
        differences = disagreement.completed(self._base) - other
        mean = disagreement.weights * change
        linear = disagreement.weights * mean
        terms = np.array(
            [mean, linear, linear * (change + 2 * differences[disagreement.positions])]
        )
        picked = disagreement.prompts.sum_picked(self._flips.lottery, self._flips.draws, terms)
        return _moments(self.scorer.item_weights, differences)[:, None] + picked


class ItemSet:
    """Some of a snapshot's items, such as one side of a split. An item may recur under new keys."""

    def __init__(self, snapshot: Snapshot, positions: Ints, codes: Words | None = None) -> None:
        """`positions` are in order of task. Without `codes` the items keep their own keys."""
        self.snapshot, self.positions = snapshot, positions
        self.is_whole = codes is None and len(positions) == len(snapshot.items)
        self.codes = snapshot.codes[positions] if codes is None else codes
        layout = snapshot.layout
        self.scorer = (
            snapshot.scorer if self.is_whole else Scorer(layout, layout.task_of_item[positions])
        )
        self._disagreements: dict[Sources | None, Disagreement] = {}
        self._batches: dict[object, Entries] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def part(self, chosen: Bools) -> "ItemSet":
        return ItemSet(self.snapshot, self.positions[chosen], self.codes[chosen])

    @cached_property
    def genuine(self) -> GenuineEntries:
        return GenuineEntries(self)

    def scores_of(self, source: int | tuple[int, ...]) -> Floats:
        """Of one model, or of a model for each task."""
        models = source if isinstance(source, int) else np.array(source)[self.scorer.task_of_item]
        return self.snapshot.scores.ravel().take(models * len(self.snapshot.items) + self.positions)

    def _disagreement(self, sources: Sources) -> Disagreement:
        key = None if len(sources) != 2 and len(self.positions) <= _FEW_ITEMS else sources
        if key not in self._disagreements:
            self._disagreements[key] = Disagreement(self, key)
        return self._disagreements[key]

    def score(self, routes: Sequence[Route]) -> Entries:
        entries = self._batches.get(key := tuple(routes))
        if entries is None:
            sources = frozenset().union(*[route.sources for route in routes])
            entries = RouteEntries(self._disagreement(sources), routes)
            if isinstance(routes[0], ByTask | Voted):  # Other policies often give the same.
                self._batches[key] = entries
        return entries

    def score_batch(self, batch: Batch) -> Entries:
        # Other boards may be sent the same batch, unless it builds on a climb.
        if isinstance(batch, Flips) and isinstance(batch.base, Flipped):
            return FlipEntries(self._disagreement(batch.sources), batch)
        entries = self._batches.get(batch)
        if entries is None:
            disagreement = self._disagreement(batch.sources)
            entries = self._batches[batch] = (
                FlipEntries(disagreement, batch)
                if isinstance(batch, Flips)
                else RouteEntries(disagreement, batch)
            )
        return entries

    def forget(self) -> None:
        """Free what was kept from earlier routes, if it is much."""
        if len(self) > _FEW_ITEMS:
            self._disagreements.clear()
            self._batches.clear()
