"""Later files, read as a board's first ones were, and matched to its items."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.board.records import Source, Terms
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
from false_progress.readers.tables.named_columns import path_columns
from false_progress.readers.tables.reader import load

OneModel = Scores | Mapping[Any, float] | pd.Series

_LABELS = tuple(f"{role}_column" for role in ("model", "item", "task", "category", "prompt"))
_SCORE_COLUMNS = tuple(f"{role}_column" for role in ("score", "prediction", "answer", "maximum"))
_MEASURES = ("metric", "filter", *_SCORE_COLUMNS)
_OF_COLUMNS = (*_LABELS, *_MEASURES, "ignore_columns")
_OF_ANY_FORMAT = ("missing", "clip", "higher_is_better")
_DROPPED = "items dropped for missing scores"
_PLAIN_HEADINGS = ("item", "task", "category", "model", "score")
_UNREADABLE = (
    "The scores for the guarded items cannot be read as one model's. The cause is withheld here, "
    "since it may be private: `false-progress read` on their files shows it."
)


def source_of(reading: Reading, options: ReadOptions) -> Source:
    names = (*_OF_COLUMNS, *_OF_ANY_FORMAT, "format", "sheet", "models_by_folder", "repeats")
    kept = {name: getattr(options, name) for name in names if getattr(options, name)}
    if options.missing != "zero":
        kept.pop("missing", None)
    is_part = options.item_list or _DROPPED in reading.counts or reading.format == "snapshot"
    return Source(reading.format, kept, bool(is_part), reading.scored_by)


def inherit(
    scores: Scores, given: ReadOptions, source: Source, rules: Rules, models: Collection[str]
) -> ReadOptions:
    """The options `given`, and those of the first files that suit these scores."""
    paths, kept = list(map(Path, paths_in(scores))), dict(source.options)
    if all(path.suffix.lower() in (".csv", ".tsv") for path in paths):
        kept = {name: value for name, value in kept.items() if name not in ("format", "sheet")}
    if not paths:
        kept.pop("models_by_folder", None)
    format = given.format or kept.get("format") or format_of(scores)
    if format != source.format:
        kept = {name: value for name, value in kept.items() if name in _OF_ANY_FORMAT}
    elif format == "table" and kept.keys() & set(_OF_COLUMNS):
        if isinstance(scores, pd.DataFrame):
            kept = _for_columns(kept, [*scores.columns, *scores.index.names], models)
        elif paths and paths[0].is_file():
            table = load(paths[0], Journal(replace(given, sheet=kept.get("sheet"))))
            places = path_columns(paths[0]) if len(paths) > 1 else {}
            kept = _for_columns(kept, table.names, models, places)
    if not given.higher_is_better:
        kept["lower_is_better"] = rules.lower_is_better
    kept |= {"score_range": rules.score_range, "format": format}
    return replace(given, **{name: kept[name] for name in kept if not getattr(given, name)})


def _for_columns(
    kept: dict[str, Any],
    columns: Sequence[object],
    models: Collection[str],
    places: Collection[str] = (),
) -> dict[str, Any]:
    """A table may lack a label of the first ones. A plain one offers no measure to choose."""
    headings = {str(column).casefold() for column in columns if column}

    def is_there(name: str) -> bool:
        is_joined = set(name.casefold().split("+")) <= {*headings, *places}
        return is_joined or any(f".{own}".endswith(f".{name.casefold()}") for own in headings)

    kept = {name: value for name, value in kept.items() if name not in _LABELS or is_there(value)}
    kept["ignore_columns"] = list(filter(is_there, kept.get("ignore_columns", ()))) or None
    plain = [*_PLAIN_HEADINGS, *models, *(kept[name] for name in _LABELS if name in kept)]
    if headings <= {name.casefold() for name in (*plain, *(kept["ignore_columns"] or ()))}:
        return {name: value for name, value in kept.items() if name not in _MEASURES}
    return kept


def read_row(
    sets: Sequence[Any], options: ReadOptions, name: str, terms: Terms, void: Collection[int]
) -> Floats:
    """One model's scores on the open items, and on any fresh ones. A void item may be missing.

    A refusal is free, and an entrant's model may choose the items on which it fails. So none
    names a guarded item, its line in a file, or how many are at fault.
    """
    setup, row = terms.setup, list[float]()
    sides = {"open": setup.open, "guarded": setup.fresh}
    for scores, source, (side, items) in zip(sets, terms.sources, sides.items(), strict=False):
        try:
            given = _read_one(scores, options, source, setup.rules, items, name)
        except InputError as error:
            raise InputError(error.message.public() if side == "open" else _UNREADABLE) from None
        ids, by_id = _ids(items, given, setup.rules)
        missing = [id for at, id in enumerate(ids, len(row)) if id not in by_id and at not in void]
        if (options.missing or source.options.get("missing")) == "zero":
            missing = []
        unknown = sorted(by_id.keys() - set(ids))
        if source.has_others and len(unknown) < len(by_id):
            unknown = []
        if missing or unknown:
            private = set(setup.fresh.ids) - set(items.ids)
            if unknown and private.intersection(given.items):
                cause = "The scores for the open items include guarded ones. Give those with "
                raise InputError(cause, Option("guarded"), ".")
            faults = []
            for noun, found in (("missing item", missing), ("unknown item", unknown)):
                if found:
                    named = f"{counted(len(found), noun)} ({listed(found)})"
                    faults.append(named if side == "open" else f"{noun}s (withheld)")
            hint = "" if ids == items.ids else " Ids repeat between tasks, so each needs its task."
            raise InputError(f"The scores for the {side} items have {' and '.join(faults)}.{hint}")
        row += [by_id.get(id, 0.0) for id in ids]
    return np.array(row)


def _read_one(
    scores: OneModel, given: ReadOptions, source: Source, rules: Rules, items: Items, name: str
) -> Snapshot:
    """The readers' warnings may hold scores, so none is passed on."""
    if isinstance(scores, Mapping):
        scores = pd.Series(list(scores.values()), list(scores))
    if isinstance(scores, pd.Series):
        scores = pd.DataFrame({"item": scores.index, "score": scores.to_numpy()})
        of_values = (*_OF_ANY_FORMAT, "repeats", "score_range", "lower_is_better")  # Not of files
        given = ReadOptions(**{option: getattr(given, option) for option in of_values})
    options = inherit(scores, given, source, rules, [name])
    if options.format == "table" and options.missing is None:
        options = replace(options, missing="drop-items")  # Only we know which may be blank.
    reading = read_scores(
        scores, options, purpose="submission", known=items.ids, usual=source.scored_by
    )
    if reading.doubts:
        raise InputError(reading.doubts[0])
    if len(reading.snapshot.models) > 1:
        cause = f"There are scores of {len(reading.snapshot.models)} models, and a submission has"
        choices = Option("models"), ", or its column with ", Option("score_column"), "."
        raise InputError(f"{cause} one. Choose it with ", *choices)
    return reading.snapshot


def _ids(items: Items, given: Snapshot, rules: Rules) -> tuple[Sequence[str], dict[str, float]]:
    """The board's items, and the given scores, by id; or by task and id, where ids repeat."""
    scores = given.scores[0].tolist()
    if len(set(items.ids)) == len(items) and len(set(given.items)) == len(scores):
        return items.ids, dict(zip(given.items, scores, strict=True))
    ours = [f"{task}: {id}" for task, id in zip(items.tasks, items.ids, strict=True)]
    known, theirs = set(ours), {}
    for task, id, score in zip(given.tasks, given.items, scores, strict=True):
        pool = rules.pooled.get(task, task)  # In a pool, ids that clash have their task's name.
        renamed = f"{pool}: {task}/{id}"
        theirs[renamed if renamed in known else f"{pool}: {id}"] = score
    return ours, theirs
