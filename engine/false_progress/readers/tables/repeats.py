"""Rows of one table that score a model on an item again, and whether they are true repeats."""

import re

from false_progress.readers.names import are_ids, listed, quoted
from false_progress.readers.options import each
from false_progress.readers.tables.headings import MEASURE, SCORE
from false_progress.readers.tables.roles import Roles

_FAILURE = re.compile("err|exception|fail|status|retr[iy]")


def check_repeats(roles: Roles) -> None:
    """Scores that repeat are averaged, which is wrong if some column says how they differ."""
    journal, label = roles.journal, roles.of.get("item") or roles.of.get("model")
    if label is None or roles.is_key(label):
        return
    text = "scores some items more than once for a model, and these scores were averaged."
    if not roles.options.repeats:
        journal.warn(text, about=roles.table.source)
    prompt = roles.of.get("prompt", label)
    if roles.is_key(label, prompt):
        tries = each("ignore_columns", [(label.name,), (prompt.name,)])
        journal.doubt("Rows with one id but other prompts were taken for repeats.", tries=tries)
    free = [
        c for c in roles.free if not (c in roles.scores or c.is_index or c.says(MEASURE, SCORE))
    ]
    if roles.options.repeats:
        free = [column for column in free if not column.says(_FAILURE)]
    settings = [column for column in free if 2 * len(column.labels) <= len(roles.table)]
    groups = [[column] for column in settings if roles.is_key(label, column)]
    repeats = len(roles.table) / (roles.cells(label).max() + 1)
    few = [column for column in settings if 1 < len(column.labels) <= repeats]
    if not groups and roles.is_key(label, *few):  # As a year and an exam may, together.
        groups = [few]
    named = {role: [column.name] for role, column in roles.of.items()}
    models = named.get("model", ["file"] if roles.common else [])
    for group in groups:
        names = [column.name for column in group]
        tries = [{"ignore_columns": names}, {"model_column": "+".join(models + names)}]
        tries += [{"task_column": "+".join(named.get("task", []) + names)}]
        tries += each("repeats", ["last"] if group[0].says(_FAILURE) else [])
        journal.doubt(f"Rows that differ in {listed(names)} were taken for repeats.", tries=tries)
    for column in free if label is roles.of.get("prompt") else ():  # Images may share a question.
        if column not in settings and are_ids(column.labels) and roles.is_key(label, column):
            text = f"Rows that differ in {quoted(column.name)} were taken for repeats."
            tries = [{"item_column": column.name}, {"ignore_columns": [column.name]}]
            journal.doubt(text, tries=tries)
