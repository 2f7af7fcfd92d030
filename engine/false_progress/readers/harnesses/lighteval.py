"""lighteval: `details/<model>/<date>/details_<task>_<date>.parquet`, and `results_<date>.json`."""

import ast
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.lm_eval import DATE
from false_progress.readers.harnesses.runs import Attempt, Run
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load
from false_progress.readers.names import absolute, key_of
from false_progress.readers.raw import RawScores
from false_progress.readers.tables.headings import words
from false_progress.readers.tables.loaders import parquet_records, parquet_table

_DETAILS = re.compile(rf"details_(.+)_({DATE})\.parquet")
_COLUMNS = ["metric", "metrics", "doc.id", "doc.query", "doc.choices", "example", "choices"]


def recognises(path: Path, head: str) -> bool:
    return bool(_DETAILS.fullmatch(path.name) or re.match(r'\W*"config_general"\s*:', head))


def read(files: list[Path], journal: Journal) -> RawScores:
    summary = cache(lambda path: load(path, journal))
    summaries, every = {path.name: path for path in files}, []
    for path in files:
        if match := _DETAILS.fullmatch(path.name):
            source = summaries.get(f"results_{match[2]}.json")
            data = summary(source)
            # Some file systems and archives replace the bars in a task's name.
            tasks = [name for name in get(dict, data, "results") if words(name) == words(match[1])]
            task, folder = dig(tasks, 0) or match[1], absolute(path).parent.parent
            model = get(str, data, "config_general", "model_name")
            model = model or folder.as_posix().partition("/details/")[2] or folder.name
            reported = get(dict, data, "results", task)
            every.append(Run(path, model, task, reported=reported, summary=source))
    if not every:
        raise InputError(f"{files[0]} is only a summary. Add what --save-details writes.")
    collector = runs.Collector(journal)
    for group in runs.by_task(runs.name_models(every, journal)):
        configs, task = get(dict, summary(group[0].summary), "config_tasks"), group[0].task
        config = configs.get(task) or configs.get(task.rpartition("|")[0])
        directions: dict[str, Any] = {}
        for metric in get(list, config, "metrics") or get(list, config, "metric"):
            better = dig(metric, "higher_is_better")
            directions |= get(dict, better) or {get(str, metric, "metric_name"): better}
        for run in group:
            run.attempts, run.higher_is_better = _attempts(run.path, journal), directions
        if collector.choose_first_mean(group, [*directions, *group[0].reported], []):
            collector.add(group)
    return collector.finish("tasks")


def _attempts(path: Path, journal: Journal) -> list[Attempt]:
    journal.used.add(path)
    attempts = []
    for position, row in enumerate(parquet_records(parquet_table(path, _COLUMNS), path)):
        doc = get(dict, row, "doc") or row
        values: Any = row.get("metric") or row.get("metrics")
        if isinstance(values, str):  # Early versions wrote every cell as Python prints it.
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                values = ast.literal_eval(values)
        text = get(str, doc, "query") or get(str, doc, "example")
        key = key_of(text, *map(str, get(list, doc, "choices")))
        attempts.append(Attempt(get(str, doc, "id") or str(position), get(dict, values), (key,)))
    # Ids restart in each split of a dataset, so one may name several questions.
    questions = Counter(item for item, _ in {(each.item, each.keys) for each in attempts})
    return [
        each._replace(item=f"{each.item}/{each.keys[0][:8]}") if questions[each.item] > 1 else each
        for each in attempts
    ]
