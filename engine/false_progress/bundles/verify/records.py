"""A bundle's tables, with checks whose failures name the file, the row and the value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from false_progress.bundles.verify.reference import Array
from false_progress.errors import CheckError
from false_progress.studies.study import Column, Grid

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Records:
    """A table whose rows are told apart by its `keys`."""

    file: str
    keys: list[str]
    table: pd.DataFrame

    def __getitem__(self, column: str) -> Array:
        """A missing number is NaN, and a column of lists is a matrix."""
        values = self.table[column]
        return np.array(values.tolist()) if values.dtype == object else values.to_numpy()

    def only(self, rows: ArrayLike) -> "Records":
        return replace(self, table=self.table[np.asarray(rows)])

    def require(self, holds: ArrayLike, fault: str) -> None:
        for row in np.flatnonzero(~np.asarray(holds))[:1]:
            raise CheckError(f"{self.file} ({self._place(row)}): {fault}.")

    def match(self, column: str, expected: Any, basis: str, where: ArrayLike = True) -> None:
        """Require a column to hold what `basis` gives."""
        found = self.table[column]
        if found.dtype == object:
            expected = list(expected)
            same = np.array(list(map(np.array_equal, found, expected)), dtype=bool)
        else:
            expected = pd.Series(expected, found.index).array
            same = _same(found, pd.Series(expected))
        for row in np.flatnonzero(~same & np.asarray(where))[:1]:
            raise CheckError(
                f"{self.file} ({self._place(row)}): {column} is {_shown(found.iloc[row])}, "
                f"but should be {_shown(expected[row])}, going by {basis}."
            )

    def agree(self, other: pd.DataFrame, basis: str, on: Sequence[str] = ()) -> None:
        """Require the other table's values, in the rows that it has. It may lack some keys."""
        on = list(on) or [key for key in self.keys if key in other]
        other = other.drop_duplicates(on)
        positions = _index(other[on]).get_indexer(_index(self.table[on]))
        shared = self.only(positions >= 0)
        for column in other.columns.drop(on):
            shared.match(column, other[column].array[positions[positions >= 0]], basis)

    def ordered_as(self, other: pd.DataFrame, basis: str) -> "Records":
        """Require exactly the other table's rows, in any order, and give them in its order."""
        found, wanted = _index(self.table[self.keys]), _index(other[self.keys])
        self.require(~found.duplicated(), "this row is repeated")
        self.require(found.isin(wanted), f"this row should not be there, going by {basis}")
        positions = found.get_indexer(wanted)
        replace(self, table=other).require(positions >= 0, f"this row is missing, going by {basis}")
        return replace(self, table=self.table.iloc[positions].reset_index(drop=True))

    def equal(self, other: pd.DataFrame, basis: str) -> None:
        """Require the other table's rows and no more, with its values in this one's columns."""
        self.ordered_as(other, basis).agree(other.filter(list(self.table.columns)), basis)

    def _place(self, row: int) -> str:
        return ", ".join(f"{key} {self.table[key].iloc[row]}" for key in self.keys)


def _index(keys: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(keys)


def _same(found: "pd.Series[Any]", expected: "pd.Series[Any]") -> Array:
    if isinstance(found.dtype, pd.StringDtype):
        return np.asarray(found.fillna("").to_numpy() == expected.astype(object).fillna("").array)
    have, want = (one.to_numpy(dtype=float, na_value=np.nan) for one in (found, expected))
    return np.asarray(np.isclose(have, want, rtol=0, atol=TOLERANCE, equal_nan=True))


def _shown(value: Any) -> str:
    if np.ndim(value) == 0 and pd.isna(value):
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
    if table.empty:
        raise CheckError(f"{file} has no rows.")


def compare_table(file: str, found: pd.DataFrame, expected: pd.DataFrame, basis: str) -> None:
    """The fewest leading labels and whole numbers that tell the rows apart name a row."""
    require_columns(file, found, list(expected.columns))
    exact = expected.drop(columns="benchmark").select_dtypes(exclude="float").dropna(axis=1)
    keys = list(exact.columns)
    while len(keys) > 1 and not exact.duplicated(keys[:-1]).any():
        keys.pop()
    Records(file, keys, found).equal(expected, basis)


def compare_value(place: str, found: Any, expected: Any, basis: str) -> None:
    """For the parts of a JSON document."""
    if isinstance(expected, dict | list) and type(found) is type(expected):
        have, want = (x if isinstance(x, dict) else dict(enumerate(x)) for x in (found, expected))
        for key in have.keys() ^ want.keys():
            raise CheckError(f"{place} {'lacks' if key in want else 'should not have'} {key!r}.")
        for key, part in want.items():
            compare_value(f"{place}/{key}", have[key], part, basis)
        return
    if isinstance(expected, float) and type(found) in (int, float):
        same = expected - TOLERANCE <= found <= expected + TOLERANCE
    else:
        same = type(found) is type(expected) and found == expected
    if not same:
        raise CheckError(
            f"{place} is {found!r:.80}, but should be {expected!r:.80}, going by {basis}."
        )


def as_declared(table: pd.DataFrame, grids: Sequence[Grid]) -> Records:
    """Check that a file has exactly the rows and values that its grids declare, in any order."""
    file, keys, columns = grids[0].file, grids[0].keys, grids[0].columns
    require_columns(file, table, [*keys, *columns])
    records = Records(file, list(keys), table)
    kinds = {key: one if isinstance(one, type) else type(one[0]) for key, one in keys.items()}
    for key, kind in kinds.items():
        _check_column(records, key, Column(0, 2**53, kind))
    declared = []
    for grid in grids:
        part = records
        if grid.part is not None:
            key = grid.part[1]
            part = records.only(table[key].isin(pd.Series(grid.keys[key])))
        declared.append(_declared_rows(part, grid))
        for name, column in grid.columns.items():
            _check_column(part, name, column)
    kinds |= {name: column.kind for name, column in columns.items() if not column.optional}
    whole = {name: int for name, kind in kinds.items() if kind is int}
    records = replace(records, table=table.astype(whole))
    return records.ordered_as(pd.concat(declared), "the protocol")


def _declared_rows(records: Records, grid: Grid) -> pd.DataFrame:
    """Every combination of the keys. Free keys take the combinations that the records hold."""
    free = [key for key, labels in grid.keys.items() if isinstance(labels, type)]
    axes = []
    for key, labels in grid.keys.items():
        if key not in free:
            axes.append(pd.DataFrame({key: labels}))
        elif key == free[-1]:
            axes.append(records.table[free].drop_duplicates())
    if len(records.table) != math.prod(map(len, axes)):
        sizes = " × ".join(f"{len(axis):,} ({', '.join(axis.columns)})" for axis in axes)
        raise CheckError(
            f"{grid.file} has {len(records.table):,} rows where the protocol implies {sizes}."
        )
    return reduce(lambda rows, axis: rows.merge(axis, how="cross"), axes)


def _check_column(records: Records, name: str, column: Column) -> None:
    values = records.table[name]
    if column.width:
        fits = [
            isinstance(cell, np.ndarray)
            and (cell.shape, cell.dtype.kind) in (((column.width,), "i"), ((0,), "i"))
            for cell in values
        ]
        records.require(fits, f"{name} should be a list of {column.width} integers")
        records.require((values.map(len) > 0) | column.optional, f"{name} is empty")
        return
    kind = "s" if isinstance(values.dtype, pd.StringDtype) else values.dtype.kind
    if kind not in {str: "s", bool: "b"}.get(column.kind, "iuf"):
        raise CheckError(f"{records.file}: {name} has the wrong type, {values.dtype}.")
    records.require(values.notna() | column.optional, f"{name} is empty")
    if column.kind in (int, float):
        outside = (values < column.low - TOLERANCE) | (values > column.high + TOLERANCE)
        records.require(~outside, f"{name} is outside {column.low:g} to {column.high:g}")
    if column.kind is int:
        records.require(~(values % 1 > 0), f"{name} is not a whole number")
