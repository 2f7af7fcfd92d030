"""The richness study: curves by the number of scores returned."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from false_progress.pages.charts.curves import Curves
from false_progress.pages.charts.panel import SHAPES, Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES
from false_progress.pages.wording import some_of
from false_progress.plumbing.text import counted
from false_progress.site.figures import common
from false_progress.site.results import Estimate, Results, SnapshotResults

EARLY = 16
"""A budget small enough that the curves have not yet met."""
METRICS = {
    "selection_loss_pp": "selection-loss",
    "inflation_pp": "inflation",
    "score_gap_pp": "score-gap",
    "false_winner": "false-winners",
}
RANGES = (
    "Curves are means over the groupings of tasks. Bars span the groupings’ range, and are not "
    f"95% intervals. {common.PAIR}"
)
_RAMP = 6


def richer_feedback(results: Results) -> Figure:
    lines = {one.series: _by_count(one, common.LOSS, EARLY) for one in results.having("richness")}
    return Figure(
        "richer-feedback",
        f"After {EARLY} submissions, a score for every task does clearly more harm than one score "
        f"on {higher_when_rich(results, common.LOSS, EARLY)}",
        "Selection loss, by the number of scores returned for each submission.",
        [common.plot(lines, MEASURES[common.LOSS], across="Scores returned", static=False)],
        f"Only snapshots with enough tasks take part. {common.PAIR} {common.BANDS}",
    )


def richness(results: Results, metric: str) -> Figure:
    tables = {one.title: _table(one, metric) for one in results.having("richness")}
    return Figure(
        f"richness-{METRICS[metric]}",
        f"{MEASURES[metric].label} after {EARLY} submissions: clearly higher with a score for "
        f"every task than with one score on {higher_when_rich(results, metric, EARLY)}",
        "Only the number of scores returned for each submission changes.",
        [panel(table, metric, title=title) for title, table in tables.items()],
        f"Each panel has its own scale. {RANGES} Hollow points are the static router. "
        "“Clearly” means that the two 95% intervals do not overlap.",
    )


def richness_by_scores(results: Results, metric: str) -> Figure:
    panels, closer = [], 0
    for one in results.having("richness"):
        table = _table(one, metric).query("submissions > 1")
        table = table.assign(submissions=table["scores_returned"] * (table["submissions"] - 1))
        panels.append(panel(table, metric, title=one.title, across="Scores released", static=False))
        closer += _is_closer(table.sort_values("submissions"))
    return Figure(
        f"richness-{METRICS[metric]}-by-scores",
        f"{MEASURES[metric].label} by scores released: the curves lie closer together on "
        f"{some_of(closer, len(panels))}",
        "The same results, against the scores released by all probes so far.",
        panels,
        f"{RANGES} “Closer” compares the mean distance between the one-score curve and the "
        "all-tasks curve at equal scores released with that at equal submissions.",
    )


def _by_count(one: SnapshotResults, metric: str, budget: int) -> list[Estimate]:
    """At one budget, placed by the number of scores returned."""
    counts = sorted(set(one.table("groupings.csv")["scores_returned"]))
    return [replace(one.at(metric, budget, "richness", policy=f"groups:{n}"), at=n) for n in counts]


def higher_when_rich(results: Results, metric: str, budget: int) -> str:
    """On how many snapshots the interval with every score lies above that with one."""
    curves = [_by_count(one, metric, budget) for one in results.having("richness")]
    return some_of(sum(curve[-1].low > curve[0].high for curve in curves), len(curves))


def _table(one: SnapshotResults, metric: str) -> pd.DataFrame:
    """A metric's rows of `groupings.csv`, with their intervals."""
    table = one.table("groupings.csv")
    table = table[(table["metric"] == metric) & table["mean"].notna()]
    keys = zip(table["submissions"], table["scores_returned"], strict=True)
    found = [one.at(metric, budget, "richness", policy=f"groups:{n}") for budget, n in keys]
    return table.assign(**{end: [getattr(e, end) for e in found] for end in common.COLUMNS[3:]})


def panel(table: pd.DataFrame, metric: str, **options: Any) -> Curves:
    """From rows laid out like `groupings.csv`."""
    counts, measure = sorted(set(table["scores_returned"])), MEASURES[metric]
    steps = np.linspace(0, _RAMP - 1, len(counts)).round().astype(int)
    series = [
        Series(counted(count, "score"), f"r{step + 1}", list(SHAPES)[step])
        for count, step in zip(counts, steps, strict=True)
    ]
    kept = ["submissions", "mean", "low", "high", "grouping_min", "grouping_max", "trials"]
    rows = table.reindex(columns=kept).rename(columns={"submissions": "at"})
    rows["text"] = [
        measure.text(mean, low, high).replace("(", "(95% interval ")
        + (f"; groupings range from {measure.interval(least, most)}" if most > least + 1e-9 else "")
        for _, mean, low, high, least, most, _ in rows.itertuples(index=False)
    ]
    rows.insert(0, "series", [counted(count, "score") for count in table["scores_returned"]])
    return Curves(rows, series, measure, bars=("grouping_min", "grouping_max"), **options)


def _is_closer(table: pd.DataFrame) -> bool:
    """Whether the fewest and most scores differ less at equal scores than at equal submissions."""
    counts = table["scores_returned"]
    few, many = table[counts == counts.min()], table[counts == counts.max()]
    # The richest curve starts further right, and is compared where the two overlap.
    shared = many[many["submissions"] <= few["submissions"].max()]
    equal_scores = np.interp(np.log(shared["submissions"]), np.log(few["submissions"]), few["mean"])
    equal_budget = few["mean"].to_numpy()[: len(shared)]
    apart = [np.abs(shared["mean"] - other).mean() for other in (equal_scores, equal_budget)]
    return bool(apart[0] < apart[1])
