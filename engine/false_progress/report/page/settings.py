"""How to put the advice in place: with a board of ours, or on a platform."""

import shlex
from collections.abc import Iterator

from false_progress.pages.blocks import Block, Bullets, Table, Text
from false_progress.report.findings import Candidate, Findings
from false_progress.report.page.advice import Tables, quota

LEAKS = (
    "Extra accounts multiply both a team’s cap and its finalists. Check who enters.",
    "Scored dry runs leak as much as submissions. Count them, or score them on other items.",
    "A hidden or rounded column stays exact in logs and in the sort order. Return only what may be "
    "released.",
)
_PLACES = {
    "here": "",
    "elsewhere": "Run them in the folder that holds your scores.",
    "unsaved": "First save your table of scores as scores.csv.",
}


def commands(findings: Findings, option: Candidate) -> list[str]:
    """From `init` to `page`. There are none for a policy that has no name on the command line."""
    if not (option.built_in and option.lifespan):
        return []
    init = ["init", "board.sqlite", *findings.sources, "--policy", option.policy]
    submit = ["submit", "board.sqlite", "entry.csv"]
    if option.guarded_items:
        init += ["--guarded", "fresh-scores.csv"]
        submit += ["--guarded", "fresh-entry.csv"]
    if option.has_champion:
        init += ["--max-submissions", str(option.lifespan)]
        if findings.teams:
            init += ["--max-per-team", str(quota(findings, option.lifespan))]
    submit += ["--team", "Team A", "--name", "Model X", "--id", "1"]
    page = ["page", "board.sqlite", "--output", "public"]
    return [shlex.join(["false-progress", "board", *words]) for words in (init, submit, page)]


def what_to_set(findings: Findings, option: Candidate) -> dict[str, str]:
    """For a board that runs on a platform: plain instructions, by subject."""
    if not option.lifespan:
        return {}
    each = quota(findings, option.lifespan) or option.lifespan
    cap = f"max_submissions: {each} counts by team, so count the whole board’s cap yourself. "
    if not option.has_champion:
        cap = ""
    evalai = f"{cap}Set disable_logs: true."
    codabench = (
        f"{cap}Set hide_score_output and hide_output, and write nothing else to scores.json."
    )
    if not option.stateless:
        evalai += " Use a remote worker, since a hosted one loses its state."
        codabench += " It keeps no state, so this policy needs a service of your own."
    return {
        "Scoring program": findings.descriptions[option.policy],
        "EvalAI": evalai,
        "Codabench": codabench,
    }


def _notes(findings: Findings, option: Candidate) -> Iterator[str]:
    yield "These commands start the board, take one entry, and write the public page."
    yield _PLACES[findings.sources_are]
    yield "entry.csv stands for an entry’s item scores."
    if option.guarded_items:
        yield "The fresh files hold the existing models’ scores on the fresh items, and its own."
    if "win_rate" in findings.leaderboard[0]:
        yield (
            "The board cannot rank by win rate, as yours does. It ranks by overall score, on which "
            "the advice was tested, so its leader may differ from yours."
        )
    if findings.doubts:
        yield "It will not start while the scores are in doubt, so settle that first."


def section(findings: Findings, option: Candidate, tables: Tables) -> Iterator[Block]:
    if not option.lifespan:
        return
    yield Text("How to set it up", "heading")
    if option.built_in:
        yield Text(" ".join(filter(None, _notes(findings, option))))
        yield Text("\n".join(commands(findings, option)), "code")
    else:
        yield Text("Pass your policy to Season.start, or to board init as --policy FILE.py:NAME.")
    yield Text("Leaks to close", "subheading")
    yield Bullets(LEAKS)
    if option.guarded_items:
        counts = [[task, f"{n:,}"] for task, n in tables["guarded_items.csv"].to_numpy().tolist()]
        yield Table("Fresh items by task", ["Task", "Items"], counts, numeric=True, folded=True)
    rows = list(what_to_set(findings, option).items())
    yield Table("On a platform", ["Subject", "Setting"], rows, folded=True)
