"""A model's results in several tables, which may be its tasks, its parts or repeats."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Bools
from false_progress.errors import Try
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, clean, listed, quoted
from false_progress.readers.options import each
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.file_models import DATE
from false_progress.readers.tables.named_columns import path_columns

_WORD = re.compile(r"[^\W_]+|[\W_]+")
_RUN = re.compile(r"(?i)[\W_](run|seed|repeat)[\W_]?\d+(?![^\W_])|/(rep|trial)[\W_]?\d+(?=/)")
_RETRY = "retry|retries|rerun"
_AGAIN = re.compile(
    rf"(?i)[\W_]({_RETRY}|checkpoint|ckpt|partial|failures|failed|errors|backup|copy)"
    r"[\W_]?\d*(?![^\W_])|/[\d_.:T-]+(?=/)"
)
_CELL = ["model", "task", "item"]


def name_tasks(files: list[Path], parts: list[Part], journal: Journal) -> list[Part]:
    """Tables without tasks are one task, unless a model has several of them.

    Only names, ids and prompts count. A refusal that went by scores would leak a board's.
    """
    names, models = [ONE_TASK] * len(parts), [model for part in parts for model in part.models]
    if len(set(models)) < len(models):
        names = _task_names(files, parts, journal)
    named, given = list(parts), set()
    for at, part in enumerate(parts):
        if not part.items["task"].iloc[0]:
            named[at] = replace(part, items=part.items.assign(task=names[at]))
            given.add(names[at])
    if given:
        which = "each file is" if len(given) > 1 else "all items are"
        journal.note(f"There is no task column, so {which} one task.")
    if journal.options.repeats == "last":
        return [named[at] for at in sorted(range(len(files)), key=lambda at: _age(files[at]))]
    return named


def _age(file: Path) -> tuple[int, str]:
    """Retries come last, and `run10` after `run9`."""
    retries = len(re.findall(_RETRY, str(file), re.I))
    return retries, re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))


def _rows(parts: list[Part]) -> pd.DataFrame:
    """Each model's items in each `file`. Of the models that have the same files, two are enough."""
    files_of = defaultdict(list)
    for at, part in enumerate(parts):
        for model in part.models:
            files_of[model].append(at)
    frames, taken = [], Counter[tuple[int, ...]]()
    for model, own in files_of.items():
        taken[tuple(own)] += 1
        for at in own if taken[tuple(own)] <= 2 else ():
            model_of, item_of = np.broadcast_arrays(parts[at].model_of, parts[at].item_of)
            items = parts[at].items.iloc[item_of[model_of == parts[at].models.index(model)]]
            frames.append(items.assign(model=model, file=at))
    rows: pd.DataFrame = pd.concat(frames)
    return rows.drop_duplicates(["file", *_CELL], ignore_index=True)


def _task_names(files: list[Path], parts: list[Part], journal: Journal) -> list[str]:
    """Name each table by its file, by what sets it apart among its model's, or not at all.

    The best way gives all models an item in common, merges no two items of one model, and leaves
    the fewest items. Files may merge if only words such as `run2` or `retry` tell them apart.
    """
    rows, stems = _rows(parts), [clean(sources.stem(file)) for file in files]
    paths = [
        f"{absolute(f).parent.as_posix()}/{stem}" for f, stem in zip(files, stems, strict=True)
    ]
    runs = [_RUN.sub("", path) for path in paths]
    bare = _apart([_AGAIN.sub("", path) for path in runs], parts)
    is_free = np.take([bool(_AGAIN.fullmatch(f"/{stem}")) for stem in stems], rows["file"])
    if journal.options.repeats:
        is_free |= _is_most(_is_asked_twice(rows), rows)
    rows["run"], rows["stem"] = np.take(runs, rows["file"]), np.take(stems, rows["file"])
    rows["bare"] = pd.Series(np.take(bare, rows["file"])).mask(is_free)

    def misfit(names: list[str]) -> tuple[bool, int, int]:
        named = _under(rows, names)
        sharing = named.groupby(["task", "item"])["model"].nunique()
        once = named.drop_duplicates([*_CELL, "run", "stem"])  # Runs' prompts may differ.
        merged = once[once.duplicated(_CELL, keep=False)].groupby(_CELL)[["bare", "key"]]
        clashes = (merged.nunique().max(axis=1) - 1).sum()
        return sharing.max() < rows["model"].nunique(), clashes, len(sharing)

    names = [ONE_TASK] * len(files)
    if rows[rows["task"] == ""].groupby("model")["file"].nunique().max() > 1:
        names = min(stems, _apart(paths, parts), names, bare, key=misfit)
    _check_overlaps(files, rows, _under(rows, names), journal)
    return names


def _check_overlaps(
    files: list[Path], rows: pd.DataFrame, named: pd.DataFrame, journal: Journal
) -> None:
    """Doubt a file whose items are mostly another's too. `named` has the rows with their tasks."""
    is_merged = named.duplicated(_CELL)
    is_settled = is_merged if journal.options.repeats else named.duplicated([*_CELL, "run"])
    left = rows[~is_settled]
    is_twice = named[~is_settled].duplicated(_CELL, keep=False).to_numpy() | _is_asked_twice(left)
    examples = left.index[is_twice & _is_most(is_twice, left)]
    if len(examples):
        twice = _alike(named, examples[0], _CELL)
        if len(twice) < 2:
            twice = _alike(rows, examples[0], [*_CELL, "key"])
        _doubt_twice(files, rows, twice, journal)
    elif (rows.duplicated(_CELL) & ~is_merged).any():
        tasks = listed(sorted(named["task"].unique()), 4)
        text = "If they are repeated runs, end their names in run1, run2 and so on."
        journal.warn(f"Files with the same item ids were read as the tasks {tasks}. {text}")


def _alike(rows: pd.DataFrame, example: int, columns: list[str]) -> pd.DataFrame:
    return rows[(rows[columns] == rows[columns].iloc[example]).all(axis=1)]


def _is_asked_twice(rows: pd.DataFrame) -> Bools:
    """Whether another file has the row's model and id, and a prompt that is the item's own."""
    is_own = (rows["key"] != "") & ~rows.duplicated(["file", "model", "key"], keep=False)
    return (is_own & rows.duplicated([*_CELL, "key"], keep=False)).to_numpy()


def _is_most(is_so: Bools, rows: pd.DataFrame) -> Bools:
    """For each row, whether it is so of most rows of its model and file."""
    shares = rows.assign(is_so=is_so).groupby(["model", "file"])["is_so"].transform("mean")
    return shares.to_numpy() > 0.5


def _under(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With each file's name as the task of its rows that have none."""
    return rows.assign(task=rows["task"].mask(rows["task"] == "", np.take(names, rows["file"])))


def _doubt_twice(
    files: list[Path], rows: pd.DataFrame, twice: pd.DataFrame, journal: Journal
) -> None:
    """The files may be of several models, reruns, or the same questions under other conditions."""
    first, second = (files[at] for at in twice["file"].iloc[:2])
    owners = rows[["file", "model"]].drop_duplicates()
    places = pd.DataFrame([path_columns(files[at]) for at in owners["file"]])
    one, other = path_columns(first), path_columns(second)
    differing = [name for name in one if one[name] != other.get(name, one[name])]
    tries: list[Try] = []
    for name in differing:  # It can name models if none of its values is two models'.
        if owners["model"].groupby(places[name].to_numpy()).nunique().max() == 1:
            tries.append({"model_column": name})
    tries += each("repeats", ["last", "mean"] if twice["key"].duplicated().any() else [])
    journal.doubt(
        f"{first} and {second} both score {quoted(twice['model'].iloc[0])} on the same items. "
        "If only one should count, name only the files to read.",
        tries=tries + each("task_column", differing),
    )


def _apart(paths: list[str], parts: list[Part]) -> list[str]:
    """What each path has that its model's other paths lack; else the file's name."""
    of_model: dict[str, list[int]] = defaultdict(list)
    for at, part in enumerate(parts):
        of_model[part.models[0]].append(at)
    names = [path.rpartition("/")[2] for path in paths]
    for own in of_model.values():
        split = [_WORD.findall(paths[at]) for at in own]
        start = _shared(split)
        end = _shared([words[start:][::-1] for words in split])
        for at, words in zip(own, split, strict=True):
            names[at] = clean(DATE.sub("", "".join(words[start : len(words) - end]))) or names[at]
    return names


def _shared(rows: list[list[str]]) -> int:
    """How many words they all start with."""
    alike = [len(set(level)) == 1 for level in zip(*rows, strict=False)]
    return [*alike, False].index(False)
