"""SWE-bench: run reports, the `results.json` of submissions, and per-instance details."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from false_progress.errors import InputError, Option
from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.harnesses.summaries import ROUNDED_PERCENT
from false_progress.readers.item_list import listed_ids, report_ids
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, number
from false_progress.readers.names import absolute
from false_progress.readers.raw import RawScores
from false_progress.readers.sources import stem

_SIGNS = re.compile(
    r'"(total_instances|resolved_ids|no_generation|no_logs|per_instance_details|leaderboards)"\s*:'
    r'|"resolved"\s*:\s*\['
    r'|"[^"\s]{1,99}__[^"\s]{1,99}-\d+"\s*:\s*\{[^{}]{0,200}"resolved"\s*:'
)
_NOT_RUN = ("incomplete_ids", "error_ids", "empty_patch_ids", "no_generation", "no_logs")


@dataclass
class _Run(Run):
    scores: dict[str, Any] = field(default_factory=dict)
    """`None` where there was no patch or no test result."""
    complete: bool = True
    """Whether `scores` has every instance, not just some of the outcomes."""
    total: int = 0
    split: str = ""


def recognises(path: Path, head: str) -> bool:
    if path.parts[-2:] == ("results", "results.json") and "evaluation" in path.absolute().parts:
        return True
    # `report.json` is the log of one instance, and `resolved_by_*.json` are breakdowns.
    is_detail = '"patch_exists"' in head or path.name.startswith("resolved_by_")
    return path.suffix == ".json" and bool(_SIGNS.search(head)) and not is_detail


def read(files: list[Path], journal: Journal) -> RawScores:
    every = _one_split([run for path in files for run in _runs(path, journal)], journal)
    ids, run_ids = listed_ids(journal), {_split_name(path)[1] for path in files}
    for run in every:
        run.model = run.model or _model(run.path, run_ids)
    detailed = {run.model: run for run in every if run.path.name == "per_instance_details.json"}
    kept: list[Run] = []
    for run in every:
        details = detailed.get(run.model, run)
        if details is not run and not run.complete:
            # One submission told twice: its list of resolved ids is the summary of its details.
            solved = sum(score == 1 for score in run.scores.values()) / len(details.scores)
            details.reported, details.summary = {"resolved": solved}, run.path
            continue
        if not run.complete:
            _complete(run, every, ids, journal)
        run.attempts = [
            Attempt(name, {"resolved": score}, task=re.sub(r"-\d+$", "", name).replace("__", "/"))
            for name, score in run.scores.items()
        ]
        kept.append(run)
    return collect(kept, journal, "zero")


def _runs(path: Path, journal: Journal) -> list[_Run]:
    data = load(path, journal)
    if any(isinstance(dig(data, key), list) for key in ("resolved", "resolved_ids")):
        return [_from_lists(path, data)]
    if _is_details(data):
        return [_from_details(path, "", data)]
    if isinstance(data, dict) and data and all(map(_is_details, data.values())):
        return [_from_details(path, name, details) for name, details in data.items()]
    found = []
    for board in get(list, data, "leaderboards") or get(list, data) or [data]:
        for entry in get(list, board, "results") or [board]:
            details = get(dict, entry, "per_instance_details")
            if not details:
                journal.count("entries without item scores, left out")
                continue
            name = get(str, entry, "name") or get(str, entry, "folder")
            run = _from_details(path, name, details)
            percent = number(dig(entry, "resolved"))
            run.reported, run.tolerance = {"resolved": percent and percent / 100}, ROUNDED_PERCENT
            run.split = get(str, board, "name") if board is not entry else ""
            found.append(run)
    if not found:
        raise InputError(f"{path}: it has neither lists of resolved ids nor per_instance_details.")
    return found


def _is_details(data: Any) -> bool:
    values = get(dict, data).values()
    return bool(values) and all("resolved" in get(dict, value) for value in values)


def _from_details(path: Path, model: str, details: dict[str, Any]) -> _Run:
    return _Run(path, model, scores={name: dig(own, "resolved") for name, own in details.items()})


def _from_lists(path: Path, data: dict[str, Any]) -> _Run:
    def named(*keys: str) -> list[str]:
        return [str(name) for key in keys for name in get(list, data, key)]

    resolved, total = named("resolved", "resolved_ids"), get(int, data, "total_instances")
    others = named("generated", "no_generation", "no_logs", "unresolved")
    ids = report_ids(data) if total else others
    not_run = set(named(*_NOT_RUN))
    scores: dict[str, Any] = {name: None if name in not_run else 0.0 for name in ids}
    scores |= dict.fromkeys(resolved, 1.0)
    complete = len(scores) == total if total else {"generated", "no_generation"} <= set(data)
    solved, of = number(data.get("resolved_instances")), number(total)
    run = _Run(path, "", scores=scores, complete=complete, total=total)
    run.reported = {"resolved": solved / of} if solved is not None and of else {}
    return run


def _submission(path: Path) -> Path | None:
    """The folder that names the model, for the files that do not."""
    if path.name not in ("results.json", "per_instance_details.json"):
        return None
    folder = absolute(path).parent
    return folder.parent if folder.name == "results" else folder


def _split_name(path: Path) -> tuple[str, str]:
    """`<org__model>.<run id>.json`. A dot before one or two digits may be a version's."""
    match = re.fullmatch(r"(.+)(?:(?<!\d)\.|\.(?!\d\d?(?!\d)))([^.]*)", stem(path))
    return (match[1], match[2]) if match else (stem(path), "")


def _model(path: Path, run_ids: set[str]) -> str:
    if folder := _submission(path):
        return folder.name
    name, run_id = _split_name(path)
    start, _, end = name.rpartition(".")
    if not run_id and start and end in run_ids:
        name = start  # Other files show that this number is a run's.
    return name.replace("__", "/")


def _one_split(every: list[_Run], journal: Journal) -> list[_Run]:
    """A submission's split is in its path, as in `evaluation/verified/<submission>`."""
    for run in every:
        folder = _submission(run.path)
        if folder and not run.split and "evaluation" in folder.parts[-4:-1]:
            run.split = folder.parent.as_posix().rpartition("/evaluation")[2].lstrip("/")
    splits = sorted({run.split for run in every} - {""})
    if not splits and not journal.options.filter:
        return every
    split = journal.pick("split", splits, f"The input, with {every[0].path},")
    kept = [run for run in every if run.split in (split, "")]
    journal.count("runs of another split, left out", len(every) - len(kept))
    return kept


def _complete(run: _Run, every: list[_Run], ids: set[str] | None, journal: Journal) -> None:
    """Add the unresolved instances that a file leaves unnamed."""
    stated = {frozenset(other.scores) for other in every if other.complete and ids is None}
    if len(stated) == 1 and run.scores.keys() <= min(stated):
        ids = set(min(stated))
        journal.note("Files that list only some instances were completed from the others.")
    if ids is None or (run.total and run.total != len(ids | set(run.scores))):
        size = f"all {run.total:,}" if run.total else "all"
        cause = f"{run.path} names {len(run.scores):,} instances, but not {size} of the benchmark."
        raise InputError(cause, " Give their ids, one a line, with ", Option("item_list"), ".")
    journal.count("instances not listed as resolved, counted as zero", len(ids - set(run.scores)))
    run.scores = dict.fromkeys(sorted(ids), 0.0) | run.scores
