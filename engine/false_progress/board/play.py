"""A season's moves: entering a submission, and replaying the board without an entry or an item."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from false_progress.board import matching, store
from false_progress.board.records import Entry, Terms
from false_progress.board.state import BoardState, Progress, Setup
from false_progress.core.arithmetic import Floats
from false_progress.core.attack.board import Feedback
from false_progress.errors import CapReachedError, InputError
from false_progress.plumbing import limits
from false_progress.plumbing.text import counted
from false_progress.readers import ReadOptions
from false_progress.readers.names import clean, listed


def resumed(file: store.BoardFile, policy: object, progress: Progress) -> BoardState:
    setup = file.terms.setup
    return BoardState(setup, setup.policy.load(policy), file.ledger.void).resume(progress)


def require_slot(file: store.BoardFile, team: str) -> None:
    terms, entries = file.terms, len(file.ledger.numbers) + 1
    if file.ledger.closed:
        raise CapReachedError("The season is closed, and takes no more submissions.")
    if file.left() == 0:
        cap = counted(terms.setup.max_submissions or 0, "submission")
        raise CapReachedError(f"The board has reached its cap of {cap}.")
    if file.left(team) == 0:
        cap = counted(terms.max_per_team or 0, "submission")
        raise CapReachedError(f"The team {team!r} has reached its cap of {cap}.")
    try:  # So that the season can always be closed.
        limits.check_size(entries, len(terms.setup.open) + len(terms.setup.fresh))
    except InputError as error:
        raise CapReachedError("The board is full. With one more entry: ", error.message) from None


def row_of(
    terms: Terms, board: BoardState, given: list[Any], options: ReadOptions, name: str
) -> Floats:
    setup, parts = terms.setup, []
    sides = [
        ("open", setup.open, board.columns("open")),
        ("guarded", setup.fresh, board.columns("fresh") - len(setup.open)),
    ]
    for source, scores, (side, items, needed) in zip(terms.sources, given, sides, strict=False):
        snapshot, used = matching.read_one(scores, options, source, setup.rules, items, name)
        wanted = [] if used.missing == "zero" else needed.tolist()
        parts.append(matching.match(snapshot, items, setup.rules, wanted, source, side))
    return np.concatenate(parts)


def enter(
    file: store.BoardFile, board: BoardState, entry: Entry, row: Floats, id: str
) -> dict[str, Any]:
    ledger, team = file.ledger, str(entry.team)
    entry.number, entry.season = ledger.last + 1, file.terms.season
    feedback = board.step(entry.name, entry.number, row)
    _release(board, entry, feedback)
    ledger.progress, ledger.last, ledger.ids[id] = board.progress(), entry.number, entry.number
    ledger.numbers.append(entry.number)
    ledger.teams[team] = ledger.teams.get(team, 0) + 1
    entry.answer = {
        "number": entry.number,
        "id": id,
        "name": entry.name,
        "team": team,
        "leads": feedback.leads,
        "overall": entry.overall,
        "scores": entry.scores,
        "champion": board.champion,
        "submissions_left": file.left(),
        "team_submissions_left": file.left(team),
    }
    file.put(entry, row)
    return entry.answer


def seat_existing(board: BoardState, entries: list[Entry], rows: Floats) -> None:
    """Ties go to the first, so those that cannot win come last."""
    order = sorted(range(len(entries)), key=lambda at: not entries[at].contends)
    names, numbers = [entries[at].name for at in order], [entries[at].number for at in order]
    for at, feedback in zip(order, board.open(names, numbers, rows[order]), strict=True):
        _release(board, entries[at], feedback)


def _release(board: BoardState, entry: Entry, feedback: Feedback) -> None:
    """An entry's own scores only: the leader's never stands in for them."""
    entry.overall, entry.scores = feedback.own_overall, None
    if isinstance(feedback.scores, dict) and board.policy.level != "aggregate":
        entry.scores = feedback.scores


def replay(file: store.BoardFile, policy: object, change: dict[str, Any]) -> None:
    """Step through the entries that stand, as if there had been no others, and log the change."""
    board, entries = resumed(file, policy, Progress(0, 0, memory=file.terms.memory)), file.entries()
    existing = [entry for entry in entries if entry.season < file.terms.season]
    if not any(entry.contends for entry in existing):
        raise InputError("The last existing model cannot be withdrawn: a board starts from it.")
    seat_existing(board, existing, file.rows(existing))
    for entry in entries[len(existing) :]:
        _release(board, entry, board.step(entry.name, entry.number, file.rows([entry])[0]))
    for entry in entries:
        file.put(entry)
    before, after = file.ledger.progress, board.progress()
    if board.champion and after.leader != before.leader:
        change["new_champion"] = {"number": after.leader, "name": after.name}
    file.ledger.progress = after
    file.ledger.log.append(change)


def void(file: store.BoardFile, names: Collection[str]) -> dict[str, list[str]] | None:
    """Strike some items out, and give the ids of those that still counted, if any did."""
    setup, ledger = file.terms.setup, file.ledger
    columns = sorted(_find(setup, names) - set(ledger.void))
    if not columns:
        return None
    ledger.void += columns
    _require_enough_left(setup, ledger.void, columns)
    ids, size = setup.open.ids + setup.fresh.ids, len(setup.open)
    return {
        "items": [ids[at] for at in columns if at < size],
        "guarded_items": [ids[at] for at in columns if at >= size],
    }


def _find(setup: Setup, names: Collection[str]) -> set[int]:
    """The columns of some items, each named as `ID` or `TASK: ID`, perhaps after its set."""
    tasks, ids = setup.open.tasks + setup.fresh.tasks, setup.open.ids + setup.fresh.ids
    wanted = set(map(clean, names))
    found: dict[str, dict[int, str]] = {name: {} for name in wanted}
    for column, (task, id) in enumerate(zip(tasks, ids, strict=True)):
        side = "open" if column < len(setup.open) else "guarded"
        for name in wanted & {id, f"{task}: {id}", f"{side}: {id}", f"{side}: {task}: {id}"}:
            found[name][column] = f"{side}: {task}: {id}"
    for name, columns in sorted(found.items()):
        if not columns:
            raise InputError(f"The board has no item {name!r}.")
        if len(columns) > 1:
            raise InputError(f"Which item is {name!r}? Name one of {listed(columns.values())}.")
    return {column for columns in found.values() for column in columns}


def _require_enough_left(setup: Setup, void: list[int], newly: list[int]) -> None:
    tasks, size = setup.open.tasks, len(setup.open)
    left = Counter(tasks) - Counter(tasks[at] for at in void if at < size)
    touched = {tasks[at] for at in newly if at < size}
    if lone := sorted(task for task in touched if left[task] == 1):
        raise InputError(
            f"One item would be left in {listed(lone)}, and its task's score would give its result "
            "away. Void that item too."
        )
    sets = [range(size), range(size, size + len(setup.fresh)), *setup.halves]
    if any(columns and set(columns) <= set(void) for columns in sets):
        raise InputError("That would leave the board no item to score by.")
