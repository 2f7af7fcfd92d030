"""Recompute everything in a bundle that follows from its per-trial records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import pandas as pd
from msgspec import convert, structs

from false_progress.bundles.load import MANIFEST, Bundle
from false_progress.bundles.manifest import Manifest, is_development
from false_progress.bundles.provenance import code_sha256
from false_progress.bundles.verify import consistency, older
from false_progress.bundles.verify.records import Records, as_declared, compare_table, compare_value
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.rules import Rules
from false_progress.errors import CheckError
from false_progress.plumbing.limits import check_choice
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.studies import development
from false_progress.studies.catalog import STUDIES, merge, parts
from false_progress.studies.study import Grid, Setup, Tables


class Recomputed:
    """A bundle whose records have their declared shape, and whose tables follow from them.

    Making one raises at the first fault.
    """

    def __init__(self, source: Bundle) -> None:
        self.source, self.is_development = source, is_development(source.manifest)
        self.tables = self._of_development() if self.is_development else self._of_snapshot()
        for file, table in self.tables.items():
            found = older.table(source, file, table.select_dtypes("str").columns)
            compare_table(file, found, table.assign(benchmark=source.name), "the records")

    def _of_snapshot(self) -> Tables:
        source = self.source
        self.studies, self.setup = older.current_studies(source), _setup(source)
        if source.name in CATALOG:
            pinned = CATALOG[source.name]
            _check_inputs(source, {file.name: file.sha256 for file in pinned.files})
            rules = asdict(self.setup.rules), asdict(Rules(**pinned.rules))
            compare_value(f"{MANIFEST}/snapshot/rules", *rules, "the catalogue")
        studies = parts(self.studies)
        self.records = _read_records(source, [g for one in studies for g in one.grids(self.setup)])
        consistency.check(self.records, self.setup)
        records = {file: one.table for file, one in self.records.items()}
        with fitting():
            return merge(study.summarise(records, self.setup) for study in studies)

    def _of_development(self) -> Tables:
        _check_inputs(self.source, development.INPUTS)
        self.studies, self.records = ["development"], _read_records(self.source, development.GRIDS)
        return development.summarise({file: one.table for file, one in self.records.items()})


def _check_inputs(source: Bundle, pinned: dict[str, str]) -> None:
    compare_value(f"{MANIFEST}/inputs", source.manifest["inputs"], pinned, "the catalogue")


def _read_records(source: Bundle, grids: Iterable[Grid]) -> dict[str, Records]:
    """Each file of records, checked, with its rows in the order of its declaration."""
    by_file: dict[str, list[Grid]] = {}
    for grid in grids:
        by_file.setdefault(grid.file, []).append(older.declared(source, grid))
    records = {}
    for file, own in by_file.items():
        with fitting():
            table = older.table(source, file)
        if file.endswith(".csv"):
            if set(table.get("benchmark", [])) != {source.name}:
                raise CheckError(f"{file} should name the benchmark {source.name} in every row.")
            table = table.drop(columns="benchmark")
        records[file] = as_declared(table, own)
    return records


@contextmanager
def fitting() -> Iterator[None]:
    """Around code that takes one file's labels for granted in another."""
    try:
        yield
    except (AssertionError, LookupError, TypeError, ValueError) as error:
        raise CheckError(f"The records do not fit each other: {error}") from error


def _setup(source: Bundle) -> Setup:
    manifest = convert(source.manifest, Manifest)
    facts, protocol = structs.asdict(manifest.snapshot), structs.asdict(manifest.protocol)
    # Records number the models in lexical order.
    models = sorted(source.table("models.csv").get("model", pd.Series()).dropna().unique())
    if len(models) != facts["models"]:
        raise CheckError(f"models.csv names {len(models)} models, not {facts['models']}.")
    if manifest.code_sha256 == code_sha256() and protocol["attacks"] != list(ATTACKS):
        raise CheckError(f"{MANIFEST} should list the attacks {', '.join(ATTACKS)}.")
    for name in protocol.pop("studies"):
        check_choice(f"{MANIFEST}: each study", name, STUDIES)
    counts = {name: facts[name] for name in ("items", "tasks", "categories", "reused_items")}
    return Setup(models=models, rules=Rules(**structs.asdict(facts["rules"])), **counts, **protocol)
