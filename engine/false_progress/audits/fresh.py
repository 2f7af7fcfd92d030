"""The same entries on a second set of items: the gain that carried over, and who stands out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from false_progress.audits.luck import padded
from false_progress.audits.ranks import by_prompt
from false_progress.audits.records import Z
from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import Snapshot

FEWEST_FOR_A_LINE, _FEWEST_FOR_A_SLOPE = 3, 5


@dataclass(frozen=True)
class Carried:
    """The gain of the best entry that has fresh scores, on the board's items and on those."""

    winner: str
    baseline: str
    gain_pp: float
    fresh_gain_pp: float
    low: float
    high: float


def fresh_gains(fresh: Snapshot, models: list[str], baseline: str) -> pd.DataFrame:
    """Each entry's gain over the baseline on the fresh items, with a 95% interval."""
    rows, base = np.searchsorted(fresh.models, models), fresh.models.index(baseline)
    parts = by_prompt(fresh)
    leads = parts[rows] - parts[base]
    spreads = leads.std(axis=1) * np.sqrt(leads.shape[1])
    gains, reach = fresh.overall[rows] - fresh.overall[base], Z * padded(spreads, leads)
    return pd.DataFrame(
        {
            "model": models,
            "fresh_gain_pp": 100 * gains,
            "fresh_gain_low": 100 * (gains - reach).clip(min=-1),
            "fresh_gain_high": 100 * (gains + reach).clip(max=1),
        }
    )


def _probits(snapshot: Snapshot, models: list[str]) -> tuple[Floats, Floats, Floats]:
    """Scores, their probits, and the error of each probit beyond the luck that all share."""
    rows = np.searchsorted(snapshot.models, models)
    scores, weights = snapshot.scores[rows], snapshot.scorer.item_weights
    edge = 0.5 / len(weights)
    probits = ndtri(snapshot.overall[rows].clip(edge, 1 - edge))
    scores -= scores.mean(axis=1, keepdims=True)
    ease = scores.mean(axis=0)
    scores -= np.outer(scores @ ease / (ease @ ease + 1e-12), ease)
    errors = np.sqrt(
        np.einsum("ij,ij,j->i", scores, scores, weights**2) / (1 - 1 / len(rows)) + edge**2
    )
    return snapshot.overall[rows], probits, errors * np.sqrt(2 * np.pi) * np.exp(probits**2 / 2)


def compare_fresh(reused: Snapshot, fresh: Snapshot, models: list[str]) -> pd.DataFrame:
    """Each entry's distance from a line through all, in pp, with intervals that hold together.

    Entries far from the shift that most share are left out of the fit, so that a few overfitted
    ones cannot pull the line to themselves.
    """
    (before, x, x_error), (after, y, y_error) = (_probits(one, models) for one in (reused, fresh))
    critical = ndtri(1 - 0.025 / len(models))

    def errors_about(line: Floats, slope: float) -> Floats:
        """Real entries scatter about a line by more than their sampling errors."""
        errors = np.hypot(y_error, slope * x_error)
        misses = (y - line) / errors
        return errors * max(float(np.median(np.abs(misses - np.median(misses))) / ndtri(0.75)), 1)

    line, slope = x + np.median(y - x), 1.0
    reach = critical * errors_about(line, slope)
    for _ in range(2):  # The second fit takes back those that only the slope had set apart.
        near = np.abs(y - line) <= reach
        along, leverage = x - x[near].mean(), np.full(len(x), 1 / near.sum())
        if near.sum() >= _FEWEST_FOR_A_SLOPE:
            # Noise in x would flatten the slope. Here it draws the slope to 1 instead.
            noise = x_error[near] @ x_error[near]
            spread = max(along[near] @ along[near], noise)
            slope = (along[near] @ y[near] + noise) / spread
            leverage += along**2 / spread
        line = y[near].mean() + slope * along
        reach = critical * errors_about(line, slope) * np.sqrt(1 + leverage)
    low, high = (100 * (ndtr(y + side * reach) - ndtr(line)) for side in (-1, 1))
    table = pd.DataFrame(
        {
            "model": models,
            "fresh_score_pp": 100 * after,
            "drop_pp": 100 * (before - after),
            "off_line_pp": 100 * (ndtr(y) - ndtr(line)),
            "off_line_low": low,
            "off_line_high": high,
        }
    )
    if len(models) < FEWEST_FOR_A_LINE:
        table[["off_line_pp", "off_line_low", "off_line_high"]] = np.nan
    return table
