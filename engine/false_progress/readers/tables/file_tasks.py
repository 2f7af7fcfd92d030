"""A model's results in several tables, which may be its tasks, its parts or repeats."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from false_progress.errors import Try
from false_progress.readers import sources
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, are_ids, clean, listed, quoted
from false_progress.readers.options import each
from false_progress.readers.raw import ONE_TASK, Part
from false_progress.readers.tables.file_models import DATE

_WORD = re.compile(r"[^\W_]+|[\W_]+")
_CELL = ["model", "task", "item"]
_SAMPLED_MODELS = 10
_FEWEST_COPIED = 20
"""With no prompts to go by, so many equal scores suggest that one file is a part of another."""


def path_columns(file: Path) -> dict[str, str]:
    """What an option may name as if it were a column: `file`, and from `folder1` upwards."""
    folders = {f"folder{n}": folder.name for n, folder in enumerate(absolute(file).parents, 1)}
    return {"file": sources.stem(file)} | folders


def name_tasks(files: list[Path], parts: list[Part], journal: Journal) -> list[Part]:
    """Tables without tasks are one task, unless a model has several of them."""
    tables_of = Counter(model for part in parts for model in part.models)
    names = [ONE_TASK] * len(parts)
    if max(tables_of.values()) > 1:
        models = [model for model, _ in tables_of.most_common(_SAMPLED_MODELS)]
        names = _task_names(files, parts, _rows(parts, models), journal)
    named, given = list(parts), set()
    for at, part in enumerate(parts):
        if not part.items["task"].iloc[0]:
            named[at] = replace(part, items=part.items.assign(task=names[at]))
            given.add(names[at])
    if given:
        which = "each file is" if len(given) > 1 else "all items are"
        journal.note(f"There is no task column, so {which} one task.")
    return named


def _rows(parts: list[Part], models: list[str]) -> pd.DataFrame:
    """The `score` of each of these models on each item of each `file`, which is a position."""
    frames = []
    for at, part in enumerate(parts):
        model_of, item_of, values = np.broadcast_arrays(part.model_of, part.item_of, part.values)
        kept = np.isin(part.models, models)[model_of]
        if kept.any():
            own = {"model": np.take(part.models, model_of[kept]), "score": values[kept], "file": at}
            frames.append(part.items.iloc[item_of[kept]].assign(**own))
    rows: pd.DataFrame = pd.concat(frames)
    return rows.groupby(["file", *_CELL, "key"], as_index=False)[["score"]].mean()


def _task_names(
    files: list[Path], parts: list[Part], rows: pd.DataFrame, journal: Journal
) -> list[str]:
    """Name each table by its file, by what sets it apart among its model's, or not at all.

    The best way gives all models an item in common, merges no two items of one model, and leaves
    the fewest items. Copies and numbered runs are repeats, which may merge.
    """
    stems = [clean(sources.stem(file)) for file in files]
    apart, is_told = _apart(files, stems, parts), journal.options.repeats is not None
    again = rows.duplicated([*_CELL, "key"])
    are_runs = all(are_ids([name]) for name in apart)
    are_copies = again.equals(rows.duplicated([*_CELL, "key", "score"]))
    has_prompt = (rows["key"] != "") & ~rows.duplicated(["file", "model", "key"], keep=False)
    is_same = again & (has_prompt | (rows["task"] != ""))
    is_repeat = is_same & (are_runs or are_copies)
    if are_runs:
        is_repeat |= _under(rows, stems).duplicated([*_CELL, "key"])
    if are_copies and again.sum() >= _FEWEST_COPIED and rows.groupby("file").size().nunique() > 1:
        is_same = again
    if is_told:
        is_repeat |= is_same

    def misfit(names: list[str]) -> tuple[bool, int, int]:
        named = _under(rows, names)
        sharing = named.groupby(["task", "item"])["model"].nunique()
        merges = named.duplicated(_CELL) & ~is_repeat
        return sharing.max() < rows["model"].nunique(), merges.sum(), len(sharing)

    names = min(stems, apart, [ONE_TASK] * len(files), key=misfit)
    is_merged = _under(rows, names).duplicated(_CELL)
    is_twice = (is_merged & ~is_repeat) | (is_same & ~is_merged)
    if is_twice.any() and not is_told:
        _doubt_twice(files, rows, rows[is_twice].index[0], journal)
    elif (rows.duplicated(_CELL) & ~is_merged).any():
        tasks = listed(sorted(set(names)), 4)
        text = "If they are repeated runs, give them all the same task column."
        journal.warn(f"Files with the same item ids were read as the tasks {tasks}. {text}")
    return names


def _under(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With each file's name as the task of its rows that have none."""
    return rows.assign(task=rows["task"].mask(rows["task"] == "", np.take(names, rows["file"])))


def _doubt_twice(files: list[Path], rows: pd.DataFrame, example: int, journal: Journal) -> None:
    """The files may be of several models, reruns, or the same questions under other conditions."""
    row = rows.iloc[example]
    first = rows["file"][(rows[_CELL] == row[_CELL]).all(axis=1)].min()
    owners = rows[["file", "model"]].drop_duplicates()
    places = pd.DataFrame([path_columns(files[at]) for at in owners["file"]])
    one, other = path_columns(files[first]), path_columns(files[row["file"]])
    differing = [name for name in one if one[name] != other.get(name, one[name])]
    tries: list[Try] = []
    for name in differing:  # It can name models if none of its values is two models'.
        if owners["model"].groupby(places[name].to_numpy()).nunique().max() == 1:
            tries.append({"model_column": name})
    tries += each("repeats", ["last", "mean"]) + each(
        "task_column", [] if row["task"] else differing
    )
    journal.doubt(
        f"{files[first]} and {files[row['file']]} both score {quoted(row['model'])} on the same "
        "items. If only one should count, name only the files to read.",
        tries=tries,
    )


def _apart(files: list[Path], stems: list[str], parts: list[Part]) -> list[str]:
    """What each path has that its model's other paths lack; else the file's name."""
    of_model: dict[str, dict[int, str]] = defaultdict(dict)
    for at, part in enumerate(parts):
        of_model[part.models[0]][at] = f"{absolute(files[at]).parent.as_posix()}/{stems[at]}"
    names = list(stems)
    for paths in of_model.values():
        split = [_WORD.findall(path) for path in paths.values()]
        start = _shared(split)
        end = _shared([words[start:][::-1] for words in split])
        for at, words in zip(paths, split, strict=True):
            names[at] = clean(DATE.sub("", "".join(words[start : len(words) - end]))) or stems[at]
    return names


def _shared(rows: list[list[str]]) -> int:
    """How many words they all start with."""
    alike = [len(set(level)) == 1 for level in zip(*rows, strict=False)]
    return [*alike, False].index(False)
