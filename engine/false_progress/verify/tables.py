"""Compare a CSV table with the rows that it should hold, in any order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from false_progress.errors import CheckError
from false_progress.verify.plain import close
from false_progress.verify.records import require_columns, shown


def compare(
    file: str, found: pd.DataFrame, expected: pd.DataFrame, keys: Sequence[str], basis: str
) -> None:
    """`keys` are the columns that name a row; `basis` says where `expected` comes from."""
    require_columns(file, found, list(expected.columns))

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
            same = have.fillna("").to_numpy() == want.fillna("").to_numpy()
        else:
            same = close(have.to_numpy(dtype=float), want.to_numpy(dtype=float))
        if not same.all():
            row = int(np.argmin(same))
            raise CheckError(
                f"{file} ({place(wanted[row])}): {column} is {shown(have.iloc[row])}, "
                f"but should be {shown(want.iloc[row])}, going by {basis}."
            )
