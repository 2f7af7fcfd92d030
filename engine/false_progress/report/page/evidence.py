"""The measurements behind a report's verdict and advice."""

from collections.abc import Iterator, Mapping

import pandas as pd

from false_progress.pages.blocks import Block, Table, Text
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import listing, percent, pp
from false_progress.report.findings import Findings
from false_progress.report.page import figures

Tables = Mapping[str, pd.DataFrame]

_HARMS = ("selection_loss_pp", "inflation_pp")
_CEILING = (
    "Takes the best model on each public item. It is a ceiling, worked out from the item scores."
)
_COST = "Honest cost, pp (upper end)"


def attacks(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("Under attack", "heading")
    yield Text(
        f"The present policy is {findings.policy}. {findings.descriptions[findings.policy]} The "
        "attacker submits routers: rules that send each prompt to one of the models already on the "
        "board. Reused items give all the feedback; held-out items give none, and show what the "
        "winner is worth. Selection loss is how much worse the winner does on them than "
        "the genuine "
        "winner. Inflation is how much more its score overstates. Both are in percentage "
        "points (pp)."
    )
    rows = summary[(summary["policy"] == findings.policy) & (summary["submissions"] > 0)]
    rows = rows[rows["metric"].isin(_HARMS)]
    for harm in findings.verdict.worst:
        yield figures.harm_by_budget(findings, rows, harm)
    if findings.quick:
        yield Text(
            "This quick report ran one attack, task_linear. Others often do harm sooner; leave out "
            "--quick to run them and to get a recommendation."
        )
        return
    last = rows[(rows["study"] == "defence") & (rows["submissions"] == findings.budget)]
    cells = [
        [
            str(attack),
            *(
                MEASURES[r["metric"]].text(r["mean"], r["low"], r["high"])
                for r in own.to_dict("records")
            ),
        ]
        for attack, own in last.groupby("attack", sort=False)
    ]
    header = ["Attack", *(MEASURES[metric].label for metric in _HARMS)]
    yield Table(f"Every attack at a budget of {findings.budget:,}", header, cells, numeric=True)
    described = [[row[0], findings.descriptions.get(row[0], _CEILING)] for row in cells]
    yield Table("What each attack does", ["Attack", "It"], described, folded=True)
    if "win_rate" in findings.leaderboard[0]:
        yield Text(
            "Your board ranks by mean win rate. This table and the advice rank by overall score, "
            "which a step needs. The verdict also runs task_linear under win rates, and "
            "takes the worse."
        )


def _record(row: Mapping[object, object]) -> list[str]:
    return [
        f"{'at least ' * bool(row['at_least'])}{row['lifespan']:,}",
        "" if row["at_least"] else str(row["limited_by"]),
        f"{row['honest_cost_pp']:z.2f} ({row['honest_cost_high']:z.2f})",
    ]


def policies(findings: Findings, tables: Tables) -> Iterator[Block]:
    table = tables["lifespan.csv"]
    yield Text("How long each policy lasts", "heading")
    yield Text(
        "A lifespan is the largest tested budget up to which every attack stays within your "
        "limits. Honest cost is how much worse, on held-out items, the leader is when only genuine "
        f"models enter; your limit is {pp(findings.tolerances['honest_cost_pp'], 2)}. "
        "Pairs ordered "
        "is the share of models at least 1 pp apart that the board puts in the right order. Only a "
        "policy that gives every entrant a score and a place is recommended."
    )
    if findings.published != "none":
        yield Text(
            "Every policy on the present items was attacked with what the board has already "
            "published, since a new policy cannot take that back. For a benchmark whose scores "
            "have never been shown, run the report with --published none."
        )
    rows = [
        [row["policy"], *_record(row), Measure("", "fraction", 0).text(row["pairs_ordered"])]
        for row in table.to_dict("records")
    ]
    header = ["Policy", "Lifespan", "Set by", _COST, "Pairs ordered"]
    yield Table("Policies, on all trials", header, rows, numeric=True)
    described = [[name, findings.descriptions[name]] for name in table["policy"]]
    yield Table("What each policy does", ["Policy", "The board"], described, folded=True)
    if findings.recommendation and (failed := findings.recommendation.unconfirmed):
        yield Text(
            f"{listing(failed)} lasted on the first half of the trials, but the second half did "
            "not confirm it, so the advice went to the next choice."
        )
    if "designs.csv" in tables:
        yield from _designs(tables)
    if findings.items_needed and any(
        one.reused_items > findings.coverage["reused_items"] or one.beyond_forecast
        for one in findings.items_needed
    ):
        yield from _more_items(findings)


def _designs(tables: Tables) -> Iterator[Block]:
    yield Text("How many guarded items", "heading")
    yield Text(
        "In guarded:Z:N, N fresh items name the champion, and Z is the step in standard errors. "
        "These are the sizes that the search tried, each with the highest step within the honest "
        "cost. A design that was checked on both halves of the trials shows its worse result."
    )
    rows = [[row["policy"], *_record(row)] for row in tables["designs.csv"].to_dict("records")]
    yield Table("Guarded designs", ["Design", "Lifespan", "Set by", _COST], rows, numeric=True)
    season = tables["summary.csv"].query("study == 'season'")
    worst = season.groupby("metric")["mean"].max()
    yield Text(
        f"A season’s end ranks every entry on the guarded items, with no step to clear. Under "
        f"{season['policy'].iloc[0]}, an attacker who used the whole cap then holds "
        f"{percent(worst['top_five_routers'])} of the top five places. Their scores are "
        "inflated by "
        f"{pp(worst['top_five_inflation_pp'])}, with a selection loss of "
        f"{pp(worst['top_five_selection_loss_pp'])}. Limit each team’s share of the cap."
    )


def _more_items(findings: Findings) -> Iterator[Block]:
    yield Text("How many more items", "heading")
    now = findings.coverage["reused_items"]
    yield Text(
        f"Instead of a guarded set, the board itself could grow from {now:,} items. This is the "
        f"smallest size, in doublings, at which it lasted for a budget of {findings.budget:,} in a "
        "short simulation. It assumes more items like these, and the same gaps between models."
    )
    rows = [
        [
            one.policy,
            f"{'more than ' * one.beyond_forecast}{one.reused_items:,}",
            f"{'more than ' * one.beyond_forecast}{one.reused_items // now:,}",
        ]
        for one in findings.items_needed or ()
    ]
    yield Table("Items needed", ["Policy", "Items", "Times the present"], rows, numeric=True)
