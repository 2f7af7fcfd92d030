"""From readings to chart rows, and the phrases that captions share."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from false_progress.pages.charts.curves import curves
from false_progress.pages.charts.intervals import intervals
from false_progress.pages.charts.panel import Panel, Series, extent
from false_progress.pages.measures import Measure
from false_progress.site.results import Estimate, SnapshotResults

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


def by_snapshot(groups: Lines, measure: Measure, **options: Any) -> Panel:
    """A row for each snapshot, with the options of `intervals`."""
    rows = [
        (series.name, one.snapshot.title, one.mean, one.low, one.high, one.trials)
        for series, readings in groups.items()
        for one in readings
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return intervals(table, list(groups), measure, across="Snapshot", **options)


def plot(lines: Lines, measure: Measure, **options: Any) -> Panel:
    """With the options of `curves`."""
    return curves(curve_rows(lines), list(lines), measure, **options)


def multiples(
    lines: Mapping[SnapshotResults, Lines], measure: Measure, *, shared: bool = True
) -> list[Panel]:
    """A panel of curves for each snapshot, on one scale if `shared`."""
    domain = extent(*map(curve_rows, lines.values())) if shared else None
    return [plot(own, measure, title=one.title, domain=domain) for one, own in lines.items()]


def own(snapshot: SnapshotResults, name: str) -> Series:
    """A series in the snapshot's colour."""
    return Series(name, snapshot.series.colour)


def beside(name: str, *, second: bool = False) -> Series:
    """A series to compare it with."""
    if second:
        return Series(name, "ink", "diamond", dotted=True)
    return Series(name, "faint", "square", dashed=True)
