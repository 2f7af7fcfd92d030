"""Several tables at once: which of them are results, and which only lie beside them."""

import re
from pathlib import Path

from false_progress.errors import ChoiceError, InputError, NoScoresError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import are_ids
from false_progress.readers.options import ReadOptions
from false_progress.readers.tables.layout import find_roles
from false_progress.readers.tables.table import Table

_ASIDE = re.compile(r"(?i)conf|setting|args|param|option|meta|summary|metrics|stats|note|info")
_SETTINGS = re.compile(r"(?i)config|settings|args|params|meta(data)?|notes|tags|errors|log")


def is_settings(path: Path) -> bool:
    """Whether a file's whole name says that it is no model's results."""
    return bool(_SETTINGS.fullmatch(sources.stem(path)))


def results_among(tables: dict[Path, Table], options: ReadOptions) -> list[Path]:
    """The files that are not settings, notes or summaries beside the results."""
    asides = {path for path in tables if _ASIDE.search(path.name)}
    headers = {tuple(table.names) for table in tables.values()}
    if len(headers) < 2 and len(asides) in (0, len(tables)):
        return list(tables)
    items, lacking = {}, set()
    for path, table in tables.items():
        try:
            items[path] = _items(table, options)
        except ChoiceError as error:  # Any other doubt is raised when the file is read.
            lacking |= {path} if isinstance(error, NoScoresError) else set()
    if not items:
        return sorted(tables, key=lambda path: -len(tables[path]))
    are_items = {path for path in items if items[path][0] and not is_settings(path)}
    main = max(items, key=lambda path: (path in are_items, path not in asides, len(tables[path])))
    ids, names = set(items[main][1]), tables[main].names

    def is_aside(path: Path) -> bool:
        is_other = tables[path].names != names
        if path not in items:
            return is_other and path in lacking and not set(names) <= set(tables[path].names)
        is_apart = path not in are_items and ids.isdisjoint(items[path][1])
        return is_apart and (is_other or path in asides)

    return [path for path in tables if not is_aside(path)]


def _items(table: Table, options: ReadOptions) -> tuple[bool, list[str]]:
    """Whether a table's items are clearly such, and what they are called."""
    try:
        roles = find_roles(table, Journal(options), frozenset(table.names))
    except ChoiceError:
        raise
    except InputError:  # It may lack a column that the options name.
        roles = find_roles(table, Journal(), frozenset(table.names))
    item = roles.of.get("item")
    names = item.labels if item else list(roles.scores.values())
    return (item.names_items if item else roles.layout == "wide") or are_ids(names), names
