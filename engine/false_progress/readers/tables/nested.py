"""From nested data to cells, whether it comes from JSON, JSON Lines, Parquet or a DataFrame.

An object is either a record, whose keys are fields, or a map, whose keys are data. The fields of
inner records become columns with dotted paths. The keys of maps become the columns `key1`, `key2`
and so on. A record that holds the scores in a list or a map gives a row for each of them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from false_progress.errors import ChoiceError, InputError, NoScoresError
from false_progress.readers import json_files
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import get
from false_progress.readers.names import clean, listed, quoted
from false_progress.readers.options import ReadOptions, Scale, each
from false_progress.readers.tables import headings
from false_progress.readers.tables.cells import parse
from false_progress.readers.tables.grid import pieces_of_rows
from false_progress.readers.tables.headings import DATE, count_known, leaf, plain, role_of, words
from false_progress.readers.tables.table import Table, cell_text, check_cells, text_array

Record = dict[str, Any]

_KEY = "\0key"  # No field is called so.
_DEEPEST_LOOK = 4
_BARE = ("scores", "results", "metrics")  # Their fields need no path.
_HOLDERS = {*_BARE, "responses", "samples", "records", "rows", "data", "items", "details"}
_SETTINGS = ("config", "meta", "metadata")
_NOT_DATA = {*_HOLDERS, *_SETTINGS, "summary", "info"}
_SHARED = ("model", "modelname", "task", "category")  # Stated once, at the top of a file.


def pieces_of_file(path: Path, journal: Journal) -> Iterator[Table]:
    source = str(path)
    values = json_files.stream(path, journal)
    first = list(islice(values, 2))
    rows: Iterator[tuple[int, Any]] = chain(first, values)
    unit = "record" if len(first) < 2 or first[0][0] == first[1][0] else "line"
    if len(first) == 1 and isinstance(first[0][1], dict):
        found = _Walk(source, journal).document(first[0][1])
        return _pieces(enumerate(found, 1), source, unit)
    if unit == "record":
        rows = enumerate((value for _, value in rows), 1)
    if first and isinstance(first[0][1], list):
        cells = ((at, list(map(cell_text, get(list, row)))) for at, row in rows)
        return pieces_of_rows(cells, source, "record", journal)
    return pieces_of_records(rows, source, unit, journal)


def pieces_of_records(
    records: Iterable[tuple[int, Any]], source: str, unit: str, journal: Journal
) -> Iterator[Table]:
    def rows() -> Iterator[tuple[int, Record]]:
        walk = _Walk(source, journal)
        for position, record in records:
            if type(record) is not dict:
                raise InputError(f"{source}, {unit} {position:,}: a row must be a JSON object.")
            if {dict, list}.isdisjoint(map(type, record.values())):
                yield position, record
            else:
                yield from ((position, row) for row in walk.record(record, {}))

    return _pieces(rows(), source, unit)


def _pieces(rows: Iterator[tuple[int, Record]], source: str, unit: str) -> Iterator[Table]:
    fields: dict[str, None] = {}
    while batch := list(islice(rows, 5_000)):
        positions, records = zip(*batch, strict=True)
        fields |= dict.fromkeys(chain.from_iterable(records))
        check_cells(source, len(batch), len(fields))
        cells = [pa.chunked_array([text_array([row.get(f) for row in records])]) for f in fields]
        keys = tuple(column for column, field in enumerate(fields) if field.startswith(_KEY))
        names = [clean(field.lstrip("\0")) for field in fields]
        yield Table(source, names, cells, np.array(positions), unit, False, frozenset(keys), keys)


def kind_of(value: Any) -> str:
    """`object`, `records` for a list of them, or else `cell`."""
    if type(value) is list and value and type(value[0]) is dict:
        return "records"
    return "object" if type(value) is dict else "cell"


def _flat(record: Record, path: str = "") -> Record:
    flat = {f"{path}{key}": value for key, value in record.items() if type(value) is not dict}
    for key, value in record.items():
        if type(value) is dict:
            bare = not path and plain(key) in _BARE and flat.keys().isdisjoint(value)
            flat |= _flat(value, "" if bare else f"{path}{key}.")
    return flat


def _parallel(record: Record) -> Record:
    """The lists in a record that run beside a list of item ids."""
    lists = {_singular(k): v for k, v in record.items() if type(v) is list and kind_of(v) == "cell"}
    ids = [cells for key, cells in lists.items() if role_of(key) == "item"]
    own = {role_of(key) for key in record if _singular(key) not in lists} if ids else set()
    if not ids or "item" in own or {"prompt", "score"} <= own:  # Then it is one item's row.
        return {}
    for inner in (get(dict, record, name) for name in _BARE):  # Such as a list for each model.
        if all(type(v) is list and len(v) == len(ids[0]) for v in inner.values()):
            lists |= {key: cells for key, cells in inner.items() if kind_of(cells) == "cell"}
    # A list of scores that has another length stays, to be refused.
    kept = {k: v for k, v in lists.items() if len(v) == len(ids[0]) or role_of(k) == "score"}
    return kept if len(kept) > 1 and len(ids[0]) > 1 else {}


def _singular(key: str) -> str:
    bare = key.replace("indices", "index").removesuffix("s")
    return bare if role_of(bare) else key


def _keyed(outer: Record, key: object) -> Record:
    return outer | {f"{_KEY}{sum(name.startswith(_KEY) for name in outer) + 1}": key}


@lru_cache(256)
def _roles(fields: tuple[str, ...], options: ReadOptions) -> frozenset[str]:
    """Which of a model, an item and a score these fields seem to hold."""
    found = {role_of(field) for field in fields} - {"score"}
    if "prompt" in found:
        found.add("item")
    wanted = {role: getattr(options, f"{role}_column") for role in ("model", "item", "score")}
    wanted["score"] = wanted["score"] or options.prediction_column
    for role, name in wanted.items():
        if name and plain(leaf(name)) in (plain(leaf(field)) for field in fields):
            found.add(role)
    if not wanted["score"] and any(headings.SCORE.search(words(field)) for field in fields):
        found.add("score")
    return frozenset(found & set(wanted))


@dataclass(frozen=True)
class _Walk:
    source: str
    journal: Journal
    depth: int = 0
    """How many levels ahead of the real walk this one looks."""

    def document(self, value: Record) -> Iterator[Record]:
        """The rows of a file that is one object."""
        if isinstance(value.get("columns"), list) and "data" in value:  # The `split` of pandas.
            names, data = ["", *map(cell_text, value["columns"])], get(list, value, "data")
            index = get(list, value, "index") or range(len(data))
            widths = {len(names), len(set(names)), *(len(get(list, row)) + 1 for row in data)}
            if len(index) != len(data) or len(widths) > 1:
                raise InputError(f"{self.source}: its columns, index and data do not fit together.")
            rows = ([label, *row] for label, row in zip(index, data, strict=True))
            return (dict(zip(names, row, strict=True)) for row in rows)
        if self._is_columns(value) or _parallel(value) or self._is_map(value):
            return self.rows(value, {})
        if holder := self._holder(value, {}, is_top=True):
            shared = self._shared(value)
            if kind_of(value[holder]) == "records":
                return self.rows(value[holder], shared)
            return (shared | row for row in self.document(value[holder]))
        if count_known(value, self.journal.options) > 2:
            return self.record(value, {})
        self.journal.fields |= {clean(key): quoted(cell) for key, cell in islice(value.items(), 50)}
        cause = "unknown format; the JSON is neither a table of item scores nor a harness's results"
        raise NoScoresError(f"{self.source}: {cause}.")

    def _shared(self, value: Record) -> Record:
        """The labels that a record states once for all its rows."""
        named = self.journal.options.model_column, self.journal.options.task_column
        keys = [k for k in value if k in named or plain(k) in _SHARED or DATE.search(words(k))]
        return {key: value[key] for key in keys if isinstance(value[key], str)}

    def rows(self, value: Any, outer: Record) -> Iterator[Record]:
        """The rows in any value, each with the fields and keys that it lies under."""
        kind = kind_of(value)
        if kind == "cell":
            yield outer | {"score": value}
        elif kind == "records":
            for record in value:
                if type(record) is not dict:
                    raise InputError(f"{self.source}: a row must be a JSON object.")
                yield from self.record(record, outer)
        elif self._is_columns(value):
            for row in zip(*value.values(), strict=True):
                yield outer | dict(zip(value, row, strict=True))
        elif not _parallel(value) and self._is_map(value):
            yield from self._map(value, outer)
        else:
            yield from self.record(value, outer)

    def record(self, value: Record, outer: Record) -> Iterator[Record]:
        if lists := _parallel(value):
            yield from self.rows(lists, outer | self._shared(value))
            return
        holder = self._holder(value, outer, is_top=False)
        if not holder:
            yield outer | _flat(value)
            return
        own = {key: cell for key, cell in value.items() if not isinstance(cell, dict | list)}
        own = {key: cell for key, cell in own.items() if "score" not in self._roles([key])}
        name = next((key for key in own if isinstance(own[key], str) and not role_of(key)), None)
        if name and not self._roles(own) and not outer:  # Its name, under an unusual heading.
            outer = _keyed(outer, own.pop(name))
        for row in self.rows(value[holder], outer):
            is_own_item = "item" in self._roles(row)
            yield {k: v for k, v in own.items() if not (is_own_item and role_of(k) == "item")} | row

    def _map(self, value: Record, outer: Record) -> Iterator[Record]:
        kind = Counter(kind_of(v) for v in value.values() if v is not None).most_common(1)[0][0]
        shared = {k: v for k, v in value.items() if isinstance(v, str) and plain(k) in _SHARED}
        entries = {k: v for k, v in value.items() if k not in shared and kind_of(v) == kind}
        empty = [key for key, cell in value.items() if cell in (None, []) and key not in entries]
        others = len(value) - len(shared) - len(entries) - len(empty)
        self.journal.count("fields beside the records, not read", others)
        outer, expand = outer | shared, self.rows
        cells = (cell for entry in entries.values() for cell in entry.values())
        if kind == "object" and all(kind_of(cell) == "cell" for cell in cells):
            inner = dict.fromkeys(chain.from_iterable(entries.values()))
            by_inner, by_outer = (self._known(keys) for keys in (inner, entries))
            is_columns = by_inner > 1 and all(map(self._is_columns, entries.values()))
            is_shared = len(inner) < sum(map(len, entries.values()))
            if not is_columns and (by_inner or is_shared):  # A matrix.
                expand = self.record
                if (by_inner, len(entries)) <= (by_outer, len(inner)):
                    check_cells(self.source, len(inner), len(entries))
                    entries = {k: {n: row.get(k) for n, row in entries.items()} for k in inner}
        for key, entry in entries.items():
            yield from expand(entry, _keyed(outer, key))
        yield from (_keyed(outer, key) for key in empty if kind == "object")

    def _roles(self, fields: Iterable[str]) -> frozenset[str]:
        return _roles(tuple(fields), self.journal.options)

    def _known(self, keys: Iterable[str]) -> int:
        """How many keys are usual fields. Among hundreds of ids, a few are so by chance."""
        few = list(islice(keys, 200))
        scores = sum(bool(headings.SCORE.match(words(key))) for key in few)
        return count_known(few, self.journal.options) + scores * (len(few) < 20)

    def _is_columns(self, value: Record) -> bool:
        """Whether an object is `{heading: [cells]}`, and not `{id: [attempts]}`."""
        if not value or any(type(c) is not list or kind_of(c) != "cell" for c in value.values()):
            return False
        sizes = set(map(len, value.values()))
        if len(sizes) > 1 and count_known(value, self.journal.options) > 1:
            raise ChoiceError(f"{self.source}: the lists {listed(value)} differ in length.")
        is_tall = min(sizes) >= len(value) or headings.likeness(list(value)) > 0
        return len(sizes) == 1 and bool(is_tall or self._known(value))

    def _is_map(self, value: Record) -> bool:
        """Whether most values are alike, under keys that are not the usual names of fields."""
        sample = {key: cell for key, cell in islice(value.items(), 50) if cell is not None}
        parts = {plain(key) for key, cell in sample.items() if isinstance(cell, dict | list)}
        if not sample or (len(value) < 20 and _NOT_DATA & parts):
            return False
        kind, size = Counter(map(kind_of, sample.values())).most_common(1)[0]
        alike = [cell for cell in sample.values() if kind_of(cell) == kind]
        if kind == "cell":
            size = sum(parse(cell_text(cell), Scale()) is not None for cell in alike)
            fields = [key for key in sample if plain(key) not in _SHARED]
            by_chance = size / 3 if size == len(fields) > 5 else size / 10
            return 2 * size > len(sample) and self._known(fields) < by_chance
        if len(value) < 2:
            return False
        first, *rest = (set(cell[0] if kind == "records" else cell) for cell in alike)
        overlap = any(2 * len(first & keys) >= min(len(first), len(keys)) for keys in rest)
        if kind == "records":
            overlap &= any(self._roles(first) == self._roles(keys) for keys in rest)
        return 2 * size > len(sample) and (overlap or not self._known(first.union(*rest)))

    def _holder(self, value: Record, outer: Record, *, is_top: bool) -> str | None:
        """The field in which a record keeps rows of scores, if it is not a row itself."""
        fields = {} if is_top else {k: v for k, v in _flat(value).items() if v is not None}
        own, wanted = self._roles(fields), self.journal.options.score_column or ""
        numbers = (k for k, v in fields.items() if isinstance(v, int | float))
        may_be_row = "item" in own and not wanted and not all(map(_is_no_score, numbers))
        merits, paths = {}, {}
        for key, inner in value.items() if self.depth < _DEEPEST_LOOK else ():
            is_usual = plain(key) in _HOLDERS
            kind = kind_of(inner)
            if kind == "cell" or not inner or (kind == "object" and key in _SETTINGS):
                continue
            if "score" in own and ("item" in own or (outer and not is_usual)):
                continue
            if kind == "object" and not is_top:  # Else its fields are columns with a path.
                has_records = is_usual and kind_of(next(iter(inner.values()))) != "cell"
                is_of_a_model = "model" in own or key == "responses"
                if "item" in own or not (is_of_a_model or has_records) or not self._is_map(inner):
                    continue
            ahead = _Walk(self.source, Journal(self.journal.options), self.depth + 1)
            row = next(ahead.rows(inner, {}), {})
            roles = self._roles(row) | {"item" for field in row if field.startswith(_KEY)}
            has_scores = "score" in roles or (is_usual and "item" in roles)
            if is_top or (has_scores and ("model" in roles or not may_be_row)):
                merits[key] = len(roles & {"item", "score"}), is_usual, len(inner)
                paths[key] = next((f"{key}.{f}" for f in row if "score" in self._roles([f])), key)
        best = [key for key, merit in merits.items() if merit == max(merits.values())]
        named = [key for key in merits if wanted.startswith(f"{key}.")]
        if len(best) > 1 and not named and merits[best[0]][0]:
            cause = f"{self.source}: the scores could be in any of {listed(best)}."
            raise ChoiceError(cause, tries=each("score_column", map(paths.get, best)))
        return next(iter(named or best), None)


def _is_no_score(field: str) -> bool:
    is_other = any(pattern.search(words(field)) for pattern in (headings.MEASURE, headings.ID))
    return is_other or (headings.is_reserved(field) and role_of(field) != "score")
