"""What a season starts from: the existing models' files or the last season, and its fresh items."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from false_progress.board import history, matching
from false_progress.board.freshness import repeats_items
from false_progress.board.records import Entry, Source, Terms
from false_progress.board.state import Items
from false_progress.core.arithmetic import Floats
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Policy
from false_progress.errors import InputError, Option
from false_progress.plumbing import limits
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.assemble import Purpose
from false_progress.readers.dates import match_dates
from false_progress.readers.formats import Scores, read_scores
from false_progress.readers.names import listed
from false_progress.readers.raw import ONE_TASK


@dataclass
class Opening:
    rules: Rules
    open: Items
    entries: dict[str, Entry]
    """By the name that each has in files."""
    rows: Floats
    sources: list[Source]
    options: ReadOptions
    """Those that were given for the fresh files, which inherit the rest from the last source."""
    fresh: Items = field(default_factory=Items)
    before: Terms | None = None
    joined: tuple[int, ...] = ()
    teams: tuple[str, ...] = ()
    last: int = 0


def _read(scores: Scores | Reading, options: ReadOptions, purpose: Purpose) -> Reading:
    reading = read_scores(scores, options, purpose=purpose)
    if reading.doubts:
        raise InputError("No board was started, since the scores are in doubt. ", reading.doubts[0])
    return reading.warn()


def from_scores(scores: Scores | Reading, options: ReadOptions) -> Opening:
    """Read as a report reads them, so small tasks are pooled."""
    reading = _read(scores, options, "season")
    snapshot, dates = reading.snapshot, {**reading.snapshot.dates, **reading.dates}
    try:
        read = match_dates(list(dates.items()), snapshot.models, None)[0]
        dates = {name: date.isoformat() for name, date in read.items()}
    except InputError:
        text = "Some dates are unclear, so all are kept as written. Write them as 2024-03-31."
        warnings.warn(text, stacklevel=3)
    entries = {
        name: Entry(n, name, date=dates.get(name)) for n, name in enumerate(snapshot.models, 1)
    }
    source = matching.source_of(reading, options)
    opening = Opening(
        snapshot.rules, Items.of(snapshot), entries, snapshot.scores, [source], options
    )
    if isinstance(scores, Reading):  # A public snapshot
        return _under_options(opening)
    return replace(opening, options=ReadOptions(models=options.models, missing=options.missing))


def from_season(path: Path, options: ReadOptions) -> Opening:
    """Its fresh items join the open ones. What was withdrawn or void is left behind."""
    with history.closed(path) as file:
        terms, entries = file.terms, file.entries()
        rows, setup = file.rows(entries), terms.setup
    joined = list(terms.joined) or [0] * len(setup.open)
    joined += [terms.season] * len(setup.fresh)
    kept = np.setdiff1d(np.arange(len(joined)), file.ledger.void)
    has_others = bool(file.ledger.void) or any(source.has_others for source in terms.sources)
    carried = {
        name: msgspec.structs.replace(entry, answer=None)
        for name, entry in zip(history.distinct_names(entries), entries, strict=True)
        if entry.contends
    }
    opening = Opening(
        setup.rules,
        history.joined(setup)[kept],
        carried,
        rows[[entry.contends for entry in entries]][:, kept],
        [msgspec.structs.replace(terms.sources[0], has_others=has_others)],
        options,
        before=terms,
        joined=tuple(joined[at] for at in kept),
        teams=tuple(file.ledger.teams),
        last=file.ledger.last,
    )
    return _under_options(opening)


def _under_options(opening: Opening) -> Opening:
    """Scores that needed no reading may still be given other rules, or fewer models."""
    options, entries = opening.options, opening.entries
    names = ("weighting", "precision", "ranking", "score_range")
    changes = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if options.lower_is_better or options.higher_is_better:
        changes["lower_is_better"] = options.lower_is_better
    wanted = set(options.listed_models(entries) or entries)
    if unknown := sorted(wanted - set(entries)):
        cause = f" names {listed(unknown)}, but the models are {listed(entries, 20)}."
        raise InputError(Option("models"), cause)
    return replace(
        opening,
        rules=replace(opening.rules, **changes),
        entries={name: entry for name, entry in entries.items() if name in wanted},
        rows=opening.rows[[name in wanted for name in entries]],
    )


def add_fresh(opening: Opening, scores: Scores) -> None:
    names, old = list(opening.entries), opening.open
    like = opening.before.sources[-1] if opening.before else opening.sources[0]
    options = matching.inherit(scores, opening.options, like, opening.rules, names)
    is_one_pool = set(old.tasks) == set(opening.rules.pooled.values()) == {old.tasks[0]}
    reading = _read(scores, options, "season" if is_one_pool else "board")
    given = dict(zip(reading.snapshot.models, reading.snapshot.scores, strict=True))
    _check_models(names, list(given), may_lack=opening.before is not None)
    fresh, pooled = _in_open_tasks(reading.snapshot, old, opening.rules)
    limits.check_size(len(names), len(old) + len(fresh), len({*old.tasks, *fresh.tasks}))
    rows = np.hstack([opening.rows, [given.get(name, np.zeros(len(fresh))) for name in names]])
    seasons = np.array(opening.joined)
    sets = [np.flatnonzero(seasons == season) for season in set(opening.joined)]
    if repeats_items(old, fresh, rows[[name in given for name in names]], sets):
        raise InputError(
            "The guarded items are not fresh: by their prompts, or the models' scores on them, "
            "they repeat open items or an earlier season's. Gather new ones."
        )
    _check_shares(old, fresh, opening.rules)
    for name, entry in opening.entries.items():
        entry.contends = name in given
    opening.rules = replace(
        opening.rules, pooled={**reading.snapshot.rules.pooled, **opening.rules.pooled, **pooled}
    )
    opening.fresh, opening.rows = fresh, rows
    opening.sources.append(matching.source_of(reading, options))


def _check_models(names: list[str], given: list[str], *, may_lack: bool) -> None:
    lacking, others = sorted(set(names) - set(given)), sorted(set(given) - set(names))
    if lacking and (others or not may_lack):
        raise InputError(
            f"Every existing model needs scores on both the open and the guarded items, unlike "
            f"{listed(lacking + others)}. Score them on both, or list the models to keep with ",
            Option("models"),
            ".",
        )
    if lacking:
        text = "With no guarded scores, these cannot win, and are listed for this season only"
        warnings.warn(f"{text}: {listed(lacking)}.", stacklevel=4)
    if others:
        warnings.warn(f"With no open scores, these are left out: {listed(others)}.", stacklevel=4)


def _in_open_tasks(fresh: Snapshot, old: Items, rules: Rules) -> tuple[Items, dict[str, str]]:
    """The fresh items, pooled and in categories as the open ones are, and the tasks that moved."""
    category_of = dict(zip(old.tasks, old.categories, strict=True))
    pools = set(rules.pooled.values())
    only = old.tasks[0] if len(category_of) == 1 else None
    moved = {}
    for task, size in Counter(fresh.tasks).items():
        if task in rules.pooled or task in category_of:
            continue
        if only and (only in (ONE_TASK, *pools) or task == ONE_TASK):
            moved[task] = only
        elif size == 1 and pools:
            moved[task] = min(pools)
        elif size == 1:
            raise InputError(
                f"The guarded task {task!r} has one item, and no open ones. Next season its score "
                "would give that item's result away. Put the item in another task."
            )
    tasks = [moved.get(task, rules.pooled.get(task, task)) for task in fresh.tasks]
    uses = Counter(zip(tasks, fresh.items, strict=True))
    ids, categories = [], []
    for task, own, id, category in zip(
        tasks, fresh.tasks, fresh.items, fresh.categories, strict=True
    ):
        ids.append(id if uses[task, id] == 1 else f"{own}/{id}")
        categories.append(category_of.get(task, category))
    return Items(tuple(tasks), tuple(categories), fresh.keys, tuple(ids)), moved


def _check_shares(old: Items, fresh: Items, rules: Rules) -> None:
    """Each task is due the share of the fresh items that it has of the overall score."""
    scorer, counts = old.scorer(rules), Counter(fresh.tasks)
    if lacking := [task for task in scorer.layout.tasks if task not in counts]:
        raise InputError(
            f"The guarded set has no item of {listed(lacking)}, so it would rank by another score "
            "than the open set does. Give it items of every task, and each item its task."
        )
    due = dict(zip(scorer.layout.tasks, len(fresh) * scorer.task_weights, strict=True))
    odd = []
    for task, count in counts.items():
        wanted = due.get(task, 0)
        if not wanted / 1.5 - 2 <= count <= wanted * 1.5 + 5:
            odd.append(f"{task!r} has {count:,}, where its weight asks for {wanted:,.0f}")
    if odd:
        warnings.warn(f"The guarded set is lopsided: {'; '.join(odd[:4])}.", stacklevel=4)


def fitted(policy: Any, opening: Opening) -> Policy:
    """The policy for these items, with their true number, if a board can start from them."""
    if opening.rules.ranking != "score":
        raise InputError(
            "A live board ranks by overall score, and cannot rank by win rate. To start one all "
            "the same, give ",
            Option("ranking", "score"),
            ".",
        )
    lone = [task for task, size in Counter(opening.open.tasks).items() if size == 1]
    if lone and policy.level == "task":
        warnings.warn(f"A task of one item gives its result away: {listed(lone)}.", stacklevel=3)
    sized: Policy = replace(policy, items=len(opening.fresh)) if opening.fresh else policy
    if sized.fresh_items < policy.fresh_items:
        raise InputError(
            f"{policy.name} needs {policy.fresh_items:,} guarded items, and there are "
            f"{sized.fresh_items:,}. Add items, or test {sized.name} with a report and name that."
        )
    return sized
