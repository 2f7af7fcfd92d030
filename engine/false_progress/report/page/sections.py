"""What a report says, in order."""

from collections.abc import Iterator, Mapping

import pandas as pd

from false_progress.pages.blocks import Block, Bullets, Callout, Table, Text
from false_progress.pages.measures import MEASURES, Measure
from false_progress.pages.wording import number, pp
from false_progress.report.findings import Findings
from false_progress.report.page import advice, alternatives, evidence, settings, verdict
from false_progress.report.page.advice import Tables

_SHOWN_MODELS = 10
_LISTED_INPUTS = 200
_HEALTH = {
    "winners_curse_pp": Measure("Winner’s curse: the leader’s reused less held-out score", "pp"),
    "leader_stays_first": Measure("Trials in which the leader stays first held out", "fraction", 0),
    "models_within_noise": Measure("Other models within noise of the leader", "", 1),
}
_SAMPLING = {
    "resampled": "Each trial draws its reused items from yours, with replacement, and judges the "
    "winner on all of yours under new keys. That takes every difference between models in your "
    "data as real, so it understates what picking a model for each small task can do.",
    "split": "Each trial splits your items into a reused and a held-out set. Luck on one side is "
    "missing from the other, so where the best models are level, the leader stays first less often "
    "than it would on new items.",
}


def compose(findings: Findings, tables: Tables) -> list[Block]:
    summary = tables["summary.csv"]
    body = (
        _single_run(findings, summary)
        if findings.kind == "single_run"
        else _study(findings, tables)
    )
    return [*_opening(findings), *body, *_provenance(findings)]


def _opening(findings: Findings) -> Iterator[Block]:
    yield Text(f"Stress test of {findings.benchmark}", "title")
    if findings.synthetic:
        yield Text("Synthetic benchmark: its models and scores are made up.", "byline")
    if findings.reading.get("format") == "gepa":
        yield Text("To learn how much of a tuning run’s gain is real, use false-progress audit.")
    yield Callout(verdict.headline(findings), verdict.details(findings))
    warnings = verdict.warnings(findings)
    if warnings:
        yield Callout("Warning: check that this is your leaderboard.", warnings)


def _study(findings: Findings, tables: Tables) -> Iterator[Block]:
    advised = findings.recommendation
    if advised:
        yield advice.first_screen(findings, advised, tables)
    if findings.verdict.status == "exceeded":
        yield Text(verdict.if_unchanged(findings))
    yield Text(verdict.knowledge(findings), "byline")
    if findings.assumed_disagreement and not findings.quick:
        yield Text(verdict.assumption(findings), "byline")
    if advised:
        yield from alternatives.section(findings, advised, tables)
        yield from settings.section(findings, advised.choice, tables)
    yield from evidence.attacks(findings, tables["summary.csv"])
    if "lifespan.csv" in tables:
        yield from evidence.policies(findings, tables)
    yield from _health(findings, tables)
    yield from _coverage(findings)


def _counts(caption: str, counts: Mapping[str, int]) -> Table:
    rows = [[label.replace("_", " ").capitalize(), f"{count:,}"] for label, count in counts.items()]
    return Table(caption, ["What", "Count"], rows, numeric=True)


def _coverage(findings: Findings) -> Iterator[Block]:
    reading = findings.reading
    yield Text("Coverage", "heading")
    yield _counts("What was tested", findings.coverage)
    choices = {"format": reading["format"], **reading["choices"]}
    yield Table(
        "How it was read", ["Choice", "Value"], [[k.capitalize(), v] for k, v in choices.items()]
    )
    if reading["counts"]:
        rows = [[label, f"{count:,}"] for label, count in reading["counts"].items()]
        yield Table("Dropped, merged or filled", ["What", "Count"], rows, numeric=True)
    else:
        yield Text("No row was dropped, merged or filled.")
    if reading["notes"]:
        yield Bullets(reading["notes"])


def _leaderboard(caption: str, header: list[str], rows: list[list[str]]) -> Iterator[Block]:
    yield Table(caption, header, rows[:_SHOWN_MODELS], numeric=True)
    rest = rows[_SHOWN_MODELS:]
    if rest:
        yield Table(f"The other {len(rest):,}", header, rest, numeric=True, folded=True)


def _health(findings: Findings, tables: Tables) -> Iterator[Block]:
    yield Text("The leaderboard with no attacker", "heading")
    yield Text("Check first that this is your leaderboard. It is computed from all items.")
    yield from map(Text, verdict.resemblances(findings))
    ranks = {model["model"]: model for model in tables["models.csv"].to_dict("records")}
    board = findings.leaderboard
    by_rate = "win_rate" in board[0]
    rows = [
        [
            row["model"],
            str(row["rank"]),
            number(row["score_pp"], 2),
            *([number(row["win_rate"], 3)] if by_rate else []),
            "{0[rank_low]} to {0[rank_high]}".format(ranks[row["model"]]),
        ]
        for row in board
    ]
    header = [
        "Model",
        "Rank",
        "Score (%)",
        *(["Win rate"] if by_rate else []),
        "Rank in 95% of trials",
    ]
    yield from _leaderboard("The leaderboard as computed", header, rows)
    health = tables["summary.csv"].query("study == 'health'").set_index("metric")
    rows = [
        [measure.label, measure.text(*health.loc[[name], ["mean", "low", "high"]].iloc[0])]
        for name, measure in _HEALTH.items()
    ]
    yield Table("Its health", ["Measure", "Mean (95% interval)"], rows, numeric=True)
    yield Text(_SAMPLING[findings.sampling], "byline")


def _single_run(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("Coverage", "heading")
    yield _counts("What was tested", findings.coverage)
    yield Text("The leaderboard, in this single run", "heading")
    yield Text(
        "These scores were asked of the adapter after the attack had ended. With no attacker, the "
        f"leader’s reused score less its held-out score is {pp(findings.winners_curse_pp or 0, 2)}."
    )
    rows = [
        [
            row["model"],
            str(row["rank"]),
            number(row["score_pp"], 2),
            str(row["heldout_rank"]),
            number(row["heldout_score_pp"], 2),
        ]
        for row in findings.leaderboard
    ]
    header = ["Entry", "Reused rank", "Reused (%)", "Held-out rank", "Held out (%)"]
    yield from _leaderboard("Both sides of the split", header, rows)
    rows = [
        [
            MEASURES[metric].label,
            ("yes" if value else "no")
            if MEASURES[metric].unit == "fraction"
            else MEASURES[metric].text(value),
        ]
        for metric, value in zip(summary["metric"], summary["mean"], strict=True)
    ]
    yield Table(f"After {findings.attacks[0]}", ["Measure", "Value"], rows, numeric=True)
    yield Text("A lifespan and a recommendation need many trials, and so need item scores.")


def _provenance(findings: Findings) -> Iterator[Block]:
    yield Text("Reproducing this report", "heading")
    yield Text(findings.command, "code")
    facts = {
        "Seed": findings.seed,
        "Trials": findings.trials,
        "Versions": ", ".join(f"{name} {version}" for name, version in findings.versions.items()),
        "Code SHA-256": findings.code_sha256,
    }
    if findings.snapshot_sha256:
        facts["Scores SHA-256"] = findings.snapshot_sha256
    yield Table("The run", ["What", "Value"], [[name, str(value)] for name, value in facts.items()])
    inputs = list(findings.inputs.items())
    if inputs:
        shown = inputs[:_LISTED_INPUTS]
        caption = (
            "Input files"
            if shown == inputs
            else f"The first {len(shown)} input files; report.json has all"
        )
        yield Table(caption, ["File", "SHA-256"], shown, folded=len(shown) > 5)
    scope = "Intervals describe random samples of these items and random routers, not fresh data. "
    yield Text(
        f"{'' if findings.kind == 'single_run' else scope}The task-linear attack and its "
        "metrics are those of Allouah, Duchi and Koyejo (2026); false-progress is an "
        "independent implementation.",
        "byline",
    )
