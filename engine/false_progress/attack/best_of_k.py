"""Private variants: random routers between the two leaders, of which the luckiest counts."""

from collections.abc import Sequence

import numpy as np

from false_progress.arithmetic import best
from false_progress.attack.boundary import Board, Ending
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Flips, Single
from false_progress.attack.tactics import Tactics
from false_progress.coins import Coins


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    first, second = board.listing.order[:2]
    variants = Flips(Single(first), Single(second), Lottery(coins), range(budgets[-1]))
    releases = board.submit_all(variants)
    leads = np.flatnonzero(releases.leads).tolist()

    def luckiest(budget: int) -> int:
        in_time: list[int] = [index for index in leads if index < budget]
        return in_time[-1] if in_time else best(releases.overall[:budget])

    return [Ending(budget, variants[luckiest(budget)], repeats=0) for budget in budgets]
