"""Load a public snapshot by name."""

from pathlib import Path

from false_progress.core.snapshot import Snapshot
from false_progress.readers.snapshots.catalog import find_source
from false_progress.readers.snapshots.download import fetch
from false_progress.readers.snapshots.parsing.assembly import assemble
from false_progress.readers.snapshots.parsing.recipes import RECIPES


def input_paths(name: str) -> dict[str, Path]:
    """A snapshot's files by name, downloaded if need be and checked against their hashes."""
    return fetch(find_source(name))


def load_snapshot(name: str) -> Snapshot:
    """A snapshot's item scores and rules. No file is parsed before its hash has been checked."""
    files = list(input_paths(name).values())
    return assemble(name, RECIPES[name], files)
