"""promptfoo: the JSON or JSON Lines that `promptfoo eval --output` writes."""

import json
import re
from pathlib import Path
from typing import Any

from false_progress.errors import InputError, Private
from false_progress.readers.harnesses.runs import Attempt, Run, collect, tell_apart
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, number, stream
from false_progress.readers.names import key_of, quoted
from false_progress.readers.raw import RawScores

_ERROR = 2  # The `failureReason` of a call that failed.
_RETRIED = "failed calls made again, left out"
_SHEET = re.compile(r'\A.*(^|,)"?\[.+\] .*(,"?Status"?,"?Score|\n(?s:.*),"?\[(PASS|FAIL|ERROR)\])')


def recognises(path: Path, head: str) -> bool:
    is_output = re.match(r'\W*"evalId"\s*:', head) and '"results"' in head
    is_sheet = path.suffix == ".csv" and _SHEET.search(head)
    return bool(is_output or is_sheet) or ('"promptIdx"' in head and '"testIdx"' in head)


def read(files: list[Path], journal: Journal) -> RawScores:
    """A model is a provider with one prompt, and an item is a test."""
    logs = [path for path in files if path.suffix != ".csv"]
    if not logs:
        way = "`promptfoo export eval latest --output results.json`"
        raise InputError(f"{files[0]} is promptfoo's CSV, which is not read. Export JSON: {way}.")
    found: dict[tuple[Path, str], Run] = {}
    prompts, errors = [], []
    for path in logs:
        values = [data for _, data in stream(path, journal)]
        output = get(dict, values, 0, "results")
        inner = [row for value in values for row in get(list, value, "results", "results")]
        tests: dict[str, str] = {}  # Repeats each have an index, and go by their group's first.
        for row in sorted(inner if output else values, key=lambda row: get(int, row, "testIdx")):
            index, key = need_name(path, row, "testIdx"), (path, need_name(path, row, "promptIdx"))
            test = tests.setdefault(get(str, row, "repeatGroupId") or index, index)
            if key not in found:
                column = dig(output, "prompts", get(int, row, "promptIdx"))
                found[key] = _run(path, row, column)
                prompts.append({"prompt": dig(column, "label") or dig(row, "prompt", "label")})
            scores = get(dict, row, "namedScores") | {n: row.get(n) for n in ("success", "score")}
            if row.get("failureReason") == _ERROR:
                errors.append(row.get("error"))
                scores = {}
            text = json.dumps(row["vars"], sort_keys=True) if row.get("vars") else ""
            found[key].attempts.append(Attempt(test, scores, (key_of(text),)))
    every = list(found.values())
    if errors and len(errors) == sum(len(run.attempts) for run in every):
        example = Private(f", such as {quoted(errors[0])}", "")
        raise InputError(f"{files[0]}: every call ended in an error", example, ". Run it again.")
    tell_apart(every, "model", "task", prompts)
    tell_apart(every, "model", "path", [{"column": at} for _, at in found])
    every = _without_retried(every, journal)  # A rerun numbers its tests anew.
    return collect(every, journal, "zero", by_content=_RETRIED in journal.counts)


def _without_retried(every: list[Run], journal: Journal) -> list[Run]:
    """Leave out each failed call that another file has made again, with success."""
    for run in every:
        others = (other for other in every if other.model == run.model and other is not run)
        made = {one.keys[0] or one.item for other in others for one in other.attempts if one.values}
        kept = [one for one in run.attempts if one.values or (one.keys[0] or one.item) not in made]
        if len(kept) < len(run.attempts):
            journal.count(_RETRIED, len(run.attempts) - len(kept))
            run.attempts, run.reported = kept, {}
    return [run for run in every if run.attempts]


def _run(path: Path, row: Any, column: Any) -> Run:
    provider = get(str, row, "provider", "label") or need_name(path, row, "provider", "id")
    counts = [get(int, column, "metrics", f"test{kind}Count") for kind in ("Pass", "Fail", "Error")]
    run = Run(path, provider, metric="success", size=sum(counts))
    if run.size:
        total = number(dig(column, "metrics", "score"))
        run.reported = {"success": counts[0] / run.size, "score": total and total / run.size}
    return run
