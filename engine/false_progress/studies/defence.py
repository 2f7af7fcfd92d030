"""The defence study: every attack against every policy, with honest costs and lifespans.

It splits the snapshot, so it is about a new board of a third of the size. Reports and the studies
of real boards measure policies with the same functions.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.tactics import Tactics
from false_progress.core.defences import Ladder, Noise, Rounding, Split, Stair
from false_progress.core.policies import Plain, Policy
from false_progress.core.trial import Trial
from false_progress.studies import honest, tuning
from false_progress.studies.lifespan import Tolerances, harms, lifespan_table
from false_progress.studies.matchups import (
    Matchup,
    Plan,
    Threat,
    TrialBoards,
    Winner,
    known_scores,
    representatives,
)
from false_progress.studies.metrics import Genuine, harm
from false_progress.studies.runner import Block, TrialRunner, powers_of_two
from false_progress.studies.study import (
    FLAG,
    SCORE,
    Column,
    Grid,
    Keys,
    Setup,
    Study,
    Tables,
    model_column,
)

FILE, COSTS, LEARNED = "defence.parquet", "honest_cost.parquet", "honest_lessons.parquet"
TUNING = "tuning.csv"
CEILING = "best_per_item"
"""Stands among the attacks for what public item results allow."""
BUDGETS = powers_of_two(512)
METRICS = ("selection_loss_pp", "inflation_pp", "router_selected")
WINNER_COLUMNS = {"after_shown": SCORE, "after_heldout": SCORE, "router_selected": FLAG}
BEFORE_COLUMNS = {"before_reused": SCORE, "before_heldout": SCORE}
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


class Attacked(NamedTuple):
    records: pd.DataFrame
    """A row for each trial, attack, policy and budget played; budget 0 has no attack."""
    tactics: dict[tuple[str, str, int], Tactics]
    """By attack, policy and budget."""


def _play(
    trial: Trial,
    plan: Plan,
    stand_in: Mapping[Matchup, Matchup],
    last: Mapping[Policy, int],
    threat: Threat,
) -> list[Block]:
    boards = TrialBoards(trial, threat.published)
    played: dict[Matchup, dict[int, Winner]] = {matchup: {} for matchup in plan}
    for matchup, tactics, winners in boards.play(plan):
        played[matchup].update(zip(plan[matchup][tactics], winners, strict=True))
    budgets = {policy: [k for k in threat.budgets if k <= end] for policy, end in last.items()}
    winners = [boards.winners(boards.board(policy).leads)[0] for policy in last]
    for (_, policy), same in stand_in.items():
        winners += [played[same][budget] for budget in budgets[policy]]
    if threat.published == "items":
        for policy, own in budgets.items():
            winners += [boards.ceiling(policy)] * len(own)
    shown, heldout, selected = np.array([*zip(*winners, strict=True)])
    before = trial.top_scorer
    return [
        {
            "after_shown": shown,
            "after_heldout": heldout,
            "router_selected": selected > 0,
            "before": before,
            "before_reused": trial.reused.genuine.overall[before],
            "before_heldout": trial.heldout_overall[before],
        }
    ]


def attack(
    runner: TrialRunner,
    policies: Sequence[Policy],
    threat: Threat,
    stoppable: Collection[Policy] = (),
) -> Attacked:
    """Tune and play every attack. A `stoppable` policy is played only until it has failed."""
    layout, setup = runner.snapshot.layout, Setup.of(runner)
    # Where task scores are known, a policy often falls to one router that needs no probe.
    exposed = [
        policy
        for policy in policies
        if policy in stoppable
        and not policy.guarded_items
        and known_scores(policy, threat.published, layout) > 1
    ]
    opening = [attack for attack in threat.attacks if attack.name == "best_per_task"]
    settled: dict[str, Attacked] = {}

    def attempt(chosen: Sequence[Policy], against: Threat, may_stop: dict[Policy, int]) -> None:
        records, tactics = _attack(runner, chosen, against, may_stop)
        for policy in chosen:
            own = records[records["policy"] == policy.name]
            played = own["submissions"].max()
            finished = against is threat and played == threat.budgets[-1]
            if finished or harms(summary(own, setup, ""), threat.tolerances)["fails"].any():
                own_tactics = {k: v for k, v in tactics.items() if k[1] == policy.name}
                settled[policy.name] = Attacked(own, own_tactics)
            else:  # The pilots stopped one that had not failed.
                may_stop[policy] = 2 * played

    if exposed and opening:
        attempt(exposed, threat._replace(attacks=opening, budgets=threat.budgets[:1]), {})
    beyond = dict.fromkeys(stoppable, 0)
    while unsettled := [policy for policy in policies if policy.name not in settled]:
        attempt(unsettled, threat, beyond)
    parts = [settled[policy.name] for policy in policies]
    records = pd.concat([part.records for part in parts]).sort_values(
        "trial", kind="stable", ignore_index=True
    )
    return Attacked(records, {key: value for part in parts for key, value in part.tactics.items()})


def _attack(
    runner: TrialRunner, policies: Sequence[Policy], threat: Threat, stoppable: Mapping[Policy, int]
) -> Attacked:
    matchups = [Matchup(attack, policy) for attack in threat.attacks for policy in policies]
    stand_in = representatives(matchups, threat.published, runner.snapshot.layout)
    plan, last = tuning.tune(runner, stand_in, threat, stoppable)
    experiment = partial(_play, plan=plan, stand_in=stand_in, last=last, threat=threat)
    records = runner.run("attacks", experiment)
    names = [attack.name for attack in threat.attacks] + [CEILING] * (threat.published == "items")
    labels = [("none", policy.name, 0) for policy in policies]
    labels += [
        (a, p.name, k) for a in names for p in policies for k in threat.budgets if k <= last[p]
    ]
    keys = pd.DataFrame(labels * runner.trials, columns=["attack", "policy", "submissions"])
    records = pd.concat([records["trial"], keys, records.drop(columns="trial")], axis=1)
    tactics = {
        (attack.name, policy.name, budget): chosen
        for (attack, policy), same in stand_in.items()
        for chosen, budgets in plan[same].items()
        for budget in budgets
        if budget <= last[policy]
    }
    return Attacked(records, tactics)


def summary(records: pd.DataFrame, setup: Setup, study: str) -> pd.DataFrame:
    """Of the records of `attack`."""
    scores = (*BEFORE_COLUMNS, "after_shown", "after_heldout")
    measured = records.assign(endpoints="ranked5", **harm(*(records[s].to_numpy() for s in scores)))
    return setup.summarise(measured, study, METRICS)


def tactics_table(attacked: Attacked) -> pd.DataFrame:
    rows = [
        (*key, str(tactics))
        for key, tactics in sorted(attacked.tactics.items(), key=lambda row: row[0])
    ]
    return pd.DataFrame(rows, columns=["attack", "policy", "submissions", "settings"])


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    attacked = attack(runner, POLICIES, Threat(list(ATTACKS.values()), BUDGETS))
    return {
        FILE: attacked.records.drop(columns=list(BEFORE_COLUMNS)),
        COSTS: honest.costs(runner, POLICIES, BUDGETS[-1]),
        LEARNED: honest.learned(runner, POLICIES).drop(columns=list(honest.OWN_SCORE)),
        TUNING: tactics_table(attacked),
    }


def _grids(setup: Setup) -> Iterator[Grid]:
    trials, replays = range(setup.trials), range(honest.REPLAYS_PER_TRIAL * setup.trials)
    columns = {**WINNER_COLUMNS, "before": model_column(setup)}
    attacked: Keys = {"attack": setup.attacks, "policy": str, "submissions": BUDGETS}
    quiet: Keys = {"attack": ["none"], "policy": str, "submissions": [0]}
    yield Grid(FILE, {"trial": trials, **quiet}, columns, ("no attack", "attack"))
    yield Grid(FILE, {"trial": trials, **attacked}, columns, ("attacked", "attack"))
    yield Grid(COSTS, {"trial": replays, "policy": str}, honest.COST_COLUMNS)
    yield Grid(LEARNED, {"trial": trials, "policy": str}, honest.LEARNED_COLUMNS)
    yield Grid(TUNING, attacked, {"settings": Column(kind=str)})


def _summarise(records: Tables, setup: Setup) -> Tables:
    reused, heldout = Genuine.of(records).before(records[FILE])
    attacks = records[FILE].assign(before_reused=reused, before_heldout=heldout)
    entrants = [honest.summary(records[f], setup, "defence", BUDGETS[-1]) for f in (COSTS, LEARNED)]
    rows = pd.concat([summary(attacks, setup, "defence"), *entrants], ignore_index=True)
    return {
        "summary.csv": rows,
        "lifespan.csv": lifespan_table(rows, Tolerances(), setup.reused_items, "none"),
    }


STUDY = Study(_record, _grids, _summarise)
