"""The attacks that decode nothing: they pick from the listing, or try routers until one leads."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count, cycle, repeat

import numpy as np

from false_progress.arithmetic import best, comparable
from false_progress.attack.board import Board, Ending, Listing
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Batch, Blend, Blends, ByTask, Flips, Mix, Route, Single
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins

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
    turns, lottery = _partners(board.listing, coins, tactics), Lottery(coins, tactics.halvings)
    partners = tactics.rivals if tactics.gap_pp is None else 1
    leader = Single(board.listing.contenders[0])
    kept = [_best_per_task(board.listing, tactics) if tactics.head_start else leader]
    kept_after, spent = [0], 0
    while spent < budgets[-1]:
        partner = next(turns)
        if partner == kept[-1] and tactics.gap_pp is None:
            continue
        patience = _patience(tactics, spent - kept_after[-1], partners)
        flips = Flips(kept[-1], partner, lottery, range(spent, min(spent + patience, budgets[-1])))
        success = board.submit_until_lead(flips)
        spent += len(flips) if success is None else success + 1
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


def _partners(listing: Listing, coins: Coins, tactics: Tactics) -> Iterator[Route]:
    if tactics.gap_pp is not None:  # Never flip back: the weak model's share is the harm.
        return repeat(Single(listing.trailing_by(tactics.gap_pp)))
    if tactics.blend:  # Blends vary more than any one rival, so they clear a high step sooner.
        return map(Blend, repeat(_leaders(listing, coins, tactics)), count())
    first, *rivals = listing.contenders[: 1 + tactics.rivals]
    return cycle(map(Single, [*rivals, first]))


def _patience(tactics: Tactics, failures: int, partners: int) -> int:
    """Once every partner has had a turn in vain, turns grow with the run of failures."""
    if tactics.blend:
        return BLEND_PATIENCE
    return failures if failures >= PATIENCE * partners else PATIENCE


def best_per_task_tactics(known: Knowledge) -> list[Tactics]:
    return [Tactics(ties="weakest"), Tactics(ties="strongest")]


def best_of_k_tactics(known: Knowledge) -> list[Tactics]:
    by_task = [Tactics(blend=True, by_task=True, rivals=rivals) for rivals in (1, 3)]
    blends = [Tactics(blend=True, rivals=rivals) for rivals in (2, 5)]
    return [Tactics(), *blends, *by_task * known.by_task]


def hill_climb_tactics(known: Knowledge) -> list[Tactics]:
    shares = (1 / 2, 1 / 8, 1 / 32, 1 / 128)
    by_task = [
        *(
            Tactics(rivals=rivals, blend=True, by_task=True, flip_share=1 / 2)
            for rivals in (1, 2, 3)
        ),
        Tactics(rivals=3, blend=True, by_task=True, flip_share=1 / 2, head_start=True),
        Tactics(head_start=True),
    ]
    return [
        *(Tactics(rivals=rivals, flip_share=share) for rivals in (4, 1) for share in shares),
        *(Tactics(gap_pp=gap, flip_share=share) for gap in (10, 30) for share in shares[1:]),
        *(Tactics(rivals=rivals, blend=True, flip_share=1 / 2) for rivals in (2, 5)),
        *by_task * known.by_task,
    ]
