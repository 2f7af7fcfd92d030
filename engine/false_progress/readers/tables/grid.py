"""Find the table in rows of text, among titles, blank rows, comments and footnotes."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, dropwhile, islice, product

import numpy as np
import pyarrow as pa

from false_progress.errors import ChoiceError, InputError, NoScoresError
from false_progress.plumbing.spreadsheet import unescape
from false_progress.readers.journal import Journal
from false_progress.readers.names import are_ids, clean
from false_progress.readers.options import ReadOptions, Scale
from false_progress.readers.tables.cells import parse
from false_progress.readers.tables.headings import ANSWER, MEASURE, PREDICTION, count_known, words
from false_progress.readers.tables.table import BATCH_CELLS, Table, check_cells

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

TOP_ROWS = 60
_FOOT_ROWS = 12
_SHORT_ID = re.compile(r"\w+ \w+")  # Such as `Question 3`, when its scores are blank.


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
    widths = Counter(spans.values())
    if not widths:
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
    others = set(cells) - set(scores)
    has_measures = not cells[0] and any(
        pattern.fullmatch(words(cell.partition("(")[0]))  # Less any unit
        for cell in others
        for pattern in (MEASURE, PREDICTION, ANSWER)
    )
    is_header = count_known(others, options) or has_measures
    return len(scores) > (count_known(scores, options) if is_header else 0)


def _is_number(cell: str) -> bool:
    value = parse(cell, Scale())
    return value is not None and not math.isnan(value)


def _header(top: list[Row], first: int, options: ReadOptions) -> tuple[list[str], int, int]:
    """The headings of a header that may have several rows, and where it starts and ends."""
    rows = [[cell.strip() for cell in cells] for _, cells in top[: first + 5]]
    width = max(len(trimmed(row)) for row in rows[first:])
    rows = [(row + [""] * width)[:width] for row in rows]

    def is_vague(row: list[str]) -> bool:
        names = list(dropwhile(lambda name: not name, row))
        return "" in names or len(set(names)) < len(names)

    last, labels = first, []
    margin = next(at for at in range(width) if any(row[at] for row in rows[first:]))
    for below in range(first + 1, min(first + 4, len(rows) - 1)):
        names, above = trimmed(rows[below]), rows[below - 1]
        if _is_data(rows[below], options):  # Or a lower level, if its items are numbered.
            is_numbered = last == below - 1 and not names[0] and is_vague(above[1:]) and above[1]
            last += bool(is_numbered and len(set(names)) > 3 and all(map(str.isdigit, names[1:])))
            continue
        # Under several levels, pandas gives the names of an index a row of their own.
        is_corner = below > 1 and len(names) < width and sum(map(bool, above[: len(names)])) < 2
        if is_corner and (count_known(names, options) or first < last == below - 1):
            last, labels = below - 1, names
            break
        is_rule = not re.search(r"\w", "".join(names))
        is_under = is_vague(above) or not names[0 if is_rule else margin]
        if last == below - 1 and is_under and (is_rule or sum(map(bool, names)) > 1):
            last = below

    end = last + bool(labels)
    if last > first and not is_vague(rows[first]) and not re.search(r"\w", "".join(rows[last])):
        last = first  # A row of units, such as `%`.
    start, header = last, rows[last] if last > first or labels else top[first][1]
    while start > first or (start and is_vague(header[len(labels) : width])):
        joined = _joined(rows[start - 1 : last + 1], len(labels))
        if start <= first and is_vague(joined[len(labels) :]):
            break
        start, header = start - 1, joined
    header = [*labels, *header[len(labels) :]]
    above = rows[start - 1][: len(header)] if start else []
    lowered = {at: name for at, name in enumerate(above) if name and not header[at].strip()}
    if len(lowered) > 1 or (count_known(lowered.values(), options) and any(above[1:])):
        header = [lowered.get(at, name) for at, name in enumerate(header)]  # Merged downwards.
        start -= 1
    return header, start, end


def trimmed(cells: list[str]) -> list[str]:
    return list(dropwhile(lambda cell: not cell, cells[::-1]))[::-1]


def _joined(levels: list[list[str]], labels: int) -> list[str]:
    """One heading for each column, from those levels that tell the columns of scores apart."""
    filled = [list(level) for level in levels[:-1]]
    for level, at in product(filled, range(2, len(levels[-1]))):
        level[at] = level[at] or level[at - 1]  # A merged cell leaves blanks to its right.
    stacks = list(zip(*filled, levels[-1], strict=True))
    full = [stack for stack in stacks[max(labels, 1) :] if all(stack)]
    telling = [len(set(level)) > 1 for level in zip(*full, strict=True)]
    if len({stack[-1] for stack in full}) == len(full) or not any(telling):
        telling = [False] * len(filled) + [True]
    lowest = (next(filter(None, stack[::-1]), "") for stack in zip(*levels, strict=True))
    return [
        "/".join(compress(stack, telling)) if at and all(stack) else name
        for at, (stack, name) in enumerate(zip(stacks, lowest, strict=True))
    ]


def pieces_of_rows(
    rows: Iterator[Row], source: str, unit: str, journal: Journal
) -> Iterator[Table]:
    """The table, in batches of rows."""
    top = list(islice((row for row in rows if not _is_blank(row[1], journal)), TOP_ROWS))
    first = find_header(top, journal.options)
    if first is None:
        raise NoScoresError(f"{source}: unknown format; it has no header of two or more columns.")
    check_cells(source, 1, len(top[first][1]))
    header, start, end = _header(top, first, journal.options)
    journal.count("title rows skipped", start)
    below = top[end + 1 :]
    known = count_known([cell for cell in header if not _is_number(cell)], journal.options)
    if header[0] and not known and all(map(_is_number, header[-2:])):
        is_heading = not (_is_number(header[0]) or are_ids(header[:1]))
        cause = f"{source}, {unit} {top[first][0]:,}: this looks like scores. Add a header."
        raise ChoiceError(cause, tries=[{"item_column": header[0]}] if is_heading else [])
    if len(below) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for _, row in below):
        numbered = all(row[0] == str(count) for count, (_, row) in enumerate(below, 1))
        if unit == "line" and (numbered or not count_known(header[:1], journal.options)):
            header = ["", *header]  # R leaves out the heading of its row names.

    names = [clean(unescape(name) if unit == "line" else name) for name in header]
    width = len(header)
    for positions, cells in _batches(chain(below, rows), header, f"{source}, {unit}", journal):
        columns = [pa.array(cells[column::width], pa.string()) for column in range(width)]
        # A narrow table is long, and so repeats its names.
        stored = [pa.chunked_array([c.dictionary_encode() if width <= 16 else c]) for c in columns]
        yield Table(source, names, stored, np.array(positions, int), unit, escaped=unit == "line")


def _batches(
    rows: Iterator[Row], header: list[str], place: str, journal: Journal
) -> Iterator[tuple[list[int], list[str]]]:
    """The numbers of some rows, and all their cells in one list."""
    width, positions, batch = len(header), list[int](), list[str]()
    size = max(BATCH_CELLS, 500 * width)
    for number, cells in rows:
        is_plain = len(cells) == width and cells[0][:1].isalnum() and cells != header
        if is_plain or _is_body(cells, header, f"{place} {number:,}", journal):
            positions.append(number)
            batch += cells if is_plain else cells[:width] + [""] * (width - len(cells))
        if len(batch) > size:
            yield positions[:-_FOOT_ROWS], batch[: -_FOOT_ROWS * width]
            positions, batch = positions[-_FOOT_ROWS:], batch[-_FOOT_ROWS * width :]
    while batch:
        foot = [cell.strip() for cell in batch[-width:] if cell.strip()]
        if len(foot) != 1 or not is_note(foot[0]) or _SHORT_ID.fullmatch(foot[0]):
            break
        journal.count("footnote rows skipped")
        del positions[-1], batch[-width:]
    yield positions, batch


def _is_body(cells: list[str], header: list[str], place: str, journal: Journal) -> bool:
    if _is_blank(cells, journal):
        return False
    has_data = (_is_number(cell) or cell[:1].isdigit() for cell in cells[1:])  # A date, say.
    if cells == header or (cells[0].startswith("#") and not any(has_data)):
        journal.count(f"{'repeated header' if cells == header else 'comment'} rows skipped")
        return False
    if any(map(str.strip, cells[len(header) :])):
        cause = f"{place}: there are {len(cells):,} cells under {len(header):,} headings."
        way = "Name every column. In CSV, quote cells that hold the separator or a decimal comma."
        raise InputError(f"{cause} {way}")
    return True


def _is_blank(cells: list[str], journal: Journal) -> bool:
    blank = not "".join(cells).replace("\x1a", "").strip()
    journal.count("blank rows skipped", blank)
    return blank


def is_note(text: str) -> bool:
    """Whether a cell that is alone in its row is a remark, and not an id without scores."""
    return " " in text or not any(map(str.isalnum, text))
