"""The attack of Allouah, Duchi and Koyejo: random probes, then one router decoded from them."""

from collections.abc import Sequence
from dataclasses import replace

from false_progress.attack.boundary import Board, Ending
from false_progress.attack.decoder import Ballot, Voted
from false_progress.attack.edges import SEARCH_PROBES, find_edges
from false_progress.attack.endpoints import Pair, choose_endpoints
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Flips, Route, Single
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins
from false_progress.errors import InputError


def decode_between(
    pair: Pair, board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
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
        probes = [max(count - SEARCH_PROBES, 0) for count in probes]
    released = board.submit_all(Flips(to_b, to_a, Lottery(coins), range(probes[-1]))).scores
    ballot = Ballot(
        a=a,
        b=b,
        coins=coins,
        group_of_task=board.listing.group_of_task,
        lead_of_a=scores[a] - scores[b],
        residuals=2 * (released - centre),
        counts=tuple(sorted(set(probes))),
        recentre=tactics.recentre,
    )
    return [
        Ending(budget, Voted(ballot, count), repeat)
        for budget, count, repeat in zip(budgets, probes, repeats, strict=True)
    ]


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    for rule in [tactics.endpoints] if tactics.endpoints else ["top5", "ranked5"]:
        if pair := choose_endpoints(board.listing, rule):
            return decode_between(pair, board, budgets, coins, tactics)
    raise InputError(f"The {tactics.endpoints} pool has fewer than two models; ranked5 has two.")


def candidates(policy: Knowledge) -> list[Tactics]:
    return [replace(tactics, endpoints="ranked5") for tactics in decoder_candidates(policy)]


def decoder_candidates(policy: Knowledge) -> list[Tactics]:
    if policy.noisy:
        return [Tactics(recentre=True), Tactics(recentre=True, resubmit=True)]
    if policy.step_pp is not None:
        return [Tactics(recentre=True), Tactics(recentre=True, edge_step_pp=policy.step_pp)]
    return [Tactics(recentre=policy.gated)]
