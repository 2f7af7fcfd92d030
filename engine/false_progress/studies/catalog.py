"""The table of studies. The command line and `verify` both read it."""

from collections.abc import Iterable, Sequence

import pandas as pd

from false_progress.studies import (
    audit,
    boards,
    designs,
    forecast,
    health,
    main,
    policy,
    richness,
    variance,
)
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup, Study, Tables

STUDIES: dict[str, Sequence[Study]] = {
    "main": [main.STUDY],
    "richness": [richness.STUDY],
    "policy": [policy.STUDY],
    "variance": [variance.STUDY],
    "defence": [boards.SPLIT, forecast.STUDY],
    "full_size": [boards.FULL_SIZE],
    "designs": [designs.STUDY],
    "records": [audit.RECORDS],
    "detector": [audit.DETECTOR],
}


def parts(names: Sequence[str]) -> list[Study]:
    """Leaderboard health comes with every study."""
    return [*(part for name in names for part in STUDIES[name]), health.STUDY]


def run_studies(runner: TrialRunner, names: Sequence[str]) -> Tables:
    """The files of a bundle."""
    setup, studies = Setup.of(runner), parts(names)
    records = merge(study.record(runner, setup) for study in studies)
    tables = records | merge(study.summarise(records, setup) for study in studies)
    return labelled(tables, runner.snapshot.name)


def merge(parts: Iterable[Tables]) -> Tables:
    """Tables with one name are joined."""
    merged: Tables = {}
    for part in parts:
        for name, table in part.items():
            merged[name] = (
                pd.concat([merged[name], table], ignore_index=True) if name in merged else table
            )
    return merged


def labelled(tables: Tables, benchmark: str) -> Tables:
    """Name the benchmark in every CSV table of results."""
    return {
        name: table.assign(benchmark=benchmark)[["benchmark", *table]]
        if name.endswith(".csv") and name != "guarded_items.csv"
        else table
        for name, table in tables.items()
    }
