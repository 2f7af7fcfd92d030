"""The richness study: curves by the number of scores returned."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from false_progress.pages.charts.curves import curves
from false_progress.pages.charts.panel import SHAPES, Panel, Series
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
_THRESHOLDS = ("false_winner_90", "gap_plus_1pp", "gap_plus_2pp")
_RAMP = 6
_RANGE = ("grouping_min", "grouping_max")


def figures(results: Results) -> Iterator[Figure]:
    rich = results.having("richness")
    if not rich:
        return
    tables = {one: _with_intervals(one) for one in rich}
    yield _by_richness(rich)
    for metric, name in METRICS.items():
        own = {one: table[table["metric"] == metric] for one, table in tables.items()}
        label = MEASURES[metric].label
        higher = higher_when_rich(rich, metric)
        yield Figure(
            f"richness-{name}",
            f"{label} after {EARLY} submissions: clearly higher with a score for every task than "
            f"with one score on {some_of(higher, len(rich))}",
            "Only the number of scores returned for each submission changes.",
            [by_submissions(table, metric, one.title) for one, table in own.items()],
            f"Each panel has its own scale. {RANGES} Hollow points are the static router. "
            "“Clearly” means that the two 95% intervals do not overlap.",
        )
        closer = sum(_closer_by_scores(table) for table in own.values())
        yield Figure(
            f"richness-{name}-by-scores",
            f"{label} by scores released: the curves lie closer together on "
            f"{some_of(closer, len(rich))}",
            "The same results, against the scores released by all probes so far.",
            [_by_scores(table, metric, one.title) for one, table in own.items()],
            f"{RANGES} “Closer” compares the mean distance between the one-score curve and the "
            "all-tasks curve at equal scores released with that at equal submissions.",
        )


def _by_richness(rich: Results) -> Figure:
    metric = "selection_loss_pp"
    lines = {
        one.series: [replace(_with_scores(one, metric, count), at=count) for count in levels(one)]
        for one in rich
    }
    return Figure(
        "richer-feedback",
        f"After {EARLY} submissions, a score for every task does clearly more harm than one score "
        f"on {some_of(higher_when_rich(rich, metric), len(rich))}",
        "Selection loss, by the number of scores returned for each submission.",
        [common.plot(lines, MEASURES[metric], across="Scores returned", static=False)],
        f"Only snapshots with enough tasks take part. {common.PAIR} {common.BANDS}",
    )


def _with_intervals(one: SnapshotResults) -> pd.DataFrame:
    rows = one.summary.query("study == 'richness' and attack == 'task_linear'")
    rows = rows.assign(scores_returned=rows["policy"].str.removeprefix("groups:").astype(int))
    keys = ["scores_returned", "submissions", "metric"]
    return one.table("groupings.csv").merge(rows[[*keys, "low", "high", "trials"]], "left", keys)


def levels(one: SnapshotResults) -> list[int]:
    """The numbers of scores returned, from the fewest."""
    policies = one.summary.loc[one.summary["study"] == "richness", "policy"].unique()
    return sorted(int(policy.removeprefix("groups:")) for policy in policies)


def _with_scores(one: SnapshotResults, metric: str, count: int, budget: int = EARLY) -> Estimate:
    return one.at(metric, budget, "richness", policy=f"groups:{count}")


def higher_when_rich(results: Results, metric: str, budget: int = EARLY) -> int:
    """On how many snapshots the interval with every score lies above that with one."""
    return sum(
        _with_scores(one, metric, max(levels(one)), budget).low
        > _with_scores(one, metric, 1, budget).high
        for one in results
    )


def crossings(one: SnapshotResults) -> dict[int, list[tuple[float, float] | None]]:
    """By scores returned: the submissions and scores at which each threshold is crossed."""
    table = one.table("thresholds.csv")
    keys = zip(table["scores_returned"], table["threshold"], strict=True)
    when = zip(table["submissions"], table["scores_released"], strict=True)
    cells = {key: None if pd.isna(cell[0]) else cell for key, cell in zip(keys, when, strict=True)}
    return {count: [cells[count, name] for name in _THRESHOLDS] for count in levels(one)}


def by_submissions(table: pd.DataFrame, metric: str, title: str = "") -> Panel:
    """A panel from rows laid out like `groupings.csv`."""
    rows, series = _rows(table, metric)
    return curves(rows, series, MEASURES[metric], title=title, bars=_RANGE)


def _by_scores(table: pd.DataFrame, metric: str, title: str) -> Panel:
    probed = table[table["submissions"] > 1]
    rows, series = _rows(probed.assign(submissions=_released(probed)), metric)
    across = "Scores released"
    return curves(
        rows, series, MEASURES[metric], title=title, across=across, static=False, bars=_RANGE
    )


def _rows(table: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, list[Series]]:
    counts = sorted(set(table["scores_returned"]))
    steps = [round(i * (_RAMP - 1) / max(len(counts) - 1, 1)) for i in range(len(counts))]
    series = [
        Series(counted(count, "score"), f"r{step + 1}", list(SHAPES)[step])
        for count, step in zip(counts, steps, strict=True)
    ]
    measure = MEASURES[metric]
    kept = ["submissions", "mean", "low", "high", "grouping_min", "grouping_max", "trials"]
    rows = table.reindex(columns=kept).rename(columns={"submissions": "at"})
    rows["text"] = [
        measure.text(mean, low, high).replace("(", "(95% interval ")
        + (f"; groupings range from {measure.interval(least, most)}" if most > least + 1e-9 else "")
        for _, mean, low, high, least, most, _ in rows.itertuples(index=False)
    ]
    rows.insert(0, "series", [counted(count, "score") for count in table["scores_returned"]])
    return rows, series


def _released(table: pd.DataFrame) -> "pd.Series[int]":
    return table["scores_returned"] * (table["submissions"] - 1)


def _closer_by_scores(table: pd.DataFrame) -> bool:
    """Whether the fewest and most scores differ less at equal scores than at equal submissions."""
    probed = table[table["submissions"] > 1].sort_values("submissions")
    counts = probed["scores_returned"]
    few, many = probed[counts == counts.min()], probed[counts == counts.max()]
    # The richest curve starts further right, and is compared where the two overlap.
    shared = many[_released(many) <= _released(few).max()]
    at_equal_scores = np.interp(np.log(_released(shared)), np.log(_released(few)), few["mean"])
    at_equal_budget = few["mean"].to_numpy()[: len(shared)]
    apart = [np.abs(shared["mean"] - other).mean() for other in (at_equal_scores, at_equal_budget)]
    return bool(apart[0] < apart[1])
