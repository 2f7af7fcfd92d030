"""What an option may name as if it were a column: a part of the path, or columns joined by `+`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from false_progress.readers.names import absolute
from false_progress.readers.options import ReadOptions
from false_progress.readers.sources import stem
from false_progress.readers.tables.headings import plain
from false_progress.readers.tables.table import Table, text_array


def path_columns(file: Path) -> dict[str, str]:
    """`file`, and its folders from `folder1` upwards."""
    folders = {f"folder{n}": folder.name for n, folder in enumerate(absolute(file).parents, 1)}
    return {"file": stem(file)} | folders


def joined_in(table: Table, name: str | None) -> list[int]:
    """The columns that a name such as `model+effort` joins; none if it is not of that form."""
    parts, names = plain(name or "").split("+"), list(map(plain, table.names))
    is_joined = len(parts) > 1 and all(part and part in names for part in parts)
    return [names.index(part) for part in parts] if is_joined else []


def with_named(table: Table, path: dict[str, str], options: ReadOptions) -> Table:
    """With each such column that the options name."""
    for option in filter(None, (options.model_column, options.task_column)):
        for name in (name for name in option.split("+") if name in path):
            table = _with_texts(table, name, [path[name]] * len(table))
        parts = [table.labels(at) for at in joined_in(table, option)]
        if parts:
            columns = [np.array(labels, object)[codes] for codes, labels in parts]
            table = _with_texts(table, option, list(map(" ".join, zip(*columns, strict=True))))
    return table


def _with_texts(table: Table, name: str, texts: list[str]) -> Table:
    if name in table.names:
        return table
    cells = pa.chunked_array([text_array(texts)])
    return replace(table, names=[*table.names, name], columns=[*table.columns, cells])
