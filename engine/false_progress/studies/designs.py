"""The designs with fresh items: sized by calculation, checked against every attack, and priced.

A first look checks each design and enlarges it if it breaks. A bundle adds a second look, on
trials that had no part in the choice, and gives each design the worse of its results.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.core import rivals
from false_progress.core.arithmetic import comparable, exceeds
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.policies import Guarded, Plain, Sealed
from false_progress.core.rules import Level
from false_progress.core.snapshot import Snapshot
from false_progress.plumbing.limits import MAX_ITEMS
from false_progress.studies import defence, honest, price, sizing
from false_progress.studies.lifespan import COLUMNS, Tolerances, harms, honest_costs, lifespans
from false_progress.studies.matchups import Threat
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Column, Grid, Setup, Study, Tables

FILES = defence.Files(
    "designs.parquet", "designs_tuning.parquet", "designs_cost.parquet", "designs_entrants.parquet"
)
PRICES, RIVALS = "designs_price.parquet", "designs_rivals.parquet"
MOST_TRIES = 4
ROOM = 0.95
"""The share of a tolerance that a design may use. One that barely held might not hold again."""
LEAST_GROWTH, MOST_GROWTH = 1.15, 2
MULTIPLES = (2, 4)
MOST_REMOVED = 3
THREAT = Threat(list(ATTACKS.values()), defence.BUDGETS, "task")

Design = Guarded | Sealed
Attacked = tuple[str, tuple[pd.DataFrame, pd.DataFrame]]


class Checked(NamedTuple):
    guarded: Guarded
    sealed: Sealed
    """Each is the first size that held, or else the last that was tried."""
    records: Tables


def _attack(
    runner: TrialRunner, designs: Sequence[Design], threat: Threat, look: str
) -> list[Attacked]:
    """Any champion at every budget, and the winners once the budget is spent."""
    closing = threat._replace(budgets=threat.budgets[-1:], at_close=True)
    guarded = [design for design in designs if design.has_champion]
    boards = [(f"{look}_look", defence.attack(runner, guarded, threat))] if guarded else []
    return [*boards, (f"{look}_close", defence.attack(runner, designs, closing))]


def _shares_used(
    boards: list[Attacked], costs: pd.DataFrame, setup: Setup, tolerances: Tolerances
) -> "pd.Series[float]":
    """By design: the largest share of any tolerance."""
    attacks = pd.concat(defence.summary(records, setup, name) for name, (records, _) in boards)
    harm = harms(attacks, tolerances).groupby("policy")["share"].max()
    cost = honest_costs(honest.summary(costs, setup, "", 0))["honest_cost_high"]
    return harm.combine(cost / tolerances.honest_cost_pp, max)


def _enlarged(design: Design, used: float) -> Design:
    """Luck falls as the root of the size."""
    growth = np.clip((used / ROOM) ** 2, LEAST_GROWTH, MOST_GROWTH)
    return replace(design, items=sizing.rounded_up(design.items * growth))


def check(
    runner: TrialRunner, threat: Threat, level: Level = "task", second: TrialRunner | None = None
) -> Checked:
    """`level` is what entrants are told of the present items."""
    pending: list[Design] = list(sizing.designs(runner.snapshot, threat, level))
    tried, boards, costs = list[Design](), list[Attacked](), []
    for _ in range(MOST_TRIES):
        attacked = _attack(runner, pending, threat, "first")
        costs.append(honest.costs(runner, pending, threat.budgets[-1]))
        used = _shares_used(attacked, costs[-1], Setup.of(runner), threat.tolerances)
        tried += pending
        boards += attacked
        pending = [
            _enlarged(design, used[design.name])
            for design in pending
            if exceeds(used[design.name], ROOM) and design.items < MAX_ITEMS
        ]
        if not pending:
            break
    tried.sort(key=lambda design: design.kind)
    guarded = [design for design in tried if isinstance(design, Guarded)][-1]
    sealed = [design for design in tried if isinstance(design, Sealed)][-1]
    if second:
        boards += _attack(second, [guarded, sealed], threat, "second")
    larger = [replace(guarded, items=min(guarded.items * times, MAX_ITEMS)) for times in MULTIPLES]
    measured = defence.Measured(
        *defence.attack_boards(boards), pd.concat(costs), honest.learned(runner, tried)
    )
    prices = price.records(runner, list(dict.fromkeys([Plain(level), *tried, *larger])))
    return Checked(guarded, sealed, FILES.of(measured) | {PRICES: prices})


def tables(records: Tables, setup: Setup, threat: Threat) -> Tables:
    """`designs.csv`, `prices.csv`, and the summary behind them."""
    entrants = [
        honest.summary(records[file], setup, "designs", threat.budgets[-1])
        for file in (FILES.costs, FILES.entrants)
    ]
    boards = records[FILES.attacks].groupby("board", sort=False)
    attacks = [defence.summary(rows, setup, name) for name, rows in boards]
    results = pd.concat(
        lifespans(pd.concat([one, *entrants]), threat.tolerances) for one in attacks
    )
    shortest = results.sort_values("lifespan", kind="stable").drop_duplicates("policy")
    prices = price.table(records[PRICES])
    designs = prices.merge(shortest, on="policy")
    return {
        "summary.csv": pd.concat([*attacks, *entrants], ignore_index=True),
        "designs.csv": designs[["policy", "guarded_items", *COLUMNS, *prices.columns[2:]]],
        "prices.csv": prices,
    }


def _without_the_best(snapshot: Snapshot) -> pd.DataFrame:
    order = np.argsort(-comparable(snapshot.overall), kind="stable")
    removed = range(min(MOST_REMOVED, len(order) - 2) + 1)
    rows = [rivals.disagreement(snapshot.scorer, snapshot.scores[order[n:]]) for n in removed]
    return pd.DataFrame(rows).round(12).rename_axis("without_best").reset_index()


def _sizes(disagreements: pd.DataFrame, budgets: Sequence[int]) -> pd.DataFrame:
    """`sizes.csv`: what the calculation gives, before any check."""
    rows = []
    for budget in budgets:
        needed = partial(sizing.items_needed, threat=THREAT._replace(budgets=[budget]))
        for one in disagreements.to_dict("records"):
            sizes = [needed(one[end], with_champion=True) for end in ("median", "low", "high")]
            sealed = needed(one["median"], with_champion=False)
            rows.append((budget, one["without_best"], one["median"], *sizes, sealed))
    columns = ["submissions", "without_best", "disagreement", "guarded_items", "low", "high"]
    return pd.DataFrame(rows, columns=[*columns, "sealed_items"])


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    full, trials = runner.resampled(setup.items), setup.trials
    checked = check(full, THREAT, second=full.part(trials, trials))
    return checked.records | {RIVALS: _without_the_best(runner.snapshot)}


def _grids(setup: Setup) -> Iterator[Grid]:
    trials, variance = setup.trials, Column(0, 1e6)
    yield from FILES.grids(trials)
    replays = range(price.REPLAYS_PER_TRIAL * trials)
    yield Grid(PRICES, {"trial": replays, "policy": str, "guarded_items": int}, price.COLUMNS)
    columns = dict.fromkeys(("median", "low", "high"), variance)
    yield Grid(RIVALS, {"without_best": int}, columns | {"rivals": Column(1, rivals.RIVALS, int)})


def _summarise(records: Tables, setup: Setup) -> Tables:
    sizes = _sizes(records[RIVALS], (8, 32, 128, 512))
    return tables(records, setup, THREAT) | {"sizes.csv": sizes}


STUDY = Study(_record, _grids, _summarise)
