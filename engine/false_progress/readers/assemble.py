"""From raw scores to a snapshot: the steps that every format shares."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Private
from false_progress.plumbing.files import sha256
from false_progress.plumbing.limits import MAX_TASKS, check_size
from false_progress.plumbing.text import counted, printable
from false_progress.readers.item_list import listed_ids
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import Matrix, complete, gather
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import ReadOptions, listed_models
from false_progress.readers.raw import RawScores, Scale
from false_progress.readers.reading import FEWEST_PROMPTS, Reading, rule_choices
from false_progress.readers.summaries import compare

Purpose = Literal["trials", "board", "submission"]
"""Trials need two models, and pool the tasks that cannot be split. A board takes the scores as
they are. A submission's files are all one model's."""

_POOL = "other"


def assemble(
    raw: RawScores,
    options: ReadOptions,
    journal: Journal,
    *,
    name: str,
    format: str,
    source: str,
    purpose: Purpose = "trials",
) -> Reading:
    """`name` is the snapshot's; `source` is what error messages call the input."""
    scale, rules = Scale.of(options), options.rules(raw.weighting or "items")
    ids = listed_ids(options, journal)
    try:
        if not any(part.values.size for part in raw.parts):
            raise InputError("There are no item scores in it.")
        zero = (options.missing or raw.unscored) == "zero"
        matrix = gather(raw.parts, scale, journal, unscored_is_zero=zero)
        matrix = complete(_select(matrix, ids, options, journal), raw, options.missing, journal)
        items = matrix.items
        if purpose == "trials":
            items = _pool_small_tasks(items, rules, journal)
        check_size(len(matrix.models), len(items), items["task"].nunique())
    except InputError as error:  # An earlier remark, on a bad file say, is often the cause.
        earlier = [*journal.doubt.sentences(), *journal.warn.sentences()]
        remarks = [Private(f" Warning: {text}", "") for text in earlier[:3]]
        raise InputError(f"{source}: ", error.message, *remarks) from error
    if format != "table":
        compare(raw, matrix, scale, journal)

    def build(items: pd.DataFrame) -> Snapshot:
        tasks = zip(matrix.items["task"], items["task"], strict=True)
        return Snapshot.build(
            name,
            models=matrix.models,
            items=items["item"].tolist(),
            tasks=items["task"].tolist(),
            categories=items["category"].tolist(),
            keys=items["key"].tolist(),
            scores=matrix.scores,
            rules=replace(
                rules,
                score_range=(scale.low, scale.high) if options.score_range else None,
                lower_is_better=scale.lower_is_better,
                pooled={own: pool for own, pool in tasks if own != pool},
            ),
        )

    first, *others = matrix.scores
    if others and purpose != "submission" and all((row == first).all() for row in others):
        journal.doubt(
            "Every model has the same score on every item, so the export looks broken. Check it, "
            f"or name other scores with {'--score-column' if format == 'table' else '--metric'}."
        )
    journal.count("items that repeat a prompt, kept with it", int(items["key"].duplicated().sum()))
    if options.score_range or options.lower_is_better:
        worst, best = (scale.high, scale.low) if scale.lower_is_better else (scale.low, scale.high)
        journal.choose("score range", f"{worst:g} counts as 0% and {best:g} as 100%")
    if scale.high > 2 and all(not (part.values > 1).any() for part in raw.parts):
        journal.warn(f"--score-range goes up to {scale.high:g}, but no score is above 1.")
    choices = journal.choices | rule_choices(rules)
    why = "the format's own" if raw.weighting else "the default"
    choices["weighting"] += f" ({'--weighting' if options.weighting else why})"
    moved = items["task"] != matrix.items["task"]
    is_reweighted = moved.any() and _tasks_matter(rules)
    is_reweighted &= matrix.items["task"].nunique() <= MAX_TASKS
    as_given = pd.Index([model for part in raw.parts for model in part.models]).unique()
    return Reading(
        snapshot=build(items),
        format=format,
        choices=choices,
        counts=dict(journal.counts),
        doubts=journal.doubt.sentences(),
        warnings=journal.warn.sentences(),
        notes=journal.note.sentences(),
        inputs={printable(str(path)): sha256(path) for path in sorted(journal.used)},
        dates={model: raw.dates[model] for model in matrix.models if model in raw.dates},
        order=tuple(as_given[as_given.isin(matrix.models)]),
        _unpooled=build(matrix.items) if is_reweighted else None,
        _source=source,
    )


def _select(matrix: Matrix, ids: set[str] | None, options: ReadOptions, journal: Journal) -> Matrix:
    """Keep what `--models` and `--item-list` name."""
    wanted = set(listed_models(options, matrix.models) or matrix.models)
    if unknown := sorted(wanted - set(matrix.models)):
        raise InputError(
            f"--models names {listed(unknown)}, but the models are {listed(matrix.models, 20)}."
        )
    models = np.array([model in wanted for model in matrix.models])
    journal.count("models not in --models, left out", int((~models).sum()))
    items = matrix.attempted[models].any(axis=0)
    if ids is not None:
        is_listed = matrix.items["item"].isin(ids).to_numpy()
        if not (items := items & is_listed).any():
            example = quoted(matrix.items["item"].iloc[0])
            raise InputError(f"No item is in --item-list. Their ids look like {example}.")
        journal.count("items not in --item-list, left out", int((~is_listed).sum()))
        if unseen := len(ids - set(matrix.items["item"])):
            journal.warn(f"--item-list has {counted(unseen, 'id')} that no file scores, left out.")
    return matrix.keep(models, items)


def _pool_small_tasks(items: pd.DataFrame, rules: Rules, journal: Journal) -> pd.DataFrame:
    """Pool the tasks that cannot be split: within each category first, so that it survives."""
    sizes = items.groupby("task")["key"].nunique()
    if sizes.min() >= FEWEST_PROMPTS or len(sizes) == 1:
        return items
    pooled = items.copy()
    small = items["task"].map(sizes) < FEWEST_PROMPTS
    taken = set(sizes.index) | set(items["category"])
    in_category = items.groupby("category")["key"].transform("nunique") >= FEWEST_PROMPTS
    real_category = items.groupby("category")["task"].transform("nunique") > 1
    stays = small & in_category & real_category
    for category, group in items[stays].groupby("category"):
        name = _unused(f"{_POOL} ({category})", taken)
        hosts = items["task"][~small & (items["category"] == category)]
        _pool(pooled, group.index, name, str(category), hosts)
    if (rest := small & ~stays).any():
        name = _unused(_POOL, taken)
        _pool(pooled, items.index[rest], name, name, pooled["task"][~rest])

    moved = pooled["task"] != items["task"]
    clashes = pooled.duplicated(["task", "item"], keep=False) & moved
    pooled["item"] = items["item"].mask(clashes, items["task"] + "/" + items["item"])
    names = sorted(items["task"][moved].unique())
    journal.count("tasks too small to split, pooled", len(names))
    targets = sorted(pooled["task"][moved].unique())
    # Where every item is its own task, the tasks' names may be item text.
    which = listed(names) if sizes.max() > 1 else "every task"
    text = f"Too small to split, with one distinct prompt: {which}. Pooled into {listed(targets)}."
    if _tasks_matter(rules):
        journal.warn(f"{text} That changes their weight in trials, though not on the leaderboard.")
    else:
        journal.note(text)
    return pooled


def _tasks_matter(rules: Rules) -> bool:
    return rules.weighting != "items" or rules.ranking != "score"


def _pool(
    items: pd.DataFrame,
    rows: "pd.Index[int]",
    name: str,
    category: str,
    hosts: "pd.Series[str]",
) -> None:
    """Make the rows a task; if they are still too few, they join the smallest of the hosts."""
    if items.loc[rows, "key"].nunique() < FEWEST_PROMPTS and len(hosts):
        name = str(hosts.value_counts().sort_index().idxmin())
        category = items["category"][items["task"] == name].iloc[0]
    items.loc[rows, ["task", "category"]] = name, category


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "+"
    return name
