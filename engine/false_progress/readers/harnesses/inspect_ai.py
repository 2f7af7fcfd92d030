"""Inspect: one `.eval` or `.json` log for each model and task."""

import json
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers import sources
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.runs import Attempt, Run
from false_progress.readers.harnesses.summaries import ReportedScore, best_fit, mean
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name, number
from false_progress.readers.names import key_of, quoted
from false_progress.readers.raw import RawScores
from false_progress.readers.tables.headings import words

_LOG_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d+-]+_.+_\w{22}\.json")
_SAMPLE = re.compile(r"samples/(?!.*_epoch_\d+/(?!sample\.json$)).*\.json")  # Whole, or chunked.
_VARIANT = ("reasoning_effort", "reasoning_tokens", "effort", "temperature", "top_p", "max_tokens")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SPREAD = re.compile("std|var|^ci")


@dataclass
class _Log(Run):
    header: Any = None
    headline: dict[str, Any] = field(default_factory=dict)
    reductions: dict[str | None, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """By reducer and item, each scorer's value over the epochs."""
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By item, the metadata that a metric could be grouped by."""
    errors: int = 0

    def result(self) -> Any:
        return next((entry for entry in _results(self) if self.metric in _names(entry)), None)


def recognises(path: Path, head: str) -> bool:
    if path.suffix == ".eval" or _LOG_NAME.fullmatch(path.name):
        return True
    is_log = re.search(r'"eval"\s*:\s*\{', head) and '"task"' in head and '"model"' in head
    return bool(is_log) and path.name != "logs.json"  # That one lists the headers of an eval set.


def read(files: list[Path], journal: Journal) -> RawScores:
    logs = runs.name_models(_usable([_load(path, journal) for path in files], journal), journal)
    specs = [log.header["eval"] for log in logs]
    runs.tell_apart(logs, "task", "model", [get(dict, spec, "task_args") for spec in specs])
    variants = [
        {key: dig(spec, "model_generate_config", key) for key in _VARIANT}
        | {"solver": dig(spec, "solver")}
        for spec in specs
    ]
    runs.tell_apart(logs, "model", "task", variants)
    for log in logs:
        offered, declared = log.metrics(), _results(log)
        log.metric = next((n for entry in declared for n in _names(entry) if n in offered), "")

    collector, is_grouped = runs.Collector(journal, "drop-items"), False
    groups = runs.by_task(logs)
    for group in groups:
        collector.choose(group)
        # By the metadata whose groups count equally; "" is the plain mean.
        ways: dict[str, list[ReportedScore]] = defaultdict(list, {"": []})
        for log in group:
            scores = _reduce(log, collector.numbers(log), journal)
            for label, figure in _figures(log, scores).items():
                ways[label].append(figure)
        label = best_fit(ways)
        collector.reported += ways[label]
        for log in group if label else ():
            is_grouped, log.category = True, log.task
            prefix = f"{log.task}: " if len(groups) > 1 else ""
            log.attempts = [
                each._replace(task=prefix + log.labels[each.item].get(label, log.task))
                for each in log.attempts
            ]
            journal.choose("tasks", f"the groups by {quoted(label)}, as in the log's own mean")
        collector.add(group)
    return collector.finish("categories" if is_grouped else None)


def _load(path: Path, journal: Journal) -> _Log:
    if path.suffix != ".eval" and not sources.first_bytes(path).startswith(b"PK"):
        data = get(dict, load(path, journal))
        samples, reductions = get(list, data.pop("samples", None)), data.pop("reductions", None)
        return _log(path, data, samples, reductions, journal)
    with sources.open_zip(path, "Inspect log") as archive:
        names = Counter(archive.namelist())  # Of two members with one name, the last counts.

        def member(name: str) -> Any:
            return json.loads(sources.read_member(archive, name)) if name in names else None

        def sample(name: str) -> Any:
            journal.count("superseded samples left out", names[name] - 1)
            apart = name.endswith("/sample.json") and member(name[:-11] + "metadata.json")
            return get(dict, member(name)) | ({"metadata": apart} if apart else {})

        header = member("header.json") or member("_journal/start.json")
        if not header:
            raise InputError(f"{path} is not an Inspect log: it has no header.json.")
        journal.used.add(path)
        members = map(sample, islice(filter(_SAMPLE.fullmatch, names), journal.sample))
        return _log(path, header, members, member("reductions.json"), journal)


def _log(path: Path, header: Any, samples: Iterable[Any], reduced: Any, journal: Journal) -> _Log:
    """A log, cut down to what the scores need."""
    model, task = (need_name(path, header, "eval", key) for key in ("model", "task"))
    log, attempts, invalid = _Log(path, model, task, header=header), {}, set()
    declared = get(dict, header, "eval", "headline_metric")
    log.headline = get(dict, header, "results", "headline") or declared
    for position, sample in enumerate(samples, 1):
        item = need_name(f"{path}, sample number {position}", sample, "id")
        epoch, values = get(int, sample, "epoch") or 1, _values(get(dict, sample, "scores"))
        journal.count("superseded samples left out", (item, epoch) in attempts)
        if sample.get("invalidation"):
            values = {}
            invalid.add(item)
        log.errors += bool(sample.get("error")) and not values
        attempts[item, epoch] = Attempt(item, values, (_key(sample),))
        metadata = get(dict, sample, "metadata").items()
        log.labels[item] = {k: str(v) for k, v in metadata if len(str(v)) < 100}
    log.attempts = list(attempts.values())
    for entry in get(list, reduced):
        by_item = log.reductions.setdefault(get(str, entry, "reducer") or None, defaultdict(dict))
        for each in get(list, entry, "samples"):
            item = str(dig(each, "sample_id"))
            if item not in invalid:
                by_item[item] |= _values({get(str, entry, "scorer"): each})
    return log


def _values(scores: dict[str, Any]) -> dict[str, Any]:
    """By scorer; one with several values has an entry for each, as `scorer.name`."""
    values: dict[str, Any] = {}
    for scorer, score in scores.items():
        value = dig(score, "value")
        if isinstance(value, dict):
            values |= {f"{scorer}.{name}": _number(part) for name, part in value.items()}
        else:
            values[scorer] = _number(value)
    return values


def _number(value: Any) -> Any:
    """A value as Inspect counts it. An unknown word stays, to be refused and not taken for zero."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        return float(value) if math.isfinite(float(value)) else 0.0
    return _GRADES.get(value, _WORDS.get(value.lower(), value))


def _key(sample: Any) -> str:
    """The key of a sample's input and choices. Messages have random ids, which must not count."""
    parts = [get(str, sample, "input")]
    for message in get(list, sample, "input"):
        parts.append(get(str, message, "content"))
        for part in get(list, message, "content"):
            parts.append(get(str, part, "text") or json.dumps(part, sort_keys=True))
    if any(re.search(r"attachment://\d{1,9}\b", part) for part in parts):
        return ""  # A chunked sample keeps long texts apart, under numbers that restart.
    return key_of(*parts, *sorted(map(str, get(list, sample, "choices"))))


def _usable(logs: list[_Log], journal: Journal) -> list[_Log]:
    """The logs that have scores, less the failed or invalidated ones that a retry took over."""

    def attempt(log: _Log) -> tuple[str, ...]:
        return get(str, log.header, "eval", "task_id"), log.task, log.model

    def standing(log: _Log) -> tuple[bool, str]:
        is_good = log.header.get("status") == "success" and not log.header.get("invalidated")
        return is_good, get(str, log.header, "eval", "created")

    latest = {attempt(log): log for log in sorted(logs, key=standing)}
    kept = []
    for log in logs:
        if not standing(log)[0] and attempt(log)[0] and latest[attempt(log)] is not log:
            journal.count("logs replaced by a retry, left out")
        elif not log.metrics():
            journal.leave_out("logs without scores", log.path, "has no valid, scored samples")
        else:
            kept.append(log)
            if log.header.get("invalidated"):
                journal.warn("has invalidated samples, which count as unscored.", about=log.path)
            elif not standing(log)[0]:
                status = quoted(get(str, log.header, "status") or "started")
                journal.warn(f"did not finish (status {status}), yet is used.", about=log.path)
    if not kept:
        cause = "no sample has a score, in any log. Use `inspect score`, and not --no-log-samples."
        raise InputError(f"{logs[0].path}: {cause}")
    return kept


def _results(log: _Log) -> list[Any]:
    """The log's results, of which the first is its headline, as Inspect resolves it."""
    scorer, score = log.headline.get("scorer"), log.headline.get("score")
    wanted = {"scorer": scorer, "name": score, "reducer": log.headline.get("reducer")}

    def is_headline(entry: Any) -> bool:
        has_metric = log.headline.get("metric") in (None, *get(dict, entry, "metrics"))
        return has_metric and all(value in (None, dig(entry, key)) for key, value in wanted.items())

    entries = get(list, log.header, "results", "scores") or [wanted | {"name": score or scorer}]
    return sorted(entries, key=lambda entry: not is_headline(entry))


def _names(entry: Any) -> list[str]:
    return [f"{get(str, entry, 'scorer')}.{get(str, entry, 'name')}", get(str, entry, "name")]


def _reduce(log: _Log, values: list[float], journal: Journal) -> dict[str, float]:
    """Reduce each item's epochs as the log does, and return each item's score."""
    unscored = sum(map(math.isnan, values))
    journal.count("samples that ended in an error", min(log.errors, unscored))
    journal.count("unscored samples", max(unscored - log.errors, 0))
    epochs = defaultdict(list)
    for each, value in zip(log.attempts, values, strict=True):
        epochs[each.item].append(value)
    configured = get(str, log.header, "eval", "config", "epochs_reducer", 0)
    name = get(str, log.result(), "reducer") or configured or "mean"
    stated = log.reductions.get(name) or log.reductions.get(None) or {}
    has_stated = any(log.metric in scores for scores in stated.values())
    if name != "mean" and not has_stated and not _reducer(name):
        journal.warn(f"lacks its {quoted(name)} values, so epochs were averaged.", about=log.path)
        name = "mean"
    if len(epochs) < len(values):
        journal.choose("epochs", f"reduced within each item by {name}")
    if name == "mean":
        return {item: mean(scores) for item, scores in epochs.items()}
    journal.count("epochs reduced into their item", len(values) - len(epochs))
    reduced, reducer = {}, _reducer(name) or mean
    for item, scores in epochs.items():
        known = [score for score in scores if not math.isnan(score)]
        own = number(dig(stated, item, log.metric))
        reduced[item] = own if own is not None else reducer(known) if known else math.nan
    by_item = {each.item: each for each in log.attempts}
    log.attempts = [by_item[item]._replace(values={log.metric: reduced[item]}) for item in reduced]
    return reduced


def _reducer(name: str) -> Callable[[list[float]], float] | None:
    """One of Inspect's own reducers, for logs that do not hold its values."""
    kind, _, digits = name.rpartition("_")
    k = int(digits) if re.fullmatch(r"[0-9]{1,6}", digits) else 0

    def all_of_k(hits: int, scores: list[float]) -> float:
        return math.comb(hits, k) / math.comb(len(scores), k) if len(scores) >= k else math.nan

    reducers: dict[str, Callable[[list[float]], float]] = {
        "max": max,
        "min": min,
        "median": statistics.median,
        "mode": statistics.mode,
        "majority": lambda s: next((x for x in s if 2 * s.count(x) > len(s)), math.nan),
        "at_least": lambda s: float(sum(score >= 1 for score in s) >= k),
        "pass_at": lambda s: 1 - all_of_k(sum(score < 1 for score in s), s),
        "pass_k": lambda s: all_of_k(sum(score >= 1 for score in s), s),
    }
    return reducers.get(kind if k else name)


def _figures(log: _Log, scores: dict[str, float]) -> dict[str, ReportedScore]:
    """The log's figure beside the plain mean, and beside the mean over each kind of group."""
    stated = {k: number(dig(m, "value")) for k, m in get(dict, log.result(), "metrics").items()}
    metrics = {name: v for name, v in stated.items() if v is not None and not math.isnan(v)}

    def named_after(group: str) -> list[str]:
        return [name for name in metrics if f" {words(group)} " in f" {words(name)} "]

    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for item, score in scores.items():
        for label, value in log.labels[item].items():
            groups[label][value].append(score)
    groups = {label: g for label, g in groups.items() if all(map(named_after, g))}
    parts = {name for g in groups.values() for value in g for name in named_after(value)}
    whole = [name for name in metrics if name not in parts and not _SPREAD.search(name)]
    usual = [] if groups else [name for name in ("accuracy", "mean") if name in metrics]
    declared = [name for name in metrics if name == log.headline.get("metric") and name in whole]
    names = [*declared, *usual, *whole]
    if not names or log.header.get("invalidated"):
        return {}
    stated_as = partial(ReportedScore, str(log.path), log.model, log.task, metrics[names[0]])
    grouped = {label: stated_as(mean(map(mean, g.values()))) for label, g in groups.items()}
    return {"": stated_as(mean(scores.values()))} | grouped
