"""The rules that lie beside a closed board's tables, whose scores are fractions already."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from false_progress.core.rules import Rules
from false_progress.plumbing import documents
from false_progress.plumbing.files import write_text
from false_progress.readers.options import ReadOptions
from false_progress.readers.reading import Reading

NAME = "rules.json"


def write(folder: Path, rules: Rules, tables: Sequence[str], board: str) -> None:
    content = {"board": board, "tables": tables, "rules": msgspec.to_builtins(rules)}
    write_text(folder / NAME, documents.dumps("season export", content), private=True)


def _content(folder: Path) -> dict[str, Any]:
    if documents.kind_of(folder / NAME) != "season export":
        return {"board": None, "tables": ()}
    with documents.parsing("season export", documents.read(folder / NAME), folder / NAME) as saved:
        rules = msgspec.convert(saved["rules"], Rules)
        return {"board": saved["board"], "tables": list(saved["tables"]), "rules": rules}


def board_of(folder: Path) -> str | None:
    """The mark of the board whose tables are in this folder, if any."""
    board: str | None = _content(folder)["board"]
    return board


def beside(paths: Sequence[Path]) -> Rules | None:
    """The rules of these files, if they are tables that one board wrote."""
    content = _content(paths[0].parent)
    is_ours = all(p.parent == paths[0].parent and p.name in content["tables"] for p in paths)
    return content["rules"] if is_ours else None


def options_under(rules: Rules, options: ReadOptions) -> ReadOptions:
    """The board's scale has been applied, so the options must not apply it again."""
    return replace(
        options,
        score_range=None,
        lower_is_better=False,
        weighting=options.weighting or rules.weighting,
        precision=rules.precision if options.precision is None else options.precision,
    )


def reading_under(rules: Rules, reading: Reading) -> Reading:
    """With the rules that no option gives, and the scale that later submissions are on."""
    snapshot = reading.snapshot
    tasks = set(snapshot.tasks)
    whole = replace(
        snapshot.rules,
        feedback=rules.feedback,
        chance={task: level for task, level in rules.chance.items() if task in tasks},
        score_range=rules.score_range,
        lower_is_better=rules.lower_is_better,
        pooled={**rules.pooled, **snapshot.rules.pooled},
    )
    choices = reading.choices | {"rules": f"those of the board, in {NAME}"}
    return replace(reading, snapshot=replace(snapshot, rules=whole), choices=choices)
