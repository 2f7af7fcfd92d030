"""Per-trial records, checked against a study's declaration and laid out as full grids."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from false_progress.bundles.load import Bundle
from false_progress.bundles.verify.plain import TOLERANCE, Array, close
from false_progress.errors import CheckError
from false_progress.studies.study import Column, Grid, Setup

Axes = Mapping[str, Sequence[Any]]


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
        wanted = np.broadcast_to(np.asarray(expected, dtype=found.dtype), found.shape)
        same = found == wanted if found.dtype == object else close(found, wanted)
        wrong = ~same & np.asarray(where)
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


@dataclass
class Recomputed:
    """A bundle whose records have the shape that its studies declare."""

    source: Bundle
    studies: Sequence[str]
    setup: Setup
    records: dict[str, Records] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The summaries, once they have been checked."""
    documents: dict[str, dict[str, Any]] = field(default_factory=dict)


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


def to_grid(table: pd.DataFrame, grid: Grid) -> tuple[Records, pd.DataFrame]:
    """Check that a table has exactly the rows and columns declared, in any order.

    Gives them as a grid, and as a table in the grid's order.
    """
    file = grid.file if grid.part is None else f"{grid.file}, {grid.part[0]}"
    keys = _keys(file, table, grid)
    empty = Records(file, {key: labels for key, (labels, _) in keys.items()}, {})
    if len(table) != math.prod(empty.shape):
        sizes = " × ".join(f"{len(axis):,} ({key})" for key, axis in empty.axes.items())
        raise CheckError(f"{file} has {len(table):,} rows where the protocol implies {sizes}.")
    cells = np.ravel_multi_index([positions for _, positions in keys.values()], empty.shape)
    filled = np.bincount(cells, minlength=len(table)).reshape(empty.shape)
    empty.require(filled > 0, "this row is missing, and another is repeated")
    table = table.iloc[cells.argsort()].reset_index(drop=True)
    values = {}
    for name, column in grid.columns.items():
        if column.kind is str:
            labels_of(file, table, name)
            values[name] = table[name].to_numpy(dtype=object).reshape(empty.shape)
            continue
        flat = _lists(file, table[name], column) if column.width else _numbers(file, table[name])
        if (table[name].dtype == bool) != (column.kind is bool):
            wanted = "true or false" if column.kind is bool else "a number"
            raise CheckError(f"{file}: {name} should be {wanted} in every row.")
        values[name] = flat.reshape(*empty.shape, *flat.shape[1:])
        _check_range(empty, name, values[name], column)
    whole = [name for name, c in grid.columns.items() if c.kind is int and not c.optional]
    whole += [
        key for key, labels in grid.keys.items() if labels is int or isinstance(labels, range)
    ]
    return Records(file, empty.axes, values), table.astype(dict.fromkeys(whole, int))


def _keys(file: str, table: pd.DataFrame, grid: Grid) -> dict[str, tuple[Sequence[Any], Array]]:
    """Each axis with its labels, and every row's position on it. Free keys share one axis."""
    free = [key for key, labels in grid.keys.items() if isinstance(labels, type)]
    axes: dict[str, tuple[Sequence[Any], Array]] = {}
    for key, labels in grid.keys.items():
        if not isinstance(labels, type):
            axes[key] = labels, _positions(file, table, key, labels)
            continue
        if labels is str:
            labels_of(file, table, key)
        elif table[key].dtype.kind not in "iu" or table.empty:
            raise CheckError(f"{file}: {key} should hold a whole number in every row.")
        if key == free[-1]:
            groups = table.groupby(free if free[1:] else key, sort=False)
            axes[", ".join(free)] = list(groups.size().index), groups.ngroup().to_numpy()
    return axes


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
    if column.kind is int:
        records.require(missing | (values == np.rint(values)), f"{name} is not a whole number")
