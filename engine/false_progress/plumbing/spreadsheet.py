"""CSV files in which other people's names stay text when a spreadsheet opens them."""

import csv
import re
from pathlib import Path

import pandas as pd

from false_progress.plumbing.files import write_text

_ACTIVE = r"['=+\-@\s]"  # What may start a formula, and the escape itself.
_NEEDS_ESCAPE = re.compile(_ACTIVE)
_ESCAPED = re.compile(f"'{_ACTIVE}")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet could take for a formula."""
    return f"'{text}" if _NEEDS_ESCAPE.match(text) else text


def unescape(text: str) -> str:
    """Undo `escape`."""
    return text[1:] if _ESCAPED.match(text) else text


def csv_text(frame: pd.DataFrame) -> str:
    """A frame as CSV without its index. Text is escaped; numbers keep every digit."""
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    header = [escape(str(name)) for name in frame.columns]
    texts = set(header)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [escape(cell) if isinstance(cell, str) else cell for cell in safe[position]]
            texts.update(cell for cell in cells if isinstance(cell, str))
            safe[position] = pd.Series(cells, index=safe.index, dtype=object)
    # Some spreadsheets also split at these, which would start a new cell inside a bare name.
    splits = any(mark in text for text in texts for mark in ";\t\r")
    return safe.to_csv(
        index=False,
        header=header,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL,
    )


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write `csv_text(frame)` in one step."""
    write_text(path, csv_text(frame))
