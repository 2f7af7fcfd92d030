"""A season's moves: entering a submission, and replaying the board without an entry or an item."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from false_progress.board.records import Entry
from false_progress.board.state import BoardState, Progress, Setup
from false_progress.board.store import BoardFile
from false_progress.core.arithmetic import Floats
from false_progress.core.attack.board import Feedback
from false_progress.core.step import Policy
from false_progress.errors import CapReachedError, InputError
from false_progress.plumbing import limits
from false_progress.plumbing.text import counted
from false_progress.readers.names import clean, listed


def require_slot(file: BoardFile, team: str) -> None:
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


def enter(file: BoardFile, board: BoardState, entry: Entry, row: Floats, id: str) -> dict[str, Any]:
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


def _release(board: BoardState, entry: Entry, feedback: Feedback) -> None:
    """An entry's own scores only: the leader's never stands in for them."""
    entry.overall, entry.scores = feedback.own_overall, None
    if isinstance(feedback.scores, dict) and board.policy.level != "aggregate":
        entry.scores = feedback.scores


def replay(file: BoardFile, policy: Policy) -> None:
    """Start the board afresh, and step through the entries that stand."""
    file.ledger.progress = Progress(0, 0, memory=file.terms.memory)
    board, entries = file.board(policy), file.entries()
    existing = [entry for entry in entries if entry.season < file.terms.season]
    if not any(entry.contends for entry in existing):
        raise InputError("The last existing model cannot be withdrawn: a board starts from it.")
    existing.sort(key=lambda entry: not entry.contends)  # Ties go to the first.
    names, numbers = [entry.name for entry in existing], [entry.number for entry in existing]
    answers = board.open(names, numbers, file.rows(existing))
    for entry in entries[len(existing) :]:
        answers.append(board.step(entry.name, entry.number, file.rows([entry])[0]))
    for entry, feedback in zip(existing + entries[len(existing) :], answers, strict=True):
        _release(board, entry, feedback)
        file.put(entry)
    file.ledger.progress = board.progress()


def amend(file: BoardFile, given: object, change: dict[str, Any]) -> None:
    """Replay the board after a change, and log it. `given` is any policy of the user's own."""
    policy, before = file.terms.setup.policy.load(given), file.ledger.progress
    replay(file, policy)
    after = file.ledger.progress
    if policy.has_champion and after.leader != before.leader:
        change["new_champion"] = {"number": after.leader, "name": after.name}
    file.ledger.log.append(change)


def void(file: BoardFile, names: Collection[str]) -> dict[str, list[str]] | None:
    """Strike some items out, and give the ids of those that still counted, if any did."""
    setup, ledger = file.terms.setup, file.ledger
    columns = sorted(_find(setup, names) - set(ledger.void))
    if not columns:
        return None
    ledger.void += columns
    ids, tasks, size = setup.open.ids + setup.fresh.ids, setup.open.tasks, len(setup.open)
    left = Counter(tasks) - Counter(tasks[at] for at in ledger.void if at < size)
    if lone := sorted({tasks[at] for at in columns if at < size and left[tasks[at]] == 1}):
        raise InputError(
            f"One item would be left in {listed(lone)}, and its task's score would give its result "
            "away. Void that item too."
        )
    for members in (range(size), range(size, len(ids)), *setup.halves):
        if members and set(members) <= set(ledger.void):
            raise InputError("That would leave the board no item to score by.")
    return {
        "items": [ids[at] for at in columns if at < size],
        "guarded_items": [ids[at] for at in columns if at >= size],
    }


def _find(setup: Setup, names: Collection[str]) -> set[int]:
    """The columns of some items, each named as `ID` or `TASK: ID`, perhaps after its set."""
    tasks, ids = setup.open.tasks + setup.fresh.tasks, setup.open.ids + setup.fresh.ids
    found: dict[str, dict[int, str]] = {clean(name): {} for name in names}
    for column, (task, id) in enumerate(zip(tasks, ids, strict=True)):
        side = "open" if column < len(setup.open) else "guarded"
        for name in found.keys() & {id, f"{task}: {id}", f"{side}: {id}", f"{side}: {task}: {id}"}:
            found[name][column] = f"{side}: {task}: {id}"
    for name, columns in found.items():
        if not columns:
            raise InputError(f"The board has no item {name!r}.")
        if len(columns) > 1:
            raise InputError(f"Which item is {name!r}? Name one of {listed(columns.values())}.")
    return {column for columns in found.values() for column in columns}
