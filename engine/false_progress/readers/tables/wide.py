"""Wide tables: a column for each model or, turned on their side, for each item."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from false_progress.arithmetic import Floats
from false_progress.errors import InputError
from false_progress.readers.found import Part
from false_progress.readers.names import quoted
from false_progress.readers.tables import cells
from false_progress.readers.tables.columns import is_index, is_reserved, model_name
from false_progress.readers.tables.items import items_of, required_labels
from false_progress.readers.tables.survey import Survey

_NOT_SCORES = " If the column holds no scores, use --ignore-column or --item-column."


def read_wide(survey: Survey) -> Part:
    table, roles = survey.table, survey.roles
    columns = survey.score_columns()
    if columns[:1] == [0] and len(columns) > 1 and _holds_ids(survey, 0):
        survey.table = table = replace(table, index=table.index | {columns.pop(0)})
    if "item" not in roles:
        _find_wide_items(survey, columns)
        if len(columns) > len(table):
            survey.journal.warn(
                f"{table.source} was read with a model in each column, which gives more models "
                "than items. If the rows are the models, name their column with --model-column."
            )
    models = [model_name(table.names[column]) for column in columns]
    values = _block(survey, columns, models, "model")
    items, item_of = items_of(table, roles, "")
    if "item" in roles and not survey.is_key("task", "item", "repeat"):
        survey.warn_of_repeats()
    return Part(models, items, np.arange(len(models))[:, None], item_of[None, :], values)


def _holds_ids(survey: Survey, column: int) -> bool:
    """Whether a column counts the rows, or else has distinct whole numbers that are no scores."""
    texts = survey.table.texts(column)[1]
    if not (
        len(texts) == len(survey.table) > 2 and all(re.fullmatch("[0-9]{1,18}", t) for t in texts)
    ):
        return False
    ids = np.array(list(map(int, texts)))
    cannot_be_scores = "item" not in survey.roles and survey.scale.high == 1
    return cannot_be_scores or bool((np.diff(ids) == 1).all())


def _find_wide_items(survey: Survey, score_columns: list[int]) -> None:
    table, roles = survey.table, survey.roles
    first_is_text = (
        0 in survey.free and 0 not in score_columns and table.names[0] and not table.index
    )
    if "prompt" in roles:
        survey.give("item", roles["prompt"])
    elif first_is_text and len(table.labels(0)[1]) == len(table):
        survey.give("item", 0)
    elif "task" in roles and len(table) > 1 and survey.is_key("task"):
        survey.take_tasks_for_items()
    elif (index := survey.index_column()) is not None:
        survey.give("item", index)
    else:
        survey.journal.note("No column holds item ids, so each row is an item (see --item-column).")


def read_turned(survey: Survey) -> Part:
    table = survey.table
    columns = survey.score_columns()
    if "task" in survey.roles or len(columns) < 2:
        raise survey.ask("item")
    ids = [table.names[column] for column in columns]
    values = _block(survey, columns, ids, "item")
    model_of, models = required_labels(table, survey.roles["model"], "model")
    survey.journal.warn(
        f"{table.source} has a row for each model, so each other column was read as one item. "
        "If they hold averages over tasks, the results mean nothing: give item scores."
    )
    items = pd.DataFrame({"task": "", "item": ids, "category": "", "key": ""})
    return Part(models, items, model_of[None, :], np.arange(len(ids))[:, None], values)


def _block(survey: Survey, columns: list[int], names: list[str], kind: str) -> Floats:
    """Columns × rows of scores."""
    table = survey.table
    if not columns:
        raise survey.ask("score")
    if (repeated := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(
            f"{table.source}: {repeated[1]} columns are for the {kind} {quoted(repeated[0])}. "
            "Give each its own heading."
        )
    values = np.empty((len(columns), len(table)))
    for row, column in enumerate(columns):
        values[row] = cells.scores(table, column, survey.scale, _NOT_SCORES)
    survey.free = sorted(set(survey.free) - set(columns))
    for column in survey.free:
        heading = table.names[column]
        if column in table.index or (is_index(heading) and column < columns[0]):
            continue
        if not is_reserved(heading):
            survey.journal.warn(
                f"Column {quoted(heading)} holds no scores, so it is left out. If it names items "
                "or tasks, use --item-column or --task-column."
            )
        elif cells.holds_scores(table, column, survey.scale):
            if not heading:
                raise InputError(f"{table.source}: column {column + 1} has scores but no heading.")
            survey.journal.warn(
                f"Column {quoted(heading)} has numbers, but by its heading it is no {kind}, so it "
                "is left out. If it is one, rename it."
            )
    return values
