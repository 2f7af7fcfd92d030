"""Means over trials, with percentile intervals from one shared set of bootstrap resamples."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats

RESAMPLES = 2000
CONDITION = ["attack", "policy", "endpoints", "submissions"]


@lru_cache(maxsize=2)
def _resample_counts(trials: int, seed: int, resamples: int) -> Floats:
    """Resamples × trials: how often each is drawn. NumPy keeps the raw PCG64 stream stable."""
    stream = np.random.PCG64(seed)
    draws = (stream.random_raw(trials) % np.uint64(trials) for _ in range(resamples))
    return np.array([np.bincount(row.astype(np.intp), minlength=trials) for row in draws], float)


def bootstrap(values: Floats, seed: int, resamples: int = RESAMPLES) -> dict[str, np.ndarray]:
    """`mean`, `low`, `high` and `trials` of each row of conditions × trials. NaN is left out."""
    present = ~np.isnan(values)
    filled = np.where(present, values, 0.0)
    counts = _resample_counts(values.shape[1], seed, resamples)
    ends = np.full((2, len(values)), np.nan)
    for pattern in np.unique(present[present.any(axis=1)], axis=0):
        rows = (present == pattern).all(axis=1)
        eligible = counts[counts @ pattern > 0]  # A resample with no such trial has no mean.
        means = filled[rows] @ eligible.T / (eligible @ pattern)
        ends[:, rows] = np.quantile(means, [0.025, 0.975], axis=1)
    trials = present.sum(axis=1)
    mean = np.where(trials > 0, filled.sum(axis=1) / np.maximum(trials, 1), np.nan)
    return {"mean": mean, "low": ends[0], "high": ends[1], "trials": trials}


def summarise(
    records: pd.DataFrame, study: str, metrics: Sequence[str], seed: int, resamples: int
) -> pd.DataFrame:
    """Rows of `summary.csv`, from records with one row for each trial and condition."""
    condition = records.groupby(CONDITION, sort=False).ngroup().to_numpy()
    trials, trial = np.unique(records["trial"], return_inverse=True)
    labels = records[CONDITION].drop_duplicates()
    values = np.full((len(labels), len(metrics), len(trials)), np.nan)
    values[condition, :, trial] = records[list(metrics)].to_numpy(dtype=float, na_value=np.nan)
    summary = labels.merge(pd.DataFrame({"metric": metrics}), how="cross")
    summary.insert(0, "study", study)
    return summary.assign(**bootstrap(values.reshape(-1, len(trials)), seed, resamples))
