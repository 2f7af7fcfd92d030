"""Measure how fast a leaderboard's feedback leaks its test set.

The names exported here are the public interface; every submodule but `example` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from false_progress.adapter.custom_attack import CustomAttack, PublicBoard
    from false_progress.adapter.profiles import Profiles
    from false_progress.adapter.router import Router
    from false_progress.adapter.run import AttackResult, run_attack
    from false_progress.adapter.transcript import Transcript
    from false_progress.audits.audit import Audit, audit
    from false_progress.board.leaderboard import Leaderboard
    from false_progress.board.season import Season
    from false_progress.core.attack.board import Feedback
    from false_progress.core.attack.tactics import Tactics
    from false_progress.core.custom_policy import CustomPolicy, Submission
    from false_progress.core.defences import Guarded, Ladder, Noise, Rounding, Split, Stair
    from false_progress.core.policies import Plain
    from false_progress.errors import CapReachedError, FalseProgressError, InputError
    from false_progress.report.stress_test import Report, stress_test

__version__ = "0.1.0"

__all__ = [
    "AttackResult",
    "Audit",
    "CapReachedError",
    "CustomAttack",
    "CustomPolicy",
    "FalseProgressError",
    "Feedback",
    "Guarded",
    "InputError",
    "Ladder",
    "Leaderboard",
    "Noise",
    "Plain",
    "Profiles",
    "PublicBoard",
    "Report",
    "Rounding",
    "Router",
    "Season",
    "Split",
    "Stair",
    "Submission",
    "Tactics",
    "Transcript",
    "audit",
    "run_attack",
    "stress_test",
]

# Imported on first use, so that `--help` and the attacker's side load nothing that they don't need.
_HOMES = {
    "adapter.custom_attack": ("CustomAttack", "PublicBoard"),
    "adapter.profiles": ("Profiles",),
    "adapter.router": ("Router",),
    "adapter.run": ("AttackResult", "run_attack"),
    "adapter.transcript": ("Transcript",),
    "core.attack.board": ("Feedback",),
    "core.attack.tactics": ("Tactics",),
    "errors": ("CapReachedError", "FalseProgressError", "InputError"),
    "core.custom_policy": ("CustomPolicy", "Submission"),
    "core.defences": ("Guarded", "Ladder", "Noise", "Rounding", "Split", "Stair"),
    "core.policies": ("Plain",),
    "board.leaderboard": ("Leaderboard",),
    "board.season": ("Season",),
    "audits.audit": ("Audit", "audit"),
    "report.stress_test": ("Report", "stress_test"),
}


def _load(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # Type checkers should still catch a misspelt name.
    __getattr__ = _load
