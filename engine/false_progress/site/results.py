"""The bundles as pages see them. Asking for a number that no bundle holds is an error."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from false_progress.bundles.load import Bundle, find_bundles, load_bundle
from false_progress.errors import CheckError, InputError
from false_progress.pages import wording
from false_progress.pages.charts.panel import SHAPES, Series, numbered
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import printable
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.site.supplied import REPORT, ReportFacts, load_report, slug

HEADLINE = 128
"""The budget at which pages quote single figures, as the original study does."""

_KEY = ["study", "attack", "policy", "endpoints", "metric"]
_RULES = {"main": "top5", "richness": "top5", "forecast": "top5", "health": "none"}


def _rule(study: str) -> str:
    """The endpoint rule of a study's headline figures."""
    return _RULES.get(study, "ranked5")


def series_of(name: str) -> Series:
    return numbered(CATALOG[name].title, list(CATALOG).index(name))


@dataclass(frozen=True)
class Estimate:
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
        if self.trials < 2 or not (min(values) > 0 or max(values) < 0):
            return 0
        return 1 if self.mean > 0 else -1


@dataclass(frozen=True)
class Estimates:
    """The same quantity on several snapshots, or on those of them that meet a condition."""

    members: Sequence[Estimate]
    total: int

    def __len__(self) -> int:
        return len(self.members)

    @property
    def above(self) -> "Estimates":
        return Estimates([one for one in self.members if one.side > 0], self.total)

    @property
    def below(self) -> "Estimates":
        return Estimates([one for one in self.members if one.side < 0], self.total)

    @property
    def means(self) -> list[float]:
        return [one.mean for one in self.members]

    @property
    def share(self) -> str:
        """`five of six snapshots`."""
        return wording.some_of(len(self), self.total)


class SnapshotResults:
    """One bundle or report, with what the catalogue says of its snapshot if it has one."""

    def __init__(
        self, bundle: Bundle, report: ReportFacts | None = None, place: int | None = None
    ) -> None:
        """`place` marks results that a user supplied, and tells apart their own benchmarks."""
        self.bundle, self.name, self.report = bundle, bundle.name, report
        self.supplied = place is not None
        self.source = None if report else CATALOG.get(bundle.name)
        if self.source:
            self.title, self.series = self.source.title, series_of(bundle.name)
        else:
            place = place or 0
            self.name = f"supplied-{place + 1}-{slug(bundle.name)}"
            mark = f"supplied, {place + 1}" if place else "supplied"
            self.title = f"{printable(bundle.name)} ({mark})"
            colour = ("ink", "accent", "muted")[place % 3]
            self.series = Series(self.title, colour, list(SHAPES)[place % len(SHAPES)], dashed=True)
        self.facts: dict[str, Any] = bundle.manifest["snapshot"]
        self.protocol: dict[str, Any] = bundle.manifest["protocol"]
        self.page = f"snapshot-{self.name}" if self.source else self.name
        listed = list(bundle.manifest["files"])
        self.files = listed if report else ["manifest.json", *listed]
        self.table: Callable[[str], pd.DataFrame] = cache(bundle.table)

    @cached_property
    def curves(self) -> dict[tuple[str, ...], list[Estimate]]:
        """The rows of `summary.csv` by study, attack, policy, endpoint rule and metric."""
        curves: dict[tuple[str, ...], list[Estimate]] = {}
        measured = self.table("summary.csv").query("trials > 0")
        columns = [*_KEY, "submissions", "mean", "low", "high", "trials"]
        for *key, at, mean, low, high, trials in measured[columns].to_numpy().tolist():
            curves.setdefault(tuple(key), []).append(Estimate(self, at, mean, low, high, trials))
        return curves

    def curve(
        self,
        metric: str,
        study: str = "main",
        *,
        attack: str = "task_linear",
        policy: str | None = None,
        endpoints: str | None = None,
    ) -> list[Estimate]:
        """A metric at each budget that has an eligible trial."""
        policy = policy or self.facts["rules"]["feedback"]
        return self.curves.get((study, attack, policy, endpoints or _rule(study), metric), [])

    def at(
        self, metric: str, budget: int = HEADLINE, study: str = "main", **where: Any
    ) -> Estimate:
        """A metric at one budget. Budget 0 is the board with no attack."""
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
        return any((key[0], key[3]) == (study, endpoints or _rule(study)) for key in self.curves)

    def ran(self, rules: Iterable[str]) -> list[str]:
        """Those of these endpoint rules under which the main study had an eligible trial."""
        return [rule for rule in rules if self.has("main", rule)]


class Results(list[SnapshotResults]):
    """Snapshots in display order."""

    own: Sequence[SnapshotResults] = ()
    """A user's own benchmarks. They get pages, and count in no finding."""
    development: Bundle | None = None
    """The real runs of tuning with no attacker."""

    @property
    def with_own(self) -> "Results":
        return Results([*self, *self.own])

    def having(self, study: str) -> "Results":
        return Results(one for one in self if one.has(study))

    def holding(self, file: str) -> "Results":
        return Results(one for one in self if one.bundle.has(file))

    def at(
        self, metric: str, budget: int = HEADLINE, study: str = "main", **where: Any
    ) -> Estimates:
        """A metric at one budget, on each snapshot that has the study."""
        having = [one for one in self if one.has(study, where.get("endpoints"))]
        return Estimates([one.at(metric, budget, study, **where) for one in having], len(having))


def _folders_in(folder: Path) -> list[Path]:
    """A report or a bundle, or those directly inside a folder."""
    if (folder / REPORT).is_file():
        return [folder]
    reports = sorted(path.parent for path in folder.glob(f"[!.]*/{REPORT}"))
    if reports and not any(folder.glob("*/manifest.json")):
        return reports
    return [*find_bundles(folder), *reports]


def load_results(folders: Iterable[Path] = ()) -> Results:
    """The project's bundles, each replaced whole by any bundle for its snapshot in `folders`."""
    ours = [path.resolve() for path in find_bundles(resource("results"))]
    found: dict[str, SnapshotResults] = {}
    own: list[SnapshotResults] = []
    development = None
    for path in dict.fromkeys(p.resolve() for folder in folders for p in _folders_in(folder)):
        if path in ours:
            continue
        bundle, report = (
            load_report(path) if (path / REPORT).is_file() else (load_bundle(path), None)
        )
        if "snapshot" not in bundle.manifest:
            development = bundle
            continue
        one = SnapshotResults(bundle, report, len(own))
        if one.source is None:
            own.append(one)
        elif one.name in found:
            raise InputError(
                f"{found[one.name].bundle.path} and {path} are both bundles for {one.name}. "
                "Give --results only one of them."
            )
        else:
            found[one.name] = one
    for path in ours:
        if path.name == "development":
            development = development or load_bundle(path)
        elif path.name in CATALOG and path.name not in found:
            found[path.name] = SnapshotResults(load_bundle(path))
    results = Results(found[name] for name in CATALOG if name in found)
    results.own, results.development = own, development
    return results
