"""The table of studies, and running several of them on one snapshot."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from false_progress.leaderboard.snapshot import Snapshot
from false_progress.studies import (
    defence,
    health,
    main,
    policy,
    richness,
    sizing,
    variance,
    walkthrough,
)
from false_progress.studies.lab import Lab, Tables
from false_progress.studies.metrics import Genuine

SHIPPED = "terminal_science"


class Study(NamedTuple):
    parts: Sequence[Callable[[Lab, Genuine], Tables]]
    applies: Callable[[Snapshot], bool] = lambda snapshot: True
    needs: str = ""
    """What `applies` asks for, in words."""


STUDIES = {
    "main": Study([main.run]),
    "richness": Study(
        [richness.run],
        lambda snapshot: len(snapshot.layout.tasks) >= richness.MIN_TASKS,
        f"a snapshot with at least {richness.MIN_TASKS} tasks",
    ),
    "policy": Study([policy.run]),
    "variance": Study([variance.run], lambda snapshot: snapshot.name == SHIPPED, SHIPPED),
    "defence": Study([defence.run, sizing.run]),
}


def run_studies(lab: Lab, names: Sequence[str]) -> Tables:
    """The files of a bundle. Leaderboard health comes with every study."""
    records = health.genuine_records(lab)
    genuine = Genuine(records)
    parts = [part(lab, genuine) for name in names for part in STUDIES[name].parts]
    tables = merge(lab, [*parts, health.tables(lab, records), {"genuine.parquet": records}])
    if "main" in names and lab.snapshot.name == SHIPPED:
        tables |= walkthrough.run(lab, genuine, tables["main.parquet"])
    return tables


def merge(lab: Lab, parts: Sequence[Tables]) -> Tables:
    """Join the parts' summaries, and name the benchmark in every CSV table."""
    tables = {name: table for part in parts for name, table in part.items()}
    summaries = [part["summary.csv"] for part in parts if "summary.csv" in part]
    tables["summary.csv"] = pd.concat(summaries, ignore_index=True)
    for name, table in tables.items():
        if name.endswith(".csv"):
            table.insert(0, "benchmark", lab.snapshot.name)
    return tables
