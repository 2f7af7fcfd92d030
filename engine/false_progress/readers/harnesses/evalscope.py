"""EvalScope: `reviews/<model>/<dataset>_<subset>.jsonl` and `reports/<model>/<dataset>.json`."""

import os
from functools import cache
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load, need_name, stream
from false_progress.readers.names import absolute, key_of
from false_progress.readers.raw import RawScores
from false_progress.readers.tables.headings import plain

_SHORT = {"accuracy": "acc", "rouge": "rougelr"}


def recognises(path: Path, head: str) -> bool:
    folder = absolute(path).parent.parent.name
    return (
        '"sample_score"' in head
        or (folder == "reviews" and '"index"' in head and '"messages"' in head)
        or (folder == "reports" and '"dataset_name"' in head)
    )


def read(files: list[Path], journal: Journal) -> RawScores:
    reviews = [path for path in files if path.suffix != ".json"]
    if not reviews:
        raise InputError(f"{files[0]} is only a summary. Add the folder `reviews` beside it.")
    report = cache(lambda path: load(path, journal))
    every = [_load(path, journal) for path in reviews]
    for run in every:
        folder = absolute(run.path).parent
        reports = run.path.parent / ".." / ".." / "reports" / folder.name
        # Both parts of the file's name may hold underscores, so the reports split it.
        paths = [p for p in reports.glob("*.json") if run.task.startswith(f"{p.stem}_")]
        if paths:
            run.summary = Path(os.path.normpath(max(paths, key=lambda path: len(path.stem))))
            _add_report(run, run.summary.stem, report(run.summary))
    return collect(every, journal, "drop-items")


def _load(path: Path, journal: Journal) -> Run:
    run = Run(path, absolute(path).parent.name, path.stem, tolerance=5.1e-5)  # Four decimals.
    for line, row in islice(stream(path, journal), journal.sample):
        scored = get(dict, row, "sample_score")
        group = ("sample_score", "group_id") if scored.get("group_id") is not None else ("index",)
        item = need_name(f"{path}, line {line:,}", row, *group)  # Repeats share their group.
        messages = takewhile(lambda m: dig(m, "source") != "generate", get(list, row, "messages"))
        texts = [str(dig(m, "content")) for m in messages if dig(m, "role") == "user"]
        values = get(dict, scored, "score", "value")
        run.attempts.append(Attempt(item, values, (key_of(get(str, row, "input"), *texts),)))
        main = get(str, scored, "score", "main_score_name")
        run.metric = run.metric or (main if main in values else next(iter(values), ""))
    return run


def _spelled(metric: Any, offered: list[str]) -> str:
    """A report's name as the reviews have it: `rouge`, with its dimensions, is `Rouge-L-R`."""
    name = get(str, metric, "identity", "name") or get(str, metric, "name").removeprefix("mean_")
    axes = get(dict, metric, "identity", "dimensions")
    variant = axes.get("variant") or axes.get("ngram") or ""
    full = f"{name}{variant}{get(str, axes, 'statistic')[:1]}"
    spellings = {plain(own): own for own in offered}
    likely = plain(full), plain(name), _SHORT.get(plain(name), "")
    return next((spellings[each] for each in likely if each in spellings), name)


def _add_report(run: Run, dataset: str, report: Any) -> None:
    """Take a subset's figures, and the metric that comes first in them, from its report."""
    run.category, offered, figures = dataset, run.metrics(), dict[str, Any]()
    subset, primary = run.task.removeprefix(f"{dataset}_"), dig(report, "primary_metric_identity")
    for metric in sorted(get(list, report, "metrics"), key=lambda m: dig(m, "identity") != primary):
        name = _spelled(metric, offered)
        categories = get(list, metric, "categories")
        subsets = [one for each in categories for one in get(list, each, "subsets")]
        own = [each for each in subsets if dig(each, "name") == subset]
        is_whole = not subsets and dig(metric, "num") == len(run.attempts)
        if name in offered and dig(metric, "identity", "aggregation") in (None, "mean"):
            figures.setdefault(name, dig(metric if is_whole else dig(own, 0), "score"))
            direction = get(str, metric, "semantics", "direction")
            if direction.endswith("_is_better"):
                run.higher_is_better = {**run.higher_is_better, name: "higher" in direction}
    run.reported, run.metric = figures, next(iter(figures), run.metric)
