"""What a manifest says was run, checked for sense and against the catalogue of snapshots."""

import re
from dataclasses import dataclass
from typing import Any

from false_progress import limits
from false_progress.errors import CheckError, InputError
from false_progress.snapshots.catalog import CATALOG
from false_progress.verify.endpoints import RULES

STUDIES = ("main", "richness", "policy", "variance", "defence")
LEVELS = ("task", "category", "aggregate")

_MAX_RESAMPLES = 10_000
_MAX_BUDGETS = 64
_DEFAULT_RULES = {"heldout_share": 2 / 3}
_RULE_NAMES = {"weighting", "feedback", "ranking", "precision", "heldout_share", "chance"}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    studies: list[str]
    trials: int
    seed: int
    budgets: list[int]
    endpoints: list[str]
    resamples: int
    models: int
    items: int
    tasks: int
    categories: int
    reused_items: int
    weighting: str
    feedback: str
    ranking: str
    precision: int | None
    heldout_share: float
    chance: dict[str, float]

    def width(self, level: str) -> int:
        """How many scores a level of feedback releases."""
        return {"task": self.tasks, "category": self.categories, "aggregate": 1}[level]


def read_protocol(manifest: dict[str, Any]) -> Protocol:
    """From a manifest whose outline `load_bundle` has checked."""
    run, snapshot = manifest["protocol"], manifest["snapshot"]
    for name, digest in (
        ("code_sha256", manifest["code_sha256"]),
        ("snapshot.sha256", snapshot["sha256"]),
        *((f"inputs.{file}", digest) for file, digest in manifest["inputs"].items()),
    ):
        is_hash = isinstance(digest, str) and re.fullmatch("[0-9a-f]{64}", digest)
        _require(bool(is_hash), name, "a SHA-256 hash")
    items = _whole(snapshot, "items", 2, limits.MAX_ITEMS)
    tasks = _whole(snapshot, "tasks", 1, min(items // 2, limits.MAX_TASKS))
    return Protocol(
        studies=_names(run, "studies", STUDIES),
        trials=_whole(run, "trials", 1, limits.MAX_TRIALS),
        seed=_whole(run, "seed", 0, limits.MAX_SEED),
        budgets=_budgets(run["budgets"]),
        endpoints=_names(run, "endpoints", RULES),
        resamples=_whole(run, "resamples", 1, _MAX_RESAMPLES),
        models=_whole(snapshot, "models", 2, limits.MAX_MODELS),
        items=items,
        tasks=tasks,
        categories=_whole(snapshot, "categories", 1, tasks),
        reused_items=_whole(snapshot, "reused_items", tasks, items - tasks),
        **_rules(snapshot["rules"]),
    )


def check_catalogue(manifest: dict[str, Any]) -> None:
    """Require the pinned inputs and the rules of the snapshot that the manifest names."""
    source = CATALOG[manifest["benchmark"]]
    for what, found, expected in (
        ("input", manifest["inputs"], {file.name: file.sha256 for file in source.files}),
        ("rule", manifest["snapshot"]["rules"], {**_DEFAULT_RULES, **source.rules}),
    ):
        for name in sorted({*found, *expected}):
            if found.get(name) != expected.get(name):
                raise CheckError(
                    f"manifest.json gives the {what} {name} as {found.get(name)!r}, but the "
                    f"catalogue has {expected.get(name)!r} for {source.name}."
                )


def _require(holds: bool, name: str, wanted: str) -> None:
    if not holds:
        raise InputError(f"manifest.json: {name} must be {wanted}.")


def _whole(section: dict[str, Any], name: str, low: int, high: int) -> int:
    return limits.whole_number(f"manifest.json: {name}", section[name], low, high)


def _names(section: dict[str, Any], name: str, choices: tuple[str, ...]) -> list[str]:
    names: Any = section.get(name)
    known = isinstance(names, list) and all(each in choices for each in names)
    wanted = f"a list of some of {', '.join(choices)}, each once"
    _require(known and 0 < len(names) == len(set(names)), name, wanted)
    return list(names)


def _budgets(budgets: list[Any]) -> list[int]:
    whole = all(type(budget) is int and budget <= limits.MAX_BUDGET for budget in budgets)
    rising = whole and budgets[:1] == [1] and budgets == sorted(set(budgets))
    wanted = f"2 to {_MAX_BUDGETS} whole numbers that rise from 1 to at most {limits.MAX_BUDGET:,}"
    _require(rising and 2 <= len(budgets) <= _MAX_BUDGETS, "budgets", wanted)
    return budgets


def _rules(rules: dict[str, Any]) -> dict[str, Any]:
    _require(set(rules) == _RULE_NAMES, "rules", f"exactly {', '.join(sorted(_RULE_NAMES))}")
    for name, choices in (
        ("weighting", ("items", "tasks", "categories")),
        ("feedback", LEVELS),
        ("ranking", ("score", "win_rate")),
    ):
        _require(rules[name] in choices, name, f"one of {', '.join(choices)}")
    if rules["precision"] is not None:
        _whole(rules, "precision", 0, 6)
    share = rules["heldout_share"]
    _require(type(share) is float and 0 < share < 1, "heldout_share", "between 0 and 1")
    levels = (type(c) in (int, float) and 0 <= c < 1 for c in rules["chance"].values())
    _require(all(levels), "every chance level", "at least 0 and under 1")
    return rules
