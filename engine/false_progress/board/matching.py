"""Later files, read as a board's first ones were, and matched to its items."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.board.records import Source
from false_progress.board.state import Items
from false_progress.core.arithmetic import Floats
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.plumbing.text import counted
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.formats import Scores, format_of, paths_in, read_scores
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed
from false_progress.readers.tables.reader import load

OneModel = Scores | Mapping[Any, float] | pd.Series

_LABELS = tuple(f"{role}_column" for role in ("model", "item", "task", "category", "prompt"))
_SCORE_COLUMNS = tuple(f"{role}_column" for role in ("score", "prediction", "answer", "maximum"))
_MEASURES = ("metric", "filter", *_SCORE_COLUMNS)
_OF_FILES = ("format", "sheet", "models_by_folder")
_OF_ANY_FORMAT = ("missing", "clip", "higher_is_better")
_DROPPED = "items dropped for missing scores"
_PLAIN_HEADINGS = ("item", "task", "category", "model", "score")


def source_of(reading: Reading, options: ReadOptions) -> Source:
    names = (*_LABELS, *_MEASURES, *_OF_FILES, *_OF_ANY_FORMAT, "ignore_columns")
    kept = {name: getattr(options, name) for name in names if getattr(options, name)}
    if options.missing != "zero":
        kept.pop("missing", None)
    is_part = options.item_list or _DROPPED in reading.counts or reading.format == "snapshot"
    return Source(reading.format, kept, bool(is_part))


def inherit(
    scores: Scores, given: ReadOptions, source: Source, rules: Rules, models: Collection[str]
) -> ReadOptions:
    """The options `given`, and those of the board that suit these scores."""
    paths, kept = list(map(Path, paths_in(scores))), dict(source.options)
    if all(path.suffix.lower() in (".csv", ".tsv") for path in paths):
        kept = {name: value for name, value in kept.items() if name not in ("format", "sheet")}
    if not paths:
        kept.pop("models_by_folder", None)
    format = given.format or kept.get("format") or format_of(scores)
    if format != source.format:
        kept = {name: value for name, value in kept.items() if name in _OF_ANY_FORMAT}
    elif format == "table" and kept.keys() & {*_LABELS, *_MEASURES, "ignore_columns"}:
        kept = _for_columns(
            kept, _headings(scores, replace(given, sheet=kept.get("sheet"))), models
        )
    if not given.higher_is_better:
        kept["lower_is_better"] = rules.lower_is_better
    kept |= {"score_range": rules.score_range, "format": format}
    return replace(given, **{name: kept[name] for name in kept if not getattr(given, name)})


def _headings(scores: Scores, options: ReadOptions) -> set[str] | None:
    """`None` for a folder of tables."""
    if isinstance(scores, pd.DataFrame):
        return {str(name).casefold() for name in (*scores.columns, *scores.index.names) if name}
    if not (path := Path(paths_in(scores)[0])).is_file():
        return None
    table = load(path, Journal(options))
    return {name.casefold() for name in table.names if name}


def _for_columns(
    kept: dict[str, Any], headings: set[str] | None, models: Collection[str]
) -> dict[str, Any]:
    """A table may lack a label of the first ones. A plain one offers no measure to choose."""
    if headings is None:
        return kept

    def is_there(name: str) -> bool:
        return any(f".{heading}".endswith(f".{name.casefold()}") for heading in headings)

    kept = {name: value for name, value in kept.items() if name not in _LABELS or is_there(value)}
    kept["ignore_columns"] = list(filter(is_there, kept.get("ignore_columns", ()))) or None
    plain = [*_PLAIN_HEADINGS, *models, *(kept[name] for name in _LABELS if name in kept)]
    if headings <= {name.casefold() for name in (*plain, *(kept["ignore_columns"] or ()))}:
        return {name: value for name, value in kept.items() if name not in _MEASURES}
    return kept


def read_one(
    scores: OneModel, given: ReadOptions, source: Source, rules: Rules, items: Items, name: str
) -> tuple[Snapshot, ReadOptions]:
    """One model's scores. The readers' warnings may hold scores, so none is passed on."""
    if isinstance(scores, Mapping):
        scores = pd.Series(list(scores.values()), list(scores))
    if isinstance(scores, pd.Series):
        scores = pd.DataFrame({"item": scores.index, "score": scores.to_numpy()})
        of_values = (*_OF_ANY_FORMAT, "score_range", "lower_is_better")  # The rest are for files.
        given = ReadOptions(**{option: getattr(given, option) for option in of_values})
    try:
        options = inherit(scores, given, source, rules, [name])
        if options.format == "table" and options.missing is None:
            options = replace(options, missing="drop-items")  # `match` knows which may be blank.
        reading = read_scores(scores, options, purpose="submission", known=frozenset(items.ids))
        if reading.doubts:
            raise InputError(reading.doubts[0])
    except InputError as error:
        raise InputError(error.message.public()) from None
    if len(reading.snapshot.models) > 1:
        cause = f"There are scores of {len(reading.snapshot.models)} models, and a submission has"
        choices = Option("models"), ", or its column with ", Option("score_column"), "."
        raise InputError(f"{cause} one. Choose it with ", *choices)
    return reading.snapshot, options


def match(
    given: Snapshot, items: Items, rules: Rules, needed: list[int], source: Source, side: str
) -> Floats:
    """In the order of `items`. Any that is not `needed` may be missing, and then scores zero."""
    ours, theirs = list(items.ids), list(given.items)
    repeats = len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs)
    if repeats:
        ours = [f"{task}: {id}" for task, id in zip(items.tasks, ours, strict=True)]
        known, theirs = set(ours), []
        for task, id in zip(given.tasks, given.items, strict=True):
            pool = rules.pooled.get(task, task)  # In a pool, ids that clash have their task's name.
            renamed = f"{pool}: {task}/{id}"
            theirs.append(renamed if renamed in known else f"{pool}: {id}")
    by_item = dict(zip(theirs, given.scores[0].tolist(), strict=True))
    unknown = sorted(by_item.keys() - set(ours))
    if source.has_others and len(unknown) < len(by_item):
        unknown = []
    missing = [ours[at] for at in needed if ours[at] not in by_item]
    faults = []
    for noun, found in (("missing item", missing), ("unknown item", unknown)):
        if found:
            faults.append(f"{counted(len(found), noun)} ({listed(found)})")
    if faults:
        hint = " Ids repeat between tasks, so each needs its task." if repeats else ""
        raise InputError(f"The scores for the {side} items have {' and '.join(faults)}.{hint}")
    return np.array([by_item.get(item, 0.0) for item in ours])
