"""The public board, as JSON. Until the close, it is made of released scores and of nothing else."""

import re
from typing import Any

import numpy as np

from false_progress.audits.ranks import rank_ranges
from false_progress.board import history
from false_progress.board.records import Entry
from false_progress.board.state import BoardState
from false_progress.board.store import BoardFile
from false_progress.core.arithmetic import ranks, round_to_step
from false_progress.core.entries import Entries
from false_progress.core.policies import KINDS
from false_progress.pages.descriptions import describe_policy

Record = dict[str, Any]


def show(file: BoardFile) -> Record:
    file.check()
    terms, ledger, board, entries = file.terms, file.ledger, file.board(), file.entries()
    finalists = _finalists(file, entries)
    listed = [_listed(entry, entry.number in finalists) for entry in entries]
    scored = [record for record in listed if record["overall"] is not None]
    places = ranks(np.array([record["overall"] for record in scored]))
    for record, place in zip(scored, places.tolist(), strict=True):
        record["place"] = place
    champion = winner = interval = to_beat = None
    if board.champion:
        leader = file.entry(ledger.progress.leader)
        champion = {"number": leader.number, "team": leader.team, **board.champion}
        interval = _interval(board, champion["score"])
        to_beat = _score_to_beat(board, champion["score"])
    if ledger.closed:
        _add_final_places(file, {record["number"]: record for record in listed})
        winner = _winner(listed) or champion
    left = 0 if ledger.closed else file.left()
    fresh, policy = len(board.columns("fresh")), board.policy
    if fresh:  # Some may be void.
        policy = KINDS[policy.kind](**policy.settings | {"items": fresh})
    order = "final_place" if ledger.closed else "place"
    return {
        "format": "false-progress board",
        "format_version": 1,
        "title": terms.title,
        "season": terms.season,
        "policy": terms.setup.policy.own or board.policy.name,
        "description": terms.description or describe_policy(policy),
        "items": len(board.columns("open")),
        "guarded_items": fresh,
        "precision": terms.setup.rules.precision,
        "closed": ledger.closed,
        "submissions": sum(ledger.teams.values()),
        "max_submissions": terms.setup.max_submissions,
        "max_per_team": terms.max_per_team,
        "submissions_left": left,
        "champion": champion,
        "champion_interval": interval,
        "score_to_beat": None if ledger.closed else to_beat,
        "winner": winner,
        "teams": [_team(file, team, left) for team in sorted(ledger.teams, key=str.casefold)],
        "entries": sorted(listed, key=lambda record: record[order] or len(listed) + 1),
        "log": [_logged(change, ledger.closed) for change in ledger.log],
    }


def _listed(entry: Entry, is_finalist: bool) -> Record:
    shown = ("number", "name", "team", "season", "url", "overall", "scores")
    day = re.sub(r"(?<=\d)T\d.*", "", entry.date) if entry.date else None
    own = {name: getattr(entry, name) for name in shown}
    return own | {"date": day, "finalist": is_finalist, "place": None}


def _team(file: BoardFile, team: str, on_board: int | None) -> Record:
    limits = [left for left in (on_board, file.left(team)) if left is not None]
    return {"team": team, "submissions": file.ledger.teams[team], "left": min(limits, default=None)}


def _logged(change: Record, closed: bool) -> Record:
    """The ids of fresh items stay private while the season runs."""
    if closed or "guarded_items" not in change:
        return change
    return change | {"guarded_items": [None for _ in change["guarded_items"]]}


def _finalists(file: BoardFile, entries: list[Entry]) -> set[int]:
    """The existing models, and of each team the entry that it last marked, or else its latest."""
    if not file.terms.setup.fresh:
        return set()
    season, standing = file.terms.season, set(file.ledger.numbers)
    chosen = {entry.team: entry.number for entry in entries if entry.season == season}
    for team, numbers in file.ledger.marked.items():
        for number in numbers:
            if number in standing:
                chosen[team] = number
    return {*chosen.values(), *(e.number for e in entries if e.season < season and e.contends)}


def _interval(board: BoardState, score: float) -> list[float]:
    """Wilson's, at 95%, for items that are right or wrong. Partial credit could only narrow it.

    It is widened by any noise or rounding in the score.
    """
    scorer, settings = board.ranker, board.policy.settings
    noise = settings.get("sd_pp", 0) / 100
    step = max(settings.get("step_pp", 0), board.setup.rules.step_pp or 0) / 100
    chance = scorer.layout.chance[scorer.task_of_item]
    weights, true = scorer.item_weights**2 * (1 - chance), np.linspace(0, 1, 10_001)
    variance = (1 - true) * (weights @ chance + true * (weights @ (1 - chance))) + noise**2
    fitting = true[np.abs(true - score) <= 1.96 * np.sqrt(variance) + step / 2]
    return [
        round(float(end), 4) for end in (fitting.min(initial=score), fitting.max(initial=score))
    ]


def _score_to_beat(board: BoardState, score: float) -> float:
    """The bar that the policy would set for a leader with this score on every task."""
    scorer = board.ranker
    chance = scorer.layout.chance[scorer.task_of_item]
    solved = np.rint(np.cumsum(chance + score * (1 - chance)))
    stand_in = Entries(scorer, np.diff(solved, prepend=0)[None])
    margin = board.policy.seat(stand_in, 0, 0, score).bar - float(stand_in.overall[0])
    return round(score + margin, 4) if margin > 0 else score


def _add_final_places(file: BoardFile, listed: dict[int, Record]) -> None:
    """Among all the entries, and among the finalists. Rounded, as next season reuses the items."""
    setup, entries = file.terms.setup, history.named(file)
    finalists = {name: entry for name, entry in entries.items() if listed[entry.number]["finalist"]}
    for group, members in (("final", entries), ("finalist", finalists)):
        keys = [f"{group}_place", f"{group}_place_low", f"{group}_place_high"]
        for record in listed.values():
            record.setdefault("final_overall", None)
            record.update(dict.fromkeys(keys))
        if members:
            snapshot = history.snapshot(file, members, "fresh" if setup.fresh else "open")
            scores = round_to_step(snapshot.overall, setup.rules.step_pp).round(12).tolist()
            places = np.column_stack([ranks(snapshot.overall), *rank_ranges(snapshot)]).tolist()
            for name, score, own in zip(snapshot.models, scores, places, strict=True):
                record = listed[members[name].number]
                record.update(zip(keys, own, strict=True), final_overall=score)


def _winner(listed: list[Record]) -> Record | None:
    """Of finalists that tie, the earliest."""
    for record in listed:
        if record["finalist_place"] == 1:
            who = {key: record[key] for key in ("number", "team", "name")}
            return who | {"score": record["final_overall"]}
    return None
