"""Loading users' adapters, attacks and policies, and naming them when they fail."""

import importlib
import importlib.util
import inspect
import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from false_progress.errors import FalseProgressError, InputError
from false_progress.plumbing.files import sha256


@contextmanager
def blamed_on(what: str) -> Iterator[None]:
    """Turn a fault in a user's code into one message that says where it arose."""
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = str(error)
        if not isinstance(error, FalseProgressError):
            frame = traceback.extract_tb(error.__traceback__)[-1]
            is_file = Path(frame.filename).is_file()
            place = f" ({frame.filename}, line {frame.lineno})" if is_file else ""
            cause = f"{type(error).__name__}: {error}{place}."
        notes = getattr(error, "__notes__", [])
        raise InputError(" ".join([f"{what}: {cause}", *notes])) from error


def load_object(spec: str, what: str) -> Any:
    """The object that `MODULE:NAME` or `FILE.py:NAME` names."""
    module, _, attribute = spec.rpartition(":")
    with blamed_on(f"Cannot load the {what} {spec}"):
        return getattr(_import(module), attribute)


def instance_of(given: object, what: str) -> object:
    """What a user gave: loaded if it is a name, and made if it is a class."""
    if isinstance(given, str):
        given = load_object(given, what)
    if isinstance(given, type):
        with blamed_on(f"Cannot make the {what} {given.__name__}"):
            return given()
    return given


def _import(name: str) -> ModuleType:
    """A module by its name or its file. Either way it can import the modules beside it."""
    if not name.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(name)
    path = Path(name).resolve()
    spec = importlib.util.spec_from_file_location(f"_user_{len(sys.modules)}", path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(f"there is no file {name}.")
    sys.path.append(str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # A worker could not import it by that name.
    return module


def source_hash(given: object) -> dict[str, str]:
    """The hash of the file that defines a function, a class or an object, if there is one."""
    source = getattr(sys.modules.get(getattr(given, "__module__", "")), "__file__", None)
    return {Path(source).name: sha256(Path(source))} if source and Path(source).is_file() else {}


def name_of(given: object) -> str:
    """Its `name`, or else that of the function or the class."""
    name = getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__)
    if not isinstance(name, str):
        raise InputError(f"The name of {given!r} must be text, not {name!r}.")
    return name


def described(given: object) -> str:
    """The first line of its own docstring."""
    return inspect.cleandoc(given.__doc__ or "").partition("\n")[0]


def state_text(policy: object) -> str:
    """A user's policy's attributes as JSON, if they would come back as they are."""

    def plain(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return {"__array__": value.tolist(), "dtype": value.dtype.name}
        if type(value) is list:
            return [plain(each, place) for each in value]
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {key: plain(each, place or key) for key, each in value.items()}
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, bool | int | float | str | None):
            raise InputError(
                f"Cannot save the attribute {place} of the policy {name_of(policy)}: it may hold "
                f"numbers, text, lists, arrays and dicts by text, not {type(value).__name__}."
            )
        return value

    return json.dumps(plain(getattr(policy, "__dict__", policy), ""))


def _as_array(value: dict[str, Any]) -> Any:
    return np.array(value["__array__"], value["dtype"]) if "__array__" in value else value


def restore_state(policy: object, text: str) -> None:
    vars(policy).update(json.loads(text, object_hook=_as_array))
