"""The items that the rows of a table are about."""

import numpy as np
import pandas as pd

from false_progress.arithmetic import Ints
from false_progress.errors import InputError
from false_progress.leaderboard.snapshot import prompt_key
from false_progress.limits import check_size
from false_progress.readers.tables.table import Table

Labels = tuple[Ints, list[str]]


def required_labels(table: Table, column: int, role: str) -> Labels:
    codes, names = table.labels(column)
    if "" in names:
        place = table.place(int((codes == names.index("")).argmax()), column)
        raise InputError(
            f"{place}: the {role} is empty. Fill it in, or choose another column with "
            f"--{role}-column or --ignore-column."
        )
    return codes, names


def items_of(table: Table, roles: dict[str, int], task: str) -> tuple[pd.DataFrame, Ints]:
    """The distinct items, and each row's. `task` serves where there is no task column."""

    def constant(text: str) -> Labels:
        return np.zeros(len(table), np.int32), [text]

    fields = {"task": constant(task), "category": constant(""), "key": constant("")}
    if "task" in roles:
        fields["task"] = required_labels(table, roles["task"], "task")
    if "category" in roles:
        fields["category"] = table.labels(roles["category"])
    if "prompt" in roles:
        codes, prompts = table.texts(roles["prompt"])
        fields["key"] = codes, [prompt_key(text) if text.strip() else "" for text in prompts]
    if "item" not in roles:
        check_size(1, len(table))
        fields["item"] = np.arange(len(table)), [str(row + 1) for row in range(len(table))]
    else:
        fields["item"] = required_labels(table, roles["item"], "item")
        if roles["item"] == roles.get("prompt") and any(" " in text for text in fields["item"][1]):
            fields["item"] = fields["key"][0], [key[:16] for key in fields["key"][1]]

    item_of = combine(*(codes for codes, _ in fields.values()))
    example = np.empty(item_of.max() + 1, np.intp)  # Any one row of each item.
    example[item_of] = np.arange(len(table))
    columns = {
        field: pd.array(names, dtype="str").take(codes[example])
        for field, (codes, names) in fields.items()
    }
    return pd.DataFrame(columns), item_of


def combine(*codes: Ints) -> Ints:
    """One code for each distinct combination of codes."""
    combined = np.zeros(len(codes[0]), np.int64)
    for more in codes:
        if top := int(more.max(initial=0)):
            combined = pd.factorize(combined * (top + 1) + more, size_hint=top)[0]
    return combined
