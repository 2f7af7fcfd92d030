"""The figures of the page on progress."""

import math
from typing import Any

import pandas as pd

from false_progress.audits.figures import COLUMNS, GAIN, record_figures
from false_progress.audits.records import Z
from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import Measure
from false_progress.pages.wording import pp, span
from false_progress.site.results import Results, SnapshotResults

_SIDES = {"development": Series("Development", "c1"), "heldout": Series("Held out", "c2", "square")}


def records(one: SnapshotResults, which: int = 0) -> Figure:
    """As in an audit: the records, and after them the gain over each year."""
    source = f"Source: false-progress; {one.title}."
    return list(record_figures(one.table("records.csv"), f"{one.name}-", source))[which]


def _estimate(row: Any, name: str) -> tuple[float, float, float]:
    mean, reach = row[f"{name}_pp"], Z * row[f"{name}_error"]
    return mean, mean - reach, mean + reach


def optimisers(table: pd.DataFrame) -> Figure:
    rows = [
        (look.name, f"{row['optimiser']}, {row['runs']} runs", *_estimate(row, f"{side}_gain"))
        for row in table.to_dict("records")
        for side, look in _SIDES.items()
    ]
    shown, kept = table.iloc[-1][["development_gain_pp", "heldout_gain_pp"]]
    return Figure(
        "optimisers",
        f"Prompt optimisers showed a gain of {pp(shown)}, and kept {pp(kept)} on held-out items",
        "The last step’s best prompt less the first step’s, both chosen on development items.",
        [Intervals(pd.DataFrame(rows, columns=COLUMNS), [*_SIDES.values()], GAIN, across="Runs")],
        "Means with 95% intervals over runs. The runs share data sets, so the intervals are too "
        "narrow for a claim about other tasks. CAPO’s development score includes a penalty for "
        "length, and may rest on only some of the items.",
        "Source: false-progress; runs by Zehle, Schlager, Heiß and Feurer.",
    )


def agents(table: pd.DataFrame) -> Figure:
    table = table.sort_values("winner_development", ascending=False, kind="stable")
    whose = [(row["run"], row, "winner") for row in table.to_dict("records")]
    whose.append(("The best baseline", whose[0][1], "first"))
    rows = [
        (look.name, label, 100 * row[f"{entry}_{side}"], math.nan, math.nan)
        for label, row, entry in whose
        for side, look in _SIDES.items()
    ]
    score, ends = Measure("Tests passed", "percent", 0), pd.DataFrame(rows, columns=COLUMNS)
    return Figure(
        "agents",
        f"Agents’ winners passed {span(table['winner_development'], '%')} of the tests that they "
        f"could see, and {span(table['winner_heldout'], '%')} of the others",
        "Each run’s best model on the development tests; the first, if several tie.",
        [Intervals(ends, [*_SIDES.values()], score, across="Run", domain=(40, 102), stacked=False)],
        "Models that ran out of time on the held-out tests are left out.",
        "Source: false-progress; runs from agentic-imodels.",
    )


def tuning_and_attack(pooled: Any, runs: pd.DataFrame, results: Results) -> Figure:
    looks = [Series("No attacker", "c1")]
    label = f"Prompt optimisers, about {pooled['median_tried']:.0f} prompts"
    rows: list[Any] = [(looks[0].name, label, *_estimate(pooled, "inflation"))]
    for perfect, some in runs.groupby(runs["winner_development"] == 1):
        label = f"{len(some)} agent runs that {'reached' if perfect else 'stayed below'} 100%"
        ends = some["inflation_pp"].agg(["mean", "min", "max"])
        rows.append((looks[0].name, label, *ends))
    for budget, colour, shape in ((32, "accent", "square"), (64, "ink", "diamond")):
        looks.append(Series(f"The attack, {budget} submissions", colour, shape))
        for one in results.at("inflation_pp", budget).members:
            rows.append((looks[-1].name, one.snapshot.title, one.mean, one.low, one.high))
    table, measure = pd.DataFrame(rows, columns=COLUMNS), Measure("Inflation", "pp", 1)
    return Figure(
        "tuning-and-attack",
        f"Tuning on one number inflated its gain by {pp(pooled['inflation_pp'])}; with 32 "
        f"submissions, the attack did by {span(results.at('inflation_pp', 32).means, 'pp')}",
        "The gain that was shown, less the gain on held-out items.",
        [Intervals(table, looks, measure, across="What was run")],
        f"The agents tried {span(runs['tried'])} models each, and their lines run from the least "
        "to the greatest. Other lines are 95% intervals. The attack saw a score for each task, on "
        "a third of each snapshot. The benchmarks differ, so compare only roughly.",
    )
