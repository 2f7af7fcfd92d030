"""Scores as people, spreadsheets and programs write them."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from false_progress.core.arithmetic import Floats
from false_progress.errors import ChoiceError, Message, Private, Try
from false_progress.readers.names import quoted
from false_progress.readers.options import Scale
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
_OUT_OF = re.compile(r"(\d{1,9}) ?(?:/|of|out of) ?([1-9]\d{0,8})", re.ASCII)
_SAMPLE = 2_000


def parse(text: str, scale: Scale) -> float | None:
    """A cell's score: NaN if it is blank, `None` if it is no score."""
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if match := _NUMBER.fullmatch(text):
        value = float(match[1].replace(",", "."))
        if match[2]:
            return scale.low + value / 100 * (scale.high - scale.low)
        ambiguous = max(scale.high, -scale.low) >= 1000 and _THOUSANDS.fullmatch(match[1])
        return None if ambiguous else value
    if (match := _OUT_OF.fullmatch(text)) and int(match[1]) <= int(match[2]):
        return scale.low + int(match[1]) / int(match[2]) * (scale.high - scale.low)
    if text.startswith("[") and text.endswith("]") and text.count("[") == 1:  # Attempts.
        parsed = [parse(each.strip("\"'"), scale) for each in re.split(r"[,\s]+", text[1:-1])]
        attempts = np.array([each for each in parsed if each is not None and not math.isnan(each)])
        if None not in parsed and not scale.excludes(attempts).any():
            return float(attempts.mean()) if len(attempts) else math.nan
    return None


@dataclass(frozen=True)
class Content:
    """What the cells of a column are, blanks aside."""

    kind: str = ""
    """`numbers`, `true/false` or `lists`; empty if they are text. A stray `y` is only text."""
    share: float = 0.0
    """Of the cells, how many are scores in form, whatever their size."""
    grain: str = ""
    """`binary` if nearly all are at the ends of the range, `continuous` if nearly none is."""
    fits: bool = False
    """Whether most are within the range."""
    varies: bool = False


def content(table: Table, column: int, scale: Scale) -> Content:
    """Judged on a sample of the cells, unless all of those are the same."""
    cells = table.columns[column]
    if len(cells) > _SAMPLE:
        spread = np.linspace(0, len(cells) - 1, _SAMPLE).astype(int)
        found = content(Table("", [""], [cells.take(spread)], spread), 0, scale)
        if found.varies:
            return found
    kind, others = "true/false" if pa.types.is_boolean(cells.type) else "numbers", 0
    if (values := _as_numbers(cells)) is None:
        codes, texts = table.texts(column)
        parsed = [parse(text, scale) for text in texts]
        rows = {"numbers": 0, "true/false": 0, "lists": 0}
        for text, value, size in zip(texts, parsed, np.bincount(codes).tolist(), strict=True):
            if value is None:
                others += size
            elif not math.isnan(value):
                is_number = any(map(str.isdigit, text))
                rows["lists" if "[" in text else "numbers" if is_number else "true/false"] += size
        if others and not rows["numbers"] and sum(rows.values()) <= others:
            return Content(varies=True)
        kind, values = max(rows, key=rows.__getitem__), np.array(parsed, np.float64)[codes]
    if not len(values := values[~np.isnan(values)]):
        return Content()
    inside = np.mean((values != scale.low) & (values != scale.high))
    is_fine = inside > 0.9 and len(np.unique(values[:_SAMPLE])) > 2
    grain = "continuous" if is_fine else "binary" if inside < 0.1 and values.any() else ""
    fits, varies = scale.excludes(values).mean() < 0.5, values.min() < values.max()
    return Content(kind, len(values) / (len(values) + others), grain, bool(fits), bool(varies))


def numbers(
    table: Table, column: int, scale: Scale, others: Callable[[], list[Try]] = list
) -> Floats:
    """A column's numbers, with NaN for blanks. `others` are the tries if it holds anything else."""
    if (values := _as_numbers(table.columns[column])) is not None:
        return values
    codes, texts = table.texts(column)
    parsed = [parse(text, scale) for text in texts]
    if None in parsed:
        bad = parsed.index(None)
        fault = "is not a score. Write a number or true/false, or leave it empty"
        if _THOUSANDS.fullmatch(texts[bad].strip()):
            fault = "could have a decimal comma or a thousands separator. Write it without one"
        elif parse(texts[bad], Scale(-math.inf, math.inf)) is not None:
            fault = "has an attempt outside the range of scores"
        place = table.place(int((codes == bad).argmax()), column)
        raise ChoiceError(place, ": ", Private(quoted(texts[bad])), f" {fault}.", tries=others())
    return np.array(parsed, np.float64)[codes]


def stray(table: Table, column: int, values: Floats, scale: Scale, ids: int | None = None) -> str:
    """A message about the first value out of range, if any. `ids` is the column of item ids."""
    if not (outside := scale.excludes(values)).any():
        return ""
    row = int(outside.argmax())
    item = "" if ids is None else f" (item {quoted(str(table.columns[ids][row]))})"
    return scale.stray(values[row], Message(table.place(row, column), item))


def counts_rows(table: Table, column: int) -> bool:
    """Whether a column goes up by one in each row."""
    values = _as_numbers(table.columns[column])
    return values is not None and bool((values[1:] == values[:-1] + 1).all())


def _as_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """The quick way, for a column of plain numbers. Arrow is slow to fail, so try a few first."""
    try:
        cells.slice(0, 20).cast(pa.float64())
        return np.asarray(cells.cast(pa.float64()).to_numpy(), np.float64)
    except pa.ArrowException:
        return None
