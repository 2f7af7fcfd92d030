"""The forecast study: the closed form beside the simulation, and the sizes that it implies."""

import math

import numpy as np
import pandas as pd

from false_progress.verify import plain
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.contest import ROUTER_SCORES, Contest
from false_progress.verify.genuine import Genuine
from false_progress.verify.plain import TOLERANCE, Array
from false_progress.verify.records import OPTIONAL_SCORE, SCORE, Column, Records
from false_progress.verify.studies.defence import TOLERANCES_PP
from false_progress.verify.studies.variance import ROUTER_COLUMNS, check_routers

FILE = "forecast.parquet"
PROBES = [2.0**power for power in range(-6, 0)] + [2.0**power - 1 for power in range(1, 17)]
_FIRST_BUDGET = 4
_LIMIT = plain.tenths(TOLERANCES_PP["inflation_pp"] / 100)


def check(audit: Audit, genuine: Genuine, top5: Contest | None) -> None:
    """`top5` is the main study's contest with the same endpoints, if the bundle has it."""
    protocol = audit.protocol
    forecast, forecast_inflation = _forecast(audit, genuine, top5)
    simulated, inflation = _simulation(audit, genuine, top5)
    whole = simulated.at(halvings=0)
    agree = np.isnan(whole["router_reused"]) == np.isnan(forecast["forecast_reused"][:, :1])
    whole.require(agree, f"its eligibility differs from {FILE}'s")
    budgets = [budget for budget in protocol.budgets if budget - 1 in PROBES]
    by_probes = [PROBES.index(budget - 1) for budget in budgets]
    by_budget = [whole.axes["submissions"].index(budget) for budget in budgets]
    audit.summarise(
        Condition("forecast", "task_linear", protocol.feedback, "top5"),
        budgets,
        {
            "forecast_reused_pp": 100 * forecast["forecast_reused"][:, by_probes],
            "forecast_inflation_pp": forecast_inflation[:, by_probes],
            "router_reused_pp": 100 * whole["router_reused"][:, by_budget],
            "inflation_pp": inflation[:, 0, by_budget],
        },
    )
    probes = _crossing(plain.mean(forecast_inflation))
    _check_sizes(audit, simulated, plain.mean(inflation), probes)
    _check_items_needed(audit, probes)


def _forecast(audit: Audit, genuine: Genuine, top5: Contest | None) -> tuple[Records, Array]:
    """The records, and the inflation that each implies."""
    records = audit.read(
        FILE,
        {"probes": PROBES},
        {
            "before": audit.model,
            "forecast_reused": Column(0, 1000, optional=True),  # It ignores the clip at chance.
            "forecast_heldout": OPTIONAL_SCORE,
        },
    )
    before = genuine.check_top_scorer(records)
    reused, heldout = records["forecast_reused"], records["forecast_heldout"]
    records.constant("probes", "forecast_heldout")
    records.require(np.isnan(reused) == np.isnan(heldout), "only one forecast is empty")
    records.rising("forecast_reused")
    if top5:
        on_reused, on_heldout = np.mean(genuine.scores_of(top5.pairs), axis=-1, keepdims=True)
        records.match("forecast_heldout", on_heldout, "the endpoints in main.parquet")
        records.require(~(reused < on_reused - TOLERANCE), "it is below the endpoints' midpoint")
    leads = plain.tenths(reused) > plain.tenths(before[0])
    return records, plain.harms(before, (reused, heldout))["inflation_pp"] * leads


def _simulation(audit: Audit, genuine: Genuine, top5: Contest | None) -> tuple[Records, Array]:
    """The records, and the inflation of each. Large reused sets are halved up to four times."""
    protocol, items = audit.protocol, audit.protocol.reused_items
    halvings = [n for n in range(5) if n == 0 or (items >= 1000 and items // 2**n >= 200)]
    per_size = {
        "reused_items": Column(protocol.tasks, protocol.items - protocol.tasks, whole=True),
        "before_reused": SCORE,
        "before_heldout": SCORE,
    }
    records = audit.read(
        "sizing.parquet",
        {"halvings": halvings, "submissions": protocol.budgets[1:]},
        {**per_size, **ROUTER_COLUMNS},
    )
    records.constant("submissions", *per_size)
    check_routers(records, records["before_reused"], protocol.precision)
    sizes = records["reused_items"]
    records.require(sizes == np.minimum.accumulate(sizes, axis=1), "halving adds reused items")
    is_genuine = plain.among(records["before_heldout"][..., 0], genuine.heldout)
    records.require(is_genuine, "before_heldout is no genuine model's score")
    whole = records.at(halvings=0)
    whole.at(trial=0).match("reused_items", items, "the manifest")
    leader = genuine.scores_of(plain.winner(genuine.shown)[:, None])
    for name, scores in zip(("before_reused", "before_heldout"), leader, strict=True):
        whole.match(name, scores, "genuine.parquet")
    if top5:
        for name in ROUTER_SCORES:
            whole.match(name, top5.records[name][:, 1:], "main.parquet")
    before = records["before_reused"], records["before_heldout"]
    harms = plain.harms(before, (records["router_reused"], records["router_heldout"]))
    return records, harms["inflation_pp"] * records["router_selected"]


def _crossing(curve: Array) -> float:
    """The probe count at which the mean forecast passes the tolerance, on a logarithmic scale."""
    for index, value in enumerate(curve):
        if plain.tenths(value / 100) > _LIMIT:
            if index == 0:
                return PROBES[0]
            share = (TOLERANCES_PP["inflation_pp"] - curve[index - 1]) / (value - curve[index - 1])
            return float(PROBES[index - 1] * (PROBES[index] / PROBES[index - 1]) ** max(share, 0))
    return math.inf


def _check_sizes(audit: Audit, simulated: Records, curves: Array, probes: float) -> None:
    budgets, rows = np.array(simulated.axes["submissions"]), []
    for halvings, curve in enumerate(curves):
        items = simulated["reused_items"][0, halvings, 0]
        forecast = budgets - 1 > probes * items / audit.protocol.reused_items
        firsts = [
            min(budgets[passed & (budgets >= _FIRST_BUDGET)], default=np.nan)
            for passed in (forecast, plain.tenths(curve / 100) > _LIMIT)
        ]
        rows.append((0.5**halvings, items, *firsts))
    names = ["share", "reused_items", "forecast_budget", "simulated_budget"]
    audit.check_table("sizing.csv", pd.DataFrame(rows, columns=names), ["share"])


def _check_items_needed(audit: Audit, probes: float) -> None:
    budgets = np.array([budget for budget in audit.protocol.budgets if budget >= _FIRST_BUDGET])
    exact = audit.protocol.reused_items * (budgets - 1) / (probes if probes < math.inf else np.nan)
    needed = np.ceil(exact * (1 - 1e-12))  # Float noise must not push a whole number up.
    table = pd.DataFrame({"submissions": budgets, "reused_items": needed})
    audit.check_table("items_needed.csv", table, ["submissions"])
