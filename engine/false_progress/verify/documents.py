"""Check the outline of a JSON document, and compare its parts with what they should be."""

from typing import Any

from false_progress.errors import CheckError
from false_progress.verify.plain import TOLERANCE

_LARGEST = 1e9


def require_outline(place: str, value: Any, outline: Any) -> None:
    """An outline is a type, a dict of outlines, or a list of outlines that gives the length."""
    if isinstance(outline, dict | list):
        for key, part in _parts(place, value, outline):
            require_outline(f"{place}/{key}", value[key], part)
    elif outline is float:
        if type(value) not in (int, float) or not abs(value) < _LARGEST:
            raise CheckError(f"{place} should be a number of ordinary size.")
    elif type(value) is not outline:
        raise CheckError(f"{place} should be of type {outline.__name__}.")


def compare(place: str, found: Any, expected: Any, basis: str) -> None:
    """For parts whose outline has been checked."""
    if isinstance(expected, dict | list):
        for key, part in _parts(place, found, expected):
            compare(f"{place}/{key}", found[key], part, basis)
    elif abs(found - expected) > TOLERANCE if isinstance(expected, float) else found != expected:
        raise CheckError(f"{place} is {found!r}, but should be {expected!r}, going by {basis}.")


def _parts(place: str, value: Any, model: dict[str, Any] | list[Any]) -> list[tuple[Any, Any]]:
    if isinstance(model, list):
        if not isinstance(value, list) or len(value) != len(model):
            raise CheckError(f"{place} should be a list of {len(model)} entries.")
        return list(enumerate(model))
    if not isinstance(value, dict):
        raise CheckError(f"{place} should be an object.")
    if odd := sorted(value.keys() ^ model.keys()):
        raise CheckError(f"{place} {'lacks' if odd[0] in model else 'should not have'} {odd[0]!r}.")
    return list(model.items())
