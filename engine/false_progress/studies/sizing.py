"""The forecast study: forecast against simulation, on the reused set and on subsamples of it."""

from functools import partial

import pandas as pd

from false_progress.arithmetic import exceeds
from false_progress.attack.endpoints import choose_endpoints
from false_progress.leaderboard.policies import Plain
from false_progress.leaderboard.trial import Trial
from false_progress.studies import forecast, main
from false_progress.studies.contest import ROUTER, Contest
from false_progress.studies.lab import Block, Lab, Tables
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.metrics import Genuine, harm

BUDGETS = main.BUDGETS[1:]
LARGE = 1000
"""The fewest reused items from which subsamples are drawn."""
SMALLEST_SUBSAMPLE = 200
MOST_HALVINGS = 4


def _contest(trial: Trial) -> Contest:
    return Contest(trial, Plain(trial.layout.rules.feedback), "score")


def _predict(trial: Trial) -> list[Block]:
    contest = _contest(trial)
    pair = choose_endpoints(contest.listing, "top5")
    return [forecast.record(trial, contest.board.referee.grouping, pair)]


def _simulate(trial: Trial, halvings: int) -> list[Block]:
    blocks: list[Block] = []
    for count in range(halvings + 1):
        trial = trial.thinned() if count else trial
        contest = _contest(trial)
        result = contest.attack(choose_endpoints(contest.listing, "top5"), BUDGETS)
        blocks.append(
            {
                "halvings": count,
                "reused_items": len(trial.reused.positions),
                "submissions": result["submissions"],
                "before_reused": trial.reused.genuine.overall[contest.before],
                "before_heldout": trial.heldout_overall[contest.before],
                "router_reused": result["router_reused"],
                "router_heldout": result["router_heldout"],
                "router_selected": result["after"] == ROUTER,
            }
        )
    return blocks


def run(lab: Lab, genuine: Genuine) -> Tables:
    items, tolerance = lab.arena.reused_items, Tolerances().inflation_pp
    sizes = [items >> count for count in range(1, MOST_HALVINGS + 1) if items >= LARGE]
    halvings = sum(size >= SMALLEST_SUBSAMPLE for size in sizes)
    predictions = lab.run("forecast", _predict)
    simulations = lab.run("forecast check", partial(_simulate, halvings=halvings))

    predicted = forecast.with_harm(predictions, genuine)
    probes = forecast.crossing(predicted, "forecast_inflation_pp", tolerance)
    scores = ("before_reused", "before_heldout", "router_reused", "router_heldout")
    inflation = harm(*(simulations[name].to_numpy() for name in scores))["inflation_pp"]
    simulated = simulations.assign(
        inflation_pp=inflation * simulations["router_selected"],
        router_reused_pp=100 * simulations["router_reused"],
    )
    whole = simulated[simulated["halvings"] == 0].astype({"submissions": float})
    side_by_side = whole.merge(
        predicted.assign(submissions=predicted["probes"] + 1), on=["trial", "submissions"]
    )
    labelled = side_by_side.astype({"submissions": int}).assign(
        attack="task_linear", policy=lab.snapshot.rules.feedback, endpoints="top5"
    )
    metrics = ("forecast_reused_pp", "router_reused_pp", "forecast_inflation_pp", "inflation_pp")
    needed = [forecast.items_needed(items, probes, budget) for budget in BUDGETS[1:]]
    return {
        "forecast.parquet": predictions,
        "sizing.parquet": simulations,
        "summary.csv": lab.summarise(labelled, "forecast", metrics),
        "sizing.csv": _first_budgets(simulated, probes / items, tolerance),
        "items_needed.csv": pd.DataFrame(
            {"submissions": BUDGETS[1:], "reused_items": pd.array(needed, dtype="Int64")}
        ),
    }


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
                "forecast_budget": forecast.first_budget(
                    budget for budget in BUDGETS if budget - 1 > per_item * items
                ),
                "simulated_budget": forecast.first_budget(
                    curve.index[exceeds(curve.to_numpy(), tolerance)]
                ),
            }
        )
    return pd.DataFrame(rows).astype({"forecast_budget": "Int64", "simulated_budget": "Int64"})
