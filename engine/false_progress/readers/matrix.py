"""Gather the parts of a reading into one matrix, and deal with its gaps aloud."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.errors import ChoiceError, Message, Option, Private, Try
from false_progress.plumbing.limits import check_size
from false_progress.plumbing.text import counted
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed, lookalikes, quoted
from false_progress.readers.options import Missing
from false_progress.readers.raw import RawScores

Texts: TypeAlias = "pd.Series[str]"
_FEWEST_TO_COMPARE = 100  # On fewer items, two models may agree by chance.
_MEANINGS: dict[Missing, str] = {
    "drop-items": "items that any model lacks are dropped",
    "drop-models": "models that lack any item are dropped",
    "zero": "a missing score counts as zero",
}


@dataclass(frozen=True)
class Matrix:
    """Models × items."""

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


def gather(raw: RawScores, journal: Journal) -> Matrix:
    """Join the parts on model and (task, item)."""
    models = sorted({model for part in raw.parts for model in part.models})
    mentions = pd.concat([part.items for part in raw.parts], ignore_index=True)
    item_of_mention = mentions.groupby(["task", "item"], sort=False).ngroup().to_numpy()
    items = mentions.iloc[np.unique(item_of_mention, return_index=True)[1]].reset_index(drop=True)
    check_size(len(models), len(items))
    items["category"] = _categories(mentions, items["task"], raw)
    items["key"] = _keys(mentions, item_of_mention, items, journal)

    unscored_is_zero = (journal.options.missing or raw.unscored) == "zero"
    keeps_last = journal.options.repeats == "last"
    shape = len(models), len(items)
    sums, repeats = np.zeros(shape), np.zeros(shape, np.int32)
    attempted = np.zeros(shape, bool)
    row_of, start, unscored = {model: row for row, model in enumerate(models)}, 0, 0
    for part in raw.parts:
        rows = np.array([row_of[model] for model in part.models], np.intp)[part.model_of]
        lines = np.broadcast_arrays(*np.atleast_2d(rows, part.item_of, part.values))
        for model_of, item_of, stated in zip(*lines, strict=True):  # One at a time, to save memory.
            cells = model_of * len(items) + item_of_mention[start + item_of]
            values, blank = journal.options.scale.fractions(stated), np.isnan(stated)
            unscored += int(blank.sum())
            values[blank] = 0
            attempted.ravel()[cells] = True
            counts = slice(None) if unscored_is_zero else ~blank
            cells, values = cells[counts], values.clip(0, 1, out=values)[counts]
            np.add.at(repeats.ravel(), cells, np.int32(1))
            if keeps_last:
                sums.ravel()[cells] = values
            else:
                np.add.at(sums.ravel(), cells, values)
        start += len(part.items)

    scored = repeats > 0
    fate = "counted as zero" if unscored_is_zero else "left out"
    journal.count(f"missing scores {fate}", unscored)
    fate = "replaced by a later one" if keeps_last else "averaged into their item"
    journal.count(f"repeats {fate}", int(repeats.sum() - scored.sum()))
    if not keeps_last:
        np.divide(sums, repeats, out=sums, where=scored)
    sums[~scored] = np.nan
    return Matrix(models, items, sums, attempted)


def _categories(mentions: pd.DataFrame, tasks: Texts, raw: RawScores) -> Texts:
    stated = mentions.loc[mentions["category"] != "", ["task", "category"]].drop_duplicates()
    twice = stated["task"].duplicated()
    if twice.any():
        task = stated["task"][twice].iloc[0]
        both = Private(f": {listed(stated['category'][stated['task'] == task])}", "")
        cause = f"Task {quoted(task)} is in several categories"
        raise ChoiceError(cause, both, ".", tries=raw.others("category"))
    category_of = dict(zip(stated["task"], stated["category"], strict=True))
    return tasks.map({task: category_of.get(task, task) for task in tasks.unique()})


def _keys(mentions: pd.DataFrame, item_of: Ints, items: pd.DataFrame, journal: Journal) -> Texts:
    """One prompt key for each item. Items linked by any prompt share one; ids stand in for none."""
    ids, tasks = items["item"], items["task"]
    restarts = ids.duplicated(keep=False)
    if restarts.any():
        ids = ids.mask(restarts & ~ids.str.fullmatch("[0-9a-f]{32,}"), tasks + "/" + ids)
    known = (mentions["key"] != "").to_numpy()
    key_of, texts = pd.factorize(mentions["key"][known], sort=True)
    if not len(texts):
        return ids
    size = len(texts) + len(items)  # A graph of the keys, in order, and then the items.
    links = coo_array((np.ones(len(key_of)), (key_of, len(texts) + item_of[known])), (size, size))
    groups, group = connected_components(links, directed=False)
    first = np.unique(group, return_index=True)[1][group[len(texts) :]]
    by_task = pd.Series(first).groupby(tasks)
    is_placeholder = (by_task.transform("nunique") == 1) & (by_task.transform("size") > 3)
    is_placeholder |= groups == 1 and len(items) > 1
    for task in tasks[is_placeholder].unique():
        text = "has the same prompt for every item, so they are told apart by their ids."
        journal.warn(text, about=f"Task {quoted(task)}")
    linked, keys = (first < len(texts)) & ~is_placeholder.to_numpy(), ids.copy()
    keys[linked] = texts[first[linked]].to_numpy()
    return keys


def warn_of_lookalikes(matrix: Matrix, journal: Journal) -> None:
    items = matrix.items
    names = {"Models": matrix.models, "Tasks": list(items["task"].unique())}
    names["Categories"] = list(set(items["category"].unique()) - set(names["Tasks"]))
    for kind in names:
        for group in lookalikes(names[kind])[:10]:
            journal.warn(f"{kind} {listed(group)} differ only by case and were kept apart.")
    if items.assign(item=items["item"].str.lower()).duplicated(["task", "item"]).any():
        journal.warn("Some item ids differ only by case, and were kept apart.")


def warn_of_copies(matrix: Matrix, journal: Journal) -> None:
    alike = pd.Series(matrix.models).groupby([hash(row.tobytes()) for row in matrix.scores])
    for _, copies in alike:
        if len(copies) > 1 and len(matrix.items) >= _FEWEST_TO_COMPARE:
            journal.warn("have the same score on every item, as copies do.", about=listed(copies))


def complete(matrix: Matrix, raw: RawScores, journal: Journal) -> Matrix:
    """Fill or drop until every model has a score on every item."""
    gaps, chosen = np.isnan(matrix.scores), journal.options.missing
    unscored, absent = gaps & matrix.attempted, gaps & ~matrix.attempted
    if gaps.all():
        raise ChoiceError("There is not one score in it.")
    models, items = np.ones(gaps.shape[0], bool), np.ones(gaps.shape[1], bool)
    if (chosen or raw.unscored) == "zero" and "missing scores counted as zero" in journal.counts:
        _say("zero", journal)
    if chosen == "zero" and absent.any() and _mismatch(matrix):
        text = "Zeros may stand for scores under another name or id. To see which, leave out "
        journal.warn(text, Option("missing"), ".")
    for cells, policy in ((absent, chosen or raw.absent), (unscored, chosen or raw.unscored)):
        if not cells.any():
            continue
        if policy is None:
            raise _question("", matrix, cells, raw)
        _say(policy, journal)
        if policy == "zero":
            matrix.scores[cells] = 0
            journal.count("missing scores counted as zero", int(cells.sum()))
            continue
        # A model or an item without any score would otherwise take all the rest with it.
        models &= ~gaps.all(axis=1)
        items &= ~gaps.all(axis=0)
        if policy == "drop-models":
            models &= ~cells[:, items].any(axis=1)
        else:
            items &= ~cells[models].any(axis=0)
    if not items.any() or models.sum() < min(2, len(models)):
        left = counted(int(models.sum()), "model") if items.any() else "no item"
        start = f"Once {journal.said('missing scores')}, {left} is left. "
        raise _question(start, matrix, gaps, raw)
    if (chosen or raw.absent) != "zero":
        journal.count("scores absent from the files", int(absent.sum()))
    kept = matrix.keep(models, items)
    journal.count("models dropped for missing scores", int((~models).sum()))
    journal.count("items dropped for missing scores", int((~items).sum()))
    journal.count("scores dropped with them", np.isfinite(matrix.scores).sum() - kept.scores.size)
    if not items.all() and not chosen:
        journal.note("Items that some model lacks were dropped, which may move others' figures.")
    if dropped := sorted(set(matrix.models) - set(kept.models)):
        journal.warn(f"Models dropped for missing scores: {listed(dropped)}.")
    if lost := sorted(set(matrix.items["task"].unique()) - set(kept.items["task"].unique())):
        journal.warn(f"Tasks dropped whole for missing scores: {listed(lost)}.")
    return kept


def _say(policy: Missing, journal: Journal) -> None:
    why = "as asked" if journal.options.missing else "the harness's convention"
    journal.choose("missing scores", _MEANINGS[policy], why)


def _question(start: str, matrix: Matrix, gaps: Bools, raw: RawScores) -> ChoiceError:
    """Name the cause of the gaps. Zeros are not offered for what may be a mismatch of names."""
    drops: list[Try] = [{"missing": "drop-items"}, {"missing": "drop-models"}]
    if cause := _mismatch(matrix):
        drops = drops if matrix.attempted.sum(axis=0).max() > 1 else []  # Nothing is shared.
        return ChoiceError(start, cause, tries=[*raw.others("item"), *drops])
    column = int(gaps.sum(axis=0).argmax())
    model, item = matrix.models[int(gaps[:, column].argmax())], matrix.items.iloc[column]
    example = f"{quoted(model)} on item {quoted(item['item'])} of task {quoted(item['task'])}"
    cause = f"{start}Missing scores: {gaps.sum():,} of {gaps.size:,}, such as that of {example}."
    return ChoiceError(cause, tries=[*drops, {"missing": "zero"}])


def _mismatch(matrix: Matrix) -> str:
    """Two models that share no item, or that each have as many which the other lacks."""
    tried = matrix.attempted
    sizes = tried.sum(axis=1)

    def own(row: int, other: int) -> str:
        items = matrix.items[tried[row] & ~tried[other]]
        task = items["task"].iloc[0]
        ids = listed(items["item"][items["task"] == task], 3)
        return f" Only {quoted(matrix.models[row])} has {ids}, of task {quoted(task)}."

    for row in np.flatnonzero(~tried.all(axis=1))[:50]:
        common = tried[:, tried[row]].sum(axis=1)
        other = int(common.argmin())
        if not common[other] or sizes.min() == sizes.max():
            pair = " and ".join(quoted(matrix.models[each]) for each in (row, other))
            cause = f"The names or ids do not match: {pair} share {counted(common[other], 'item')}."
            return Message(cause, Private(own(row, other) + own(other, row), ""))
    return ""
