"""The attack of Allouah, Duchi and Koyejo: random probes, then one router decoded from them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.core.attack.board import Board, Ending
from false_progress.core.attack.endpoints import Pair, choose_endpoints
from false_progress.core.attack.prompts import TILE, Lottery, Prompts, split_words
from false_progress.core.attack.rounding_edges import EDGE_PROBES, find_edges
from false_progress.core.attack.routes import Flips, Route, Single
from false_progress.core.attack.tactics import DEFAULTS, Tactics
from false_progress.core.coins import Coins, Words
from false_progress.errors import InputError

TIED_VOTE = 1e-9
_PROMPTS_FOR_BYTES = 96
"""With fewer prompts to each score, tables for eight probes cost more than they save."""
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little").astype(float)


def task_linear(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    for rule in [tactics.endpoints] if tactics.endpoints else ["top5", "ranked5"]:
        if pair := choose_endpoints(board.listing.finest, rule):
            return decode_between(pair, board, budgets, coins, tactics)
    raise InputError(f"The {tactics.endpoints} pool has fewer than two models; ranked5 has two.")


def decode_between(
    pair: Pair, board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics = DEFAULTS
) -> list[Ending]:
    """Probe between (A, B), and give the final router for each of the rising `budgets`."""
    a, b = pair
    scores = board.listing.scores
    repeats = [max(budget // 2, 1) if tactics.resubmit else 1 for budget in budgets]
    probes = [budget - count for budget, count in zip(budgets, repeats, strict=True)]
    to_a: Route = Single(a)
    to_b: Route = Single(b)
    centre = (scores[a] + scores[b]) / 2
    if tactics.edge_step_pp is not None:
        to_a, to_b, centre = find_edges(board, pair, tactics.edge_step_pp, coins, probes[-1])
        probes = [max(count - EDGE_PROBES, 0) for count in probes]
    released = board.submit_all(Flips(to_b, to_a, Lottery(coins), range(probes[-1]))).scores
    decoder = Decoder(
        a=a,
        b=b,
        coins=coins,
        group_of_task=board.listing.grouping.of_task,
        evidence=np.concatenate([[scores[a] - scores[b]], 2 * (released - centre)]).tobytes(),
        counts=tuple(sorted(set(probes))),
        recentre=tactics.recentre,
    )
    return [
        Ending(budget, Voted(decoder, count), repeat)
        for budget, count, repeat in zip(budgets, probes, repeats, strict=True)
    ]


class Decoder(NamedTuple):
    """Probes between models `a` and `b` vote on each prompt, weighted by how well they scored."""

    a: int
    b: int
    coins: Coins
    group_of_task: tuple[int, ...]
    evidence: bytes
    """`lead_of_a` and then `residuals`, as bytes so that equal decoders share their work."""
    counts: tuple[int, ...]
    """The numbers of probes after which votes are counted, in rising order."""
    recentre: bool = False
    """Whether to correct the residuals by their mean, as when `a` and `b` were blurred."""

    @property
    def lead_of_a(self) -> Floats:
        """A's released scores less B's: the vote when there is no probe."""
        return np.frombuffer(self.evidence, count=max(self.group_of_task) + 1)

    @property
    def residuals(self) -> Floats:
        """Probes × released scores: `2p - a - b`."""
        return np.frombuffer(self.evidence).reshape(-1, max(self.group_of_task) + 1)[1:]

    def votes(self, prompts: Prompts) -> Floats:
        """Counts × prompts: the sum of each probe's residual, negated where it chose B."""
        counts, residuals = self.counts, self.residuals
        groups = np.array(self.group_of_task)[prompts.tasks]
        totals = _within(counts) @ residuals
        if self.recentre and len(residuals):
            # Under a ladder the last residual repeats, so count it by its signs alone.
            last, probes = residuals[-1], np.array(counts)[:, None]
            live = int(np.flatnonzero(residuals != last).max(initial=-1)) // len(last) + 1
            stops = tuple(min(count, live) for count in counts)
            votes = 2 * self._sums_for_a(prompts, residuals[:live] - last, groups, stops)
            # The endpoints' midpoint counts as one more probe, with residual zero.
            votes += (last - totals / (probes + 1)).take(groups, axis=1) * self._signs(prompts)
            totals -= probes * last
        else:
            votes = 2 * self._sums_for_a(prompts, residuals, groups, counts)
        votes -= totals.take(groups, axis=1)
        if counts[0] == 0:
            votes[0] = self.lead_of_a[groups]
        return votes

    def _words(self, prompts: Prompts) -> Words:
        """The probes' coins, as words × prompts."""
        states, count = prompts.states(self.coins)[: len(prompts)], self.counts[-1] // 64 + 1
        return prompts.keep(
            (self.coins, "words", count), lambda: self.coins.words_from(states, 0, count)
        )

    def _signs(self, prompts: Prompts) -> Floats:
        """Counts × prompts: the probes that chose A, less those that chose B."""

        def count() -> Floats:
            words, probes = self._words(prompts), np.array(self.counts, dtype=np.uint64)[:, None]
            last = probes[:, 0] // 64
            whole = (np.arange(len(words)) <= last[:, None]) * 2.0
            signs: Floats = whole @ np.bitwise_count(words).astype(float)
            signs -= np.bitwise_count(words[last] >> probes % 64) << 1
            signs -= probes.astype(float)
            return signs

        return prompts.keep((self.coins, self.counts), count)

    def _sums_for_a(
        self, prompts: Prompts, weights: Floats, groups: Ints, stops: tuple[int, ...]
    ) -> Floats:
        """Stops × prompts: the weights, in each prompt's group, of the probes that chose A.

        Several probes are summed at a time, by looking their bits up in a table of all their sums.
        """
        sums, total = np.zeros((len(stops), len(prompts))), np.zeros(len(prompts))
        if not stops[-1] * len(prompts):
            return sums
        width = 8 if len(prompts) > _PROMPTS_FOR_BYTES * weights.shape[1] else 4
        runs, probes, inside, ends = _pieces(stops, width)
        key = self.coins, "digits", self.counts[-1] // 64, width
        digits = prompts.keep(key, lambda: self._digits(prompts, width))
        pieces = (weights.take(probes, axis=0, mode="clip") * inside).mT
        bits = _BITS[:width, : 2**width]
        height = min(max(TILE // len(prompts), 1), 256 // width, len(runs))
        tables = (groups << width) + (weights.shape[1] << width) * np.arange(height)[:, None]
        for start, stop in pairwise(sorted({*range(0, len(runs), height), *ends})):
            if start % height == 0:
                strip = slice(start, start + height)
                places = digits[runs[strip]] + tables[: len(runs) - start]
                found = (pieces[strip].reshape(-1, width) @ bits).take(places, mode="wrap")
            total += found[start % height :][: stop - start].sum(axis=0)
            sums[bisect_left(ends, stop) : bisect_right(ends, stop)] = total
        return sums

    def _digits(self, prompts: Prompts, width: int) -> Ints:
        """Runs × prompts: the coins of each run of four or eight probes, as one number."""
        by_byte = split_words(self._words(prompts), "u1")
        if width == 8:
            return by_byte
        return np.hstack([by_byte & 15, by_byte >> 4]).reshape(-1, len(prompts))

    def to_a(self, prompts: Prompts) -> Bools:
        """Counts × prompts: whether A wins. A coin settles a tie."""

        def least_vote() -> Floats:
            heads = self.coins.derive("tie").words(prompts.codes, 0, 1)[:, 0] & 1
            return np.where(heads, -TIED_VOTE, TIED_VOTE)

        return prompts.keep(
            self, lambda: self.votes(prompts) > prompts.keep((self.coins, "tie"), least_vote)
        )


@lru_cache(maxsize=256)
def _pieces(stops: tuple[int, ...], width: int) -> tuple[Ints, Ints, Bools, list[int]]:
    """Runs of `width` probes, cut again at the stops.

    It gives each piece's run, that run's probes, which of them are in the piece, and the number
    of pieces before each stop.
    """
    edges = np.union1d(np.arange(0, stops[-1], width), stops)
    runs = edges[:-1] // width
    probes = width * runs[:, None] + np.arange(width)
    inside = (edges[:-1, None] <= probes) & (probes < edges[1:, None])
    return runs, probes, inside[..., None], edges.searchsorted(stops).tolist()


@lru_cache(maxsize=256)
def _within(stops: tuple[int, ...]) -> Floats:
    """Stops × probes: 1 where the probe comes before the stop."""
    return np.greater.outer(stops, np.arange(stops[-1])).astype(np.float64)


class Voted(NamedTuple):
    """The route that a decoder gives after `probes` probes."""

    decoder: Decoder
    probes: int

    @property
    def models(self) -> set[int]:
        return {self.decoder.a, self.decoder.b}

    def to_a(self, prompts: Prompts) -> Bools:
        chosen: Bools = self.decoder.to_a(prompts)[self.decoder.counts.index(self.probes)]
        return chosen

    def choose(self, prompts: Prompts) -> Ints:
        return np.where(self.to_a(prompts), np.int16(self.decoder.a), np.int16(self.decoder.b))
