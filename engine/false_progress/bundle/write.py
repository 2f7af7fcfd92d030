"""Write a bundle."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from false_progress.bundle.load import FORMAT_VERSION, MANIFEST
from false_progress.bundle.provenance import code_sha256, versions
from false_progress.files import portable_sha256
from false_progress.studies import main
from false_progress.studies.intervals import RESAMPLES
from false_progress.studies.lab import Lab, Tables


def write_bundle(
    folder: Path, lab: Lab, studies: Sequence[str], tables: Tables, inputs: Mapping[str, str]
) -> None:
    """Fill an existing, empty folder. The manifest comes last."""
    for name, table in tables.items():
        _WRITERS[Path(name).suffix](folder / name, table)
    snapshot = lab.snapshot
    manifest = {
        "format_version": FORMAT_VERSION,
        "benchmark": snapshot.name,
        "snapshot": {
            "models": len(snapshot.models),
            "items": len(snapshot.items),
            "tasks": len(snapshot.layout.tasks),
            "categories": len(snapshot.layout.groupings["category"].names),
            "reused_items": lab.arena.reused_items,
            "rules": asdict(snapshot.rules),
            "sha256": snapshot.digest(),
        },
        "protocol": {
            "studies": list(studies),
            "trials": lab.trials,
            "seed": lab.seed,
            "budgets": list(main.BUDGETS),
            "endpoints": list(main.RULES),
            "resamples": RESAMPLES,
        },
        "versions": versions(),
        "inputs": dict(inputs),
        "code_sha256": code_sha256(),
        "files": {name: portable_sha256(folder / name) for name in sorted(tables)},
    }
    _write_json(folder / MANIFEST, manifest, indent=2)


def _write_json(path: Path, document: dict[str, Any], indent: int | None = None) -> None:
    path.write_bytes((json.dumps(document, indent=indent) + "\n").encode())


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    floats = table.select_dtypes("float")
    table = table.assign(**{str(name): column.round(10) + 0.0 for name, column in floats.items()})
    table.to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def _write_parquet(path: Path, records: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(records, preserve_index=False).replace_schema_metadata()
    with path.open("wb") as file:
        pq.write_table(table, file, compression="zstd", compression_level=15)


_WRITERS: dict[str, Any] = {".json": _write_json, ".csv": _write_csv, ".parquet": _write_parquet}
