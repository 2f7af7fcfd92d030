"""Long tables: a row for each score."""

import numpy as np

from false_progress.readers.found import Part
from false_progress.readers.tables import cells
from false_progress.readers.tables.items import items_of, required_labels
from false_progress.readers.tables.survey import Survey


def read_long(survey: Survey, model: str | None) -> Part:
    table, roles = survey.table, survey.roles
    if "model" in roles:
        model_of, models = required_labels(table, roles["model"], "model")
    elif model is None:
        raise survey.ask("model")
    else:
        model_of, models = np.zeros(len(table), np.int32), [model]
        survey.journal.choose("models", "named after their files or folders")
    if "score" not in roles:
        if len(candidates := survey.score_columns()) != 1:
            raise survey.ask("score")
        survey.give("score", candidates[0])
    if "item" not in roles:
        if "prompt" in roles:
            survey.give("item", roles["prompt"])
        elif "task" in roles and ("repeat" in roles or survey.is_key("model", "task")):
            survey.take_tasks_for_items()
        elif "model" not in roles and (index := survey.index_column()) is not None:
            survey.give("item", index)
        else:
            raise survey.ask("item")
    items, item_of = items_of(table, roles, "")
    if not survey.is_key("model", "task", "item", "repeat"):
        survey.warn_of_repeats()
    return Part(models, items, model_of, item_of, cells.scores(table, roles["score"], survey.scale))
