"""CSV and its relatives."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from false_progress.errors import InputError
from false_progress.readers.journal import Journal
from false_progress.readers.options import ReadOptions
from false_progress.readers.sources import detect_encoding, open_text
from false_progress.readers.tables import bulk
from false_progress.readers.tables.columns import count_known
from false_progress.readers.tables.grid import TOP_ROWS, Row, find_header, is_note, table_of_rows
from false_progress.readers.tables.table import Table

_SEPARATORS = ",\t;| "
_LONGEST_CELL = 2**24


def load_delimited(path: Path, options: ReadOptions, journal: Journal) -> Table:
    encoding = detect_encoding(path, options.encoding, journal)
    with _long_cells(), open_text(path, encoding) as file:
        sample = file.read(2**21).removeprefix("\ufeff")
        if "\0" in sample:
            raise InputError(
                f"{path}: unknown format; it is not Parquet or xlsx, and it has NUL bytes, as "
                "text does not (see --format and --encoding)."
            )
        separator = max(_SEPARATORS, key=lambda separator: _fit(sample, separator, options))
        file.seek(0)
        rows = _rows(file, separator, str(path))
        quick = partial(bulk.csv_columns, path, separator) if bulk.applies(path, options) else None
        return table_of_rows(rows, str(path), "line", options, journal, quick)


@contextmanager
def _long_cells() -> Iterator[None]:
    """Prompts outgrow the limit of `csv`, which is one setting for the whole process."""
    earlier = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


def _fit(sample: str, separator: str, options: ReadOptions) -> tuple[float, ...]:
    """How well a separator cuts the top rows into a table; more is better."""
    rows: list[Row] = []
    with suppress(InputError):
        every = _rows(io.StringIO(sample, newline=""), separator, "")
        for row in islice((row for row in every if any(row[1])), TOP_ROWS):
            rows.append(row)  # One by one, to keep those that come before a fault.
    if (position := find_header(rows, options)) is None:
        return 0, 0, 0
    header = rows[position][1]
    even = sum(0 <= len(cells) - len(header) <= 1 for _, cells in rows[position:]) / len(rows)
    known = count_known(header, options)
    if separator == " ":  # A last resort, since titles and names hold spaces too.
        return 0, even > 0.5 and known > 0, -1
    return known > 0 or even > 0.5, known > 0, even, known


def _rows(lines: Iterable[str], separator: str, source: str) -> Iterator[Row]:
    last_line = ""

    def remembered() -> Iterator[str]:
        nonlocal last_line
        for last_line in lines:
            yield last_line.removeprefix("\ufeff")

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    end, width, cells = 0, 0, list[str]()
    try:
        for row in reader:
            width, cells = len(cells), row
            yield end + 1, cells
            end = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{source}, line {end + 1:,}: the file is cut off, or a quote is out of place "
            f"({error}). Write a quote inside a quoted cell twice."
        ) from error
    is_short = 0 < len(cells) < width and not (len(cells) == 1 and is_note(cells[0]))
    if is_short and not last_line.endswith(("\n", "\r")):
        raise InputError(
            f"{source}, line {end:,}: the file is cut off; its last line has {len(cells)} of "
            f"{width} cells."
        )
