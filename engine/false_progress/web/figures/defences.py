"""The defence study and the forecast."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from false_progress.web import defences as study
from false_progress.web.charts.curves import curves
from false_progress.web.charts.panel import SHAPES, Panel, Series
from false_progress.web.charts.tradeoff import tradeoff
from false_progress.web.defences import Defences
from false_progress.web.figure import Figure
from false_progress.web.figures import common
from false_progress.web.measures import MEASURES, Measure
from false_progress.web.results import HEADLINE, Results
from false_progress.web.wording import pp, some_of

_COST = Measure("Honest cost, upper interval end", "pp")
_FAMILY_COLOURS = ("faint", "r1", "r2", "r4", "r6", "accent", "r3", "r5")


def figures(results: Results) -> Iterator[Figure]:
    if defences := study.defences_of(results):
        yield from (_lifespans(defences), _held(defences))
    if forecast := results.having("forecast"):
        yield from (_forecast(forecast), _forecast_inflation(forecast))


def _family(policy: str) -> str:
    return policy.partition(":")[0] if ":" in policy else "unprotected"


def _lifespans(defences: list[Defences]) -> Figure:
    families = dict.fromkeys(_family(o.policy) for one in defences for o in one.outcomes)
    series = [
        Series(name, _FAMILY_COLOURS[i % len(_FAMILY_COLOURS)], list(SHAPES)[i % len(SHAPES)])
        for i, name in enumerate(families)
    ]
    met = sum(one.meets_goal for one in defences)
    return Figure(
        "lifespan-and-cost",
        f"A policy both lasts and stays cheap on {some_of(met, len(defences))}",
        "Each point is a policy at one setting. Further right lasts longer, and lower costs "
        "honest entrants less.",
        [_tradeoff(one, series) for one in defences],
        f"The shaded corner is the goal: {study.GOAL_BUDGET} submissions or more, "
        f"{study.GOAL_FACTOR} times as long as task feedback, and a cost of at most "
        f"{pp(study.MAX_COST)}. The ringed policy lasts longest within that cost. "
        "Points at the right edge held for every budget tested. Points are "
        "spread a little sideways so that they do not hide each other, and each panel has its own "
        "vertical scale.",
        Results(one.snapshot for one in defences).source,
    )


def _tradeoff(one: Defences, series: list[Series]) -> Panel:
    rows = pd.DataFrame(
        {
            "series": _family(outcome.policy),
            "at": outcome.policy,
            "mean": outcome.honest_cost_high,
            "lifespan": outcome.lifespan,
            "at_least": outcome.at_least,
            "text": f"lasts {outcome.lasts}; costs up to {pp(outcome.honest_cost_high, 2)}",
        }
        for outcome in one.outcomes
    )
    tested = one.snapshot.curve("inflation_pp", "defence", policy=study.PLAIN)
    return tradeoff(
        rows,
        series,
        _COST,
        goal=(one.goal, study.MAX_COST),
        longest=max(reading.at for reading in tested),
        title=one.snapshot.title,
        named=one.best.policy,
    )


def _held(defences: list[Defences]) -> Figure:
    metric = "selection_loss_pp"
    panels, worst = [], study.worst_losses(defences, HEADLINE)
    for one in defences:
        lines = {}
        for look, policy in (
            (common.own(one.snapshot, "Task feedback"), study.PLAIN),
            (common.beside("Longest-lasting policy within the cost", second=True), one.best.policy),
        ):
            tested = one.snapshot.curve(metric, "defence", policy=policy)
            lines[look] = [one.worst_attack(policy, reading.at)[1] for reading in tested]
        rows = common.curve_rows(lines)
        panels.append(
            curves(rows, list(lines), MEASURES[metric], title=one.snapshot.title, static=False)
        )
    return Figure(
        "worst-attack",
        f"Under task feedback, the worst attack costs up to {pp(max(worst))} at {HEADLINE} "
        "submissions",
        "Selection loss under whichever attack has the largest mean loss at each budget.",
        panels,
        f"The table above names each policy. Each panel has its own scale. {common.BANDS}",
        Results(one.snapshot for one in defences).source,
    )


def _against_simulation(results: Results, forecast: str, simulated: str) -> list[Panel]:
    lines = {
        one: {
            common.own(one, "Simulation"): one.curve(simulated, "forecast"),
            common.beside("Forecast", second=True): [
                replace(reading, low=math.nan, high=math.nan)
                for reading in one.curve(forecast, "forecast")
            ],
        }
        for one in results
    }
    return common.multiples(lines, MEASURES[simulated], shared=False)


def _forecast(results: Results) -> Figure:
    error = max(map(study.forecast_error, results))
    return Figure(
        "forecast",
        f"From 4 submissions up, the forecast’s largest error is {pp(error, 2)}",
        "The final router’s score on the reused items. Nothing in the forecast is fitted.",
        _against_simulation(results, "forecast_reused_pp", "router_reused_pp"),
        f"Each panel has its own scale, which does not start at zero. {common.BANDS}",
        results.source,
    )


def _forecast_inflation(results: Results) -> Figure:
    table = study.sizing(results)
    close = int(table.loc[table["share"] == 1, "close"].sum())
    return Figure(
        "forecast-inflation",
        f"The budget at which inflation passes {pp(study.LIMITS['inflation_pp'], 0)} is forecast "
        f"within a factor of two on {some_of(close, len(results))}",
        "Inflation as forecast and as simulated, ranking by overall score.",
        _against_simulation(results, "forecast_inflation_pp", "inflation_pp"),
        f"Each panel has its own scale. {common.BANDS}",
        results.source,
    )
