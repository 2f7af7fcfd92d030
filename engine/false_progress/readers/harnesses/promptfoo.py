"""promptfoo: the JSON or JSON Lines that `promptfoo eval --output` writes."""

import json
import re
from pathlib import Path

from false_progress.errors import InputError
from false_progress.readers import json_files
from false_progress.readers.harnesses import runs
from false_progress.readers.harnesses.runs import Attempt, Run
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import dig, get, need_name
from false_progress.readers.names import tell_apart
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import RawScores

_ERROR = 2  # The `failureReason` of a call that failed.


def recognises(path: Path, head: str) -> bool:
    is_output = re.match(r'\W*"evalId"\s*:', head) and '"results"' in head
    return bool(is_output) or ('"promptIdx"' in head and '"testIdx"' in head)


def read(files: list[Path], options: ReadOptions, journal: Journal) -> RawScores:
    """A model is a provider with one prompt, and an item is a test."""
    found: dict[tuple[Path, str], Run] = {}
    prompts = []
    for path in files:
        for _, data in json_files.stream(path, journal):
            output = get(dict, data, "results")
            for row in get(list, output, "results") if output else [data]:
                index = need_name(path, row, "promptIdx")
                if (run := found.get((path, index))) is None:
                    column = dig(output, "prompts", get(int, row, "promptIdx"))
                    provider = get(str, row, "provider", "label") or need_name(
                        path, row, "provider", "id"
                    )
                    run = found[path, index] = Run(path, provider, metric="success")
                    counts = [
                        get(int, column, "metrics", f"test{kind}Count")
                        for kind in ("Pass", "Fail", "Error")
                    ]
                    if size := sum(counts):
                        total = json_files.number(dig(column, "metrics", "score"))
                        run.size, run.reported = (
                            size,
                            {"success": counts[0] / size, "score": total and total / size},
                        )
                    prompts.append({"prompt": dig(column, "label") or dig(row, "prompt", "label")})
                values = {name: row.get(name) for name in ("success", "score")}
                values = get(dict, row, "namedScores") | values
                texts = [json.dumps(row["vars"], sort_keys=True)] if row.get("vars") else []
                values = {} if row.get("failureReason") == _ERROR else values
                run.attempts.append(
                    Attempt(need_name(path, row, "testIdx"), values, (runs.key_of(*texts),))
                )
    if not (every := list(found.values())):
        raise InputError(f"{files[0]}: there are no results in it.")
    names = tell_apart([run.model for run in every], [""] * len(every), prompts)
    names = tell_apart(names, [str(path) for path, _ in found], [{"column": at} for _, at in found])
    for run, name in zip(every, names, strict=True):
        run.model = name
    return runs.collect(every, options, journal, "items", "zero")
