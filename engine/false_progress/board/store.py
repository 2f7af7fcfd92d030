"""The board file: SQLite, which makes writers take turns and never keeps half of a change."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from false_progress.core.arithmetic import Floats
from false_progress.errors import InputError
from false_progress.readers.names import clean

Answer = dict[str, Any]

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"fpbd")
_PATIENCE_SECONDS = 600
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE board (closed INTEGER NOT NULL, setup TEXT NOT NULL)",
    # Existing models come first, and have no id. `id`, `account` and `answer` are JSON.
    """CREATE TABLE entries (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, account TEXT, day TEXT,
        leads INTEGER NOT NULL, answer TEXT NOT NULL)""",
    "CREATE INDEX by_account ON entries (account)",
    "CREATE INDEX by_lead ON entries (leads, number)",
    # Little-endian doubles: the open items, and then the guarded ones.
    "CREATE TABLE item_scores (number INTEGER PRIMARY KEY, scores BLOB NOT NULL)",
)


def account(team: str) -> str:
    """Another letter case or spacing does not make another team."""
    return json.dumps(clean(unicodedata.normalize("NFKC", team)).casefold())


class BoardFile:
    """The file, within one transaction. An answer is what `Season.submit` returned."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self._database.execute(query, parameters)]

    def answers(self, clause: str = "ORDER BY number", *parameters: object) -> list[Answer]:
        return list(
            map(json.loads, self._column(f"SELECT answer FROM entries {clause}", *parameters))
        )

    def answer_to(self, id: str) -> Answer | None:
        return next(iter(self.answers("WHERE id = ?", json.dumps(id))), None)

    @property
    def champion(self) -> Answer:
        return self.answers("WHERE leads = 1 ORDER BY number DESC LIMIT 1")[0]

    @property
    def count(self) -> int:
        return int(self._column("SELECT max(number) FROM entries")[0])

    @property
    def setup(self) -> str:
        return str(self._column("SELECT setup FROM board")[0])

    @property
    def is_closed(self) -> bool:
        return bool(self._column("SELECT closed FROM board")[0])

    def submissions_of(self, team: str) -> int:
        return int(self._column("SELECT count(*) FROM entries WHERE account = ?", account(team))[0])

    def days(self) -> list[str | None]:
        return self._column("SELECT day FROM entries ORDER BY number")

    def scores(self, number: int | None = None) -> Floats:
        """Entries × items: of one entry, or of all."""
        query = "SELECT scores FROM item_scores WHERE number BETWEEN ? AND ? ORDER BY number"
        rows = self._column(query, number or 1, number or self.count)
        return np.array([np.frombuffer(row, "<f8") for row in rows])

    def add(self, answer: Answer, scores: Floats, day: str | None) -> None:
        number, team = answer["number"], answer["team"]
        labels = (json.dumps(answer["id"]), account(team)) if team else (None, None)
        entry = number, *labels, day, answer["leads"], json.dumps(answer)
        self._database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", entry)
        row = number, scores.astype("<f8").tobytes()
        self._database.execute("INSERT INTO item_scores VALUES (?, ?)", row)

    def close(self) -> None:
        self._database.execute("UPDATE board SET closed = 1")


@contextmanager
def creating(path: Path, setup: str) -> Iterator[BoardFile]:
    """A new file, for its owner alone. An empty one, as an interrupted start leaves, will do."""
    taken = InputError(f"{path} exists already. Name a new file, so that no board is lost.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size:
            raise taken
        path.touch(0o600)
        path.chmod(0o600)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    with _transaction(path, "IMMEDIATE") as database:
        if database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise taken
        for statement in _SCHEMA:
            database.execute(statement)
        database.execute("INSERT INTO board VALUES (0, ?)", [setup])
        yield BoardFile(database)


@contextmanager
def opened(path: Path, *, write: bool = False) -> Iterator[BoardFile]:
    """One transaction, which is on disk by the end of the block, or else has left no trace."""
    if not path.is_file():
        raise InputError(f"There is no board file {path}. `false-progress board init` makes one.")
    with _transaction(path, "IMMEDIATE" if write else "DEFERRED") as database:
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{path} is not a board file.")
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}."
            )
        yield BoardFile(database)


@contextmanager
def _transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(
            sqlite3.connect(address, _PATIENCE_SECONDS, isolation_level=None, uri=True)
        ) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute(f"BEGIN {kind}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise InputError(f"Cannot use the board file {path}: {error}. Nothing changed.") from error
