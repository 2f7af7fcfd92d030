"""Per-trial records as full grids: one row for every combination of their key columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from false_progress.errors import CheckError
from false_progress.verify.plain import TOLERANCE, Array, close

Axes = Mapping[str, Sequence[Any]]


class Column(NamedTuple):
    """What a column may hold."""

    low: float = 0
    high: float = 1
    whole: bool = False
    flag: bool = False
    optional: bool = False
    width: int | None = None
    """The length of the list in each cell, if it holds lists."""


SCORE = Column()
OPTIONAL_SCORE = Column(optional=True)
FLAG = Column(flag=True)


@dataclass(frozen=True)
class Records:
    """Columns as float arrays with one dimension for each key. A missing value is NaN."""

    file: str
    axes: Axes
    columns: Mapping[str, Array]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The keys that `at` has settled."""

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    def at(self, **labels: Any) -> "Records":
        """The rows that have these keys."""
        index = tuple(
            axis.index(labels[key]) if key in labels else slice(None)
            for key, axis in self.axes.items()
        )
        axes = {key: axis for key, axis in self.axes.items() if key not in labels}
        columns = {name: values[index] for name, values in self.columns.items()}
        return Records(self.file, axes, columns, {**self.fixed, **labels})

    def only(self, key: str, labels: Sequence[Any]) -> "Records":
        """The rows that have one of these labels for a key, in their order."""
        positions = [self.axes[key].index(label) for label in labels]
        axis = list(self.axes).index(key)
        columns = {name: values.take(positions, axis) for name, values in self.columns.items()}
        return Records(self.file, {**self.axes, key: labels}, columns, self.fixed)

    def place(self, index: Sequence[int]) -> str:
        keys = {key: axis[i] for (key, axis), i in zip(self.axes.items(), index, strict=False)}
        labels = ", ".join(f"{key} {label}" for key, label in {**keys, **self.fixed}.items())
        return f"{self.file} ({labels})"

    def require(self, holds: Array, fault: str) -> None:
        if not holds.all():
            raise CheckError(f"{self.place(np.argwhere(~holds)[0].tolist())}: {fault}.")

    def match(self, column: str, expected: ArrayLike, basis: str, where: ArrayLike = True) -> None:
        """Require a column to hold what `basis` gives."""
        found = self[column]
        wanted = np.broadcast_to(np.asarray(expected, dtype=float), found.shape)
        wrong = ~close(found, wanted) & np.asarray(where)
        if wrong.any():
            index = tuple(np.argwhere(wrong)[0])
            raise CheckError(
                f"{self.place(index)}: {column} is {shown(found[index])}, "
                f"but should be {shown(wanted[index])}, going by {basis}."
            )

    def constant(self, key: str, *columns: str) -> None:
        """Require columns not to depend on a key."""
        for column in columns:
            first = self[column].take([0], list(self.axes).index(key))
            self.match(column, first, f"the row with {key} {self.axes[key][0]}")

    def rising(self, column: str) -> None:
        """Require a column never to fall along the last key."""
        falls = self[column] < np.fmax.accumulate(self[column], axis=-1) - TOLERANCE
        self.require(~falls, f"{column} falls as {list(self.axes)[-1]} rise")


def shown(value: Any) -> str:
    if pd.isna(value):
        return "empty"
    return f"{value:.13g}" if isinstance(value, float) else repr(str(value))


def require_columns(file: str, table: pd.DataFrame, names: Sequence[str]) -> None:
    found = list(table.columns)
    for fault, culprits in (
        ("has no column", [name for name in names if name not in found]),
        ("has an unexpected column", [name for name in found if name not in names]),
        ("repeats the column", [name for name in names if found.count(name) > 1]),
    ):
        if culprits:
            raise CheckError(f"{file} {fault} {culprits[0]!r}.")


def labels_of(file: str, table: pd.DataFrame, column: str) -> list[str]:
    """The names in a text column, in order of first appearance."""
    values = table[column]
    if not isinstance(values.dtype, pd.StringDtype) or values.hasnans or values.empty:
        raise CheckError(f"{file}: {column} should hold a name in every row.")
    return list(values.unique())


def to_grid(file: str, table: pd.DataFrame, axes: Axes, columns: Mapping[str, Column]) -> Records:
    """Check that a table has exactly the rows and columns described, in any order."""
    require_columns(file, table, [*axes, *columns])
    empty = Records(file, axes, {})
    if len(table) != math.prod(empty.shape):
        sizes = " × ".join(f"{len(axis):,} ({key})" for key, axis in axes.items())
        raise CheckError(f"{file} has {len(table):,} rows where the protocol implies {sizes}.")
    positions = [_positions(file, table, key, axis) for key, axis in axes.items()]
    cells = np.ravel_multi_index(positions, empty.shape)
    filled = np.bincount(cells, minlength=len(table)).reshape(empty.shape)
    empty.require(filled > 0, "this row is missing, and another is repeated")
    order = cells.argsort()
    values = {}
    for name, column in columns.items():
        flat = _lists(file, table[name], column) if column.width else _numbers(file, table[name])
        if table[name].dtype == bool and not column.flag:
            raise CheckError(f"{file}: {name} should hold numbers, not true or false.")
        if column.flag and table[name].dtype != bool:
            raise CheckError(f"{file}: {name} should be true or false in every row.")
        values[name] = grid = flat[order].reshape(*empty.shape, *flat.shape[1:])
        _check_range(empty, name, grid, column)
    return Records(file, axes, values)


def _positions(file: str, table: pd.DataFrame, key: str, axis: Sequence[Any]) -> Array:
    if isinstance(axis[0], str):
        labels_of(file, table, key)
        positions = pd.Index(axis).get_indexer(pd.Index(table[key]))
    else:
        positions = pd.Index(axis, dtype=float).get_indexer(pd.Index(_numbers(file, table[key])))
    if (positions < 0).any():
        stray = table[key].iloc[int(positions.argmin())]
        raise CheckError(f"{file} has a row with {key} {shown(stray)}, outside the protocol.")
    return np.asarray(positions)


def _numbers(file: str, values: "pd.Series[Any]") -> Array:
    if values.dtype.kind not in "biuf":
        raise CheckError(f"{file}: {values.name} has the wrong type, {values.dtype}.")
    return values.to_numpy(dtype=float)


def _lists(file: str, values: "pd.Series[Any]", column: Column) -> Array:
    """An empty list becomes a row of NaN."""
    for cell in values:
        if not isinstance(cell, np.ndarray) or (
            len(cell) and (cell.shape != (column.width,) or cell.dtype.kind not in "iu")
        ):
            raise CheckError(f"{file}: {values.name} should hold lists of {column.width} integers.")
    width = max(map(len, values)) or column.width or 0
    return np.array([cell if len(cell) else np.full(width, np.nan) for cell in values], dtype=float)


def _check_range(records: Records, name: str, values: Array, column: Column) -> None:
    missing = np.isnan(values)
    records.require(~missing | column.optional, f"{name} is empty")
    inside = (values >= column.low - TOLERANCE) & (values <= column.high + TOLERANCE)
    records.require(missing | inside, f"{name} is outside {column.low:g} to {column.high:g}")
    if column.whole:
        records.require(missing | (values == np.rint(values)), f"{name} is not a whole number")
