"""The `table` format, in one pass: cells, then roles, then scores."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import prompt_key
from false_progress.errors import ChoiceError, InputError, NoScoresError, Private
from false_progress.plumbing import limits
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import key_of, listed, quoted
from false_progress.readers.options import each
from false_progress.readers.raw import ITEM_FIELDS, Part, RawScores
from false_progress.readers.tables import file_models, folders, headings, loaders, long, totals
from false_progress.readers.tables.averages import check_averages
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.file_tasks import name_tasks
from false_progress.readers.tables.layout import find_roles
from false_progress.readers.tables.named_columns import path_columns, with_named
from false_progress.readers.tables.roles import Roles, by_heading
from false_progress.readers.tables.table import Table, check_cells, combine, join
from false_progress.readers.tables.tidy import ratios

_SUFFIXES = (*loaders.JSON_SUFFIXES, ".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xlsm")
_LAYOUTS = {
    "long": "long, a row for each score",
    "wide": "wide, a column for each model",
    "turned": "wide, a row for each model and a column for each item",
}


def recognises(path: Path, head: str) -> bool:
    return sources.suffix(path) in _SUFFIXES


@dataclass(frozen=True)
class TableReader:
    model: str | None = None
    """The name of the one model that all the tables are for, if they are."""
    known: frozenset[str] = frozenset()
    """Ids that are items, and so no totals."""
    loaded: dict[object, Table] = field(default_factory=dict)
    """Tables that need not be parsed again."""

    def read(self, files: list[Path], journal: Journal) -> RawScores:
        tables, faults, options = {}, {}, journal.options
        for file in files:
            try:
                tables[file] = with_named(self._load(file, journal), path_columns(file), options)
            except InputError as error:
                if not (isinstance(error, NoScoresError) or folders.is_settings(file)):
                    raise
                faults[file] = error
        kept = folders.results_among(tables, options)
        if not kept:
            raise next(iter(faults.values()))
        for file in sorted(set(files) - set(kept)):
            is_damaged = file in faults and not isinstance(faults[file], NoScoresError)
            if is_damaged and any(file.name == other.name for other in kept):
                raise faults[file]  # Whatever their name, such files hold results.
            journal.files[file] = "left out"
            journal.leave_out("files without item scores", file, "holds no item scores")
        own = _sampled([tables[file] for file in kept], journal)
        journal.usual.update(*map(ratios, own))  # A weak model's counts may look like scores.
        common = frozenset.intersection(*(frozenset(table.names) for table in own))
        is_alone = len(kept) == 1 and self.model is None
        found = [find_roles(table, journal, None if is_alone else common) for table in own]
        journal.files |= {file: roles.describe() for file, roles in zip(kept, found, strict=True)}
        names = file_models.file_names(kept, journal)
        return self._raw_scores(found, [self.model or name for name in names], kept)

    def read_frame(self, frame: pd.DataFrame, journal: Journal) -> RawScores:
        (table,) = _sampled([with_named(self._load(frame, journal), {}, journal.options)], journal)
        roles = find_roles(table, journal, frozenset(table.names) if self.model else None)
        if roles.layout == "long" and not ("model" in roles.of or self.model):
            cause = "DataFrame: no column is clearly the model."
            raise ChoiceError(cause, tries=roles.others("model"))
        return self._raw_scores([roles], [table.source], [Path()])

    def _load(self, source: Path | pd.DataFrame, journal: Journal) -> Table:
        options = journal.options
        key = (source, options.sheet, options.encoding) if isinstance(source, Path) else None
        if key not in self.loaded:
            self.loaded[key] = load(source, journal)
        return self.loaded[key]

    def _raw_scores(self, found: list[Roles], models: list[str], files: list[Path]) -> RawScores:
        first, options, journal = found[0], found[0].options, found[0].journal
        names = sorted({name for roles in found for name in roles.scores.values()})
        for roles in found:  # Files that differ in content must not differ in what their score is.
            if len(names) > 1 and roles.layout == "long" and set(names) <= set(roles.table.names):
                raise long.which_score(roles, names)
        are_errors = all(headings.LOWER_IS_BETTER.search(headings.words(name)) for name in names)
        if are_errors and first.layout != "turned":
            headings.check_direction(names[0], first.table.source, options, first.others("score"))
        are_long = all(roles.layout == "long" for roles in found)
        if are_long and not options.item_column:
            long.prefer_shared_ids(found)
        dates: dict[str, set[str]] = defaultdict(set)
        parts = [_scores(r, m, dates, self.known) for r, m in zip(found, models, strict=True)]
        if not self.known:
            check_averages(first, parts)
        if are_long and not any("model" in roles.of for roles in found):
            journal.choose("models", "named after their files or folders")
            parts = file_models.name_models(files, parts, journal)
        parts = name_tasks(files, parts, journal)
        _check_models(found, parts)
        is_steady = all(len(texts) < 2 for texts in dates.values())
        days = {model: text for model, texts in dates.items() if is_steady for text in texts}
        straying = next((r for r, part in zip(found, parts, strict=True) if part.stray), first)
        return RawScores(parts, dates=days, others=straying.others)


def load(source: Path | pd.DataFrame, journal: Journal) -> Table:
    """Join a table's batches, and stop as soon as they pass a limit."""
    held, rows, checked = [], 0, limits.MAX_ITEMS
    for piece in loaders.pieces(source, journal):
        held.append(piece)
        rows += len(piece)
        check_cells(piece.source, rows, len(piece.names))
        if rows > checked:
            _check_items(join(held), journal)
            checked = 2 * rows
    if not rows:
        name = source if isinstance(source, Path) else "DataFrame"
        raise NoScoresError(f"{name}: there are no rows of scores in it.")
    return join(held)


def _check_items(table: Table, journal: Journal) -> None:
    """Count the items of the first model only, since an id may merely number the rows."""
    of = by_heading(table, journal.options)[0]
    if "model" in of:
        table = table.keep(table.codes(of["model"])[0] == 0)
    item = of.get("item", of.get("prompt", 0))
    items = combine(len(table), table.codes(item)[0], table.codes(of.get("task", item))[0])
    if items.max() >= limits.MAX_ITEMS:
        raise InputError(f"{table.source} has too many items; the limit is {limits.MAX_ITEMS:,}.")


def _sampled(tables: list[Table], journal: Journal) -> list[Table]:
    """For a sample, the rows of one item in twenty: the same items in every table."""
    sample = []
    for table in tables if journal.sample else ():
        of = by_heading(table, journal.options)[0]
        column = of.get("item", of.get("prompt"))
        if column is not None:
            codes, texts = table.texts(column)
            is_drawn = pd.util.hash_array(np.array(texts, object), categorize=False) % 20 == 0
            sample += [table.keep(is_drawn[codes])] if is_drawn.sum() > 10 else []
    if len(sample) < len(tables):
        journal.sample = None
    return sample if journal.sample else tables


def _scores(roles: Roles, model: str, dates: dict[str, set[str]], known: frozenset[str]) -> Part:
    """The scores of one table, less its totals. The task is empty if it has no column."""
    table, journal, scale = roles.table, roles.journal, roles.options.scale
    of, names = {role: column.at for role, column in roles.of.items()}, list(roles.scores.values())
    commonest, count = Counter(names).most_common(1)[0]
    if count > 1:
        name = Private(quoted(commonest))
        raise InputError(f"{table.source}: {count} columns are for ", name, ". Rename them.")
    columns, values = list(roles.scores), np.empty((len(names), len(table)))
    for line, column in zip(values, columns, strict=True):
        line[:] = column.numbers(lambda: roles.others("score"))
    if "maximum" in of:
        with np.errstate(all="ignore"):
            values /= roles.of["maximum"].numbers()
    part = _part(table, of, roles.layout, names, model, values)
    models, items = totals.real_models_and_items(roles, part, known)
    if not (models.all() and items.all()):
        kept = np.broadcast_to(models[part.model_of] & items[part.item_of], values.shape)
        lines, rows = np.flatnonzero(kept.any(axis=1)), np.asarray(kept.any(axis=0))
        table, values = table.keep(rows), values[lines][:, rows]
        columns, names = [columns[at] for at in lines], [names[at] for at in lines]
        part = _part(table, of, roles.layout, names, model, values)

    for role in ("model", "task", "item"):
        if role in of:
            table.require(of[role], role)
    ids = None if of.get("item") == of.get("prompt") else of.get("item")
    strays = (
        Column(table, c.at, scale).stray(v, ids) for c, v in zip(columns, values, strict=True)
    )
    part = replace(part, stray=next(filter(None, strays), ""))
    if "date" in of and roles.layout != "wide":
        codes, texts = table.texts(of["date"])
        for pair in pd.unique(part.model_of.ravel().astype(int) * len(texts) + codes):
            text = texts[pair % len(texts)].strip()
            if table.unit.startswith("row"):  # A date cell, as Python prints it.
                text = re.sub(r"^([\d-]{10}) (?=\d)", r"\1T", text.removesuffix(" 00:00:00"))
            dates[part.models[pair // len(texts)]] |= {text} - {""}

    journal.choose("layout", _LAYOUTS[roles.layout])
    journal.choose("columns", roles.describe())
    if unused := [c.name for c in roles.free if not (c in roles.scores or c.is_index)]:
        journal.note(f"Columns not used: {listed(unused, 20)}.")
    return part


def _part(
    table: Table, of: dict[str, int], layout: str, names: list[str], model: str, values: Floats
) -> Part:
    """`values` is columns × rows, and `names` says what each column is for."""
    lines, zeros = np.arange(len(names))[:, None], np.zeros(len(table), np.int32)
    model_of, models = table.labels(of["model"]) if "model" in of else (zeros, [model])
    if layout == "turned":
        items = pd.DataFrame({"task": "", "item": names, "category": "", "key": ""})
        return Part(models, items, model_of[None, :], lines, values)

    fields = {key: table.labels(of[key]) if key in of else (zeros, [""]) for key in ITEM_FIELDS}
    if "prompt" in of:
        codes, prompts = table.texts(of["prompt"])
        fields["key"] = codes, list(map(key_of, prompts))
    if "item" not in of:
        fields["item"] = np.arange(len(table)), [str(row + 1) for row in range(len(table))]
    elif of["item"] == of.get("prompt") and any(" " in text for text in fields["item"][1]):
        fields["item"] = codes, [prompt_key(text)[:16] for text in prompts]
    item_of = combine(len(table), *(codes for codes, _ in fields.values()))
    example = np.empty(item_of.max() + 1, np.intp)  # Any one row of each item.
    example[item_of] = np.arange(len(table))
    items = pd.DataFrame(
        {key: pd.array(texts, "str").take(codes[example]) for key, (codes, texts) in fields.items()}
    )
    if layout == "wide":
        return Part(names, items, lines, item_of[None, :], values)
    return Part(models, items, model_of[None, :], item_of[None, :], values)


def _check_models(found: list[Roles], parts: list[Part]) -> None:
    """The same columns in several files may be measures of each file's model."""
    guessed = [
        (roles, part)
        for roles, part in zip(found, parts, strict=True)
        if roles.layout == "wide" or ("model" in roles.of and roles.of["model"].is_index)
    ]
    shapes = {(frozenset(part.models), frozenset(part.items["item"])) for _, part in guessed}
    if len(guessed) < 2 or len(shapes) > 1:
        return
    first, names = guessed[0][0], guessed[0][1].models
    if not first.options.models and headings.likeness(names) < 1:
        tasks = each("task_column", [first.of["model"].name] if "model" in first.of else [])
        others = sorted({model for part in parts for model in part.models} - set(names))
        tries = [{"models": others or names}, *tasks, *each("score_column", names)]
        text = f"{listed(names)} were read as models, but each file may be one model's."
        first.journal.doubt(text, tries=tries)
