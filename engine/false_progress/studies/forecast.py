"""The closed-form forecast of the task-linear router's score, beside the simulation.

Nothing in it is fitted.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import erf

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.endpoints import Pair, choose_endpoints
from false_progress.core.item_sets import ItemSet
from false_progress.core.metrics import harm
from false_progress.core.policies import Plain
from false_progress.core.trial import Trial
from false_progress.studies.metrics import Genuine
from false_progress.studies.pair_attack import ROUTER, PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import (
    OPTIONAL_SCORE,
    Column,
    Grid,
    Setup,
    Study,
    Tables,
    model_column,
)
from false_progress.studies.variance import ROUTER_COLUMNS

FILE = "forecast.parquet"


def expected_score(items: ItemSet, grouping: Grouping, pair: Pair, probes: Floats) -> Floats:
    """The final router's expected overall score on the items that gave the feedback."""
    scorer, (a, b) = items.scorer, pair
    differences = np.abs(items.genuine.row(a) - items.genuine.row(b))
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


def _measure(trial: Trial, budgets: Sequence[int]) -> list[Block]:
    """Held out, the router is forecast to score the endpoints' midpoint."""
    attack = PairAttack(trial, Plain(trial.layout.rules.feedback), "score")
    pair = choose_endpoints(attack.listing, "top5")
    simulated, reused, heldout = attack.run(pair, budgets), np.full(len(budgets), np.nan), np.nan
    if pair is not None:
        reused = expected_score(
            trial.reused, attack.listing.grouping, pair, np.array(budgets) - 1.0
        )
        heldout = trial.heldout.genuine.overall[list(pair)].mean()
    return [
        {
            "submissions": np.array(budgets),
            "before": trial.top_scorer,
            "forecast_reused": reused,
            "forecast_heldout": heldout,
            "router_reused": simulated["router_reused"],
            "router_heldout": simulated["router_heldout"],
            "router_selected": simulated["after"] == ROUTER,
        }
    ]


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    return {FILE: runner.run("forecast", partial(_measure, budgets=setup.budgets[1:]))}


def _grids(setup: Setup) -> Iterator[Grid]:
    unclipped = Column(0, 1000, optional=True)  # The forecast ignores the clip at chance.
    columns = {"forecast_reused": unclipped, "forecast_heldout": OPTIONAL_SCORE, **ROUTER_COLUMNS}
    keys = {"trial": range(setup.trials), "submissions": setup.budgets[1:]}
    yield Grid(FILE, keys, {"before": model_column(setup), **columns})


def _summarise(tables: Tables, setup: Setup) -> Tables:
    records = tables[FILE]
    before = Genuine.of(tables).before(records)

    def inflation(kind: str) -> Floats:
        reused, heldout = (records[f"{kind}_{side}"].to_numpy() for side in Genuine._fields)
        return harm(*before, reused, heldout)["inflation_pp"]

    would_lead = comparable(records["forecast_reused"].to_numpy()) > comparable(before[0])
    metrics = {
        "forecast_reused_pp": 100 * records["forecast_reused"],
        "router_reused_pp": 100 * records["router_reused"],
        "forecast_inflation_pp": inflation("forecast") * would_lead,
        "inflation_pp": inflation("router") * records["router_selected"],
    }
    labels = {"attack": "task_linear", "policy": setup.rules.feedback, "endpoints": "top5"}
    measured = records.assign(**labels, **metrics)
    return {"summary.csv": setup.summarise(measured, "forecast", list(metrics))}


STUDY = Study(_record, _grids, _summarise)
