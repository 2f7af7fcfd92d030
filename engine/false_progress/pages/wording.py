"""Turn numbers and lists into the words that pages print. A missing number is an error."""

import math
from collections.abc import Callable, Iterable

from false_progress.errors import CheckError

_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def number(value: float, decimals: int = 0) -> str:
    """`1,234.5`, with a true minus sign and no negative zero."""
    if not math.isfinite(value):
        raise CheckError(f"A page asks for a number that the results do not hold ({value}).")
    return f"{value:z,.{decimals}f}".replace("-", "−")


def pp(value: float, decimals: int = 1) -> str:
    """Percentage points, with the unit kept on the same line."""
    return f"{number(value, decimals)}\N{NO-BREAK SPACE}pp"


def percent(share: float) -> str:
    """A fraction as a percentage that reads 0% or 100% only when it is exactly that."""
    nearly_all_or_none = 0 < share <= 0.005 or 0.995 <= share < 1
    if nearly_all_or_none:
        return f"{number(min(max(100 * share, 0.1), 99.9), 1)}%"
    return f"{number(100 * share)}%"


def word(count: int) -> str:
    """A small count in words."""
    return _WORDS[count] if count < len(_WORDS) else number(count)


def listing(names: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = [str(name) for name in names] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def some_of(count: int, total: int, noun: str = "snapshot") -> str:
    """`all six snapshots`, `five of six snapshots`, `none of the six snapshots`."""
    if total == 1:
        return f"the one {noun}" if count else f"no {noun}"
    if count == total:
        return f"both {noun}s" if total == 2 else f"all {word(total)} {noun}s"
    return f"{word(count) + ' of' if count else 'none of the'} {word(total)} {noun}s"


def span(values: Iterable[float], unit: str = "") -> str:
    """The least and greatest of some values, in `pp`, in `%` or as whole numbers."""
    known = sorted(values)
    if not known or not all(map(math.isfinite, known)):
        raise CheckError("A page asks for the range of numbers that the results do not hold.")
    writers: dict[str, Callable[[float], str]] = {"pp": pp, "%": percent, "": number}
    low, high = writers[unit](known[0]), writers[unit](known[-1])
    return high if low == high else f"{low.split()[0]} to {high}"
