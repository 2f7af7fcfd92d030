"""The attacker knows the policy: it picks its tactics, for each budget, on separate trials."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import comparable
from false_progress.core.step import Policy
from false_progress.studies.lifespan import with_harm
from false_progress.studies.matchups import Matchup, Threat, play
from false_progress.studies.runner import TrialRunner

TRIALS_PER_PILOT = 8
FIRST_ROUND_SHARE = 4
"""Every candidate runs on one pilot in this many. Only the best few run on the rest."""
BEST_FEW = 4
CHEAP_BUDGET = 32
"""Up to here an attack costs little and seldom succeeds, so all its candidates go on."""


def tune(runner: TrialRunner, policies: Sequence[Policy], threat: Threat) -> list[Matchup]:
    """For each attack, policy and budget, the tactics that come nearest to breaking a tolerance."""
    settled, contested = list[Matchup](), list[Matchup]()
    for policy in policies:
        known = threat.knowledge(policy, runner.snapshot.layout)
        for attack in threat.attacks:
            tried = [Matchup(attack, policy, threat.budgets, t) for t in attack.candidates(known)]
            (contested if len(tried) > 1 else settled).extend(tried)
    if not contested:
        return settled
    pilots = range(-runner.trials // TRIALS_PER_PILOT, 0)
    first = pilots[: max(len(pilots) // FIRST_ROUND_SHARE, 4)]
    records = play(runner, contested, threat, first)
    if first != pilots:
        # Success at a small budget is rare, so what works at the others counts a little.
        places = _places(records, threat, elsewhere=0.2)
        is_cheap = places.index.get_level_values("submissions") <= CHEAP_BUDGET
        kept = places[(places <= BEST_FEW) | is_cheap]
        numbers, survivors = _narrowed(contested, kept)
        more = play(runner, survivors, threat, pilots[len(first) :])
        more["matchup"] = np.take(numbers, more["matchup"])
        records = pd.concat([records.merge(kept.index.to_frame(index=False)), more])
    places = _places(records, threat, elsewhere=1e-3)
    return settled + _narrowed(contested, places[places == 1])[1]


def _places(records: pd.DataFrame, threat: Threat, elsewhere: float) -> "pd.Series[float]":
    """By matchup and budget: its place among its rivals, by the share of a tolerance used."""
    limits = threat.tolerances.on_harm
    by_budget = with_harm(records).groupby(["attack", "policy", "submissions", "matchup"])
    shares = (by_budget[list(limits)].mean() / list(limits.values())).max(axis=1)
    merits = shares + elsewhere * shares.groupby("matchup").transform("mean")
    rivals = merits.transform(comparable).groupby(["attack", "policy", "submissions"])
    return rivals.rank(method="first", ascending=False)


def _narrowed(
    matchups: Sequence[Matchup], kept: "pd.Series[float]"
) -> tuple[list[int], list[Matchup]]:
    """The positions of the matchups that are kept, and each with its remaining budgets."""
    budgets: dict[int, list[int]] = {}
    for *_, budget, number in kept.index:
        budgets.setdefault(number, []).append(budget)
    return list(budgets), [matchups[n]._replace(budgets=own) for n, own in budgets.items()]
