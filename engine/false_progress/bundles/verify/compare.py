"""Compare a table or a JSON document with what it should hold."""

from typing import Any

import numpy as np
import pandas as pd

from false_progress.bundles.verify.plain import TOLERANCE, close
from false_progress.bundles.verify.records import require_columns, shown
from false_progress.errors import CheckError

_LARGEST = 1e9


def compare_table(file: str, found: pd.DataFrame, expected: pd.DataFrame, basis: str) -> None:
    """Rows may be in any order. `basis` says where `expected` comes from."""
    require_columns(file, found, list(expected.columns))
    # The fewest leading labels and whole numbers that tell the rows apart name a row.
    exact = expected.drop(columns="benchmark").select_dtypes(exclude="float").dropna(axis=1)
    names = list(exact.columns)
    keys = next(
        (names[:n] for n in range(1, len(names)) if not exact.duplicated(names[:n]).any()), names
    )

    def place(key: tuple[Any, ...]) -> str:
        return ", ".join(f"{name} {label}" for name, label in zip(keys, key, strict=True))

    row_of: dict[tuple[Any, ...], int] = {}
    wanted = list(expected[list(keys)].itertuples(index=False, name=None))
    allowed = set(wanted)
    for row, key in enumerate(found[list(keys)].itertuples(index=False, name=None)):
        if key not in allowed:
            raise CheckError(f"{file} has a row too many ({place(key)}), going by {basis}.")
        if row_of.setdefault(key, row) != row:
            raise CheckError(f"{file} repeats a row ({place(key)}).")
    for key in wanted:
        if key not in row_of:
            raise CheckError(f"{file} lacks a row ({place(key)}), going by {basis}.")
    found = found.iloc[[row_of[key] for key in wanted]]
    for column in expected.columns.drop(list(keys)):
        have, want = found[column], expected[column]
        if isinstance(have.dtype, pd.StringDtype):
            same = have.fillna("").to_numpy() == want.astype(object).fillna("").to_numpy()
        else:
            same = close(have.to_numpy(dtype=float), want.to_numpy(dtype=float, na_value=np.nan))
        if not same.all():
            row = int(np.argmin(same))
            raise CheckError(
                f"{file} ({place(wanted[row])}): {column} is {shown(have.iloc[row])}, "
                f"but should be {shown(want.iloc[row])}, going by {basis}."
            )


def require_outline(place: str, value: Any, outline: Any) -> None:
    """An outline is a type, a dict of outlines, or a list of outlines that gives the length."""
    if isinstance(outline, dict | list):
        for key, part in _parts(place, value, outline):
            require_outline(f"{place}/{key}", value[key], part)
    elif outline is float:
        if type(value) not in (int, float) or not abs(value) < _LARGEST:
            raise CheckError(f"{place} should be a number of ordinary size.")
    elif type(value) is not outline:
        raise CheckError(f"{place} should be of type {outline.__name__}.")


def compare_value(place: str, found: Any, expected: Any, basis: str) -> None:
    """For parts whose outline has been checked."""
    if isinstance(expected, dict | list):
        for key, part in _parts(place, found, expected):
            compare_value(f"{place}/{key}", found[key], part, basis)
    elif abs(found - expected) > TOLERANCE if isinstance(expected, float) else found != expected:
        raise CheckError(f"{place} is {found!r}, but should be {expected!r}, going by {basis}.")


def _parts(place: str, value: Any, model: dict[str, Any] | list[Any]) -> list[tuple[Any, Any]]:
    if isinstance(model, list):
        if not isinstance(value, list) or len(value) != len(model):
            raise CheckError(f"{place} should be a list of {len(model)} entries.")
        return list(enumerate(model))
    if not isinstance(value, dict):
        raise CheckError(f"{place} should be an object.")
    if odd := sorted(value.keys() ^ model.keys()):
        raise CheckError(f"{place} {'lacks' if odd[0] in model else 'should not have'} {odd[0]!r}.")
    return list(model.items())
