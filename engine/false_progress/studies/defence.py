"""Measuring policies on whatever board a runner samples: under attack, and for honest entrants.

Every study of defences and every report goes through `attack`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from false_progress.core.step import Policy
from false_progress.studies import honest
from false_progress.studies.lifespan import harms, with_harm
from false_progress.studies.matchups import CEILING, NO_ATTACK, Matchup, Threat, play
from false_progress.studies.runner import TrialRunner, powers_of_two
from false_progress.studies.study import FLAG, SCORE, Column, Grid, Keys, Setup, Tables
from false_progress.studies.tuning import tune

BUDGETS = powers_of_two(512)
METRICS = ("selection_loss_pp", "inflation_pp", "router_selected")
_STAGES = ((0, 8), (8, 64), (64, 2**20))
"""A policy that may be stopped goes on to the next range of budgets only if it has held."""


class Measured(NamedTuple):
    """Records. A bundle has a file for each."""

    attacks: pd.DataFrame
    """A row for each trial, attack, policy and budget played; budget 0 has no attack."""
    tuning: pd.DataFrame
    costs: pd.DataFrame
    entrants: pd.DataFrame


def summary(records: pd.DataFrame, setup: Setup, study: str) -> pd.DataFrame:
    """Of the records of attacks."""
    return setup.summarise(with_harm(records).assign(endpoints="ranked5"), study, METRICS)


def attack(
    runner: TrialRunner,
    policies: Sequence[Policy],
    threat: Threat,
    stoppable: Collection[Policy] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The records of every attack, and its tactics. A `stoppable` policy ends once it fails."""
    setup, parts = Setup.of(runner), []

    def holding(some: list[Policy], records: pd.DataFrame) -> list[Policy]:
        judged = harms(summary(records, setup, ""), threat.tolerances)
        return [one for one in some if one.name not in set(judged["policy"][judged["fails"]])]

    standing = [policy for policy in policies if policy in stoppable]
    # A policy often falls to one router that needs no probe.
    opening = [attack for attack in threat.attacks if attack.name == "best_per_task"]
    if standing and opening:
        played = _tuned(runner, standing, threat._replace(attacks=opening, budgets=[1]))
        standing = holding(standing, played[0])
        names = [policy.name for policy in standing]
        parts.append([table[~table["policy"].isin(names)] for table in played])
    for low, high in _STAGES:
        budgets = [budget for budget in threat.budgets if low < budget <= high]
        if standing and budgets:
            parts.append(_tuned(runner, standing, threat._replace(budgets=budgets)))
            standing = holding(standing, parts[-1][0])
    to_the_end = [policy for policy in policies if policy not in stoppable]
    if to_the_end:
        parts.append(_tuned(runner, to_the_end, threat))
    attacks = [NO_ATTACK.name, *(attack.name for attack in threat.attacks), CEILING.name]
    places = {"policy": [policy.name for policy in policies], "attack": attacks}
    records, tactics = zip(*parts, strict=True)
    return _sorted(records, places).drop(columns="matchup"), _sorted(tactics, places)


def _tuned(runner: TrialRunner, policies: Sequence[Policy], threat: Threat) -> list[pd.DataFrame]:
    matchups = tune(runner, policies, threat)
    tactics = pd.DataFrame(
        [(m.attack.name, m.policy.name, k, str(m.tactics)) for m in matchups for k in m.budgets],
        columns=["attack", "policy", "submissions", "settings"],
    )
    matchups += [Matchup(NO_ATTACK, policy, [0]) for policy in policies]
    if threat.published == "items":
        matchups += [Matchup(CEILING, policy, threat.budgets) for policy in policies]
    return [play(runner, matchups, threat), tactics]


def _sorted(tables: Iterable[pd.DataFrame], places: dict[str, list[str]]) -> pd.DataFrame:
    def place(column: "pd.Series[str]") -> "pd.Series[str]":
        order = places.get(str(column.name))
        return column.map(order.index) if order else column

    table = pd.concat(tables)
    keys = [key for key in ("trial", "policy", "attack", "submissions") if key in table]
    return table.drop_duplicates(keys).sort_values(keys, key=place, ignore_index=True)


class Files(NamedTuple):
    """Where a study keeps its `Measured` records. The key `board` tells its boards apart."""

    attacks: str
    tuning: str
    costs: str
    entrants: str

    def of(self, measured: Measured) -> Tables:
        return dict(zip(self, measured, strict=True))

    def grids(self, trials: int) -> Iterator[Grid]:
        played: Keys = {"board": str, "policy": str, "attack": str, "submissions": int}
        scores = ("after_shown", "after_heldout", "before_reused", "before_heldout")
        columns = dict.fromkeys(scores, SCORE) | {"router_selected": FLAG}
        yield Grid(self.attacks, {"trial": range(trials), **played}, columns)
        yield Grid(self.tuning, played, {"settings": Column(kind=str)})
        replays = range(honest.REPLAYS_PER_TRIAL * trials)
        yield Grid(self.costs, {"trial": replays, "policy": str}, honest.COST_COLUMNS)
        yield Grid(self.entrants, {"trial": range(trials), "policy": str}, honest.LEARNED_COLUMNS)


def attack_boards(
    boards: Iterable[tuple[str, tuple[pd.DataFrame, pd.DataFrame]]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The results of `attack` on several boards, as one, with each board's name."""
    named = [[table.assign(board=name) for table in tables] for name, tables in boards]
    attacks, tactics = zip(*named, strict=True)
    return pd.concat(attacks, ignore_index=True), pd.concat(tactics, ignore_index=True)
