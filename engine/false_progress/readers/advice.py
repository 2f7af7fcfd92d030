"""Advice that has been tried: a refusal or a doubt offers only options that give a whole board."""

import copy
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from false_progress.errors import (
    ChoiceError,
    InputError,
    Message,
    Option,
    Phrase,
    Private,
    Retry,
    Try,
)
from false_progress.plumbing.text import counted, printable
from false_progress.readers.assemble import Purpose, assemble, check_range, require_enough, settle
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import Matrix
from false_progress.readers.names import either
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import RawScores, Scale
from false_progress.readers.reading import Reading
from false_progress.readers.sources import suffix
from false_progress.readers.tables.table import Table

Loaded = dict[object, Table]
Read = Callable[[ReadOptions, Journal, Loaded], RawScores]

_MOST_OFFERS, _MOST_OPTIONS, _MOST_SHOWN = 4, 4, 12
_LOADERS = {
    ".json": "pd.json_normalize(json.loads(path.read_bytes()), KEY_OF_THE_ROWS)",
    ".jsonl": "pd.json_normalize(list(map(json.loads, path.read_bytes().splitlines())))",
    ".parquet": "pd.read_parquet(path)",
    ".xlsx": "pd.read_excel(path)",
}
_CSV_LOADER = 'pd.read_csv(path, sep=None, engine="python")'
_RECIPE = """\
  import json, pathlib
  import pandas as pd
  from false_progress import stress_test

  paths = map(pathlib.Path, [{paths}])
  tables = {{str(path): {loader} for path in paths}}
  rows = pd.concat(tables, names=["file"]).reset_index("file")
  scores = rows[[MODEL_COLUMN_OR_FILE, ITEM_COLUMN, SCORE_COLUMN]]  # Scores from 0 to 1
  stress_test(scores.set_axis(["model", "item", "score"], axis=1))"""


@dataclass
class _Attempt:
    """What came of reading with some more options."""

    added: Try
    options: ReadOptions
    journal: Journal
    raw: RawScores | None = None
    matrix: Matrix | None = None
    error: InputError | None = None
    cause: str = ""
    """The error's message, or else the first doubt; empty if there is a whole board."""


@dataclass(frozen=True)
class _Offer:
    options: tuple[Option, ...]
    size: str
    board: str


class Adviser:
    """Reads an input and, if it is refused or in doubt, tries the options that may settle that."""

    def __init__(self, read: Read, options: ReadOptions, source: str, purpose: Purpose) -> None:
        self._read, self._options, self._source, self._purpose = read, options, source, purpose
        self._tables: Loaded = {}
        self._raws: dict[ReadOptions, tuple[RawScores, Journal]] = {}

    def reading(self, name: str) -> Reading:
        """With too few models or items, the refusal is kept for `Reading.require_enough`."""
        first = self._attempt({})
        offers, obstacle = self._search(first)
        refusal = InputError(self._advice(first, offers, obstacle)) if first.error else None
        if first.raw is None or first.matrix is None:
            raise refusal or InputError(first.cause) from first.error
        raw = replace(first.raw, others=lambda role: [])  # Frees the tables.
        self._tables, self._raws, first.raw = {}, {}, None
        reading = assemble(raw, first.matrix, first.options, first.journal, name, self._purpose)
        if offers and not refusal:
            ways = either(Message(Retry(each.options), f" ({each.size})") for each in offers)
            last = Message(reading.doubts[-1], " Settle it with ", ways, ".")
            reading = replace(reading, doubts=(*reading.doubts[:-1], last))
        return replace(reading, _refusal=refusal)

    def _attempt(self, added: Try) -> _Attempt:
        attempt, place = _Attempt(added, self._options, Journal()), ""
        try:
            options = attempt.options = replace(self._options, **added)
            if (key := _for_files(options)) not in self._raws:
                raw = self._read(options, attempt.journal, self._tables)
                self._raws[key] = raw, attempt.journal
            attempt.raw, attempt.journal = self._raws[key][0], copy.deepcopy(self._raws[key][1])
            check_range(attempt.raw, Scale.of(options), options.clip, attempt.journal)
            place = f"{self._source}: "
            attempt.matrix = settle(attempt.raw, options, attempt.journal)
            if self._purpose in ("trials", "board"):
                require_enough(attempt.matrix, attempt.raw)
            attempt.cause = next(iter(attempt.journal.doubt.sentences()), "")
        except InputError as error:
            attempt.error, attempt.cause = error, Message(place, error.message).printable()
        return attempt

    def _search(self, first: _Attempt) -> tuple[list[_Offer], _Attempt | None]:
        """The fewest options first. Also returns the furthest attempt that fell short.

        A large input is parsed once where it can be, and gets few tries.
        """
        size = sum(path.stat().st_size for path in first.journal.files)
        is_large = size > 2**20 or sum(map(len, self._tables.values())) > 20_000
        is_slow = size > 10 * 2**20 and first.journal.format != "table"
        effort, seen, waiting = 8 if is_large else 40, [first.added], deque(_next_tries(first))
        offers: dict[object, _Offer] = {}
        obstacle = None
        while waiting and effort > 0 and len(offers) < _MOST_OFFERS:
            if (added := waiting.popleft()) in seen or len(added) > _MOST_OPTIONS:
                continue
            seen.append(added)
            if not is_large:
                self._tables = {}
            effort -= 4 if is_slow and added.keys() - {"missing", "clip"} else 1
            attempt = self._attempt(added)
            if attempt.matrix and attempt.raw and not attempt.cause:
                offer = self._offer(attempt, attempt.matrix, attempt.raw)
                offers.setdefault((offer.size, offer.board), offer)
            elif attempt.matrix or "missing" not in added:
                obstacle = max(obstacle or attempt, attempt, key=lambda each: len(each.added))
            waiting += _next_tries(attempt)
        return list(offers.values()), obstacle

    def _named(self, added: Try) -> tuple[Option, ...]:
        """A submission's columns and range may give a score away."""
        return tuple(
            Option(name, value)
            if self._purpose != "submission" or name == "missing" or value is True
            else Option(name)
            for name, value in added.items()
        )

    def _offer(self, attempt: _Attempt, matrix: Matrix, raw: RawScores) -> _Offer:
        weighting = attempt.options.weighting or raw.weighting or "items"
        scores = 100 * matrix.scores @ matrix.weights(weighting)
        rows = [f"{scores[at]:6.2f}  {matrix.models[at]}" for at in (-scores).argsort()[:3]]
        rows += [f"{n:6,}  {label}" for label, n in attempt.journal.counts.items()]
        sizes = len(matrix.models), len(matrix.items), matrix.items["task"].nunique()
        size = ", ".join(map(counted, sizes, ("model", "item", "task")))
        return _Offer(self._named(attempt.added), size, _indented(rows, 4))

    def _advice(self, first: _Attempt, offers: list[_Offer], obstacle: _Attempt | None) -> Message:
        journal = first.journal
        earlier = [*journal.doubt.sentences(), *journal.warn.sentences()][:3]  # Often the cause.
        parts: list[Phrase] = [first.cause]
        for remark in earlier:
            parts.append(Private(Message("\nWarning: ", remark), ""))
        if offers:
            parts.append("\n\nTried, and read as a whole board:")
        for offer in offers:
            parts += ["\n\n  ", Retry(offer.options), f"\n    {offer.size}"]
            parts.append(Private(offer.board, ""))
        if not offers and obstacle:
            options = either(self._named(obstacle.added), " and ")
            parts += ["\nWith ", options, ", this remains. ", obstacle.cause]
        if not offers and isinstance(first.error, ChoiceError):
            parts.append(Private(_findings(journal), ""))
        return Message(*parts)


def _for_files(options: ReadOptions) -> ReadOptions:
    """Less the options that apply only once the files are read."""
    return replace(options, missing=None, clip=False)


def _next_tries(attempt: _Attempt) -> list[Try]:
    own = attempt.error.tries if isinstance(attempt.error, ChoiceError) else []
    tries = []
    for more in (*own, *attempt.journal.doubt.tries):
        tries.append(attempt.added | more)
        if "ignore_columns" in more:
            ignored = [*(attempt.options.ignore_columns or ()), *more["ignore_columns"]]
            tries[-1]["ignore_columns"] = ignored
    return tries


def _findings(journal: Journal) -> str:
    """What there is, and the way to a stress test by hand."""
    files = [f"{path}: {role}" for path, role in journal.files.items()]
    fields = [f"{name}: {sample}" for name, sample in journal.fields.items()]
    text = "\n\nNo option that was tried gives a whole board."
    for title, lines in (("Files", files), ("Fields, with a sample", fields)):
        more = [f"and {len(lines) - _MOST_SHOWN:,} more"] if len(lines) > _MOST_SHOWN else []
        text += f"\n\n{title}:{_indented([*lines[:_MOST_SHOWN], *more], 2)}" if lines else ""
    paths = [path for path in journal.files if path in journal.used] or list(journal.files)
    loader = _LOADERS.get(suffix(paths[0]) if paths else "", _CSV_LOADER)
    recipe = _RECIPE.format(paths=", ".join(repr(str(path)) for path in paths[:4]), loader=loader)
    return f"{text}\n\nTo make the table yourself, fill in the names in capitals:\n\n{recipe}"


def _indented(lines: list[str], spaces: int) -> str:
    return "".join(f"\n{' ' * spaces}{printable(line)}" for line in lines)
