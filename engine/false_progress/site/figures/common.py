"""From readings to chart rows, and the phrases that captions share."""

from collections.abc import Iterable, Mapping

import pandas as pd

from false_progress.pages.charts.curves import curves
from false_progress.pages.charts.intervals import intervals
from false_progress.pages.charts.panel import Panel, Series, extent
from false_progress.pages.measures import MEASURES, Measure
from false_progress.site.results import Estimate, Estimates, Results, SnapshotResults

BANDS = "Bands are 95% bootstrap intervals over trials."
WHISKERS = "Lines span 95% bootstrap intervals over trials."
STATIC = "The hollow point at 1 is the static router, a control that uses no probes."
SPLIT = "on boards a third of full size"
PAIR = f"The original attack, between two models chosen by the top5 rule, {SPLIT}."
RANKED_PAIR = PAIR.replace("top5", "ranked5")
RULES = {
    "top5": "Top five of the frontier",
    "frontier": "Whole frontier",
    "non_leading": "Non-leading models",
}
ALL_RULES = RULES | {"ranked5": "Five best-ranked"}
COLUMNS = ["series", "at", "mean", "low", "high", "trials"]

Lines = Mapping[Series, Iterable[Estimate]]


def curve_rows(lines: Lines) -> pd.DataFrame:
    """Rows for `curves`."""
    return pd.DataFrame(
        [
            (series.name, one.at, one.mean, one.low, one.high, one.trials)
            for series, readings in lines.items()
            for one in readings
        ],
        columns=COLUMNS,
    )


def snapshot_rows(readings: Estimates, series: str | None = None) -> pd.DataFrame:
    """Rows for `intervals`, one a snapshot. Each is its own series unless `series` is given."""
    return pd.DataFrame(
        [
            (series or title, title, one.mean, one.low, one.high, one.trials)
            for one in readings.members
            for title in [one.snapshot.title]
        ],
        columns=COLUMNS,
    )


def snapshot_bars(
    readings: Estimates,
    measure: Measure,
    title: str = "",
    domain: tuple[float, float] | None = None,
) -> Panel:
    """A bar for each snapshot, in its colour."""
    series = [one.snapshot.series for one in readings.members]
    rows = snapshot_rows(readings)
    return intervals(
        rows, series, measure, across="Snapshot", title=title, domain=domain, bars=True
    )


def all_curves(results: Results, metric: str, *, labelled: bool = True) -> Panel:
    """The main study's curve of every snapshot, in one plot."""
    lines = {one.series: one.curve(metric) for one in results}
    return curves(curve_rows(lines), list(lines), MEASURES[metric], labelled=labelled)


def multiples(
    lines: Mapping[SnapshotResults, Lines], measure: Measure, *, shared: bool = True
) -> list[Panel]:
    """A panel of curves for each snapshot, on one scale if `shared`."""
    rows = {one: curve_rows(own) for one, own in lines.items()}
    domain = extent(*rows.values()) if shared else None
    return [
        curves(rows[one], list(own), measure, title=one.title, domain=domain)
        for one, own in lines.items()
    ]


def own(snapshot: SnapshotResults, name: str) -> Series:
    """A series in the snapshot's colour."""
    return Series(name, snapshot.series.colour)


def beside(name: str, *, second: bool = False) -> Series:
    """A series to compare it with."""
    if second:
        return Series(name, "ink", "diamond", dotted=True)
    return Series(name, "faint", "square", dashed=True)
