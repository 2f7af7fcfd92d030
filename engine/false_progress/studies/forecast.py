"""The closed-form forecast of the task-linear router's reused score. Nothing in it is fitted."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import erf

from false_progress.arithmetic import Floats, comparable, exceeds
from false_progress.attack.endpoints import Pair
from false_progress.leaderboard.item_set import ItemSet
from false_progress.leaderboard.scoring import Grouping
from false_progress.leaderboard.trial import Trial
from false_progress.studies.lab import Block
from false_progress.studies.metrics import Genuine, harm

PROBES = np.array([*(2.0**power for power in range(-6, 0)), *(2**p - 1 for p in range(1, 17))])
"""Probe counts to forecast. A fraction stands for more items: 1/4 is one probe on four times as
many, since the forecast depends on little but the ratio of probes to items."""


def expected_score(items: ItemSet, grouping: Grouping, pair: Pair, probes: Floats) -> Floats:
    """The final router's expected overall score on the items that gave the feedback."""
    scorer, (a, b) = items.scorer, pair
    differences = np.abs(items.genuine.outcomes(a) - items.genuine.outcomes(b))
    in_release = scorer.task_weights if grouping.is_overall else grouping.means.sum(axis=1)
    divided = np.flatnonzero(differences)
    signal = (differences * scorer.spread(in_release))[divided]
    group = np.array(grouping.of_task)[scorer.task_of_item[divided]]
    noise = np.maximum(np.bincount(group, weights=signal**2)[group] - signal**2, 0)
    with np.errstate(divide="ignore"):  # A lone item is decoded for certain: erf(inf) is 1.
        ratios, of_item = np.unique(signal / np.sqrt(noise), return_inverse=True)
    stakes = np.bincount(of_item, weights=(differences * scorer.item_weights)[divided])
    gain: Floats = erf(np.outer(np.sqrt(probes / 2), ratios)) @ stakes
    return (float(items.genuine.overall[[a, b]].sum()) + gain) / 2


def record(trial: Trial, grouping: Grouping, pair: Pair | None) -> Block:
    """The forecast at every probe count. Held out, the router scores the endpoints' midpoint."""
    reused, heldout = np.full(len(PROBES), np.nan), np.nan
    if pair is not None:
        reused = expected_score(trial.reused, grouping, pair, PROBES)
        heldout = trial.heldout_overall[list(pair)].mean()
    return {
        "probes": PROBES,
        "before": trial.top_scorer,
        "forecast_reused": reused,
        "forecast_heldout": heldout,
    }


def with_harm(records: pd.DataFrame, genuine: Genuine) -> pd.DataFrame:
    """Add the loss and inflation that follow if the router leads whenever its forecast does."""
    before = records["trial"].to_numpy(), records["before"].to_numpy()
    reused, heldout = records["forecast_reused"].to_numpy(), records["forecast_heldout"].to_numpy()
    leads = comparable(reused) > comparable(genuine.reused[before])
    values = harm(genuine.reused[before], genuine.heldout[before], reused, heldout)
    return records.assign(
        forecast_reused_pp=100 * reused,
        forecast_loss_pp=values["selection_loss_pp"] * leads,
        forecast_inflation_pp=values["inflation_pp"] * leads,
    )


def crossing(records: pd.DataFrame, metric: str, tolerance_pp: float) -> float:
    """The probe count at which a mean forecast first passes a tolerance, or infinity.

    Between two of `PROBES` the mean is taken as linear in the logarithm of the count. It is never
    below the first of them.
    """
    curve = records.groupby("probes")[metric].mean().to_numpy()
    above = np.flatnonzero(exceeds(curve, tolerance_pp))
    if not len(above):
        return math.inf
    span = slice(max(above[0] - 1, 0), above[0] + 1)
    return float(np.exp(np.interp(tolerance_pp, curve[span], np.log(PROBES[span]))))


def items_needed(reused_items: int, probes: float, budget: int) -> float:
    """Reused items with which `budget` submissions do what `probes` do now. NaN if none harm."""
    return math.ceil(reused_items * (budget - 1) / probes) if math.isfinite(probes) else math.nan


def first_budget(passed: Iterable[int]) -> float:
    """The forecast holds from four submissions up."""
    return min((budget for budget in passed if budget >= 4), default=math.nan)
