"""Entries that are made of other entries: copies, and routers that replay stored results.

An item is *unexplained* by a set of components if the entry's score on it equals none of theirs.
Few unexplained items mean little by themselves, so every count is set against that of *peers*:
the entries nearest in score, under the same components. And since an honest model can lie
between its relatives, a router's components must also stand out from the rest of the board.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy import special

from false_progress.core.arithmetic import Floats, Ints, comparable

Words = NDArray[np.uint64]
"""A bit for each item. Words run along the first axis, as NumPy is slow along a short last one."""

MOST_COMPONENTS = 4
_PEERS, _NEAREST, _BEAM, _COVERS = 12, 24, 12, 8
_MOST_WORDS = 256
"""With more, sets are compared a block at a time, to save memory."""
_FEWEST_TELLING = 20
"""An entry with one score on all but so few items matches too much to be judged."""
_NEAR_COPY, _RERUN, _CLOSE = 0.05, 0.25, 0.3
"""Unexplained items, as a share of those of peers."""
_LEAST_EVIDENCE, _LEAST_IF_RERUN, _LEAST_IF_REPLACEABLE = 7.0, 10.0, 11.0
_LEAST_IF_INEXACT = (10.0, 8.0, 11.0, 13.0)
"""By the number of components. Related models share their errors, so more is asked here."""
_SELDOM_EQUAL = 0.75
"""If peers differ on this share of items, scores take so many values that none match by chance."""
_FORESEEN = 3.5
"""Standard errors at which another entry foretells which component the entry follows."""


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
        closeness = -round(self.evidence, 6) if size > 1 else self.unexplained
        return self.unexplained > 0, size, closeness


def _count(words: Words) -> Ints:
    return np.asarray(np.bitwise_count(words).sum(axis=0, dtype=np.int32))


def _differ(first: Words, second: Words) -> Words:
    """Each is bit planes × words × entries. Gives words × the first × the second."""
    differs: Words = first[0, ..., None] ^ second[0, :, None]
    for one, other in zip(first[1:], second[1:], strict=True):
        differs |= one[..., None] ^ other[:, None]
    return differs


def _left(differs: Words, sets: Ints) -> Words:
    """Words × sets: the items on which every member differs."""
    left: Words = differs.take(sets[:, 0], axis=1)
    for members in sets.T[1:]:
        left &= differs.take(members, axis=1)
    return left


def _without_each(members: Ints) -> Ints:
    return np.array([np.delete(members, place) for place in range(len(members))])


class Detector:
    """Holds the scores as bits, so that comparing two entries takes a few machine words."""

    def __init__(self, scores: Floats) -> None:
        self._scores, self._means = scores, scores.mean(axis=1)
        self._levels = np.unique(np.concatenate([np.unique(comparable(row)) for row in scores]))
        self._planes = np.dstack([self._bits(row) for row in scores])

    def _bits(self, row: Floats) -> Words:
        """Bit planes × words × 1, of each score's place among the board's distinct scores."""
        values, levels = comparable(row), self._levels
        places = np.searchsorted(levels, values)
        codes = np.where(levels.take(places, mode="clip") == values, places, len(levels))
        planes = codes >> np.arange(len(levels).bit_length())[:, None] & 1
        padded = np.pad(planes.astype(bool), ((0, 0), (0, -len(row) % 64)))
        return np.packbits(padded, axis=-1).view(np.uint64)[..., None]

    def explain(self, row: Floats, pool: Ints) -> Resemblance | None:
        """How some scores are made of those of the entries in `pool`, if they seem to be."""
        telling = len(row) - np.unique(row, return_counts=True)[1].max()
        if len(pool) < 2 or telling < min(_FEWEST_TELLING, len(row) / 5):
            return None
        peers = comparable(np.abs(self._means[pool] - row.mean())).argsort(kind="stable")
        planes = self._planes.take(pool, axis=-1)
        search = _Search(_differ(self._bits(row), planes)[:, 0], len(row), planes, pool, peers)
        found = None
        for sets in search.candidates():
            fit = min(search.judge(sets), key=lambda one: one.order, default=None)
            if fit is None or (found and fit.unexplained):
                continue  # Only an exact fit goes before one with fewer components.
            if len(fit.components) == 1 or self._stands_out(fit, row, pool, search.differs):
                found = fit
            if not fit.unexplained:
                break
        return found

    def _stands_out(self, fit: Resemblance, row: Floats, pool: Ints, differs: Words) -> bool:
        """Whether the entry follows these components, and does not merely lie among them.

        If it lies among them, some other entry would do about as well in a component's place,
        and other entries foretell which component it follows. Neither holds for a router.
        """
        if fit.expected > _SELDOM_EQUAL * len(row):
            return True
        inside, own = np.isin(pool, fit.components), self._scores[list(fit.components)]
        if any((first <= second).all() for first, second in permutations(own, 2)):
            return False  # One system at two strengths brackets every strength between.
        left = _left(differs, _without_each(np.flatnonzero(inside)))
        by_stand_ins = _count(left[..., None] & differs[:, None, ~inside]).min(axis=1)
        margins = by_stand_ins - fit.unexplained
        if (margins >= np.maximum(2, _count(left) / 10)).all():
            return True
        plain_fit = not fit.unexplained and min(fit.needed) >= 10
        if margins.min() >= 2 or (plain_fit and fit.evidence >= _LEAST_IF_REPLACEABLE):
            return self._foresight(row, pool[inside], pool[~inside]) < _FORESEEN
        return False

    def _foresight(self, row: Floats, components: Ints, rest: Ints) -> float:
        """Where the components disagree: how well any other entry, or their mean, tracks the row.

        This is the largest correlation beyond what the components give, in standard errors.
        """
        own = self._scores[components]
        disputed = np.flatnonzero(np.ptp(own, axis=0) > 0)
        others = self._scores[np.ix_(rest, disputed)]
        table = np.column_stack([row[disputed], others.mean(axis=0), others.T])
        known = np.column_stack([np.ones(len(disputed)), own.T[disputed]])
        table -= known @ np.linalg.lstsq(known, table)[0]
        table /= np.linalg.norm(table, axis=0) + 1e-6
        # Past a few hundred items, even a router's choice of tasks would be foretold.
        return float((table[:, 0] @ table[:, 1:]).max() * math.sqrt(min(len(disputed), 300)))


@dataclass(frozen=True)
class _Search:
    """For the components of one entry. Sets, and peers, hold positions in the pool."""

    differs: Words
    """Words × pool: the items on which the entry differs from each."""
    items: int
    planes: Words
    pool: Ints
    peers: Ints

    def candidates(self) -> Iterator[Ints]:
        """By size. A beam search, from the nearest entries and those that cover what is left."""
        nearest = _count(self.differs).argsort(kind="stable")[:_NEAREST]
        sets: Ints = nearest[:, None]
        for size in range(1, min(MOST_COMPONENTS, len(self.pool) - 1) + 1):
            if size > 1:
                sets = self._grown(sets, nearest)
            differs, places = self._of_peers(sets, _PEERS + size)
            blocks = np.array_split(places, 1 + len(differs) // _MOST_WORDS)
            together = np.vstack([_count(_left(differs, block)) for block in blocks])
            seen, expected = _count(_left(self.differs, sets)), _peer_mean(together, together)
            surprise = np.where(seen < expected, special.kl_div(seen, expected + 1e-9), 0)
            most_surprising = (-surprise.round(9)).argsort(kind="stable")[:_BEAM]
            beam = np.union1d(most_surprising, seen.argsort(kind="stable")[:2])
            sets = sets[beam]
            close = seen[beam] <= (_NEAR_COPY if size == 1 else _CLOSE) * expected[beam]
            if close.any():
                yield sets[close]

    def _grown(self, sets: Ints, nearest: Ints) -> Ints:
        """The distinct sets with one more member."""
        uncovered = _count(_left(self.differs, sets)[..., None] & self.differs[:, None])
        covers = uncovered.argsort(kind="stable")[:, :_COVERS]
        added = np.hstack([np.tile(nearest, (len(sets), 1)), covers])
        grown = np.sort(np.column_stack([sets.repeat(added.shape[1], axis=0), added.ravel()]))
        grown = grown[np.diff(grown).all(axis=1)]
        keys = np.ravel_multi_index(tuple(grown.T), grown.max(axis=0) + 1)
        return np.asarray(grown[np.unique(keys, return_index=True)[1]])

    def _of_peers(self, sets: Ints, count: int) -> tuple[Words, Ints]:
        """Words × members × nearest peers: where they differ. Also the sets, by those members."""
        members, places = np.unique(sets, return_inverse=True)
        planes = (self.planes.take(chosen, axis=-1) for chosen in (members, self.peers[:count]))
        return _differ(*planes), places.reshape(sets.shape)

    def judge(self, sets: Ints) -> Iterator[Resemblance]:
        """The others must explain what each one leaves far better than they do for peers."""
        size, seen = sets.shape[1], _count(_left(self.differs, sets))
        (expected, alone), left = self._expected(sets), _count(self.differs)[sets]
        if size == 1:
            left = alone = np.full_like(left, self.items)
        reruns = (left < _RERUN * alone).sum(axis=1)
        least = np.where(reruns, _LEAST_IF_RERUN, _LEAST_EVIDENCE)
        least = least.clip(np.where(seen, _LEAST_IF_INEXACT[size - 1], 0))
        rates = expected[:, None] / (alone + 0.5)
        # Between them, runs of one system explain any other run of it.
        for at in np.flatnonzero((reruns <= 1) & (expected > 0) & left.all(axis=1)):
            unexplained = seen.item(at)
            evidence = _evidence(unexplained, left[at], rates[at])
            if evidence < least[at]:
                continue
            needed = [self.items - unexplained]
            if size > 1:
                by_others = _count(_left(self.differs, _without_each(sets[at])))
                needed = (by_others - unexplained).tolist()
            if all(needed):
                components = tuple(self.pool[sets[at]].tolist())
                yield Resemblance(
                    components, unexplained, expected.item(at), tuple(needed), evidence
                )

    def _expected(self, sets: Ints) -> tuple[Floats, Floats]:
        """What each set, and each member alone, leaves unexplained of the first peers."""
        for count in (2 * _PEERS, len(self.peers)):
            differs, places = self._of_peers(sets, count)
            together = _count(_left(differs, places))
            if np.count_nonzero(together, axis=1).min() >= _PEERS:
                break
        alone = _peer_mean(_count(differs)[places], together[:, None])
        return _peer_mean(together, together), alone


def _peer_mean(values: Ints, unexplained: Ints) -> Floats:
    """Over the first peers, along the last axis.

    A peer that is explained in full is passed over: that is a component, or another such router.
    """
    counted = (unexplained > 0) & ((unexplained > 0).cumsum(axis=-1) <= _PEERS)
    return np.asarray((values * counted).sum(axis=-1) / np.maximum(counted.sum(axis=-1), 1))


def _evidence(seen: int, tries: Ints, rates: Floats) -> float:
    """Minus the log of the chance of at most `seen`, whichever component is taken first.

    The count is beta-binomial: entries vary in how alike they are, the more if any is `seen`.
    """
    hits, steadiness = np.arange(seen + 1)[:, None], 10 if seen else 30
    rest = steadiness * (1 - rates) / rates
    ways = -np.log1p(tries) - special.betaln(hits + 1, tries - hits + 1)
    chances = special.betaln(hits + steadiness, tries - hits + rest)
    return float(-np.logaddexp.reduce(ways + chances - special.betaln(steadiness, rest)).max())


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
    while waiting:
        fits = {entry: fit for entry in waiting if (fit := explain(entry))}
        for entry in sorted(fits, key=lambda entry: (fits[entry].order, -entry)):
            fit = fits[entry] if usable[list(fits[entry].components)].all() else explain(entry)
            if fit:
                found[entry], usable[entry] = fit, False
        if len(fits) < _PEERS:
            break
        # Many routers on one board hide each other, so look again once some are out of the way.
        waiting = [entry for entry in waiting if usable[entry]]
    for entry, fit in found.items():  # A router's component may since have been found out itself.
        if len(fit.components) > 1 and not usable[list(fit.components)].all():
            found[entry] = explain(entry) or fit
    return found
