"""What a bundle's manifest holds, and the range of each value."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from false_progress.errors import InputError
from false_progress.plumbing import limits

Hash = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
Count = Annotated[int, Meta(ge=1, le=limits.MAX_ITEMS)]
Budget = Annotated[int, Meta(ge=1, le=limits.MAX_BUDGET)]
Names = Annotated[list[str], Meta(min_length=1)]

_FIRST_ATTACKS = ("best_per_task", "best_of_k", "task_linear", "hill_climb", "downgrade")


class ScoringRules(Struct, forbid_unknown_fields=True):
    weighting: Literal["items", "tasks", "categories"]
    feedback: Literal["task", "category", "aggregate"]
    ranking: Literal["score", "win_rate"]
    precision: Annotated[int, Meta(ge=0, le=6)] | None
    heldout_share: Annotated[float, Meta(gt=0, lt=1)]
    chance: dict[str, Annotated[float, Meta(ge=0, lt=1)]]
    score_range: tuple[float, float] | None = None
    lower_is_better: bool = False
    pooled: dict[str, str] = {}


class SnapshotFacts(Struct):
    models: Annotated[int, Meta(ge=2, le=limits.MAX_MODELS)]
    items: Count
    tasks: Annotated[int, Meta(ge=1, le=limits.MAX_TASKS)]
    categories: Count
    reused_items: Count
    rules: ScoringRules
    sha256: Hash

    def __post_init__(self) -> None:
        if not self.categories <= self.tasks <= self.reused_items <= self.items - self.tasks:
            raise ValueError("the counts of categories, tasks and items do not fit each other")


class Protocol(Struct):
    studies: Names
    trials: Annotated[int, Meta(ge=1, le=limits.MAX_TRIALS)]
    seed: Annotated[int, Meta(ge=0, le=limits.MAX_SEED)]
    budgets: Annotated[list[Budget], Meta(min_length=2, max_length=64)]
    endpoints: Annotated[
        list[Literal["top5", "frontier", "non_leading", "ranked5"]], Meta(min_length=1)
    ]
    resamples: Annotated[int, Meta(ge=1, le=10_000)]
    attacks: Names = msgspec.field(default_factory=lambda: list(_FIRST_ATTACKS))
    """Format 1 does not list them."""

    def __post_init__(self) -> None:
        if self.budgets[0] != 1 or self.budgets != sorted(set(self.budgets)):
            raise ValueError("budgets must rise from 1")
        if any(
            len(set(names)) < len(names) for names in (self.studies, self.endpoints, self.attacks)
        ):
            raise ValueError("a study, an endpoint rule or an attack is listed twice")


class Provenance(Struct):
    """All that the manifest of the development runs has, since they are of no snapshot."""

    format_version: int
    benchmark: str
    versions: dict[str, Any]
    inputs: dict[str, Hash]
    code_sha256: Hash
    files: dict[str, Hash]


class Manifest(Provenance):
    snapshot: SnapshotFacts
    protocol: Protocol

    def __post_init__(self) -> None:
        if "summary.csv" not in self.files:
            raise ValueError("files does not list summary.csv")


def is_development(content: dict[str, Any]) -> bool:
    return content.get("benchmark") == "development" and "snapshot" not in content


def check_manifest(content: dict[str, Any], source: object) -> None:
    try:
        msgspec.convert(content, Provenance if is_development(content) else Manifest)
    except (msgspec.ValidationError, UnicodeError) as error:
        fault, _, field = str(error).replace("`", "").partition(" - at $.")
        raise InputError(f"{source}: {field or 'it'} is not valid ({fault}).") from error
