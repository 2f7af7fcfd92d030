"""What a bundle's manifest holds, and the range of each value."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from false_progress.core.rules import Rules
from false_progress.errors import InputError
from false_progress.plumbing import limits

FORMAT_VERSION = 3
MANIFEST = "manifest.json"

Hash = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
Count = Annotated[int, Meta(ge=1, le=limits.MAX_ITEMS)]
Budget = Annotated[int, Meta(ge=1, le=limits.MAX_BUDGET)]
Names = Annotated[list[str], Meta(min_length=1)]
EndpointRule = Literal["top5", "frontier", "non_leading", "ranked5"]


class SnapshotFacts(Struct, forbid_unknown_fields=True):
    models: Annotated[int, Meta(ge=2, le=limits.MAX_MODELS)]
    items: Count
    tasks: Annotated[int, Meta(ge=1, le=limits.MAX_TASKS)]
    categories: Count
    reused_items: Count
    rules: Rules
    sha256: Hash

    def __post_init__(self) -> None:
        if not self.categories <= self.tasks <= self.reused_items <= self.items - self.tasks:
            raise ValueError("the counts of categories, tasks and items do not fit each other")


class Protocol(Struct, forbid_unknown_fields=True):
    studies: Names
    trials: Annotated[int, Meta(ge=1, le=limits.MAX_TRIALS)]
    seed: Annotated[int, Meta(ge=0, le=limits.MAX_SEED)]
    budgets: Annotated[list[Budget], Meta(min_length=2, max_length=64)]
    endpoints: Annotated[list[EndpointRule], Meta(min_length=1)]
    resamples: Annotated[int, Meta(ge=1, le=10_000)]
    attacks: Names = []
    """Format 1 does not list them."""

    def __post_init__(self) -> None:
        if self.budgets[0] != 1 or self.budgets != sorted(set(self.budgets)):
            raise ValueError("budgets must rise from 1")
        for names in (self.studies, self.endpoints, self.attacks):
            if len(set(names)) < len(names):
                raise ValueError("a study, an endpoint rule or an attack is listed twice")


class Provenance(Struct):
    """All that the manifest of the development runs has, since they are of no snapshot."""

    benchmark: str
    versions: dict[str, Any]
    inputs: dict[str, Hash]
    code_sha256: Hash
    files: dict[str, Hash]

    def __post_init__(self) -> None:
        for name in (self.benchmark, *self.files):
            if not re.fullmatch(r"\w[\w.-]{0,199}", name, re.ASCII):
                raise ValueError(f"{name!r} is not a plain name")


class Manifest(Provenance):
    snapshot: SnapshotFacts
    protocol: Protocol


def check_manifest(content: dict[str, Any], path: Path) -> None:
    found = content.get("format_version")
    if found is None:
        raise InputError(f"{path} has no format_version, so it is not a bundle's.")
    if type(found) is not int or not 1 <= found <= FORMAT_VERSION:
        raise InputError(
            f"{path} has bundle format version {found!r}; this release reads up to version "
            f"{FORMAT_VERSION}. A newer false-progress may read it."
        )
    is_development = content.get("benchmark") == "development" and "snapshot" not in content
    try:
        msgspec.convert(content, Provenance if is_development else Manifest)
    except (msgspec.ValidationError, UnicodeError) as error:
        fault, _, field = str(error).replace("`", "").partition(" - at $.")
        raise InputError(f"{path}: {field or 'it'} is not valid ({fault}).") from error
