"""The measurements behind a report's verdict and advice."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from false_progress.pages.blocks import Block, Table, Text
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import pp
from false_progress.report.findings import Findings
from false_progress.report.page import figures
from false_progress.report.page.advice import Tables
from false_progress.report.verdict import figures as harm_figures
from false_progress.studies.lifespan import Tolerances

_HARMS = ["selection_loss_pp", "inflation_pp"]


def _cells(rows: pd.DataFrame) -> list[str]:
    """Both harms, with their intervals."""
    ordered = rows.set_index("metric").loc[_HARMS, ["mean", "low", "high"]]
    return [MEASURES[str(metric)].text(*row) for metric, row in ordered.iterrows()]


def attacks(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("Under attack", "heading")
    yield Text(
        f"The present policy is {findings.policy}. {findings.descriptions[findings.policy]} "
        "Selection loss is how much worse the attacked board’s winner does on held-out items, "
        "which give no feedback, than the genuine winner. Inflation is how much more its score "
        "overstates. Both are in percentage points (pp)."
    )
    rows = harm_figures(summary, findings.policy, Tolerances(**findings.tolerances))
    for harm in findings.verdict.worst:
        yield figures.harm_by_budget(findings, rows, harm)
    if findings.quick:
        yield Text(
            "This quick report ran one attack, task_linear. Others often do harm sooner; leave out "
            "--quick to run them and to get a recommendation."
        )
        return
    last = rows[rows["submissions"] == findings.budget].groupby("attack", sort=False)
    cells = [[str(attack), *_cells(own)] for attack, own in last]
    header = ["Attack", *(MEASURES[metric].label for metric in _HARMS)]
    yield Table(f"Every attack at a budget of {findings.budget:,}", header, cells, numeric=True)
    described = [[row[0], findings.descriptions[row[0]]] for row in cells]
    yield Table("What each attack does", ["Attack", "It"], described, folded=True)
    if "win_rate" in findings.leaderboard[0]:
        yield Text(
            "Your board ranks by mean win rate. The attacks rank by overall score; task_linear "
            "also runs under win rates, and its worse figure is shown."
        )


def _record(row: Mapping[Any, Any]) -> list[str]:
    return [
        row["policy"],
        f"at least {row['lifespan']:,}" if row["at_least"] else f"{row['lifespan']:,}",
        "" if row["at_least"] else str(row["limited_by"]),
        f"{row['honest_cost_pp']:z.2f} ({row['honest_cost_high']:z.2f})",
        Measure("", "fraction", 0).text(row["pairs_ordered"]),
    ]


def policies(findings: Findings, tables: Tables) -> Iterator[Block]:
    table = tables["lifespan.csv"]
    yield Text("How long each policy lasts", "heading")
    yield Text(
        "A lifespan is the largest tested budget up to which every attack stays within your "
        "limits. Honest cost is how much worse the final winner is when only genuine models enter; "
        f"your limit is {pp(findings.tolerances['honest_cost_pp'], 2)}. Pairs ordered is the share "
        "of models at least 1 pp apart that the board puts in the right order."
    )
    header = ["Policy", "Lifespan", "Set by", "Honest cost, pp (upper end)", "Pairs ordered"]
    yield Table("Policies", header, list(map(_record, table.to_dict("records"))), numeric=True)
    described = [[name, findings.descriptions[name]] for name in table["policy"]]
    yield Table("What each policy does", ["Policy", "The board"], described, folded=True)
    if "designs.csv" in tables:
        yield from _designs(findings, tables)


def _designs(findings: Findings, tables: Tables) -> Iterator[Block]:
    size = findings.recommendation.size if findings.recommendation else None
    if size:
        yield Text(
            f"The number of fresh items is calculated from how much near rivals disagree: here a "
            f"variance of {size.disagreement:.3f} an item, which gives {size.calculated:,}. Each "
            "design is then attacked, and enlarged if it nears a limit. At the close, the "
            f"attacker runs all {findings.finalists:,} teams."
        )
    summary = tables["summary.csv"]
    rows = summary[summary["metric"].isin(_HARMS) & (summary["submissions"] == findings.budget)]
    cells = []
    for study, who in (("first_look", "champion"), ("first_close", "winner")):
        for policy, own in rows[rows["study"] == study].groupby("policy", sort=False):
            worst = own.loc[own.groupby("metric")["high"].idxmax()]
            cells.append([f"{policy}, its {who}", *_cells(worst)])
    header = ["Design", *(MEASURES[metric].label for metric in _HARMS)]
    caption = f"Each size tried, under its worst attack at a budget of {findings.budget:,}"
    yield Table(caption, header, cells, numeric=True)
