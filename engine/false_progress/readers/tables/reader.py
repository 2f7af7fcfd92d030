"""The `table` format: one or several files of item scores."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from false_progress.errors import InputError
from false_progress.readers import sources
from false_progress.readers.found import ONE_TASK, Found, Part
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean, folder_names
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables.columnar import load_parquet
from false_progress.readers.tables.delimited import load_delimited
from false_progress.readers.tables.layouts import read_layout
from false_progress.readers.tables.records import load_json
from false_progress.readers.tables.table import Table
from false_progress.readers.tables.workbook import load_workbook

_JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON, ".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xlsm")


def recognises(path: Path, head: str) -> bool:
    return sources.suffix(path) in _SUFFIXES


def load(path: Path, options: ReadOptions, journal: Journal) -> Table:
    """Open a table by what it holds, whatever it is called."""
    sources.check_file(path)
    journal.used.add(path)
    start = sources.first_bytes(path)
    if start.startswith(b"PAR1"):
        return load_parquet(path)
    if start.startswith(b"PK\3\4"):
        return load_workbook(path, options, journal)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted workbook. Save it as xlsx or CSV.")
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if text.lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{path}: unknown format; it is a web page or XML (see --format).")
    if text.startswith(b'{"') or (sources.suffix(path) in _JSON and (b"{" in text or b"[" in text)):
        return load_json(path, options, journal)
    return load_delimited(path, options, journal)


def read(files: list[Path], options: ReadOptions, journal: Journal) -> Found:
    stems = {file: clean(sources.stem(file)) for file in files}
    by_folder = options.models_by_folder or len(set(stems.values())) < len(files)
    models = folder_names(files) if by_folder else stems
    parts = [
        read_layout(
            load(file, options, journal),
            options,
            journal,
            clean(models[file]),
            alone=len(files) == 1,
        )
        for file in files
    ]
    pa.default_memory_pool().release_unused()  # The cells are gone; the matrix needs their room.
    return Found(_name_tasks(parts, list(stems.values()), journal))


def read_table(table: Table, options: ReadOptions, journal: Journal) -> Found:
    return Found(
        _name_tasks([read_layout(table, options, journal, None, alone=True)], [ONE_TASK], journal)
    )


def _name_tasks(parts: list[Part], stems: list[str], journal: Journal) -> list[Part]:
    """A table without tasks is one task: the same one, unless a model has several such tables."""
    unnamed = [position for position, part in enumerate(parts) if part.items["task"].iloc[0] == ""]
    tables_of = Counter(model for position in unnamed for model in parts[position].models)
    by_file = any(tables > 1 for tables in tables_of.values())
    for position in unnamed:
        items = parts[position].items.assign(task=stems[position] if by_file else ONE_TASK)
        parts[position] = replace(parts[position], items=items)
    if by_file:
        journal.note("There is no task column, so each file is one task, named after it.")
        items = pd.concat(parts[position].items[["task", "item"]] for position in unnamed)
        if items.drop_duplicates()["item"].duplicated().any():
            journal.warn(
                "Several files use the same item ids, and were read as different tasks. If they "
                "are repeated runs of the same items, give them all the same task column."
            )
    elif unnamed:
        journal.note("There is no task column, so all items are one task (see --task-column).")
    return parts
