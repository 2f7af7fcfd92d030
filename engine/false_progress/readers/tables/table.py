"""A table of named columns whose cells are not yet understood."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from false_progress.core.arithmetic import Bools, Ints
from false_progress.errors import ChoiceError, InputError, Message, Option, Private
from false_progress.plumbing import limits
from false_progress.plumbing.spreadsheet import unescape
from false_progress.readers.names import clean, may_be_score, quoted

BATCH_CELLS = 50_000

Labels = tuple[Ints, list[str]]
"""For each row, its position among a column's distinct texts; and those texts."""


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    """Headings; an empty one marks an index."""
    columns: list[pa.ChunkedArray]
    positions: Ints
    """Where each row stands in the source."""
    unit: str = "row"
    """What those positions count."""
    escaped: bool = False
    """Whether an apostrophe may be guarding text from a spreadsheet."""
    index: frozenset[int] = frozenset()
    """The columns that are known to label rows, whatever their headings."""
    keys: tuple[int, ...] = ()
    """Those of them that hold the keys of nested JSON, the outermost first."""
    _labels: dict[int, Labels] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.positions)

    def place(self, row: int, column: int) -> Message:
        name = self.names[column]
        shown = quoted(name) if name else str(column + 1)
        start = f"{self.source}, {self.unit} {self.positions[row]:,}, column "
        return Message(start, Private(shown, str(column + 1)) if may_be_score(name) else shown)

    def lacks(self, option: str) -> InputError:
        return InputError(f"{self.source}: there is no column for ", Option(option), " to act on.")

    def keep(self, rows: Bools) -> "Table":
        if rows.all():
            return self
        if not rows.any():
            raise InputError(f"{self.source}: there are no rows of scores in it.")
        mask = pa.array(rows)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, positions=self.positions[rows])

    def with_column(self, column: int, cells: pa.ChunkedArray) -> "Table":
        return replace(self, columns=[*self.columns[:column], cells, *self.columns[column + 1 :]])

    def codes(self, column: int) -> tuple[Ints, pa.Array]:
        """For each row, its position among the column's distinct cells; and those cells."""
        cells = self.columns[column]
        if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
            cells = pa.chunked_array([text_array(cells.to_pylist())])
        elif pa.types.is_float16(cells.type) or pa.types.is_null(cells.type):
            cells = cells.cast(pa.float64())
        coded = cells.dictionary_encode().combine_chunks()
        indices = coded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        codes, present = pd.factorize(indices, size_hint=len(coded.dictionary) + 1)
        return codes.astype(np.int32), coded.dictionary.take(pa.array(present, mask=present < 0))

    def texts(self, column: int) -> Labels:
        codes, distinct = self.codes(column)
        return codes, list(map(cell_text, distinct.to_pylist()))

    def labels(self, column: int) -> Labels:
        """`texts`, cleaned for use as names."""
        if column not in self._labels:
            codes, texts = self.texts(column)
            names = map(clean, map(unescape, texts) if self.escaped else texts)
            position: dict[str, int] = {}
            merged = [position.setdefault(name, len(position)) for name in names]
            self._labels[column] = np.array(merged, np.int32)[codes], list(position)
        return self._labels[column]

    def frame(self, columns: dict[str, int]) -> pd.DataFrame:
        """The labels of some columns, under these names."""
        labels = {name: self.labels(column) for name, column in columns.items()}
        return pd.DataFrame({n: pd.array(own, "str").take(at) for n, (at, own) in labels.items()})

    def require(self, column: int, role: str) -> None:
        """Refuse a column of labels in which one is missing."""
        codes, names = self.labels(column)
        if "" in names:
            place = self.place(int((codes == names.index("")).argmax()), column)
            tries = [{"ignore_columns": [self.names[column]]}] if role == "task" else []
            raise ChoiceError(place, f": the {role} is empty.", tries=tries)

    def combined(self, columns: Iterable[int]) -> Ints:
        """For each row, one code for its labels in all these columns."""
        return combine(len(self), *(self.labels(column)[0] for column in columns))

    def is_key(self, columns: Iterable[int]) -> bool:
        """Whether no two rows agree in all these columns."""
        return int(self.combined(columns).max()) + 1 == len(self)


def cell_text(value: Any) -> str:
    """Any cell as text. A whole number reads the same as an int and as a float."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        is_whole = value.is_integer() and abs(float(value)) < 1e16
        return str(int(value)) if is_whole else repr(float(value))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, skipkeys=True)
    return str(value)


def text_array(values: Sequence[Any]) -> pa.Array:
    """A column of any Python values, as text in which repeats are stored once."""
    try:
        array = pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError, TypeError):
        array = pa.array([cell_text(value) for value in values], pa.string())
    return array.dictionary_encode()


def combine(rows: int, *codes: Ints) -> Ints:
    """One code for each distinct combination of codes, counting from 0."""
    combined = np.zeros(rows, np.int64)
    for more in codes:
        width = int(more.max()) + 1
        if width > 1:
            combined = pd.factorize(combined * width + more)[0]
    return combined


def join(pieces: Sequence[Table]) -> Table:
    """One table from its batches of rows, of which the later may have more columns."""
    tables = (pa.table({str(at): c for at, c in enumerate(each.columns)}) for each in pieces)
    columns = pa.concat_tables(tables, promote_options="default").columns
    positions = np.concatenate([piece.positions for piece in pieces])
    return replace(pieces[-1], columns=columns, positions=positions)


def check_cells(source: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large. A long table spends several cells on each score."""
    if columns > limits.MAX_MODELS + 100 or rows * max(columns - 4, 1) > limits.MAX_CELLS:
        raise InputError(
            f"{source} has at least {rows:,} rows of {columns:,} columns; the limits are "
            f"{limits.MAX_MODELS:,} columns of scores and {limits.MAX_CELLS:,} scores."
        )
