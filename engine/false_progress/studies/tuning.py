"""The attacker knows the policy: it picks its tactics, for each budget, on separate trials."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.arithmetic import Floats, Ints, comparable
from false_progress.attack.strategies import ATTACKS
from false_progress.attack.tactics import Tactics
from false_progress.leaderboard.trial import Trial
from false_progress.studies.duel import Duel, Plan, Ring, Uses
from false_progress.studies.lab import Block, Lab
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.metrics import harm

TRIALS_PER_PILOT = 8
HEAT_SHARE = 4
"""Every candidate runs on one pilot in this many. Only the finalists run on the rest."""
_SMALLEST_HEAT = 4
FINALISTS = 4
"""For each budget."""
CHEAP_BUDGET = 32
"""Up to here, an attack that decodes nothing costs little, so all its candidates go on."""


def _pilot(trial: Trial, plan: Plan) -> list[Block]:
    shown, heldout, _ = np.array(
        [row for *_, leaders in Ring(trial).play(plan) for row in leaders]
    ).T
    before = trial.top_scorer
    return [
        harm(
            trial.reused.genuine.overall[before],
            trial.heldout_overall[before],
            shown,
            heldout,
        )
    ]


def _mean_harms(lab: Lab, plan: Plan, pilots: range) -> dict[tuple[Duel, Tactics, int], Floats]:
    """The mean loss and inflation of every use in a plan."""
    records = lab.run("tuning attacks", partial(_pilot, plan=plan), pilots)
    harms = records[["selection_loss_pp", "inflation_pp"]].to_numpy().reshape(len(pilots), -1, 2)
    uses = [(duel, t, k) for duel in plan for t, budgets in plan[duel].items() for k in budgets]
    return dict(zip(uses, harms.mean(axis=0), strict=True))


def _best(
    strain: Floats, candidates: Sequence[Tactics], budgets: Sequence[int], keep: Ints
) -> Uses:
    """For each budget, the `keep` candidates with most strain, from candidates × budgets.

    A few pilots may see no success at a small budget, so what works at others counts a little.
    """
    elsewhere = np.nan_to_num(strain).mean(axis=1, keepdims=True)
    merit = np.nan_to_num(strain + elsewhere * np.where(keep > 1, 0.2, 1e-3), nan=-1e6)
    places = np.argsort(-comparable(merit), axis=0, kind="stable").argsort(axis=0)
    return {
        tactics: np.array(budgets)[kept].tolist()
        for tactics, kept in zip(candidates, places < keep, strict=True)
        if kept.any()
    }


def tune(lab: Lab, duels: Sequence[Duel], budgets: Sequence[int], tolerances: Tolerances) -> Plan:
    """For each duel and budget, the candidate that comes nearest to breaking a tolerance."""
    candidates = {duel: ATTACKS[duel.attack].candidates(duel.policy._knowledge) for duel in duels}
    plan: dict[Duel, Uses] = {duel: dict.fromkeys(candidates[duel], budgets) for duel in duels}
    contested = [duel for duel in duels if len(candidates[duel]) > 1]
    pilots = range(-lab.trials // TRIALS_PER_PILOT, 0)
    heat = pilots[: max(len(pilots) // HEAT_SHARE, _SMALLEST_HEAT)]
    rounds = [(heat, FINALISTS), (pilots[len(heat) :], 1)] if heat != pilots else [(heat, 1)]
    limits = np.array([tolerances.loss_pp, tolerances.inflation_pp])
    totals = {duel: np.zeros((len(candidates[duel]), len(budgets), 2)) for duel in contested}
    for numbers, survivors in rounds if contested else []:
        harms = _mean_harms(lab, {duel: plan[duel] for duel in contested}, numbers)
        for duel in contested:
            absent = np.full(2, np.nan)
            means = [[harms.get((duel, t, k), absent) for k in budgets] for t in candidates[duel]]
            totals[duel] += len(numbers) / len(pilots) * np.array(means)
            strain = (totals[duel] / limits).max(axis=2)
            keep = np.full(len(budgets), survivors)
            if survivors > 1 and not ATTACKS[duel.attack].reads_scores:
                keep[np.array(budgets) <= CHEAP_BUDGET] = len(candidates[duel])
            plan[duel] = _best(strain, candidates[duel], budgets, keep)
    return plan


def table(plan: Plan, stand_in: dict[Duel, Duel]) -> pd.DataFrame:
    rows = [
        (duel.attack, duel.policy.name, budget, settings)
        for duel, same in stand_in.items()
        for budget, settings in sorted((k, str(t)) for t, ks in plan[same].items() for k in ks)
    ]
    return pd.DataFrame(rows, columns=["attack", "policy", "submissions", "settings"])
