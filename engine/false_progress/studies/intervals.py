"""Means over trials, with percentile intervals from one shared set of bootstrap resamples."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats

RESAMPLES = 2000
CONDITION = ["attack", "policy", "endpoints", "submissions"]
_BATCH = 256


@lru_cache(maxsize=3)
def _resample_counts(trials: int, seed: int, resamples: int) -> np.ndarray:
    """Resamples × trials: how often each is drawn. NumPy keeps the raw PCG64 stream stable."""
    stream = np.random.PCG64(seed)
    draws = (stream.random_raw(trials) % np.uint64(trials) for _ in range(resamples))
    return np.array(
        [np.bincount(row.astype(np.intp), minlength=trials).astype(np.uint8) for row in draws]
    )


def bootstrap(values: Floats, seed: int, resamples: int = RESAMPLES) -> dict[str, np.ndarray]:
    """`mean`, `low`, `high` and `trials` of each row of conditions × trials. NaN is left out."""
    present = ~np.isnan(values)
    filled = np.where(present, values, 0.0)
    counts = _resample_counts(values.shape[1], seed, resamples)
    ends = np.full((2, len(values)), np.nan)
    for pattern, rows in _rows_by_pattern(present):
        sums, sizes = [], []
        for start in range(0, resamples, _BATCH):
            weights = counts[start : start + _BATCH].astype(np.float64)
            sums.append(filled[rows] @ weights.T)
            sizes.append(weights @ pattern)
        size = np.concatenate(sizes)
        if size.any():  # A resample with no eligible trial has no mean.
            means = np.hstack(sums).compress(size > 0, axis=1) / size[size > 0]
            ends[:, rows] = np.quantile(np.sort(means), [0.025, 0.975], axis=1)  # Faster if sorted
    trials = present.sum(axis=1)
    mean = np.where(trials > 0, filled.sum(axis=1) / np.maximum(trials, 1), np.nan)
    return {"mean": mean, "low": ends[0], "high": ends[1], "trials": trials}


def _rows_by_pattern(present: np.ndarray) -> list[tuple[np.ndarray, list[int]]]:
    rows: dict[bytes, list[int]] = {}
    for index, pattern in enumerate(present):
        rows.setdefault(pattern.tobytes(), []).append(index)
    return [(present[members[0]], members) for members in rows.values()]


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
