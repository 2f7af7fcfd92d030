"""What to set, in a scoring program or on a platform, to put the advice in place."""

import shlex
from collections.abc import Iterator

from false_progress.pages.blocks import Block, Bullets, Table, Text
from false_progress.report.findings import Findings, Option
from false_progress.report.page.advice import months, quota
from false_progress.report.page.verdict import submissions

LEAKS = (
    "Extra accounts multiply a cap for each team. Only a cap on the whole board meets teams that "
    "share results.",
    "Scored dry runs leak as much as submissions. Count them, or score them on other items.",
    "Hiding a column, or rounding it for display, leaves the exact score in logs and programming "
    "interfaces. Return only what may be released.",
    "An order by unrounded scores leaks what the display rounds away. Sort by what is shown.",
)


def init_command(findings: Findings, option: Option) -> str | None:
    """The command that starts a board under this option."""
    if not (option.built_in and option.lifespan):
        return None
    words = ["false-progress", "board", "init", "board.sqlite", *findings.sources]
    words += [
        "--policy",
        option.policy,
        *["--guarded", "fresh-scores.csv"] * bool(option.guarded_items),
    ]
    words += ["--max-submissions", str(option.lifespan)]
    if each := quota(findings, option.lifespan):
        words += ["--max-per-team", str(each)]
    return shlex.join(words)


def what_to_set(findings: Findings, option: Option) -> dict[str, str]:
    """Plain instructions, by subject."""
    cap = option.lifespan
    if not cap:
        return {"Lifetime cap": "None can be given: nothing was shown to hold for one submission."}
    each = quota(findings, cap) or cap
    alone = (
        f"A cap of {cap:,} for each team meets a single account, but not teams that share results"
    )
    if findings.teams and findings.submissions_per_month:
        alone += f"; it would last {months(cap * findings.teams / findings.submissions_per_month)}"
    per_team = (
        f"{each:,} keeps {findings.teams:,} teams within it. {alone}."
        if findings.teams and findings.teams <= cap
        else f"{alone}."
        + " Give --teams and --submissions-per-month for a quota and a season’s length."
        * (not findings.teams)
    )
    precision = "Full precision was tested; show scores as you do now."
    if option.step_pp is not None:
        precision = (
            f"Round in the scoring program, to steps of {option.step_pp:g} for scores in "
            "percent or "
            f"{option.step_pp / 100:g} for fractions, and rank by the rounded value."
        )
    evalai = (
        f"max_submissions: {each} (it counts by team and phase); disable_logs: true. "
        "leaderboard_decimal_precision rounds only in the browser. Ties go to the newest entry"
    )
    codabench = (
        f"max_submissions: {each} (it counts by user and phase); hide_score_output: true; "
        "hide_output: true; no detailed results. The hidden and precision settings change only the "
        "page, so write nothing else to scores.json. Ties go to other visible columns, "
        "then the oldest."
    )
    if not option.stateless:
        evalai += (
            ", so rank by a column that rises only when an entry takes the lead. Use a remote "
            "worker, since a hosted one loses its state on a restart"
        )
        codabench += (
            " It keeps no state between submissions, so this policy needs a service of your own."
        )
    return {
        "Lifetime cap": (
            f"{submissions(cap)} on the whole board. No platform below counts that; the "
            "scoring program must."
        ),
        "Cap for each team": per_team,
        "Precision": precision,
        "Scoring program": findings.descriptions[option.policy],
        "EvalAI": f"{evalai}.",
        "Codabench": codabench,
        "Hugging Face": "A competition has only a daily limit, so count both caps in metric.py. "
        "It sorts before it rounds to four decimals, and ties go to the oldest.",
    }


def section(findings: Findings, option: Option) -> Iterator[Block]:
    yield Text("How to set it up", "heading")
    if command := init_command(findings, option):
        fresh = " fresh-scores.csv stands for the existing models’ scores on the fresh items."
        yield Text(
            "This starts a board that applies the advice and its "
            f"caps.{fresh * bool(option.guarded_items)}"
        )
        yield Text(command, "code")
    yield Table(
        f"For {option.policy}", ["Subject", "Setting"], list(what_to_set(findings, option).items())
    )
    yield Text("Leaks to close", "subheading")
    yield Bullets(LEAKS)
