"""A decoder's answer to rounding: weigh the probes down until they straddle a rounding edge.

Probes that vary by much less than the step all show one value. On an edge, each still shows
whether it fell above or below.
"""

import numpy as np

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.attack.blends import Ballasted
from false_progress.core.attack.board import Board
from false_progress.core.attack.endpoints import Pair
from false_progress.core.attack.routes import Flipped, Lottery, Route
from false_progress.core.coins import Coins

EDGE_PROBES = 6


def find_edges(
    board: Board, pair: Pair, step_pp: float, coins: Coins, available: int
) -> tuple[Route, Route, Floats]:
    """Bisect, for every released score at once, the share to send to the weakest model.

    It gives the routes that stand in for A and B, and the edges.
    """
    listing, step = board.listing, step_pp / 100
    weakest, ballast_coins = listing.order[-1], coins.derive("ballast")

    def weighed_down(shares: Floats) -> tuple[Route, Route]:
        by_task = tuple(shares[list(listing.grouping.of_task)].tolist())
        to_a, to_b = (Ballasted(model, weakest, by_task, ballast_coins) for model in pair)
        return to_a, to_b

    level = listing.scores[list(pair)].mean(axis=0)
    room = level - listing.scores[weakest]
    low = np.zeros_like(level)
    high = np.where(room > step, np.minimum(step / np.maximum(room, step), 0.5), 0.0)
    search = Lottery(coins.derive("edge"))
    for draw in range(min(EDGE_PROBES, available)):
        shares = (low + high) / 2 if draw else low
        to_a, to_b = weighed_down(shares)
        released = board.submit(Flipped(to_b, to_a, search, draw)).scores[0]
        if draw:
            sunk = comparable(released) < comparable(level)
            low, high = np.where(sunk, low, shares), np.where(sunk, shares, high)
        else:
            level = released
    return *weighed_down((low + high) / 2), level - step / 2 * (high > 0)
