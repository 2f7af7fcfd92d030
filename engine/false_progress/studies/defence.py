"""The defence study: every attack against every policy, with honest costs and lifespans."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.attack.strategies import ATTACKS
from false_progress.leaderboard.policies import Ladder, Noise, Plain, Policy, Rounding, Split, Stair
from false_progress.leaderboard.trial import Trial
from false_progress.studies import honest, tuning
from false_progress.studies.duel import Duel, Leader, Plan, Ring, representatives
from false_progress.studies.lab import Block, Lab, Tables, powers_of_two
from false_progress.studies.lifespan import Tolerances, lifespans
from false_progress.studies.metrics import Genuine, harm

BUDGETS = powers_of_two(512)
METRICS = ("selection_loss_pp", "inflation_pp", "router_selected")
POLICIES: tuple[Policy, ...] = (
    Plain("task"),
    Rounding(1),
    Noise(1),
    Split(1),
    Split(2),
    Plain("category"),
    Plain("aggregate"),
    Rounding(1, "aggregate"),
    Rounding(2, "aggregate"),
    Noise(0.5, "aggregate"),
    Ladder(1),
    Ladder(2),
    Ladder(3),
    Stair(0.5),
    Stair(0.75),
    Stair(1),
)
"""From the most informative to the least."""


class Records(NamedTuple):
    attacks: pd.DataFrame
    costs: pd.DataFrame
    lessons: pd.DataFrame
    tactics: pd.DataFrame


def _measure(trial: Trial, plan: Plan, stand_in: dict[Duel, Duel]) -> list[Block]:
    ring = Ring(trial)
    played: dict[Duel, dict[int, Leader]] = {duel: {} for duel in plan}
    for duel, tactics, leaders in ring.play(plan):
        played[duel].update(zip(plan[duel][tactics], leaders, strict=True))
    policies = dict.fromkeys(duel.policy for duel in stand_in)
    rows = [("none", policy.name, 0, *ring.unattacked(policy)) for policy in policies]
    for duel, same in stand_in.items():
        labels = duel.attack, duel.policy.name
        rows += [(*labels, budget, *leader) for budget, leader in sorted(played[same].items())]
    names = ("attack", "policy", "submissions", "after_shown", "after_heldout", "router_selected")
    columns = map(np.array, zip(*rows, strict=True))
    return [{**dict(zip(names, columns, strict=True)), "before": trial.top_scorer}]


def measure(
    lab: Lab, policies: Sequence[Policy], budgets: Sequence[int], tolerances: Tolerances
) -> Records:
    duels = [Duel(attack, policy) for attack in ATTACKS for policy in policies]
    stand_in = representatives(duels, lab.arena.layout)
    plan = tuning.tune(lab, list(dict.fromkeys(stand_in.values())), budgets, tolerances)
    attacks = lab.run("defence study", partial(_measure, plan=plan, stand_in=stand_in))
    return Records(
        attacks, *honest.measure(lab, policies, budgets[-1]), tuning.table(plan, stand_in)
    )


def summary(lab: Lab, records: Records, genuine: Genuine) -> pd.DataFrame:
    attacks = records.attacks
    before = attacks["trial"].to_numpy(), attacks["before"].to_numpy()
    measured = attacks.assign(
        endpoints="ranked5",
        **harm(
            genuine.reused[before],
            genuine.heldout[before],
            attacks["after_shown"].to_numpy(),
            attacks["after_heldout"].to_numpy(),
        ),
    )
    entrants = honest.summary(lab, records.costs, records.lessons, attacks["submissions"].max())
    return pd.concat([lab.summarise(measured, "defence", METRICS), entrants], ignore_index=True)


def run(lab: Lab, genuine: Genuine) -> Tables:
    records = measure(lab, POLICIES, BUDGETS, Tolerances())
    table = summary(lab, records, genuine)
    return {
        "defence.parquet": records.attacks,
        "honest_cost.parquet": records.costs,
        "honest_lessons.parquet": records.lessons,
        "tuning.csv": records.tactics,
        "summary.csv": table,
        "lifespan.csv": lifespans(table, Tolerances()),
    }
