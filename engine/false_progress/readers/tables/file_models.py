"""Whose results a table holds, where only its path says so."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import are_ids, clean, folder_names, listed
from false_progress.readers.raw import Part
from false_progress.readers.tables.headings import SUBJECT, likeness, words

DATE = re.compile(r"[\W_]20\d\d-?[01]\d-?[0-3]\d[\dT_.:-]*$")
_SHARD = re.compile(r"(?i)(?<=.)[\W_](part|shard|chunk)[\W_]?\d+$")
_GAP = re.compile(r"(?:[^\w+)\]]|_)+")  # A name may end in a plus or a bracket.


def file_names(files: list[Path], journal: Journal) -> list[str]:
    """What each file's model is called, if the file does not say: its own name or its folder's."""
    stems = [clean(sources.stem(file)) for file in files]
    folders = list(map(clean, folder_names(files).values()))
    undated = [DATE.sub("", stem) for stem in stems]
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
    wanted = set(options.listed_models([*names, *chain(*ways)]))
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
    bare = [DATE.sub("", name) for name in names]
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
