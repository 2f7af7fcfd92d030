"""The bundles as pages see them. Asking for a number that no bundle holds is an error."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from false_progress.bundle.load import Bundle, find_bundles, load_bundle
from false_progress.errors import CheckError, InputError
from false_progress.resources import resource
from false_progress.snapshots.catalog import CATALOG
from false_progress.web import wording
from false_progress.web.charts.panel import SHAPES, Series

HEADLINE = 128
"""The budget at which pages quote single figures, as the original study does."""

_KEY = ["study", "attack", "policy", "endpoints", "metric"]
_ENDPOINTS = {"policy": "ranked5", "defence": "ranked5", "health": "none"}


def series_of(name: str) -> Series:
    """A snapshot's colour and shape, which depend only on its place in the catalogue."""
    place = list(CATALOG).index(name) % len(SHAPES)
    return Series(CATALOG[name].title, f"c{place + 1}", list(SHAPES)[place])


@dataclass(frozen=True)
class Reading:
    """One mean of one snapshot, with its interval."""

    snapshot: "SnapshotResults"
    at: int
    mean: float
    low: float
    high: float
    trials: int

    @property
    def side(self) -> int:
        """1 or -1 if the whole interval lies above or below zero. One trial decides nothing."""
        values = (self.low, self.mean, self.high)
        return (min(values) > 0) - (max(values) < 0) if self.trials > 1 else 0


@dataclass(frozen=True)
class Readings:
    """The same quantity on several snapshots, or on those of them that meet a condition."""

    members: Sequence[Reading]
    total: int

    def __len__(self) -> int:
        return len(self.members)

    def where(self, condition: Callable[[Reading], bool]) -> "Readings":
        return Readings([one for one in self.members if condition(one)], self.total)

    @property
    def above(self) -> "Readings":
        return self.where(lambda one: one.side > 0)

    @property
    def below(self) -> "Readings":
        return self.where(lambda one: one.side < 0)

    @property
    def unclear(self) -> "Readings":
        return self.where(lambda one: one.side == 0)

    def under(self, limit: float) -> "Readings":
        return self.where(lambda one: one.mean < limit)

    @property
    def means(self) -> list[float]:
        return [one.mean for one in self.members]

    @property
    def share(self) -> str:
        """`five of six snapshots`."""
        return wording.some_of(len(self), self.total)

    @property
    def titles(self) -> str:
        return wording.listing(one.snapshot.title for one in self.members)

    @property
    def largest(self) -> Reading:
        return max(self.members, key=lambda one: one.mean)

    @property
    def smallest(self) -> Reading:
        return min(self.members, key=lambda one: one.mean)


class SnapshotResults:
    """One bundle, with what the catalogue says of its snapshot."""

    def __init__(self, bundle: Bundle, *, supplied: bool = False) -> None:
        if bundle.name not in CATALOG:
            raise InputError(
                f"{bundle.path} is a bundle for {bundle.name!r}. The site shows only these "
                f"snapshots: {', '.join(CATALOG)}."
            )
        self.bundle, self.name, self.supplied = bundle, bundle.name, supplied
        self.source, self.series = CATALOG[bundle.name], series_of(bundle.name)
        self.title = self.source.title
        self.facts: dict[str, Any] = bundle.manifest["snapshot"]
        self.protocol: dict[str, Any] = bundle.manifest["protocol"]
        self.page = f"snapshot-{bundle.name}"
        self._tables: dict[str, pd.DataFrame] = {}

    @property
    def summary(self) -> pd.DataFrame:
        return self.table("summary.csv")

    @cached_property
    def _curves(self) -> dict[tuple[str, ...], list[Reading]]:
        curves: dict[tuple[str, ...], list[Reading]] = {}
        measured = self.summary[self.summary["trials"] > 0]
        columns = [*_KEY, "submissions", "mean", "low", "high", "trials"]
        for *key, at, mean, low, high, trials in measured[columns].to_numpy().tolist():
            curves.setdefault(tuple(key), []).append(Reading(self, at, mean, low, high, trials))
        return curves

    def curve(
        self,
        metric: str,
        study: str = "main",
        *,
        attack: str = "task_linear",
        policy: str | None = None,
        endpoints: str | None = None,
    ) -> list[Reading]:
        """A metric at each budget that has an eligible trial; by default under `top5`."""
        policy = policy or self.facts["rules"]["feedback"]
        endpoints = endpoints or _ENDPOINTS.get(study, "top5")
        return self._curves.get((study, attack, policy, endpoints, metric), [])

    def at(self, metric: str, budget: int = HEADLINE, study: str = "main", **where: Any) -> Reading:
        """A metric at one budget. Budget 0 is the baseline with no attack."""
        where = {"attack": "task_linear" if budget else "none", **where}
        for reading in self.curve(metric, study, **where):
            if reading.at == budget and not math.isnan(reading.mean):
                return reading
        raise CheckError(
            f"{self.bundle.path} holds no {metric} at {budget} submissions "
            f"in the {study} study ({', '.join(f'{k} {v}' for k, v in where.items())})."
        )

    def has(self, study: str, endpoints: str | None = None) -> bool:
        """Whether a study was run and had an eligible trial."""
        endpoints = endpoints or _ENDPOINTS.get(study, "top5")
        return any((key[0], key[3]) == (study, endpoints) for key in self._curves)

    def table(self, file: str) -> pd.DataFrame:
        if file not in self._tables:
            self._tables[file] = self.bundle.table(file)
        return self._tables[file]


class Results(list[SnapshotResults]):
    """Snapshots in display order."""

    def having(self, study: str, endpoints: str | None = None) -> "Results":
        return Results(one for one in self if one.has(study, endpoints))

    def holding(self, file: str) -> "Results":
        return Results(one for one in self if one.bundle.has(file))

    def at(
        self, metric: str, budget: int = HEADLINE, study: str = "main", **where: Any
    ) -> Readings:
        """A metric at one budget, on each snapshot that has the study."""
        having = self.having(study, where.get("endpoints"))
        return Readings([one.at(metric, budget, study, **where) for one in having], len(having))

    @property
    def trials(self) -> str:
        return wording.span(one.protocol["trials"] for one in self)

    @property
    def source(self) -> str:
        """The line that says whose figures a chart shows."""
        return f"Source: false-progress; trials per snapshot: {self.trials}."


def load_results(folders: Iterable[Path] = ()) -> Results:
    """The project's bundles, each replaced whole by any bundle for its snapshot in `folders`."""
    own = [path.resolve() for path in find_bundles(resource("results"))]
    found: dict[str, SnapshotResults] = {}
    for path in dict.fromkeys(p.resolve() for folder in folders for p in find_bundles(folder)):
        if path not in own:
            one = SnapshotResults(load_bundle(path), supplied=True)
            if (other := found.setdefault(one.name, one)) is not one:
                raise InputError(
                    f"{other.bundle.path} and {path} are both bundles for {one.name}. "
                    "Give --results only one of them."
                )
    for path in own:
        if path.name not in found:
            one = SnapshotResults(load_bundle(path))
            found.setdefault(one.name, one)
    return Results(found[name] for name in CATALOG if name in found)
