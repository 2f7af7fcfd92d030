"""Checks on arguments, and the largest inputs that are accepted."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from false_progress.errors import InputError

MAX_ITEMS = 2_000_000
MAX_MODELS = 20_000
MAX_TASKS = 2_000
MAX_CELLS = 100_000_000  # models × items
MAX_BUDGET = 16_384
MAX_TRIALS = 5_000
MAX_JOBS = 256
MAX_SEED = 2**63 - 1
MAX_FILE_BYTES = 4 * 2**30
MAX_DECOMPRESSED_BYTES = 4 * 2**30


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_size(models: int, items: int, tasks: int = 1) -> None:
    """Refuse a score matrix that is too large."""
    for what, count, limit in (
        ("models", models, MAX_MODELS),
        ("items", items, MAX_ITEMS),
        ("tasks", tasks, MAX_TASKS),
        ("scores (models × items)", models * items, MAX_CELLS),
    ):
        if count > limit:
            raise InputError(f"There are {count:,} {what}; the limit is {limit:,}.")
