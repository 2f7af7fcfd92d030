"""From a file or a DataFrame to cells: CSV and its relatives, workbooks and Parquet."""

import csv
import io
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from false_progress.errors import ChoiceError, InputError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import get
from false_progress.readers.names import clean, listed, quoted
from false_progress.readers.options import ReadOptions, each
from false_progress.readers.tables import grid, nested
from false_progress.readers.tables.grid import TOP_ROWS, Row, find_header, pieces_of_rows, trimmed
from false_progress.readers.tables.headings import count_known
from false_progress.readers.tables.table import Table, cell_text, check_cells, text_array

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SEPARATORS = ",\t;| "
_LONGEST_CELL = 2**24
_LAST_SHEET_ROW = 2**20


def pieces(path: Path | pd.DataFrame, journal: Journal) -> Iterator[Table]:
    """A table in batches of rows, opened by what it holds, whatever it is called."""
    if isinstance(path, pd.DataFrame):
        return _frame(path, "DataFrame", journal)
    sources.check_file(path)
    journal.used.add(path)
    start = sources.first_bytes(path)
    if start.startswith(b"PAR1"):
        return _parquet(path, journal)
    if start.startswith(b"PK\3\4"):
        return _workbook(path, journal)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted workbook. Save it as xlsx or CSV.")
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if text.lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{path}: unknown format; it is a web page or XML.")
    is_named_json = sources.suffix(path) in JSON_SUFFIXES and (b"{" in text or b"[" in text)
    if is_named_json or text.startswith(b'{"'):
        return nested.pieces_of_file(path, journal)
    return _delimited(path, journal)


def _delimited(path: Path, journal: Journal) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))  # For prompts.
    with sources.open_text(path, journal) as file:
        top = file.read(2**21)
        if "\0" in top:
            raise InputError(f"{path}: unknown format; it is not Parquet, xlsx or sound text.")
        separator = max(_SEPARATORS, key=lambda separator: _fit(top, separator, journal.options))
        file.seek(0)
        yield from pieces_of_rows(_rows(file, separator, str(path)), str(path), "line", journal)


def _fit(sample: str, separator: str, options: ReadOptions) -> tuple[float, ...]:
    """How well a separator cuts the top rows into a table; more is better."""
    rows: list[Row] = []
    every = _rows(io.StringIO(sample, newline=""), separator, "")
    with suppress(InputError):  # Up to any fault.
        rows.extend(islice((row for row in every if any(row[1])), TOP_ROWS))
    position = find_header(rows, options)
    if position is None:
        return 0, 0, 0
    header = rows[position][1]
    even = sum(0 <= len(cells) - len(header) <= 1 for _, cells in rows[position:]) / len(rows)
    known = count_known(header, options)
    if separator == " ":  # A last resort, since titles and names hold spaces too.
        return 0, even > 0.5 and known > 0, -1
    return known > 0 or even > 0.5, known > 0, even, known


def _rows(file: IO[str], separator: str, source: str) -> Iterator[Row]:
    lines = map(str.removeprefix, file, repeat("\ufeff"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line, before, cells = 1, [""], [""]
    try:
        for row in reader:
            yield line, row
            line, before, cells = reader.line_num + 1, cells, row
    except csv.Error as error:
        cause = "the file is cut off, or a quote within a quoted cell is not doubled"
        raise InputError(f"{source}, line {line:,}: {cause} ({error}).") from error
    if 0 < len(cells) < len(before) and not (len(cells) == 1 and grid.is_note(cells[0])):
        file.seek(0)
        if not deque(file, maxlen=1)[0].endswith(("\n", "\r")):
            cause = f"the file is cut off; its last line has {len(cells)} of {len(before)} cells."
            raise InputError(f"{source}, line {reader.line_num:,}: {cause}")


def _workbook(path: Path, journal: Journal) -> Iterator[Table]:
    import openpyxl  # Slow to import, and rarely needed.

    with sources.open_zip(path, "workbook") as archive, path.open("rb") as file:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{path} is a zip archive, not an xlsx workbook. Unpack it first.")
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            titles = [sheet.title for sheet in sheets]
            fits = [_sheet_fit(sheet, journal.options) for sheet in sheets]
            if fits.count(max(fits)) != 1 or (journal.options.sheet and not max(fits)):
                cause = f"{path}: choose one of its sheets, {listed(titles)}."
                raise ChoiceError(cause, tries=each("sheet", titles))
            sheet = sheets[fits.index(max(fits))]
            journal.count("other sheets, not read", len(sheets) - 1)
            if len(sheets) > 1:
                journal.choose("sheet", f"{quoted(sheet.title)} of {listed(titles)}")
            source = f"{path}, sheet {quoted(sheet.title)}"
            found = list(pieces_of_rows(_sheet_rows(sheet), source, "row", journal))
    yield from found


def _sheet_fit(sheet: Any, options: ReadOptions) -> int:
    """2 for a sheet with a usual heading, 1 for another table or the one asked for, else 0."""
    if options.sheet is not None:
        return int(sheet.title.casefold() == options.sheet.casefold())
    top = list(islice(_sheet_rows(sheet), TOP_ROWS))
    position = find_header(top, options)
    return 0 if position is None else 1 + bool(count_known(top[position][1], options))


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    for number, values in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_SHEET_ROW), 1):
        if cells := trimmed([cell_text(value) for value in values]):
            yield number, cells


def parquet_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with sources.damage_reported(path, "Parquet file"), path.open("rb") as file:
        metadata = pq.read_metadata(file)
        schema = metadata.schema.to_arrow_schema()
        check_cells(str(path), metadata.num_rows, len(schema))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        sources.check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        # As dictionaries, repeated texts take no more memory than they do in the file.
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        table = pq.ParquetFile(file, read_dictionary=texts).read(columns, use_threads=False)
        table.validate(full=True)
        return table


def parquet_records(table: pa.Table, path: Path) -> Iterator[dict[str, Any]]:
    with sources.damage_reported(path, "Parquet file"):
        for rows in table.to_batches(1_000):
            yield from rows.to_pylist(maps_as_pydicts="strict")


def _parquet(path: Path, journal: Journal) -> Iterator[Table]:
    table = parquet_table(path)
    if any("struct<" in str(kind) or "map<" in str(kind) for kind in table.schema.types):
        records = enumerate(parquet_records(table, path), 1)
        return nested.pieces_of_records(records, str(path), "row", journal)
    with sources.damage_reported(path, "Parquet file"):
        labels = get(list, table.schema.pandas_metadata, "index_columns")
    index = frozenset(at for at, name in enumerate(table.column_names) if name in labels)
    names, positions = list(map(clean, table.column_names)), np.arange(len(table)) + 1
    return iter([Table(str(path), names, table.columns, positions, index=index)])


def _frame(frame: pd.DataFrame, source: str, journal: Journal) -> Iterator[Table]:
    """The levels of the index come first, unless they only count rows or repeat a column."""
    check_cells(source, *frame.shape)
    names, columns = _headings(list(frame.columns)), [values for _, values in frame.items()]
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        for level, name in reversed(list(enumerate(_headings(list(frame.index.names))))):
            if not name or name not in names:
                names.insert(0, name)
                columns.insert(0, frame.index.get_level_values(level).to_series())
    unit, index = "row at position", frozenset(range(len(names) - frame.shape[1]))
    if any(nested.kind_of(cell) != "cell" for values in columns for cell in values.iloc[:1]):
        records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        yield from nested.pieces_of_records(enumerate(records), source, unit, journal)
    else:
        cells = list(map(_column, columns))
        yield Table(source, names, cells, np.arange(len(frame)), unit, index=index)


def _headings(labels: list[Any]) -> list[str]:
    """Levels are joined by a slash, less a top one that all share, as `pivot_table` leaves."""
    levels = [
        list(filter(None, map(cell_text, label if isinstance(label, tuple) else [label])))
        for label in labels
    ]
    is_shared = len({parts[0] for parts in levels if len(parts) > 1}) == 1
    return [clean("/".join((parts[1:] or parts) if is_shared else parts)) for parts in levels]


def _column(values: "pd.Series[Any]") -> pa.ChunkedArray:
    with suppress(pa.ArrowException, TypeError, UnicodeError):  # Arrow has no such type.
        if values.dtype != object:
            return pa.chunked_array(pa.table([pa.array(values)], names=["cells"])["cells"])
    return pa.chunked_array([text_array(values.tolist())])
