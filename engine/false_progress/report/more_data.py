"""How many reused items would let a budget pass, by the closed-form forecast."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from false_progress.attack.downgrade import GAPS_PP
from false_progress.attack.endpoints import choose_endpoints
from false_progress.leaderboard.policies import Plain
from false_progress.leaderboard.rules import Level
from false_progress.leaderboard.simulator import SimulatedBoard
from false_progress.leaderboard.trial import Trial
from false_progress.studies import forecast
from false_progress.studies.lab import Block, Lab
from false_progress.studies.lifespan import Tolerances, strain
from false_progress.studies.metrics import Genuine


def _predict(trial: Trial, levels: Sequence[Level]) -> list[Block]:
    """The forecast for the pair of `task_linear`, and for each partner of `downgrade`."""
    blocks: list[Block] = []
    for level in levels:
        board = SimulatedBoard(trial, Plain(level))
        listing, grouping = board.listing, board.referee.grouping
        pairs = [(listing.trailing_by(gap), listing.order[0]) for gap in GAPS_PP]
        blocks += [
            {"policy": level, "pair": number, **forecast.record(trial, grouping, pair)}
            for number, pair in enumerate([choose_endpoints(listing, "ranked5"), *pairs])
        ]
    return blocks


def estimate(
    lab: Lab, genuine: Genuine, summary: pd.DataFrame, tolerances: Tolerances
) -> list[dict[str, Any]]:
    """For the present policy and for one-score feedback, the reused items that the budget needs.

    The forecast covers the decoding attacks. The others profit from sampling noise, which falls
    with the root of the number of items, so their measured excess is scaled by that law.
    """
    levels: list[Level] = list(dict.fromkeys([lab.snapshot.rules.feedback, "aggregate"]))
    records = forecast.with_harm(lab.run("forecast", partial(_predict, levels=levels)), genuine)
    strained, items = strain(summary, tolerances), lab.arena.reused_items
    budget = int(strained["submissions"].max())
    estimates = []
    for level in levels:
        probes = min(
            forecast.crossing(rows, metric, tolerance)
            for _, rows in records[records["policy"] == level].groupby("pair")
            for metric, tolerance in (
                ("forecast_loss_pp", tolerances.loss_pp),
                ("forecast_inflation_pp", tolerances.inflation_pp),
            )
        )
        decoding = forecast.items_needed(items, probes, budget) if math.isfinite(probes) else 0
        own = strained[strained["policy"] == level]
        others = own[~own["attack"].isin(["task_linear", "downgrade"])]
        needed = max(decoding, max(others["strain"].max(), 0) ** 2 * items, 1)
        # The forecast is of a mean, and a lifespan goes by an interval: the measurement decides.
        worst = own["strain"].max()
        needed = max(needed, items * min(worst, 2)) if own["fails"].any() else min(needed, items)
        digits = 10 ** max(len(str(int(needed))) - 2, 0)  # Two figures are all that it deserves.
        estimates.append(
            {
                "policy": level,
                "reused_items": math.ceil(needed / digits) * digits if needed != items else items,
                # No bound: with few items to a task, the truth can be far below this too.
                "beyond_forecast": budget > 1 and math.isclose(probes, forecast.PROBES[0]),
            }
        )
    return estimates
