"""BFCL: the files under `score/` list only failures, and those under `result/` every item."""

import os
import re
from pathlib import Path

from false_progress.errors import InputError
from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, stream
from false_progress.readers.names import absolute
from false_progress.readers.raw import RawScores

_NAME = re.compile(r"BFCL_v\d+_(.+)_(score|result)\.json")
_TOO_OLD = "is in a layout of BFCL that is too old to read. Evaluate with a later version."


def recognises(path: Path, head: str) -> bool:
    is_first_layout = path.name.startswith("gorilla_openfunctions_") or (
        path.name.endswith("_score.json") and '"correct_count"' in head[:200]
    )
    return is_first_layout or bool(_NAME.fullmatch(path.name))


def read(files: list[Path], journal: Journal) -> RawScores:
    every = []
    for path in files:
        match = _NAME.fullmatch(path.name)
        if not match:
            raise InputError(f"{path} {_TOO_OLD}")
        if match[1] == "format_sensitivity":
            journal.count("files on format sensitivity, which BFCL does not rank by, left out")
        elif match[2] == "score":
            every.append(_load(path, match[1], journal))
    if not every:
        raise InputError(f"{files[0]} holds no scores. Add the folder that `bfcl evaluate` writes.")
    journal.note("BFCL's overall figure weighs its categories by fixed shares, unlike this one.")
    return collect(every, journal)


def _load(path: Path, task: str, journal: Journal) -> Run:
    parts, name = absolute(path).parts[:-1], path.name.removesuffix("score.json") + "result.json"
    for at in (at for at in range(len(parts) - 1) if "score" in parts[at]):
        answers = Path(*parts[:at], parts[at].replace("score", "result"), *parts[at + 1 :], name)
        if answers.is_file():
            break
    else:
        raise InputError(f"{path} lists only the items that failed. Add its {name} in `result`.")
    answers = Path(os.path.relpath(answers)) if not path.is_absolute() else answers
    summary, *failures = [row for _, row in stream(path, journal)] or [None]
    ids = [need_name(answers, row, "id") for _, row in stream(answers, journal)]
    # A failure's `id` once counted rows from 1, and only its prompt had the item's id.
    rows = (row for row in failures if not dig(row, "valid"))
    failed = {get(str, row, "id") or get(str, row, "prompt", "id") for row in rows}
    if "" in failed:
        raise InputError(f"{path} {_TOO_OLD}")
    scored = [item for item in dict.fromkeys([*ids, *sorted(failed)]) if "prereq" not in item]
    attempts = [Attempt(item, {"valid": item not in failed}) for item in scored]
    reported, size = {"valid": dig(summary, "accuracy")}, get(int, summary, "total_count")
    return Run(path, parts[at + 1], task, attempts, reported=reported, size=size)
