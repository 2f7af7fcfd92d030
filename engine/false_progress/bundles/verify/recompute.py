"""Recompute everything in a bundle that follows from its per-trial records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import pandas as pd
from msgspec import convert, structs

from false_progress.bundles.load import MANIFEST, Bundle
from false_progress.bundles.manifest import Manifest
from false_progress.bundles.provenance import code_sha256
from false_progress.bundles.verify import consistency, older
from false_progress.bundles.verify.records import Records, as_declared, compare_table
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.rules import Rules
from false_progress.errors import CheckError
from false_progress.plumbing.limits import check_choice
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.studies.catalog import STUDIES, merge, parts
from false_progress.studies.study import Grid, Setup


class Recomputed:
    """A bundle whose records have their declared shape, and whose tables follow from them.

    Making one raises at the first fault.
    """

    def __init__(self, source: Bundle) -> None:
        self.source, self.protocol = source, source.manifest.get("protocol", {})
        for name in self.protocol["studies"]:
            check_choice(f"{MANIFEST}: each study", name, STUDIES)
        self.studies = older.current_studies(source)
        self.setup, studies = _setup(source), parts(self.studies)
        if source.name in CATALOG:
            _check_catalogue(source, self.setup.rules)
        grids = [grid for study in studies for grid in study.grids(self.setup)]
        self.records = _read_records(source, grids)
        consistency.check(self.records, self.setup)
        records = {file: one.table for file, one in self.records.items()}
        with fitting():
            self.tables = merge(study.summarise(records, self.setup) for study in studies)
        for file, table in self.tables.items():
            found = older.table(source, file, table.select_dtypes("str").columns)
            compare_table(file, found, table.assign(benchmark=source.name), "the records")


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
    del protocol["studies"]
    counts = {name: facts[name] for name in ("items", "tasks", "categories", "reused_items")}
    return Setup(models=models, rules=Rules(**structs.asdict(facts["rules"])), **counts, **protocol)


def _check_catalogue(bundle: Bundle, rules: Rules) -> None:
    """Require the pinned inputs and the rules of the snapshot that the manifest names."""
    source = CATALOG[bundle.name]
    for what, found, expected in (
        ("input", bundle.manifest["inputs"], {file.name: file.sha256 for file in source.files}),
        ("rule", asdict(rules), asdict(Rules(**source.rules))),
    ):
        for name in sorted({*found, *expected}):
            if found.get(name) != expected.get(name):
                raise CheckError(
                    f"{MANIFEST} gives the {what} {name} as {found.get(name)!r}, but the "
                    f"catalogue has {expected.get(name)!r} for {source.name}."
                )
