"""The report's charts."""

import pandas as pd

from false_progress.pages.charts.curves import Curves
from false_progress.pages.charts.panel import Series, numbered
from false_progress.pages.figure import Figure
from false_progress.pages.measures import MEASURES
from false_progress.pages.wording import pp
from false_progress.report.findings import Findings, Harm
from false_progress.report.page.verdict import submissions

_QUESTIONS = {
    "selection_loss_pp": "How much worse the winner does on held-out items than the genuine winner",
    "inflation_pp": "How much more the winning score overstates than the genuine winner’s does",
}


def harm_by_budget(findings: Findings, rows: pd.DataFrame, worst: Harm) -> Figure:
    """One harm under every attack, with the worst in its title."""
    measure, limit = (
        MEASURES[worst.metric],
        findings.tolerances[worst.metric.removeprefix("selection_")],
    )
    rows = rows[rows["metric"] == worst.metric]
    names = list(rows["attack"].unique())
    rows = rows.assign(series=rows["attack"], at=rows["submissions"])
    series = [numbered(name, place) for place, name in enumerate(names)]
    level = pd.DataFrame(
        [{"series": "Your limit", "at": 0, "mean": limit, "place": "Every budget"}]
    )
    panel = Curves(
        pd.concat([rows[["series", "at", "mean", "low", "high", "trials"]], level]),
        [*series, Series("Your limit", "muted", dashed=True)],
        measure,
        static=False,
    )
    return Figure(
        name=worst.metric.removesuffix("_pp").replace("_", "-"),
        title=(
            f"{measure.label} reaches {pp(worst.mean)}, under {worst.attack} with "
            f"{submissions(worst.submissions)}"
        ),
        subtitle=_QUESTIONS[worst.metric],
        panels=[panel],
        caption="Means over trials, with 95% intervals. A budget fails when the upper end of any "
        "interval passes your limit.",
    )
