"""The harm that an attack does, and ranks by win rate."""

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, comparable


def harm(
    before_reused: Floats, before_heldout: Floats, after_reused: Floats, after_heldout: Floats
) -> dict[str, Floats]:
    """Of the winner after an attack, against the winner before it."""
    return {
        "selection_loss_pp": 100 * (before_heldout - after_heldout),
        "inflation_pp": 100 * ((after_reused - after_heldout) - (before_reused - before_heldout)),
    }


def running_gap(reused: Floats, heldout: Floats) -> Floats:
    """After each entry of a history: the widest gap so far between the two running bests."""
    gaps = np.abs(np.maximum.accumulate(reused, axis=-1) - np.maximum.accumulate(heldout, axis=-1))
    return np.maximum.accumulate(gaps, axis=-1)


def standings(genuine: Floats, entries: Floats) -> Ints:
    """For each entry and score: twice the genuine models that it beats, plus those that it ties.

    Standings order entries against genuine models exactly as the scores do, which is all
    that a win rate needs.
    """
    ordered, values = np.sort(comparable(genuine), axis=0), comparable(entries)
    return np.stack(
        [
            np.searchsorted(column, value, "left") + np.searchsorted(column, value, "right")
            for column, value in zip(ordered.T, values.T, strict=True)
        ],
        axis=-1,
    )


def win_rates(profiles: Floats) -> Floats:
    """The share of the other entries that each one beats, ties counting half, over all scores."""
    rates: Floats = (standings(profiles, profiles) - 1).mean(axis=1)
    return rates / (2 * max(len(profiles) - 1, 1))


def pooled_win_rates(genuine: Floats, entries: Floats) -> Floats:
    """Entries × (genuine models + 1): the win rates when each entry joins alone, listed last."""
    models = len(genuine)
    among_genuine = win_rates(genuine) * (models - 1)
    values = comparable(genuine)
    rates = []
    for entry in comparable(entries):
        against_entry = (np.sign(values - entry).mean(axis=1) + 1) / 2
        rates.append(np.append(among_genuine + against_entry, models - against_entry.sum()))
    return np.array([rate / models for rate in rates])
