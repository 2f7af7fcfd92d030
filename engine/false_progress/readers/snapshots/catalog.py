"""What each snapshot is and where its files come from, as `sources.toml` declares it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from false_progress.errors import InputError
from false_progress.readers.snapshots.parsing.recipes import RECIPES

_HERE = Path(__file__).resolve().parent
SHIPPED = _HERE / "shipped"
"""The folder of the files that need no download."""


@dataclass(frozen=True)
class SourceFile:
    name: str
    url: str | None
    """A pinned address, or `None` for a file in `SHIPPED`."""
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Source:
    """A public snapshot, without its scores."""

    name: str
    title: str
    """The display name, which says how the data falls short of the benchmark's."""
    summary: str
    credit: str
    terms: str
    scoring: str
    """The rules, in words."""
    disclosures: tuple[str, ...]
    """What to know before comparing these scores with the benchmark's own."""
    original: str | None = None
    """How the data compares with the original study's; `None` if that study did not use it."""
    same_as_original: bool
    files: tuple[SourceFile, ...]
    rules: Mapping[str, Any]
    """The keyword arguments of `Rules`."""


def _source(
    name: str,
    *,
    files: dict[str, str],
    disclosures: list[str],
    folder_url: str | None = None,
    **prose: Any,
) -> Source:
    pinned = tuple(
        SourceFile(file, folder_url and f"{folder_url}/{file}", sha256)
        for file, sha256 in files.items()
    )
    rules = RECIPES[name].rules
    return Source(name=name, files=pinned, disclosures=tuple(disclosures), rules=rules, **prose)


_ENTRIES = tomllib.loads((_HERE / "sources.toml").read_text(encoding="utf-8"))
CATALOG = {name: _source(name, **entry) for name, entry in _ENTRIES.items()}
"""Every snapshot by name, in display order."""


def find_source(name: str) -> Source:
    """Return a snapshot's entry, or refuse the name and list those that exist."""
    if name not in CATALOG:
        raise InputError(f"There is no snapshot {name!r}. Choose from: {', '.join(CATALOG)}.")
    return CATALOG[name]
