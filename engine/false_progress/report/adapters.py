"""Loading and calling a maintainer's adapter."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from false_progress.adapter import values
from false_progress.adapter.profiles import Profiles
from false_progress.adapter.router import Router
from false_progress.adapter.run import AttackResult, run_attack
from false_progress.arithmetic import Floats
from false_progress.errors import FalseProgressError, InputError
from false_progress.files import sha256
from false_progress.report.request import Request


@contextmanager
def _their_code(what: str) -> Iterator[None]:
    """Turn a fault in the adapter into one message that says where it arose."""
    try:
        yield
    except FalseProgressError as error:
        raise InputError(
            " ".join([f"{what}: {error}", *getattr(error, "__notes__", [])])
        ) from error
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f" ({frame.filename}, line {frame.lineno})" * Path(frame.filename).is_file()
        cause = f"{type(error).__name__}: {error}{place}."
        raise InputError(
            " ".join([f"{what}: {cause}", *getattr(error, "__notes__", [])])
        ) from error


def _import(name: str) -> ModuleType:
    """A module by its name or its file. Either way it can import the modules beside it."""
    if not name.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(name)
    path = Path(name).resolve()
    spec = importlib.util.spec_from_file_location("_false_progress_adapter", path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(f"there is no file {name}.")
    sys.path.append(str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_adapter(spec: str, policy: str | None) -> tuple[Any, dict[str, str]]:
    """The adapter that `MODULE:FACTORY` names, and the hash of its source file."""
    name, _, attribute = spec.rpartition(":")
    if not name or not attribute:
        raise InputError(
            f"--adapter takes MODULE:FACTORY, such as my_adapter:Benchmark, not {spec!r}."
        )
    with _their_code(f"Cannot load the adapter {spec}"):
        module = _import(name)
        factory = getattr(module, attribute)
        chooses = policy is not None and "policy" in inspect.signature(factory).parameters
        adapter = factory(policy=policy) if chooses else factory()
    for method in ("profiles", "feedback", "score"):
        if not callable(getattr(adapter, method, None)):
            raise InputError(
                f"{spec} must give an object with profiles(), feedback(router) and "
                f"score(router), but it has no {method}."
            )
    source = getattr(module, "__file__", None)
    return adapter, {Path(source).name: sha256(Path(source))} if source else {}


def level(profiles: Profiles) -> str:
    if len(profiles.released) == 1 < len(profiles.tasks):
        return "aggregate"
    return "task" if len(profiles.released) == len(profiles.tasks) else "category"


def attack_through(adapter: Any, request: Request, attack: str, transcript: Path) -> AttackResult:
    def profiles() -> Any:
        given = adapter.profiles()
        if isinstance(given, Profiles) and request.policy not in (None, level(given)):
            raise InputError(
                f"it gives {level(given)} feedback, not {request.policy}. Leave out --policy, or "
                "let the factory take a `policy` argument."
            )
        return given

    with _their_code("The adapter failed"):
        return run_attack(
            profiles,
            adapter.feedback,
            request.budget,
            request.seed,
            attack=attack,
            transcript=transcript,
        )


def private_scores(adapter: Any, routers: list[Router], transcript: Path) -> Floats:
    """Reused and held-out overall scores: two numbers for each router, and nothing finer."""
    with _their_code(
        f"The attack is complete, and {transcript} will replay it, but score() failed"
    ):
        sides = ("reused", "heldout")
        return np.array([values.one_each("Its result", adapter.score(r), sides) for r in routers]).T
