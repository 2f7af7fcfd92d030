"""Checks on the names and scores that a maintainer's functions return."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from false_progress.core.arithmetic import Floats
from false_progress.errors import InputError


def texts(what: str, values: Any) -> tuple[str, ...]:
    """An ordered collection of strings."""
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list of names, not {reprlib.repr(values)}.")
    listed = list(values)
    for value in listed:
        if not isinstance(value, str):
            raise InputError(f"{what} must be text, but one is {value!r}.")
    return tuple(map(str, listed))


def names(what: str, values: Any) -> tuple[str, ...]:
    """Distinct strings, at least one."""
    listed = texts(what, values)
    if not listed:
        raise InputError(f"{what} is empty.")
    repeated, count = Counter(listed).most_common(1)[0]
    if count > 1:
        raise InputError(f"{what} has {repeated!r} {count} times.")
    return listed


def fractions(what: str, values: Any) -> Floats:
    """An array of numbers from 0 to 1."""
    try:
        raw = np.asarray(values)
        if raw.dtype.kind not in "biufO":
            raise TypeError
        array = raw.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be numbers, not {reprlib.repr(values)}.") from None
    outside = ~((array >= -1e-9) & (array <= 1 + 1e-9))
    if outside.any():
        value = array[outside].flat[0]
        hint = " Divide percentages by 100." if 1 < value <= 100 else ""
        raise InputError(f"{what} must be fractions from 0 to 1, but one is {value}.{hint}")
    return array


def in_order(what: str, values: Any, order: Sequence[str]) -> Any:
    """Values by name (a mapping, or pandas with text labels) as a list; anything else as it is."""
    if hasattr(values, "iloc") and any(isinstance(label, str) for label in values.index):
        labels = names(what, values.index)
        values = {label: values.iloc[row] for row, label in enumerate(labels)}
    if not isinstance(values, Mapping):
        return values
    missing, unknown = [name for name in order if name not in values], set(values) - set(order)
    if missing or unknown:
        raise InputError(
            f"{what} must name exactly {reprlib.repr(list(order))}: missing "
            f"{reprlib.repr(missing)}, unknown {reprlib.repr(sorted(map(str, unknown)))}."
        )
    return [values[name] for name in order]


def one_each(what: str, values: Any, order: Sequence[str]) -> Floats:
    """A fraction for each name: in that order, or by name."""
    array = np.atleast_1d(fractions(what, in_order(what, values, order)))
    if array.shape != (len(order),):
        raise InputError(
            f"{what} must be {len(order)} numbers, for {reprlib.repr(list(order))}, "
            f"but its shape is {array.shape}."
        )
    return array


def item_scores(what: str, given: Any, keys: Sequence[str] | None, count: int) -> Floats:
    """A fraction for each item: in order, or by key. Labels that are keys are never positions."""
    labels = list(map(str, given.keys())) if hasattr(given, "keys") else None
    if hasattr(given, "iloc") and labels is not None:
        index = given.index
        numbered = index.dtype.kind in "iu" and index.is_monotonic_increasing
        shared = len(set(labels) & set(keys or ()))
        is_default = labels == list(map(str, range(count))) and shared < count
        if labels == list(keys or ()) or (numbered and (is_default or 2 * shared <= count)):
            labels = None
    if labels is not None:
        if keys is None or len(set(keys)) < len(keys):
            raise InputError(
                f"Labelled {what} need distinct prompt_keys to match. Give the board those, "
                "or pass a plain array in the order of tasks."
            )
        scores = (score for _, score in given.items())
        given = in_order(what, dict(zip(names(what, labels), scores, strict=True)), keys)
    row = fractions(what, given)
    if row.shape != (count,):
        raise InputError(f"{what} must be {count:,} numbers, not of shape {row.shape}.")
    return row
