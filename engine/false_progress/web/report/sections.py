"""What a report says, in order."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from false_progress.web.measures import MEASURES, Measure
from false_progress.web.report import advice, figures
from false_progress.web.report.blocks import Block, Bullets, Callout, Table, Text
from false_progress.web.wording import number, pp

Findings = dict[str, Any]

_SHOWN_MODELS = 12
_LISTED_INPUTS = 200
_POLICIES = {
    "task": "Each submission is told its score on every task",
    "category": "Each submission is told its score in every category",
    "aggregate": "Each submission is told its overall score alone",
}
_HEALTH = {
    "winners_curse_pp": Measure("Winner’s curse: the leader’s reused less held-out score", "pp"),
    "leader_stays_first": Measure("Trials in which the leader stays first held out", "fraction", 0),
    "models_within_noise": Measure("Other models within noise of the leader", "", 1),
}


def compose(findings: Findings) -> list[Block]:
    """From the content of `report.json`."""
    summary = pd.DataFrame(findings["summary"]).astype(
        dict.fromkeys(("mean", "low", "high"), float)
    )
    if findings["kind"] == "single_run":
        body = [*_single_run(findings, summary)]
    else:
        body = [
            *_coverage(findings),
            *_health(findings, summary),
            *_harm(findings, summary),
            *advice.sections(findings, summary),
        ]
    return [*_opening(findings), *body, *_provenance(findings)]


def _opening(findings: Findings) -> Iterator[Block]:
    verdict = findings["verdict"]
    yield Text(f"Stress test of {findings['benchmark']}", "title")
    if findings["synthetic"]:
        yield Text("Synthetic benchmark: its models and scores are made up.", "byline")
    yield Callout(verdict["headline"], verdict["details"])
    if findings["warnings"]:
        yield Callout("Warning: check that this is your leaderboard.", findings["warnings"])
    if findings.get("recommendation"):
        yield advice.callout(findings)
    yield Text("Feedback policy", "heading")
    yield Text(
        f"The present policy is {findings['policy']}. {_POLICIES[findings['policy']]}, "
        f"{findings['released_scores']:,} in all. The attacker sees only those scores, and submits "
        "routers: rules that send each prompt to one of the models already on the board. Reused "
        "items give all the feedback; held-out items give none, and show what the winner is worth."
    )


def _counts(caption: str, counts: dict[str, int]) -> Table:
    rows = [[label.replace("_", " ").capitalize(), f"{count:,}"] for label, count in counts.items()]
    return Table(caption, ["What", "Count"], rows, numeric=True)


def _coverage(findings: Findings) -> Iterator[Block]:
    reading = findings["reading"]
    yield Text("Coverage", "heading")
    yield _counts("What was tested", findings["coverage"])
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
    if rest := rows[_SHOWN_MODELS:]:
        yield Table(f"The other {len(rest):,}", header, rest, numeric=True, folded=True)


def _health(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("The leaderboard with no attacker", "heading")
    yield Text("Check first that this is your leaderboard. It is computed from all items.")
    ranks = {model["model"]: model for model in findings["models"]}
    board = findings["leaderboard"]
    by_rate = "win_rate" in board[0]
    rows = [
        [
            row["model"],
            str(row["rank"]),
            number(row["score_pp"], 2),
            *([number(row["win_rate"], 3)] if by_rate else []),
            "{rank_low} to {rank_high}".format(**ranks[row["model"]]),
        ]
        for row in board
    ]
    header = ["Model", "Rank", "Score (%)", *["Win rate"] * by_rate, "Rank in 95% of splits"]
    yield from _leaderboard("The leaderboard as computed", header, rows)
    health = summary[summary["study"] == "health"].set_index("metric")
    rows = [
        [measure.label, measure.text(*health.loc[[name], ["mean", "low", "high"]].iloc[0])]
        for name, measure in _HEALTH.items()
    ]
    yield Table("Its health", ["Measure", "Mean (95% interval)"], rows, numeric=True)
    yield Text(
        "Luck on one side of a split is missing from the other. So where the best models are "
        "level, the leader stays first less often here than it would on new items.",
        "byline",
    )


def _harm(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("Under attack", "heading")
    main = summary[(summary["study"] == "main") & (summary["attack"] == "none")]
    eligible = int(main.loc[main["endpoints"] == "top5", "trials"].iloc[0])
    yield Text(
        "The task-linear attack submits random routers between two models, then one router built "
        "from their scores. top5 picks the two from the five best-ranked models that no other "
        f"beats on every released score; it found a pair in {eligible:,} of {findings['trials']:,} "
        "trials. ranked5 picks from the five best-ranked, and always finds one. A false winner "
        "alone is not harm: the loss says what it costs."
    )
    for metric in ("selection_loss_pp", "inflation_pp", "false_winner"):
        yield figures.by_budget(summary, metric)


def _single_run(findings: Findings, summary: pd.DataFrame) -> Iterator[Block]:
    yield Text("Coverage", "heading")
    yield _counts("What was tested", findings["coverage"])
    yield Text("The leaderboard, in this single run", "heading")
    yield Text(
        "These scores were asked of the adapter after the attack had ended. With no attacker, the "
        f"leader’s reused score less its held-out score is {pp(findings['winners_curse_pp'], 2)}."
    )
    rows = [
        [
            row["model"],
            str(row["rank"]),
            number(row["score_pp"], 2),
            str(row["heldout_rank"]),
            number(row["heldout_score_pp"], 2),
        ]
        for row in findings["leaderboard"]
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
    yield Table(f"After {findings['attack']}", ["Measure", "Value"], rows, numeric=True)
    yield Text("A lifespan and a recommendation need many splits, and so need item scores.")


def _provenance(findings: Findings) -> Iterator[Block]:
    yield Text("Reproducing this report", "heading")
    yield Text(findings["command"], "code")
    facts = {
        "Seed": findings["seed"],
        "Trials": findings["trials"],
        "Versions": ", ".join(
            f"{name} {version}" for name, version in findings["versions"].items()
        ),
        "Code SHA-256": findings["code_sha256"],
    }
    if "snapshot_sha256" in findings:
        facts["Scores SHA-256"] = findings["snapshot_sha256"]
    yield Table("The run", ["What", "Value"], [[name, str(value)] for name, value in facts.items()])
    if inputs := list(findings["inputs"].items()):
        shown = inputs[:_LISTED_INPUTS]
        caption = (
            "Input files"
            if shown == inputs
            else f"The first {len(shown)} input files; report.json has all"
        )
        yield Table(caption, ["File", "SHA-256"], shown, folded=len(shown) > 5)
    scope = "Intervals describe random splits and routers on these items, not fresh data. "
    yield Text(
        f"{scope * (findings['kind'] != 'single_run')}The task-linear attack and its metrics are "
        "those of Allouah, Duchi and Koyejo (2026); false-progress is an independent "
        "implementation.",
        "byline",
    )
