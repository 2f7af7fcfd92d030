"""Find the table in rows of text, among titles, blank rows, totals and footnotes."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from false_progress.arithmetic import Ints
from false_progress.errors import InputError
from false_progress.readers.found import Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables.cells import parse
from false_progress.readers.tables.columns import count_known
from false_progress.readers.tables.table import BATCH_CELLS, Table, check_cells, compact
from false_progress.spreadsheet import unescape

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

TOP_ROWS = 60
_FOOT_ROWS = 12
_FRACTIONS = Scale(0, 1, lower_is_better=False)
_SHORT_ID = re.compile(r"\w+ \w+")  # Such as `Question 3`, when its scores are blank.
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|avg|overall|summe|gesamt):?", re.I)


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The position of the header among the top rows.

    It is the first row that spans the table, unless one with more of the usual headings follows
    before the data does.
    """
    filled = [[column for column, cell in enumerate(cells) if cell.strip()] for _, cells in rows]
    spans = {
        position: columns[-1] + 1
        for position, columns in enumerate(filled)
        if columns and columns[-1] and not rows[position][1][0].startswith("# ")
    }
    if not (widths := Counter(spans.values())):
        return None
    usual = max(widths, key=lambda width: (widths[width], width))
    header, *later = [position for position, span in spans.items() if span >= usual - 1]

    def merit(position: int) -> tuple[int, int]:
        return count_known(rows[position][1], options), len(filled[position])

    for position in later[:8]:
        if not _is_data(rows[position][1], options):
            if merit(position)[0] and merit(position) > merit(header):
                header = position
        elif spans[position] >= usual:
            break
    return header


def _is_data(cells: list[str], options: ReadOptions) -> bool:
    """Whether a row has a score. Beside another usual heading, `correct` is a heading too."""
    scores = [cell for cell in cells if _is_number(cell)]
    return len(scores) > (
        count_known(scores, options) if count_known(set(cells) - set(scores), options) else 0
    )


def _is_number(cell: str) -> bool:
    value = parse(cell, _FRACTIONS)
    return value is not None and not math.isnan(value)


def _headings(top: list[Row], source: str, unit: str, options: ReadOptions) -> list[str]:
    """The headings of the table whose header is the first of these rows."""
    (number, header), *below = top
    known = count_known([cell for cell in header if not _is_number(cell)], options)
    if header[0] and not known and all(map(_is_number, header[-2:])):
        raise InputError(
            f"{source}, {unit} {number:,}: this looks like scores, not headings. Add a header that "
            "names the columns, or if it is one, name the ids' column with --item-column."
        )
    if len(below) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for _, row in below):
        numbered = all(row[0] == str(count) for count, (_, row) in enumerate(below, 1))
        if unit == "line" and (numbered or not count_known(header[:1], options)):
            return ["", *header]  # R leaves out the heading of its row names.
    return header


def table_of_rows(
    rows: Iterator[Row],
    source: str,
    unit: str,
    options: ReadOptions,
    journal: Journal,
    bulk: Callable[[list[str], int], list[pa.ChunkedArray] | None] | None = None,
) -> Table:
    """`bulk`, given the header and its line, may return the columns below it in one go."""
    rows = _without_blanks(rows, journal)
    top = list(islice(rows, TOP_ROWS))
    if (position := find_header(top, options)) is None:
        raise InputError(
            f"{source}: unknown format; it has no header with at least two columns. Give a "
            "table of item scores, or a harness's results (see --format)."
        )
    journal.count("title rows skipped", position)
    header, line = _headings(top[position:], source, unit, options), top[position][0]
    check_cells(source, 1, len(header))
    names = [clean(unescape(name) if unit == "line" else name) for name in header]
    if bulk and (columns := bulk(header, line)) and _is_plain(columns):
        positions: Ints = np.arange(len(columns[0])) + line + 1
    else:
        below = chain(top[position + 1 :], rows)
        columns, positions = _columns(_without_foot(below, journal), header, source, unit, journal)
    return Table(source, names, columns, positions, unit, escaped=unit == "line")


def _is_plain(columns: list[pa.ChunkedArray]) -> bool:
    """Whether every row starts with a label, and the last is no total or note."""
    firsts = columns[0].dictionary_encode().chunks
    blank = (pc.equal(pc.utf8_trim_whitespace(chunk.dictionary), "") for chunk in firsts)
    last = [column[-1].as_py() for column in columns]
    return not (any(pc.any(cells).as_py() for cells in blank) or _foot(last))


def _columns(
    rows: Iterator[Row], header: list[str], source: str, unit: str, journal: Journal
) -> tuple[list[pa.ChunkedArray], Ints]:
    width = len(header)
    chunks: list[list[pa.Array]] = [[] for _ in header]
    positions, batch = array("q"), list[str]()

    def store() -> None:
        check_cells(source, len(positions), width)
        for column, chunk in enumerate(chunks):
            chunk.append(compact(pa.array(batch[column::width], pa.string()), width))
        batch.clear()

    batch_cells = max(BATCH_CELLS, 200 * width)
    for number, cells in rows:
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
        batch += cells
        if len(batch) >= batch_cells:
            store()
    store()
    return [pa.chunked_array(chunk) for chunk in chunks], np.asarray(positions)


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


def is_note(text: str) -> bool:
    """Whether a cell that is alone in its row is a remark, and not an id without scores."""
    return " " in text or not any(map(str.isalnum, text))


def _without_foot(rows: Iterator[Row], journal: Journal) -> Iterator[Row]:
    """All rows but the totals and notes that end the table."""
    held: list[Row] = []
    while more := list(islice(rows, 4 * _FOOT_ROWS)):
        held += more
        yield from held[:-_FOOT_ROWS]
        del held[:-_FOOT_ROWS]
    while held and (kind := _foot(held[-1][1])):
        journal.count(f"{kind} skipped")
        held.pop()
    yield from held


def _foot(cells: list[str]) -> str | None:
    first, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    if not rest and is_note(first) and (len(cells) == 1 or not _SHORT_ID.fullmatch(first)):
        return "footnote rows"
    if _TOTAL.fullmatch(first) and all(parse(cell, _FRACTIONS) is not None for cell in rest):
        return "rows of totals"
    return None
