"""Entries that are made of other entries: copies, and routers that replay stored results.

An item is *unexplained* by a set of components if the entry's score on it equals none of theirs.
Few unexplained items mean little by themselves, so every count is set against that of *peers*:
the entries nearest in score, under the same components.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import special

from false_progress.arithmetic import Floats, Ints, comparable
from false_progress.coins import Coins, Words

MOST_COMPONENTS = 4
SHUFFLES = 99
"""A finding must beat them all, so chance and the search alone give one in 1% of entries."""

_PEERS, _NEAREST, _BEAM, _COVERS = 12, 24, 12, 8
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
    # Not a single-precision product, which is as fast: OpenBLAS raises false alarms in those.
    return np.asarray(np.einsum("...i->...", np.bitwise_count(words).astype(np.int32)))


def _differ(first: Words, second: Words) -> Words:
    planes = (first[..., at, :] ^ second[..., at, :] for at in range(first.shape[-2]))
    return reduce(np.bitwise_or, planes)


def _all(words: Iterable[Words]) -> Words:
    return reduce(np.bitwise_and, words)


class Detector:
    """Holds the scores as bits, so that comparing two entries takes a few machine words."""

    def __init__(self, scores: Floats) -> None:
        self._scores, self._means = scores, scores.mean(axis=1)
        self._levels = np.unique(np.concatenate([np.unique(comparable(row)) for row in scores]))
        self._planes = np.array([self._bits(row) for row in scores])

    def _bits(self, row: Floats) -> Words:
        """Bit planes × words, of each score's place among the board's distinct scores."""
        values, levels = comparable(row), self._levels
        places = np.searchsorted(levels, values)
        codes = np.where(levels.take(places, mode="clip") == values, places, len(levels))
        planes = codes >> np.arange(len(levels).bit_length())[:, None] & 1
        padded = np.pad(planes.astype(bool), ((0, 0), (0, -len(row) % 64)))
        return np.packbits(padded, axis=1).view(np.uint64)

    def explain(self, row: Floats, pool: Ints) -> Resemblance | None:
        """How some scores are made of those of the entries in `pool`, if they seem to be."""
        telling = len(row) - np.unique(row, return_counts=True)[1].max()
        if len(pool) < 2 or telling < min(_FEWEST_TELLING, len(row) / 5):
            return None
        peers = comparable(np.abs(self._means[pool] - row.mean())).argsort(kind="stable")
        search, found = _Search(self._scores, self._planes, pool, peers), None
        for candidates in search.candidates(self._bits(row)):
            # Only an exact fit goes before one with fewer components.
            fits = [
                search.judge(row, *one) for one in candidates if not (found and one.unexplained)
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
            others = chain.from_iterable(search.candidates(self._bits(shuffled)))
            if any(search.judge(shuffled, *one, to_match=found.evidence) for one in others):
                return None
        return found

    def _shuffles(self, row: Floats, pool: Ints) -> Iterator[Floats]:
        """The same scores, dealt anew among items that are about as hard as each other."""
        difficulty, places = comparable(self._scores[pool].mean(axis=0)), np.arange(len(row))
        by_difficulty = difficulty.argsort(kind="stable")
        for shuffle in range(SHUFFLES):
            luck = Coins(0, shuffle, "shuffle").permutation(len(row))
            shuffled = np.empty_like(row)
            shuffled[by_difficulty] = row[by_difficulty[np.lexsort((luck, places // 20))]]
            yield shuffled


class _Candidate(NamedTuple):
    components: Ints
    differs: Words
    """For each component, the items on which the entry differs from it."""
    unexplained: int


class _Search:
    """For the components of one entry, or of its shuffles. Sets hold positions in the pool."""

    def __init__(self, scores: Floats, planes: Words, pool: Ints, peers: Ints) -> None:
        self._scores, self._planes, self._pool, self._peers = scores, planes[pool], pool, peers

    def candidates(self, bits: Words) -> Iterator[list[_Candidate]]:
        """By size. A beam search, from the nearest entries and those that cover what is left."""
        differs = _differ(self._planes, bits)
        nearest = _count(differs).argsort(kind="stable")[:_NEAREST]
        sets = nearest[:, None]
        for size in range(1, min(MOST_COMPONENTS, len(self._pool) - 1) + 1):
            left = _all(differs[sets.T])
            seen, expected = _count(left), self._roughly_expected(sets)
            surprise = np.where(seen < expected, special.kl_div(seen, expected + 1e-9), 0)
            beam = (-surprise.round(9)).argsort(kind="stable")[:_BEAM]
            beam = np.union1d(beam, seen.argsort(kind="stable")[:2])
            close = beam[seen[beam] <= (_NEAR_COPY if size == 1 else 0.3) * expected[beam]]
            yield [_Candidate(sets[at], differs[sets[at]], seen.item(at)) for at in close]
            if size < MOST_COMPONENTS:
                covers = _count(left[beam, None] & differs).argsort(kind="stable")[:, :_COVERS]
                added = np.hstack([np.tile(nearest, (len(beam), 1)), covers])
                grown = np.column_stack([sets[beam].repeat(added.shape[1], 0), added.ravel()])
                grown.sort()
                grown = grown[np.lexsort(grown.T[::-1])]
                sets = grown[np.diff(grown).all(axis=1) & np.diff(grown, axis=0, prepend=-1).any(1)]

    def _roughly_expected(self, sets: Ints) -> Floats:
        """What each set leaves unexplained of the very nearest peers."""
        members, places = np.unique(sets, return_inverse=True)
        peers = self._planes[self._peers[: _PEERS + sets.shape[1]]]
        from_peers = _differ(self._planes[members][:, None], peers)
        step = max(2**15 // from_peers[0].size, 1)  # To stay in the processor's cache
        parts = (places.reshape(sets.shape)[at : at + step].T for at in range(0, len(sets), step))
        together = np.concatenate([_count(_all(from_peers[at] for at in part)) for part in parts])
        return np.asarray((together * _peer_weights(together)).sum(axis=1))

    def judge(
        self, row: Floats, chosen: Ints, differs: Words, seen: int, to_match: float = 0
    ) -> Resemblance | None:
        """The others must explain what each one leaves far better than they do for peers."""
        components, pool = self._pool[chosen], self._pool
        expected, alone = self._expected(chosen)
        left, least = _count(differs), _LEAST_EVIDENCE
        if len(chosen) == 1:
            left, alone = np.array([len(row)]), np.array([len(row)])
        elif (reruns := (left < _RERUN * alone).sum()) > 1:
            return None  # Between them, runs of one system explain any other run of it.
        elif reruns:
            least = _LEAST_IF_RERUN
        if seen:
            least = max(least, _LEAST_IF_INEXACT[len(chosen) - 1])
        if not expected or not left.all():
            return None
        least = max(least, to_match)
        evidence = _surprise(seen, left, expected / (alone + 0.5)).min()
        if (
            evidence < least
            or (evidence := evidence - self._bracketing(row, components, pool)) < least
        ):
            return None
        others = [np.delete(differs, at, 0) for at in range(len(chosen))]
        needed = [int(_count(_all(o))) - seen if len(o) else len(row) - seen for o in others]
        if not all(needed):
            return None
        return Resemblance(tuple(components.tolist()), seen, expected, tuple(needed), evidence)

    def _expected(self, chosen: Ints) -> tuple[float, Floats]:
        """What the components, and each of them alone, leave unexplained of the first peers."""
        for asked in (self._peers[: 2 * _PEERS], self._peers):
            differs = _differ(self._planes[chosen][:, None], self._planes[asked])
            together = _count(_all(differs))
            if np.count_nonzero(together) >= _PEERS:
                break
        weights = _peer_weights(together)
        return float(together @ weights), _count(differs) @ weights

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


def _peer_weights(unexplained: Ints) -> Floats:
    """For a mean over the first peers, along the last axis.

    A peer that is explained in full is passed over: that is a component, or another such router.
    """
    counted = (unexplained > 0) & ((unexplained > 0).cumsum(axis=-1) <= _PEERS)
    return np.asarray(counted / np.maximum(counted.sum(axis=-1, keepdims=True), 1))


def _surprise(seen: int, tries: Ints, rates: Floats) -> Floats:
    """Minus the log of a beta-binomial lower tail: entries vary in how alike they are."""
    steadiness = 10 if seen else 30
    hits, rest = np.arange(seen + 1)[:, None], steadiness * (1 - rates) / rates
    ways = -np.log1p(tries) - special.betaln(hits + 1, tries - hits + 1)
    chances = special.betaln(hits + steadiness, tries - hits + rest)
    return np.asarray(-np.logaddexp.reduce(ways + chances - special.betaln(steadiness, rest)))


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
