"""What a policy costs honest entrants, and what they still learn. There is no attacker here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, Ints, best, comparable, round_to_step
from false_progress.core.step import Policy
from false_progress.core.trial import Trial
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import OPTIONAL_SCORE, SCORE, Column, Setup

REPLAYS_PER_TRIAL = 8
"""The cost is noisy and cheap: 250 trials of attacks go with 2,000 replays."""
ORDERS = ("random", "late")
COST_COLUMNS = {
    f"{order}_{kind}": SCORE for order in ORDERS for kind in ("unrestricted", "heldout")
}
LEARNED_COLUMNS = {
    "pairs_ordered": OPTIONAL_SCORE,
    "task_error_pp": Column(0, 100, optional=True),
    # The share of models that are shown a score of their own, when they arrive from the worst up.
    "told_own_score": SCORE,
}
COMPARED_MODELS = 300


def leaders(trial: Trial, policy: Policy, order: Ints) -> Ints:
    """Genuine models arrive in some order, and may recur. Gives the leader after each arrival."""
    arrivals = trial.items(policy.ranked, policy.fresh_items).genuine[order]
    state, places = policy.start(), np.zeros(len(order), dtype=np.intp)
    while state.count < len(order):
        state = policy.advance(state, arrivals[state.count :], trial.coins("noise"))
        places[state.leader :] = state.leader
    return order[places]


def rising(trial: Trial) -> Ints:
    """The models from the worst up."""
    return comparable(trial.snapshot.overall).argsort(kind="stable")


def _random_order(trial: Trial) -> Ints:
    return trial.coins("arrival").permutation(len(trial.snapshot.models))


def _costs(trial: Trial, policies: Sequence[Policy], budget: int) -> list[Block]:
    """The held-out score of the final winner, in a random order and when the best comes late."""
    random, strongest = _random_order(trial), best(trial.snapshot.overall)
    late = np.append(np.resize(random[random != strongest], budget), strongest)

    def winners(policy: Policy) -> list[int]:
        if policy.fresh_items:  # At the close, every genuine model is a finalist.
            return [best(trial.items("fresh", policy.fresh_items).genuine.overall)] * 2
        return [leaders(trial, policy, order)[-1] for order in (random, late)]

    shown = round_to_step(trial.reused.genuine.overall, trial.layout.rules.step_pp)
    free = trial.heldout.genuine.overall[[order[best(shown[order])] for order in (random, late)]]
    limited = trial.heldout.genuine.overall[[winners(policy) for policy in policies]]
    return [
        {
            "policy": np.array([policy.name for policy in policies]),
            "random_unrestricted": free[0],
            "random_heldout": limited[:, 0],
            "late_unrestricted": free[1],
            "late_heldout": limited[:, 1],
        }
    ]


def _own_scores(trial: Trial, policy: Policy, order: Ints) -> Floats:
    """What the board orders the arrivals by. One that is given no score of its own gets -1."""
    profiled, ranked = (
        trial.items(part, policy.fresh_items).genuine[order]
        for part in (policy.profiled, policy.ranked)
    )
    state, scores = policy.start(), []
    while state.count < len(order):
        rest, leading = slice(state.count, None), state.shown
        state, told = policy.step(state, profiled[rest], ranked[rest], trial.coins("noise"))
        is_own = told.own | (np.isfinite(told.overall) & (told.overall != leading))
        scores.append(np.where(is_own, told.overall, -1))
    return np.concatenate(scores)


def _told_own_score(trial: Trial, policy: Policy) -> float:
    may_withhold = policy.leader_only or policy.start().memory is not None
    return float(np.mean(_own_scores(trial, policy, rising(trial)) >= 0)) if may_withhold else 1.0


def _task_error_pp(trial: Trial, policy: Policy) -> float:
    grouping = policy.grouping(trial.layout)
    if len(grouping.names) != len(trial.layout.tasks):
        return np.nan
    sets = (trial.items(part, policy.fresh_items) for part in (policy.profiled, policy.ranked))
    profiled, ranked = (items.genuine for items in sets)
    released = policy.open(profiled, ranked, trial.coins("noise"))[1].scores
    errors = released[:, list(grouping.of_task)] - trial.heldout.genuine.task_scores
    return float(100 * np.abs(errors).mean())


def _learned(trial: Trial, policies: Sequence[Policy]) -> list[Block]:
    order = _random_order(trial)[:COMPARED_MODELS]
    truth = trial.heldout.genuine.overall[order]
    better, worse = (comparable(np.subtract.outer(truth, truth)) >= comparable(0.01)).nonzero()
    blocks: list[Block] = []
    for policy in policies:
        places = comparable(_own_scores(trial, policy, order))
        blocks.append(
            {
                "policy": policy.name,
                "pairs_ordered": np.mean(places[better] > places[worse]) if len(better) else np.nan,
                "task_error_pp": _task_error_pp(trial, policy),
                "told_own_score": _told_own_score(trial, policy),
            }
        )
    return blocks


def costs(
    runner: TrialRunner, policies: Sequence[Policy], budget: int, every: int = 1
) -> pd.DataFrame:
    first = REPLAYS_PER_TRIAL * runner.first
    replays = range(first, first + REPLAYS_PER_TRIAL * runner.trials, every)
    return runner.run("honest cost", partial(_costs, policies=policies, budget=budget), replays)


def learned(runner: TrialRunner, policies: Sequence[Policy], every: int = 1) -> pd.DataFrame:
    trials = range(0, runner.trials, every)
    return runner.run("honest entrants", partial(_learned, policies=policies), trials)


def summary(records: pd.DataFrame, setup: Setup, study: str, budget: int) -> pd.DataFrame:
    """Of the records of either `costs` or `learned`."""
    metrics = [name for name in LEARNED_COLUMNS if name in records]
    if not metrics:
        metrics = [f"honest_cost_{order}_pp" for order in ORDERS]
        lost = [100 * (records[f"{o}_unrestricted"] - records[f"{o}_heldout"]) for o in ORDERS]
        records = records.assign(**dict(zip(metrics, lost, strict=True)))
    labelled = records.assign(attack="honest", endpoints="none", submissions=budget)
    return setup.summarise(labelled, study, metrics)
