"""Write a bundle."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from false_progress.bundles.manifest import FORMAT_VERSION, MANIFEST
from false_progress.bundles.provenance import code_sha256, versions
from false_progress.plumbing.files import portable_sha256
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup, Tables


def write_bundle(
    folder: Path,
    runner: TrialRunner,
    studies: Sequence[str],
    tables: Tables,
    inputs: Mapping[str, str],
) -> None:
    """The results of some studies of a snapshot."""
    setup = asdict(Setup.of(runner))
    of_snapshot = ("models", "items", "tasks", "categories", "reused_items", "rules")
    facts = {name: setup.pop(name) for name in of_snapshot}
    facts |= {"models": len(facts["models"]), "sha256": runner.snapshot.digest()}
    protocol = {"studies": studies, **setup}
    write_files(folder, runner.snapshot.name, tables, inputs, snapshot=facts, protocol=protocol)


def write_files(
    folder: Path, name: str, tables: Tables, inputs: Mapping[str, str], **sections: object
) -> None:
    """Fill an existing, empty folder. The manifest, with any further `sections`, comes last."""
    for file, table in tables.items():
        (folder / file).write_bytes(_content(file, table))
    manifest = {
        "format_version": FORMAT_VERSION,
        "benchmark": name,
        **sections,
        "versions": versions(),
        "inputs": dict(inputs),
        "code_sha256": code_sha256(),
        "files": {file: portable_sha256(folder / file) for file in sorted(tables)},
    }
    (folder / MANIFEST).write_bytes(f"{json.dumps(manifest, indent=2)}\n".encode())


def _content(file: str, table: Any) -> bytes:
    if file.endswith(".json"):
        return f"{json.dumps(table)}\n".encode()
    if file.endswith(".csv"):
        rounded = table.assign(**table.select_dtypes("float").round(10) + 0.0)  # No negative zero
        return str(rounded.to_csv(index=False, lineterminator="\n")).encode()
    # Scores repeat, but too seldom for a dictionary to beat the compressor.
    packing = {"compression": "zstd", "compression_level": 15, "use_dictionary": False}
    return bytes(table.to_parquet(index=False, store_schema=False, **packing))
