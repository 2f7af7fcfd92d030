"""How scores are compared and rounded, on both sides of the public boundary."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Values = NDArray[Any]
"""Item scores: doubles, or small integers if all are 0 or 1."""


def comparable(scores: ArrayLike) -> Floats:
    """Scores in units of the tenth decimal, so that scores that agree that far are equal."""
    # 0.501, not 0.5: an exact half in the eleventh decimal must not hang on float noise.
    return np.floor(np.multiply(scores, 1e10) + 0.501)


def exceeds(first_pp: ArrayLike, second_pp: ArrayLike) -> Bools:
    """Compare figures in percentage points as the fractions that they stand for."""
    return comparable(np.divide(first_pp, 100)) > comparable(np.divide(second_pp, 100))


def round_to_step(scores: Floats, step_pp: float | None) -> Floats:
    """Round fractions to a step in percentage points, halves to even. `None` keeps them whole."""
    if step_pp is None:
        return scores
    steps = scores * (100 / step_pp)
    # Shed float noise first, so that a true half is seen as one.
    return np.rint(np.rint(steps * 1e7) / 1e7) * step_pp / 100


def ranks(scores: Floats) -> Ints:
    """1 plus the number of strictly better entries."""
    values = comparable(scores)
    return 1 + len(values) - np.searchsorted(np.sort(values), values, side="right")


def best(scores: Floats) -> int:
    """The position of the highest score; ties go to the first."""
    return int(comparable(scores).argmax())
