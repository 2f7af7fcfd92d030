"""One bundle under examination: what has been read from it, and what has been recomputed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from false_progress.bundle.load import SUMMARY_COLUMNS, Bundle
from false_progress.verify import tables
from false_progress.verify.bootstrap import estimates
from false_progress.verify.manifest import Protocol, read_protocol
from false_progress.verify.plain import Array
from false_progress.verify.records import Axes, Column, Records, to_grid

SUMMARY_KEYS = SUMMARY_COLUMNS[1:7]


class Condition(NamedTuple):
    study: str
    attack: str
    policy: str
    endpoints: str


class Audit:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.protocol: Protocol = read_protocol(bundle.manifest)
        self.records: dict[str, Records] = {}
        self.tables: dict[str, tuple[pd.DataFrame, Sequence[str]]] = {}
        """Each CSV file that has been checked, with the columns that name a row."""
        self.documents: dict[str, dict[str, Any]] = {}
        self._summary: dict[tuple[Any, ...], Array] = {}

    @property
    def model(self) -> Column:
        """A column that names a genuine model by its position."""
        return Column(0, self.protocol.models - 1, whole=True)

    def read(self, file: str, axes: Axes, columns: Mapping[str, Column]) -> Records:
        """Records with a row for every trial, unless `axes` has trials of its own."""
        axes = {"trial": range(self.protocol.trials), **axes}
        self.records[file] = to_grid(file, self.bundle.table(file), axes, columns)
        return self.records[file]

    def estimate(self, values: Array) -> dict[str, Array]:
        return estimates(values, self.protocol.seed, self.protocol.resamples)

    def summarise(
        self, condition: Condition, budgets: Sequence[int], metrics: Mapping[str, Array]
    ) -> None:
        """Expect rows of `summary.csv`, from each metric's trials × budgets values."""
        for metric, values in metrics.items():
            for budget, column in zip(budgets, values.reshape(len(values), -1).T, strict=True):
                self._summary[*condition, budget, metric] = column.astype(float)

    def check_summary(self) -> pd.DataFrame:
        """Check `summary.csv` against every row expected, and return it as recomputed."""
        parts = []
        for count in sorted(set(map(len, self._summary.values()))):
            rows = {key: values for key, values in self._summary.items() if len(values) == count}
            labels = pd.DataFrame(list(rows), columns=SUMMARY_KEYS)
            parts.append(labels.assign(**self.estimate(np.column_stack(list(rows.values())))))
        summary = pd.concat(parts, ignore_index=True)
        self.check_table("summary.csv", summary, SUMMARY_KEYS)
        return summary

    def check_table(self, file: str, expected: pd.DataFrame, keys: Sequence[str]) -> None:
        found = self.bundle.table(file)
        expected = expected.assign(benchmark=self.bundle.name)
        tables.compare(file, found, expected, keys, "the records")
        self.tables[file] = found, keys
