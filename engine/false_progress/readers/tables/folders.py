"""Several tables at once: which of them are results, and whose, and on what."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError, InputError, NoScoresError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, are_ids, clean, folder_names, listed
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.headings import SUBJECT, likeness, words
from false_progress.readers.tables.layout import find_roles
from false_progress.readers.tables.table import Table

_ASIDE = re.compile(r"(?i)conf|setting|args|param|option|meta|summary|metrics|stats|note|info")
_SETTINGS = re.compile(r"(?i)config|settings|args|params|meta(data)?|notes|tags|errors|log")
_SHARD = re.compile(r"(?i)(?<=.)[\W_](part|shard|chunk)[\W_]?\d+$")
_DATE = re.compile(r"[\W_]20\d\d-?[01]\d-?[0-3]\d[\dT_.:-]*$")
_GAP = re.compile(r"[\W_]+")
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
        roles = find_roles(table, Journal(options), frozenset(table.names))
    except ChoiceError:
        raise
    except InputError:  # It may lack a column that the options name.
        roles = find_roles(table, Journal(), frozenset(table.names))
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
    subjects = {name for name in (*folders, *stems) if SUBJECT.search(words(name))}
    in_tasks = subjects == set(folders) and subjects.isdisjoint(stems) and likeness(folders) < 1
    are_models = kinds > 1 and (in_tasks or likeness(stems) > max(likeness(folders), 0))
    if journal.options.models_by_folder:
        journal.count("tables named after their folders", len(files))
    elif are_models or not (are_alike or len(set(stems)) < len(files)):
        return [_SHARD.sub("", stem) for stem in stems]
    return folders


def name_models(files: list[Path], parts: list[Part], journal: Journal) -> list[Part]:
    """`heron_art` may name a model, or a model and a task. Only ids or `--models` settle which."""
    names, options = [part.models[0] for part in parts], journal.options
    halves = _halves(names)
    ways = halves or [[clean(sources.stem(file)) for file in files]]
    wanted = set(options.listed_models(names))
    if wanted - set(names):
        fitting = [way for way in ways if wanted <= set(way)]
    else:
        fitting = [way for way in halves if not wanted and not _scores_twice(way, parts)]
    if len(fitting) == 1:
        journal.count("files whose name or folder also names a task", len(parts))
        return [replace(part, models=[name]) for part, name in zip(parts, fitting[0], strict=True)]
    if halves:  # Sizes, and the names of well-known models, are no tasks.
        ways = [way for way, other in zip(halves, halves[::-1], strict=True) if likeness(other) < 1]
    is_open = _may_restart(parts) if halves else _may_be_tasks(names, files, parts)
    if ways and is_open and not (wanted or options.models_by_folder):
        text = f"{listed(dict.fromkeys(names), 4)} were read as models, but may name tasks too."
        journal.doubt(text, tries=[{"models": sorted(set(way))} for way in (*ways, names)])
    return parts


def _halves(names: list[str]) -> list[list[str]]:
    """The start and the end of each name, if a few starts are crossed with a few ends."""
    bare = [_DATE.sub("", name) for name in names]
    if len(set(bare)) < len(names):
        return []
    cuts = [[(n[: at.start()], n[at.end() :]) for at in _GAP.finditer(n)] or [(n, n)] for n in bare]
    starts = Counter(start for each in cuts for start, _ in each)
    ends = Counter(end for each in cuts for _, end in each)
    best = [max(each, key=lambda cut: sorted([starts[cut[0]], ends[cut[1]]])) for each in cuts]
    halves = [list(half) for half in zip(*best, strict=True)]
    sizes = [len(set(half)) for half in halves]
    return halves if min(sizes) > 1 and sum(sizes) <= len(names) + 1 else []


def _scores_twice(models: list[str], parts: list[Part]) -> bool:
    """Whether some model would have one item in two files."""
    own = (part.items[["task", "item"]].drop_duplicates() for part in parts)
    rows = pd.concat(items.assign(model=model) for items, model in zip(own, models, strict=True))
    return bool(rows.duplicated().any())


def _may_restart(parts: list[Part]) -> bool:
    """Whether each file's ids are a run of numbers, and no prompts show its items to be alike."""
    ids = (part.items["item"].str.extract(r"([0-9]{1,9})\D*$")[0].astype(float) for part in parts)
    are_counted = all(own.notna().all() and own.max() - own.min() < 2 * len(own) for own in ids)
    return are_counted and len(set.intersection(*(set(part.items["key"]) for part in parts))) < 2


def _may_be_tasks(names: list[str], files: list[Path], parts: list[Part]) -> bool:
    """Whether the files of one name have the same items, and nothing shows it to be a model's."""
    if min(Counter(names).values()) < 2:
        return False
    items = [frozenset(part.items["item"] + part.items["key"]) for part in parts]
    if len(set(zip(names, items, strict=True))) > len(set(names)):
        return False
    others = sorted({clean(sources.stem(file)) for file in files} - set(names))
    are_tasks_or_runs = are_ids(others) or any(SUBJECT.search(words(name)) for name in others)
    is_shown = are_tasks_or_runs or likeness(names) > 0 or not _may_restart(parts)
    return len(set(items)) > 1 or (len(set(names)) > 1 and len(others) > 1 and not is_shown)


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
        tasks = sorted(set(names.values()))
        if len(tasks) > 1 and rows.duplicated(["model", "item"]).any():
            text = f"Files with the same item ids were read as the tasks {listed(tasks, 4)}. "
            journal.warn(text, "If they are repeated runs, give them all the same task column.")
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
