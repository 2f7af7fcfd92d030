"""The quick way through a large, regular text table.

Arrow parses it. Each function returns `None` on the first sign that the row-by-row reader would
see the file differently, and that reader then takes over and names any fault.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json

from false_progress.readers.options import ReadOptions
from false_progress.readers.sources import open_bytes
from false_progress.readers.tables.table import check_cells, compact

SMALLEST_BYTES = 2**20
_BLOCK_BYTES = 2**23
_JSON_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}


def applies(path: Path, options: ReadOptions) -> bool:
    """Arrow itself refuses what is not UTF-8, but cannot know that another encoding is meant."""
    return options.encoding is None and path.stat().st_size >= SMALLEST_BYTES


def csv_columns(
    path: Path, separator: str, header: list[str], header_line: int
) -> list[pa.ChunkedArray] | None:
    """The cells below the header, if each line is one row of the right length."""
    names = [str(column) for column in range(len(header))]
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))

    def parse(block: bytes) -> pa.Table | None:
        reading = pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=len(block) + 1
        )
        table = pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, as_text)
        first, second = table.columns[:2]
        cells = pa.chunked_array([chunk for column in table.columns for chunk in column.chunks])
        signs = (
            pc.starts_with(cells, " "),
            pc.starts_with(first, "#"),
            pc.starts_with(first, "\ufeff"),
            pc.and_(pc.equal(first, header[0]), pc.equal(second, header[1])),
        )
        is_open = block.rstrip().rpartition(b"\n")[2].count(b'"') % 2
        return None if is_open or any(pc.any(sign).as_py() for sign in signs) else table

    return _columns(path, header_line, parse)


def json_columns(path: Path, record: dict[str, Any]) -> list[pa.ChunkedArray] | None:
    """The fields of JSON Lines, if all are of the plain types that they have in this record."""
    if not record or not all(key.isascii() and type(record[key]) in _JSON_TYPES for key in record):
        return None
    schema = pa.schema({key: _JSON_TYPES[type(value)] for key, value in record.items()})
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")

    def parse(block: bytes) -> pa.Table | None:
        if block.count(b"{") < block.count(b"\n"):  # Not an object on every line.
            return None
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(block), reading, parsing)
        table.validate(full=True)
        numbers = (column for column in table.columns if column.type == pa.float64())
        is_exact = all((pc.max(pc.abs(column)).as_py() or 0) < 2**53 for column in numbers)
        return table if is_exact else None

    return _columns(path, 0, parse)


def _columns(
    path: Path, skipped_lines: int, parse: Callable[[bytes], pa.Table | None]
) -> list[pa.ChunkedArray] | None:
    chunks, rows = [], 0
    with open_bytes(path) as file:
        top = b"".join(file.readline() for _ in range(skipped_lines))
        is_utf8 = b"\0" not in top and "\ufffd" not in top.decode("utf-8", "replace")
        if not is_utf8 or top.count(b"\r") > top.count(b"\r\n"):  # Lines that end in CR alone.
            return None
        while block := file.read(_BLOCK_BYTES) + file.readline():
            if len(block) < _BLOCK_BYTES and block.endswith(b"\n"):  # The last may end in blanks.
                block = block.rstrip(b"\r\n") + b"\n"
            try:
                table = parse(block)
            except pa.ArrowInvalid:
                return None
            if table is None or len(table) != block.count(b"\n") + (not block.endswith(b"\n")):
                return None
            check_cells(str(path), rows := rows + len(table), table.num_columns)
            chunks.append([compact(c.combine_chunks(), table.num_columns) for c in table.columns])
    return [pa.chunked_array(column) for column in zip(*chunks, strict=True)] or None
