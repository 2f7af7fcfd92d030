"""Scores as people, spreadsheets and programs write them, and the columns that hold them."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from false_progress.core.arithmetic import Floats
from false_progress.errors import ChoiceError, Message, Private, Try
from false_progress.readers.names import quoted
from false_progress.readers.options import Scale
from false_progress.readers.tables import headings
from false_progress.readers.tables.headings import ANSWER, ID, MEASURE, PREDICTION, SCORE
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


class Column:
    """One column of a table, with what its heading and its cells suggest."""

    def __init__(self, table: Table, at: int, scale: Scale) -> None:
        self.table, self.at, self.scale = table, at, scale
        self.cells, self.heading = table.columns[at], table.names[at]
        self.name = self.heading or "index"
        self.is_index = at in table.index or headings.is_index(self.heading)
        self.is_reserved = headings.is_reserved(self.heading)
        self.role = headings.role_of(headings.leaf(self.heading))

    def says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(headings.words(self.heading)) for pattern in patterns)

    @property
    def is_other_measure(self) -> bool:
        """Whether the heading says that any numbers here are something other than scores."""
        others = MEASURE, ID, PREDICTION, ANSWER
        last = headings.words(self.heading).rpartition(" ")[2]  # As in `correct_answer`.
        return self.says(*others) and (not self.says(SCORE) or any(p.match(last) for p in others))

    @property
    def labels(self) -> list[str]:
        return self.table.labels(self.at)[1]

    @property
    def names_items(self) -> bool:
        """Whether the heading or the cells suggest that each row is about one item."""
        is_vague = headings.plain(self.heading) in ("index", "taskid")
        is_named = self.role in ("item", "prompt") and not is_vague
        return is_named or bool(np.mean([label.count(" ") for label in self.labels[:50]]) > 4)

    @property
    def counts_rows(self) -> bool:
        """Whether it goes up by one in each row."""
        values = _as_numbers(self.cells)
        return values is not None and bool((values[1:] == values[:-1] + 1).all())

    @cached_property
    def content(self) -> Content:
        """Judged on a sample of the cells, unless all of those are the same."""
        if len(self.cells) > _SAMPLE:
            spread = np.linspace(0, len(self.cells) - 1, _SAMPLE).astype(int)
            sample = Column(Table("", [""], [self.cells.take(spread)], spread), 0, self.scale)
            if sample.content.varies:
                return sample.content
        kind, others = "true/false" if pa.types.is_boolean(self.cells.type) else "numbers", 0
        values = _as_numbers(self.cells)
        if values is None:
            codes, texts = self.table.texts(self.at)
            parsed = [parse(text, self.scale) for text in texts]
            rows = {"numbers": 0, "true/false": 0, "lists": 0}
            for text, value, size in zip(texts, parsed, np.bincount(codes).tolist(), strict=True):
                if value is None:
                    others += size
                elif not math.isnan(value):
                    form = "numbers" if any(map(str.isdigit, text)) else "true/false"
                    rows["lists" if "[" in text else form] += size
            if others and not rows["numbers"] and sum(rows.values()) <= others:
                return Content(varies=True)
            kind, values = max(rows, key=rows.__getitem__), np.array(parsed, np.float64)[codes]
        values = values[~np.isnan(values)]
        if not len(values):
            return Content()
        inside = np.mean((values != self.scale.low) & (values != self.scale.high))
        is_fine = inside > 0.9 and len(np.unique(values[:_SAMPLE])) > 2
        grain = "continuous" if is_fine else "binary" if inside < 0.1 and values.any() else ""
        fits, varies = self.scale.excludes(values).mean() < 0.5, values.min() < values.max()
        return Content(kind, len(values) / (len(values) + others), grain, bool(fits), bool(varies))

    def numbers(self, others: Callable[[], list[Try]] = list) -> Floats:
        """With NaN for blanks. `others` gives the tries if a cell holds anything else."""
        values = _as_numbers(self.cells)
        if values is not None:
            return values
        codes, texts = self.table.texts(self.at)
        parsed = [parse(text, self.scale) for text in texts]
        if None not in parsed:
            return np.array(parsed, np.float64)[codes]
        bad = parsed.index(None)
        fault = "is not a score. Write a number or true/false, or leave it empty"
        if _THOUSANDS.fullmatch(texts[bad].strip()):
            fault = "could have a decimal comma or a thousands separator. Write it without one"
        elif parse(texts[bad], Scale(-math.inf, math.inf)) is not None:
            fault = "has an attempt outside the range of scores"
        place = self.table.place(int((codes == bad).argmax()), self.at)
        raise ChoiceError(place, ": ", Private(quoted(texts[bad])), f" {fault}.", tries=others())

    def stray(self, values: Floats, ids: int | None = None) -> str:
        """A message about the first value out of range, if any. `ids` is the column of item ids."""
        outside = self.scale.excludes(values)
        if not outside.any():
            return ""
        row = int(outside.argmax())
        item = "" if ids is None else f" (item {quoted(str(self.table.columns[ids][row]))})"
        return self.scale.stray(values[row], Message(self.table.place(row, self.at), item))


def _as_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """The quick way, for a column of plain numbers. Arrow is slow to fail, so try a few first."""
    try:
        cells.slice(0, 20).cast(pa.float64())
        return np.asarray(cells.cast(pa.float64()).to_numpy(), np.float64)
    except pa.ArrowException:
        return None
