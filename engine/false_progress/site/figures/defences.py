"""The studies of defences, and the forecast."""

import math
from dataclasses import replace

import pandas as pd

from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import pp, some_of, span
from false_progress.site.defences import (
    GOAL,
    MAX_COST,
    STAIR,
    boards,
    designs_of,
    worst_curve,
    worst_losses,
)
from false_progress.site.figures import common
from false_progress.site.figures.common import LOSS
from false_progress.site.results import HEADLINE, Results

_PAST = "full_size_history"


def two_attacks(results: Results) -> Figure:
    panels = []
    for metric, title in (
        ("inflation_pp", "How much too high is the winning score?"),
        (LOSS, "How much worse is the winner?"),
    ):
        original = results.at(metric, study=_PAST, policy="task").members
        strongest = [worst_curve(one, metric)[HEADLINE] for one in results.having(_PAST)]
        groups = {
            Series("The original attack", "faint"): original,
            Series("The strongest attack", "accent", "square"): strongest,
        }
        panels.append(common.by_snapshot(groups, MEASURES[metric], title=title, bars=True))
    losses = worst_losses(boards(results), HEADLINE)
    return Figure(
        "two-attacks",
        f"With {HEADLINE} submissions, the strongest attack’s winner is {span(losses, 'pp')} worse",
        "The attack of Allouah, Duchi and Koyejo, beside whichever of our six does the most, on "
        "boards of full size.",
        panels,
        "Both get task scores, on the same samples. The original attack here mixes two of the five "
        f"best-ranked models (the ranked5 rule); the others may use any model. {common.WHISKERS}",
    )


def history(results: Results) -> Figure:
    studies = {
        Series("A new board", "faint"): "full_size",
        Series("Task scores were once published", "accent", "square"): _PAST,
    }
    panels = []
    for metric, title in (
        ("router_selected", "It takes first place"),
        ("inflation_pp", "Its score is too high"),
    ):
        groups = {
            look: results.at(metric, 1, study, attack="best_per_task", policy=STAIR).members
            for look, study in studies.items()
        }
        panels.append(common.by_snapshot(groups, MEASURES[metric], title=title, bars=True))
    broken = [one.outcomes[STAIR].lifespan == 0 for one in boards(results)]
    return Figure(
        "history",
        "With published task scores, a stair fails at the first submission on "
        f"{some_of(sum(broken), len(broken))}",
        f"One router that sends each task to the model that scored best on it, under {STAIR}.",
        panels,
        f"Each board has its snapshot’s own size. {common.WHISKERS}",
    )


def lifespan_and_cost(results: Results) -> Figure:
    looks = Series("Fails sooner", "faint"), Series(f"Lasts {GOAL} submissions", "c1", "square")
    past, cost, panels = boards(results), Measure("Honest cost", "pp"), []
    for one in past:
        guarded = [design.guarded for design in designs_of(Results([one.snapshot]))]
        rows = pd.DataFrame(
            {
                "series": looks[row.lifespan >= GOAL].name,
                "at": row.policy,
                "place": f"{row.policy} lasts {row.lasts}",
                "text": f"{pp(row.honest_cost_pp, 2)}, up to {pp(row.honest_cost_high, 2)}",
                "mean": row.honest_cost_pp,
                "low": row.honest_cost_pp,
                "high": row.honest_cost_high,
                "lifespan": row.lifespan,
                "at_least": row.at_least,
            }
            for row in (*one.outcomes.values(), *guarded)
        )
        title = one.snapshot.title
        panels.append(
            Intervals(rows, looks, cost, title=title, across="Policy", reference=MAX_COST)
        )
    met = sum(one.longest >= GOAL for one in past)
    return Figure(
        "lifespan-and-cost",
        f"Without fresh items, a policy both lasts and stays cheap on {some_of(met, len(past))}",
        "Each policy’s lifespan in submissions, and what it costs honest entrants, on a full-size "
        "board whose task scores were published.",
        panels,
        f"Lines reach the upper end of the cost’s 95% interval. The dashed line is {pp(MAX_COST)}, "
        "the most that counts as cheap. Each panel has its own scale.",
    )


def worst_attack(results: Results) -> Figure:
    past = boards(results)
    lines = {
        one: {common.own(one, "Task feedback"): worst_curve(one, LOSS).values()}
        for one in results.having(_PAST)
    }
    for design in designs_of(results.having(_PAST)):
        guarded = worst_curve(design.snapshot, LOSS, "second_look", design.guarded.policy)
        lines[design.snapshot][common.dotted("With a guarded set")] = guarded.values()
    return Figure(
        "worst-attack",
        f"With no guarded set, the worst attack costs {span(worst_losses(past, GOAL), 'pp')} at "
        f"{GOAL} submissions",
        "Selection loss on a full-size board, under whichever attack has the largest mean loss at "
        "each budget.",
        common.multiples(lines, LOSS, static=False),
        "The attacker knows the published task scores, and may mix any models or submit variants "
        f"of the leader. Each panel has its own scale. {common.BANDS}",
    )


def forecast(results: Results, of_inflation: bool = False) -> Figure:
    name, simulated, foretold, subject = (
        ("forecast-inflation", "inflation_pp", "forecast_inflation_pp", "inflation")
        if of_inflation
        else ("forecast", "router_reused_pp", "forecast_reused_pp", "the router’s public score")
    )
    lines, errors = {}, []
    for one in results.having("forecast"):
        curve = [replace(e, low=math.nan, high=math.nan) for e in one.curve(foretold, "forecast")]
        measured = one.curve(simulated, "forecast")
        lines[one] = {common.own(one, "Simulation"): measured, common.dotted("Forecast"): curve}
        errors += [e.mean - one.at(simulated, e.at, "forecast").mean for e in curve if e.at >= 4]
    return Figure(
        name,
        f"From 4 submissions up, {subject} is forecast to within {pp(max(map(abs, errors)), 2)}",
        "As forecast and as simulated, ranking by overall score.",
        common.multiples(lines, simulated),
        f"Each panel has its own scale, not always from zero. {common.PAIR} {common.BANDS}",
    )
