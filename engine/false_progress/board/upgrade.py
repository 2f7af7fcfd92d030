"""Boards that earlier releases saved, in today's form."""

import json
import math
import secrets
import sqlite3
from collections import Counter
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from false_progress.board.records import Entry, Ledger, Source, Terms
from false_progress.board.secret_coins import SecretCoins
from false_progress.board.state import (
    PRECISION,
    BoardState,
    Items,
    Progress,
    SavedPolicy,
    Setup,
    deal,
)
from false_progress.board.teams import spelling
from false_progress.core.arithmetic import Floats, round_to_step
from false_progress.core.coins import Coins
from false_progress.core.policies import parse_policy
from false_progress.core.rules import Rules
from false_progress.plumbing.text import printable
from false_progress.plumbing.values import fractions


def _setup(policy: SavedPolicy, saved: Any, sets: list[Items], coins: type[Coins]) -> Setup:
    """The halves stay. Plain `Coins` gave the seed away, so such a board gets a new key."""
    seed, precision = int(saved["seed"]), saved["precision"]
    if precision is None:
        precision = PRECISION
        if noise := policy.settings.get("sd_pp"):  # Noisy scores were always rounded, like this.
            precision = min(max(2, 1 - math.floor(math.log10(noise))), 6)
    rules = Rules(weighting=saved["weighting"], precision=precision, chance=saved["chance"])
    halves = deal(policy.built_in, sets[0], coins(seed, 0, "halves"))
    key = secrets.randbits(128) if coins is Coins else seed
    return Setup(policy, rules, sets[0], sets[1], str(key), halves, saved["max_submissions"])


def _rounded(score: float, setup: Setup) -> float:
    """An old score as it would be released now, or a copy of its entry could round up past it."""
    if setup.policy.own or setup.policy.kind in ("rounding", "noise"):
        return score
    return round(float(round_to_step(fractions("score", score), setup.rules.step_pp)), 12)


def leaderboard(content: dict[str, Any], given: object) -> dict[str, Any]:
    """A `Leaderboard` in format 1 or 2. `given` is its user's own policy, if it has one."""
    saved, settings, leader = content["policy"], content["settings"], content["leader"]
    kind, memory = saved.pop("kind"), saved.pop("state", None)
    policy = SavedPolicy(kind, saved)
    if kind == "custom":
        policy = SavedPolicy(
            "plain", {"level": getattr(given, "level", "aggregate")}, saved["name"]
        )
    sets = [
        Items(*(tuple(settings.get(name) or ()) for name in names))
        for names in (
            ("tasks", "categories", "prompt_keys"),
            ("guarded_tasks", "guarded_categories", "guarded_keys"),
        )
    ]
    is_first = content["format_version"] == 1 or content["begun_in_format_1"]
    setup = _setup(policy, settings, sets, Coins if is_first else SecretCoins)
    existing = content.get("existing", 0)
    count, progress = existing + content["submissions"], Progress(0, 0, memory=memory)
    if count:
        scores = leader["item_scores"]
        row = None if scores is None else np.array(scores, "<f8").tobytes()
        shown = _rounded(leader["shown"], setup)
        progress = Progress(count, existing, count, leader["name"], shown, row, memory)
    return dict(msgspec.to_builtins({"setup": setup, "progress": progress}))


def season(database: sqlite3.Connection) -> tuple[Terms, Ledger, list[Entry], Floats]:
    """A board file in format 1, which had no checksums."""
    query = "SELECT answer, day, scores FROM entries JOIN item_scores USING (number)"
    stored = database.execute(f"{query} ORDER BY number").fetchall()
    try:
        closed, text = database.execute("SELECT closed, setup FROM board").fetchone()
        terms = _terms(json.loads(text))
        rows = np.array([np.frombuffer(scores, "<f8") for *_, scores in stored])
        entries, teams = [], Counter[str]()
        for text, day, _ in stored:
            answer = json.loads(text, object_hook=_printable)
            entry = Entry(answer["number"], answer["name"], date=day, answer=answer)
            entry.scores = answer["scores"]
            if answer["overall"] is not None:
                entry.overall = _rounded(answer["overall"], terms.setup)
            if answer["team"]:
                entry.team, entry.season = spelling(answer["team"], teams), 1
                teams[entry.team] += 1
            entries.append(entry)
        ledger = _ledger(terms.setup, entries, rows, dict(teams))
        ledger.closed = bool(closed)
    except (ValueError, TypeError, LookupError) as error:
        raise sqlite3.DatabaseError(error) from error
    return terms, ledger, entries, rows


def _printable(record: dict[str, Any]) -> dict[str, Any]:
    return {key: printable(v) if isinstance(v, str) else v for key, v in record.items()}


def _terms(saved: dict[str, Any]) -> Terms:
    sides = [side for side in (saved["open"], saved["guarded"]) if side]
    sets = [msgspec.convert(side or {}, Items) for side in (saved["open"], saved["guarded"])]
    policy = SavedPolicy.of(parse_policy(saved["policy"]))
    setup = _setup(policy, saved | saved["rules"], sets, SecretCoins)
    reading = saved["open"]["reading"]
    scale = {name: reading[name] for name in ("score_range", "lower_is_better") if name in reading}
    setup = msgspec.structs.replace(setup, rules=replace(setup.rules, **scale))
    sources = [
        Source(side["format"], {k: v for k, v in side["reading"].items() if k not in scale})
        for side in sides
    ]
    return Terms(setup, printable(saved["title"]), saved["max_per_team"], tuple(sources))


def _ledger(setup: Setup, entries: list[Entry], rows: Floats, teams: dict[str, int]) -> Ledger:
    answers = [entry.answer for entry in entries if entry.answer]
    ids = {answer["id"]: answer["number"] for answer in answers if answer["team"]}
    leader = [answer for answer in answers if answer["leads"]][-1]
    row = rows[leader["number"] - 1, BoardState(setup, setup.policy.built_in).ranked]
    count, shown = len(entries), _rounded(leader["champion"]["score"], setup)
    existing = count - len(ids)
    progress = Progress(count, existing, leader["number"], leader["name"], shown, row.tobytes())
    return Ledger(progress, list(range(1, count + 1)), count, teams, ids)
