"""What a season starts from: the existing models' files or the last season, and its fresh items."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from false_progress.board import history, matching
from false_progress.board.freshness import repeats_items, require_one_scale
from false_progress.board.records import Entry, Source
from false_progress.board.state import Items
from false_progress.board.store import BoardFile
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
    rows: dict[str, Floats]
    sources: list[Source]
    fresh: Items = field(default_factory=Items)
    before: BoardFile | None = None
    """The last season's terms and ledger."""
    joined: tuple[int, ...] = ()


def _read(
    scores: Scores | Reading, options: ReadOptions, use: Purpose, *, is_second: bool
) -> Reading:
    reading = read_scores(scores, options, purpose=use, is_second=is_second)
    if reading.doubts:
        raise InputError("No board was started, since the scores are in doubt. ", reading.doubts[0])
    return reading.warn()


def from_scores(scores: Scores | Reading, options: ReadOptions) -> Opening:
    """Read as a report reads them, so small tasks are pooled."""
    reading = _read(scores, options, "season", is_second=False)
    snapshot, dates = reading.snapshot, {**reading.snapshot.dates, **reading.dates}
    try:
        read = match_dates(list(dates.items()), snapshot.models, None)[0]
        dates = {name: date.isoformat() for name, date in read.items()}
    except InputError:
        text = "Some dates are unclear, so all are kept as written. Write them as 2024-03-31."
        warnings.warn(text, stacklevel=3)
    names, source = snapshot.models, matching.source_of(reading, options)
    entries = {name: Entry(n, name, date=dates.get(name)) for n, name in enumerate(names, 1)}
    rows = dict(zip(names, snapshot.scores, strict=True))
    return Opening(snapshot.rules, Items.of(snapshot), entries, rows, [source])


def from_season(path: Path) -> Opening:
    """Its fresh items join the open ones. What was withdrawn or void is left behind."""
    with history.closed(path) as file:
        entries = {name: entry for name, entry in history.named(file).items() if entry.contends}
        terms, setup, rows = file.terms, file.terms.setup, file.rows(entries.values())
    joined = list(terms.joined) or [0] * len(setup.open)
    joined += [terms.season] * len(setup.fresh)
    kept = np.setdiff1d(np.arange(len(joined)), file.ledger.void)
    has_others = bool(file.ledger.void) or any(source.has_others for source in terms.sources)
    return Opening(
        setup.rules,
        history.joined(setup)[kept],
        {name: structs.replace(entry, answer=None) for name, entry in entries.items()},
        dict(zip(entries, rows[:, kept], strict=True)),
        [structs.replace(terms.sources[0], has_others=has_others)],
        before=file,
        joined=tuple(joined[at] for at in kept),
    )


def apply_options(opening: Opening, options: ReadOptions, *, has_fresh: bool) -> None:
    """Scores that needed no reading may still be given other rules, or fewer models."""
    names, entries = ("weighting", "precision", "ranking", "score_range"), opening.entries
    used = (*names, "lower_is_better", "higher_is_better", "models")
    for name, value in vars(options).items():
        is_used = has_fresh or name in used or value == opening.sources[0].options.get(name)
        if value and not is_used:
            raise InputError(Option(name), " would have no effect: no file of scores is read.")
    changes = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if options.lower_is_better or options.higher_is_better:
        changes["lower_is_better"] = options.lower_is_better
    wanted = set(options.listed_models(entries) or entries)
    if unknown := sorted(wanted - set(entries)):
        cause = f" names {listed(unknown)}, but the models are {listed(entries, 20)}."
        raise InputError(Option("models"), cause)
    opening.rules = replace(opening.rules, **changes)
    opening.entries = {name: entry for name, entry in entries.items() if name in wanted}


def add_fresh(opening: Opening, scores: Scores, given: ReadOptions) -> None:
    names, old, rules = list(opening.entries), opening.open, opening.rules
    like = opening.before.terms.sources[-1] if opening.before else opening.sources[0]
    options = matching.inherit(scores, given, like, rules, names)
    is_one_pool = set(old.tasks) == set(rules.pooled.values()) == {old.tasks[0]}
    reading = _read(scores, options, "season" if is_one_pool else "board", is_second=True)
    rows = dict(zip(reading.snapshot.models, reading.snapshot.scores, strict=True))
    _check_models(names, list(rows), may_lack=opening.before is not None)
    require_one_scale(rules, np.array(list(opening.rows.values())), reading.snapshot.scores)
    fresh, pooled = _in_open_tasks(reading.snapshot, old, rules)
    limits.check_size(len(names), len(old) + len(fresh), len({*old.tasks, *fresh.tasks}))
    for name, entry in opening.entries.items():
        entry.contends = name in rows
        opening.rows[name] = np.append(opening.rows[name], rows.get(name, np.zeros(len(fresh))))
    sets = [np.flatnonzero(np.equal(opening.joined, season)) for season in set(opening.joined)]
    if repeats_items(old, fresh, np.array([opening.rows[n] for n in names if n in rows]), sets):
        raise InputError(
            "The guarded items are not fresh: by their prompts, or the models' scores on them, "
            "they repeat open items or an earlier season's. Gather new ones."
        )
    _check_shares(old, fresh, rules)
    opening.rules = replace(
        rules, pooled={**reading.snapshot.rules.pooled, **rules.pooled, **pooled}
    )
    opening.fresh = fresh
    opening.sources.append(matching.source_of(reading, options))


def _check_models(names: list[str], given: list[str], *, may_lack: bool) -> None:
    lacking, others = sorted(set(names) - set(given)), sorted(set(given) - set(names))
    if lacking and (others or not may_lack):
        cause = "Every existing model needs scores on both the open and the guarded items, unlike"
        advice = "Score them on both, or list the models to keep with "
        raise InputError(f"{cause} {listed(lacking + others)}. {advice}", Option("models"), ".")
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
        cause = "A live board ranks by overall score, and cannot rank by win rate."
        raise InputError(
            f"{cause} To start one all the same, give ", Option("ranking", "score"), "."
        )
    lone = [task for task, size in Counter(opening.open.tasks).items() if size == 1]
    if lone and policy.level == "task":
        warnings.warn(f"A task of one item gives its result away: {listed(lone)}.", stacklevel=3)
    fresh = len(opening.fresh)
    sized: Policy = replace(policy, items=fresh) if fresh > policy.fresh_items else policy
    return sized
