"""The attacks that decode nothing: they pick from the listing, or try routers until one leads."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from false_progress.core.arithmetic import best, comparable
from false_progress.core.attack.blends import Blends, Mix
from false_progress.core.attack.board import Board, Ending, Listing
from false_progress.core.attack.prompts import Lottery
from false_progress.core.attack.routes import Batch, ByTask, Flips, Route, Single
from false_progress.core.attack.tactics import Tactics
from false_progress.core.coins import Coins

PATIENCE = 32
"""Failures in a row after which a climb's next partner has its turn. A success also ends a turn."""
BLEND_PATIENCE = 16


def best_per_task(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    """Repeats fill the budget; they gain only under noise."""
    route = _best_per_task(board.listing, tactics)
    return [Ending(budget, route, repeats=budget) for budget in budgets]


def best_of_k(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    order, draws = board.listing.contenders, range(budgets[-1])
    variants: Batch = Flips(Single(order[0]), Single(order[1]), Lottery(coins), draws)
    if tactics.blend:
        variants = Blends(_leaders(board.listing, coins, tactics), draws)
    releases = board.submit_all(variants, with_scores=False)
    leads = releases.leads.nonzero()[0].tolist()

    def luckiest(budget: int) -> int:
        in_time: list[int] = [index for index in leads if index < budget]
        return in_time[-1] if in_time else best(releases.overall[:budget])

    return [Ending(budget, variants[luckiest(budget)], repeats=0) for budget in budgets]


def hill_climb(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    listing, lottery = board.listing, Lottery(coins, tactics.halvings)
    partners, mix = _partners(listing, tactics), None
    if tactics.blend and tactics.gap_pp is None:
        # Blends vary more than any one rival, so they clear a high step sooner.
        mix = _leaders(listing, coins, tactics)
    leader = Single(listing.contenders[0])
    kept = [_best_per_task(listing, tactics) if tactics.head_start else leader]
    kept_after, spent, turn = [0], 0, 0
    while left := budgets[-1] - spent:
        failures = spent - kept_after[-1]
        patience, turns = _patience(tactics, failures), 1
        partner: Route | Batch = partners[turn % len(partners)]
        if mix:  # Handing over several turns at once changes nothing but the speed.
            turns = max(min(4 + failures // patience, 16, left // patience), 1)
            partner = Blends(mix, range(turn, turn + turns))
        elif partner == kept[-1] and tactics.gap_pp is None:
            turn += 1
            continue
        flips = Flips(kept[-1], partner, lottery, range(spent, spent + min(turns * patience, left)))
        success = board.submit_until_lead(flips)
        last = len(flips) - 1 if success is None else success
        spent, turn = spent + last + 1, turn + last // patience + 1
        if success is not None:
            kept.append(flips[success])
            kept_after.append(spent)
    return [Ending(budget, kept[bisect_right(kept_after, budget) - 1], 0) for budget in budgets]


def _best_per_task(listing: Listing, tactics: Tactics) -> Route:
    """Many models are perfect on a small task, and the weakest of them does the most harm."""
    known = listing.finest
    order = known.order if tactics.ties == "strongest" else known.order[::-1]
    winners = np.array(order)[comparable(known.scores[order]).argmax(axis=0)]
    return ByTask(tuple(winners[list(known.grouping.of_task)].tolist()))


def _leaders(listing: Listing, coins: Coins, tactics: Tactics) -> Mix:
    """The models that a blend draws from."""
    models = listing.finest.by_task if tactics.by_task else listing.contenders
    return Mix.of(np.array(models)[..., : 1 + tactics.rivals], coins.derive("blend"))


def _partners(listing: Listing, tactics: Tactics) -> list[Route]:
    if tactics.gap_pp is not None:  # Never flip back: the weak model's share is the harm.
        return [Single(listing.trailing_by(tactics.gap_pp))]
    first, *rivals = listing.contenders[: 1 + tactics.rivals]
    return [Single(model) for model in (*rivals, first)]


def _patience(tactics: Tactics, failures: int) -> int:
    """Once every partner has had a turn in vain, turns grow with the run of failures."""
    if tactics.blend:
        return BLEND_PATIENCE
    partners = tactics.rivals if tactics.gap_pp is None else 1
    return failures if failures >= PATIENCE * partners else PATIENCE
