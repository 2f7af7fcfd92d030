"""Advice that has been tried: a refusal or a doubt offers only options that give a whole board."""

import copy
import os
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from false_progress.errors import ChoiceError, InputError, Message, Option, Private, Retry, Try
from false_progress.plumbing.text import counted, printable
from false_progress.readers.assemble import Purpose, assemble, check_range, settle, too_few
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, either, may_be_score
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import RawScores
from false_progress.readers.reading import Reading
from false_progress.readers.sources import suffix
from false_progress.readers.tables.table import Table

_MOST_OFFERS, _MOST_TRIES, _MOST_SHOWN, _SAMPLE = 4, 40, 25, 50
_LONG_SHOTS = {"missing", "models_by_folder"}  # Why these fail tells nothing new.
_NAMINGS = {"models", "model_column", "task_column"}
_CSV_LOADER = 'pd.read_csv(path, sep=None, engine="python")'
_LOADERS = {
    ".json": "pd.json_normalize(json.loads(path.read_bytes()), KEY_OF_THE_ROWS_OR_NONE)",
    ".jsonl": "pd.json_normalize(list(map(json.loads, path.read_bytes().splitlines())))",
    ".parquet": "pd.read_parquet(path)",
    ".xlsx": 'pd.concat(pd.read_excel(path, None), names=["sheet"]).reset_index("sheet")',
}
_LOADING = """
  import json, pathlib, pandas as pd
  paths = {paths}
  tables = {{str(path): {loader} for path in paths}}
  rows = pd.concat(tables, names=["file"]).reset_index("file")"""
_RECIPE = """To make the table yourself from its `rows`, fill in the names in capitals:{loading}
  from false_progress import stress_test
  scores = rows[[MODEL_COLUMN_OR_FILE, ITEM_COLUMN, SCORE_COLUMN]]  # Scores from 0 to 1
  stress_test(scores.set_axis(["model", "item", "score"], axis=1))"""
_Offers = dict[tuple[str, ...], Retry]
"""By the lines of the board that each gives."""


@dataclass
class _Attempt:
    """What came of adding some options. `cause` is the refusal or else the first doubt, if any."""

    added: Try
    journal: Journal
    reading: Reading | None = None
    error: InputError | None = None
    cause: str = ""
    is_parsed: bool = False

    def next_tries(self) -> list[tuple[Try, str]]:
        """Each with the cause that it is meant to remove."""
        own = self.error.tries if isinstance(self.error, ChoiceError) else []
        ignored, tries = self.journal.options.ignore_columns or (), []
        for more in (*own, *self.journal.doubt.tries):
            tries.append(self.added | more)
            if "ignore_columns" in more:
                tries[-1]["ignore_columns"] = [*ignored, *more["ignore_columns"]]
        return [(added, self.cause) for added in tries]


@dataclass
class Adviser:
    """Reads an input and, if it is refused or in doubt, tries the options that may settle that."""

    read: Callable[[Journal], RawScores]
    tables: dict[object, Table]
    """Those that `read` has loaded. They are kept only for tries on large input."""
    name: str
    source: str
    """What messages call the input."""
    use: Purpose
    usual: Collection[str]
    is_second: bool
    """Whether a first set was read with the same options, and must keep its scale."""
    _raws: dict[ReadOptions, tuple[RawScores, Journal]] = field(default_factory=dict)

    def reading(self, options: ReadOptions) -> Reading:
        """With too few models or items, the refusal is kept for `Reading.require_enough`."""
        first = self._attempt(options, {})
        offers, obstacle = self._search(first)
        refusal = InputError(self._advice(first, offers, obstacle)) if first.error else None
        if first.reading is None:
            raise refusal or InputError(first.cause) from first.error
        if refusal or not offers:
            return replace(first.reading, _refusal=refusal)
        ways = either(
            Message(retry, f" ({size}", Private(f"; first: {' '.join(top.split())}", ""), ")")
            for (size, top, *_), retry in offers.items()
        )
        *doubts, last = first.reading.doubts
        doubts.append(Message(last, " Settle it with ", ways, "."))
        return replace(first.reading, doubts=tuple(doubts))

    def _attempt(self, given: ReadOptions, added: Try, sample: int | None = None) -> _Attempt:
        attempt = _Attempt(added, Journal(given, sample=sample, usual=set(self.usual)))
        try:
            attempt.journal.options = options = replace(given, **added)
            key = replace(options, missing=None, clip=False)  # These two apply after parsing.
            raw, journal = self._raws.get(key) or (self.read(attempt.journal), attempt.journal)
            if not journal.sample:
                self._raws[key] = raw, journal
            attempt.journal = replace(copy.deepcopy(journal), options=options)
            check_range(raw, attempt.journal)
            attempt.is_parsed = True
            matrix = settle(raw, attempt.journal)
            refusal = None if self.use in ("season", "submission") else too_few(matrix, raw)
            if not (added or refusal or attempt.journal.doubt.tries):  # Nothing will be tried.
                raw = replace(raw, others=lambda role: [])  # These three hold the tables.
                self.tables.clear()
                self._raws.clear()
                pa.default_memory_pool().release_unused()
            attempt.reading = assemble(raw, matrix, attempt.journal, self.name, self.use)
            if refusal:
                raise refusal
            attempt.cause = next(iter(attempt.reading.doubts), "")
        except RecursionError as error:
            raise InputError(printable(f"{self.source}: the data nests too deeply.")) from error
        except InputError as error:
            place = f"{self.source}: " if attempt.is_parsed else ""
            attempt.error, attempt.cause = error, Message(place, error.message).printable()
        return attempt

    def _search(self, first: _Attempt) -> tuple[_Offers, _Attempt | None]:
        """The fewest options for each board, and the furthest attempt that fell short.

        On large input, each is tried on a sample first, and only a few on the whole.
        """
        options, is_table = first.journal.options, first.journal.format == "table"
        size = sum(path.stat().st_size for path in first.journal.files)
        is_large = size > 2**20 or sum(map(len, self.tables.values())) > 20_000
        is_slow = size > 10 * 2**20 and not is_table
        effort, seen, waiting = _MOST_TRIES, [first.added], deque(first.next_tries())
        offers, obstacle = _Offers(), None
        while waiting and effort > 0 and len(offers) < _MOST_OFFERS:
            added, cause = waiting.popleft()
            # If some naming closes every gap, other names must not be made to fit.
            if added in seen or (offers and "missing" in added and added.keys() & _NAMINGS):
                continue
            if self.is_second and added.keys() & {"score_range", "lower_is_better"}:
                continue
            seen.append(added)
            if not is_large:
                self.tables.clear()
            tried = self._attempt(options, added, _SAMPLE if is_large else None)
            # The first rows of logs need not be the same items, so they only rule out a metric.
            if tried.journal.sample and not (tried.error and (is_table or not tried.is_parsed)):
                tried = self._attempt(options, added)
            if is_large and not tried.journal.sample:
                effort -= 19 if is_slow and added.keys() - {"missing", "clip"} else 4
            effort -= 1
            if tried.reading and not tried.cause:
                if self.use != "submission" or len(tried.reading.snapshot.models) == 1:
                    offers.setdefault(_board(tried.reading), self._retry(added))
            elif tried.cause != cause:  # Else the last option did nothing for it.
                waiting += tried.next_tries()
                if not tried.error or _LONG_SHOTS.isdisjoint(added):
                    obstacle = max(obstacle or tried, tried, key=lambda each: len(each.added))
        return offers, obstacle

    def _retry(self, added: Try) -> Retry:
        """A submission's range, or a heading that is a number, may give a score away."""
        if self.use == "submission":
            added = {name: _withheld(name, value) for name, value in added.items()}
        return Retry(tuple(Option(name, value) for name, value in added.items()))

    def _advice(self, first: _Attempt, offers: _Offers, obstacle: _Attempt | None) -> Message:
        text, journal = Message(first.cause), first.journal
        for remark in [*journal.doubt.sentences(), *journal.warn.sentences()][:3]:
            text = Message(text, Private(Message("\nWarning: ", remark), ""))  # Often the cause.
        if offers:
            text = Message(text, "\n\nTried, and read as a whole board:")
        for (size, *rows), retry in offers.items():
            text = Message(text, "\n\n  ", retry, f"\n    {size}", Private(_indented(rows), ""))
        if obstacle and not offers:
            options = either(self._retry(obstacle.added).options, " and ")
            text = Message(text, "\nWith ", options, ", this remains. ", obstacle.cause)
        if isinstance(first.error, ChoiceError) and not offers:
            text = Message(text, Private(_findings(journal), ""))
        return text


def _withheld(name: str, value: object) -> object:
    if name == "score_range":
        return ("LOW", "HIGH")
    texts = value if isinstance(value, list) else [value]
    return "NAME" if any(isinstance(t, str) and may_be_score(t) for t in texts) else value


def _board(reading: Reading) -> tuple[str, ...]:
    """Its size, and its first rows with what was dropped on the way."""
    top, snapshot = reading.leaderboard().head(3), reading.snapshot
    rows = [f"  {row['score_pp']:6.2f}  {row['model']}" for row in top.to_dict("records")]
    rows += [f"  ({label}: {number:,})" for label, number in reading.counts.items()]
    sizes = len(snapshot.models), len(snapshot.items), len(snapshot.layout.tasks)
    return ", ".join(map(counted, sizes, ("model", "item", "task"))), *rows


def _findings(journal: Journal) -> str:
    """What there is, and the way to a stress test by hand."""
    text = "\n\nNo option that was tried gives a whole board.\n\n"
    for title, found in (("Files", journal.files), ("Fields, with a sample", journal.fields)):
        if found:
            text += f"{title}:{_indented([f'{key}: {value}' for key, value in found.items()])}\n\n"
    paths = [path for path in journal.files if path in journal.used] or list(journal.files)
    return text + _RECIPE.format(loading=_loading(paths) if paths else "")


def _loading(paths: list[Path]) -> str:
    """Lines that load every one of the files, however many there are."""
    listing = f"map(pathlib.Path, {list(map(str, paths))})"
    if len(paths) > _MOST_SHOWN:
        folder = os.path.relpath(os.path.commonpath(list(map(absolute, paths))))
        pattern = (
            paths[0].name if len({path.name for path in paths}) == 1 else f"*{paths[0].suffix}"
        )
        listing = f"sorted(pathlib.Path({folder!r}).rglob({pattern!r}))"
    return _LOADING.format(paths=listing, loader=_LOADERS.get(suffix(paths[0]), _CSV_LOADER))


def _indented(lines: list[str]) -> str:
    more = f"\n  and {len(lines) - _MOST_SHOWN:,} more" if len(lines) > _MOST_SHOWN else ""
    return "".join(f"\n  {printable(line)}" for line in lines[:_MOST_SHOWN]) + more
