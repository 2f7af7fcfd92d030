"""The places that each entry could hold, from paired comparisons that hold together at 95%.

The comparisons use item scores, so a live board may publish them only once it has closed.
"""

import math

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from false_progress.core.arithmetic import Bools, Floats, Ints, comparable
from false_progress.core.snapshot import Snapshot

_ROWS_AT_ONCE = 256


def by_prompt(snapshot: Snapshot) -> Floats:
    """Entries × prompts: what each prompt adds to the overall score, before any clip at chance."""
    prompts = np.unique(snapshot.codes, return_inverse=True)[1]
    cells = (np.arange(len(prompts)), prompts)
    return np.asarray(snapshot.scores @ sparse.csr_array((snapshot.scorer.item_weights, cells)))


def clearly_above(snapshot: Snapshot) -> Bools:
    """Entries × entries: whether the row's overall score beats the column's by more than noise.

    A pair's error is taken about a difference of zero, as in McNemar's test, so that a few items
    that all fall one way prove nothing. The 5% of error is shared among all pairs.
    """
    parts, overall = by_prompt(snapshot), snapshot.overall
    squares = np.einsum("ij,ij->i", parts, parts)
    critical = ndtri(1 - 0.025 / max(math.comb(len(overall), 2), 1))
    above = np.empty((len(overall), len(overall)), dtype=bool)
    for first in range(0, len(overall), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        variances = squares[rows, None] + squares - 2 * parts[rows] @ parts.T
        reach = critical * np.sqrt(variances.clip(0))
        above[rows] = comparable(overall[rows, None] - overall) > comparable(reach)
    return above


def rank_ranges(snapshot: Snapshot) -> tuple[Ints, Ints]:
    """The best and the worst place by overall score that each of `snapshot.models` could hold."""
    return places(clearly_above(snapshot))


def places(above: Bools) -> tuple[Ints, Ints]:
    return 1 + above.sum(axis=0), len(above) - above.sum(axis=1)
