"""Turn a source's files into a snapshot by following its recipe."""

import pickle
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError
from false_progress.readers.snapshots.parsing.parsers import PARSERS
from false_progress.readers.snapshots.parsing.recipes import Recipe

_UNREADABLE = (ValueError, TypeError, EOFError, pickle.UnpicklingError, zipfile.BadZipFile)


def assemble(name: str, recipe: Recipe, files: Sequence[Path]) -> Snapshot:
    """Parse files whose hashes have been checked, in the order in which they are declared."""
    try:
        table = PARSERS[recipe.parser](files, **recipe.facts)
        labels = _labels(table)
        _require_complete(table, labels["item"])
        scores = table.to_numpy(dtype=float).T
    except (KeyError, *_UNREADABLE) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        names = ", ".join(file.name for file in files)
        raise InputError(f"Cannot read {name} from {names}: {cause}.") from error
    snapshot = Snapshot.build(
        name,
        models=labels["model"],
        items=labels["item"],
        tasks=labels["task"],
        categories=labels.get("category"),
        keys=labels.get("key"),
        scores=scores,
        rules=Rules(**recipe.rules),
    )
    return replace(
        snapshot, dates=table.attrs.get("dates", {}), split_by_category=recipe.split_by_category
    )


def _labels(table: pd.DataFrame) -> dict[str, list[str]]:
    levels = {kind: table.index.get_level_values(kind) for kind in map(str, table.index.names)}
    levels["model"] = table.columns
    for kind, values in levels.items():
        if values.hasnans or "" in values:
            raise ValueError(f"a record has no {kind}")
    return {kind: [str(value) for value in values] for kind, values in levels.items()}


def _require_complete(table: pd.DataFrame, items: Sequence[str]) -> None:
    rows, columns = table.isna().to_numpy().nonzero()
    if len(rows):
        raise ValueError(f"{table.columns[columns[0]]!r} has no score on item {items[rows[0]]!r}")
