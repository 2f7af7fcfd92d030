"""What a policy costs honest entrants, and what they still learn. There is no attacker here."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, Ints, best, comparable
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.prompts import Values
from false_progress.core.custom_policy import UsersPolicy, referee_for
from false_progress.core.defences import Guarded, Ladder
from false_progress.core.entries import Entries, Entry, ItemSet
from false_progress.core.policies import Plain, Policy
from false_progress.core.referee import TIE
from false_progress.core.trial import Trial
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import OPTIONAL_SCORE, SCORE, Column, Setup

REPLAYS_PER_TRIAL = 8
"""The cost is noisy and cheap: 250 trials of attacks go with 2,000 replays."""
ORDERS = ("random", "late")
COST_COLUMNS = {
    f"{order}_{kind}": SCORE for order in ORDERS for kind in ("unrestricted", "heldout")
}
LEARNED_COLUMNS = {"pairs_ordered": OPTIONAL_SCORE, "task_error_pp": Column(0, 100, optional=True)}
OWN_SCORE = {"told_own_score": SCORE}
"""The share of models that are shown a score of their own, when they arrive from the worst up."""
COMPARED_MODELS = 300


class _Arrivals(Entries):
    """Genuine models in an order of arrival, in which they may recur."""

    def __init__(self, items: ItemSet, order: Ints) -> None:
        self._genuine, self.order = items.genuine, order
        self.scorer, self.overall = items.scorer, items.genuine.overall[order]

    def item_scores(self, index: int) -> Values:
        return self.entry(index).item_scores

    def profile(self, index: int, grouping: Grouping) -> Floats:
        return self._genuine.profile(self.order.item(index), grouping)

    def entry(self, index: int) -> Entry:
        return self._genuine.entry(self.order.item(index))

    def paired_errors(self, other: Entry, indices: Ints) -> Floats:
        return self._genuine.paired_errors(other, self.order[indices])


def _replay(trial: Trial, policy: Policy, arrivals: _Arrivals) -> tuple[Floats, list[int]]:
    """Each arrival's overall score as shown, and the positions of those that led."""
    shown, takeovers = referee_for(policy, trial.layout, trial.noise).rank(arrivals)
    return shown, list(takeovers)


def _last_leaders(
    trial: Trial, unit: Policy, steps: Sequence[float], orders: Sequence[Ints]
) -> list[list[int]]:
    """Steps × orders: what `_replay` would give at every step of a ladder, in one pass.

    `unit` is that ladder with a step of 1. Its margins grow in proportion to the step.
    """
    genuine = trial.ranked(unit).genuine
    shown = comparable(referee_for(unit, trial.layout, trial.noise).shown(genuine.overall, 0))
    models, last = np.arange(len(shown)), [[0] * len(orders) for _ in steps]

    @cache
    def cleared(leader: int) -> Floats:
        """For each model, the step below which it would unseat this leader."""
        ahead = shown > shown[leader]
        if not ahead.any():
            return np.zeros(len(shown))
        entry = genuine.entry(leader)
        margins = unit.margins(genuine, models, entry) + 1e-100  # A margin may be 0.
        return np.asarray(ahead * (genuine.overall - (entry.overall + TIE)) / margins)

    for column, order in enumerate(orders):
        waiting = {0: list(range(len(steps)))}  # The steps, by the position of their leader
        while waiting:
            rows = waiting.pop(start := min(waiting))
            highest = np.maximum.accumulate(cleared(order.item(start)).take(order[start:]))
            for row in rows:
                wait = bisect_right(highest, steps[row])
                if wait < len(highest):
                    waiting.setdefault(start + wait, []).append(row)
                else:
                    last[row][column] = order.item(start)
    return last


@lru_cache(maxsize=16)
def _ladders(policies: tuple[Policy, ...]) -> dict[Policy, dict[Policy, float]]:
    """Those that differ only in their step, with their steps, by the one whose step is 1."""
    ladders: dict[Policy, dict[Policy, float]] = {}
    for policy in policies:
        if isinstance(policy, Ladder | Guarded):
            ladders.setdefault(replace(policy, z=1), {})[policy] = policy.z
    return ladders


def _arrival_order(trial: Trial) -> Ints:
    return trial.coins("arrival").permutation(len(trial.snapshot.models))


def _costs(
    trial: Trial, policies: Sequence[Policy], budget: int, known: Mapping[int, Floats]
) -> list[Block]:
    """The held-out score of the last leader, in a random order and when the best comes late."""
    random = _arrival_order(trial)
    strongest = best(trial.snapshot.overall)
    late = np.append(np.resize(random[random != strongest], budget), strongest)
    arriving = cache(lambda items: [_Arrivals(items, order) for order in (random, late)])
    climbed: dict[Policy, list[int]] = {}
    for unit, steps in _ladders(tuple(policies)).items():
        last = _last_leaders(trial, unit, list(steps.values()), (random, late))
        climbed.update(zip(steps, last, strict=True))

    @cache
    def leaders(policy: Policy) -> list[int]:
        both = arriving(trial.ranked(policy))
        return [each.order.item(_replay(trial, policy, each)[1][-1]) for each in both]

    free = known[trial.number] if known else trial.heldout_overall[leaders(Plain())]
    limited = trial.heldout_overall[
        [climbed.get(p) or leaders(Plain() if isinstance(p, Plain) else p) for p in policies]
    ]
    return [
        {
            "policy": np.array([policy.name for policy in policies]),
            "random_unrestricted": free[0],
            "random_heldout": limited[:, 0],
            "late_unrestricted": free[1],
            "late_heldout": limited[:, 1],
        }
    ]


def _places(trial: Trial, policy: Policy, order: Ints) -> Floats:
    """What the board orders the arrivals by. One that is given no score of its own gets -1."""
    policy = Plain() if policy.guarded_items else policy
    shown, leaders = _replay(trial, policy, _Arrivals(trial.ranked(policy), order))
    told = np.full(len(order), not policy.leader_only)
    if isinstance(policy, UsersPolicy):  # It tells a loser its own score, or the leader's.
        told = shown != np.repeat(shown[leaders], np.diff([*leaders, len(order)]))
    told[leaders] = True
    return np.where(told, shown, -1)


def _learned(trial: Trial, policies: Sequence[Policy]) -> list[Block]:
    order, rising = _arrival_order(trial), comparable(trial.snapshot.overall).argsort(kind="stable")
    truth = trial.heldout_overall[order[:COMPARED_MODELS]]
    better, worse = (comparable(np.subtract.outer(truth, truth)) >= comparable(0.01)).nonzero()
    rows = []
    for policy in policies:
        places = comparable(_places(trial, policy, order))
        ordered = np.mean(places[better] > places[worse]) if len(better) else np.nan
        referee, error = referee_for(policy, trial.layout, trial.noise), np.nan
        if len(referee.grouping.names) == len(trial.layout.tasks):
            released, *_ = referee.open(
                trial.profiled(policy).genuine, trial.ranked(policy).genuine
            )
            by_task = released[:, list(referee.grouping.of_task)]
            error = 100 * np.abs(by_task - trial.heldout.genuine.task_scores).mean()
        may_withhold = policy.leader_only or isinstance(policy, UsersPolicy)
        told = np.mean(_places(trial, policy, rising) >= 0) if may_withhold else 1.0
        rows.append((policy.name, ordered, error, told))
    columns = map(np.array, zip(*rows, strict=True))
    return [dict(zip(("policy", *LEARNED_COLUMNS, *OWN_SCORE), columns, strict=True))]


def costs(
    runner: TrialRunner,
    policies: Sequence[Policy],
    budget: int,
    every: int = 1,
    earlier: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`earlier` records of one policy on the same replays save replaying the unrestricted board."""
    first = REPLAYS_PER_TRIAL * runner.first
    replays, known = range(first, first + REPLAYS_PER_TRIAL * runner.trials, every), {}
    if earlier is not None:
        free = earlier[[f"{order}_unrestricted" for order in ORDERS]].to_numpy()
        known = dict(zip(replays, free, strict=True))
    experiment = partial(_costs, policies=policies, budget=budget, known=known)
    return runner.run("honest cost", experiment, replays)


def learned(runner: TrialRunner, policies: Sequence[Policy], every: int = 1) -> pd.DataFrame:
    trials = range(0, runner.trials, every)
    return runner.run("honest entrants", partial(_learned, policies=policies), trials)


def summary(records: pd.DataFrame, setup: Setup, study: str, budget: int) -> pd.DataFrame:
    """Of the records of either `costs` or `learned`."""
    metrics = [name for name in (*LEARNED_COLUMNS, *OWN_SCORE) if name in records]
    if not metrics:
        metrics = [f"honest_cost_{order}_pp" for order in ORDERS]
        lost = [100 * (records[f"{o}_unrestricted"] - records[f"{o}_heldout"]) for o in ORDERS]
        records = records.assign(**dict(zip(metrics, lost, strict=True)))
    labelled = records.assign(attack="honest", endpoints="none", submissions=budget)
    return setup.summarise(labelled, study, metrics)
