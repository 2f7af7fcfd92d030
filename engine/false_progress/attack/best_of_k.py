"""Private variants: random routers between the leaders, of which the luckiest counts."""

from collections.abc import Sequence

import numpy as np

from false_progress.arithmetic import best
from false_progress.attack.boundary import Board, Ending
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Batch, Blends, Flips, Single
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins


def run(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    order, draws = board.listing.order, range(budgets[-1])
    variants: Batch = Flips(Single(order[0]), Single(order[1]), Lottery(coins), draws)
    if tactics.blend:
        variants = Blends(tuple(order[: 1 + tactics.rivals]), coins.derive("blend"), draws)
    releases = board.submit_all(variants)
    leads = np.flatnonzero(releases.leads).tolist()

    def luckiest(budget: int) -> int:
        in_time: list[int] = [index for index in leads if index < budget]
        return in_time[-1] if in_time else best(releases.overall[:budget])

    return [Ending(budget, variants[luckiest(budget)], repeats=0) for budget in budgets]


def candidates(policy: Knowledge) -> list[Tactics]:
    return [Tactics(), Tactics(blend=True, rivals=2), Tactics(blend=True, rivals=5)]
