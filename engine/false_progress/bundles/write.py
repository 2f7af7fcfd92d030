"""Write a bundle."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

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
    writers: Any = {".json": _write_json, ".csv": _write_csv, ".parquet": _write_parquet}
    for file, table in tables.items():
        writers[Path(file).suffix](folder / file, table)
    manifest = {
        "format_version": FORMAT_VERSION,
        "benchmark": name,
        **sections,
        "versions": versions(),
        "inputs": dict(inputs),
        "code_sha256": code_sha256(),
        "files": {file: portable_sha256(folder / file) for file in sorted(tables)},
    }
    _write_json(folder / MANIFEST, manifest, indent=2)


def _write_json(path: Path, document: dict[str, Any], indent: int | None = None) -> None:
    path.write_bytes((json.dumps(document, indent=indent) + "\n").encode())


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    floats = table.select_dtypes("float")
    table = table.assign(**{str(name): column.round(10) + 0.0 for name, column in floats.items()})
    table.to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def _write_parquet(path: Path, records: pd.DataFrame) -> None:
    """Scores repeat, but too seldom for a dictionary to beat the compressor."""
    table = pa.Table.from_pandas(records, preserve_index=False).replace_schema_metadata()
    labels = [field for field in table.schema if field.type not in (pa.float64(), pa.int64())]
    with path.open("wb") as file:
        pq.write_table(
            table,
            file,
            compression="zstd",
            compression_level=15,
            use_dictionary=[
                f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name
                for field in labels
            ],
            max_rows_per_page=2**20,
            data_page_size=2**23,
            store_schema=False,
            write_statistics=False,
        )
