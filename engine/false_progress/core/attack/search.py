"""The attacks that decode nothing: they pick from the listing, or try routers until one leads."""

from collections.abc import Mapping, Sequence

import numpy as np

from false_progress.core.arithmetic import Ints, comparable
from false_progress.core.attack.blends import Blend, Blends
from false_progress.core.attack.board import Board, Ending, Listing
from false_progress.core.attack.routes import Batch, ByTask, Flips, Lottery, Route, Single
from false_progress.core.attack.tactics import Tactics
from false_progress.core.coins import Coins

PATIENCE = 32
"""Failures in a row after which a climb's next partner has its turn. A success also ends a turn."""
BLEND_PATIENCE = 16


def last_leaders(leaders: Mapping[int, Route], budgets: Sequence[int]) -> list[Ending]:
    """How a search ends, from its leaders by the number of submissions that it had made."""
    latest = [max((made for made in leaders if made <= k), default=-1) for k in budgets]
    return list(map(Ending, budgets, map(leaders.get, latest)))


def best_per_task(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    """Repeats fill the budget; they gain only under noise."""
    route = _best_per_task(board.listing, tactics)
    return [Ending(budget, route, repeats=budget) for budget in budgets]


def best_of_k(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    order, draws = board.listing.contenders, range(budgets[-1])
    mixes: Batch = Flips(Single(order[0]), Single(order[1]), Lottery(coins), draws)
    if tactics.blend:
        mixes = Blends(_blended(board.listing, tactics), coins.derive("blend"), draws)
    return last_leaders({index + 1: mixes[index] for index in board.search(mixes)}, budgets)


def hill_climb(
    board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    listing, lottery = board.listing, Lottery(coins, tactics.halvings)
    partners, table = _partners(listing, tactics), _blended(listing, tactics)
    best = _best_per_task(listing, tactics) if tactics.head_start else Single(listing.contenders[0])
    kept, spent, turn = {0: best}, 0, 0
    while spent < budgets[-1]:
        partner = partners[turn % len(partners)]
        if tactics.blend and tactics.gap_pp is None:
            # Blends vary more than any one rival, so they clear a high step sooner.
            partner = Blend(table, coins.derive("blend"), turn)
        turn += 1
        if partner == best and tactics.gap_pp is None:
            continue
        patience = _patience(tactics, failures=spent - max(kept))
        flips = Flips(best, partner, lottery, range(spent, min(spent + patience, budgets[-1])))
        led = board.search(flips, until_lead=True)
        spent += led[0] + 1 if led else len(flips)
        if led:
            best = kept[spent] = flips[led[0]]
    return last_leaders(kept, budgets)


def _best_per_task(listing: Listing, tactics: Tactics) -> Route:
    """Many models are perfect on a small task, and the weakest of them does the most harm."""
    known = listing.finest
    order = known.order if tactics.ties == "strongest" else known.order[::-1]
    winners = np.array(order)[comparable(known.scores[order]).argmax(axis=0)]
    return ByTask(tuple(winners[list(known.grouping.of_task)].tolist()))


def _blended(listing: Listing, tactics: Tactics) -> Ints:
    """The models that a blend draws from."""
    models = listing.finest.by_task if tactics.by_task else np.array([listing.contenders])
    return models[:, : 1 + tactics.rivals]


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
