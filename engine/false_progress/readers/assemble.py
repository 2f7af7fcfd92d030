"""From raw scores to a snapshot: the steps that every format shares."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import ChoiceError, InputError, Option, Private, Try
from false_progress.plumbing.limits import MAX_TASKS
from false_progress.plumbing.text import counted
from false_progress.readers.item_list import listed_ids
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import (
    Matrix,
    Texts,
    complete,
    gather,
    warn_of_copies,
    warn_of_lookalikes,
)
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import Scale, are_strays, each
from false_progress.readers.raw import RawScores
from false_progress.readers.reading import Reading, rule_choices

Purpose = Literal["trials", "preview", "season", "board", "submission"]
"""Trials need two models, and pool the tasks that cannot be split. A preview and a
season pool them too. A board takes the scores as they are. A submission is all one model's."""

_FEWEST_PROMPTS = 2  # One for each side of a split.
_POOL = "other"
_USUAL_RANGES = ((1, 2), (0, 2), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100), (-1, 1))


def check_range(raw: RawScores, journal: Journal) -> None:
    """Refuse scores that are out of range. Another range is offered only if most models need it."""
    strays = [part.stray for part in raw.parts if part.stray]
    if not strays:
        return
    values = np.concatenate([part.values[~np.isnan(part.values)] for part in raw.parts])
    scale = journal.options.scale
    outside = values[scale.excludes(values)]
    if journal.options.clip:
        journal.count("scores outside the range, clipped", len(outside))
        return
    models, beyond = set[str](), set[str]()
    for part in raw.parts:
        rows = np.broadcast_to(part.model_of, part.values.shape)[scale.excludes(part.values)]
        beyond.update(part.models[row] for row in np.unique(rows))
        models.update(part.models)
    is_marker = outside.min() == outside.max() < 0 and 0 in values  # As -1 is for a failure.
    is_near = not scale.excludes(outside, slack=0.1).any()
    is_stray = is_marker or is_near or are_strays(scale.excludes(values))
    is_usual = len(outside) > max(2, len(values) / 10) and 2 * len(beyond) > len(models)
    tries: list[Try] = raw.others("maximum")
    if not tries and np.isfinite(outside).all() and (is_stray or is_usual):
        tries = [{"clip": True}] if is_stray else each("score_range", _ranges(values))
    extent = f" That is so for {len(outside):,} of {len(values):,} scores, which run from "
    extent += f"{values.min():.10g} to {values.max():.10g}."
    if len(beyond) < len(models) and not is_stray:
        extent += f" All are those of {listed(sorted(beyond), 3)}."
    raise ChoiceError(strays[0], Private(extent, ""), tries=[*tries, *raw.others("score")])


def _ranges(values: Floats) -> list[tuple[int, int]]:
    """The tightest usual ranges without a few strays, and without one; or the scores' own ends."""
    own = math.floor(values.min()), math.ceil(values.max())
    full_marks = np.mean(values == own[1]) if own[0] < own[1] else 0
    outside = {ends: Scale(*ends).excludes(values) for ends in _USUAL_RANGES}
    fits = [ends for ends in outside if are_strays(outside[ends])]
    if not fits:
        return [own] if full_marks > 0.02 else []  # Counts of tokens have no top that many reach.
    tops = fits[0][1], next((ends for ends in fits if outside[ends].sum() <= 1), fits[0])[1]
    usual = [ends for ends in fits if ends[1] in tops]
    is_rubric = own[1] < 5 and np.sum(values == own[1]) > 1  # Such as 0 to 3
    return [own, *usual] if own[1] < tops[1] and (is_rubric or full_marks > 0.1) else usual


def _select(matrix: Matrix, journal: Journal) -> Matrix:
    """Keep what `--models` and `--item-list` name."""
    wanted = set(journal.options.listed_models(matrix.models) or matrix.models)
    if unknown := sorted(wanted - set(matrix.models)):
        cause = f" names {listed(unknown)}, but the models are "
        raise InputError(Option("models"), cause, Private(listed(matrix.models, 20)), ".")
    models = np.array([model in wanted for model in matrix.models])
    items = matrix.attempted[models].any(axis=0)
    journal.count("models that were not asked for, left out", int((~models).sum()))
    journal.count("items that only they have, left out", int((~items).sum()))
    ids = listed_ids(journal)
    if ids is not None:
        is_listed = matrix.items["item"].isin(ids).to_numpy()
        items &= is_listed
        if not items.any():
            both = f"It has {listed(sorted(ids), 3)}; the files {listed(matrix.items['item'], 3)}."
            raise InputError("No item is in ", Option("item_list"), ". ", Private(both, ""))
        journal.count("items not in the list, left out", int((~is_listed).sum()))
        if unseen := len(ids - set(matrix.items["item"])):
            journal.warn(f"The item list has {counted(unseen, 'id')} that no file scores.")
    return matrix.keep(models, items)


def settle(raw: RawScores, journal: Journal) -> Matrix:
    """Every model's score on every item."""
    if not any(part.values.size for part in raw.parts):
        raise InputError("There are no item scores in it.")
    matrix = complete(_select(gather(raw, journal), journal), raw, journal)
    if len(matrix.models) > 1 and (matrix.scores == matrix.scores[0]).all():
        text = "Every model has the same score on every item, so the export looks broken."
        journal.doubt(text, tries=raw.others("score"))
    return matrix


def assemble(raw: RawScores, matrix: Matrix, journal: Journal, name: str, use: Purpose) -> Reading:
    """`name` is the snapshot's."""
    scale, rules = journal.options.scale, journal.options.rules(raw.weighting or "items")
    items, tasks = matrix.items, matrix.items["task"]
    warn_of_lookalikes(matrix, journal)
    if use in ("trials", "preview"):  # In a history, an entry may well equal an earlier one.
        warn_of_copies(matrix, journal)
    if use != "board" and (use != "submission" or tasks.nunique() > MAX_TASKS):
        items = _pool_small_tasks(items, rules, journal)

    def build(items: pd.DataFrame) -> Snapshot:
        moved = items["task"] != tasks
        return Snapshot.build(
            name,
            models=matrix.models,
            items=items["item"].tolist(),
            tasks=items["task"].tolist(),
            categories=items["category"].tolist(),
            keys=items["key"].tolist(),
            scores=matrix.scores,
            rules=replace(rules, pooled=dict(zip(tasks[moved], items["task"][moved], strict=True))),
        )

    journal.count("items that repeat a prompt, kept with it", int(items["key"].duplicated().sum()))
    if journal.options.score_range or journal.options.lower_is_better:
        worst, best = (scale.high, scale.low) if scale.lower_is_better else (scale.low, scale.high)
        journal.choose("score range", f"{worst:g} counts as 0% and {best:g} as 100%")
    if scale.high > 2 and all(not (part.values > 1).any() for part in raw.parts):
        journal.warn(f"The score range goes up to {scale.high:g}, but no score is above 1.")
    choices = {label: journal.said(label) for label in journal.chosen} | rule_choices(rules)
    why = "the format's own" if raw.weighting else "the default"
    choices["weighting"] += f" ({'as asked' if journal.options.weighting else why})"
    snapshot = build(items)
    is_reweighted = snapshot.rules.pooled and _tasks_matter(rules) and tasks.nunique() <= MAX_TASKS
    given, kept = (model for part in raw.parts for model in part.models), set(matrix.models)
    return Reading(
        snapshot=snapshot,
        format=journal.format,
        choices=choices,
        counts=dict(journal.counts),
        doubts=journal.doubt.sentences(),
        warnings=journal.warn.sentences(),
        notes=journal.note.sentences(),
        dates={model: raw.dates[model] for model in matrix.models if model in raw.dates},
        order=tuple(model for model in dict.fromkeys(given) if model in kept),
        scored_by=tuple(sorted(journal.scored_by)),
        _unpooled=build(matrix.items) if is_reweighted else None,
        _files=frozenset(journal.used),
    )


def too_few(matrix: Matrix, raw: RawScores) -> ChoiceError | None:
    """The refusal of scores that cannot be stress-tested at all."""
    if len(matrix.models) < 2:
        cause = f"There is only one model, {quoted(matrix.models[0])}, and a leaderboard needs two."
        return ChoiceError(cause, tries=[*raw.others("model"), {"models_by_folder": True}])
    if (matrix.items["key"] == matrix.items["key"].iloc[0]).all():
        return ChoiceError("There are too few items to hold any out.", tries=raw.others("item"))
    return None


def _pool_small_tasks(items: pd.DataFrame, rules: Rules, journal: Journal) -> pd.DataFrame:
    """Pool the tasks that cannot be split: within each category first, so that it survives."""
    sizes = items.groupby("task")["key"].nunique()
    if sizes.min() >= _FEWEST_PROMPTS or len(sizes) == 1:
        return items
    pooled = items.copy()
    small = items["task"].map(sizes) < _FEWEST_PROMPTS
    taken = set(sizes.index) | set(items["category"])
    in_category = items.groupby("category")["key"].transform("nunique") >= _FEWEST_PROMPTS
    real_category = items.groupby("category")["task"].transform("nunique") > 1
    stays = small & in_category & real_category
    for category, group in items[stays].groupby("category"):
        name = _unused(f"{_POOL} ({category})", taken)
        hosts = items["task"][~small & (items["category"] == category)]
        _pool(pooled, group.index, name, str(category), hosts)
    rest = small & ~stays
    if rest.any():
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
        journal.warn(f"{text} That changes their weight in trials, and on a live board.")
    else:
        journal.note(text)
    return pooled


def _tasks_matter(rules: Rules) -> bool:
    return rules.weighting != "items" or rules.ranking != "score"


def _pool(items: pd.DataFrame, rows: pd.Index, name: str, category: str, hosts: Texts) -> None:
    """Make the rows a task; if they are still too few, they join the smallest of the hosts."""
    if items.loc[rows, "key"].nunique() < _FEWEST_PROMPTS and len(hosts):
        name = str(hosts.value_counts().sort_index().idxmin())
        category = items["category"][items["task"] == name].iloc[0]
    items.loc[rows, ["task", "category"]] = name, category


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "+"
    return name
