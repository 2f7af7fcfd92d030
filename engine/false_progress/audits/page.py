"""An audit in plain words. A finding is a resemblance, and is never worded as an accusation."""

from collections.abc import Iterator

import pandas as pd

from false_progress.audits.findings import ABOVE, BELOW, AuditFindings, Derived, steps
from false_progress.audits.luck import LEAST_GAIN_PP
from false_progress.pages.blocks import Block, Bullets, Callout, Table, Text
from false_progress.pages.measures import Measure
from false_progress.pages.wording import listing, number, pp
from false_progress.plumbing.text import counted

QUESTIONS = {
    "luck": "How much of the gain is real?",
    "fresh": "Did the gain carry over to fresh items?",
    "records": "Which records were more than noise?",
    "derived": "Is an entry made of other entries?",
}
OTHER_CAUSES = (
    "This is a resemblance, not proof of anything. The same system entered twice, a declared "
    "ensemble, shared cached answers or a fault in the export would look the same."
)
_UNSEEN = (
    "This allows only for picking the best of the entries given. It cannot see fitting to these "
    "items, or variants that were tried and not given. Either would make the real gain smaller."
)
_GAIN = Measure("", "pp", 1)
_NAMED, _UNFOLDED, _LISTED = 5, 10, 200


def resemblance(one: Derived) -> str:
    """What was seen."""
    but = f" but {one.unexplained:,}" if one.unexplained else ""
    them = "it" if len(one.components) == 1 else "all of them"
    return (
        f"On every item{but}, {one.model} has the same score as {' or '.join(one.components)}. "
        f"Other entries that score about as well differ from {them} on about "
        f"{counted(round(one.expected), 'item')}."
    )


def _names(names: list[str], most: int = _NAMED) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return listing(names)


def _luck(findings: AuditFindings) -> list[str]:
    luck, entries = findings.luck, findings.entries
    near = [model for model in entries["model"][entries["near_winner"]] if model != luck.winner]
    rivals = "It is clearly ahead of every other entry."
    if near:
        rivals = f"These items cannot tell it from {_names(near)}."
    if luck.winner == luck.baseline:
        gain = (
            f"None: no entry beats the baseline, {luck.baseline}. About {pp(luck.luck_pp)} of its "
            f"own score is the luck of being the best of {findings.models:,}. To measure from "
            "another entry, name it with --baseline."
        )
        return [gain, rivals]
    verdict = "That is more than noise." if luck.low > 0 else "It may be no gain at all."
    gain = (
        f"The best entry, {luck.winner}, shows a gain of {pp(luck.gain_pp)} over the baseline, "
        f"{luck.baseline}. Being picked as the best of {findings.models:,} is worth about "
        f"{pp(luck.luck_pp)} by luck alone. The corrected gain is {pp(luck.corrected_gain_pp)}, "
        f"with a 95% interval from {_GAIN.interval(luck.low, luck.high)}. {verdict}"
    )
    return [gain, rivals, _UNSEEN]


def _unsealed(findings: AuditFindings) -> str:
    luck = findings.luck
    if luck.winner == luck.baseline:
        return "Skipped. Give scores on a second set of items with --fresh."
    return (
        f"Not known yet. Score {luck.baseline} and {luck.winner} once on about "
        f"{luck.sealed_items:,} sealed items, which played no part in the work so far, and give "
        "the scores with --fresh. That many would show a true gain of "
        f"{pp(max(luck.corrected_gain_pp, LEAST_GAIN_PP))} four times in five."
    )


def _standing_out(entries: pd.DataFrame) -> str:
    parts = []
    for label, how in ((BELOW, "worse"), (ABOVE, "better")):
        names = entries.loc[entries["finding"].str.endswith(label), "model"].tolist()
        if names:
            parts.append(f"{_names(names)} did {how} than the others’ scores predict")
    return "; ".join(parts) or "No entry stands out from the others"


def _fresh(findings: AuditFindings) -> list[str]:
    carried = findings.carried
    if carried is None:
        return [_unsealed(findings)]
    gain = (
        f"On {counted(findings.fresh_items or 0, 'fresh item')}, {carried.winner} gains "
        f"{_GAIN.text(carried.fresh_gain_pp, carried.low, carried.high)} over {carried.baseline}, "
        f"where the first set showed {pp(carried.gain_pp)}."
    )
    if carried.gain_pp > 0:
        share = carried.fresh_gain_pp / carried.gain_pp
        amount = f"about {share:.0%}"
        if not 0 < share < 1:
            amount = "all" if share > 0 else "none"
        gain += f" So {amount} of the gain carried over"
        gain += ", though it may be no gain at all." if carried.low <= 0 < share else "."
    if findings.luck.winner not in (carried.winner, carried.baseline, findings.luck.baseline):
        gain += f" The best entry, {findings.luck.winner}, has no fresh scores."
    if findings.luck.baseline != carried.baseline:
        gain += f" The baseline, {findings.luck.baseline}, has no fresh scores."
    both = findings.entries.dropna(subset="drop_pp")
    if both["off_line_pp"].isna().all():
        return [gain]
    drop = both["drop_pp"]
    shift = (
        f"The {len(both):,} entries with fresh scores do {pp(abs(drop.mean()))} "
        f"{'worse' if drop.mean() >= 0 else 'better'} there on average (drops run from "
        f"{number(drop.min(), 1)} to {pp(drop.max())})"
    )
    ranks = both[["score_pp", "fresh_score_pp"]].corr("spearman").to_numpy().item(0, 1)
    if pd.notna(ranks):
        shift += f", and the two orders have a rank correlation of {number(ranks, 3)}"
    return [gain, f"{shift}. {_standing_out(both)}."]


def _records(records: pd.DataFrame | None) -> list[str]:
    if records is None:
        return [
            "Skipped, since the entries have no dates. Give a file of model and date with --dates, "
            "or add --in-order if they were made in the order in which you gave them."
        ]
    if len(records) == 1:
        return ["No entry beat the first."]
    last, clear = records.iloc[-1], records["model"][records["step_clear"]].tolist()
    each = (
        f"Of {counted(len(records) - 1, 'record')} after the first entry, {len(clear) or 'none'} "
        "beat the one before by more than noise"
    )
    each += f": {_names(clear, _UNFOLDED)}." if clear else "."
    name, period = "year_gain", f"Over the year to {last['date']}, all steps together"
    if pd.isna(last["year_gain_pp"]):
        name, period = "rise", f"Since {records['model'].iloc[0]}, all steps together"
    gain = _GAIN.text(last[f"{name}_pp"], last[f"{name}_low"], last[f"{name}_high"])
    if last[f"{name}_clear"]:
        verdict = "That is more than noise, though it does not allow for luck."
    elif last[f"{name}_low"] > 0:
        verdict = "A sign test cannot tell that from noise."
    else:
        verdict = "That is within noise."
    return [each, f"{period} raised the record by {gain}. {verdict}"]


def _derived(findings: AuditFindings) -> list[str]:
    if findings.models < 3:
        return ["Skipped, since it takes at least three entries to tell how alike two usually are."]
    if not findings.derived:
        return [f"None of the {findings.models:,} entries resembles a copy or a router of others."]
    names = [f"{one.model} (like a {one.kind})" for one in findings.derived]
    found = f"{len(names):,} resemble" if len(names) > 1 else "one resembles"
    return [f"Of {findings.models:,} entries, {found} others: {_names(names)}.", OTHER_CAUSES]


def answers(findings: AuditFindings) -> dict[str, list[str]]:
    """The paragraphs of each."""
    return {
        "luck": _luck(findings),
        "fresh": _fresh(findings),
        "records": _records(findings.records),
        "derived": _derived(findings),
    }


def blocks(findings: AuditFindings) -> Iterator[Block]:
    from false_progress.audits import figures  # Slow to import.

    entries, records = findings.entries, findings.records
    yield Text(f"Audit of {findings.benchmark}: how much of the gain is real?", "title")
    sizes = f"{counted(findings.models, 'entry')} on {counted(findings.items, 'item')}"
    yield Text(f"{sizes}. Differences are in percentage points (pp).", "byline")
    if findings.warnings:
        yield Callout("Warning: check that these are your scores.", findings.warnings)
    for key, paragraphs in answers(findings).items():
        yield Callout(QUESTIONS[key], paragraphs)
    if findings.notes:
        yield Bullets(findings.notes)
    yield Text("The best entries", "heading")
    if findings.luck.winner != findings.luck.baseline:
        yield figures.gain_figure(findings.luck, findings.carried)
    yield from _leader_blocks(entries)
    if findings.carried and entries["off_line_pp"].notna().any():
        both = entries.dropna(subset="drop_pp")
        yield Text(f"On {counted(findings.fresh_items or 0, 'fresh item')}", "heading")
        yield figures.fresh_figure(both, _standing_out(both))
        yield Text(
            "A drop that all entries share is a difference between the two sets, and is no sign of "
            "overfitting; nor could this show a fitting that all entries share. An entry far below "
            "the line may be fitted to the board’s items. It may also be weak on what the fresh "
            "set stresses, or have been run differently."
        )
    if records is not None and len(records) > 1:
        yield Text("The record", "heading")
        yield from figures.record_figures(records)
        yield from _record_blocks(records)
    yield from _derived_blocks(findings)
    used = [*findings.inputs.items(), *findings.versions.items()]
    yield Table("Inputs and versions", ["What", "SHA-256 or version"], used, folded=True)


def _leader_blocks(entries: pd.DataFrame) -> Iterator[Block]:
    shown = entries.head(min(max(int(entries["near_winner"].sum()), _NAMED), _LISTED))
    rows = []
    for row in shown.to_dict("records"):
        ends = dict.fromkeys([f"{row['rank_low']:,}", f"{row['rank_high']:,}"])
        rows.append([row["model"], f"{row['score_pp']:.1f}%", " to ".join(ends)])
    header = ["Entry", "Score", "Could be in place"]
    caption = f"The places that the best {len(rows)} could hold"
    yield Table(caption, header, rows, numeric=True, folded=len(rows) > _UNFOLDED)
    yield Text(
        "The places come from comparing every two entries item by item, and hold together at 95%. "
        "The file entries.csv has them for all."
    )


def _record_blocks(records: pd.DataFrame) -> Iterator[Block]:
    rows = [
        [row["model"], verdict, _GAIN.text(row["step_pp"], row["step_low"], row["step_high"])]
        for row, verdict in zip(records.to_dict("records"), steps(records), strict=True)
    ]
    header = ["Entry", "Its step was", "Step over the record before"]
    yield Table("Each record", header, rows[1:], numeric=True, folded=len(rows) > _UNFOLDED)
    yield Text(
        "A step within noise may still be real: these items are too few to tell. These intervals "
        "do not allow for a record being the luckiest of many entries, as the corrected gain does."
    )


def _derived_blocks(findings: AuditFindings) -> Iterator[Block]:
    yield Text("Entries that resemble others", "heading")
    if findings.derived:
        yield Bullets([f"Like a {one.kind}. {resemblance(one)}" for one in findings.derived])
    yield Text(
        "Each entry was compared with sets of up to four others, none of them known to be later. "
        "Where two alike entries have no order, the scores cannot say which came first. "
        "A router is an entry that hands each item to one of several models. The check finds most "
        "that replay the stored results of two. It often misses one that uses more or reruns its "
        "models, and it is weak below a few hundred items."
    )
