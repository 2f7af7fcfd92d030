"""Loading and calling a maintainer's adapter."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from false_progress.adapter.profiles import Profiles
from false_progress.adapter.router import Router
from false_progress.adapter.run import AttackResult, run_attack
from false_progress.core.arithmetic import Floats
from false_progress.core.attack.catalog import ATTACKS
from false_progress.errors import InputError
from false_progress.plumbing import values
from false_progress.plumbing.user_code import blamed_on, load_object, source_hash
from false_progress.report.findings import Request


def load_adapter(spec: str, policy: str | None) -> tuple[Any, dict[str, str]]:
    """The adapter that `MODULE:FACTORY` names, and the hash of its source file."""
    name, _, attribute = spec.rpartition(":")
    if not name or not attribute:
        raise InputError(
            f"--adapter takes MODULE:FACTORY, such as my_adapter:Benchmark, not {spec!r}."
        )
    factory = load_object(spec, "adapter")
    with blamed_on(f"Cannot load the adapter {spec}"):
        chooses = policy is not None and "policy" in inspect.signature(factory).parameters
        adapter = factory(policy=policy) if chooses else factory()
    for method in ("profiles", "feedback", "score"):
        if not callable(getattr(adapter, method, None)):
            raise InputError(
                f"{spec} must give an object with profiles(), feedback(router) and "
                f"score(router), but it has no {method}."
            )
    return adapter, source_hash(factory)


def level(profiles: Profiles) -> str:
    if len(profiles.released) == 1 < len(profiles.tasks):
        return "aggregate"
    return "task" if len(profiles.released) == len(profiles.tasks) else "category"


def attack_through(adapter: Any, request: Request, transcript: Path) -> AttackResult:
    def profiles() -> Any:
        given = adapter.profiles()
        if isinstance(given, Profiles) and request.policy and request.policy.level != level(given):
            raise InputError(
                f"it gives {level(given)} feedback, not {request.policy.level}. Leave out "
                "--policy, or "
                "let the factory take a `policy` argument."
            )
        return given

    (attack,) = request.attacks or [ATTACKS["task_linear"]]
    with blamed_on("The adapter failed"):
        return run_attack(
            profiles,
            adapter.feedback,
            request.budget,
            request.seed,
            attack=attack.source or attack.name,  # type: ignore[arg-type]
            transcript=transcript,
        )


def private_scores(adapter: Any, routers: list[Router], transcript: Path) -> Floats:
    """Reused and held-out overall scores: two numbers for each router, and nothing finer."""
    with blamed_on(f"The attack is complete, and {transcript} will replay it, but score() failed"):
        sides = ("reused", "heldout")
        return np.array([values.one_each("Its result", adapter.score(r), sides) for r in routers]).T
