"""Verify one bundle from its own files: their hashes, their shape, and what follows from them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import msgspec
import pandas as pd

from false_progress.bundles.load import Bundle, load_bundle
from false_progress.bundles.manifest import MANIFEST
from false_progress.bundles.provenance import code_sha256
from false_progress.bundles.verify import consistency, older
from false_progress.bundles.verify.records import Records, as_declared, compare_table, compare_value
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.rules import Rules
from false_progress.errors import CheckError, InputError
from false_progress.plumbing.limits import check_choice
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import development, walkthrough
from false_progress.studies.catalog import STUDIES, merge, parts
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Grid, Setup, Tables

Say = Callable[[str, str], None]
"""Reports a check: `ok` or `skipped`, and what it was."""


class Verified:
    """A bundle whose records have their declared shape, and whose tables follow from them.

    Making one raises at the first fault.
    """

    def __init__(self, path: Path, say: Say, *, allow_code_changes: bool) -> None:
        self.bundle, self._say = load_bundle(path), say
        self.manifest, self.name = self.bundle.manifest, self.bundle.name
        self.is_development = "snapshot" not in self.manifest
        say("ok", f"hashes of {len(self.manifest['files'])} files")
        self._check_code(allow_code_changes)
        with _fitting():
            tables = self._of_development() if self.is_development else self._of_snapshot()
        for file, table in tables.items():
            if isinstance(table, dict):  # Any wording of the walkthrough's rule will do.
                document = self.bundle.document(file)
                table["rule"] = str(document.get("rule"))
                compare_value(file, document, table, "the item scores")
            else:
                found = older.table(self.bundle, file, table.select_dtypes("str").columns)
                compare_table(file, found, table.assign(benchmark=self.name), "the raw results")
        self._account_for_files([*self.records, *tables])
        say("ok", f"every row recomputed: {', '.join(tables)}")

    def _check_code(self, allow_changes: bool) -> None:
        if self.manifest["code_sha256"] == code_sha256():
            self._say("ok", "hash of the code that computes results")
        elif allow_changes:
            self._say("skipped", "the code hash differs; waived by --allow-code-changes")
        else:
            raise CheckError(
                "The code that computes results has changed since this bundle was written. "
                "Reproduce it, or pass --allow-code-changes to waive this one check."
            )

    def _check_inputs(self, pinned: dict[str, str]) -> None:
        compare_value(f"{MANIFEST}/inputs", self.manifest["inputs"], pinned, "the catalogue")
        self._say("ok", "input hashes and any rules are the pinned ones")

    def _of_development(self) -> Tables:
        self._check_inputs(development.INPUTS)
        self.studies, self.records = ["development"], _records(self.bundle, development.GRIDS)
        return development.summarise({file: one.table for file, one in self.records.items()})

    def _of_snapshot(self) -> Tables:
        self.studies, self.setup = older.current_studies(self.bundle), _setup(self.bundle)
        for name in self.studies:
            check_choice(f"{MANIFEST}: each study", name, STUDIES)
        setup, studies = self.setup, parts(self.studies)
        if self.name in CATALOG:
            pinned = CATALOG[self.name]
            rules = asdict(setup.rules), asdict(Rules(**pinned.rules))
            compare_value(f"{MANIFEST}/snapshot/rules", *rules, "the catalogue")
            self._check_inputs({file.name: file.sha256 for file in pinned.files})
        else:
            self._say("skipped", f"input hashes and rules: {self.name} is not in the catalogue")
        self.records = _records(self.bundle, [grid for one in studies for grid in one.grids(setup)])
        consistency.check(self.records, setup)
        complete = f"{', '.join([*self.studies, 'health'])} are complete for {setup.trials:,}"
        self._say("ok", f"raw results of {complete} trials; selection and ranks recomputed")
        records = {file: one.table for file, one in self.records.items()}
        tables = merge(study.summarise(records, setup) for study in studies)
        if self.name == walkthrough.SHIPPED and "main" in self.studies:
            snapshot = load_snapshot(self.name)  # It comes with the package.
            with TrialRunner(snapshot, trials=setup.trials, seed=setup.seed) as runner:
                tables |= walkthrough.record(runner, setup, records["main.parquet"])
        return tables

    def _account_for_files(self, checked: list[str]) -> None:
        listed, retired = self.manifest["files"], older.retired(self.bundle)
        for file in sorted(listed.keys() ^ {*checked, *retired}):
            if file in listed:
                raise CheckError(f"The manifest lists {file}, which none of its studies writes.")
            raise CheckError(f"The manifest should list {file}.")
        present = {entry.name for entry in self.bundle.path.glob("[!.]*")}
        if unlisted := sorted(present - {MANIFEST, *listed}):
            self._say("skipped", f"not in the manifest, so not read: {', '.join(unlisted)}")
        if retired:
            named = ", ".join(file + rows for file, rows in retired.items())
            self._say("skipped", f"retired, so checked only by hash: {named}")


@contextmanager
def _fitting() -> Iterator[None]:
    """Around code that takes one file's labels for granted in another."""
    try:
        yield
    except InputError:
        raise
    except (AssertionError, LookupError, TypeError, ValueError) as error:
        raise CheckError(f"The raw results do not fit each other: {error}") from error


def _setup(bundle: Bundle) -> Setup:
    facts, protocol = bundle.manifest["snapshot"], bundle.manifest["protocol"]
    # Records number the models in lexical order.
    models = sorted(bundle.table("models.csv").get("model", pd.Series()).dropna().unique())
    if len(models) != facts["models"]:
        raise CheckError(f"models.csv names {len(models)} models, not {facts['models']}.")
    attacks = protocol.get("attacks", older.FIRST_ATTACKS)
    if bundle.manifest["code_sha256"] == code_sha256() and attacks != list(ATTACKS):
        raise CheckError(f"{MANIFEST} should list the attacks {', '.join(ATTACKS)}.")
    return msgspec.convert(protocol | facts | {"models": models, "attacks": attacks}, Setup)


def _records(bundle: Bundle, grids: Iterable[Grid]) -> dict[str, Records]:
    """Each file of records, checked, with its rows in the order of its declaration."""
    by_file: dict[str, list[Grid]] = {}
    for grid in grids:
        by_file.setdefault(grid.file, []).append(older.declared(bundle, grid))
    records = {}
    for file, own in by_file.items():
        table = older.table(bundle, file)
        if file.endswith(".csv"):
            if set(table.get("benchmark", [])) != {bundle.name}:
                raise CheckError(f"{file} should name the benchmark {bundle.name} in every row.")
            table = table.drop(columns="benchmark")
        records[file] = as_declared(table, own)
    return records
