"""One option, two spellings: a flag of the command line, and a keyword in Python."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from typing import Any

import click

from false_progress.errors import InputError
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.options import flag


def read_options(caller: Callable[..., object], reading: Mapping[str, Any]) -> ReadOptions:
    if unknown := sorted(set(reading) - set(ReadOptions.__dataclass_fields__)):
        raise InputError(f"{caller.__name__} has no option {unknown[0]!r}.")
    return ReadOptions(**reading)


def as_flags(reading: Mapping[str, Any]) -> list[str]:
    """Reading options as the words of a `board init` that reads the same files."""
    words: list[str] = []
    for name, value in reading.items():
        if value is None or value is False or name in ("heldout_share", "ranking"):
            continue
        values = (
            list(value) if isinstance(value, list | tuple) else [] if value is True else [value]
        )
        for use in (
            [[each] for each in values] if name in ("ignore_columns", "models") else [values]
        ):
            words += [flag(name), *map(str, use)]
    return words


def _with_keywords(message: str, caller: Callable[..., object]) -> str:
    """`--missing zero` becomes `missing="zero"`, and so on, unless a command is running."""
    context = click.get_current_context(silent=True)
    if context and context.find_root().info_name == "false-progress":
        return message
    parameters: Mapping[str, Any] = signature(caller).parameters
    defaults = {n: p.default for n, p in {**ReadOptions.__dataclass_fields__, **parameters}.items()}
    keywords = {flag(name): name for name in defaults}

    def reword(match: re.Match[str]) -> str:
        name, pair, word = keywords.get(match[1]), match[2], match[3]
        if name is None:
            return match[0]
        if isinstance(defaults[name], bool):
            return f"{name}=True{match[0].removeprefix(match[1])}"
        if pair:
            return f"{name}=({', '.join(pair.split())})"
        return f'{name}="{word}"' if word else f"{name}="

    values = (
        r"zero|drop-items|drop-models|items|tasks|categories|win_rate|none|dmy|mdy|ymd|[A-Z]{3,}"
    )
    number = r"(?:-?[\d.]*\d|LOW|HIGH)"
    return re.sub(
        rf"(?<![\w-])(--[a-z-]*[a-z])(?: ({number} {number})| ({values})\b)?", reword, message
    )


@contextmanager
def naming_keywords(caller: Callable[..., object]) -> Iterator[None]:
    """Messages are written for the command line. From Python, they name the caller's keywords."""
    try:
        yield
    except InputError as error:
        error.args = (_with_keywords(str(error), caller),)
        raise


def warn_about(reading: Reading, caller: Callable[..., object]) -> Reading:
    """Raise its doubts and warnings as Python warnings, at the line that called `caller`."""
    for warning in (*reading.doubts, *reading.warnings):
        warnings.warn(_with_keywords(warning, caller), stacklevel=3)
    return reading
