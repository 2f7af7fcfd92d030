"""The defence study and the forecast."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from false_progress.pages.charts.panel import SHAPES, Panel, Series
from false_progress.pages.charts.tradeoff import tradeoff
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import pp, some_of, span
from false_progress.site import defences as study
from false_progress.site.defences import Board, Designs, Outcome
from false_progress.site.figures import common
from false_progress.site.results import HEADLINE, Estimate, Results, SnapshotResults

_COST = Measure("Honest cost", "pp")
_FAMILY_COLOURS = ("faint", "r1", "r2", "r4", "r6", "r3", "accent", "r5")


def figures(results: Results) -> Iterator[Figure]:
    designs = {one.snapshot: one for one in study.designs_of(results)}
    past, forecast = study.boards(results, "full_size_history"), results.having("forecast")
    if past:
        yield from (_history(past), _lifespans(past, designs), _worst_attack(past, designs))
        yield _two_attacks(past)
    if forecast:
        yield from (_forecast(forecast), _forecast_inflation(forecast))


def _side_by_side(groups: Mapping[Series, list[Estimate]], metric: str, title: str = "") -> Panel:
    return common.by_snapshot(groups, MEASURES[metric], title=title, bars=True)


def _two_attacks(past: list[Board]) -> Figure:
    original = Series("The original attack", "faint")
    strongest = Series("The strongest attack", "accent", "square")
    losses = study.worst_losses(past, HEADLINE)
    panels = [
        _side_by_side(
            {
                original: [one.at(metric, HEADLINE, "task_linear") for one in past],
                strongest: [one.worst(metric, HEADLINE) for one in past],
            },
            metric,
            title,
        )
        for metric, title in (
            ("inflation_pp", "How much too high is the winning score?"),
            ("selection_loss_pp", "How much worse is the winner?"),
        )
    ]
    return Figure(
        "two-attacks",
        f"With {HEADLINE} submissions, the strongest attack’s winner is {span(losses, 'pp')} worse",
        "The attack of Allouah, Duchi and Koyejo, beside whichever of our six does the most, on "
        "boards of full size.",
        panels,
        "Both get task scores, on the same samples. The original attack here mixes two of the five "
        f"best-ranked models (the ranked5 rule); the others may use any model. {common.WHISKERS}",
    )


def _history(past: list[Board]) -> Figure:
    new = study.boards((one.snapshot for one in past), "full_size")
    boards = {
        Series("A new board", "faint"): new,
        Series("Task scores were once published", "accent", "square"): past,
    }

    def panel(metric: str, title: str) -> Panel:
        groups = {
            series: [one.at(metric, 1, "best_per_task", study.STAIR) for one in some]
            for series, some in boards.items()
        }
        return _side_by_side(groups, metric, title)

    broken = sum(one.outcome(study.STAIR).lifespan == 0 for one in past)
    return Figure(
        "history",
        "With published task scores, a stair fails at the first submission on "
        f"{some_of(broken, len(past))}",
        "One router that sends each task to the model that scored best on it, under stair:0.75.",
        [
            panel("router_selected", "It takes first place"),
            panel("inflation_pp", "Its score is too high"),
        ],
        f"Each board has its snapshot’s own size. {common.WHISKERS}",
    )


def _family(policy: str) -> str:
    return policy.partition(":")[0] if ":" in policy else "unprotected"


def _lifespans(past: list[Board], designs: Mapping[SnapshotResults, Designs]) -> Figure:
    outcomes, ringed = {}, {}
    for one in past:
        design = designs[one.snapshot].lasting if one.snapshot in designs else None
        outcomes[one] = [*one.outcomes, *filter(None, [design])]
        ringed[one] = design or one.best
    families = dict.fromkeys(_family(o.policy) for own in outcomes.values() for o in own)
    series = [
        Series(name, _FAMILY_COLOURS[i % len(_FAMILY_COLOURS)], list(SHAPES)[i % len(SHAPES)])
        for i, name in enumerate(families)
    ]
    met = sum(one.best.lifespan >= study.GOAL for one in past)
    return Figure(
        "lifespan-and-cost",
        f"Without fresh items, a policy both lasts and stays cheap on {some_of(met, len(past))}",
        "Each point is a policy on a full-size board whose task scores were published. Further "
        "right lasts longer, and lower costs honest entrants less.",
        [_tradeoff(one.snapshot.title, outcomes[one], series, ringed[one]) for one in past],
        f"The shaded corner lasts {study.GOAL} submissions, the most tested, at a cost of at most "
        f"{pp(study.MAX_COST)}. The ring marks the guarded design, or else the policy that lasts "
        "longest within that cost. Points are spread a little sideways so that they do not hide "
        "each other, and each panel has its own vertical scale.",
    )


def _tradeoff(title: str, outcomes: list[Outcome], series: list[Series], ringed: Outcome) -> Panel:
    rows = pd.DataFrame(
        {
            "series": _family(outcome.policy),
            "at": outcome.policy,
            "mean": outcome.honest_cost_pp,
            "high": outcome.honest_cost_high,
            "lifespan": outcome.lifespan,
            "at_least": outcome.at_least,
            "text": f"lasts {outcome.lasts}; costs up to {pp(outcome.honest_cost_high, 2)}",
        }
        for outcome in outcomes
    )
    goal = study.GOAL, study.MAX_COST
    return tradeoff(
        rows, series, _COST, goal=goal, longest=study.GOAL, title=title, named=ringed.policy
    )


def _worst_attack(past: list[Board], designs: Mapping[SnapshotResults, Designs]) -> Figure:
    metric, panels = "selection_loss_pp", []
    for one in past:
        lines = {
            common.own(one.snapshot, "Task feedback"): study.worst_curve(
                one.snapshot, metric, one.study, study.PLAIN
            )
        }
        design = designs[one.snapshot].lasting if one.snapshot in designs else None
        if design:
            guarded = study.worst_curve(one.snapshot, metric, "second_look", design.policy)
            lines[common.beside("With a guarded set", second=True)] = guarded
        panels.append(common.plot(lines, MEASURES[metric], title=one.snapshot.title, static=False))
    losses = study.worst_losses(past, study.GOAL)
    return Figure(
        "worst-attack",
        f"With no guarded set, the worst attack costs {span(losses, 'pp')} at "
        f"{study.GOAL} submissions",
        "Selection loss on a full-size board, under whichever attack has the largest mean loss at "
        "each budget.",
        panels,
        "The attacker knows the published task scores, and may mix any models or "
        "submit variants of the leader. Each panel has its own scale. "
        f"{common.BANDS}",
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
        f"Each panel has its own scale, which does not start at zero. {common.PAIR} {common.BANDS}",
    )


def _forecast_inflation(results: Results) -> Figure:
    error = max(
        abs(
            one.at("forecast_inflation_pp", study="forecast").mean
            - one.at("inflation_pp", study="forecast").mean
        )
        for one in results
    )
    return Figure(
        "forecast-inflation",
        f"At {HEADLINE} submissions, the forecast of inflation is within {pp(error)}",
        "Inflation as forecast and as simulated, ranking by overall score.",
        _against_simulation(results, "forecast_inflation_pp", "inflation_pp"),
        f"Each panel has its own scale. {common.PAIR} {common.BANDS}",
    )
