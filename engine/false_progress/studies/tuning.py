"""The attacker knows the policy: it picks its tactics, for each budget, on separate trials."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, comparable
from false_progress.core.attack.tactics import Tactics
from false_progress.core.policies import Policy
from false_progress.core.trial import Trial
from false_progress.studies.matchups import (
    Matchup,
    Plan,
    Published,
    Threat,
    TrialBoards,
    Uses,
    known_scores,
)
from false_progress.studies.metrics import harm
from false_progress.studies.runner import Block, TrialRunner

TRIALS_PER_PILOT = 8
FIRST_ROUND_SHARE = 4
"""Every candidate runs on one pilot in this many. Only the finalists run on the rest."""
_SMALLEST_ROUND = 4
FINALISTS = 4
"""For each budget."""
CHEAP_BUDGET = 32
"""Up to here, an attack that decodes nothing costs little, so all its candidates go on."""
_CLEARLY, _LIKELY = 3, 0.5
"""The standard errors by which the pilots' mean harm must pass a tolerance to stop a policy: after
a first round, and after the last. The measured trials then show whether it did fail."""


def _pilot(trial: Trial, plan: Plan, published: Published) -> list[Block]:
    played = TrialBoards(trial, published).play(plan)
    shown, heldout, _ = np.array([*zip(*(row for *_, rows in played for row in rows), strict=True)])
    before = trial.reused.genuine.overall[trial.top_scorer], trial.heldout_overall[trial.top_scorer]
    return [harm(*before, shown, heldout)]


def _best(
    shares: Floats, candidates: Sequence[Tactics], budgets: Sequence[int], keep: Ints
) -> Uses:
    """For each budget, the `keep` candidates that use most of a tolerance. NaN was not played.

    A few pilots may see no success at a small budget, so what works at others counts a little.
    """
    elsewhere = np.nan_to_num(shares).mean(axis=1, keepdims=True)
    merit = np.nan_to_num(shares + elsewhere * np.where(keep > 1, 0.2, 1e-3), nan=-1e6)
    places = np.argsort(-comparable(merit), axis=0, kind="stable").argsort(axis=0)
    return {
        tactics: np.array(budgets)[kept].tolist()
        for tactics, kept in zip(candidates, (places < keep) & ~np.isnan(shares), strict=True)
        if kept.any()
    }


def tune(
    runner: TrialRunner,
    stand_in: Mapping[Matchup, Matchup],
    threat: Threat,
    stoppable: Mapping[Policy, int],
) -> tuple[Plan, dict[Policy, int]]:
    """For each matchup and budget, the candidate that comes nearest to breaking a tolerance.

    Also the last budget to play under each policy. For a `stoppable` one that is the first, beyond
    the budget given for it, at which it seems to fail.
    """
    budgets, layout = threat.budgets, runner.snapshot.layout
    candidates = {
        matchup: matchup.attack.candidates(
            matchup.policy.knowledge._replace(
                by_task=known_scores(matchup.policy, threat.published, layout) > 1
            )
        )
        for matchup in stand_in.values()
    }
    plan: dict[Matchup, Uses] = {m: dict.fromkeys(each, budgets) for m, each in candidates.items()}
    last = {matchup.policy: budgets[-1] for matchup in stand_in}
    pilots = range(-runner.trials // TRIALS_PER_PILOT, 0)
    first = pilots[: max(len(pilots) // FIRST_ROUND_SHARE, _SMALLEST_ROUND)]

    def play(playing: Plan, numbers: range) -> dict[Matchup, Floats]:
        """Candidates × budgets × (loss, inflation) × pilots, as shares of the tolerances."""
        shares = {
            m: np.full((len(candidates[m]), len(budgets), 2, len(numbers)), np.nan) for m in playing
        }
        if playing:
            experiment = partial(_pilot, plan=playing, published=threat.published)
            records = runner.run("tuning attacks", experiment, numbers)
            harms = (
                records[["selection_loss_pp", "inflation_pp"]].to_numpy() / threat.tolerances[:2]
            )
            results = iter(harms.reshape(len(numbers), -1, 2).transpose(1, 2, 0))
        for matchup, uses in playing.items():
            for tactics, own in uses.items():
                row = shares[matchup][candidates[matchup].index(tactics)]
                row[[budgets.index(budget) for budget in own]] = list(islice(results, len(own)))
        return shares

    def stop_failures(shares: Mapping[Matchup, Floats], errors: float) -> None:
        for (_, policy), same in stand_in.items():
            if policy in stoppable and (seen := shares.get(same)) is not None:
                surely = seen.mean(axis=-1) - errors * seen.std(axis=-1) / seen.shape[-1] ** 0.5
                fails = (comparable(surely) > comparable(1)).any(axis=(0, 2))
                fails &= np.array(budgets) > stoppable[policy]
                last[policy] = min([last[policy], *np.array(budgets)[fails].tolist()])

    seen: dict[Matchup, Floats] = {}
    contested = [matchup for matchup in plan if len(candidates[matchup]) > 1]
    # Attacks that read scores are cheap and win early, which spares the others the large budgets.
    readers = [matchup for matchup in contested if matchup.attack.reads_scores]
    finalists = FINALISTS if first != pilots else 1
    rounds = [
        (first, finalists, readers),
        (first, finalists, [matchup for matchup in contested if matchup not in readers]),
        (pilots[len(first) :], 1, contested * (first != pilots)),
    ]
    for numbers, survivors, matchups in rounds:
        plan = _cut(plan, stand_in, last)
        for matchup, shares in play({m: plan[m] for m in matchups}, numbers).items():
            seen[matchup] = np.concatenate([seen.get(matchup, shares[..., :0]), shares], axis=-1)
            keep = np.full(len(budgets), survivors)
            if survivors > 1 and not matchup.attack.reads_scores:
                keep[np.array(budgets) <= CHEAP_BUDGET] = len(shares)
            worst = seen[matchup].mean(axis=-1).max(axis=-1)
            plan[matchup] = _best(worst, candidates[matchup], budgets, keep)
        stop_failures(seen, _CLEARLY)
    stop_failures(seen, _LIKELY)
    return _cut(plan, stand_in, last), last


def _cut(
    plan: Plan, stand_in: Mapping[Matchup, Matchup], last: Mapping[Policy, int]
) -> dict[Matchup, Uses]:
    """Without the budgets that no policy needs any more."""
    needed = dict.fromkeys(plan, 0)
    for (_, policy), same in stand_in.items():
        needed[same] = max(needed[same], last[policy])
    return {
        matchup: {
            tactics: [budget for budget in budgets if budget <= needed[matchup]]
            for tactics, budgets in uses.items()
            if budgets[0] <= needed[matchup]
        }
        for matchup, uses in plan.items()
    }
