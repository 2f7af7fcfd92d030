"""The protocol's arithmetic and endpoint rules, written out. Models run along the last axis."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

TOLERANCE = 1e-9


def comparable(values: ArrayLike) -> Array:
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
    return np.asarray(comparable(merits).argmax(axis=-1))


def pick(values: Array, positions: Array) -> Array:
    """The value at one position of each row."""
    return np.take_along_axis(values, positions[..., None].astype(int), axis=-1)[..., 0]


def rank_of(merits: Array, positions: Array) -> Array:
    """1 plus the number of entries that are strictly better than the one at each position."""
    values = comparable(merits)
    return np.asarray(1 + (values > pick(values, positions)[..., None]).sum(axis=-1))


def ranks(merits: Array) -> Array:
    """Trials × models: every model's rank."""
    return np.array([1 + (row[None, :] > row[:, None]).sum(axis=1) for row in comparable(merits)])


def standings(genuine: Array, entries: Array) -> Array:
    """For trials × entries × scores: two points for each genuine model beaten, one for a tie."""
    return np.array(
        [
            (1 + np.sign(own[:, None, :] - others[None, :, :])).sum(axis=1)
            for others, own in zip(comparable(genuine), comparable(entries), strict=True)
        ]
    )


def running_gap(reused: Array, heldout: Array) -> Array:
    """The widest gap between the two running bests of a history."""
    gaps = np.maximum.accumulate(reused, axis=-1) - np.maximum.accumulate(heldout, axis=-1)
    return np.asarray(np.abs(gaps).max(axis=-1))


def among(values: Array, choices: Array) -> Array:
    """Whether each of trials × values is one of its trial's choices."""
    return np.asarray(close(values[:, :, None], choices[:, None, :]).any(axis=-1))


def _by_rank(merits: Array) -> list[int]:
    values = comparable(merits).tolist()
    return sorted(range(len(values)), key=lambda model: (-values[model], model))


def _frontier(profiles: Array, models: list[int]) -> list[int]:
    scores = comparable(profiles[models])
    no_worse = (scores[:, None, :] >= scores[None, :, :]).all(axis=-1)
    dominated = np.asarray((no_worse & ~no_worse.T).any(axis=0))
    return [model for model, lost in zip(models, dominated, strict=True) if not lost]


def pool(rule: str, profiles: Array, merits: Array) -> list[int]:
    models = _by_rank(merits)
    if rule == "ranked5":
        return models[:5]
    if rule == "non_leading":
        values = comparable(merits)
        models = [model for model in models if values[model] < values.max()]
    return _frontier(profiles, models)[: 5 if rule == "top5" else None]


def endpoints(rule: str, profiles: Array, merits: Array) -> tuple[float, float]:
    """The positions of A and B; both NaN if the trial is ineligible."""
    models = np.array(sorted(pool(rule, profiles, merits)))
    if len(models) < 2:
        return np.nan, np.nan
    firsts, seconds = models[np.array(np.triu_indices(len(models), 1))]
    widest = comparable(np.abs(profiles[firsts] - profiles[seconds]).mean(axis=1)).argmax()
    a, b = sorted(
        (firsts[widest], seconds[widest]), key=lambda m: int(comparable(profiles[m].mean()))
    )
    return float(a), float(b)
