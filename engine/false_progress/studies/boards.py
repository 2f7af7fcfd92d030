"""The studies of policies on the present items. They differ only in the boards that they list."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.policies import Ladder, Noise, Plain, Rounding, Split, Stair
from false_progress.core.step import Policy
from false_progress.studies import defence, honest
from false_progress.studies.defence import BUDGETS, Files, Measured
from false_progress.studies.lifespan import Tolerances, lifespan_table
from false_progress.studies.matchups import Published, Threat
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup, Study, Tables

TODAY = Plain("task")
POLICIES = (
    *(TODAY, Plain("category"), Plain("aggregate")),
    *(Rounding(1), Noise(1), Split(2), Ladder(2), Stair(0.75)),
)
"""One setting of each kind."""
_LARGE, _TRIALS_IF_LARGE = 5000, 100
_COMPARED_BUDGETS = BUDGETS[:8]


class Board(NamedTuple):
    name: str
    """Its `study` in `summary.csv`."""
    size: str | None
    """The count in `Setup` that its trials resample to; `None` if they split the snapshot."""
    policies: Sequence[Policy] = (TODAY,)
    stoppable: Sequence[Policy] = ()
    published: Published = "none"
    budgets: Sequence[int] = BUDGETS

    def sampled(self, runner: TrialRunner, setup: Setup) -> TrialRunner:
        return runner.resampled(getattr(setup, self.size)) if self.size else runner

    def attack(self, runner: TrialRunner, setup: Setup) -> tuple[pd.DataFrame, pd.DataFrame]:
        threat = Threat(list(ATTACKS.values()), self.budgets, self.published)
        return defence.attack(self.sampled(runner, setup), self.policies, threat, self.stoppable)


def _full_size_trials(setup: Setup) -> int:
    """On a large board, trials vary less and cost more."""
    return min(setup.trials, _TRIALS_IF_LARGE) if setup.items > _LARGE else setup.trials


def _study(files: Files, boards: Sequence[Board], trials: Callable[[Setup], int]) -> Study:
    """Honest entrants are replayed on the first board; those of its size get lifespans."""
    first = boards[0]

    def record(runner: TrialRunner, setup: Setup) -> Tables:
        runner = runner.part(0, trials(setup))
        attacked = defence.attack_boards((one.name, one.attack(runner, setup)) for one in boards)
        costs = honest.costs(first.sampled(runner, setup), first.policies, BUDGETS[-1])
        entrants = honest.learned(first.sampled(runner, setup), first.policies)
        return files.of(Measured(*attacked, costs, entrants))

    def summarise(records: Tables, setup: Setup) -> Tables:
        entrants = [
            honest.summary(records[file], setup, first.name, BUDGETS[-1])
            for file in (files.costs, files.entrants)
        ]
        attacks = {
            name: defence.summary(rows, setup, name)
            for name, rows in records[files.attacks].groupby("board", sort=False)
        }
        lifespans = [
            lifespan_table(
                pd.concat([attacks[board.name], *entrants]),
                Tolerances(),
                getattr(setup, board.size or "reused_items"),
                board.published,
            )
            for board in boards
            if board.size == first.size
        ]
        summary = pd.concat([*attacks.values(), *entrants], ignore_index=True)
        if first.size:  # To stay small
            summary = summary.query("metric != 'router_selected' or submissions <= 1")
        return {"summary.csv": summary, "lifespan.csv": pd.concat(lifespans, ignore_index=True)}

    return Study(record, lambda setup: files.grids(trials(setup)), summarise)


SPLIT_FILES = Files(
    "defence.parquet", "tuning.csv", "honest_cost.parquet", "honest_lessons.parquet"
)
SPLIT = _study(
    SPLIT_FILES, [Board("defence", None, budgets=_COMPARED_BUDGETS)], lambda setup: setup.trials
)
"""Task feedback on a split, which checks the resampling: `third_size` is as large."""

FULL_SIZE_FILES = Files(
    "full_size.parquet",
    "full_size_tuning.parquet",
    "full_size_cost.parquet",
    "full_size_entrants.parquet",
)
FULL_SIZE = _study(
    FULL_SIZE_FILES,
    [
        Board("full_size", "items", POLICIES, stoppable=POLICIES),
        # Task feedback with a past is played to the end: it is the open side of a guarded board.
        Board("full_size_history", "items", POLICIES, stoppable=POLICIES[1:], published="task"),
        Board("third_size", "reused_items", budgets=_COMPARED_BUDGETS),
    ],
    _full_size_trials,
)
