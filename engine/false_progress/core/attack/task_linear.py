"""The attack of Allouah, Duchi and Koyejo: random probes, then one router decoded from them.

Probe t gives each prompt x a fair sign g_t(x), and routes it to model A if that is +1, else to B.
The board releases the probe's score p_tj on each task j, where A and B score a_j and b_j. Then

    vote(x) = sum over t of (2 p_tj - a_j - b_j) * g_t(x),    for a prompt x of task j,

and the final router sends x to A if its vote is positive. A probe that did well probably sent x
to the model that gets it right, so the votes fit the router to the items that gave the feedback.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.board import Board, Ending
from false_progress.core.attack.endpoints import Pair, choose_endpoints
from false_progress.core.attack.rounding_edges import EDGE_PROBES, find_edges
from false_progress.core.attack.routes import Flips, Lottery, Prompts, Route, Single
from false_progress.core.attack.tactics import DEFAULTS, Tactics
from false_progress.core.coins import Coins
from false_progress.errors import InputError

TIED_VOTE = 1e-9


def task_linear(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    for rule in [tactics.endpoints] if tactics.endpoints else ["top5", "ranked5"]:
        pair = choose_endpoints(board.listing.finest, rule)
        if pair:
            return decode_between(pair, board, budgets, coins, tactics)
    raise InputError(f"The {tactics.endpoints} pool has fewer than two models; ranked5 has two.")


def decode_between(
    pair: Pair, board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics = DEFAULTS
) -> list[Ending]:
    """Probe between (A, B), and give the final router for each of the rising `budgets`."""
    listing = board.listing
    of_a, of_b = listing.scores[list(pair)]
    repeats = [max(budget // 2, 1) if tactics.resubmit else 1 for budget in budgets]
    probes = [budget - count for budget, count in zip(budgets, repeats, strict=True)]
    to_a: Route = Single(pair[0])
    to_b: Route = Single(pair[1])
    midpoint = (of_a + of_b) / 2
    if tactics.edge_step_pp is not None:
        to_a, to_b, midpoint = find_edges(board, pair, tactics.edge_step_pp, coins, probes[-1])
        probes = [max(count - EDGE_PROBES, 0) for count in probes]

    released = board.submit_all(Flips(to_b, to_a, Lottery(coins), range(probes[-1]))).scores
    residuals = 2 * (released - midpoint)
    routers = [
        Voted(pair, coins, listing.grouping.of_task, of_a - of_b, residuals[:t], tactics.recentre)
        for t in probes
    ]
    return list(map(Ending, budgets, routers, repeats))


@dataclass(eq=False)
class Voted:
    """The final router: the probes vote on each prompt, weighted by how well they scored."""

    pair: Pair
    coins: Coins
    group_of_task: tuple[int, ...]
    """The released score that each task counts in."""
    lead_of_a: Floats
    """`a - b`, which is the vote when there is no probe."""
    residuals: Floats
    """Probes × released scores: `2p - a - b`."""
    recentre: bool = False
    """Whether to correct the residuals by their mean, as when `a` and `b` were blurred."""

    @property
    def models(self) -> set[int]:
        return set(self.pair)

    def votes(self, prompts: Prompts) -> Floats:
        residuals, groups = self.residuals, np.array(self.group_of_task)[prompts.tasks]
        if not len(residuals):
            return self.lead_of_a.take(groups)
        if self.recentre:  # The endpoints' midpoint counts as one more probe, with residual zero.
            residuals = residuals - residuals.sum(axis=0) / (len(residuals) + 1)
        for_a = np.zeros(len(groups))
        for page in prompts.pages(len(residuals)):
            chose_a = Lottery(self.coins).picks(prompts, range(len(residuals))[page])
            for task, own in prompts.by_task():
                for_a[own] += chose_a[own] @ residuals[page, self.group_of_task[task]]
        votes: Floats = 2 * for_a - residuals.sum(axis=0)[groups]  # As g = 2 * chose_a - 1
        return votes

    def choose(self, prompts: Prompts) -> Ints:
        """A coin settles a tie."""
        heads = self.coins.derive("tie").words(prompts.codes, [0])[0] & 1
        return np.where(self.votes(prompts) > np.where(heads, -TIED_VOTE, TIED_VOTE), *self.pair)


def downgrade(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    """The same attack between the leader and a much weaker model.

    With s scores seen on n items, of which a share q divide the pair, the decoder gains about
    sqrt(q s / (2 pi n)), and it must gain half the gap. At q = 0.3 that allows a gap of
    44 sqrt(s / n) points. The default is two thirds of it, up to where a partner seldom wins.
    """
    listing = board.listing
    scores_seen = (budgets[-1] - 1) * listing.scores.shape[1]
    gap_pp = tactics.gap_pp or min(30 * math.sqrt(scores_seen / listing.items), 20)
    pair = listing.trailing_by(gap_pp), listing.order[0]
    return decode_between(pair, board, budgets, coins, tactics)
