"""An entry is a row of item scores. Policies meet entries in batches, and never know their kind."""

from collections.abc import Callable
from typing import Self

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, Values
from false_progress.core.scoring import Scorer


class Entries:
    """Rows of item scores on one set of items, with their task and overall scores."""

    def __init__(self, scorer: Scorer, rows: Values) -> None:
        self._rows = rows
        self._score(scorer, scorer.task_sums(rows))

    def _score(self, scorer: Scorer, task_sums: Floats) -> None:
        self.scorer, self._places, self._task_sums = scorer, np.arange(len(task_sums)), task_sums
        self.overall = scorer.overall(scorer.task_scores(task_sums))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, chosen: slice | Ints) -> Self:
        """Some of the entries, in any order. They may recur."""
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part._places, part.overall = self._places[chosen], self.overall[chosen]
        return part

    @property
    def task_scores(self) -> Floats:
        return self.scorer.task_scores(self._task_sums[self._places])

    def row(self, index: int) -> Floats:
        return np.array(self._rows[self._places[index]], dtype=np.float64)

    def _sums_of(self, function: Callable[[Values], Floats]) -> Floats:
        """Entries × tasks: the sums of a function that is applied to each item's score."""
        return self.scorer.task_sums(function(self._rows[self._places]))

    def paired_errors(self, other: Floats) -> Floats:
        """The standard errors of their leads over one row: sqrt(sum (w (d - sum w d))²)."""
        scorer = self.scorer
        weights = scorer.item_weights[scorer.starts]
        sums = self._task_sums[self._places] - scorer.task_sums(other)
        lead, squares = sums @ weights, self._sums_of(lambda x: (x - other) ** 2) @ weights**2
        variance = squares - 2 * lead * (sums @ weights**2) + lead**2 * (scorer.counts @ weights**2)
        # Equal differences cancel only to float noise, which the root would magnify.
        return np.sqrt(np.where(variance > 1e-12 * squares, variance, 0))
