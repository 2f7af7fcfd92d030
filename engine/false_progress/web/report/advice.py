"""The report's sections on policies: how long each lasts, and what to set."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from false_progress.web.measures import MEASURES, Measure
from false_progress.web.report.blocks import Block, Bullets, Table, Text

_KINDS = {
    "rounding": "rounding:S rounds every score to S pp",
    "noise": "noise:S adds Gaussian noise of S pp",
    "ladder": "ladder:Z shows a score only if it beats the leader by Z paired standard errors",
    "split": "split:Z gives task scores from half the items, and ranks by a ladder on the rest",
    "stair": "stair:Z is a ladder whose step is at least Z standard errors of the leader’s score",
}


def sections(findings: dict[str, Any], summary: pd.DataFrame) -> Iterator[Block]:
    if "lifespan" not in findings:
        yield Text(
            "This quick report ran the task-linear attack alone. Other attacks often do harm "
            "sooner; leave out --quick to run them and to get a recommendation."
        )
        return
    defence = summary[summary["study"] == "defence"]
    yield _attacks(defence, findings["policy"], findings["budget"])
    yield Text("How long each policy lasts", "heading")
    yield Text(
        "A lifespan is the largest tested budget up to which every attack stays within the "
        "tolerances. Honest cost is how much worse, on held-out items, the leader is when only "
        "genuine models enter. Pairs ordered is the share of models at least 1 pp apart that the "
        "board still puts in the right order. This table uses all trials, so picking its best row "
        "flatters that row; the recommendation does not have that fault."
    )
    yield _lifespans(findings["lifespan"], defence)
    kinds = {row["policy"].split(":")[0] for row in findings["lifespan"]}
    described = [text for kind, text in _KINDS.items() if kind in kinds]
    yield Text(
        "; ".join(described) + ". With :aggregate, only the overall score is released.", "byline"
    )
    if recommendation := findings["recommendation"]:
        yield Text("What to set", "heading")
        settings = list(recommendation["settings"].items())
        yield Table(f"For {recommendation['policy']}", ["Subject", "Setting"], settings)
        yield Text("Leaks to close", "subheading")
        yield Bullets(recommendation["leaks"])
    if findings["verdict"]["status"] != "held":
        yield from _more_data(findings)


def _attacks(defence: pd.DataFrame, policy: str, budget: int) -> Table:
    rows = defence[(defence["policy"] == policy) & (defence["submissions"] == budget)]
    metrics = ("selection_loss_pp", "inflation_pp")
    cells: dict[str, list[str]] = {}
    for row in rows[rows["metric"].isin(metrics)].to_dict("records"):
        text = MEASURES[row["metric"]].text(row["mean"], row["low"], row["high"])
        cells.setdefault(row["attack"], [row["attack"]]).append(text)
    header = ["Attack", *(MEASURES[metric].label for metric in metrics)]
    caption = f"Every attack at a budget of {budget:,}, when the board keeps each submission"
    return Table(caption, header, list(cells.values()), numeric=True)


def _lifespans(lifespans: list[dict[str, Any]], defence: pd.DataFrame) -> Table:
    ordered = defence[defence["metric"] == "pairs_ordered"].set_index("policy")["mean"]
    rows = [
        [
            row["policy"],
            f"{'at least ' * row['at_least']}{row['lifespan']:,}",
            row["limited_by"] or "",
            f"{row['honest_cost_pp']:z.2f} ({row['honest_cost_high']:z.2f})",
            Measure("", "fraction", 0).text(ordered.get(row["policy"], math.nan)),
        ]
        for row in lifespans
    ]
    header = ["Policy", "Lifespan", "Set by", "Honest cost, pp (upper end)", "Pairs ordered"]
    return Table("Policies, from the most informative to the least", header, rows, numeric=True)


def _more_data(findings: dict[str, Any]) -> Iterator[Block]:
    yield Text("How much more data would do", "heading")
    now = findings["coverage"]["reused_items"]
    yield Text(
        f"A trial has {now:,} reused items. Plain feedback costs honest entrants nothing; this is "
        f"roughly how many it would need to last for a budget of {findings['budget']:,}. "
        "It is a forecast for further items like these, not a measurement."
    )
    rows = [
        [
            row["policy"],
            f"{'at least ' * row['at_least']}{row['reused_items']:,}",
            f"{row['reused_items'] / now:,.1f}",
        ]
        for row in findings["items_needed"]
    ]
    yield Table("Reused items needed", ["Policy", "Items", "Times the present"], rows, numeric=True)
