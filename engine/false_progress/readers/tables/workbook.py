"""Excel workbooks."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers.archives import Archive, damage_reported
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables.columns import count_known
from false_progress.readers.tables.grid import TOP_ROWS, Row, find_header, table_of_rows
from false_progress.readers.tables.table import Table, cell_text

_LAST_ROW = 2**20
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')


def load_workbook(path: Path, options: ReadOptions, journal: Journal) -> Table:
    import openpyxl  # Slow to import, and rarely needed.

    with closing(Archive(path, "workbook")) as archive, path.open("rb") as file:
        if "[Content_Types].xml" not in archive.names:
            raise InputError(f"{path} is a zip archive, not an xlsx workbook. Unpack it first.")
        with damage_reported(path, "workbook"), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and other things left unread.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _choose_sheet(path, book.worksheets, options)
            if len(book.worksheets) > 1:
                journal.choose("sheet", f"{quoted(sheet.title)} of {listed(book.sheetnames)}")
            rows = _fill_merged(_rows(sheet), archive.read(sheet._worksheet_path), journal)
            source = f"{path}, sheet {quoted(sheet.title)}"
            return table_of_rows(rows, source, "row", options, journal)


def _choose_sheet(path: Path, sheets: list[Any], options: ReadOptions) -> Any:
    if options.sheet is not None:
        found = [sheet for sheet in sheets if sheet.title.casefold() == options.sheet.casefold()]
    else:
        fits = [_fit(sheet, options) for sheet in sheets]
        found = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if len(found) != 1:
        titles = listed(sheet.title for sheet in sheets)
        raise InputError(f"{path}: choose one of its sheets with --sheet: {titles}.")
    return found[0]


def _fit(sheet: Any, options: ReadOptions) -> int:
    """2 for a sheet with a usual heading, 1 for another table, 0 for none."""
    top = list(islice(_rows(sheet), TOP_ROWS))
    position = find_header(top, options)
    return 0 if position is None else 1 + bool(count_known(top[position][1], options))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    for number, values in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1):
        cells = [cell_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _fill_merged(rows: Iterator[Row], xml: bytes, journal: Journal) -> Iterator[Row]:
    """Repeat the value of a cell that is merged down its column, as a task's name often is."""
    from openpyxl.utils import column_index_from_string

    starting = defaultdict(list)
    for letters, first, last in _MERGED_DOWN.findall(xml):
        starting[int(first)].append((column_index_from_string(letters.decode()) - 1, int(last)))
    del xml
    running: dict[int, tuple[int, str]] = {}
    for number, cells in rows:
        for column, (last, text) in running.items():
            if number <= last and column < len(cells):
                cells[column] = text
                journal.count("merged cells filled from above")
        for column, last in starting.get(number, ()):
            if column < len(cells):
                running[column] = last, cells[column]
        yield number, cells
