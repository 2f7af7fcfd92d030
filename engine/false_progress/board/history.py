"""A closed season's item scores: for an audit, for the next season, and as tables."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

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


class ClosedSeason(NamedTuple):
    """Without what was withdrawn or void."""

    open: Snapshot
    fresh: Snapshot | None
    """It lacks any entry that came from an earlier season and was not scored on these items."""
    together: Snapshot
    order: tuple[str, ...]
    """The entries' names, made distinct, as they came."""
    existing: int
    """So many of the first were there from the start. Only their dates put them in order."""
    dates: dict[str, str]


@contextmanager
def closed(path: Path) -> Iterator[store.BoardFile]:
    with store.opened(path) as file:
        file.check()
        if not file.ledger.closed:
            raise InputError(f"The season in {path} is still open. `board close` ends it.")
        yield file


def gather(file: store.BoardFile) -> ClosedSeason:
    entries, board, setup = file.entries(), file.board(), file.terms.setup
    names, rows = distinct_names(entries), file.rows(entries)
    opened, fresh, rules = board.columns("open"), board.columns("fresh"), setup.rules
    scored = [name for name, entry in zip(names, entries, strict=True) if entry.contends]
    whole, both = rows[[entry.contends for entry in entries]], np.append(opened, fresh)
    return ClosedSeason(
        board.items("open").snapshot(names, rows[:, opened], rules),
        board.items("fresh").snapshot(scored, whole[:, fresh], rules) if setup.fresh else None,
        joined(setup)[both].snapshot(scored, whole[:, both], rules),
        tuple(names),
        sum(not entry.season for entry in entries),
        {name: entry.date for name, entry in zip(names, entries, strict=True) if entry.date},
    )


def distinct_names(entries: Sequence[Entry]) -> list[str]:
    names: dict[str, None] = {}
    for entry in entries:
        name = clean(entry.name)
        while name in names:
            name += f" #{entry.number}"
        names[name] = None
    return list(names)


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
    setup = file.terms.setup
    board = hashlib.sha256(f"export/{setup.key}".encode()).hexdigest()
    if saved_rules.board_of(folder) != board:
        require_empty(folder)
    season = gather(file)
    tables = {"scores.csv": season.together}
    if season.fresh:
        tables = {"open.csv": season.open, "guarded.csv": season.fresh, **tables}
    with writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for draft in filter(Path.is_file, folder.glob(f"{PARTIAL}*")):
            draft.unlink()
        saved_rules.write(folder, setup.rules, list(tables), board)
        write_csv(_dates(season), folder / "dates.csv")
        for name, snapshot in tables.items():
            (folder / name).touch(0o600)
            export(Reading.of_snapshot(snapshot), folder / name)


def _dates(season: ClosedSeason) -> pd.DataFrame:
    """An existing model with no date is put just before the first submission, as it was."""
    dates = pd.Series([season.dates.get(name) for name in season.order], dtype=object)
    if season.existing < len(dates):
        first = pd.to_datetime(dates[season.existing :], format="ISO8601", utc=True).min()
        dates = dates.fillna((first - pd.Timedelta(seconds=1)).isoformat())
    return pd.DataFrame({"model": season.order, "date": dates})
