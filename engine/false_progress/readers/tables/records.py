"""Tables in JSON and JSON Lines: records, or any of the layouts that pandas writes."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from false_progress.errors import InputError
from false_progress.readers import json_files
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean, listed
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables import bulk
from false_progress.readers.tables.columns import count_known, plain
from false_progress.readers.tables.grid import table_of_rows
from false_progress.readers.tables.table import (
    BATCH_CELLS,
    Table,
    cell_text,
    check_cells,
    text_array,
)

Record = dict[str, Any]

_SHARED = ("model", "modelname", "task", "category")  # Stated once, beside a list of records.


def load_json(path: Path, options: ReadOptions, journal: Journal) -> Table:
    source = str(path)
    values = json_files.stream(path, journal, options.encoding)
    first = list(islice(values, 2))
    rows: Iterator[tuple[int, Any]] = chain(first, values)
    unit = "record" if len(first) < 2 or first[0][0] == first[1][0] else "line"
    if len(first) == 1 and isinstance(document := first[0][1], dict):
        rows = enumerate(_records(document, source, options, journal), 1)
    elif unit == "record":
        rows = enumerate((value for _, value in rows), 1)
    elif (
        first[0][0] == 1
        and bulk.applies(path, options)
        and (columns := bulk.json_columns(path, record := json_files.get(dict, first[0][1])))
    ):
        return Table(
            source, list(map(clean, record)), columns, np.arange(len(columns[0])) + 1, unit
        )
    if first and isinstance(first[0][1], list):
        cells = ((at, list(map(cell_text, json_files.get(list, row)))) for at, row in rows)
        return table_of_rows(cells, source, "record", options, journal)
    return _table_of_records(rows, source, unit)


def _records(
    document: Record, source: str, options: ReadOptions, journal: Journal
) -> Iterable[Any]:
    """The rows of a table that is written as one object."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and "data" in document:
        return _split_records(document, source)
    lists = {key: value for key, value in document.items() if _is_list_of_records(value)}
    if len(lists) == 1:
        (records,) = lists.values()
        shared = {key: value for key, value in document.items() if isinstance(value, str)}
        shared = {key: value for key, value in shared.items() if plain(key) in _SHARED}
        return (shared | record for record in records)
    if lists and len(lists) == len(document):  # Each list is a model's, or else a task's.
        has_model = any(plain(key).startswith("model") for key in values[0][0])
        role = "task" if has_model or options.model_column else "model"
        return ({role: key} | record for key, records in lists.items() for record in records)
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise InputError(f"{source}: the lists {listed(document)} differ in length.")
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if len(values) == 1 and isinstance(values[0], dict):
        return _records(values[0], source, options, journal)
    if values and all(isinstance(value, dict) for value in values):
        return _nested_records(document, source, options, journal)
    if count_known(document, options) > 2:
        return [document]
    raise InputError(
        f"{source}: unknown format; the JSON is neither a table of item scores nor a harness's "
        f"results (see --format). Its keys are {listed(document)}."
    )


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _split_records(document: Record, source: str) -> Iterable[Record]:
    """`{"columns": [...], "index": [...], "data": [[...]]}`."""
    headings = ["", *map(cell_text, document["columns"])]
    rows = [json_files.get(list, row) for row in json_files.get(list, document, "data")]
    index = json_files.get(list, document, "index") or range(len(rows))
    if len(index) != len(rows) or {len(headings), *(len(row) + 1 for row in rows)} != {
        len(set(headings))
    }:
        raise InputError(f"{source}: its columns, index and data do not fit together.")
    return (
        dict(zip(headings, [label, *row], strict=True))
        for label, row in zip(index, rows, strict=True)
    )


def _nested_records(
    document: Record, source: str, options: ReadOptions, journal: Journal
) -> Iterable[Record]:
    """`{column: {row: cell}}`, `{row: {column: cell}}` or `{model: {item: record}}`."""
    inner = dict.fromkeys(key for cells in document.values() for key in cells)
    if all(isinstance(cell, dict) for cells in document.values() for cell in cells.values()):
        journal.note(f"{source}: the outer keys were read as models, and the inner ones as items.")
        return (
            {"model": model, "item": item} | record
            for model, cells in document.items()
            for item, record in cells.items()
        )
    by_outer, by_inner = count_known(document, options), count_known(inner, options)
    outer_are_rows = (by_inner, len(document)) > (by_outer, len(inner))
    if by_inner == by_outer:
        journal.note(
            f"{source}: the {'inner' if outer_are_rows else 'outer'} keys were read as models, "
            "since there are no more of them than of the others."
        )
    if outer_are_rows:
        return ({"": label} | cells for label, cells in document.items())
    check_cells(source, len(inner), len(document))
    return ({"": key} | {name: cells.get(key) for name, cells in document.items()} for key in inner)


def _table_of_records(rows: Iterator[tuple[int, Any]], source: str, unit: str) -> Table:
    chunks: dict[str, list[pa.Array]] = {}
    positions = array("q")
    while batch := list(islice(rows, max(BATCH_CELLS // 5 // len(chunks), 200) if chunks else 200)):
        records = [_flat(record, source, unit, position) for position, record in batch]
        names = dict.fromkeys(chain(chunks, chain.from_iterable(records)))
        check_cells(source, len(positions) + len(batch), len(names))
        for name in names:
            if name not in chunks:
                chunks[name] = [text_array([None] * len(positions))]
            chunks[name].append(text_array([record.get(name) for record in records]))
        positions.extend(position for position, _ in batch)
    columns = [pa.chunked_array(chunk) for chunk in chunks.values()]
    return Table(source, list(map(clean, chunks)), columns, np.asarray(positions), unit)


def _flat(record: Any, source: str, unit: str, position: int) -> Record:
    """Lift the fields of nested objects: those of `scores` as they are, others as `outer.inner`."""
    if type(record) is not dict:
        raise InputError(f"{source}, {unit} {position:,}: a row must be a JSON object.")
    if dict not in map(type, record.values()):
        return record
    flat = {key: value for key, value in record.items() if type(value) is not dict}
    for key, value in record.items():
        for name, cell in value.items() if type(value) is dict else ():
            bare = plain(key) in ("scores", "results", "metrics") and name not in flat
            flat[name if bare else f"{key}.{name}"] = cell
    return flat
