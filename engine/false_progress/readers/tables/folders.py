"""Several tables at once: which of them are results, and whose, and on what."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, are_ids, clean, common_start
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.roles import Roles
from false_progress.readers.tables.table import NoScoresError, Table

_ASIDE = re.compile(r"(?i)conf|setting|args|param|option|meta|summary|metrics|stats|note|info")
_WORD = re.compile(r"[^\W_]+|[\W_]+")


def results_among(tables: dict[Path, Table], options: ReadOptions) -> list[Path]:
    """The files that are not settings, notes or summaries beside the results."""
    asides = {path for path in tables if _ASIDE.search(path.name)}
    headers = {tuple(table.names) for table in tables.values()}
    if len(headers) < 2 and len(asides) in (0, len(tables)):
        return list(tables)
    items, lacking = {}, set()
    for path, table in tables.items():
        try:
            items[path] = _items(Roles(table, Journal(options), frozenset(table.names)))
        except ChoiceError as error:  # Any other doubt is raised when the file is read.
            lacking |= {path} if isinstance(error, NoScoresError) else set()
    if not items:
        return sorted(tables, key=lambda path: -len(tables[path]))
    main = max(items, key=lambda path: (items[path][0], path not in asides, len(tables[path])))
    ids, names = set(items[main][1]), tables[main].names

    def is_aside(path: Path) -> bool:
        is_other = tables[path].names != names
        if path not in items:
            return is_other and path in lacking and not set(names) <= set(tables[path].names)
        are_items, own = items[path]
        return not are_items and ids.isdisjoint(own) and (is_other or path in asides)

    return [path for path in tables if not is_aside(path)]


def _items(roles: Roles) -> tuple[bool, list[str]]:
    """Whether a table's items are clearly such, and what they are called."""
    item = roles.of.get("item")
    names = item.labels if item else list(roles.scores.values())
    return (item.names_items if item else roles.layout == "wide") or are_ids(names), names


def name_models(parts: list[Part]) -> list[Part]:
    """Files such as `a_law` and `a_art` are one model's, if no file has items of both kinds."""
    peers = defaultdict(list)
    for part in parts if len(parts) > 3 else ():
        peers[part.items["item"].min()].append(part.models[0])
    models = {stem: name for group in peers.values() for stem, name in _own_words(group).items()}
    is_grid = len(peers) > 1 and set(Counter(models.values()).values()) == {len(peers)}
    if not (is_grid and all(models.values()) and len(models) == len(parts)):
        return parts
    return [replace(part, models=[models[part.models[0]]]) for part in parts]


def name_tasks(files: list[Path], parts: list[Part], journal: Journal) -> list[Part]:
    """Tables without tasks are one task, unless a model has several of them.

    Then each is named by its file, by what its path has apart from that model's other paths, or
    not at all: whichever gives the models most items in common, and merges none of a model's.
    """
    bare = {f: part for f, part in zip(files, parts, strict=True) if not part.items["task"].iloc[0]}
    names = dict.fromkeys(bare, ONE_TASK)
    if max(Counter(model for p in bare.values() for model in p.models).values(), default=0) > 1:
        stems = {file: clean(sources.stem(file)) for file in bare}
        of_model: dict[str, dict[str, Path]] = defaultdict(dict)
        for file, part in bare.items():
            of_model[part.models[0]][f"{absolute(file).parent.as_posix()}/{stems[file]}"] = file
        apart = {
            own[path]: clean(words) or stems[own[path]]
            for own in of_model.values()
            for path, words in _own_words(list(own)).items()
        }
        ids = (p.items[["item"]].assign(model=p.models[0], file=str(f)) for f, p in bare.items())
        rows = pd.concat(ids, ignore_index=True).drop_duplicates()
        are_runs = all(are_ids([name]) for name in apart.values())

        def misfit(names: dict[Path, str]) -> tuple[bool, int]:
            named = rows.assign(task=rows["file"].map({str(file): names[file] for file in bare}))
            merges = bool(named.duplicated(["model", "task", "item"]).any())
            return merges and not (are_runs and names is stems), named.groupby(
                ["task", "item"]
            ).ngroups

        names = min(stems, apart, names, key=misfit)
        if len(set(names.values())) > 1 and rows.duplicated(["model", "item"]).any():
            text = "Several files use the same item ids, and were read as different tasks. If they "
            journal.warn(text, "are repeated runs, give them all the same task column.")
    if bare:
        which = "each file is" if len(set(names.values())) > 1 else "all items are"
        journal.note(f"There is no task column, so {which} one task.")
    named = {file: replace(p, items=p.items.assign(task=names[file])) for file, p in bare.items()}
    return [named.get(file, part) for file, part in zip(files, parts, strict=True)]


def _own_words(names: list[str]) -> dict[str, str]:
    """Each name, less the words with which all of them start and end."""
    words = [_WORD.findall(name) for name in names]
    start = len(common_start(words))
    end = len(common_start(each[start:][::-1] for each in words))
    return {name: "".join(w[start : len(w) - end]) for name, w in zip(names, words, strict=True)}
