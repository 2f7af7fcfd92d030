"""What each column of a table is for, from its heading or from an option."""

import re
from collections.abc import Iterable

from false_progress.errors import InputError
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions, first_offered
from false_progress.readers.tables.table import Table

# For each role, tiers of headings from the most to the least telling.
_HEADINGS = {
    "model": (
        "model",
        "model_name model_id models",
        "system system_name system_id agent agent_name llm submission submission_id",
    ),
    "item": (
        "item item_id",
        "question_id instance_id sample_id example_id doc_id problem_id prompt_id qid q_id "
        "query_id case_id test_id item_name",
        "id uid uuid",
        "task_id",
        "instance sample example doc case test_case",
        "index idx row row_id row_number no nr number #",
    ),
    "task": (
        "task",
        "task_name",
        "subtask subject subset scenario",
        "dataset benchmark topic repo repository",
        "task_id",
    ),
    "category": ("category", "category_name task_category task_group", "group domain"),
    "score": (
        "score",
        "correct is_correct accuracy acc exact_match em passed pass resolved reward success solved",
        "value result grade outcome",
    ),
    "prompt": ("prompt", "prompt_text question question_text input problem query", "text"),
    "metric": ("metric metric_name scorer",),
    "filter": ("filter", "split"),
    "repeat": ("repeat repetition rep run run_id trial epoch seed attempt sample_index",),
}
_NOT_MODELS = (
    "answer target gold label reference expected solution choices options difficulty level weight "
    "note notes comment comments date time timestamp created_at year cost latency tokens length "
    "mean average avg total sum overall rank count n std stderr language source url"
)
_INDEX = re.compile(r"(unnamed\d+|indexlevel\d+|level\d)?")


def plain(heading: str) -> str:
    """A heading without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.:*]+", "", heading.casefold())


_TIERS = {
    role: [set(map(plain, tier.split())) for tier in tiers] for role, tiers in _HEADINGS.items()
}
_ROLE_HEADINGS = {heading for tiers in _TIERS.values() for tier in tiers for heading in tier}
_RESERVED = _ROLE_HEADINGS | set(map(plain, _NOT_MODELS.split()))


def count_known(headings: Iterable[str], options: ReadOptions) -> int:
    """How many headings name a role."""
    chosen = {plain(name) for role in _HEADINGS if (name := _option(options, role))}
    return sum(name in _ROLE_HEADINGS or name in chosen for name in map(plain, headings))


def is_index(heading: str) -> bool:
    return bool(_INDEX.fullmatch(plain(heading)))


def is_reserved(heading: str) -> bool:
    """Whether a heading says that its column is not a model's."""
    return plain(heading) in _RESERVED or is_index(heading)


def model_heading(model: str) -> str:
    """A heading that `model_name` reads back, even for a model called `score`."""
    return f"'{model}" if is_reserved(model.lstrip("'")) else model


def model_name(heading: str) -> str:
    return heading[1:] if heading.startswith("'") and is_reserved(heading.lstrip("'")) else heading


def assign_roles(table: Table, options: ReadOptions) -> tuple[dict[str, int], list[int]]:
    """The column of each role that has one, and the columns that are left."""
    ignored = {_find(table, name, "--ignore-column") for name in options.ignore_columns or ()}
    roles: dict[str, int] = {}
    for role in _HEADINGS:
        if name := _option(options, role):
            roles[role] = _find(table, name, f"--{role}-column")
    if options.metric and (name := first_offered(options.metric, table.names)):
        roles.setdefault("score", table.names.index(name))
    taken = ignored | set(roles.values())
    free = {column: plain(name) for column, name in enumerate(table.names) if column not in taken}
    for role, tiers in _TIERS.items():
        matches = ([column for column, name in free.items() if name in tier] for tier in tiers)
        if role in roles or not (found := next(filter(None, matches), None)):
            continue
        if len(found) > 1 and role != "repeat":
            settles = (
                f"--{role}-column" if hasattr(options, f"{role}_column") else "--ignore-column"
            )
            raise InputError(
                f"{table.source}: the {role} could be in any of the columns "
                f"{listed(table.names[column] for column in found)}. Settle it with {settles}, "
                "or rename one."
            )
        roles[role] = found[0]
        del free[found[0]]
    return roles, list(free)


def _option(options: ReadOptions, role: str) -> str | None:
    return getattr(options, f"{role}_column", None)


def _find(table: Table, name: str, option: str) -> int:
    found = [column for column, heading in enumerate(table.names) if heading == name] or [
        column for column, heading in enumerate(table.names) if plain(heading) == plain(name)
    ]
    if len(found) != 1:
        raise InputError(
            f"{table.source}: {option} names {quoted(name)}, but "
            f"{'several columns are' if found else 'no column is'} called that. "
            f"The columns are {listed(table.names, 20)}."
        )
    return found[0]
