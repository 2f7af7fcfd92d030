"""What a study is: per-trial records, their declared shape, and the tables that follow from them.

`reproduce` makes the records and summarises them. `verify` checks a bundle's records against the
declaration, and summarises them again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.rules import Level, Rules
from false_progress.core.snapshot import Snapshot
from false_progress.studies import intervals
from false_progress.studies.runner import TrialRunner, powers_of_two

Tables = dict[str, Any]
"""Tables and documents by file name."""

BUDGETS = powers_of_two(2048)
RULES = ("top5", "frontier", "non_leading")


@dataclass(frozen=True, kw_only=True)
class Setup:
    """All that a summary may depend on besides the records. A bundle's manifest holds it."""

    models: Sequence[str]
    items: int
    tasks: int
    categories: int
    reused_items: int
    rules: Rules
    trials: int
    seed: int
    attacks: Sequence[str]
    budgets: Sequence[int] = BUDGETS
    endpoints: Sequence[str] = RULES
    resamples: int = intervals.RESAMPLES

    @classmethod
    def of(cls, runner: TrialRunner, **choices: Any) -> "Setup":
        snapshot = runner.snapshot
        return cls(
            models=snapshot.models,
            items=len(snapshot.items),
            tasks=len(snapshot.layout.tasks),
            categories=len(snapshot.layout.groupings["category"].names),
            reused_items=runner.reused_items,
            rules=snapshot.rules,
            trials=runner.trials,
            seed=runner.seed,
            **{"attacks": list(ATTACKS), **choices},
        )

    def width(self, level: str) -> int:
        """How many scores a level of feedback releases."""
        return {"task": self.tasks, "category": self.categories, "aggregate": 1}[level]

    def summarise(self, records: pd.DataFrame, study: str, metrics: Sequence[str]) -> pd.DataFrame:
        return intervals.summarise(records, study, metrics, self.seed, self.resamples)


class Column(NamedTuple):
    """What a column of records may hold."""

    low: float = 0
    high: float = 1
    kind: type = float
    """`float`, `int`, `bool` or `str`."""
    optional: bool = False
    width: int | None = None
    """The length of the list in each cell, if it holds lists."""


SCORE, OPTIONAL_SCORE, FLAG = Column(), Column(optional=True), Column(kind=bool)


def model_column(setup: Setup) -> Column:
    """It names a genuine model by its position."""
    return Column(0, len(setup.models) - 1, int)


def standings_column(setup: Setup, level: Level, optional: bool = False) -> Column:
    return Column(0, 2 * len(setup.models), optional=optional, width=setup.width(level))


Keys = dict[str, Sequence[Any] | type]


class Grid(NamedTuple):
    """Records with one row for every combination of their keys."""

    file: str
    keys: Mapping[str, Sequence[Any] | type]
    """Each key's labels. Keys given as `str` or `int` take the combinations that the file holds."""
    columns: Mapping[str, Column]
    part: tuple[str, str] | None = None
    """Where a file holds several grids: a name for this one, and the key that tells them apart."""


@dataclass(frozen=True)
class Study:
    record: Callable[[TrialRunner, Setup], Tables]
    grids: Callable[[Setup], Iterable[Grid]]
    summarise: Callable[[Tables, Setup], Tables]
    """From all of a bundle's records, which include `genuine.parquet`."""
    needs: Callable[[Snapshot], str | None] = lambda snapshot: None
    """What a snapshot would have to be for the study to run, if it is not."""
