"""The board file: SQLite, which makes writers take turns and never keeps half of a change.

It is one table of named records: `terms`, `ledger`, `entry N` and `row N`. Each is compressed
together with its name, so zlib's checksum notices damage to either.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
import numpy as np

from false_progress.board import upgrade
from false_progress.board.records import Entry, Ledger, Terms
from false_progress.board.state import BoardState
from false_progress.core.arithmetic import Floats
from false_progress.core.step import Policy
from false_progress.errors import InputError
from false_progress.plumbing.files import writing

FORMAT_VERSION = 2
_APPLICATION = b"fpbd"
_PATIENCE_SECONDS = 600


def is_board_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3") and header[68:] == _APPLICATION


class BoardFile:
    """The file, within one transaction. Changes to `ledger` are saved at its end."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.terms = msgspec.json.decode(_read(database, "terms"), type=Terms)
        self.ledger = msgspec.json.decode(_read(database, "ledger"), type=Ledger)

    def board(self, policy: Policy | None = None) -> BoardState:
        """Without its `policy`, which may be a user's own, it is for reading only."""
        setup, ledger = self.terms.setup, self.ledger
        board = BoardState(setup, policy or setup.policy.built_in, ledger.void)
        return board.resume(ledger.progress)

    def left(self, team: str | None = None) -> int | None:
        """The submissions left under the board's cap, or under a team's. `None` with no cap."""
        used = self.ledger.teams
        if team is None:
            cap, spent = self.terms.setup.max_submissions, sum(used.values())
        else:
            cap, spent = self.terms.max_per_team, used.get(team, 0)
        return None if cap is None else max(cap - spent, 0)

    def entry(self, number: int) -> Entry:
        return msgspec.json.decode(_read(self._database, f"entry {number}"), type=Entry)

    def entries(self) -> list[Entry]:
        """Those that stand, in order."""
        return [self.entry(number) for number in self.ledger.numbers]

    def rows(self, entries: Iterable[Entry]) -> Floats:
        stored = (_read(self._database, f"row {entry.number}") for entry in entries)
        return np.array([np.frombuffer(row, "<f8") for row in stored])

    def put(self, entry: Entry, row: Floats | None = None) -> None:
        _write(self._database, f"entry {entry.number}", msgspec.json.encode(entry))
        if row is not None:
            _write(self._database, f"row {entry.number}", row.astype("<f8").tobytes())

    def save_ledger(self) -> None:
        _write(self._database, "ledger", msgspec.json.encode(self.ledger))

    def check(self) -> None:
        """Look for damage everywhere, and not only in what this transaction reads."""
        _check_pages(self._database)
        for (name,) in self._database.execute("SELECT name FROM records").fetchall():
            _read(self._database, name)


def _check_pages(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("its pages do not fit together")


def _read(database: sqlite3.Connection, name: str) -> bytes:
    found = database.execute("SELECT content FROM records WHERE name = ?", [name]).fetchone()
    if found and isinstance(found[0], bytes):
        label, _, content = zlib.decompress(found[0]).partition(b"\n")
        if label == str(name).encode():
            return content
    raise sqlite3.DatabaseError(f"the record {name!r} is lost")


def _write(database: sqlite3.Connection, name: str, content: bytes) -> None:
    packed = zlib.compress(f"{name}\n".encode() + content, 1)
    database.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", [name, packed])


def _lay_out(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    database.execute("CREATE TABLE records (name TEXT PRIMARY KEY, content BLOB NOT NULL)")


def _fill(database: sqlite3.Connection, terms: Terms, ledger: Ledger) -> BoardFile:
    _lay_out(database)
    _write(database, "terms", msgspec.json.encode(terms, enc_hook=np.generic.item))
    _write(database, "ledger", msgspec.json.encode(ledger))
    return BoardFile(database)


@contextmanager
def created(path: Path, terms: Terms, ledger: Ledger) -> Iterator[BoardFile]:
    """A new file, for its owner alone. What an interrupted start leaves will do.

    The block works on a draft in memory, so that one which fails leaves nothing.
    """
    with closing(sqlite3.connect(":memory:")) as draft:
        file = _fill(draft, terms, ledger)
        yield file
        file.save_ledger()
        records = draft.execute("SELECT name, content FROM records").fetchall()
    taken = InputError(f"{path} exists already. Name a new file, so that no board is lost.")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        elif path.stat().st_size and not Path(f"{path}-journal").exists():
            raise taken
        with _transaction(path, "IMMEDIATE") as database:  # This undoes an unfinished start.
            if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise taken
            path.chmod(0o600)
            _lay_out(database)
            database.executemany("INSERT INTO records VALUES (?, ?)", records)


@contextmanager
def opened(path: Path, *, write: bool = False) -> Iterator[BoardFile]:
    """One transaction, which is on disk by the end of the block, or else has left no trace.

    A file in format 1 is upgraded by the first writer. Readers upgrade a copy in memory.
    """
    if not path.is_file():
        raise InputError(f"There is no board file {path}. `false-progress board init` makes one.")
    with (
        _transaction(path, "IMMEDIATE" if write else "DEFERRED") as database,
        closing(sqlite3.connect(":memory:")) as scratch,
    ):
        if database.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(_APPLICATION):
            raise InputError(f"{path} is not a board file.")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version == FORMAT_VERSION:
            file = BoardFile(database)
        elif version == 1:
            _check_pages(database)
            terms, ledger, entries, rows = upgrade.season(database)
            file = _fill(database if write else scratch, terms, ledger)
            for entry, row in zip(entries, rows, strict=True):
                file.put(entry, row)
            if write:
                for table in ("board", "entries", "item_scores"):
                    database.execute(f"DROP TABLE {table}")
        else:
            raise InputError(
                f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}."
            )
        before = msgspec.json.encode(file.ledger)
        yield file
        if msgspec.json.encode(file.ledger) != before:
            file.save_ledger()


@contextmanager
def _transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(
            sqlite3.connect(address, _PATIENCE_SECONDS, isolation_level=None, uri=True)
        ) as database:
            for setting in ("synchronous = EXTRA", "fullfsync = ON", "cell_size_check = ON"):
                database.execute(f"PRAGMA {setting}")
            database.execute(f"BEGIN {kind}")
            yield database
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot use the board file {path}: {error}. Nothing changed.") from error
    except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
        raise InputError(
            f"{path} is damaged, or is no board file ({error}). Restore your last backup."
        ) from error
