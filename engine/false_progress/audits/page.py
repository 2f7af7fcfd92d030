"""An audit in plain words. A finding is a resemblance, and is never worded as an accusation."""

from collections.abc import Iterator

import pandas as pd

from false_progress.audits.findings import ABOVE, BELOW, AuditFindings, Derived
from false_progress.pages.blocks import Block, Bullets, Callout, Table, Text
from false_progress.pages.measures import Measure
from false_progress.pages.wording import listing, number, pp
from false_progress.plumbing.text import counted

QUESTIONS = {
    "records": "Which records were more than noise?",
    "derived": "Is an entry made of other entries?",
    "fresh": "Did the gains carry to fresh items?",
}
OTHER_CAUSES = (
    "This is a resemblance, not proof of anything. The same system entered twice, a declared "
    "ensemble, shared cached answers or a fault in the export would look the same."
)
_GAIN = Measure("", "pp", 1)
_NAMED = 5


def resemblance(one: Derived) -> str:
    """What was seen."""
    but = f" but {one.unexplained:,}" * bool(one.unexplained)
    return (
        f"On every item{but}, {one.model} has the same score as {listing(one.components, 'or')}. "
        f"An entry with a similar score differs on about {number(one.expected)}."
    )


def _names(names: list[str]) -> str:
    more = [f"{len(names) - _NAMED:,} more"] * (len(names) > _NAMED)
    return listing(names[:_NAMED] + more)


def _records(records: pd.DataFrame | None) -> str:
    if records is None:
        return (
            "Skipped, since the entries have no dates. Give a file of model and date with --dates."
        )
    if len(records) == 1:
        return "No entry beat the first."
    last = records.iloc[-1]
    text = (
        f"Of {counted(len(records) - 1, 'record')} after the first entry, "
        f"{records['step_clear'].sum():,} beat the one before by more than noise."
    )
    if pd.isna(last["year_gain_pp"]):
        return f"{text} They span less than a year."
    gain = _GAIN.text(last["year_gain_pp"], last["year_gain_low"], last["year_gain_high"])
    verdict = "more than noise" if last["year_gain_clear"] else "within noise"
    return f"{text} The latest is {gain} above the record of a year before, which is {verdict}."


def _derived(findings: AuditFindings) -> str:
    if findings.models < 3:
        return "Skipped, since it takes at least three entries to tell how alike two usually are."
    if not findings.derived:
        return f"None of the {findings.models:,} entries resembles a copy or a router of others."
    return (
        f"Of {findings.models:,} entries, {len(findings.derived):,} resemble"
        f"{'s' * (len(findings.derived) == 1)} a copy or a router of others: "
        f"{_names([one.model for one in findings.derived])}."
    )


def _standing_out(entries: pd.DataFrame) -> str:
    parts = [
        f"{_names(names)} did {how} than the others’ scores predict"
        for label, how in ((BELOW, "worse"), (ABOVE, "better"))
        if (names := entries.loc[entries["finding"].str.endswith(label), "model"].tolist())
    ]
    return "; ".join(parts) or "No entry stands out from the others"


def _fresh(entries: pd.DataFrame) -> str:
    if "drop_pp" not in entries:
        return "Skipped. Give the same entries’ scores on a second set of items with --fresh."
    both = entries.dropna(subset="drop_pp")
    drop, orders = both["drop_pp"], both[["score_pp", "fresh_score_pp"]].corr("spearman")
    ranks = orders.to_numpy().item(0, 1)
    return (
        f"On the fresh items, the {len(both):,} entries score {pp(abs(drop.mean()))} "
        f"{'lower' if drop.mean() >= 0 else 'higher'} on average (drops run from "
        f"{number(drop.min(), 1)} to {pp(drop.max())})"
        + ("" if pd.isna(ranks) else f", and the two orders have a rank correlation of {ranks:.3f}")
        + f". {_standing_out(both)}."
    )


def answers(
    findings: AuditFindings, entries: pd.DataFrame, records: pd.DataFrame | None
) -> dict[str, str]:
    return {"records": _records(records), "derived": _derived(findings), "fresh": _fresh(entries)}


def blocks(
    findings: AuditFindings, entries: pd.DataFrame, records: pd.DataFrame | None
) -> Iterator[Block]:
    from false_progress.site.figures.progress import fresh_figure, record_figures  # Slow to import.

    yield Text(f"Audit of {findings.benchmark}: was the progress real?", "title")
    yield Text(
        f"{counted(findings.models, 'entry')} on {counted(findings.items, 'item')}.", "byline"
    )
    if findings.warnings:
        yield Callout("Warning: check that this is your leaderboard.", findings.warnings)
    for key, answer in answers(findings, entries, records).items():
        caution = [OTHER_CAUSES] * bool(key == "derived" and findings.derived)
        yield Callout(QUESTIONS[key], [answer, *caution])
    if findings.notes:
        yield Bullets(findings.notes)
    if records is not None and len(records) > 1:
        yield Text("The record", "heading")
        yield from record_figures(records)
        yield Text(
            "A step within noise may still be real: these items are too few to tell. The intervals "
            "do not allow for a record being the luckiest of many entries, which makes it a little "
            "too high, nor for an entry that was fitted to these items. Points are percentage "
            "points (pp)."
        )
    yield from _derived_blocks(findings)
    if "drop_pp" in entries:
        both = entries.dropna(subset="drop_pp")
        yield Text(f"On {counted(findings.fresh_items or 0, 'fresh item')}", "heading")
        yield fresh_figure(both, _standing_out(both))
        yield Text(
            "A drop that all entries share is a difference between the two sets, and is no sign of "
            "overfitting; nor could this show a fitting that all entries share. An entry far below "
            "the line may be fitted to the board’s items. It may also be weak on what the fresh "
            "set stresses, or have been run differently."
        )
    used = [*findings.inputs.items(), *findings.versions.items()]
    yield Table("Inputs and versions", ["What", "SHA-256 or version"], used, folded=True)


def _derived_blocks(findings: AuditFindings) -> Iterator[Block]:
    yield Text("Entries that resemble others", "heading")
    if findings.derived:
        rows = [
            [
                one.model,
                one.kind.capitalize(),
                "; ".join(f"{name} ({count:,})" for name, count in one.components.items()),
                f"{one.unexplained:,}, against {number(one.expected)}",
            ]
            for one in findings.derived
        ]
        header = ["Entry", "Resembles a", "Of (items that only it explains)", "Items unexplained"]
        yield Table("The evidence", header, rows)
        yield Text(
            "An item is unexplained if the entry’s score on it equals none of theirs. The second "
            "figure is the mean for other entries with a similar score."
            + " Without dates, the scores cannot say which of two alike entries came first."
            * (findings.dated < findings.models)
        )
    yield Text(
        "Each entry was compared with sets of up to four others, none of them known to be later. "
        "A router is an entry that hands each item to one of several models. The check finds one "
        "that replays stored results. It mostly misses one that reruns its models, uses more than "
        "four, or uses a model that is not on the board, and it is weak below a few hundred items."
    )
