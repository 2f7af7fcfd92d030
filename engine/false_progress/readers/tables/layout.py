"""Give a table's columns their roles: options first, then headings, then the cells."""

import re
from itertools import islice

from false_progress.readers.journal import Journal
from false_progress.readers.names import quoted
from false_progress.readers.tables import headings, long, tidy, wide
from false_progress.readers.tables.cells import Column, Content
from false_progress.readers.tables.headings import ID, MARK, SCORE, leaf, words
from false_progress.readers.tables.repeats import check_repeats
from false_progress.readers.tables.roles import Roles, by_heading
from false_progress.readers.tables.table import Table

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d.{0,30}|")


def find_roles(table: Table, journal: Journal, common: frozenset[str] | None) -> Roles:
    """`common` has the headings that all the files share; `None` if this is the only one."""
    options = journal.options
    for name, cells in islice(zip(table.names, table.columns, strict=True), 50):
        journal.fields.setdefault(name or "index", quoted(cells[0].as_py()))
    journal.count("columns ignored, as asked", len(options.ignore_columns or ()))
    named, free = by_heading(table, options)
    table, used = tidy.regular(table, named, free, journal)
    of = {role: Column(table, at, options.scale) for role, at in named.items()}
    rest = [Column(table, at, options.scale) for at in free if at not in used]
    roles = Roles(table, journal, options, of, rest, common)

    among = sorted(column.name for column in rest)  # An earlier choice holds among the same only.
    usual = [column for column in rest if f"{column.name} of {among}" in journal.usual]
    if usual and "score" not in of and ("metric" in of or not options.metric):
        roles.give("score", usual[0])
    _take_back_roles(roles)
    _find_dates(roles)
    if _is_long(roles):
        long.choose_score(roles)
        journal.scored_by.add(f"{of['score'].name} of {among}")
        _place_keys(roles)
        long.find_labels(roles)
    else:
        roles.layout = "wide"
        _place_keys(roles)
        wide.find_labels(roles)
        wide.choose_columns(roles)
    if "task" not in of and "category" in of:
        of["task"] = of.pop("category")
    check_repeats(roles)
    return roles


def _take_back_roles(roles: Roles) -> None:
    """An empty column names no tasks. With a row for each item, `llm` or `seed` is a model."""
    of, options = roles.of, roles.options
    for role in ("task", "category"):
        if role in of and not any(of[role].labels):
            roles.release(role)
    if options.models_by_folder:
        of.pop("model", None)
    if "item" not in of or "score" in of or options.model_column:
        return
    items = [of[role].at for role in ("task", "item") if role in of]
    has_score = any(column.role == "score" and column.content.kind for column in roles.free)
    for role in ("model", "repeat"):
        if role in of:
            own = of[role].content
            are_scores = own.share == 1 and (role == "model" or (own.fits and own.varies))
            if has_score or not (are_scores and roles.table.is_key(items)):
                return
            roles.release(role).is_reserved = False


def _find_dates(roles: Roles) -> None:
    """A date is never a score. It is the models' date if each model has only one."""
    table, model = roles.table, [roles.of["model"].at] if "model" in roles.of else []
    dates = [c for c in roles.free if c.says(headings.DATE) and c.heading[0] != MARK]
    if model and not dates:
        likely = [c for c in roles.free if _ISO_DATE.fullmatch(str(c.cells[0])) and not c.says(ID)]
        dates = [c for c in likely if c.content.varies and all(map(_ISO_DATE.fullmatch, c.labels))]
    for column in (column for column in dates if not column.content.fits):
        column.content = Content()
        is_steady = table.combined([*model, column.at]).max() == table.combined(model).max()
        if is_steady and "date" not in roles.of:
            roles.give("date", column)


def _is_long(roles: Roles) -> bool:
    """Whether all scores are in one column."""
    of, table, numeric = roles.of, roles.table, roles.numeric()
    if "score" in of:
        return True
    named = [column for column in numeric if headings.role_of(column.heading) == "score"]
    plain = [column for column in numeric if not column.is_reserved]
    if "model" in of:
        if "item" in of or "prompt" in of or len(plain) < 2:
            return True
        is_list = not table.is_key([of["model"].at])
        return is_list and bool(named or "task" in of or table.keys or long.id_columns(roles))
    if set(roles.options.listed_models(table.names)) & set(table.names):
        return False
    others = [words(leaf(column.name)) for column in plain if not column.is_other_measure]
    if named:  # Beside several models, a column called `correct` or `grade` is about the item.
        models = [name for name in others if not SCORE.match(name)]
        is_wide = len(models) > 1 and "item" in of and roles.is_key(of["item"])
        return not is_wide or roles.common is not None or bool(roles.options.metric)
    is_shared = roles.common is not None and all(c.heading in roles.common for c in plain)
    is_named = any(SCORE.match(name) and others.count(name) == 1 for name in others)
    if is_shared or len(table.keys) > 1:  # The files or the keys may be the models.
        return is_named or len(others) < 2
    return not numeric or (is_named and len(others) == 1)


def _place_keys(roles: Roles) -> None:
    """The keys of nested JSON are items, innermost, then models, outermost, then tasks."""
    of, table = roles.of, roles.table
    keys = [column for column in roles.free if column.at in table.keys]
    if keys and "item" not in of and not keys[-1].counts_rows:
        labels_rows = table.is_key(key.at for key in keys) and roles.recurs(keys[-1])
        if labels_rows or "prompt" not in of:
            roles.give("item", keys.pop())
    item = of.get("item", of.get("prompt"))
    if item is None:
        return
    pairs = {key: table.combined([key.at, item.at]).max() + 1 for key in keys}
    keys = [key for key in keys if len(key.labels) < pairs[key]]  # Else it renames the item.
    needs_model = roles.layout == "long" and not ("model" in of or roles.options.models_by_folder)
    if keys and needs_model and (roles.common is None or pairs[keys[0]] > len(item.labels)):
        model = keys.pop(0)
        roles.give("model", model)
        likeness = headings.likeness(item.labels) - headings.likeness(model.labels)
        is_turned = (likeness, len(model.labels)) > (0, len(item.labels))
        if is_turned and item.at in table.keys and not roles.options.item_column:
            of["model"], of["item"] = item, model
    for role in ("task", "category"):
        if keys and role not in of:
            roles.give(role, keys.pop())
