"""Inspect: one `.eval` or `.json` log for each model and task."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from false_progress.errors import InputError
from false_progress.readers.claims import mean
from false_progress.readers.found import Claim, Found
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.inspect_log import Log, load_log, to_number
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name
from false_progress.readers.names import quoted, tell_apart
from false_progress.readers.options import ReadOptions

_LOG_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d+-]+_.+_\w{22}\.json")
_VARIANT = ("reasoning_effort", "reasoning_tokens", "effort", "temperature", "top_p", "max_tokens")


@dataclass(frozen=True)
class _Run:
    log: Log
    model: str
    task: str


def recognises(path: Path, head: str) -> bool:
    if path.suffix == ".eval" or _LOG_NAME.fullmatch(path.name):
        return True
    is_log = re.search(r'"eval"\s*:\s*\{', head) and '"task"' in head and '"model"' in head
    return bool(is_log) and path.name != "logs.json"  # That one lists the headers of an eval set.


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    logs = _usable([load_log(path, journal) for path in files], journal)
    by_task = defaultdict(list)
    for run in (every := _name_runs(logs, options, journal)):
        by_task[run.task].append(run)
    collector, claims, scorers = runs.Collector(options), [], {}
    for task, group in sorted(by_task.items()):
        offered = runs.shared([run.log.scorers() for run in group])
        where = f"{group[0].log.path}: task {quoted(task)}"
        scorer = scorers[task] = runs.choose("metric", options.metric, offered, where)
        keys = [{sample.id: sample.key for sample in run.log.samples} for run in group]
        for run, items in zip(group, runs.join_items(keys, task, journal), strict=True):
            computed = _collect(run, scorer, items, collector, journal)
            if (reported := run.log.reported(scorer)) is not None:
                claims.append(Claim(str(run.log.path), run.model, task, reported, computed))
    journal.choose_by_task("metric", scorers, "--metric" if options.metric else "the first scorer")
    runs.warn_of_reruns(((run.model, run.task) for run in every), journal)
    return Found([collector.part()], claims, unscored="drop-items")


def _usable(logs: list[Log], journal: Journal) -> list[Log]:
    """The logs that have scores, less the failed ones that a retry took over."""

    def attempt(log: Log) -> tuple[str, ...]:
        return tuple(get(str, log.header, "eval", key) for key in ("task_id", "task", "model"))

    def standing(log: Log) -> tuple[bool, str]:
        return dig(log.header, "status") == "success", get(str, log.header, "eval", "created")

    latest = {attempt(log): log for log in sorted(logs, key=standing)}
    kept = []
    for log in logs:
        finished = standing(log)[0]
        if not finished and attempt(log)[0] and latest[attempt(log)] is not log:
            journal.count("logs replaced by a retry, left out")
        elif not log.scorers():
            journal.count("logs without scores, left out")
            journal.warn(f"{log.path} has no scored samples, so it is left out.")
        else:
            kept.append(log)
            if not finished:
                status = quoted(get(str, log.header, "status") or "started")
                journal.warn(f"{log.path} did not finish (status {status}); its scores are used.")
    if not kept:
        raise InputError(
            f"{logs[0].path}: no sample has a score, in this log or any other. Score the logs "
            "with `inspect score`, and do not run with --no-log-samples."
        )
    return kept


def _name_runs(logs: list[Log], options: ReadOptions, journal: Journal) -> list[_Run]:
    models = [need_name(str(log.path), log.header, "eval", "model") for log in logs]
    models = runs.name_models(models, [log.path for log in logs], options, journal)
    tasks = [need_name(str(log.path), log.header, "eval", "task") for log in logs]
    tasks = tell_apart(tasks, models, [get(dict, log.header, "eval", "task_args") for log in logs])
    variants = [
        {key: dig(log.header, "eval", "model_generate_config", key) for key in _VARIANT}
        | {"solver": dig(log.header, "eval", "solver")}
        for log in logs
    ]
    return list(map(_Run, logs, tell_apart(models, tasks, variants), tasks))


def _collect(
    run: _Run, scorer: str, items: dict[str, str], collector: runs.Collector, journal: Journal
) -> float:
    """Add a log's scores, and return their mean as Inspect computes it."""
    log = run.log
    epochs: dict[str, list[float]] = defaultdict(list)
    for sample in log.samples:
        place = f"{log.path}, sample {quoted(sample.id)}, epoch {sample.epoch}"
        collector.check(value := to_number(sample.values.get(scorer), place), place)
        epochs[sample.id].append(value)
        if math.isnan(value):
            journal.count("samples that ended in an error" if sample.failed else "unscored samples")
    reduced = log.reduced(scorer) if log.reducer != "mean" else {}
    if any(len(values) > 1 for values in epochs.values()):
        journal.choose(
            "epochs", f"reduced within each item by {log.reducer if reduced else 'mean'}"
        )
        if log.reducer != "mean" and not reduced:
            journal.warn(f"{log.path} lacks its {log.reducer} values, so epochs were averaged.")
    keys = {sample.id: sample.key for sample in log.samples}
    for name, values in epochs.items():
        place = f"{log.path}, sample {quoted(name)}"
        if name in reduced:
            journal.count("epochs reduced into their item", len(values) - 1)
            values[:] = [to_number(reduced[name], place)]
        for value in values:
            collector.add(run.model, run.task, items[name], value, place, keys=[keys[name]])
    return mean(map(mean, epochs.values()))
