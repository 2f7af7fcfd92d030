"""Tables that already come as columns: DataFrames and Parquet files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from false_progress.readers.archives import damage_reported
from false_progress.readers.json_files import get
from false_progress.readers.names import clean
from false_progress.readers.sources import check_unpacked_size
from false_progress.readers.tables.table import Table, cell_text, check_cells, text_array


def table_of_frame(frame: pd.DataFrame, source: str) -> Table:
    """The levels of the index come first, unless they only count rows or repeat a column."""
    check_cells(source, *frame.shape)
    names = _headings(list(frame.columns))
    columns = [_column(values) for _, values in frame.items()]
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        for level, name in reversed(list(enumerate(_headings(list(frame.index.names))))):
            if not name or name not in names:
                names.insert(0, name)
                columns.insert(0, _column(frame.index.get_level_values(level).to_series()))
    index = frozenset(range(len(names) - frame.shape[1]))
    return Table(source, names, columns, np.arange(len(frame)), "row at position", index=index)


def _headings(labels: list[Any]) -> list[str]:
    """Levels are joined by a slash, less a top one that all share, as `pivot_table` leaves."""
    levels = [
        [
            text
            for part in (label if isinstance(label, tuple) else [label])
            if (text := cell_text(part))
        ]
        for label in labels
    ]
    is_shared = len({parts[0] for parts in levels if len(parts) > 1}) == 1
    return [clean("/".join(parts[is_shared and len(parts) > 1 :])) for parts in levels]


def _column(values: "pd.Series[Any]") -> pa.ChunkedArray:
    try:
        if values.dtype != object:
            return pa.chunked_array(pa.table([pa.array(values)], names=["cells"])["cells"])
    except (pa.ArrowException, TypeError, UnicodeError):
        pass  # Arrow has no such type, so the cells go by way of text.
    return pa.chunked_array([text_array(values.tolist())])


def parquet_names(path: Path) -> list[str]:
    with damage_reported(path, "Parquet file"), path.open("rb") as file:
        return list(pq.read_schema(file).names)


def load_parquet(path: Path) -> Table:
    with damage_reported(path, "Parquet file"), path.open("rb") as file:
        metadata = pq.read_metadata(file)
        check_cells(str(path), metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        # As dictionaries, repeated texts take no more memory than they do in the file.
        texts = [
            field.name
            for field in metadata.schema.to_arrow_schema()
            if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
        ]
        table = pq.ParquetFile(file, read_dictionary=texts).read(use_threads=False)
        table.validate(full=True)
        names = [clean(name) for name in table.column_names]
        labels = get(list, table.schema.pandas_metadata, "index_columns")
        index = frozenset(at for at, name in enumerate(table.column_names) if name in labels)
    return Table(str(path), names, table.columns, np.arange(1, table.num_rows + 1), index=index)
