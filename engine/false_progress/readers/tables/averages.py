"""Tables that hold nothing but averages over tasks, which can pass for scores on items."""

import re

import numpy as np

from false_progress.core.arithmetic import Ints
from false_progress.plumbing import limits
from false_progress.readers.names import quoted
from false_progress.readers.options import each
from false_progress.readers.raw import Part
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.headings import ID, plain
from false_progress.readers.tables.roles import Roles

_ITEM_NAME = re.compile(r"(?i)(q|i|question|item|problem|sample|example|case|doc|id)?[\W_]*\d+")
_NUMBERED_TASK = re.compile(
    r"(?i)(task|subject|subset|dataset|benchmark|category|topic|scenario|domain)[\W_]*\d"
)
_LETTER_OR_FILE = re.compile(r".|.+\.[a-z]\w{1,3}")
_VAGUE = ("item", "itemname", "id", "idx", "row", "no", "nr", "number", "#")
_SIZE = re.compile(r"(n|num|total)(samples|examples|items|questions|docs)?|count|support")
_MOST_USUAL_TASKS = 500
_MOST_SETTINGS = 10
"""Up to so many rows of a task may be its averages under several prompts, shots or seeds."""


def check_averages(roles: Roles, parts: list[Part]) -> None:
    """Doubt graded scores on what nothing marks as items. `roles` are those of the first part."""
    item, options, source = roles.of.get("item"), roles.options, roles.table.source
    items = max((part.items for part in parts), key=len)
    if options.item_list or options.item_column or len(items) > limits.MAX_TASKS:
        return
    label = _row_names(roles, len(parts[0].items))
    names = label.labels if label else items["item"].tolist()
    are_tasks = roles.layout == "turned" or (label and label.role in ("task", "category"))
    values = np.concatenate([part.values[np.isfinite(part.values)] for part in parts])
    levels, sizes = np.unique(values, return_counts=True)
    is_graded = 2 * sizes[1:-1].sum() > len(values)
    is_graded |= len(levels) > 2 and _has_sizes(roles) and not (label and label.says(ID))
    is_fine = is_graded and len(levels) > min(11, len(values) / 2)
    is_headed = item and item.names_items and not are_tasks and not _is_setting(item, len(items))
    if is_headed and item and not (is_fine and _is_vague(roles, item, names, sizes)):
        return
    is_fine |= is_graded and bool((levels % 1).any())  # Rounded, or over a few items each.
    are_ids = all(map(_ITEM_NAME.fullmatch, names)) or _are_codes(names, bool(are_tasks))
    tasks = items["task"].nunique()
    is_few = len(items) <= _MOST_SETTINGS * tasks if tasks > 1 else len(items) < len(parts)
    is_few |= not item and tasks > 1 and any(map(roles.is_key, _settings(roles)))
    if is_fine and (not are_ids or (is_few and not is_headed and all(map(str.isdigit, names)))):
        tries = each("item_column", [item.name] if item and is_headed else [])
        text = "seems to hold averages over tasks, from which no result can be drawn: item scores "
        way = "go on" if tries else "give their ids a column called 'item_id'"
        text += f"are needed. Only if each score is a single item's, {way}."
        roles.journal.doubt(text, about=source, tries=tries)
    elif are_tasks and label is item:
        which = f"value of {quoted(label.name)}" if label else "other column"
        text = f"has no item column, so each {which} was read as one item. "
        roles.journal.warn(text, "If they are averages, the results mean nothing.", about=source)


def _row_names(roles: Roles, items: int) -> Column | None:
    """The column of item ids or, if those are mere numbers, another with a name for each."""
    item = roles.of.get("item")
    if roles.layout == "turned" or (item and not all(map(str.isdigit, item.labels[:50]))):
        return item
    columns = [roles.of["task"]] if "task" in roles.of else []
    columns += [
        c for c in roles.free if not (c.is_reserved or c.is_other_measure or c.content.kind)
    ]
    return next((column for column in columns if len(column.labels) == items > 1), item)


def _settings(roles: Roles) -> list[Column]:
    """The columns whose values recur, as languages or runs would in every task."""
    others = [column for column in roles.free if column not in roles.scores]
    others += [roles.of["repeat"]] if "repeat" in roles.of else []
    return [column for column in others if len(column.labels) <= min(50, len(roles.table) / 2)]


def _has_sizes(roles: Roles) -> bool:
    """Whether a column such as `n_samples` says that each score is over many."""
    sizes = [c for c in roles.free if _SIZE.fullmatch(plain(c.name)) and c.content.share == 1]
    return any(np.median(column.numbers()) > _MOST_SETTINGS for column in sizes)


def _is_setting(column: Column, items: int) -> bool:
    """Whether its prompts are a few names that recur in every task, such as `zero-shot`."""
    return column.role == "prompt" and len(column.labels) <= min(_MOST_SETTINGS, items / 2)


def _is_vague(roles: Roles, item: Column, names: list[str], sizes: Ints) -> bool:
    """Whether only a heading such as `id` speaks for items. `sizes` counts each score, in order."""
    prompt, task = roles.of.get("prompt"), roles.of.get("task")
    signs = (
        plain(item.name) not in _VAGUE,
        prompt and not _is_setting(prompt, len(names)),
        task and plain(task.name) == "task" and not _has_sizes(roles),
        min(sizes[0], sizes[-1]) > max(2, sizes.sum() / 10),  # Often all or nothing
        np.mean([name.count(" ") > 4 or "?" in name for name in names]) > 0.5,  # Sentences
        len(names) > _MOST_USUAL_TASKS,
    )
    return not any(signs)


def _are_codes(names: list[str], may_be_tasks: bool) -> bool:
    """Whether numbers tell the names apart, or they are letters or files. Tasks go by words."""
    if _NUMBERED_TASK.search(names[0]):
        return False
    stems, numbers = ({re.sub(kind, "", name) for name in names} for kind in (r"\d", r"\D"))
    if may_be_tasks:  # Some of those have numbers too, but in no long series.
        return 25 * len(stems) <= len(names)
    are_numbered = 2 * len(stems) <= len(names) or 2 * len(numbers - {""}) > len(names)
    return are_numbered or 2 * sum(map(bool, map(_LETTER_OR_FILE.fullmatch, names))) > len(names)
