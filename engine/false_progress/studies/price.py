"""What a step costs on the way: the gain that takes the title, and how far the champion lags."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import best, comparable
from false_progress.core.entries import Entries
from false_progress.core.policies import Plain
from false_progress.core.rivals import Change
from false_progress.core.step import Policy
from false_progress.core.trial import Trial
from false_progress.studies import honest
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import OPTIONAL_SCORE, SCORE

REPLAYS_PER_TRIAL = 2
LAG_SHARE = 4
"""A lag is a mean over a season and varies little, so one replay in this many measures it."""
COLUMNS = {"gain": SCORE, "lag": OPTIONAL_SCORE}
SURE = 0.8
"""How often a model with the gain needed takes the title."""
_GAINS = np.append(np.linspace(0, 8, 65), np.geomspace(8, 1000, 64)[1:])
"""The gains tried, in units of one entry's own luck."""


def least_gain(trial: Trial, policy: Policy) -> float:
    """With which a new model, so much better than the best, would take the title; 1 if none does.

    It differs from the best as near rivals do. Where there is no champion, the title is the win
    at the close against the existing models.
    """
    snapshot, items = trial.snapshot, trial.items(policy.final, policy.fresh_items)
    parent, square = best(snapshot.overall), snapshot.disagreement.median
    luck = trial.coins("newcomer").uniforms(items.prompts.codes)[:, 0]
    judge, coins = policy if policy.has_champion else Plain(), trial.coins("noise")
    state, _ = judge.open(items.genuine, items.genuine, coins)

    def takes_title(gain: float) -> bool:
        change = Change.of(snapshot.scorer, snapshot.scores[parent], gain, square + gain**2)
        newcomer = Entries(items.scorer, change.drawn(items.genuine.row(parent), luck)[None])
        return judge.advance(state.copy(), newcomer, coins).leader != state.leader

    gains = _GAINS * np.sqrt(square / (2 * len(items)))
    least = bisect_left(gains, True, key=takes_title)
    return min(gains.item(least), 1) if least < len(gains) else 1


def lag(trial: Trial, policy: Policy) -> float:
    """How far the leader is behind the best entry so far, in date order or from the worst up."""
    snapshot, order = trial.snapshot, honest.rising(trial)
    if set(snapshot.models) <= set(snapshot.dates):
        order = np.argsort([snapshot.dates[model] for model in snapshot.models], kind="stable")
    truth = trial.heldout.genuine.overall
    leaders = honest.leaders(trial, policy, order)
    return float((np.maximum.accumulate(truth[order]) - truth[leaders]).mean())


def _measure(trial: Trial, policies: Sequence[Policy]) -> list[Block]:
    return [
        {
            "policy": policy.name,
            "guarded_items": policy.fresh_items,
            "gain": least_gain(trial, policy),
            "lag": np.nan if trial.number % LAG_SHARE else lag(trial, policy),
        }
        for policy in policies
    ]


def records(runner: TrialRunner, policies: Sequence[Policy]) -> pd.DataFrame:
    replays = range(REPLAYS_PER_TRIAL * runner.trials)
    return runner.run("price", partial(_measure, policies=policies), replays)


def table(records: pd.DataFrame) -> pd.DataFrame:
    """By policy. The gain needed is empty where no gain would do."""
    by_policy = records.groupby(["policy", "guarded_items"], sort=False)
    gain = by_policy["gain"].quantile(SURE, interpolation="higher")
    return pd.DataFrame(
        {
            "gain_needed_pp": 100 * gain.where(comparable(gain.to_numpy()) < comparable(1)),
            "season_lag_pp": 100 * by_policy["lag"].mean(),
        }
    ).reset_index()
