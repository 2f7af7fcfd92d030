"""Gather the parts of a reading into one matrix, and deal with its gaps aloud."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.errors import InputError, Message, Option
from false_progress.plumbing.limits import check_size
from false_progress.plumbing.text import counted
from false_progress.readers.journal import Journal
from false_progress.readers.names import either, listed, lookalikes, quoted
from false_progress.readers.options import Missing
from false_progress.readers.raw import Part, RawScores, Scale

_MEANINGS: dict[Missing, str] = {
    "drop-items": "items that any model lacks are dropped",
    "drop-models": "models that lack any item are dropped",
    "zero": "a missing score counts as zero",
}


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
    fate = "counted as zero" if unscored_is_zero else "left out"
    journal.count(f"missing scores {fate}", unscored)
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


def complete(matrix: Matrix, raw: RawScores, chosen: Missing | None, journal: Journal) -> Matrix:
    """Fill or drop until every model has a score on every item."""
    gaps = np.isnan(matrix.scores)
    unscored, absent = gaps & matrix.attempted, gaps & ~matrix.attempted
    if gaps.all():
        raise InputError("There is not one score in it.")
    models, items = np.ones(gaps.shape[0], bool), np.ones(gaps.shape[1], bool)
    if (chosen or raw.unscored) == "zero" and "missing scores counted as zero" in journal.counts:
        _say("zero", chosen, journal)
    if chosen == "zero" and absent.any() and _mismatch(matrix):
        journal.warn(
            "Zeros may stand for scores that are there under another name or id. Leave out "
            "--missing to see which."
        )
    for cells, policy in ((absent, chosen or raw.absent), (unscored, chosen or raw.unscored)):
        if not cells.any():
            continue
        if policy is None:
            raise InputError(_question(matrix, gaps, cells))
        _say(policy, chosen, journal)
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
        raise InputError(
            f"Once {journal.choices['missing scores']}, {left} is left. "
            + _question(matrix, gaps, gaps)
        )
    if (chosen or raw.absent) != "zero":
        journal.count("scores absent from the files", int(absent.sum()))
    _report_drops(matrix, models, items, journal)
    return matrix.keep(models, items)


def _say(policy: Missing, chosen: Missing | None, journal: Journal) -> None:
    why = f"--missing {chosen}" if chosen else "the harness's convention, see --missing"
    journal.choose("missing scores", f"{_MEANINGS[policy]} ({why})")


def _report_drops(matrix: Matrix, models: Bools, items: Bools, journal: Journal) -> None:
    journal.count("models dropped for missing scores", int((~models).sum()))
    journal.count("items dropped for missing scores", int((~items).sum()))
    present = ~np.isnan(matrix.scores)
    journal.count("scores dropped with them", int(present.sum() - models.sum() * items.sum()))
    if not models.all():
        dropped = [model for model, kept in zip(matrix.models, models, strict=True) if not kept]
        journal.warn(f"Models dropped for missing scores: {listed(dropped)}.")
    if lost := sorted(
        set(matrix.items["task"].unique()) - set(matrix.items["task"][items].unique())
    ):
        journal.warn(f"Tasks dropped whole for missing scores: {listed(lost)}.")


def _question(matrix: Matrix, gaps: Bools, cells: Bools) -> str:
    """Name the cause of the gaps, and the ways of `--missing` that suit it and leave enough."""
    column = int(cells.sum(axis=0).argmax())
    model, item = matrix.models[int(cells[:, column].argmax())], matrix.items.iloc[column]
    items_left = int((~gaps[~gaps.all(axis=1)].any(axis=0)).sum())
    models_left = int((~gaps[:, ~gaps.all(axis=0)].any(axis=1)).sum())
    ways = [
        Message(Option("missing", f"drop-{kind}s"), f" (keeps {left:,} of {counted(size, kind)})")
        for kind, left, size in (
            ("item", items_left, gaps.shape[1]),
            ("model", models_left, gaps.shape[0]),
        )
        if left > 1
    ]
    if cause := _mismatch(matrix):
        return cause + (f" If they really differ, choose {' or '.join(ways)}." if ways else "")
    return Message(
        f"Missing scores: {gaps.sum():,} of {gaps.size:,}, such as that of {quoted(model)} on item "
        f"{quoted(item['item'])} of task {quoted(item['task'])}. "
        "Choose ",
        either([*ways, Option("missing", "zero")]),
        ".",
    )


def _mismatch(matrix: Matrix) -> str:
    """Why gaps look like one thing under two names, if they do."""
    tried, items = matrix.attempted, matrix.items
    short, rare = np.flatnonzero(~tried.all(axis=1)), np.flatnonzero(~tried.all(axis=0))[:100_000]
    ids = list(items["item"].iloc[rare])
    tasks = list(items["task"].iloc[rare])
    for kind, names, scopes, lines in (
        ("models", [matrix.models[row] for row in short], [""] * len(short), tried[short]),
        ("item ids", ids, tasks, tried[:, rare].T),
        ("tasks", tasks, ids, tried[:, rare].T),
    ):
        alike: dict[tuple[str, str], list[int]] = defaultdict(list)
        for position, (name, scope) in enumerate(zip(names, scopes, strict=True)):
            alike[_skeleton(name), scope].append(position)
        for first, second, *_ in (group for group in alike.values() if len(group) > 1):
            if not (lines[first] & lines[second]).any():
                return (
                    f"The {kind} {listed([names[first], names[second]])} look like two spellings "
                    "of one name, since each has the scores that the other lacks. Spell them alike."
                )
    sizes = tried.sum(axis=1)
    for row in short[:50]:  # Two runs that share nothing, or are as long and yet differ.
        common = tried[:, tried[row]].sum(axis=1)
        other = int(common.argmin())
        if not common[other] or sizes.min() == sizes.max():
            own, theirs = (
                "item {1} of task {0}".format(
                    *map(quoted, items.loc[int(only.argmax()), ["task", "item"]])
                )
                for only in (tried[row] & ~tried[other], tried[other] & ~tried[row])
            )
            return (
                f"The names or ids do not match: {quoted(matrix.models[row])} and "
                f"{quoted(matrix.models[other])} share {counted(common[other], 'item')}. One has "
                f"{own}, the other {theirs}. Give each model, task and item one name throughout."
            )
    return ""


def _skeleton(name: str) -> str:
    """A name without its case, its punctuation, and the zeros that pad its numbers."""
    return re.sub(r"\.0+$|(?<!\d)0+(?=\d)|[\W_]", "", name.casefold())
