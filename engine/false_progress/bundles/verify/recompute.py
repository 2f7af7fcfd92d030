"""Recompute everything in a bundle that follows from its per-trial records."""

import pandas as pd
from msgspec import convert, structs

from false_progress.bundles.load import MANIFEST, Bundle
from false_progress.bundles.manifest import Manifest
from false_progress.bundles.provenance import code_sha256
from false_progress.bundles.verify import consistency, selection
from false_progress.bundles.verify.compare import compare_table
from false_progress.bundles.verify.records import Recomputed, labels_of, require_columns, to_grid
from false_progress.bundles.verify.selection import PairRecords
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.rules import Rules
from false_progress.errors import CheckError
from false_progress.plumbing.limits import check_choice
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.studies.catalog import STUDIES, merge, parts
from false_progress.studies.study import Grid, Setup, Tables


def recompute(source: Bundle) -> tuple[Recomputed, list[PairRecords]]:
    """Raise at the first fault. What is returned serves the checks that go further."""
    manifest = convert(source.manifest, Manifest)
    for name in manifest.protocol.studies:
        check_choice(f"{MANIFEST}: each study", name, STUDIES)
    if source.name in CATALOG:
        _check_catalogue(source)
    bundle = Recomputed(source, manifest.protocol.studies, _setup(source, manifest))
    studies = parts(bundle.studies)
    records = _read(bundle, [grid for study in studies for grid in study.grids(bundle.setup)])
    genuine = selection.check_genuine(bundle)
    attacks = selection.check_pair_attacks(bundle, genuine)
    consistency.check(bundle, genuine, attacks)
    for file, table in merge(study.summarise(records, bundle.setup) for study in studies).items():
        bundle.tables[file] = source.table(file, table.select_dtypes("str").columns)
        compare_table(file, bundle.tables[file], table.assign(benchmark=source.name), "the records")
    if unread := sorted(set(manifest.files) - {*records, *bundle.tables, *bundle.documents}):
        raise CheckError(f"The manifest lists {unread[0]}, which none of its studies writes.")
    return bundle, attacks


def _setup(source: Bundle, manifest: Manifest) -> Setup:
    facts, protocol = manifest.snapshot, structs.asdict(manifest.protocol)
    table = source.table("models.csv")
    if "model" not in table:
        raise CheckError("models.csv has no column 'model'.")
    models = sorted(labels_of("models.csv", table, "model"))  # Records number them in this order.
    if len(models) != facts.models:
        raise CheckError(f"models.csv names {len(models)} models, not {facts.models}.")
    if manifest.code_sha256 == code_sha256() and protocol["attacks"] != list(ATTACKS):
        raise CheckError(f"{MANIFEST} should list the attacks {', '.join(ATTACKS)}.")
    del protocol["studies"]
    counts = {
        name: getattr(facts, name) for name in ("items", "tasks", "categories", "reused_items")
    }
    return Setup(models=models, rules=Rules(**structs.asdict(facts.rules)), **counts, **protocol)


def _read(bundle: Recomputed, grids: list[Grid]) -> Tables:
    """Each file of records, checked, with its rows in the order of its declaration."""
    tables: Tables = {}
    for file in dict.fromkeys(grid.file for grid in grids):
        own = [grid for grid in grids if grid.file == file]
        text = [key for key, labels in own[0].keys.items() if labels is str]
        text += [name for name, column in own[0].columns.items() if column.kind is str]
        table, ordered = bundle.source.table(file, text), []
        label = ["benchmark"] * file.endswith(".csv")
        require_columns(file, table, [*label, *own[0].keys, *own[0].columns])
        if label and (table["benchmark"] != bundle.source.name).any():
            raise CheckError(f"{file} names another benchmark than {bundle.source.name}.")
        for grid in own:
            records, rows = to_grid(_part(table, grid), grid)
            bundle.records[records.file] = records
            ordered.append(rows)
        tables[file] = pd.concat(ordered, ignore_index=True)
        if len(tables[file]) != len(table):
            raise CheckError(f"{file} has rows that lie outside the protocol.")
    return tables


def _part(table: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    if grid.part is None:
        return table
    key, wanted = grid.part[1], grid.keys[grid.part[1]]
    assert not isinstance(wanted, type)
    if absent := sorted(set(wanted) - set(labels_of(grid.file, table, key))):
        raise CheckError(f"{grid.file} has no records of the {key} {absent[0]}.")
    return table[table[key].isin(wanted)]


def _check_catalogue(bundle: Bundle) -> None:
    """Require the pinned inputs and the rules of the snapshot that the manifest names."""
    manifest, source = bundle.manifest, CATALOG[bundle.name]
    for what, found, expected in (
        ("input", manifest["inputs"], {file.name: file.sha256 for file in source.files}),
        (
            "rule",
            manifest["snapshot"]["rules"],
            {"heldout_share": Rules.heldout_share, **source.rules},
        ),
    ):
        for name in sorted({*found, *expected}):
            if found.get(name) != expected.get(name):
                raise CheckError(
                    f"manifest.json gives the {what} {name} as {found.get(name)!r}, but the "
                    f"catalogue has {expected.get(name)!r} for {source.name}."
                )
