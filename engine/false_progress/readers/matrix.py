"""Gather the parts of a reading into one matrix, with repeats averaged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.errors import InputError
from false_progress.limits import check_size
from false_progress.readers.found import Part, Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import counted, listed, lookalikes, quoted


@dataclass(frozen=True)
class Matrix:
    """Models × items, before missing scores are dealt with."""

    models: list[str]
    items: pd.DataFrame
    scores: Floats
    """Fractions; NaN where there is none."""
    attempted: Bools

    def keep(self, models: Bools, items: Bools) -> "Matrix":
        if models.all() and items.all():
            return self
        cells = np.ix_(models, items)
        names = [name for name, kept in zip(self.models, models, strict=True) if kept]
        kept_items = self.items[items].reset_index(drop=True)
        return Matrix(names, kept_items, self.scores[cells], self.attempted[cells])


def gather(parts: list[Part], scale: Scale, journal: Journal, *, unscored_is_zero: bool) -> Matrix:
    """Join the parts on model and (task, item)."""
    models = sorted({model for part in parts for model in part.models})
    mentions = pd.concat([part.items for part in parts], ignore_index=True)
    item_of_mention = mentions.groupby(["task", "item"], sort=False).ngroup().to_numpy()
    items = mentions.drop_duplicates(["task", "item"]).reset_index(drop=True)
    check_size(len(models), len(items))
    items["category"] = _categories(mentions, items["task"])
    items["key"] = _keys(mentions, item_of_mention, items, journal)
    _warn_of_lookalikes(models, items, journal)

    shape = len(models), len(items)
    sums, repeats = np.zeros(shape), np.zeros(shape, np.int32)
    attempted = np.zeros(shape, bool)
    row_of, start, unscored = {model: row for row, model in enumerate(models)}, 0, 0
    for part in parts:
        rows = np.array([row_of[model] for model in part.models], np.intp)[part.model_of]
        cells = (rows * len(items) + item_of_mention[start + part.item_of]).ravel()
        start += len(part.items)
        values = scale.fractions(part.values).ravel()
        blank = np.isnan(values)
        unscored += int(blank.sum())
        values[blank] = 0
        attempted.ravel()[cells] = True
        np.add.at(sums.ravel(), cells, values.clip(0, 1, out=values))
        np.add.at(repeats.ravel(), cells if unscored_is_zero else cells[~blank], np.int32(1))

    scored = repeats > 0
    if unscored_is_zero:
        journal.count("missing scores counted as zero", unscored)
    else:
        journal.count("missing scores left out", unscored)
    journal.count("repeats averaged into their item", int(repeats.sum() - scored.sum()))
    np.divide(sums, repeats, out=sums, where=scored)
    sums[~scored] = np.nan
    return Matrix(models, items, sums, attempted)


def _categories(mentions: pd.DataFrame, tasks: "pd.Series[str]") -> "pd.Series[str]":
    stated = mentions.loc[mentions["category"] != "", ["task", "category"]].drop_duplicates()
    if (twice := stated["task"].duplicated()).any():
        task = stated["task"][twice].iloc[0]
        raise InputError(
            f"Task {quoted(task)} is in several categories: "
            f"{listed(stated['category'][stated['task'] == task])}. Give each task one category, "
            "or choose other columns with --task-column, --category-column or --ignore-column."
        )
    category_of = dict(zip(stated["task"], stated["category"], strict=True))
    return tasks.map({task: category_of.get(task, task) for task in tasks.unique()})


def _keys(
    mentions: pd.DataFrame, item_of: Ints, items: pd.DataFrame, journal: Journal
) -> "pd.Series[str]":
    """One prompt key for each item. Items linked by any prompt share one; ids stand in for none."""
    ids = items["item"]
    restarts = ids.duplicated(keep=False) & ~ids.str.fullmatch("[0-9a-f]{32,}")
    keys = ids.mask(restarts, items["task"] + "/" + ids)
    known = (mentions["key"] != "").to_numpy()
    key_of, texts = pd.factorize(mentions["key"][known], sort=True)
    if not len(texts):
        return keys
    size = len(texts) + len(items)  # A graph of the keys, in order, and then the items.
    links = coo_array((np.ones(len(key_of)), (key_of, len(texts) + item_of[known])), (size, size))
    groups, group = connected_components(links, directed=False)
    if groups == 1 and len(items) > 1:
        journal.warn("Every item has the same prompt, so items are told apart by their ids.")
        return keys
    first = np.unique(group, return_index=True)[1][group[len(texts) :]]
    linked = first < len(texts)
    keys[linked] = texts[first[linked]].to_numpy()
    return keys


def _warn_of_lookalikes(models: list[str], items: pd.DataFrame, journal: Journal) -> None:
    for kind, names in (
        ("Models", models),
        ("Tasks", items["task"].unique()),
        ("Categories", items["category"][items["category"] != items["task"]].unique()),
    ):
        for group in lookalikes(names)[:10]:
            journal.warn(
                f"{kind} {listed(group)} differ only by case and were kept apart. "
                "If they are the same, spell them alike."
            )
    if twins := int(
        items.assign(item=items["item"].str.lower()).duplicated(["task", "item"]).sum()
    ):
        journal.warn(
            f"Some item ids differ only by case, and were kept apart ({counted(twins, 'pair')})."
        )
