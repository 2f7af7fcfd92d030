"""Find the table in rows of text, among titles, blank rows, totals and footnotes."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from false_progress.errors import InputError
from false_progress.readers.found import Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables.cells import parse
from false_progress.readers.tables.columns import count_known
from false_progress.readers.tables.table import BATCH_CELLS, Table, check_cells
from false_progress.spreadsheet import unescape

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

TOP_ROWS = 60
_FOOT_ROWS = 12
_FRACTIONS = Scale(0, 1, lower_is_better=False)
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|avg|overall|summe|gesamt):?", re.I)


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The position of the header among the top rows: the first that spans the table."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    widths = Counter(count for count in filled if count > 1)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width], width))
    candidates = [
        position
        for position, (_, cells) in enumerate(rows)
        if filled[position] > 1 and not (cells[0].startswith("# ") and len(cells[0]) > 2)
    ]
    wide = [position for position in candidates if filled[position] >= usual - 1]
    for position in wide[:8]:
        cells = rows[position][1]
        if count_known(cells, options) and not _is_title(position, rows, options):
            return position
        if any(_is_number(cell) for cell in cells):
            break
    return next(iter(wide), None)


def _is_title(position: int, rows: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a row such as `Benchmark, MMLU` stands above a better header."""
    known = count_known(rows[position][1], options)
    return any(
        count_known(cells, options) >= known
        and sum(map(bool, cells)) > sum(map(bool, rows[position][1]))
        and not any(map(_is_number, cells))
        for _, cells in rows[position + 1 : position + 8]
    )


def _is_number(cell: str) -> bool:
    value = parse(cell, _FRACTIONS)
    return value is not None and value == value


def table_of_rows(
    rows: Iterator[Row], source: str, unit: str, options: ReadOptions, journal: Journal
) -> Table:
    rows = _without_blanks(rows, journal)
    top = list(islice(rows, TOP_ROWS))
    if (position := find_header(top, options)) is None:
        raise InputError(
            f"{source}: unknown format; it has no header with at least two columns. Give a "
            "table of item scores, or a harness's results (see --format)."
        )
    journal.count("title rows skipped", position)
    header, below = top[position][1], top[position + 1 :]
    if below and all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in below):
        if not (unit == "line" and not count_known(header[:1], options)) or len(below) < 2:
            raise _too_wide(source, unit, below[0], len(header))
        header = ["", *header]  # R leaves out the heading of its row names.
    width = len(header)
    check_cells(source, 1, width)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    positions, batch = array("q"), list[list[str]]()

    def store() -> None:
        check_cells(source, len(positions), width)
        cells = pa.array(batch, pa.list_(pa.string())).flatten()
        for column, chunk in enumerate(chunks):
            part = cells.take(np.arange(column, len(cells), width))
            chunk.append(part.dictionary_encode() if width <= 32 else part)
        batch.clear()

    batch_rows = max(BATCH_CELLS // width, 200)
    for number, cells in _without_foot(chain(below, rows), journal):
        if len(cells) != width or cells[0].startswith("#"):
            if cells[0].startswith("#") and not any(map(_is_number, cells[1:])) and cells != header:
                journal.count("comment rows skipped")
                continue
            if any(map(str.strip, cells[width:])):
                raise _too_wide(source, unit, (number, cells), width)
            cells = cells[:width] + [""] * (width - len(cells))
        if cells == header:
            journal.count("repeated header rows skipped")
            continue
        positions.append(number)
        batch.append(cells)
        if len(batch) == batch_rows:
            store()
    store()
    escaped = unit == "line"
    names = [clean(unescape(name) if escaped else name) for name in header]
    columns = [pa.chunked_array(chunk) for chunk in chunks]
    return Table(source, names, columns, np.asarray(positions), unit, escaped)


def _too_wide(source: str, unit: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{source}, {unit} {row[0]:,}: there are {len(row[1]):,} cells under {width:,} headings. "
        "Give every column a heading, and put quotes around any cell that holds the separator, "
        "such as a number with a decimal comma."
    )


def _without_blanks(rows: Iterator[Row], journal: Journal) -> Iterator[Row]:
    for row in rows:
        cells = row[1]
        if cells and (cells[0].strip(" \t\x1a\xa0") or "".join(cells[1:]).strip()):
            yield row
        else:
            journal.count("blank rows skipped")


def _without_foot(rows: Iterator[Row], journal: Journal) -> Iterator[Row]:
    """All rows but the totals and notes that end the table."""
    held: list[Row] = []
    while more := list(islice(rows, 4 * _FOOT_ROWS)):
        held += more
        yield from held[:-_FOOT_ROWS]
        del held[:-_FOOT_ROWS]
    while held:
        first, *rest = [cell.strip() for cell in held[-1][1] if cell.strip()] or [""]
        if not rest and " " in first:
            journal.count("footnote rows skipped")
        elif _TOTAL.fullmatch(first) and all(parse(cell, _FRACTIONS) is not None for cell in rest):
            journal.count("rows of totals skipped")
        else:
            break
        held.pop()
    yield from held
