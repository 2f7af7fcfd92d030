"""EvalPlus: `<samples>_eval_results.json`, which names neither its model nor its own score."""

import re
from pathlib import Path
from typing import Any

from false_progress.readers.harnesses.runs import Attempt, Run, collect
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, load
from false_progress.readers.names import absolute
from false_progress.readers.raw import RawScores
from false_progress.readers.sources import stem


def recognises(path: Path, head: str) -> bool:
    return bool(re.search(r'"eval"\s*:\s*\{\s*"[^"]+/\d+"\s*:\s*[\[{]', head[:1000]))


def read(files: list[Path], journal: Journal) -> RawScores:
    every = []
    for path in files:
        data = load(path, journal)
        model = re.sub(r"[._-]?(samples)?[._-]?eval_results$", "", stem(path))
        attempts = [
            Attempt(item, _values(base, plus))
            for item, result in get(dict, data, "eval").items()
            for base, plus in _statuses(result)
        ]
        task = attempts[0].item.partition("/")[0] if attempts else stem(path)
        run = Run(path, model or absolute(path).parent.name, task, attempts)
        run.metric = "plus" if "plus" in run.metrics() else "base"
        run.reported = {name: dig(data, "pass_at_k", name, "pass@1") for name in ("base", "plus")}
        every.append(run)
    return collect(every, journal)


def _statuses(result: Any) -> list[tuple[Any, Any]]:
    """Each attempt's status on the base tests and on the added ones."""
    if isinstance(result, list):
        return [(dig(each, "base_status"), dig(each, "plus_status")) for each in result]
    attempts = range(len(get(list, result, "base")))  # The older layout.
    return [(dig(result, "base", at, 0), dig(result, "plus", at, 0)) for at in attempts]


def _values(base: Any, plus: Any) -> dict[str, bool]:
    """To pass `plus`, a solution must pass the base tests too."""
    passed = ("pass", "success")
    both = {} if plus is None else {"plus": base in passed and plus in passed}
    return both | {"base": base in passed}
