"""The full-size study: the policies on a board of the snapshot's own size, with and without a past.

It also resamples a board of a third of the size, to compare resampling with the split.
"""

from collections.abc import Iterator

import pandas as pd

from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.defences import Ladder, Noise, Rounding, Split, Stair
from false_progress.core.policies import Plain
from false_progress.studies import defence, honest
from false_progress.studies.defence import BEFORE_COLUMNS, BUDGETS, WINNER_COLUMNS
from false_progress.studies.lifespan import Tolerances, lifespan_table
from false_progress.studies.matchups import Published, Threat
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Column, Grid, Keys, Setup, Study, Tables

FILE, TUNING = "full_size.parquet", "full_size_tuning.parquet"
COSTS, LEARNED = "full_size_cost.parquet", "full_size_entrants.parquet"
TODAY = Plain("task")
POLICIES = (
    *(TODAY, Rounding(1), Noise(1), Split(2), Plain("category"), Plain("aggregate")),
    *(Ladder(1), Ladder(2), Stair(0.5), Stair(0.75), Stair(1)),
)
HISTORIES: dict[str, Published] = {"full_size": "none", "full_size_history": "task"}
"""By their names in `summary.csv`."""
_PLAYED: Keys = {"policy": str, "attack": str, "submissions": int}
"""A policy is played only until it fails, so the records say which budgets it met."""
_LARGE, _TRIALS_IF_LARGE = 5000, 100
THIRD_SIZE = "third_size"
THIRD_SIZE_BUDGETS = BUDGETS[:8]


def trials(setup: Setup) -> int:
    """On a large board, trials vary less and cost more."""
    return min(setup.trials, _TRIALS_IF_LARGE) if setup.items > _LARGE else setup.trials


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    runner = runner.part(0, trials(setup))
    full, attacks = runner.resampled(setup.items), list(ATTACKS.values())
    played = {
        # Task feedback with a past is played to the end: it is the open side of a guarded board.
        board: defence.attack(
            full, POLICIES, Threat(attacks, BUDGETS, published), POLICIES[published == "task" :]
        )
        for board, published in HISTORIES.items()
    }
    third = runner.resampled(setup.reused_items)
    played[THIRD_SIZE] = defence.attack(third, [TODAY], Threat(attacks, THIRD_SIZE_BUDGETS))
    records = [
        one.records.drop(columns="before").assign(board=name) for name, one in played.items()
    ]
    tactics = [defence.tactics_table(one).assign(board=name) for name, one in played.items()]
    return {
        FILE: pd.concat(records, ignore_index=True),
        TUNING: pd.concat(tactics, ignore_index=True),
        COSTS: honest.costs(full, POLICIES, BUDGETS[-1]),
        LEARNED: honest.learned(full, POLICIES),
    }


def attack_grid(file: str, setup: Setup, label: str) -> Grid:
    """Of the records of several `defence.attack` calls, which the column `label` tells apart."""
    keys: Keys = {"trial": range(trials(setup)), label: str, **_PLAYED}
    return Grid(file, keys, WINNER_COLUMNS | BEFORE_COLUMNS)


def _grids(setup: Setup) -> Iterator[Grid]:
    yield attack_grid(FILE, setup, "board")
    yield Grid(TUNING, {"board": str, **_PLAYED}, {"settings": Column(kind=str)})
    replays = range(honest.REPLAYS_PER_TRIAL * trials(setup))
    yield Grid(COSTS, {"trial": replays, "policy": str}, honest.COST_COLUMNS)
    columns = honest.LEARNED_COLUMNS | honest.OWN_SCORE
    yield Grid(LEARNED, {"trial": range(trials(setup)), "policy": str}, columns)


def _summarise(records: Tables, setup: Setup) -> Tables:
    entrants = pd.concat(
        honest.summary(records[file], setup, "full_size", BUDGETS[-1]) for file in (COSTS, LEARNED)
    )
    boards = records[FILE].groupby("board", sort=False)
    attacks = pd.concat(defence.summary(rows, setup, str(board)) for board, rows in boards)
    attacks = attacks.query("metric != 'router_selected' or submissions <= 1")  # To stay small
    lifespans = [
        lifespan_table(
            pd.concat([attacks[attacks["study"] == board], entrants]),
            Tolerances(),
            setup.items,
            published,
        )
        for board, published in HISTORIES.items()
    ]
    return {
        "summary.csv": pd.concat([attacks, entrants], ignore_index=True),
        "lifespan.csv": pd.concat(lifespans, ignore_index=True),
    }


STUDY = Study(_record, _grids, _summarise)
