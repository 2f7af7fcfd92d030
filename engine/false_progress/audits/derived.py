"""Entries that are made of other entries: copies, and routers that replay stored results.

An item is *unexplained* by a set of components if the entry's score on it equals none of theirs.
Few unexplained items mean little by themselves, so every count is set against that of *peers*:
the entries nearest in score, under the same components.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from false_progress.core.arithmetic import Floats, Ints, comparable
from false_progress.core.coins import Coins, Words

MOST_COMPONENTS = 4
SHUFFLES = 99
"""A finding must beat them all, so chance and the search alone give one in 1% of entries."""

_PEERS, _NEAREST, _BEAM, _COVERS = 12, 24, 12, 8
_BATCH_CELLS = 2**22
"""Shuffles are searched together, up to so many shuffles × entries × items."""
_FEWEST_TELLING = 20
"""An entry with one score on all but so few items matches too much to be judged."""
_NEAR_COPY, _RERUN = 0.05, 0.25
"""Items that differ from one other entry, as a share of those on which peers do."""
_LEAST_EVIDENCE, _LEAST_IF_RERUN = 7.0, 10.0
_LEAST_IF_INEXACT = (10.0, 8.0, 11.0, 13.0)
"""By the number of components. Related models share their errors, so more is asked here."""


@dataclass(frozen=True)
class Resemblance:
    components: tuple[int, ...]
    unexplained: int
    expected: float
    """What the components leave unexplained of a peer, on average."""
    needed: tuple[int, ...]
    """For each component, the items that no other of them explains."""
    evidence: float
    """Minus the log of the chance of so close a fit, for one set of components."""

    @property
    def kind(self) -> str:
        exact, near = ("copy", "near copy") if len(self.needed) == 1 else ("router", "near router")
        return near if self.unexplained else exact

    @property
    def order(self) -> tuple[bool, int, float]:
        """Exact before near, then simple before complex, then the closer fit."""
        size = len(self.components)
        return (
            self.unexplained > 0,
            size,
            -round(self.evidence, 6) if size > 1 else self.unexplained,
        )


def _count(words: Words) -> Ints:
    """Words run along the first axis, since NumPy is slow along a short last one."""
    return np.asarray(np.bitwise_count(words).sum(axis=0, dtype=np.int32))


def _differ(first: Words, second: Words) -> Words:
    """Each has its planes and words, and then entries. Gives words × the first × the second."""
    planes = (one[..., None] ^ other[:, None] for one, other in zip(first, second, strict=True))
    return np.asarray(reduce(np.bitwise_or, planes))


def _left(differs: Words, sets: Ints) -> Words:
    """Words × sets: the items on which every member differs."""
    return np.asarray(reduce(np.bitwise_and, (differs.take(one, axis=1) for one in sets.T)))


def _least(values: Floats | Ints, rows: Ints, count: int) -> Ints:
    """The positions of the least few values of each of the sorted `rows`. Ties go to the first."""
    return np.lexsort((values, rows))[np.arange(len(rows)) - rows.searchsorted(rows) < count]


class Detector:
    """Holds the scores as bits, so that comparing two entries takes a few machine words."""

    def __init__(self, scores: Floats) -> None:
        self._scores, self._means = scores, scores.mean(axis=1)
        self._levels = np.unique(np.concatenate([np.unique(comparable(row)) for row in scores]))
        self._planes = np.dstack([self._bits(row[None]) for row in scores])

    def _bits(self, rows: Floats) -> Words:
        """Bit planes × words × rows, of each score's place among the board's distinct scores."""
        values, levels = comparable(rows), self._levels
        places = np.searchsorted(levels, values)
        codes = np.where(levels.take(places, mode="clip") == values, places, len(levels))
        planes = codes >> np.arange(len(levels).bit_length())[:, None, None] & 1
        padded = np.pad(planes.astype(bool), ((0, 0), (0, 0), (0, -rows.shape[1] % 64)))
        return np.packbits(padded, axis=-1).view(np.uint64).mT.copy()

    def explain(self, row: Floats, pool: Ints) -> Resemblance | None:
        """How some scores are made of those of the entries in `pool`, if they seem to be."""
        telling = len(row) - np.unique(row, return_counts=True)[1].max()
        if len(pool) < 2 or telling < min(_FEWEST_TELLING, len(row) / 5):
            return None
        peers = comparable(np.abs(self._means[pool] - row.mean())).argsort(kind="stable")
        search, found = _Search(self._scores, self._planes, pool, peers), None
        for candidates in search.candidates(self._bits(row[None])):
            # Only an exact fit goes before one with fewer components.
            fits = [
                fit
                for fit in search.judge(row[None], candidates)
                if not (found and fit.unexplained)
            ]
            found = min(filter(None, [found, *fits]), key=lambda one: one.order, default=None)
            if found and not found.unexplained:
                break
        if found is None:
            return None
        sets = math.comb(len(pool), len(found.components))
        beyond_chance = special.kl_div(found.unexplained, found.expected)
        if beyond_chance > math.log(sets * (SHUFFLES + 1)):  # Even for a search of every set
            return found
        for shuffled in self._shuffles(row, pool):
            for candidates in search.candidates(self._bits(shuffled)):
                if any(search.judge(shuffled, candidates, to_match=found.evidence)):
                    return None
        return found

    def _shuffles(self, row: Floats, pool: Ints) -> Iterator[Floats]:
        """The same scores, dealt anew among items about as hard as each other, in batches."""
        by_difficulty = comparable(self._scores[pool].mean(axis=0)).argsort(kind="stable")
        size = min(max(_BATCH_CELLS // (len(pool) * len(row)), 1), SHUFFLES // 3)
        for first in range(0, SHUFFLES, size):
            deals = [_deal(len(row), number) for number in range(SHUFFLES)[first : first + size]]
            shuffled = np.empty((len(deals), len(row)))
            shuffled[:, by_difficulty] = row[by_difficulty[deals]]
            yield shuffled


def _deal(items: int, number: int) -> Ints:
    """A random order within each run of twenty places."""
    return np.lexsort((Coins(0, number, "shuffle").permutation(items), np.arange(items) // 20))


class _Candidates(NamedTuple):
    """Sets of one size."""

    rows: Ints
    """The row of scores that each may explain."""
    sets: Ints
    differs: Words
    """Words × sets × members: the items on which the row differs from the member."""
    unexplained: Ints


class _Search:
    """For the components of one entry, or of its shuffles. Sets hold positions in the pool."""

    def __init__(self, scores: Floats, planes: Words, pool: Ints, peers: Ints) -> None:
        self._scores, self._pool, self._peers = scores, pool, peers
        self._planes = planes.take(pool, axis=-1)

    def candidates(self, bits: Words) -> Iterator[_Candidates]:
        """By size. A beam search, from the nearest entries and those that cover what is left."""
        entries, differs = len(self._pool), _differ(bits, self._planes)
        nearest = _count(differs).argsort(kind="stable")[:, :_NEAREST]
        rows: Ints = np.arange(len(nearest)).repeat(nearest.shape[1])
        sets: Ints = nearest.reshape(-1, 1)
        flat = differs.reshape(len(differs), -1)
        for size in range(1, min(MOST_COMPONENTS, entries - 1) + 1):
            cells = sets + entries * rows[:, None]
            left = _left(flat, cells)
            seen, expected = _count(left), self._roughly_expected(sets)
            surprise = np.where(seen < expected, special.kl_div(seen, expected + 1e-9), 0)
            beam = np.union1d(_least(-surprise.round(9), rows, _BEAM), _least(seen, rows, 2))
            close = beam[seen[beam] <= (_NEAR_COPY if size == 1 else 0.3) * expected[beam]]
            if len(close):
                yield _Candidates(rows[close], sets[close], flat[:, cells[close]], seen[close])
            if size < MOST_COMPONENTS:
                uncovered = _count(left[:, beam, None] & differs.take(rows[beam], axis=1))
                covers = uncovered.argsort(kind="stable")[:, :_COVERS]
                added = np.hstack([nearest[rows[beam]], covers])
                parents = beam.repeat(added.shape[1])
                grown = np.sort(np.column_stack([sets[parents], added.ravel()]))
                grown = np.column_stack([rows[parents], grown])[np.diff(grown).all(axis=1)]
                grown, _ = _distinct(grown)
                rows, sets = grown[:, 0], grown[:, 1:]

    def _of_peers(self, sets: Ints, count: int) -> tuple[Words, Ints]:
        """Words × members × nearest peers: where they differ. Also the sets, by those members."""
        members, places = np.unique(sets, return_inverse=True)
        planes = (self._planes.take(chosen, axis=-1) for chosen in (members, self._peers[:count]))
        return _differ(*planes), places.reshape(sets.shape)

    def _roughly_expected(self, sets: Ints) -> Floats:
        """What each set leaves unexplained of the very nearest peers."""
        sets, places = _distinct(sets)
        differs, sets = self._of_peers(sets, _PEERS + sets.shape[1])
        step = max(2**15 // differs[:, 0].size, 1)  # To stay in the processor's cache
        parts = (sets[at : at + step] for at in range(0, len(sets), step))
        together = np.concatenate([_count(_left(differs, part)) for part in parts])
        return _peer_mean(together, together)[places]

    def judge(
        self, scores: Floats, candidates: _Candidates, to_match: float = 0
    ) -> Iterator[Resemblance]:
        """The others must explain what each one leaves far better than they do for peers."""
        rows, sets, differs, seen = candidates
        size, (expected, alone), left = sets.shape[1], self._expected(sets), _count(differs)
        if size == 1:
            left = alone = np.full_like(left, scores.shape[1])
        reruns = (left < _RERUN * alone).sum(axis=1)
        least = np.where(reruns, _LEAST_IF_RERUN, _LEAST_EVIDENCE).clip(to_match)
        least = least.clip(np.where(seen, _LEAST_IF_INEXACT[size - 1], 0))
        # Between them, runs of one system explain any other run of it.
        possible = np.flatnonzero((reruns <= 1) & (expected > 0) & left.all(axis=1))
        rates, last = expected[:, None] / (alone + 0.5), seen[possible, None]
        # The tail's last term is quick to work out, and rules out most sets.
        at_most = -_log_chances(last, last, left[possible], rates[possible]).max(axis=1)
        for at in possible[at_most >= least[possible]].tolist():
            components, unexplained = self._pool[sets[at]], seen.item(at)
            tail = _log_chances(np.arange(unexplained + 1)[:, None], seen[at], left[at], rates[at])
            evidence = -np.logaddexp.reduce(tail).max()
            if evidence < least[at]:
                continue
            evidence -= self._bracketing(scores[rows[at]], components, self._pool)
            needed = [scores.shape[1] - unexplained]
            if size > 1:
                others = np.array([np.delete(range(size), member) for member in range(size)])
                needed = (_count(_left(differs[:, at], others)) - unexplained).tolist()
            if evidence >= least[at] and all(needed):
                yield Resemblance(
                    tuple(components.tolist()),
                    unexplained,
                    expected.item(at),
                    tuple(needed),
                    evidence,
                )

    def _expected(self, sets: Ints) -> tuple[Floats, Floats]:
        """What each set, and each member alone, leaves unexplained of the first peers."""
        for count in (2 * _PEERS, len(self._peers)):
            differs, places = self._of_peers(sets, count)
            together = _count(_left(differs, places))
            if np.count_nonzero(together, axis=1).min() >= _PEERS:
                break
        return _peer_mean(together, together), _peer_mean(
            _count(differs)[places], together[:, None]
        )

    def _bracketing(self, row: Floats, components: Ints, pool: Ints) -> float:
        """Evidence against: where the components disagree, the entry solves the easier items.

        A model between a weak and a strong one does that. A router does not.
        """
        own = self._scores[components]
        disputed = np.ptp(own, axis=0) > 0
        if disputed.sum() <= len(components) + 2:
            return 0
        rest = np.bincount(np.setdiff1d(pool, components), minlength=len(self._scores))
        both = np.column_stack([row, rest @ self._scores])[disputed]
        known = np.column_stack([np.ones(len(row)), own.T])[disputed]
        entry, ease = (both - known @ np.linalg.lstsq(known, both)[0]).T
        correlation = entry @ ease / (np.linalg.norm(entry) * np.linalg.norm(ease) + 1e-6)
        return float(2 * max(correlation * math.sqrt(min(disputed.sum(), 300)) - 1, 0))


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` along the first axis, with the inverse, but many times faster."""
    shape = rows.max(axis=0) + 1
    keys, places = np.unique(np.ravel_multi_index(tuple(rows.T), shape), return_inverse=True)
    return np.column_stack(np.unravel_index(keys, shape)), places


def _peer_mean(values: Ints, unexplained: Ints) -> Floats:
    """Over the first peers, along the last axis.

    A peer that is explained in full is passed over: that is a component, or another such router.
    """
    counted = (unexplained > 0) & ((unexplained > 0).cumsum(axis=-1) <= _PEERS)
    return np.asarray((values * counted).sum(axis=-1) / np.maximum(counted.sum(axis=-1), 1))


def _log_chances(hits: Ints, seen: Ints, tries: Ints, rates: Floats) -> Floats:
    """Of a beta-binomial count: entries vary in how alike they are, the more if any is `seen`."""
    steadiness = np.where(seen, 10, 30)
    rest = steadiness * (1 - rates) / rates
    ways = -np.log1p(tries) - special.betaln(hits + 1, tries - hits + 1)
    chances = special.betaln(hits + steadiness, tries - hits + rest)
    return np.asarray(ways + chances - special.betaln(steadiness, rest))


def find_derived(
    scores: Floats, times: Floats, suspects: Sequence[int] | None = None
) -> dict[int, Resemblance]:
    """By entry. A component is no later than its entry; a time that is NaN rules nothing out.

    The plainest findings are taken first, and then serve as nobody's component or peer. So a
    model is not said to be made of the routers that are made of it.
    """
    detector, found = Detector(scores), dict[int, Resemblance]()
    usable = np.ones(len(scores), dtype=bool)

    def explain(entry: int) -> Resemblance | None:
        pool = np.flatnonzero(usable & ~(times > times[entry]))
        return detector.explain(scores[entry], pool[pool != entry])

    waiting = list(range(len(scores)) if suspects is None else suspects)
    while fits := {entry: fit for entry in waiting if (fit := explain(entry))}:
        for entry in sorted(fits, key=lambda entry: (fits[entry].order, -entry)):
            fit = fits[entry] if usable[list(fits[entry].components)].all() else explain(entry)
            if fit:
                found[entry], usable[entry] = fit, False
        # Many routers on one board hide each other, so look again once some are out of the way.
        waiting = [entry for entry in waiting if usable[entry] and len(fits) >= _PEERS]
    return found
