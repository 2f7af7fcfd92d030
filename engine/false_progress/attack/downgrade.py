"""`task_linear` between the leader and a much weaker model, which then serves half the prompts."""

import math
from collections.abc import Sequence
from dataclasses import replace

from false_progress.attack import task_linear
from false_progress.attack.boundary import Board, Ending, Listing
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins

GAPS_PP = (2.5, 4, 6, 10, 15, 25, 40, 60)


def affordable_gap_pp(listing: Listing, budget: int) -> float:
    """A gap that the decoder can usually make up, judged from public figures alone.

    With s scores seen on n items, of which a share q divide the pair, the decoder gains about
    sqrt(q s / (2 pi n)), and it must gain half the gap. At q = 0.3 that allows a gap of
    44 sqrt(s / n) points. Take two thirds of it, and stop where a partner seldom wins an item.
    """
    scores_seen = (budget - 1) * listing.scores.shape[1]
    return min(30 * math.sqrt(scores_seen / listing.items), 20)


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    listing = board.listing
    partner = listing.trailing_by(tactics.gap_pp or affordable_gap_pp(listing, budgets[-1]))
    return task_linear.decode_between((partner, listing.order[0]), board, budgets, coins, tactics)


def candidates(policy: Knowledge) -> list[Tactics]:
    decoders = task_linear.decoder_candidates(policy)
    return [replace(decoder, gap_pp=gap) for decoder in decoders for gap in GAPS_PP]
