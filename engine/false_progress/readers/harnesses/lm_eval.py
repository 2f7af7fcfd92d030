"""lm-evaluation-harness: `samples_<task>_<date>.jsonl` beside `results_<date>.json`."""

import math
import re
import sys
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from false_progress.core.rules import Weighting
from false_progress.errors import InputError
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.runs import Attempt, Run
from false_progress.readers.harnesses.summaries import ReportedScore, best_fit, mean
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name, number, stream
from false_progress.readers.names import absolute, key_of
from false_progress.readers.options import first_offered
from false_progress.readers.raw import RawScores
from false_progress.readers.sources import stem

DATE = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"
_SAMPLES = re.compile(rf"samples_(.+)_({DATE})\.jsonl(\.gz)?")
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_METRICS |= {"metrics", "doc_hash", "prompt_hash", "target_hash"}
# The model arguments that make another model of the same name. Others may be secrets.
_VARIANT = {"pretrained", "revision", "subfolder", "peft", "delta", "gguf_file", "dtype"}
_VARIANT |= {"quantization", "load_in_4bit", "load_in_8bit"}


def recognises(path: Path, head: str) -> bool:
    if _SAMPLES.fullmatch(path.name) or ('"doc_id"' in head and '"filtered_resps"' in head):
        return True
    return bool(re.search(rf"{DATE}\.json(\.gz)?$", path.name)) and '"results"' in head[:200]


def read(files: list[Path], journal: Journal) -> RawScores:
    summary = cache(lambda path: load(path, journal))
    every = [_identify(path, summary, journal) for path in files if ".jsonl" in path.name]
    if not every:
        raise InputError(f"{files[0]} is only a summary. Add the files that --log_samples writes.")
    for path in files:
        if ".jsonl" not in path.name and path not in journal.used:
            journal.warn("has no samples files beside it, so that run is left out.", about=path)
    runs.tell_apart(every, "model", "task", [_arguments(summary(run.summary)) for run in every])

    collector, figures, offered = runs.Collector(journal), {}, set()
    for group in runs.by_task(runs.name_models(every, journal)):
        first, rows = group[0], [_load(run, summary(run.summary), journal) for run in group]
        filters = runs.shared(rows)
        offered.update(filters)
        if len(filters) == 1:  # A filter that is named for other tasks does not concern it.
            chosen = filters[0]
            journal.choose("filter", chosen, "the only one", first.task)
        else:
            default = dig(filters, 0), "the task's first"
            chosen = journal.pick("filter", filters, first.where, default, first.task)
        category = max(run.category for run in group)
        for run, by_filter in zip(group, rows, strict=True):
            run.attempts = by_filter.pop(chosen)
            journal.count("rows of another filter, left out", sum(map(len, by_filter.values())))
            run.reported = {key.removesuffix(f",{chosen}"): v for key, v in run.reported.items()}
            run.category = category
        entries = get(list, summary(first.summary), "configs", first.task, "metric_list")
        how = {get(str, entry, "metric"): dig(entry, "aggregation") for entry in entries}
        not_means = [name for name in how if how[name] in ("median", "perplexity", "bypass")]
        if collector.choose_first_mean(group, [*how, *first.reported], not_means):
            collector.add(group, by_content=True)
            figures[first.task] = f"{first.metric},{chosen}"
    if journal.options.filter and not first_offered(journal.options.filter, sorted(offered)):
        journal.pick("filter", sorted(offered), every[0].where)

    ways: dict[Weighting, list[ReportedScore]] = {"items": [], "tasks": [], "categories": []}
    for run in {(run.summary, run.model): run for run in every}.values():
        for way, figure in _group_figure(run, summary(run.summary), figures).items():
            ways[way].append(figure)
    weighting = best_fit(ways)
    collector.reported += ways[weighting]
    return collector.finish(weighting if ways["items"] else None)


def _identify(path: Path, summary: Any, journal: Journal) -> Run:
    """The run of a samples file, whose summary has the same date."""
    match = _SAMPLES.fullmatch(path.name)
    pattern = f"[!.]*_{match[2]}.json" if match else "results*.json"
    beside = sorted(path.parent.glob(pattern)) or sorted(path.parent.glob(f"{pattern}.gz"))
    source = beside[0] if len(beside) == 1 else None
    data = summary(source)
    task = match[1] if match else stem(path).removeprefix("samples_")
    model = get(str, data, "model_name").strip()
    ends = [name for name in get(dict, data, "results") if f"_{task}".endswith(f"_{name}")]
    if not match and task not in ends:  # Early versions put the model's arguments first.
        task = max(ends, key=len, default=task)
        model = model or _arguments(data).get("pretrained", "")
    if not model:
        journal.warn("has no results file that names its model, so its folder does.", about=path)
    groups = get(dict, data, "group_subtasks")
    return Run(
        path,
        model or absolute(path).parent.name.replace("__", "/"),
        task,
        category=next((name for name in groups if task in get(list, groups, name)), ""),
        reported=get(dict, data, "results", task),
        summary=source,
        size=get(int, data, "n-samples", task, "effective"),
        higher_is_better=get(dict, data, "higher_is_better", task),
    )


def _arguments(summary: Any) -> dict[str, str]:
    stated = dig(summary, "config", "model_args")
    pairs = re.findall(r"(\w+)=([^,]*)", get(str, stated)) or get(dict, stated).items()
    return {key: str(value) for key, value in pairs if key in _VARIANT}


def _load(run: Run, summary: Any, journal: Journal) -> dict[str, list[Attempt]]:
    """A run's attempts by filter, in the task's own order."""
    configured = get(list, summary, "configs", run.task, "filter_list")
    named = [key.partition(",")[2] for key in run.reported if "," in key]
    known = list(dict.fromkeys([get(str, entry, "name") for entry in configured] or named))
    rows, seen, keys = defaultdict(list), Counter[str](), dict[str, tuple[str, str]]()
    for line, row in islice(stream(run.path, journal), journal.sample):
        doc = need_name(f"{run.path}, line {line:,}", row, "doc_id")
        # Old rows name no filter: a document's first row is for the first filter, and so on.
        unnamed = known[seen[doc]] if seen[doc] < len(known) else f"filter-{seen[doc] + 1}"
        seen[doc] += 1
        content = sys.intern(get(str, row, "doc_hash"))
        if doc not in keys:
            keys[doc] = sys.intern(key_of(*_texts(row.get("arguments")))), content
        if keys[doc][1] != content:
            raise InputError(f"{run.path}, line {line:,}: doc_id {doc} names two documents.")
        names = [name for name in get(list, row, "metrics") if isinstance(name, str)]
        names = names or [name for name in row if name not in _NOT_METRICS]
        values = {name: row.get(name) for name in names}
        rows[get(str, row, "filter") or unnamed].append(Attempt(doc, values, keys[doc]))
    if not rows:
        raise InputError(f"{run.path}: there are no rows in it.")
    return {name: rows[name] for name in [*known, *rows] if name in rows}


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


def _group_figure(run: Run, summary: Any, keys: dict[str, str]) -> dict[Weighting, ReportedScore]:
    """The figure of the group of all tasks, if there is one, beside what each weighting gives."""
    listing = get(dict, summary, "group_subtasks")
    groups = {name: set(map(str, get(list, listing, name))) for name in listing}

    def leaves(name: str, above: set[str]) -> set[str]:
        members = groups.get(name, set()) - above
        return {leaf for each in members for leaf in leaves(each, above | members)} or {name}

    key = min(keys.values(), default="")
    stated = {name: number(dig(summary, "results", name, key)) for name in (*groups, *keys)}
    top = [stated[name] for name in groups if name not in keys and leaves(name, set()) == set(keys)]
    reported = next((figure for figure in top if figure is not None), None)
    if reported is None or len(set(keys.values())) != 1:
        return {}
    scores = {task: stated[task] or 0.0 for task in keys}
    sizes = {task: number(dig(summary, "n-samples", task, "effective")) or 0.0 for task in keys}
    inner = ([scores[task] for task in keys if task in members] for members in groups.values())
    computed: dict[Weighting, float] = {
        "items": sum(scores[t] * sizes[t] for t in keys) / (sum(sizes.values()) or math.nan),
        "tasks": mean(scores.values()),
        "categories": mean(map(mean, inner)),
    }
    overall = partial(ReportedScore, str(run.summary), run.model, None, reported)
    return {way: overall(figure) for way, figure in computed.items()}
