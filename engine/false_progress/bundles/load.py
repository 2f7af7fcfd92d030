"""Open a bundle: check its format version and its hashes, then read its tables."""

import io
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from false_progress.bundles.manifest import MANIFEST, check_manifest
from false_progress.errors import CheckError, InputError
from false_progress.plumbing.documents import unique_keys
from false_progress.plumbing.files import portable_sha256

MAX_FILE_BYTES = 2**29
MAX_TABLE_CELLS = 100_000_000
MAX_TABLE_BYTES = 2**30
SUMMARY_COLUMNS = [
    *("benchmark", "study", "attack", "policy", "endpoints", "submissions"),
    *("metric", "mean", "low", "high", "trials"),
]

_BATCH_ROWS = 4096
_UNREADABLE = (
    *(ValueError, TypeError, LookupError, ArithmeticError, OSError),
    *(pa.ArrowException, pd.errors.ParserWarning),
)
_TEXT_COLUMNS = (
    *("benchmark", "study", "attack", "policy", "endpoints", "metric", "model"),
    *("threshold", "routers", "limited_by", "settings", "published", "board"),
    *("date", "dates", "planted", "optimiser", "run"),
)


@dataclass(frozen=True)
class Bundle:
    """A folder of results whose files match its manifest."""

    path: Path
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.manifest["benchmark"])

    def has(self, file: str) -> bool:
        return file in self.manifest["files"]

    def table(self, file: str, text: Iterable[str] = ()) -> pd.DataFrame:
        """A CSV or Parquet file of the bundle. `text` names any unusual columns of text."""
        path = self._listed(file)
        try:
            table = (
                _read_parquet(path)
                if path.suffix == ".parquet"
                else _read_csv(path, [*_TEXT_COLUMNS, *text])
            )
            is_old = (file, self.manifest["format_version"]) == ("lifespan.csv", 1)
            return self._with_board_columns(table) if is_old else table
        except _UNREADABLE as error:
            raise CheckError(f"{path} is not a readable table: {error}") from error

    def _with_board_columns(self, lifespans: pd.DataFrame) -> pd.DataFrame:
        """Format 1 had only the split, with no history, and so no columns to say so."""
        ordered = self.table("summary.csv").query("metric == 'pairs_ordered'").set_index("policy")
        return lifespans.assign(
            reused_items=self.manifest["snapshot"]["reused_items"],
            published="none",
            pairs_ordered=lifespans["policy"].map(ordered["mean"]),
        )

    def document(self, file: str) -> dict[str, Any]:
        """A JSON file of the bundle."""
        return _read_object(self._listed(file))

    def _listed(self, file: str) -> Path:
        if not self.has(file):
            raise CheckError(f"{self.path} should hold {file}, but its manifest does not list it.")
        return self.path / file


def find_bundles(path: Path) -> list[Path]:
    """A bundle itself, or the bundles directly inside a folder."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder.")
    if (path / MANIFEST).exists():
        return [path]
    folders = [child for child in sorted(path.iterdir()) if not child.name.startswith(".")]
    # A folder that has lost its manifest is a broken bundle, not something to pass over.
    marks = (MANIFEST, "genuine.parquet")
    bundles = [child for child in folders if any((child / mark).exists() for mark in marks)]
    if not bundles:
        raise InputError(f"{path} is not a bundle and holds none: there is no {MANIFEST}.")
    return bundles


def load_bundle(path: Path) -> Bundle:
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a finished bundle: it has no {MANIFEST}.")
    manifest = _read_object(path / MANIFEST)
    check_manifest(manifest, path / MANIFEST)
    for name, expected in manifest["files"].items():
        file = path / name
        if not file.is_file():
            raise CheckError(f"{file} is listed in the manifest, but is missing.")
        _check_size(file)
        actual = portable_sha256(file)
        if actual != expected:
            raise CheckError(f"{file} has SHA-256 {actual}, but the manifest says {expected}.")
    return Bundle(path, manifest)


def _check_size(file: Path) -> None:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_FILE_BYTES:,} bytes for a bundle file.")


def _read_object(file: Path) -> dict[str, Any]:
    _check_size(file)
    try:
        value = json.loads(file.read_bytes(), object_pairs_hook=unique_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{file} should hold a JSON object.")
    return value


def _read_parquet(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(io.BytesIO(path.read_bytes())) as file:
        # Sizes are counted as rows arrive: asking pyarrow for a damaged column's metadata aborts.
        cells = file.metadata.num_rows * file.metadata.num_columns
        if cells > MAX_TABLE_CELLS:
            raise ValueError(f"it has {cells:,} cells; the limit is {MAX_TABLE_CELLS:,}")
        batches, size = [], 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            batches.append(batch)
            size += batch.nbytes
            if size > MAX_TABLE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_TABLE_BYTES:,} bytes")
        columns = pa.Table.from_batches(batches, file.schema_arrow)
    columns.validate(full=True)
    table: pd.DataFrame = columns.to_pandas(ignore_metadata=True)
    return table


def _read_csv(path: Path, text: list[str]) -> pd.DataFrame:
    content = path.read_bytes()
    if b"\0" in content:  # pandas would drop the rest of that cell.
        raise ValueError("it holds a NUL byte")
    # Of a row with too many cells, pandas only warns.
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        table = pd.read_csv(
            io.BytesIO(content),
            dtype=dict.fromkeys(text, "str"),
            keep_default_na=False,
            na_values=[""],
            index_col=False,
            low_memory=False,
            encoding="utf-8",
        )
    if path.name == "summary.csv" and list(table.columns) != SUMMARY_COLUMNS:
        raise ValueError(f"its columns should be {', '.join(SUMMARY_COLUMNS)}")
    for name in table.columns.difference(text):
        if len(table) and not pd.api.types.is_numeric_dtype(table[name]):
            raise ValueError(f"its column {name!r} holds something other than numbers")
    return table
