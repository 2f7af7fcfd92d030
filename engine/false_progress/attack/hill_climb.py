"""Start at the leader, flip random prompts to a partner, and keep each flip that takes the lead."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count, cycle, repeat

from false_progress.attack.boundary import Board, Ending, Listing
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Blend, Flips, Route, Single
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins

PATIENCE = 32
"""Failures in a row after which the next partner has its turn. A success also ends a turn."""
BLEND_PATIENCE = 16


def _patience(tactics: Tactics, failures: int, partners: int) -> int:
    """Once every partner has had a turn in vain, turns grow with the run of failures."""
    if tactics.blend:
        return BLEND_PATIENCE
    return failures if failures >= PATIENCE * partners else PATIENCE


def _partners(listing: Listing, coins: Coins, tactics: Tactics) -> Iterator[Route]:
    if tactics.gap_pp is not None:  # Never flip back: the weak model's share is the harm.
        return repeat(Single(listing.trailing_by(tactics.gap_pp)))
    leader, *rivals = listing.order[: 1 + tactics.rivals]
    if tactics.blend:  # Blends vary more than any one rival, so they clear a high step sooner.
        blends = coins.derive("blend")
        return (Blend((leader, *rivals), blends, turn) for turn in count())
    return cycle(map(Single, [*rivals, leader]))


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    leader = Single(board.listing.order[0])
    turns, lottery = _partners(board.listing, coins, tactics), Lottery(coins, tactics.halvings)
    partners = tactics.rivals if tactics.gap_pp is None else 1
    kept: list[Route] = [leader]
    kept_after, spent = [0], 0
    while spent < budgets[-1]:
        partner = next(turns)
        if partner == kept[-1]:
            continue
        patience = _patience(tactics, spent - kept_after[-1], partners)
        flips = Flips(kept[-1], partner, lottery, range(spent, min(spent + patience, budgets[-1])))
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
        *(Tactics(rivals=rivals, blend=True, flip_share=1 / 2) for rivals in (2, 5)),
    ]
