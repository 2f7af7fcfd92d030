"""Small bundles to test with, and ways to alter one as someone covering their tracks would."""

import hashlib
import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from false_progress.bundles.write import write_bundle
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Trial
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.catalog import run_studies
from false_progress.studies.runner import TrialRunner
from support.commands import succeed

SAVED = {n: Path(__file__).parents[1] / "fixtures" / f"v{n}" / "bundle" for n in (1, 2, 3)}
"""A bundle of `terminal_science` in each format. They are never regenerated."""


def generated(*, models=6, tasks=9, size=9, levels=2, dominant=0.0, copies=1, **rules):
    """A snapshot of `size` items a task. `dominant` is the first model's edge on every item."""
    rng = np.random.default_rng(0)
    items = range(tasks * size)
    scores = rng.integers(0, levels, (models, len(items))) / (levels - 1)
    scores[0] = np.where(rng.random(len(items)) < dominant, 1, scores[0])
    return Snapshot.build(
        "generated",
        models=[f"modèle {model}" for model in range(models)],
        items=[str(item) for item in items],
        tasks=[f"task {item // size}" for item in items],
        categories=[f"category {item // size % 4}" for item in items],
        keys=[str(item // copies) for item in items],
        scores=scores,
        rules=Rules(**rules),
    )


def make_bundle(folder, snapshot=None, *, studies=("main",), trials=3, seed=0):
    """By default, of `terminal_science`. Unlike `reproduce`, it takes any choice of studies."""
    snapshot = snapshot or load_snapshot("terminal_science")
    files = CATALOG[snapshot.name].files if snapshot.name in CATALOG else ()
    folder.mkdir(parents=True)
    with TrialRunner(snapshot, trials=trials, seed=seed) as runner:
        tables = run_studies(runner, studies)
        write_bundle(folder, runner, studies, tables, {file.name: file.sha256 for file in files})
    return folder


@contextmanager
def other_probes():
    """Bundles made in this block are wrong, yet agree with themselves."""
    coins = Trial.coins
    with mock.patch.object(Trial, "coins", lambda trial, purpose="other": coins(trial, purpose)):
        yield


def copy_bundle(source, parent):
    return shutil.copytree(source, parent / "a copy é", dirs_exist_ok=True)


def read_manifest(folder):
    return json.loads((folder / "manifest.json").read_bytes())


@contextmanager
def edited_json(folder, file="manifest.json"):
    document = json.loads((folder / file).read_bytes())
    yield document
    (folder / file).write_bytes(json.dumps(document).encode())
    if file != "manifest.json":
        rehash(folder, file)


def rehash(folder, file):
    content = (folder / file).read_bytes()
    if file.endswith((".csv", ".json")):
        content = content.replace(b"\r\n", b"\n")
    with edited_json(folder) as manifest:
        manifest["files"][file] = hashlib.sha256(content).hexdigest()


def read_table(folder, file):
    if file.endswith(".csv"):
        return pd.read_csv(folder / file, keep_default_na=False, na_values=[""], encoding="utf-8")
    return pq.read_table(folder / file).to_pandas()


def write_table(folder, file, table):
    """Replace a table, and rewrite its hash to match."""
    if file.endswith(".csv"):
        table.to_csv(folder / file, index=False, encoding="utf-8")
    else:
        pq.write_table(pa.Table.from_pandas(table, preserve_index=False), folder / file)
    rehash(folder, file)


def nudged(table, column, row):
    """The table with one cell changed to a value that would be plausible in its column."""
    values = table[column]
    value = values.iloc[row]
    if isinstance(value, np.ndarray):
        value = value + np.eye(1, len(value), dtype=value.dtype)[0] if len(value) else np.array([1])
    elif values.dtype == bool:
        value = not value
    elif pd.isna(value):
        value = next(iter(values.dropna()), 1)
    elif isinstance(value, str):
        value = next((other for other in values.dropna() if other != value), f"{value}x")
    elif values.max() > 1 and (values.dropna() % 1 == 0).all():
        value += -1 if value == values.max() else 1
    else:
        value += (1 if values.dtype.kind == "i" else 1e-6) * (-1 if value == 1 else 1)
    cells = list(values)
    cells[row] = value
    return table.assign(**{column: cells})


def leaves(node, path=()):
    """The path of every value in a JSON document."""
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*path, key))
    else:
        yield path


def holder(document, path):
    """The list or object that holds the value at a path."""
    for key in path[:-1]:
        document = document[key]
    return document


def reproduced(scores, *options, trials=3, jobs=1):
    """The tables, by file name, that `reproduce` makes of a table of scores."""
    with TemporaryDirectory() as name:
        file, bundle = Path(name, "scores.csv"), Path(name, "bundle")
        scores.to_csv(file, index=False)
        words = [file, *options, "--trials", trials, "--jobs", jobs, "--output", bundle]
        succeed("reproduce", *words)
        return {file: read_table(bundle, file) for file in read_manifest(bundle)["files"]}
