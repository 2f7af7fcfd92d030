"""The `table` format, in one pass: cells, then roles, then scores."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import prompt_key
from false_progress.errors import InputError, Message, Option
from false_progress.plumbing import limits
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean, folder_names, listed, quoted
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import ITEM_FIELDS, ONE_TASK, Part, RawScores, Scale
from false_progress.readers.tables import cells, headings, loaders, totals
from false_progress.readers.tables.nested import NotATableError
from false_progress.readers.tables.roles import Roles, by_heading
from false_progress.readers.tables.table import Table, check_cells, combine, join

_SUFFIXES = (*loaders.JSON_SUFFIXES, ".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xlsm")
_LAYOUTS = {
    "long": "long, a row for each score",
    "wide": "wide, a column for each model",
    "turned": "wide, a row for each model and a column for each item",
}
_NOT_SCORES = Message(
    " If the column holds no scores, use ",
    Option("ignore_columns"),
    " or ",
    Option("item_column"),
    ".",
)


def recognises(path: Path, head: str) -> bool:
    return sources.suffix(path) in _SUFFIXES


def read(
    files: list[Path], options: ReadOptions, journal: Journal, model: str | None = None
) -> RawScores:
    """`model` names the one model that all the files are for, where they do not."""
    tables, faults = [], list[InputError]()
    for file in files:
        try:
            tables.append(load(loaders.pieces(file, options, journal), file, options))
        except NotATableError as error:
            journal.warn("holds no item scores, so it is left out.", about=file)
            files, faults = [other for other in files if other != file], [*faults, error]
    if not tables:
        raise faults[0]
    stems = [clean(sources.stem(file)) for file in files]
    by_folder = options.models_by_folder or len(set(stems)) < len(files)
    models = list(map(clean, folder_names(files).values())) if by_folder else stems
    common = frozenset.intersection(*(frozenset(table.names) for table in tables))
    is_alone = len(files) == 1 and model is None
    found = [Roles(table, options, journal, None if is_alone else common) for table in tables]
    return _raw_scores(found, [model] * len(files) if model else models, stems)


def read_frame(
    frame: pd.DataFrame, source: str, options: ReadOptions, journal: Journal, one_model: bool
) -> RawScores:
    table = load(loaders.pieces_of_frame(frame, source, options, journal), source, options)
    roles = Roles(table, options, journal, frozenset(table.names) if one_model else None)
    if roles.layout == "long" and "model" not in roles.of and not one_model:
        raise roles.ask("model")
    return _raw_scores([roles], [source], [ONE_TASK])


def load(pieces: Iterable[Table], source: object, options: ReadOptions) -> Table:
    """Join a table's batches, and stop as soon as they pass a limit."""
    held, rows, checked = [], 0, limits.MAX_ITEMS
    for piece in pieces:
        held.append(piece)
        check_cells(piece.source, rows := rows + len(piece), len(piece.names))
        if rows > checked:
            _check_items(join(held), options)
            checked = 2 * rows
    if not rows:
        raise InputError(f"{source}: there are no rows of scores in it.")
    return join(held)


def _check_items(table: Table, options: ReadOptions) -> None:
    """Count the items of the first model only, since an id may merely number the rows."""
    of = by_heading(table, options)[0]
    if "model" in of:
        table = table.keep(table.texts(of["model"])[0] == 0)
        if len(table) <= limits.MAX_ITEMS:
            return
    labels = [of[role] for role in ("item", "prompt") if role in of][:1] or [0]
    labels += [of["task"]] if "task" in of else []
    items = len(table)  # As in a bare matrix.
    if of or not cells.content(table, 0, Scale.of(options)).fits:
        items = int(combine(len(table), *(table.codes(c)[0] for c in labels)).max()) + 1
    if items > limits.MAX_ITEMS:
        raise InputError(
            f"{table.source} has at least {items:,} items; the limit is {limits.MAX_ITEMS:,}."
        )


def _raw_scores(found: list[Roles], models: list[str], stems: list[str]) -> RawScores:
    first, options, journal = found[0], found[0].options, found[0].journal
    names = sorted({name for roles in found for name in roles.scores.values()})
    for roles in found:  # Files that differ in content must not differ in what their score is.
        if len(names) > 1 and roles.layout == "long" and set(names) <= set(roles.table.names):
            raise roles.ask("score", f"the score could be any of {listed(names)}.")
    are_errors = all(headings.LOWER_IS_BETTER.search(headings.words(name)) for name in names)
    if are_errors and first.layout != "turned":
        advice = "If these are not the scores, see --score-column and --item-column."
        headings.check_direction(names[0], first.table.source, options, advice)
    if not options.item_column and all(r.layout == "long" for r in found):
        _prefer_shared_ids(found)
    dates: dict[str, set[str]] = defaultdict(set)
    parts = [_scores(roles, model, dates) for roles, model in zip(found, models, strict=True)]
    parts = _name_tasks(found, parts, stems, journal)
    is_steady = all(len(texts) < 2 for texts in dates.values())
    return RawScores(parts, dates={m: t for m, texts in dates.items() if is_steady for t in texts})


def _scores(roles: Roles, model: str, dates: dict[str, set[str]]) -> Part:
    """The scores of one table, less its totals. The task is empty if it has no column."""
    table, journal, scale = roles.table, roles.journal, Scale.of(roles.options)
    of, names = {role: column.at for role, column in roles.of.items()}, list(roles.scores.values())
    if (repeated := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(
            f"{table.source}: {repeated[1]} columns are for {quoted(repeated[0])}. Give each its "
            "own heading."
        )
    advice = " Or name other scores with --score-column." if "score" in of else _NOT_SCORES
    columns, values = [c.at for c in roles.scores], np.empty((len(names), len(table)))
    for line, column in zip(values, columns, strict=True):
        line[:] = cells.numbers(table, column, scale, advice)
    part = _part(table, of, roles.layout, names, model, values)
    models, items = totals.real_models_and_items(roles, part)
    if not (models.all() and items.all()):
        kept = np.broadcast_to(models[part.model_of] & items[part.item_of], values.shape)
        lines, rows = np.flatnonzero(kept.any(axis=1)), np.asarray(kept.any(axis=0))
        table, values = table.keep(rows), values[lines][:, rows]
        columns, names = [columns[at] for at in lines], [names[at] for at in lines]
        part = _part(table, of, roles.layout, names, model, values)

    for role in ("model", "task", "item"):
        if role in of:
            table.require(of[role], role, f", or use --{role}-column or --ignore-column")
    ids = None if roles.layout == "turned" else of.get("item")
    for line, column in zip(values, columns, strict=True):
        cells.check_range(table, column, line, scale, advice, ids)
    if "date" in of and roles.layout != "wide":
        codes, texts = table.texts(of["date"])
        for pair in pd.unique(part.model_of.ravel().astype(int) * len(texts) + codes):
            text = texts[pair % len(texts)].strip()
            if table.unit.startswith("row"):  # A date cell, as Python prints it.
                text = re.sub(r"^([\d-]{10}) (?=\d)", r"\1T", text.removesuffix(" 00:00:00"))
            dates[part.models[pair // len(texts)]] |= {text} - {""}

    journal.choose("layout", _LAYOUTS[roles.layout])
    shown = (f"{role} {quoted(column.name)}" for role, column in roles.of.items())
    journal.choose("columns", ", ".join(shown) or "models only")
    if unused := [c.name for c in roles.free if not (c in roles.scores or c.is_index)]:
        journal.note(f"Columns not used: {listed(unused, 20)}.")
    if roles.layout == "turned":
        journal.warn(
            "has a row for each model, so each other column was read as one item. If they hold "
            "averages over tasks, the results mean nothing: give item scores.",
            about=table.source,
        )
    elif roles.layout == "long" and "model" not in of:
        journal.choose("models", "named after their files or folders")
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
        fields["key"] = codes, [prompt_key(text) if text.strip() else "" for text in prompts]
    if "item" not in of:
        fields["item"] = np.arange(len(table)), [str(row + 1) for row in range(len(table))]
    elif of["item"] == of.get("prompt") and any(" " in text for text in fields["item"][1]):
        fields["item"] = fields["key"][0], [key[:16] for key in fields["key"][1]]
    item_of = pd.factorize(combine(len(table), *(codes for codes, _ in fields.values())))[0]
    example = np.empty(item_of.max() + 1, np.intp)  # Any one row of each item.
    example[item_of] = np.arange(len(table))
    items = pd.DataFrame(
        {key: pd.array(texts, "str").take(codes[example]) for key, (codes, texts) in fields.items()}
    )
    if layout == "wide":
        return Part(names, items, lines, item_of[None, :], values)
    return Part(models, items, model_of[None, :], item_of[None, :], values)


def _name_tasks(
    found: list[Roles], parts: list[Part], stems: list[str], journal: Journal
) -> list[Part]:
    """A table without tasks is one task: the same one, unless a model has several such tables."""
    unnamed = [position for position, roles in enumerate(found) if "task" not in roles.of]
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
    is_guess = all(
        r.layout == "wide" or ("model" in r.of and r.of["model"].is_index) for r in found
    )
    if len(parts) > 1 and is_guess and not found[0].options.models:
        shapes = {(frozenset(part.models), frozenset(part.items["item"])) for part in parts}
        if len(shapes) == 1 and headings.likeness(parts[0].models) < 1:
            journal.doubt(
                f"Every file has the same items under {listed(parts[0].models)}, which were read "
                "as the models. If they are, list them with --models. If each file is one model, "
                "name its scores with --score-column, or its tasks with --task-column."
            )
    return parts


def _prefer_shared_ids(found: list[Roles]) -> None:
    """Ids that only number each model's rows give one prompt, or one name, several ids."""
    offers = [roles.other_ids() for roles in found]
    for name in (name for name in offers[0] if all(name in offer for offer in offers)):
        frames = []
        for roles, offer in zip(found, offers, strict=True):
            columns = {"item": roles.of["item"], "other": offer[name], "task": roles.of.get("task")}
            labels = {key: roles.table.labels(c.at) for key, c in columns.items() if c}
            codes = combine(len(roles.table), *(codes for codes, _ in labels.values()))
            rows = np.unique(codes, return_index=True)[1]
            frames.append(
                pd.DataFrame({k: np.array(t, object)[c[rows]] for k, (c, t) in labels.items()})
            )
        pairs = pd.concat(frames).drop_duplicates()
        by_chance = 0 if "prompt" in found[0].of else 0.1
        if pairs.drop(columns="item").duplicated().mean() > by_chance:
            found[0].journal.note(
                f"Ids differ between models, so items were joined on {quoted(name)}."
            )
            for roles, offer in zip(found, offers, strict=True):
                roles.of["item"] = offer[name]
                roles.of.setdefault("prompt", offer[name])  # Its text must not show.
            return
