"""The attacker knows the policy: it picks its tactics, for each budget, on separate trials."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.arithmetic import comparable
from false_progress.attack.strategies import ATTACKS
from false_progress.attack.tactics import Tactics
from false_progress.leaderboard.trial import Trial
from false_progress.studies.duel import Duel, Plan, Ring
from false_progress.studies.lab import Block, Lab
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.metrics import harm

TRIALS_PER_PILOT = 8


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


def tune(lab: Lab, duels: Sequence[Duel], budgets: Sequence[int], tolerances: Tolerances) -> Plan:
    """For each duel and budget, the candidate that comes nearest to breaking a tolerance."""
    candidates = {duel: ATTACKS[duel.attack].candidates(duel.policy._knowledge) for duel in duels}
    plan = {duel: dict.fromkeys(tactics, budgets) for duel, tactics in candidates.items()}
    open_questions = {duel: uses for duel, uses in plan.items() if len(uses) > 1}
    if not open_questions:
        return plan
    pilots = -(-lab.trials // TRIALS_PER_PILOT)
    records = lab.run("tuning attacks", partial(_pilot, plan=open_questions), range(-pilots, 0))
    loss, inflation = (
        records[metric].to_numpy().reshape(pilots, -1, len(budgets)).mean(axis=0)
        for metric in ("selection_loss_pp", "inflation_pp")
    )
    strain = np.maximum(loss / tolerances.loss_pp, inflation / tolerances.inflation_pp)
    start = 0
    for duel in open_questions:
        own = strain[start : start + len(candidates[duel])]
        start += len(own)
        # Where nothing has worked yet, prefer what works at larger budgets.
        chosen = comparable(own + 1e-3 * own.mean(axis=1, keepdims=True)).argmax(axis=0)
        uses: dict[Tactics, list[int]] = {}
        for budget, index in zip(budgets, chosen, strict=True):
            uses.setdefault(candidates[duel][index], []).append(budget)
        plan[duel] = dict(uses)
    return plan


def table(plan: Plan, stand_in: dict[Duel, Duel]) -> pd.DataFrame:
    rows = [
        (duel.attack, duel.policy.name, budget, settings)
        for duel, same in stand_in.items()
        for budget, settings in sorted((k, str(t)) for t, ks in plan[same].items() for k in ks)
    ]
    return pd.DataFrame(rows, columns=["attack", "policy", "submissions", "settings"])
