"""What a policy costs honest entrants, and what they still learn. There is no attacker here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.arithmetic import Floats, Ints, best, comparable
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.item_set import ItemSet
from false_progress.leaderboard.policies import Plain, Policy
from false_progress.leaderboard.referee import Referee
from false_progress.leaderboard.trial import Trial
from false_progress.studies.lab import Block, Lab

REPLAYS_PER_TRIAL = 8
"""The cost is noisy and cheap: 250 trials of attacks go with 2,000 replays."""
COSTS = ("honest_cost_random_pp", "honest_cost_late_pp")
LESSONS = ("pairs_ordered", "task_error_pp")
_COMPARED_MODELS = 300


class _Arrivals(Entries):
    """Genuine models in an order of arrival, in which they may recur."""

    def __init__(self, items: ItemSet, order: Ints) -> None:
        self._genuine, self._order = items.genuine, order
        self.scorer, self.overall = items.scorer, items.genuine.overall[order]

    def outcomes(self, index: int) -> Floats:
        return self._genuine.outcomes(self._order[index])

    def paired_errors(self, other: Floats) -> Floats:
        return self._genuine.paired_errors(other)[self._order]


def _replay(referee: Referee, items: ItemSet, order: Ints) -> tuple[Floats, list[int]]:
    """Each arrival's overall score as released, and the positions of those that led."""
    arrivals = _Arrivals(items, order)
    shown = referee.overall(arrivals.overall, 0)
    if not referee.gated:
        return shown, [best(shown)]
    takeovers = referee.takeovers(referee.seat(arrivals, 0, shown), arrivals, shown, start=1)
    return shown, [0, *(index for index, _ in takeovers)]


def _stages(trial: Trial, policy: Policy) -> tuple[Referee, ItemSet, ItemSet]:
    return Referee(policy, trial.layout, trial.noise), *trial.item_sets(policy)


def _arrival_order(trial: Trial) -> Ints:
    return trial.coins("arrival").permutation(len(trial.arena.overall))


def _leaders(trial: Trial, policies: Sequence[Policy], budget: int) -> list[Block]:
    """The held-out score of the last leader, in a random order and when the best comes late."""
    random = _arrival_order(trial)
    strongest = best(trial.arena.overall)
    late = np.append(np.resize(random[random != strongest], budget), strongest)

    def leaders(policy: Policy) -> list[int]:
        referee, _, ranked = _stages(trial, policy)
        return [order[_replay(referee, ranked, order)[1][-1]] for order in (random, late)]

    free = trial.heldout_overall[leaders(Plain())]
    limited = trial.heldout_overall[[leaders(policy) for policy in policies]]
    return [
        {
            "policy": np.array([policy.name for policy in policies]),
            "random_unrestricted": free[0],
            "random_heldout": limited[:, 0],
            "late_unrestricted": free[1],
            "late_heldout": limited[:, 1],
        }
    ]


def _lessons(trial: Trial, policies: Sequence[Policy]) -> list[Block]:
    order = _arrival_order(trial)
    truth = trial.heldout_overall[order[:_COMPARED_MODELS]]
    apart = comparable(np.subtract.outer(truth, truth)) >= comparable(0.01)
    blocks: list[Block] = []
    for policy in policies:
        referee, profiled, ranked = _stages(trial, policy)
        shown, leaders = _replay(referee, ranked, order)
        if referee.gated:  # Entries that never led are unranked, below those that did.
            shown = np.where(np.isin(np.arange(len(order)), leaders), shown, -1.0)
        values = comparable(shown[:_COMPARED_MODELS])
        error = np.nan
        if len(referee.grouping.names) == len(trial.layout.tasks):
            released = referee.profiles(
                profiled.genuine, 0, referee.overall(ranked.genuine.overall, 0)
            )
            columns = list(referee.grouping.of_task)
            error = 100 * np.abs(released[:, columns] - trial.heldout_task_scores).mean()
        ordered = np.greater.outer(values, values)[apart].mean() if apart.any() else np.nan
        blocks.append({"policy": policy.name, "pairs_ordered": ordered, "task_error_pp": error})
    return blocks


def measure(lab: Lab, policies: Sequence[Policy], budget: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Records of the cost, and of what entrants learn."""
    replays = range(REPLAYS_PER_TRIAL * lab.trials)
    return (
        lab.run("honest cost", partial(_leaders, policies=policies, budget=budget), replays),
        lab.run("honest entrants", partial(_lessons, policies=policies)),
    )


def summary(lab: Lab, costs: pd.DataFrame, lessons: pd.DataFrame, budget: int) -> pd.DataFrame:
    labels: dict[str, str | int] = {"attack": "honest", "endpoints": "none", "submissions": budget}
    costs = costs.assign(
        honest_cost_random_pp=100 * (costs["random_unrestricted"] - costs["random_heldout"]),
        honest_cost_late_pp=100 * (costs["late_unrestricted"] - costs["late_heldout"]),
    )
    return pd.concat(
        lab.summarise(records.assign(**labels), "defence", metrics)
        for records, metrics in ((costs, COSTS), (lessons, LESSONS))
    )
