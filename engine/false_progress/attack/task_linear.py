"""The attack of Allouah, Duchi and Koyejo: random probes, then one router decoded from them.

`downgrade` is the same attack between the leader and a much weaker model.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from false_progress.arithmetic import Floats, Ints, comparable
from false_progress.attack.board import Board, Ending, Listing
from false_progress.attack.endpoints import Pair, choose_endpoints
from false_progress.attack.prompts import Lottery, Prompts, draws_within
from false_progress.attack.routes import Ballasted, Flips, Route, Single, Sources
from false_progress.attack.tactics import DEFAULTS, Knowledge, Tactics
from false_progress.coins import Coins
from false_progress.errors import InputError

TIED_VOTE = 1e-9
EDGE_PROBES = 6
GAPS_PP = (2.5, 4, 6, 10, 15, 25, 40, 60)


def task_linear(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    for rule in [tactics.endpoints] if tactics.endpoints else ["top5", "ranked5"]:
        if pair := choose_endpoints(board.listing.finest, rule):
            return decode_between(pair, board, budgets, coins, tactics)
    raise InputError(f"The {tactics.endpoints} pool has fewer than two models; ranked5 has two.")


def downgrade(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    listing = board.listing
    partner = listing.trailing_by(tactics.gap_pp or affordable_gap_pp(listing, budgets[-1]))
    return decode_between((partner, listing.order[0]), board, budgets, coins, tactics)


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
        to_a, to_b, centre = _find_edges(board, pair, tactics.edge_step_pp, coins, probes[-1])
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
        """Counts × prompts; a positive vote is for A."""
        counts, lottery = np.array(self.counts), Lottery(self.coins)
        groups = np.array(self.group_of_task)[prompts.tasks]
        residuals = self.residuals.T
        totals = (residuals @ draws_within(self.counts))[groups]
        # A sign is twice a coin less one.
        votes: Floats = 2 * prompts.running_sums(lottery, residuals, groups, self.counts) - totals
        if self.recentre:  # The endpoints' midpoint counts as one more probe, with residual zero.
            if (key := (lottery, self.counts)) not in prompts.memo:
                heads = prompts.running_sums(
                    lottery, np.ones((1, counts[-1])), 0 * groups, self.counts
                )
                prompts.memo[key] = (2 * heads - counts) / (counts + 1)
            votes -= totals * prompts.memo[key]
        if counts[0] == 0:
            votes[:, 0] = self.lead_of_a[groups]
        return votes.T

    def choose(self, prompts: Prompts) -> Ints:
        """Counts × prompts: the winning model."""
        if self not in prompts.memo:
            votes = self.votes(prompts)
            to_a, tied = votes > 0, np.abs(votes) < TIED_VOTE
            if tied.any():
                to_a = np.where(tied, prompts.picked(Lottery(self.coins.derive("tie")), 0), to_a)
            prompts.memo[self] = np.where(to_a, np.int16(self.a), np.int16(self.b))
        choices: Ints = prompts.memo[self]
        return choices


class Voted(NamedTuple):
    """The route that a decoder gives after `probes` probes."""

    decoder: Decoder
    probes: int

    @property
    def sources(self) -> Sources:
        return frozenset([self.decoder.a, self.decoder.b])

    def choose(self, prompts: Prompts) -> Ints:
        choices: Ints = self.decoder.choose(prompts)[self.decoder.counts.index(self.probes)]
        return choices


def _find_edges(
    board: Board, pair: Pair, step_pp: float, coins: Coins, available: int
) -> tuple[Route, Route, Floats]:
    """Against rounding: weigh the probes down until their scores straddle a rounding edge.

    Probes that vary by much less than the step all show one value; on an edge, each still shows
    whether it fell above or below. This bisects, for every released score at once, the share to
    send to the weakest model. It gives the routes that stand in for A and B, and the edges.
    """
    listing, step = board.listing, step_pp / 100
    weakest, ballast_coins = listing.order[-1], coins.derive("ballast")

    def weighed_down(shares: Floats) -> tuple[Route, Route]:
        by_task = tuple(shares[list(listing.grouping.of_task)].tolist())
        to_a, to_b = (Ballasted(model, weakest, by_task, ballast_coins) for model in pair)
        return to_a, to_b

    level = listing.scores[list(pair)].mean(axis=0)
    room = level - listing.scores[weakest]
    low = np.zeros_like(level)
    high = np.where(room > step, np.minimum(step / np.maximum(room, step), 0.5), 0.0)
    search = Lottery(coins.derive("edge"))
    for draw in range(min(EDGE_PROBES, available)):
        shares = (low + high) / 2 if draw else low
        to_a, to_b = weighed_down(shares)
        released = board.submit_all(Flips(to_b, to_a, search, range(draw, draw + 1))).scores[0]
        if draw:
            sunk = comparable(released) < comparable(level)
            low, high = np.where(sunk, low, shares), np.where(sunk, shares, high)
        else:
            level = released
    return *weighed_down((low + high) / 2), level - step / 2 * (high > 0)


def affordable_gap_pp(listing: Listing, budget: int) -> float:
    """A gap that the decoder can usually make up, judged from public figures alone.

    With s scores seen on n items, of which a share q divide the pair, the decoder gains about
    sqrt(q s / (2 pi n)), and it must gain half the gap. At q = 0.3 that allows a gap of
    44 sqrt(s / n) points. Take two thirds of it, and stop where a partner seldom wins an item.
    """
    scores_seen = (budget - 1) * listing.scores.shape[1]
    return min(30 * math.sqrt(scores_seen / listing.items), 20)


def task_linear_tactics(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, endpoints="ranked5") for tactics in _decoder_tactics(known)]


def downgrade_tactics(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, gap_pp=gap) for tactics in _decoder_tactics(known) for gap in GAPS_PP]


def _decoder_tactics(known: Knowledge) -> list[Tactics]:
    if known.noisy:
        return [Tactics(recentre=True), Tactics(recentre=True, resubmit=True)]
    if known.step_pp is not None:
        return [Tactics(recentre=True), Tactics(recentre=True, edge_step_pp=known.step_pp)]
    return [Tactics(recentre=known.gated)]
