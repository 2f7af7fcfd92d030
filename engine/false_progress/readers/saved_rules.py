"""The rules that lie beside a closed board's tables, whose scores are fractions already."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from false_progress.core.rules import Rules
from false_progress.plumbing import documents
from false_progress.plumbing.files import write_text
from false_progress.readers.options import ReadOptions
from false_progress.readers.reading import Reading

NAME, _KIND = "rules.json", "season export"


class Export(msgspec.Struct):
    board: str
    """The mark of the board that wrote the tables."""
    tables: list[str]
    rules: Rules


def write(folder: Path, export: Export) -> None:
    write_text(folder / NAME, documents.dumps(_KIND, msgspec.to_builtins(export)), private=True)


def read(folder: Path) -> Export | None:
    if documents.kind_of(folder / NAME) != _KIND:
        return None
    with documents.parsing(_KIND, documents.read(folder / NAME), folder / NAME) as saved:
        return msgspec.convert(saved, Export)


def beside(paths: Sequence[Path]) -> Rules | None:
    """The rules of these files, if they are tables that one board wrote."""
    folder = paths[0].parent
    export = read(folder)
    return export.rules if export and set(paths) <= {folder / n for n in export.tables} else None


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
