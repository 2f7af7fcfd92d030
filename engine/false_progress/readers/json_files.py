"""JSON of unknown quality, with typed access to what it holds."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from false_progress.errors import InputError
from false_progress.plumbing.documents import unique_keys
from false_progress.readers import sources
from false_progress.readers.journal import Journal

T = TypeVar("T")

_NEXT = re.compile(r"[^\s,\ufeff\x1a]")  # Commas between records carry no meaning here.
_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


def stream(path: Path, journal: Journal) -> Iterator[tuple[int, Any]]:
    """The values of JSON Lines, or the elements of a JSON array, each with its line."""
    with sources.open_text(path, journal) as file:
        top = [file.readline(), file.readline()]
        is_lines = False
        with suppress(ValueError):
            is_lines = bool(top[1]) and isinstance(json.loads(top[0]), dict)
        texts = chain(top, file) if is_lines else ["".join(top) + file.read()]
        for line, text in enumerate(texts, 1):
            yield from _values(text, str(path), line)


def load(path: Path | None, journal: Journal) -> Any:
    """The one value that a JSON file holds; `None` if there is no such file."""
    if path is None or not path.is_file():
        return None
    with sources.open_text(path, journal) as file:
        text = file.read().lstrip("\ufeff")
    sources.check_document_size(str(path), len(text))
    value, end = _decode(text, len(text) - len(text.lstrip()), str(path), 1)
    if text[end:].strip():
        raise InputError(f"{path}: the JSON is damaged; more follows its end.")
    return value


def _values(text: str, source: str, line: int) -> Iterator[tuple[int, Any]]:
    sources.check_document_size(source, len(text))
    start, end, in_array = 0, 0, False
    while match := _NEXT.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        if match[0] == ("]" if in_array else "["):
            in_array, end = not in_array, start + 1
        else:
            value, end = _decode(text, start, source, line)
            yield line, value
    if in_array:
        raise InputError(f"{source}, line {line:,}: the JSON is cut off before its closing ].")


def _decode(text: str, start: int, source: str, line: int) -> tuple[Any, int]:
    """The value that starts on this line, and where it ends."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line += text[start : error.pos].rstrip().count("\n")
        cause = f"cut off or damaged ({error.msg.removesuffix(' at').removesuffix(' starting')})"
        raise InputError(f"{source}, line {line:,}: the JSON is {cause}.") from error
    except ValueError as error:
        raise InputError(f"{source}, from line {line:,}: {str(error)[:120]}.") from error


def dig(value: Any, *keys: str | int) -> Any:
    """The value under a path of keys and positions, or `None`."""
    for key in keys:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def get(kind: type[T], value: Any, *keys: str | int) -> T:
    """The value under a path if it is of this kind, else an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, kind) else kind()


def need_name(source: object, value: Any, *keys: str) -> str:
    """A name or id that must be there."""
    found = dig(value, *keys)
    if isinstance(found, bool) or not isinstance(found, str | int) or not str(found).strip():
        raise InputError(f"{source}: {'.'.join(keys)} is missing, or is not a name or an id.")
    return str(found)


def number(value: Any) -> float | None:
    """A JSON number or truth value as a float; `None` for anything else."""
    if not isinstance(value, int | float):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
