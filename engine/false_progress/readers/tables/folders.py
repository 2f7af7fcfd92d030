"""Several tables at once: which of them are results, and whose, and on what."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from false_progress.errors import ChoiceError
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, are_ids, clean, common_path, common_start
from false_progress.readers.options import ReadOptions
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.roles import Roles
from false_progress.readers.tables.table import NoScoresError, Table

_ASIDE = re.compile(r"(?i)conf|setting|args|param|option|meta|summary|metrics|stats|note|info")
_WORD = re.compile(r"[^\W_]+|[\W_]+")


def results_among(tables: dict[Path, Table], options: ReadOptions) -> list[Path]:
    """The files that are not settings, notes or summaries beside the results."""
    asides = {path for path in tables if _ASIDE.search(path.name)}
    if len({tuple(table.names) for table in tables.values()}) < 2 and len(asides) in (
        0,
        len(tables),
    ):
        return list(tables)
    items, lacking = {}, set()
    for path, table in tables.items():
        try:
            items[path] = Roles(table, options, Journal(), frozenset(table.names)).items()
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


def name_models(stems: list[str], parts: Sequence[Part]) -> list[str]:
    """Files such as `a_law` and `a_art` are one model's, if no file has items of both kinds."""
    peers = defaultdict(list)
    for stem, part in zip(stems, parts, strict=True):
        peers[min(part.items["item"])].append(stem)
    if len(peers) < 2 or len({len(group) for group in peers.values()}) > 1:
        return stems
    models = {stem: name for group in peers.values() for stem, name in _own_words(group).items()}
    is_grid = set(Counter(models.values()).values()) == {len(peers)} and all(models.values())
    return [models[stem] for stem in stems] if is_grid else stems


def name_tasks(files: list[Path], parts: list[Part], journal: Journal) -> list[Part]:
    """Tables without tasks are one task, unless a model has several of them.

    Then each is named by its file, by what its path has apart from that model's other paths, or
    not at all: whichever gives the models most items in common, and merges none of a model's.
    """
    names = [ONE_TASK] * len(files)
    if max(Counter(model for part in parts for model in part.models).values(), default=0) > 1:
        root, stems = common_path(files), [clean(sources.stem(file)) for file in files]
        paths = [
            (absolute(file).parent.relative_to(root) / stem).as_posix()
            for file, stem in zip(files, stems, strict=True)
        ]
        of_model = defaultdict(list)
        for path, part in zip(paths, parts, strict=True):
            of_model[part.models[0]].append(path)
        own = {path: n for group in of_model.values() for path, n in _own_words(group).items()}
        apart = [clean(own[path]) or stem for path, stem in zip(paths, stems, strict=True)]
        ids = [part.items["item"].drop_duplicates() for part in parts]
        rows = pd.concat(ids, keys=range(len(ids)), names=["file"]).reset_index("file")
        rows["model"] = rows["file"].map(dict(enumerate(part.models[0] for part in parts)))

        def misfit(names: list[str]) -> tuple[bool, int]:
            named = rows.assign(task=rows["file"].map(dict(enumerate(names))))
            are_runs = names is stems and all(are_ids([name]) for name in apart)
            merges = named.duplicated(["model", "task", "item"]).any() and not are_runs
            return bool(merges), len(named.drop_duplicates(["task", "item"]))

        names = min(stems, apart, names, key=misfit)
        if len(set(names)) > 1 and rows.duplicated(["model", "item"]).any():
            journal.warn(
                "Several files use the same item ids, and were read as different tasks. If they "
                "are repeated runs of the same items, give them all the same task column."
            )
    if parts:
        which = "each file is one task" if len(set(names)) > 1 else "all items are one task"
        journal.note(f"There is no task column, so {which}.")
    return [replace(p, items=p.items.assign(task=n)) for p, n in zip(parts, names, strict=True)]


def _own_words(names: list[str]) -> dict[str, str]:
    """Each name, less the words with which all of them start and end."""
    words = [_WORD.findall(name) for name in names]
    start = len(common_start(words))
    end = len(common_start(each[start:][::-1] for each in words))
    return {name: "".join(w[start : len(w) - end]) for name, w in zip(names, words, strict=True)}
