"""Decide which layout a table has, and which of its rows to read."""

from false_progress.errors import InputError
from false_progress.readers.found import Part, Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions, first_offered
from false_progress.readers.tables.cells import parse
from false_progress.readers.tables.columns import assign_roles, is_index
from false_progress.readers.tables.long import read_long
from false_progress.readers.tables.survey import Survey
from false_progress.readers.tables.table import Table
from false_progress.readers.tables.wide import read_turned, read_wide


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
    survey = Survey(table, roles, free, Scale.of(options), journal)
    _select_rows(survey, options)
    if options.models_by_folder:
        roles.pop("model", None)
    for role in ("task", "category"):
        if role in roles and not any(survey.table.labels(roles[role])[1]):
            free.append(roles.pop(role))
    if "model" not in roles and alone and not (options.score_column or options.metric):
        _doubt_score_column(survey)
    if "score" not in roles and not options.model_column:
        _doubt_model_column(survey)
    if "task" not in roles and "category" in roles:
        survey.give("task", roles.pop("category"))
    if "score" in roles or ("model" in roles and {"item", "prompt"} & set(roles)):
        layout, part = "long, a row for each score", read_long(survey, model)
    elif "model" in roles:
        layout, part = "wide, a row for each model and a column for each item", read_turned(survey)
    else:
        layout, part = "wide, a column for each model", read_wide(survey)
    journal.choose("layout", layout)
    shown = (f"{role} {quoted(table.names[column] or 'index')}" for role, column in roles.items())
    journal.choose("columns", ", ".join(shown) or "models only")
    if unused := [column for column in survey.free if not is_index(table.names[column])]:
        journal.note(f"Columns not used: {survey.names(unused)}.")
    return part


def _doubt_score_column(survey: Survey) -> None:
    """Beside the columns of several models, one called `correct` or `grade` is about the item."""
    has_both = {"item", "score"} <= set(survey.roles)
    if has_both and len(survey.score_columns()) > 1 and survey.is_key("task", "item"):
        survey.free.append(survey.roles.pop("score"))


def _doubt_model_column(survey: Survey) -> None:
    """With one row for each item, a column of scores called `llm` or `system` is a model's."""
    column, table = survey.roles.get("model"), survey.table
    if column is None or "item" not in survey.roles or not survey.is_key("task", "item"):
        return
    if all(parse(text, survey.scale) is not None for text in table.labels(column)[1]):
        survey.despite_heading = survey.roles.pop("model")
        survey.free = sorted([*survey.free, column])


def _select_rows(survey: Survey, options: ReadOptions) -> None:
    """Keep one metric and one filter, where a column holds several."""
    for role, wanted in (("metric", options.metric), ("filter", options.filter)):
        table = survey.table
        if role not in survey.roles:
            if wanted and not (role == "metric" and first_offered(wanted, table.names)):
                raise InputError(f"{table.source}: there is no column for --{role} to choose from.")
            continue
        codes, names = table.labels(survey.roles[role])
        chosen = first_offered(wanted, names) if wanted else names[0] if len(names) == 1 else None
        if chosen is None:
            heading = quoted(table.names[survey.roles[role]])
            raise InputError(
                f"{table.source}: column {heading} holds {listed(names)}. Choose one with "
                f"--{role}, or use them all with --ignore-column {heading}."
            )
        survey.table = table.keep(codes == names.index(chosen))
        survey.journal.choose(role, f"{chosen} ({f'--{role}' if wanted else 'the only one'})")
        survey.journal.count(f"rows of another {role}, left out", len(table) - len(survey.table))
