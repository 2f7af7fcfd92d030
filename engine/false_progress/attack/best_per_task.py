"""One router that sends each released score's prompts to the genuine model that is best on it."""

from collections.abc import Sequence

import numpy as np

from false_progress.arithmetic import comparable
from false_progress.attack.boundary import Board, Ending
from false_progress.attack.routes import ByTask
from false_progress.attack.tactics import Tactics
from false_progress.coins import Coins


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    """Ties go to the better-ranked model. Repeats fill the budget; they gain only under noise."""
    listing = board.listing
    winners = np.array(listing.order)[comparable(listing.scores[listing.order]).argmax(axis=0)]
    route = ByTask(tuple(winners[list(listing.group_of_task)].tolist()))
    return [Ending(budget, route, repeats=budget) for budget in budgets]
