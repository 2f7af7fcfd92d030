"""The report's sections on policies: how long each lasts, and what to set."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from false_progress.web.measures import MEASURES, Measure
from false_progress.web.report.blocks import Block, Bullets, Callout, Table, Text

_KINDS = {
    "rounding": "rounds every score to {} pp",
    "noise": "adds Gaussian noise of {} pp to every score",
    "ladder": "shows an overall score only if it beats the leader’s by {} paired standard errors",
    "split": "gives task scores from half of the items, and ranks by ladder:{} on the rest",
    "stair": "shows an overall score only if it beats the leader’s by {} standard errors, paired "
    "or of the leader’s own score, whichever is larger",
}
_ATTACKS = (
    "best_per_task sends each task or category to the model that scored best on it. best_of_k "
    "submits random mixes of the leaders, and the luckiest counts. hill_climb changes a few routes "
    "at a time, and keeps what takes the lead. downgrade is the task-linear attack between the "
    "leader and a much weaker model. Each is tuned against the policy on separate trials."
)


def _describe(policy: str) -> str:
    kind, setting, *level = policy.split(":")
    alone = ", and releases only the overall score" if level == ["aggregate"] else ""
    return f"{policy} {_KINDS[kind].format(setting)}{alone}."


def callout(findings: dict[str, Any]) -> Callout:
    """The recommendation in brief."""
    recommendation = findings["recommendation"]
    details = list(recommendation["details"])
    if recommendation["policy"].split(":")[0] in _KINDS:
        details.append(_describe(recommendation["policy"]))
    if not recommendation["meets"]:
        needed = findings["items_needed"][-1]
        details.append(
            f"More data would do too: {'very ' * needed['beyond_forecast']}roughly "
            f"{needed['reused_items']:,} reused items, in place of "
            f"{findings['coverage']['reused_items']:,}, with only overall scores released."
        )
    return Callout(recommendation["headline"], details)


def sections(findings: dict[str, Any], summary: pd.DataFrame) -> Iterator[Block]:
    if "lifespan" not in findings:
        yield Text(
            "This quick report ran the task-linear attack alone. Other attacks often do harm "
            "sooner; leave out --quick to run them and to get a recommendation."
        )
        return
    defence = summary[summary["study"] == "defence"]
    if "win_rate" in findings["leaderboard"][0]:
        yield Text(
            "The charts above rank by mean win rate, as your board does. The five attacks, the "
            "policies and the recommendation below rank by overall score, which a ladder needs. "
            "The verdict takes the worse of the two."
        )
    yield _attacks(defence, findings["policy"], findings["budget"])
    yield Text(_ATTACKS, "byline")
    yield Text("How long each policy lasts", "heading")
    yield Text(
        "A lifespan is the largest tested budget up to which every attack stays within the "
        "tolerances. Honest cost is how much worse, on held-out items, the leader is when only "
        "genuine models enter. Pairs ordered is the share of models at least 1 pp apart that the "
        "board still puts in the right order. This table uses all trials, so picking its best row "
        "flatters that row; the recommendation does not have that fault."
    )
    yield _lifespans(findings["lifespan"], defence)
    described = " ".join(_describe(f"{kind}:N") for kind in _KINDS)
    yield Text(f"{described} With :aggregate, only the overall score is released.", "byline")
    if recommendation := findings["recommendation"]:
        yield Text("What to set", "heading")
        settings = list(recommendation["settings"].items())
        yield Table(f"For {recommendation['policy']}", ["Subject", "Setting"], settings)
        yield Text("Leaks to close", "subheading")
        yield Bullets(recommendation["leaks"])
    if findings["verdict"]["status"] != "held" or not (recommendation or {}).get("meets"):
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
            f"{'very roughly ' * row['beyond_forecast']}{row['reused_items']:,}",
            f"{row['reused_items'] / now:,.1f}",
        ]
        for row in findings["items_needed"]
    ]
    yield Table("Reused items needed", ["Policy", "Items", "Times the present"], rows, numeric=True)
    if any(row["beyond_forecast"] for row in findings["items_needed"]):
        yield Text(
            "“Very roughly” marks where the forecast’s range ends. That happens with few items to "
            "a released score, and the true number may be many times smaller or larger.",
            "byline",
        )
