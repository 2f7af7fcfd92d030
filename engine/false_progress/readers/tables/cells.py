"""Scores as people and spreadsheets write them."""

import math
import re
import unicodedata

import numpy as np
import pyarrow as pa

from false_progress.arithmetic import Floats
from false_progress.errors import InputError
from false_progress.readers.found import Scale
from false_progress.readers.names import quoted
from false_progress.readers.tables.table import Table

_TRUE = "true t yes y pass passed correct resolved success wahr vrai verdadero vero ✓ ✔ ✅"
_FALSE = "false f no n fail failed incorrect wrong unresolved failure falsch faux falso ✗ ✘ ❌"
_BLANK = r"na n/a n.a. nan null none nil <na> #n/a #div/0! missing - -- – — ? . \n"
_WORDS = {
    **dict.fromkeys(_TRUE.split(), 1.0),
    **dict.fromkeys(_FALSE.split(), 0.0),
    **dict.fromkeys(["", *_BLANK.split()], math.nan),
}
_NUMBER = re.compile(r"'?([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?) ?(%?)", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse(text: str, scale: Scale) -> float | None:
    """A cell's score: NaN if it is blank, `None` if it is no score."""
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if not (match := _NUMBER.fullmatch(text)):
        return None
    value = float(match[1].replace(",", "."))
    if match[2]:
        return scale.low + value / 100 * (scale.high - scale.low)
    ambiguous = max(scale.high, -scale.low) >= 1000 and _THOUSANDS.fullmatch(match[1])
    return None if ambiguous else value


def holds_scores(table: Table, column: int, scale: Scale) -> bool:
    """Whether any cell is a number, or most are words for a score. A stray `y` is only text."""
    if (values := _as_numbers(table.columns[column])) is not None:
        return not np.isnan(values).all()
    codes, texts = table.texts(column)
    words = others = 0
    for text, rows in zip(texts, np.bincount(codes).tolist(), strict=True):
        if (value := parse(text, scale)) is None:
            others += rows
        elif not math.isnan(value):
            if any(map(str.isdigit, text)):
                return True
            words += rows
    return words > others


def numbers(table: Table, column: int, scale: Scale, advice: str = "") -> Floats:
    """A column's numbers, with NaN for blanks."""
    if (values := _as_numbers(table.columns[column])) is not None:
        return values
    codes, texts = table.texts(column)
    parsed = [parse(text, scale) for text in texts]
    if None in parsed:
        bad = parsed.index(None)
        fault = (
            "could have a decimal comma or a thousands separator. Write it without the comma"
            if _THOUSANDS.fullmatch(texts[bad].strip())
            else "is not a score. Write a number or true/false, or leave it empty (see --missing)"
        )
        place = table.place(int((codes == bad).argmax()), column)
        raise InputError(f"{place}: {quoted(texts[bad])} {fault}.{advice}")
    return np.array(parsed, np.float64)[codes]


def scores(table: Table, column: int, scale: Scale, advice: str = "") -> Floats:
    """A column's numbers, which must lie in the range of scores."""
    values = numbers(table, column, scale, advice)
    check_range(table, column, values, scale, advice)
    return values


def check_range(table: Table, column: int, values: Floats, scale: Scale, advice: str = "") -> None:
    low, high = scale.limits
    if (outside := (values < low) | (values > high)).any():
        row = int(outside.argmax())
        scale.refuse(values[row], table.place(row, column), advice)


def _as_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """The quick way, for a column of plain numbers."""
    try:
        return np.asarray(cells.cast(pa.float64()).to_numpy(), np.float64)
    except pa.ArrowException:
        return None
