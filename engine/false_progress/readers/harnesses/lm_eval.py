"""lm-evaluation-harness: `samples_<task>_<date>.jsonl` beside `results_<date>.json`."""

import math
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.leaderboard.snapshot import prompt_key
from false_progress.readers import json_files
from false_progress.readers.claims import mean
from false_progress.readers.found import Claim, Found
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.lm_eval_summary import DATE, Summaries, Summary
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name, number
from false_progress.readers.names import absolute, listed, quoted, tell_apart
from false_progress.readers.options import ReadOptions, first_offered
from false_progress.readers.sources import stem

_SAMPLES = re.compile(rf"samples_(.+)_({DATE})\.jsonl(\.gz)?")
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_METRICS |= {"metrics", "doc_hash", "prompt_hash", "target_hash"}

Rows = list[tuple[str, int, dict[str, float | None]]]
"""Each row's document, line and metrics; a metric is `None` where it is not one number."""


@dataclass
class _Run:
    """One samples file."""

    path: Path
    task: str
    summary: Summary
    model: str = ""
    rows: dict[str, Rows] = field(default_factory=dict)
    """By filter."""
    hashes: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)

    def metrics(self, filter: str) -> dict[str, bool]:
        """Whether each metric is a number in every row, in the task's own order."""
        usable: dict[str, bool] = {}
        for _, _, values in self.rows[filter]:
            for name, value in values.items():
                usable[name] = usable.get(name, True) and value is not None
        order = [*self.summary.metrics(self.task), *usable]
        return {name: usable[name] for name in order if name in usable}


def recognises(path: Path, head: str) -> bool:
    if _SAMPLES.fullmatch(path.name) or ('"doc_id"' in head and '"filtered_resps"' in head):
        return True
    return bool(re.search(rf"{DATE}\.json$", path.name)) and '"results"' in head[:200]


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    summaries = Summaries(journal)
    every = [_identify(path, summaries) for path in files if ".jsonl" in path.name]
    if not every:
        raise InputError(
            f"{files[0]} is only a summary. Give the folder with its samples_*.jsonl files, "
            "which lm-evaluation-harness writes when it is run with --log_samples."
        )
    _name_models(every, options, journal)
    for path in files:
        if ".jsonl" not in path.name and path not in journal.used:
            journal.warn(f"{path} has no samples files beside it, so that run is left out.")
    by_task = defaultdict(list)
    for run in every:
        by_task[run.task].append(run)

    collector, claims = runs.Collector(options), list[Claim]()
    metrics, filters, offered = {}, {}, set()
    for task, group in sorted(by_task.items()):
        for run in group:
            _load(run, journal)
        choices = runs.shared([run.rows for run in group])
        offered.update(choices)
        # A filter named for some tasks does not concern those that have only one.
        wanted = options.filter if len(choices) != 1 else None
        chosen = runs.choose("filter", wanted, choices, f"{group[0].path}: task {quoted(task)}")
        if metric := _choose_metric(group, chosen, options, journal):
            metrics[task], filters[task] = metric, chosen
            claims += _collect(group, chosen, metric, collector, journal)
        for run in group:
            run.rows, run.hashes, run.keys = {}, {}, {}
    if options.filter and not first_offered(options.filter, sorted(offered)):
        runs.choose("filter", options.filter, sorted(offered), str(every[0].path))
    journal.choose_by_task("metric", metrics, "--metric" if options.metric else "the task's first")
    journal.choose_by_task("filter", filters, "--filter" if options.filter else "the task's first")
    runs.warn_of_reruns(((run.model, run.task) for run in every), journal)
    weighting = every[0].summary.weighting(metrics, filters)
    return Found([collector.part()], claims, weighting)


def _identify(path: Path, summaries: Summaries) -> _Run:
    match = _SAMPLES.fullmatch(path.name)
    task, date = match.group(1, 2) if match else (stem(path).removeprefix("samples_"), None)
    return _Run(path, task, summaries.beside(path, date))


def _name_models(every: list[_Run], options: ReadOptions, journal: Journal) -> None:
    stated = [
        run.summary.model or absolute(run.path).parent.name.replace("__", "/") for run in every
    ]
    if orphans := [str(run.path) for run in every if not run.summary.model]:
        journal.warn(
            f"No results file names the model of {listed(orphans, 3)}, so its folder does."
        )
    stated = tell_apart(stated, [run.task for run in every], [run.summary.variant for run in every])
    names = runs.name_models(stated, [run.path for run in every], options, journal)
    for run, name in zip(every, names, strict=True):
        run.model = name


def _load(run: _Run, journal: Journal) -> None:
    known, seen = run.summary.filters(run.task), Counter[str]()
    for line, row in json_files.stream(run.path, journal):
        doc = need_name(f"{run.path}, line {line:,}", row, "doc_id")
        # Old rows name no filter: a document's first row is for the first filter, and so on.
        unnamed = known[seen[doc]] if seen[doc] < len(known) else f"filter-{seen[doc] + 1}"
        seen[doc] += 1
        names = [name for name in get(list, row, "metrics") if isinstance(name, str)]
        values = {
            name: math.nan if row.get(name) is None else number(row[name])
            for name in names or [name for name in row if name not in _NOT_METRICS]
        }
        run.rows.setdefault(get(str, row, "filter") or unnamed, []).append((doc, line, values))
        content = sys.intern(get(str, row, "doc_hash"))
        if run.hashes.setdefault(doc, content) != content:
            raise InputError(f"{run.path}, line {line:,}: doc_id {doc} names two documents.")
        if doc not in run.keys:
            text = "\n".join(_texts(row.get("arguments")))
            run.keys[doc] = sys.intern(prompt_key(text)) if text.strip() else ""
    if not run.rows:
        raise InputError(f"{run.path}: there are no rows in it.")
    run.rows = {name: run.rows[name] for name in [*known, *run.rows] if name in run.rows}


def _texts(arguments: Any) -> list[str]:
    """The contexts and continuations of a document's requests, or none if it has an image."""
    texts = []
    for request in arguments.values() if isinstance(arguments, dict) else get(list, arguments):
        parts = list(request.values()) if isinstance(request, dict) else get(list, request)
        if len(parts) > 2:
            return []
        for part in parts:
            texts += [text for text in get(list, part) or [part] if isinstance(text, str)]
    return texts


def _choose_metric(
    group: list[_Run], filter: str, options: ReadOptions, journal: Journal
) -> str | None:
    first, task = group[0], group[0].task
    offers = [run.metrics(filter) for run in group]
    names = runs.shared(offers)
    usable = [
        name
        for name in names
        if all(offer[name] for offer in offers) and first.summary.is_mean(task, name)
    ]
    where = f"{first.path}: task {quoted(task)}"
    fitting = [
        name
        for name in usable
        if first.summary.higher_is_better(task, name) is not options.lower_is_better
    ]
    if not options.metric and not usable:
        journal.warn(f"{where} is left out: none of its metrics, {listed(names)}, can be averaged.")
        journal.count("tasks without a metric that can be averaged, left out")
        return None
    metric = runs.choose(
        "metric", options.metric, names if options.metric else fitting or usable, where
    )
    if metric not in usable:
        raise InputError(
            f"{where}: {quoted(metric)} is not a mean of one number for each item, so it cannot "
            f"be averaged. Choose another with --metric: {listed(usable)}."
        )
    if metric not in fitting:
        better, fix = ("higher", "Leave out") if options.lower_is_better else ("lower", "Add")
        raise InputError(
            f"{where}: {better} is better for {quoted(metric)}. {fix} --lower-is-better, or "
            "choose another with --metric."
        )
    return metric


def _collect(
    group: list[_Run], filter: str, metric: str, collector: runs.Collector, journal: Journal
) -> list[Claim]:
    task, claims = group[0].task, []
    category = max(run.summary.group(task) for run in group)
    joined = runs.join_items([run.hashes for run in group], task, journal, by_content=True)
    for run, items in zip(group, joined, strict=True):
        rows, values = run.rows[filter], []
        journal.count(
            "rows of another filter, left out", sum(map(len, run.rows.values())) - len(rows)
        )
        for doc, line, metrics in rows:
            values.append(math.nan if (value := metrics.get(metric)) is None else value)
            place = f"{run.path}, line {line}"
            keys = run.keys[doc], run.hashes[doc]
            collector.add(run.model, task, items[doc], value, place, category=category, keys=keys)
        reported = number(dig(run.summary.data, "results", task, f"{metric},{filter}"))
        if reported is not None:
            count = get(int, run.summary.data, "n-samples", task, "effective")
            remark = f" It covers {count:,} items, and the samples file {len(rows):,}."
            remark = remark if count and count != len(rows) else ""
            source = str(run.summary.path)
            claims.append(Claim(source, run.model, task, reported, mean(values), remark=remark))
    return claims
