"""Read a table as long (a row for each score) or wide (a column for each model, or each item)."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from false_progress.arithmetic import Floats
from false_progress.errors import InputError
from false_progress.readers.found import Part, Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions, first_offered
from false_progress.readers.tables import cells
from false_progress.readers.tables.columns import assign_roles, is_index, is_reserved, model_name
from false_progress.readers.tables.items import combine, items_of, required_labels
from false_progress.readers.tables.table import Table

_NOT_SCORES = " If the column holds no scores, use --ignore-column or --item-column."


@dataclass
class _Sheet:
    """A table on its way to being understood."""

    table: Table
    roles: dict[str, int]
    free: list[int]
    """The columns that have no role yet."""
    scale: Scale
    journal: Journal

    def give(self, role: str, column: int) -> None:
        self.roles[role] = column
        if column in self.free:
            self.free.remove(column)

    def names(self, columns: list[int]) -> str:
        return listed(self.table.names[column] for column in columns)

    def score_columns(self) -> list[int]:
        return [
            column
            for column in self.free
            if not is_reserved(self.table.names[column])
            and cells.holds_scores(self.table, column, self.scale)
        ]

    def ask(self, role: str) -> InputError:
        return InputError(
            f"{self.table.source}: no column is clearly the {role}. Name it with --{role}-column; "
            f"the columns are {listed(self.table.names, 20)}."
        )


def read_layout(
    table: Table, options: ReadOptions, journal: Journal, model: str | None, *, alone: bool
) -> Part:
    """The scores of a table, whose task is empty if it has no column for one.

    `model` names the model of a table that has scores but no model column. A table that
    is read `alone` has to hold several models.
    """
    if not len(table):
        raise InputError(f"{table.source}: there are no rows of scores in it.")
    roles, free = assign_roles(table, options)
    sheet = _Sheet(table, roles, free, Scale.of(options), journal)
    _select_rows(sheet, options)
    if options.models_by_folder:
        roles.pop("model", None)
    for role in ("task", "category"):
        if role in roles and not any(sheet.table.labels(roles[role])[1]):
            free.append(roles.pop(role))
    if (
        alone
        and "score" in roles
        and not ("model" in roles or options.score_column or options.metric)
    ):
        _doubt_score_column(sheet)
    if "task" not in roles and "category" in roles:
        sheet.give("task", roles.pop("category"))
    if "score" in roles or ("model" in roles and {"item", "prompt"} & set(roles)):
        layout, part = "long, a row for each score", _read_long(sheet, model)
    elif "model" in roles:
        layout, part = "wide, a row for each model and a column for each item", _read_turned(sheet)
    else:
        layout, part = "wide, a column for each model", _read_wide(sheet)
    journal.choose("layout", layout)
    shown = (f"{role} {quoted(table.names[column] or 'index')}" for role, column in roles.items())
    journal.choose("columns", ", ".join(shown) or "models only")
    if unused := [column for column in sheet.free if not is_index(table.names[column])]:
        journal.note(f"Columns not used: {sheet.names(unused)}.")
    return part


def _doubt_score_column(sheet: _Sheet) -> None:
    """Beside the columns of several models, one called `correct` or `grade` is about the item."""
    if "item" in sheet.roles and len(sheet.score_columns()) > 1 and _is_key(sheet, "task", "item"):
        sheet.free.append(sheet.roles.pop("score"))


def _select_rows(sheet: _Sheet, options: ReadOptions) -> None:
    """Keep one metric and one filter, where a column holds several."""
    for role, wanted in (("metric", options.metric), ("filter", options.filter)):
        table = sheet.table
        if role not in sheet.roles:
            if wanted and not (role == "metric" and first_offered(wanted, table.names)):
                raise InputError(f"{table.source}: there is no column for --{role} to choose from.")
            continue
        codes, names = table.labels(sheet.roles[role])
        chosen = first_offered(wanted, names) if wanted else names[0] if len(names) == 1 else None
        if chosen is None:
            heading = quoted(table.names[sheet.roles[role]])
            raise InputError(
                f"{table.source}: column {heading} holds {listed(names)}. Choose one with "
                f"--{role}, or use them all with --ignore-column {heading}."
            )
        sheet.table = table.keep(codes == names.index(chosen))
        sheet.journal.choose(role, f"{chosen} ({f'--{role}' if wanted else 'the only one'})")
        sheet.journal.count(f"rows of another {role}, left out", len(table) - len(sheet.table))


def _read_long(sheet: _Sheet, model: str | None) -> Part:
    table, roles = sheet.table, sheet.roles
    if "model" in roles:
        model_of, models = required_labels(table, roles["model"], "model")
    elif model is None:
        raise sheet.ask("model")
    else:
        model_of, models = np.zeros(len(table), np.int32), [model]
        sheet.journal.choose("models", "named after their files or folders")
    if "score" not in roles:
        if len(candidates := sheet.score_columns()) != 1:
            raise sheet.ask("score")
        sheet.give("score", candidates[0])
    if "item" not in roles:
        if "prompt" in roles:
            sheet.give("item", roles["prompt"])
        elif "task" in roles and ("repeat" in roles or _is_key(sheet, "model", "task")):
            _take_tasks_for_items(sheet)
        elif "model" not in roles and (index := _index_column(sheet)) is not None:
            sheet.give("item", index)
        else:
            raise sheet.ask("item")
    items, item_of = items_of(table, roles, "")
    if not _is_key(sheet, "model", "task", "item", "repeat"):
        _warn_of_repeats(sheet)
    return Part(models, items, model_of, item_of, cells.scores(table, roles["score"], sheet.scale))


def _read_wide(sheet: _Sheet) -> Part:
    table, roles = sheet.table, sheet.roles
    columns = sheet.score_columns()
    if "item" not in roles:
        _find_wide_items(sheet, columns)
    models = [model_name(table.names[column]) for column in columns]
    values = _block(sheet, columns, models, "model")
    items, item_of = items_of(table, roles, "")
    if "item" in roles and not _is_key(sheet, "task", "item", "repeat"):
        _warn_of_repeats(sheet)
    return Part(models, items, np.arange(len(models))[:, None], item_of[None, :], values)


def _find_wide_items(sheet: _Sheet, score_columns: list[int]) -> None:
    table, roles = sheet.table, sheet.roles
    first_is_text = 0 in sheet.free and 0 not in score_columns and table.names[0]
    if "prompt" in roles:
        sheet.give("item", roles["prompt"])
    elif first_is_text and len(table.labels(0)[1]) == len(table):
        sheet.give("item", 0)
    elif "task" in roles and len(table) > 1 and _is_key(sheet, "task"):
        _take_tasks_for_items(sheet)
    elif (index := _index_column(sheet)) is not None:
        sheet.give("item", index)
    else:
        sheet.journal.note("No column holds item ids, so each row is an item (see --item-column).")


def _read_turned(sheet: _Sheet) -> Part:
    table = sheet.table
    columns = sheet.score_columns()
    if "task" in sheet.roles or len(columns) < 2:
        raise sheet.ask("item")
    ids = [table.names[column] for column in columns]
    values = _block(sheet, columns, ids, "item")
    model_of, models = required_labels(table, sheet.roles["model"], "model")
    sheet.journal.warn(
        f"{table.source} has a row for each model, so each other column was read as one item. "
        "If they hold averages over tasks, the results mean nothing: give item scores."
    )
    items = pd.DataFrame({"task": "", "item": ids, "category": "", "key": ""})
    return Part(models, items, model_of[None, :], np.arange(len(ids))[:, None], values)


def _block(sheet: _Sheet, columns: list[int], names: list[str], kind: str) -> Floats:
    """Columns × rows of scores."""
    table = sheet.table
    if not columns:
        raise sheet.ask("score")
    if (repeated := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(
            f"{table.source}: {repeated[1]} columns are for the {kind} {quoted(repeated[0])}. "
            "Give each its own heading."
        )
    values = np.empty((len(columns), len(table)))
    for row, column in enumerate(columns):
        values[row] = cells.scores(table, column, sheet.scale, _NOT_SCORES)
    sheet.free = sorted(set(sheet.free) - set(columns))
    for column in sheet.free:
        heading = table.names[column]
        if not is_reserved(heading):
            sheet.journal.warn(f"Column {quoted(heading)} holds no scores, so it is no {kind}.")
        elif is_index(heading) and column < columns[0]:
            continue
        elif cells.holds_scores(table, column, sheet.scale):
            if not heading:
                raise InputError(f"{table.source}: column {column + 1} has scores but no heading.")
            sheet.journal.warn(
                f"Column {quoted(heading)} has numbers, but by its heading it is no {kind}, so it "
                "is left out. If it is one, rename it."
            )
    return values


def _index_column(sheet: _Sheet) -> int | None:
    """The last column without a heading that has a label in every row."""
    indexes = [column for column in sheet.free if is_index(sheet.table.names[column])]
    return next((c for c in reversed(indexes) if "" not in sheet.table.labels(c)[1]), None)


def _is_key(sheet: _Sheet, *roles: str) -> bool:
    """Whether no two rows agree in all of these roles."""
    codes = [sheet.table.labels(sheet.roles[role])[0] for role in roles if role in sheet.roles]
    combined = np.sort(combine(np.zeros_like(codes[0]), *codes[:-1]) * len(sheet.table) + codes[-1])
    return bool((combined[1:] != combined[:-1]).all())


def _take_tasks_for_items(sheet: _Sheet) -> None:
    """Agent benchmarks call each item a task."""
    sheet.give("item", sheet.roles.pop("task"))
    if "category" in sheet.roles:
        sheet.give("task", sheet.roles.pop("category"))
    sheet.journal.warn(
        f"{sheet.table.source} has no item column, so each value of "
        f"{sheet.names([sheet.roles['item']])} was read as one item. If its scores are averages "
        "over many items, the results mean nothing: give item scores (see --item-column)."
    )


def _warn_of_repeats(sheet: _Sheet) -> None:
    sheet.journal.warn(
        f"{sheet.table.source} scores some items more than once for a model, and these scores were "
        "averaged. If they belong to different items or models, name the column that tells them "
        "apart with --task-column, --item-column or --model-column."
    )
