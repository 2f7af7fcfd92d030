"""The task-linear attack between the leader and a much weaker model."""

import math
from collections.abc import Sequence

from false_progress.core.attack.board import Board, Ending, Listing
from false_progress.core.attack.tactics import Tactics
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.coins import Coins


def downgrade(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    listing = board.listing
    partner = listing.trailing_by(tactics.gap_pp or affordable_gap_pp(listing, budgets[-1]))
    return decode_between((partner, listing.order[0]), board, budgets, coins, tactics)


def affordable_gap_pp(listing: Listing, budget: int) -> float:
    """A gap that the decoder can usually make up, judged from public figures alone.

    With s scores seen on n items, of which a share q divide the pair, the decoder gains about
    sqrt(q s / (2 pi n)), and it must gain half the gap. At q = 0.3 that allows a gap of
    44 sqrt(s / n) points. Take two thirds of it, and stop where a partner seldom wins an item.
    """
    scores_seen = (budget - 1) * listing.scores.shape[1]
    return min(30 * math.sqrt(scores_seen / listing.items), 20)
