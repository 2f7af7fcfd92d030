"""SWE-bench: run reports, the `results.json` of submissions, and per-instance details."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers import json_files
from false_progress.readers.claims import mean
from false_progress.readers.found import Claim, Found
from false_progress.readers.harnesses import runs
from false_progress.readers.item_list import listed_ids, report_ids
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, number
from false_progress.readers.names import absolute, listed, quoted
from false_progress.readers.options import ReadOptions
from false_progress.readers.sources import stem

_SIGNS = re.compile(
    r'"(total_instances|resolved_ids|no_generation|no_logs|per_instance_details|leaderboards)"\s*:'
    r'|"resolved"\s*:\s*\['
    r'|"[^"\s]{1,99}__[^"\s]{1,99}-\d+"\s*:\s*\{[^{}]{0,200}"resolved"\s*:'
)
_NOT_RUN = ("incomplete_ids", "error_ids", "empty_patch_ids", "no_generation", "no_logs")
_ROUNDING = 0.00051  # The site shows one decimal of a percentage.


@dataclass
class _Run:
    path: Path
    model: str
    scores: dict[str, float | None]
    """`None` where there was no patch or no test result."""
    complete: bool
    """Whether `scores` has every instance, not just some of the outcomes."""
    reported: float | None = None
    total: int = 0
    split: str = ""
    tolerance: float = 1e-9


def recognises(path: Path, head: str) -> bool:
    if path.parts[-2:] == ("results", "results.json") and "evaluation" in path.absolute().parts:
        return True
    # `report.json` is the log of one instance, and `resolved_by_*.json` are breakdowns.
    is_detail = '"patch_exists"' in head or path.name.startswith("resolved_by_")
    return path.suffix == ".json" and bool(_SIGNS.search(head)) and not is_detail


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    every = [run for path in files for run in _runs(path, journal)]
    if not every:
        raise InputError(f"{files[0]}: no entry in it has per_instance_details.")
    every = _one_split(every, options, journal)
    names = runs.name_models([r.model for r in every], [r.path for r in every], options, journal)
    ids = listed_ids(options, journal)
    collector, claims, counted_runs = runs.Collector(options), [], []
    detailed = {run.model: run for run in every if run.path.name == "per_instance_details.json"}
    for run, model in zip(every, names, strict=True):
        if (details := detailed.get(run.model, run)) is not run and not run.complete:
            # One submission told twice: its list of resolved ids is the summary of its details.
            solved = sum(score == 1 for score in run.scores.values()) / len(details.scores)
            claims.append(Claim(str(run.path), model, None, solved, _rate(details.scores)))
            continue
        scores = run.scores if run.complete else _completed(run, every, ids, journal)
        for name, score in scores.items():
            repository = re.sub(r"-\d+$", "", name).replace("__", "/")
            collector.add(model, repository, name, score, f"{run.path}, instance {quoted(name)}")
        counted_runs.append((model, ""))
        if run.reported is not None:
            claims.append(
                Claim(str(run.path), model, None, run.reported, _rate(scores), run.tolerance)
            )
    journal.choose("metric", "resolved (the only one)")
    runs.warn_of_reruns(counted_runs, journal)
    return Found([collector.part()], claims, "items", unscored="zero")


def _rate(scores: dict[str, float | None]) -> float:
    return mean(score or 0.0 for score in scores.values())


def _runs(path: Path, journal: Journal) -> list[_Run]:
    data = json_files.load(path, journal)
    if any(isinstance(dig(data, key), list) for key in ("resolved", "resolved_ids")):
        return [_from_lists(path, data)]
    if _is_details(data):
        return [_from_details(path, _model(path), data)]
    if isinstance(data, dict) and data and all(map(_is_details, data.values())):
        return [_from_details(path, name, details) for name, details in data.items()]
    found = []
    for board in get(list, data, "leaderboards") or get(list, data) or [data]:
        for entry in get(list, board, "results") or [board]:
            if not (details := get(dict, entry, "per_instance_details")):
                journal.count("entries without item scores, left out")
                continue
            name = get(str, entry, "name") or get(str, entry, "folder") or _model(path)
            run = _from_details(path, name, details)
            percent = number(dig(entry, "resolved"))
            run.reported, run.tolerance = None if percent is None else percent / 100, _ROUNDING
            run.split = get(str, board, "name") if board is not entry else ""
            found.append(run)
    if not found:
        raise InputError(f"{path}: it has neither lists of resolved ids nor per_instance_details.")
    return found


def _is_details(data: Any) -> bool:
    values = get(dict, data).values()
    return bool(values) and all("resolved" in get(dict, value) for value in values)


def _from_details(path: Path, model: str, details: dict[str, Any]) -> _Run:
    scores = {}
    for name, detail in details.items():
        scores[name] = number(stated := dig(detail, "resolved"))
        if scores[name] is None and stated is not None:
            raise InputError(
                f"{path}, instance {quoted(name)}: resolved is {quoted(stated)}, not true or false."
            )
    return _Run(path, model, scores, complete=True, split=_split(path))


def _from_lists(path: Path, data: dict[str, Any]) -> _Run:
    def named(*keys: str) -> list[str]:
        return [str(name) for key in keys for name in get(list, data, key)]

    resolved, total = named("resolved", "resolved_ids"), get(int, data, "total_instances")
    ids = (
        report_ids(data) if total else named("generated", "no_generation", "no_logs", "unresolved")
    )
    not_run = set(named(*_NOT_RUN))
    scores: dict[str, float | None] = {name: None if name in not_run else 0.0 for name in ids}
    scores |= dict.fromkeys(resolved, 1.0)
    complete = len(scores) == total if total else {"generated", "no_generation"} <= set(data)
    solved, of = number(data.get("resolved_instances")), number(total)
    reported = solved / of if solved is not None and of else None
    return _Run(path, _model(path), scores, complete, reported, total, _split(path))


def _submission(path: Path) -> Path | None:
    """The folder that names the model, for the files that do not."""
    if path.name not in ("results.json", "per_instance_details.json"):
        return None
    folder = absolute(path).parent
    return folder.parent if folder.name == "results" else folder


def _model(path: Path) -> str:
    if folder := _submission(path):
        return folder.name
    # `<org__model>.<run id>.json`, where a dot between digits is a version's, as in gpt-4.1.
    return re.sub(r"((?<!\d)\.|\.(?!\d))[^.]*$", "", stem(path)).replace("__", "/") or stem(path)


def _split(path: Path) -> str:
    folder = _submission(path)
    if folder is None or "evaluation" not in folder.parts[-4:-1]:
        return ""
    return "/".join(folder.parts[len(folder.parts) - folder.parts[::-1].index("evaluation") : -1])


def _one_split(every: list[_Run], options: ReadOptions, journal: Journal) -> list[_Run]:
    splits = sorted({run.split for run in every} - {""})
    if len(splits) > 1 and not options.filter:
        raise InputError(
            f"{every[0].path}: the results cover several splits, {listed(splits)}. "
            "Choose one with --filter."
        )
    if not splits and not options.filter:
        return every
    split = runs.choose("filter", options.filter, splits, str(every[0].path))
    journal.choose("split", f"{split} ({'--filter' if options.filter else 'the only one'})")
    kept = [run for run in every if run.split in (split, "")]
    journal.count("runs of another split, left out", len(every) - len(kept))
    return kept


def _completed(
    run: _Run, every: list[_Run], ids: set[str] | None, journal: Journal
) -> dict[str, float | None]:
    """Add the unresolved instances that a file leaves unnamed."""
    if ids is None:
        stated = {frozenset(other.scores) for other in every if other.complete}
        if len(stated) == 1 and set(run.scores) <= (ids := set(stated.pop())):
            journal.note(
                "Files that list only some instances were completed from those that list all."
            )
        else:
            ids = None
    if ids is None or (run.total and run.total != len(ids | set(run.scores))):
        size = f"all {run.total:,}" if run.total else "all"
        raise InputError(
            f"{run.path} names {len(run.scores):,} instances, but not {size} of the benchmark's, "
            "so its score cannot be computed. Give their ids, one a line, with --item-list FILE."
        )
    journal.count("instances not listed as resolved, counted as zero", len(ids - set(run.scores)))
    return dict.fromkeys(sorted(ids), 0.0) | run.scores
