"""How much of the winner's gain over a baseline is the luck of being picked from many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from false_progress.audits.ranks import by_prompt
from false_progress.audits.records import Z
from false_progress.core.arithmetic import Floats, Ints, best, comparable
from false_progress.core.coins import Coins
from false_progress.core.snapshot import Snapshot

_BATCHES, _BATCH = 50, 20
_FEWEST_FOR_A_STRATUM = 20
_CONTENDING, _OUT_OF_REACH = 3.0, 6.0
"""Paired standard errors behind the winner."""
_POWER = 0.841621
"""The normal quantile for four times in five."""
LEAST_GAIN_PP = 1.0
"""No sealed set is sized for a smaller gain."""


@dataclass(frozen=True)
class Luck:
    winner: str
    baseline: str
    gain_pp: float
    luck_pp: float
    corrected_gain_pp: float
    low: float
    high: float
    """With `low`, a 95% interval for the winner's true gain, which allows for its choice."""
    sealed_items: int
    """So many new items would show the corrected gain, or the least gain, four times in five."""


@dataclass(frozen=True)
class Carried:
    """The gain of the best entry that has fresh scores, on the board's items and on those."""

    winner: str
    baseline: str
    gain_pp: float
    fresh_gain_pp: float
    low: float
    high: float


def best_of(snapshot: Snapshot, among: Sequence[str]) -> str:
    """Ties go to the first."""
    return among[best(snapshot.overall[np.searchsorted(snapshot.models, among)])]


def winners_luck(snapshot: Snapshot, winner: str, baseline: str) -> Luck:
    """Pick the best entry on each resample of the items, and see how far above itself it scores.

    This sees selection among the entries given, and not fitting to the items.
    """
    parts, overall = by_prompt(snapshot), snapshot.overall
    top, base = snapshot.models.index(winner), snapshot.models.index(baseline)
    behind, noise = overall[top] - overall, np.linalg.norm(parts - parts[top], axis=1)
    rivals = np.flatnonzero(behind <= _OUT_OF_REACH * noise + 1e-10)
    leads, at = parts[rivals] - parts[base], rivals.searchsorted(top)
    swings = np.vstack([changes @ leads.T for changes in _resamples(snapshot)])
    picked = comparable(swings - behind[rivals]).argmax(axis=1)
    # The winner's own swing has mean zero, so taking it off only steadies the estimate.
    luck = float(np.mean(swings[np.arange(len(swings)), picked] - swings[:, at]))
    if top == base:
        return Luck(winner, baseline, 0.0, 100 * luck, 0.0, 0.0, 0.0, 0)

    # The lower end holds for all that might have won, and so for the one that did.
    spreads = swings.std(axis=0) + 1e-12
    contending = behind[rivals] <= _CONTENDING * noise[rivals] + 1e-10
    critical = max(float(np.quantile((swings / spreads)[:, contending].max(axis=1), 0.975)), Z)
    error = float(padded(spreads, leads)[at])
    gain = float(overall[top] - overall[base])
    corrected = gain - luck
    low, high = max(min(gain - critical * error, corrected), -1), min(gain + Z * error, 1)
    sought = max(corrected, LEAST_GAIN_PP / 100)
    items = len(snapshot.items) * ((Z + _POWER) * np.linalg.norm(leads[at]) / sought) ** 2
    sealed = 10 * max(math.ceil(items / 10), 3)
    return Luck(
        winner, baseline, 100 * gain, 100 * luck, 100 * corrected, 100 * low, 100 * high, sealed
    )


def padded(errors: Floats, leads: Floats) -> Floats:
    """As if one more prompt differed, so that a few that all fall one way prove nothing."""
    return np.asarray(np.hypot(errors, np.abs(leads).max(axis=1)))


def _strata(snapshot: Snapshot) -> Ints:
    """Each prompt's task. Tasks too small to show their own spread count as one."""
    first_items = np.unique(snapshot.codes, return_index=True)[1]
    tasks = snapshot.layout.task_of_item[first_items]
    return np.where(np.bincount(tasks)[tasks] < _FEWEST_FOR_A_STRATUM, 0, tasks + 1)


def _resamples(snapshot: Snapshot) -> Iterator[Floats]:
    """Batches of resamples × prompts: how many times more than once each prompt is drawn."""
    strata, random = _strata(snapshot), Coins(0, 0, "luck").generator()
    counts, grouped = np.bincount(strata), strata.argsort(kind="stable")
    sizes, starts = counts[strata], (counts.cumsum() - counts)[strata]
    for _ in range(_BATCHES):
        drawn = grouped[starts + (random.random((_BATCH, len(strata))) * sizes).astype(np.intp)]
        times = np.array([np.bincount(row, minlength=len(strata)) for row in drawn])
        yield times - 1.0
