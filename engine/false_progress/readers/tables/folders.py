"""Several tables at once: which of them are results, and whose, and on what."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError, InputError, NoScoresError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, are_ids, clean, folder_names
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.headings import SUBJECT, likeness, words
from false_progress.readers.tables.roles import Roles
from false_progress.readers.tables.table import Table

_ASIDE = re.compile(r"(?i)conf|setting|args|param|option|meta|summary|metrics|stats|note|info")
_SETTINGS = re.compile(r"(?i)config|settings|args|params|meta(data)?|notes|tags|errors|log")
_SHARD = re.compile(r"(?i)(?<=.)[\W_](part|shard|chunk)[\W_]?\d+$")
_DATE = re.compile(r"[\W_]20\d\d-?[01]\d-?[0-3]\d[\dT_.:-]*$")
_WORD = re.compile(r"[^\W_]+|[\W_]+")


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
        roles = Roles(table, Journal(options), frozenset(table.names))
    except ChoiceError:
        raise
    except InputError:  # It may lack a column that the options name.
        roles = Roles(table, Journal(), frozenset(table.names))
    item = roles.of.get("item")
    names = item.labels if item else list(roles.scores.values())
    return (item.names_items if item else roles.layout == "wide") or are_ids(names), names


def file_names(files: list[Path], journal: Journal) -> list[str]:
    """What each file's model is called, if the file does not say: its own name or its folder's."""
    stems = [clean(sources.stem(file)) for file in files]
    folders = list(map(clean, folder_names(files).values()))
    undated = [_DATE.sub("", stem) for stem in stems]
    # Whether each folder has the same files, but for their dates.
    kinds, places = len(set(undated)), len(set(zip(folders, undated, strict=True)))
    are_alike = 1 < kinds < len(files) == places == kinds * len(set(folders))
    in_tasks = all(_subjects(folders)) and not any(_subjects(stems)) and likeness(folders) < 1
    are_models = kinds > 1 and (in_tasks or likeness(stems) > max(likeness(folders), 0))
    if journal.options.models_by_folder:
        journal.count("tables named after their folders", len(files))
    elif are_models or not (are_alike or len(set(stems)) < len(files)):
        return [_SHARD.sub("", stem) for stem in stems]
    return folders


def _subjects(names: list[str]) -> list[str]:
    """The last well-known benchmark or subject in each name, if any."""
    return ["".join(SUBJECT.findall(words(name))[-1:]) for name in names]


def name_models(parts: list[Part]) -> list[Part]:
    """Files such as `a_law` and `a_math` are one model's, if their ids or their subjects differ."""
    names, peers = [part.models[0] for part in parts], defaultdict(list)
    subjects = _subjects(names) if all(_subjects(names)) else [""] * len(names)
    for part, subject in zip(parts, subjects, strict=True):
        peers[part.items["item"].min(), subject].append(part.models[0])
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
            own[path]: clean(_DATE.sub("", rest)) or stems[own[path]]
            for own in of_model.values()
            for path, rest in _own_words(list(own)).items()
        }
        ids = (p.items[["item"]].assign(model=p.models[0], file=str(f)) for f, p in bare.items())
        rows = pd.concat(ids, ignore_index=True).drop_duplicates()
        are_runs = all(are_ids([name]) for name in apart.values())

        def misfit(names: dict[Path, str]) -> tuple[bool, int]:
            named = rows.assign(task=rows["file"].map({str(file): names[file] for file in bare}))
            merges = bool(named.duplicated(["model", "task", "item"]).any())
            size = named.groupby(["task", "item"]).ngroups
            return merges and not (are_runs and names is stems), size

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
    split = [_WORD.findall(name) for name in names]
    start = _shared(split)
    end = _shared([each[start:][::-1] for each in split])
    return {name: "".join(w[start : len(w) - end]) for name, w in zip(names, split, strict=True)}


def _shared(rows: list[list[str]]) -> int:
    alike = [len(set(level)) == 1 for level in zip(*rows, strict=False)]
    return [*alike, False].index(False)
