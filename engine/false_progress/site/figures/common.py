"""From estimates to panels, and the phrases that captions share."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from false_progress.pages.charts.curves import Curves
from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Series, extent
from false_progress.pages.measures import MEASURES, Measure
from false_progress.site.results import Estimate, SnapshotResults

LOSS = "selection_loss_pp"
BANDS = "Bands are 95% bootstrap intervals over trials."
WHISKERS = "Lines span 95% bootstrap intervals over trials."
STATIC = "The hollow point at 1 is the static router, a control that uses no probes."
SPLIT = "on boards a third of full size"
PAIR = f"The original attack, between two models chosen by the top5 rule, {SPLIT}."
CURVES = f"{PAIR} {BANDS} {STATIC}"
RULES = {
    "top5": "Top five of the frontier",
    "frontier": "Whole frontier",
    "non_leading": "Non-leading models",
    "ranked5": "Five best-ranked",
}
COLUMNS = ["series", "at", "mean", "low", "high", "trials"]

Lines = Mapping[Series, Iterable[Estimate]]


def rows(lines: Lines, *, by_snapshot: bool = False) -> pd.DataFrame:
    cells = [
        (look.name, e.snapshot.title if by_snapshot else e.at, e.mean, e.low, e.high, e.trials)
        for look, estimates in lines.items()
        for e in estimates
    ]
    return pd.DataFrame(cells, columns=COLUMNS)


def plot(lines: Lines, measure: Measure, **options: Any) -> Curves:
    return Curves(rows(lines), list(lines), measure, **options)


def by_snapshot(groups: Lines, measure: Measure, **options: Any) -> Intervals:
    table = rows(groups, by_snapshot=True)
    return Intervals(table, list(groups), measure, across="Snapshot", **options)


def multiples(
    lines: Mapping[SnapshotResults, Lines], metric: str, *, shared: bool = False, **options: Any
) -> list[Curves]:
    """A panel of curves for each snapshot, on one scale if `shared`."""
    options["domain"] = extent(*map(rows, lines.values())) if shared else None
    return [plot(own, MEASURES[metric], title=one.title, **options) for one, own in lines.items()]


def own(snapshot: SnapshotResults, name: str) -> Series:
    """A series in the snapshot's colour."""
    return Series(name, snapshot.series.colour)


def dashed(name: str) -> Series:
    return Series(name, "faint", "square", dashed=True)


def dotted(name: str) -> Series:
    return Series(name, "ink", "diamond", dotted=True)


def by_level(one: SnapshotResults, metric: str) -> Lines:
    """The policy study's curves."""
    looks = {
        "task": own(one, "Task scores"),
        "category": dashed("Category scores"),
        "aggregate": dotted("One score"),
    }
    if one.facts["categories"] == one.facts["tasks"]:
        del looks["category"]
    return {look: one.curve(metric, "policy", policy=level) for level, look in looks.items()}
