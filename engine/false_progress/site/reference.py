"""The public names, with their signatures and docstrings, for the reference page."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import docstring_parser

import false_progress
from false_progress.core.step import Policy

_HANDED_OUT = ("Audit", "PublicBoard", "Report", "Router", "Transcript")
"""Classes that a user gets, and does not make."""


@dataclass(frozen=True)
class Name:
    name: str
    """Dotted, for a method or a property."""
    call: str
    """Its arguments in brackets, with their defaults. Empty if a user does not call it."""
    doc: docstring_parser.Docstring


def public_names() -> Iterator[Name]:
    """In alphabetical order, each class followed by its members."""
    for name in sorted(dir(false_progress), key=str.lower):
        value = getattr(false_progress, name)
        yield _described(name, value)
        if not inspect.isclass(value) or issubclass(value, Policy):  # Its methods are the engine's.
            continue
        ours = [base for base in value.__mro__ if base.__module__.startswith("false_progress")]
        for member in dict.fromkeys(member for base in ours for member in vars(base)):
            found = getattr(value, member, None)
            shown = inspect.isroutine(found) or isinstance(found, property | cached_property)
            if shown and (member == "__call__" or not member.startswith("_")):
                yield _described(f"{name}.{member}", found)


def _described(name: str, value: Any) -> Name:
    text = inspect.getdoc(value) or ""
    return Name(name, _call(value), docstring_parser.parse(text, docstring_parser.Style.NUMPYDOC))


def _call(value: Any) -> str:
    if not callable(value):
        return ""
    if inspect.isclass(value) and (
        issubclass(value, Exception) or Protocol in value.__bases__ or value.__name__ in _HANDED_OUT
    ):
        return ""
    arguments = [
        argument.replace(annotation=argument.empty)
        for argument in inspect.signature(value).parameters.values()
        if argument.name != "self"
    ]
    return str(inspect.Signature(arguments))
