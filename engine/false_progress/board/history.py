"""A closed season's item scores: for its final places, an audit, the next season, and as tables."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from false_progress.board import store
from false_progress.board.freshness import PREFIX
from false_progress.board.records import Entry
from false_progress.board.state import Items, Setup
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError
from false_progress.plumbing.files import PARTIAL, require_empty, writing
from false_progress.plumbing.spreadsheet import write_csv
from false_progress.readers import Reading, saved_rules
from false_progress.readers.export import export
from false_progress.readers.names import clean


@contextmanager
def closed(path: Path) -> Iterator[store.BoardFile]:
    with store.opened(path) as file:
        file.check()
        if not file.ledger.closed:
            raise InputError(f"The season in {path} is still open. `board close` ends it.")
        yield file


def named(file: store.BoardFile) -> dict[str, Entry]:
    """The entries that stand, in order, under the distinct names that they have in tables."""
    entries: dict[str, Entry] = {}
    for entry in file.entries():
        name = clean(entry.name)
        while name in entries:
            name += f" #{entry.number}"
        entries[name] = entry
    return entries


def snapshot(
    file: store.BoardFile, entries: Mapping[str, Entry], part: Literal["open", "fresh", "both"]
) -> Snapshot:
    """Without the void items, and without any entry that was not scored on all the rest."""
    board, setup = file.board(), file.terms.setup
    if part == "both":
        columns = np.append(board.columns("open"), board.columns("fresh"))
        items = joined(setup)[columns]
    else:
        columns, items = board.columns(part), board.items(part)
    scored = {name: entry for name, entry in entries.items() if entry.contends or part == "open"}
    return Snapshot.build(
        "season",
        models=list(scored),
        items=items.ids,
        tasks=items.tasks,
        categories=items.categories,
        keys=items.keys,
        scores=file.rows(scored.values())[:, columns],
        rules=items.layout(setup.rules).rules,
    )


def joined(setup: Setup) -> Items:
    """The next season's open items. If a fresh id is taken, they all get a prefix."""
    opened, fresh, prefix = setup.open, setup.fresh, ""
    while not set(opened.ids).isdisjoint(prefix + id for id in fresh.ids):
        prefix += PREFIX
    category_of = dict(
        zip(fresh.tasks + opened.tasks, fresh.categories + opened.categories, strict=True)
    )
    return Items(
        opened.tasks + fresh.tasks,
        tuple(category_of[task] for task in opened.tasks + fresh.tasks),
        opened.keys + tuple(prefix + key for key in fresh.keys),
        opened.ids + tuple(prefix + id for id in fresh.ids),
    )


def write_tables(file: store.BoardFile, folder: Path) -> None:
    """Into a new folder, or one that this board has begun to fill: its rules come first."""
    setup, entries = file.terms.setup, named(file)
    board = hashlib.sha256(f"export/{setup.key}".encode()).hexdigest()
    begun = saved_rules.read(folder)
    if not (begun and begun.board == board):
        require_empty(folder)
    tables = {"scores.csv": snapshot(file, entries, "both")}
    if setup.fresh:
        tables["open.csv"] = snapshot(file, entries, "open")
        tables["guarded.csv"] = snapshot(file, entries, "fresh")
    with writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for draft in filter(Path.is_file, folder.glob(f"{PARTIAL}*")):
            draft.unlink()
        saved_rules.write(folder, saved_rules.Export(board, list(tables), setup.rules))
        write_csv(_dates(entries), folder / "dates.csv")
        for name, scores in tables.items():
            (folder / name).touch(0o600)
            export(Reading.of_snapshot(scores), folder / name)


def _dates(entries: Mapping[str, Entry]) -> pd.DataFrame:
    """An existing model with no date is put just before the first submission, as it was."""
    dates = pd.Series([entry.date for entry in entries.values()], dtype=object)
    if submitted := [str(entry.date) for entry in entries.values() if entry.season]:
        first = pd.to_datetime(submitted, format="ISO8601", utc=True).min()
        dates = dates.fillna((first - pd.Timedelta(seconds=1)).isoformat())
    return pd.DataFrame({"model": list(entries), "date": dates})
