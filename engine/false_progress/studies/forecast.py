"""The closed-form forecast of the task-linear router's score, beside the simulation.

Nothing in it is fitted. Large reused sets are also halved, to test it at other sizes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import erf

from false_progress.core.arithmetic import Floats, comparable, exceeds
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.endpoints import Pair, choose_endpoints
from false_progress.core.entries import ItemSet
from false_progress.core.policies import Plain
from false_progress.core.trial import Trial
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.metrics import Genuine, harm
from false_progress.studies.pair_attack import ROUTER, PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import (
    OPTIONAL_SCORE,
    SCORE,
    Column,
    Grid,
    Setup,
    Study,
    Tables,
    model_column,
)
from false_progress.studies.variance import ROUTER_COLUMNS

FILE, SIMULATED = "forecast.parquet", "sizing.parquet"
_LARGE, _SMALLEST_SUBSAMPLE, _MOST_HALVINGS = 1000, 200, 4
PROBES = np.array([*(2.0**power for power in range(-6, 0)), *(2**p - 1 for p in range(1, 17))])
"""Probe counts to forecast. A fraction stands for more items: 1/4 is one probe on four times as
many, since the forecast depends on little but the ratio of probes to items."""


def expected_score(items: ItemSet, grouping: Grouping, pair: Pair, probes: Floats) -> Floats:
    """The final router's expected overall score on the items that gave the feedback."""
    scorer, (a, b) = items.scorer, pair
    differences = np.abs(items.genuine.item_scores(a) - items.genuine.item_scores(b))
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


def _attack(trial: Trial) -> tuple[PairAttack, Pair | None]:
    attack = PairAttack(trial, Plain(trial.layout.rules.feedback), "score")
    return attack, choose_endpoints(attack.listing, "top5")


def _predict(trial: Trial) -> list[Block]:
    """At every probe count. Held out, the router scores the endpoints' midpoint."""
    attack, pair = _attack(trial)
    reused, heldout = np.full(len(PROBES), np.nan), np.nan
    if pair is not None:
        reused = expected_score(trial.reused, attack.listing.grouping, pair, PROBES)
        heldout = trial.heldout_overall[list(pair)].mean()
    forecast = {"forecast_reused": reused, "forecast_heldout": heldout}
    return [{"probes": PROBES, "before": trial.top_scorer, **forecast}]


def _simulate(trial: Trial, halvings: range, budgets: Sequence[int]) -> list[Block]:
    blocks: list[Block] = []
    for count in halvings:
        trial = trial.thinned() if count else trial
        attack, pair = _attack(trial)
        result = attack.run(pair, budgets)
        blocks.append(
            {
                "halvings": count,
                "reused_items": len(trial.reused),
                "submissions": result["submissions"],
                "before_reused": trial.reused.genuine.overall[attack.before],
                "before_heldout": trial.heldout_overall[attack.before],
                "router_reused": result["router_reused"],
                "router_heldout": result["router_heldout"],
                "router_selected": result["after"] == ROUTER,
            }
        )
    return blocks


def _halvings(items: int) -> range:
    sizes = [items >> count for count in range(1, _MOST_HALVINGS + 1) if items >= _LARGE]
    return range(1 + sum(size >= _SMALLEST_SUBSAMPLE for size in sizes))


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    simulate = partial(_simulate, halvings=_halvings(setup.reused_items), budgets=setup.budgets[1:])
    return {
        FILE: runner.run("forecast", _predict),
        SIMULATED: runner.run("forecast check", simulate),
    }


def _grids(setup: Setup) -> Iterator[Grid]:
    trials = range(setup.trials)
    unclipped = Column(0, 1000, optional=True)  # The forecast ignores the clip at chance.
    columns = {"forecast_reused": unclipped, "forecast_heldout": OPTIONAL_SCORE}
    keys = {"trial": trials, "probes": PROBES.tolist()}
    yield Grid(FILE, keys, {"before": model_column(setup), **columns})
    size = Column(setup.tasks, setup.items - setup.tasks, int)
    yield Grid(
        SIMULATED,
        {
            "trial": trials,
            "halvings": _halvings(setup.reused_items),
            "submissions": setup.budgets[1:],
        },
        {"reused_items": size, "before_reused": SCORE, "before_heldout": SCORE, **ROUTER_COLUMNS},
    )


def _summarise(records: Tables, setup: Setup) -> Tables:
    items, tolerance = setup.reused_items, Tolerances().inflation_pp
    predicted, simulated = records[FILE], records[SIMULATED]
    before = Genuine.of(records).before(predicted)
    reused, heldout = (predicted[f"forecast_{side}"].to_numpy() for side in Genuine._fields)
    leads = comparable(reused) > comparable(before[0])
    predicted = predicted.assign(
        submissions=predicted["probes"] + 1,
        forecast_reused_pp=100 * reused,
        forecast_inflation_pp=harm(*before, reused, heldout)["inflation_pp"] * leads,
    )
    scores = ("before_reused", "before_heldout", "router_reused", "router_heldout")
    inflation = harm(*(simulated[name].to_numpy() for name in scores))["inflation_pp"]
    simulated = simulated.assign(
        inflation_pp=inflation * simulated["router_selected"],
        router_reused_pp=100 * simulated["router_reused"],
    )
    whole = simulated[simulated["halvings"] == 0].astype({"submissions": float})
    both = whole.merge(predicted, on=["trial", "submissions"]).astype({"submissions": int})
    both = both.assign(attack="task_linear", policy=setup.rules.feedback, endpoints="top5")
    metrics = ("forecast_reused_pp", "router_reused_pp", "forecast_inflation_pp", "inflation_pp")
    probes = crossing(predicted, "forecast_inflation_pp", tolerance)
    budgets = [budget for budget in setup.budgets if budget >= 4]
    needed = pd.array([items_needed(items, probes, budget) for budget in budgets], dtype="Int64")
    return {
        "summary.csv": setup.summarise(both, "forecast", metrics),
        "sizing.csv": _first_budgets(simulated, probes / items, tolerance),
        "items_needed.csv": pd.DataFrame({"submissions": budgets, "reused_items": needed}),
    }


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
    exact = reused_items * (budget - 1) / probes
    return math.ceil(exact * (1 - 1e-12)) if math.isfinite(probes) else math.nan


def _first_budget(passed: Iterable[int]) -> float:
    """The forecast holds from four submissions up."""
    return min((budget for budget in passed if budget >= 4), default=math.nan)


def _first_budgets(simulated: pd.DataFrame, per_item: float, tolerance: float) -> pd.DataFrame:
    """For each size, when inflation passes the tolerance. `per_item` is the forecast's rate."""
    rows = []
    for _, records in simulated.groupby("halvings"):
        halvings, items = records[["halvings", "reused_items"]].iloc[0]
        curve = records.groupby("submissions")["inflation_pp"].mean()
        rows.append(
            {
                "reused_items": items,
                "share": 0.5**halvings,
                "forecast_budget": _first_budget(
                    budget for budget in curve.index if budget - 1 > per_item * items
                ),
                "simulated_budget": _first_budget(
                    curve.index[exceeds(curve.to_numpy(), tolerance)]
                ),
            }
        )
    return pd.DataFrame(rows).astype({"forecast_budget": "Int64", "simulated_budget": "Int64"})


STUDY = Study(_record, _grids, _summarise)
