"""The attack of Allouah, Duchi and Koyejo: random probes, then one router decoded from them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.attack.board import Board, Ending
from false_progress.attack.endpoints import Pair, choose_endpoints
from false_progress.attack.prompts import TILE, Lottery, Prompts, split_words
from false_progress.attack.rounding_edges import EDGE_PROBES, find_edges
from false_progress.attack.routes import Flips, Route, Single
from false_progress.attack.tactics import DEFAULTS, Tactics
from false_progress.coins import Coins, Words
from false_progress.errors import InputError

TIED_VOTE = 1e-9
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
            live = int(np.flatnonzero((residuals != last).any(axis=1)).max(initial=-1)) + 1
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
        states = prompts.states(self.coins)[: len(prompts)]
        return self.coins.words_from(states, 0, self.counts[-1] // 64 + 1)

    def _signs(self, prompts: Prompts) -> Floats:
        """Counts × prompts: the probes that chose A, less those that chose B."""

        def count() -> Floats:
            words, probes = self._words(prompts), np.array(self.counts, dtype=np.uint64)[:, None]
            last = probes[:, 0] // 64
            beyond = np.bitwise_count(words[last] >> probes % 64)
            heads: Floats = np.bitwise_count(words).cumsum(axis=0, dtype=float)[last] - beyond
            return 2 * heads - probes

        return prompts.keep((self.coins, self.counts), count)

    def _sums_for_a(
        self, prompts: Prompts, weights: Floats, groups: Ints, stops: tuple[int, ...]
    ) -> Floats:
        """Stops × prompts: the weights, in each prompt's group, of the probes that chose A.

        Eight probes are summed at a time, by looking their byte up in a table of its 256 sums.
        """
        sums, total = np.zeros((len(stops), len(prompts))), np.zeros(len(prompts))
        if not weights.size * sums.size:
            return sums
        key = self.coins, self.counts[-1] // 64
        by_byte = prompts.keep((*key, bytes), lambda: split_words(self._words(prompts), "u1"))
        if by_byte.size <= TILE // 4:  # Too few prompts to pay for the tables.
            bits = prompts.keep(
                (*key, float), lambda: np.unpackbits(by_byte.T, 1, bitorder="little") * 1.0
            )
            chosen = bits[:, : len(weights)]
            if weights.shape[1] == 1:
                return np.asarray((_within(stops) * weights.T) @ chosen.T)
            return np.asarray(_within(stops) @ (chosen * weights.T[groups]).T)
        padded = np.concatenate([weights, np.zeros((8 - len(weights) % 8, weights.shape[1]))])
        eights = padded.reshape(-1, 8, weights.shape[1]).swapaxes(1, 2)
        height, start = min(max(TILE // len(prompts), 1), 32), 0
        tables = 256 * (groups + weights.shape[1] * np.arange(height)[:, None])
        for row, stop in zip(sums, stops, strict=True):
            for top in range(start, stop // 8, height):
                strip = slice(top, min(top + height, stop // 8))
                places = by_byte[strip] + tables[: strip.stop - top]
                total += (eights[strip].reshape(-1, 8) @ _BITS).take(places, mode="wrap").sum(0)
            start = stop // 8
            places = (by_byte[start] & (1 << stop % 8) - 1) + tables[0]
            row[:] = total + (eights[start] @ _BITS).take(places, mode="wrap")
        return sums

    def to_a(self, prompts: Prompts) -> Bools:
        """Counts × prompts: whether A wins. A coin settles a tie."""

        def least_vote() -> Floats:
            heads = self.coins.derive("tie").words(prompts.codes, 0, 1)[:, 0] & 1
            return np.where(heads, -TIED_VOTE, TIED_VOTE)

        return prompts.keep(
            self, lambda: self.votes(prompts) > prompts.keep((self.coins, "tie"), least_vote)
        )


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
