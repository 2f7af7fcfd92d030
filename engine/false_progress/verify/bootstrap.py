"""Means over trials, with 95% percentile intervals."""

import numpy as np

from false_progress.verify.plain import Array, mean

_BATCH = 100


def estimates(values: Array, seed: int, resamples: int) -> dict[str, Array]:
    """`mean`, `low`, `high` and `trials` for each column of trials × conditions.

    Resamples are consecutive raw PCG64 outputs modulo the trial count. They draw from all trials;
    an ineligible one (NaN) adds nothing, and a resample that holds no other is left out.
    """
    trials, present = len(values), ~np.isnan(values)
    filled, counted = np.where(present, values, 0.0), present.astype(float)
    stream = np.random.PCG64(seed)
    means = np.full((resamples, values.shape[1]), np.nan)
    for start in range(0, resamples, _BATCH):
        batch = means[start : start + _BATCH]
        draws = (stream.random_raw((len(batch), trials)) % np.uint64(trials)).astype(int)
        weights = np.array([np.bincount(row, minlength=trials) for row in draws], dtype=float)
        sizes = weights @ counted
        np.divide(weights @ filled, sizes, out=batch, where=sizes > 0)
    ordered = np.sort(means.T, axis=1)  # Missing means come last.
    return {
        "mean": mean(values),
        "low": _percentile(ordered, 0.025),
        "high": _percentile(ordered, 0.975),
        "trials": present.sum(axis=0),
    }


def _percentile(ordered: Array, share: float) -> Array:
    """Of each sorted row, interpolating linearly between its neighbouring values."""
    position = share * np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    rows = np.arange(len(ordered))
    below = ordered[rows, np.floor(position).astype(int)]
    above = ordered[rows, np.ceil(position).astype(int)]
    return np.asarray(below + (above - below) * (position % 1))
