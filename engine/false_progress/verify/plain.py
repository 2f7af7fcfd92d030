"""The protocol's arithmetic, written out directly. Models run along the last axis of scores."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

TOLERANCE = 1e-9


def tenths(values: ArrayLike) -> Array:
    """Values in units of the tenth decimal, where scores are compared. Exact halves go up."""
    return np.asarray(np.floor(np.asarray(values, dtype=float) * 1e10 + 0.501))


def close(found: ArrayLike, expected: ArrayLike) -> Array:
    """Whether numbers agree within the tolerance, or are both missing."""
    return np.asarray(np.isclose(found, expected, rtol=0, atol=TOLERANCE, equal_nan=True))


def released(scores: Array, precision: int | None) -> Array:
    """Scores rounded to some decimals of a percentage point, halves to even."""
    if precision is None:
        return scores
    step = 10 ** (10 - precision)
    steps, rest = np.divmod(np.rint(scores * 1e12), step)
    up = (2 * rest > step) | ((2 * rest == step) & (steps % 2 == 1))
    return np.asarray((steps + up) * step / 1e12)


def winner(merits: Array) -> Array:
    """The position of the best entry; ties go to the first."""
    return np.asarray(tenths(merits).argmax(axis=-1))


def pick(values: Array, positions: Array) -> Array:
    """The value at one position of each row."""
    return np.take_along_axis(values, positions[..., None].astype(int), axis=-1)[..., 0]


def rank_of(merits: Array, positions: Array) -> Array:
    """1 plus the number of entries that are strictly better than the one at each position."""
    values = tenths(merits)
    return np.asarray(1 + (values > pick(values, positions)[..., None]).sum(axis=-1))


def ranks(merits: Array) -> Array:
    """Trials × models: every model's rank."""
    return np.array([1 + (row[None, :] > row[:, None]).sum(axis=1) for row in tenths(merits)])


def standings(genuine: Array, entries: Array) -> Array:
    """For trials × entries × scores: two points for each genuine model beaten, one for a tie."""
    return np.array(
        [
            (1 + np.sign(own[:, None, :] - others[None, :, :])).sum(axis=1)
            for others, own in zip(tenths(genuine), tenths(entries), strict=True)
        ]
    )


def running_gap(reused: Array, heldout: Array) -> Array:
    """The widest gap between the two running bests of a history."""
    gaps = np.maximum.accumulate(reused, axis=-1) - np.maximum.accumulate(heldout, axis=-1)
    return np.asarray(np.abs(gaps).max(axis=-1))


def harms(before: tuple[Array, Array], after: tuple[Array, Array]) -> dict[str, Array]:
    """Selection loss and inflation, from the (reused, held-out) scores of two leaders."""
    return {
        "selection_loss_pp": 100 * (before[1] - after[1]),
        "inflation_pp": 100 * ((after[0] - after[1]) - (before[0] - before[1])),
    }


def among(values: Array, choices: Array) -> Array:
    """Whether each of trials × values is one of its trial's choices."""
    return np.asarray(close(values[:, :, None], choices[:, None, :]).any(axis=-1))


def mean(values: Array) -> Array:
    """The mean over the first axis of what is not missing; NaN where everything is."""
    count = (~np.isnan(values)).sum(axis=0)
    return np.where(count > 0, np.nansum(values, axis=0) / np.maximum(count, 1), np.nan)
