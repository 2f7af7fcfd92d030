"""Start at the leader, flip random prompts to a partner, and keep each flip that takes the lead."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import cycle

from false_progress.attack.boundary import Board, Ending
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Flips, Route, Single
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins

PATIENCE = 32
"""Failures in a row after which the next partner has its turn. A success also ends a turn."""


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    listing = board.listing
    leader = Single(listing.order[0])
    if tactics.gap_pp is None:
        partners = [*map(Single, listing.order[1 : 1 + tactics.rivals]), leader]
    else:  # Never flip back: the weak model's share is the harm.
        partners = [Single(listing.trailing_by(tactics.gap_pp))]
    turns, lottery = cycle(partners), Lottery(coins, tactics.halvings)
    kept: list[Route] = [leader]
    kept_after, spent = [0], 0
    while spent < budgets[-1]:
        partner = next(turns)
        if partner is kept[-1]:
            continue
        flips = Flips(kept[-1], partner, lottery, range(spent, min(spent + PATIENCE, budgets[-1])))
        success = board.submit_until_lead(flips)
        spent += len(flips) if success is None else success + 1
        if success is not None:
            kept.append(flips[success])
            kept_after.append(spent)
    return [Ending(budget, kept[bisect_right(kept_after, budget) - 1], 0) for budget in budgets]


def candidates(policy: Knowledge) -> list[Tactics]:
    shares = (1 / 2, 1 / 8, 1 / 32, 1 / 128)
    return [
        *(Tactics(rivals=rivals, flip_share=share) for rivals in (4, 1) for share in shares),
        *(Tactics(gap_pp=gap, flip_share=share) for gap in (10, 30) for share in shares[1:]),
    ]
