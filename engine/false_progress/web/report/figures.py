"""The report's charts."""

import pandas as pd

from false_progress.web.charts.curves import curves
from false_progress.web.charts.panel import Series
from false_progress.web.figure import Figure
from false_progress.web.measures import MEASURES

_SERIES = {
    "top5": Series("top5 endpoints", "c1"),
    "ranked5": Series("ranked5 endpoints", "c2", "square"),
    "none": Series("No attack", "muted", dashed=True),
}
_QUESTIONS = {
    "selection_loss_pp": "How much worse the winner does on held-out items than the genuine winner",
    "inflation_pp": "How much more the winning score overstates than the genuine winner’s does",
    "false_winner": "How often the router is first on the reused items, but not held out",
}


def by_budget(summary: pd.DataFrame, metric: str) -> Figure:
    """One harm of the task-linear attack, beside no attack and static routing."""
    rows = summary[(summary["study"] == "main") & (summary["metric"] == metric)]
    rows = rows[(rows["attack"] != "none") | (rows["endpoints"] == "ranked5")]
    kind = rows["endpoints"].where(rows["attack"] != "none", "none")
    rows = rows.assign(series=[_SERIES[name].name for name in kind], at=rows["submissions"])
    last = rows[rows["at"] == rows["at"].max()].nlargest(1, "mean").iloc[0]
    measure = MEASURES[metric]
    panel = curves(
        rows[["series", "at", "mean", "low", "high"]],
        list(_SERIES.values()),
        measure,
        domain=(0, 1) if measure.unit == "fraction" else None,
    )
    return Figure(
        name=metric.removesuffix("_pp").replace("_", "-"),
        title=f"{measure.label}: {measure.text(last['mean'])} at a budget of {last['at']:,}, "
        f"with {last['series']}",
        subtitle=_QUESTIONS[metric],
        panels=[panel],
        caption="Means over eligible trials, with 95% intervals. Budget 1 is static routing, a "
        "control that uses no feedback of its own.",
    )
