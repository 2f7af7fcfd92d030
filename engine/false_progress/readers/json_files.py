"""JSON of unknown quality: read as a stream, with typed access to what it holds."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from false_progress import limits
from false_progress.errors import InputError
from false_progress.readers.journal import Journal
from false_progress.readers.names import quoted
from false_progress.readers.sources import check_document_size, detect_encoding, open_text

T = TypeVar("T")

_CHUNK = 2**20
_NEXT = re.compile(r"[^\s,\ufeff\x1a]")  # Commas between records carry no meaning here.


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"one object has the key {quoted(key)} twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def stream(path: Path, journal: Journal, encoding: str | None = None) -> Iterator[tuple[int, Any]]:
    """The values of JSON Lines, or the elements of a JSON array, each with its line."""
    with open_text(path, detect_encoding(path, encoding, journal)) as file:
        yield from _values(file, str(path))
    journal.used.add(path)


def load(path: Path, journal: Journal) -> Any:
    """The one value that a JSON file holds."""
    check_document_size(str(path), path.stat().st_size)
    text = ""
    with open_text(path, detect_encoding(path, None, journal)) as file:
        while more := file.read(max(_CHUNK, len(text))):
            check_document_size(str(path), len(text := text + more))
    value = parse(text.removeprefix("\ufeff"), str(path))
    journal.used.add(path)
    return value


def parse(text: str, source: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise _bad_json(error, source, 1) from error
    _check_nesting(value, source)
    return value


def _values(file: IO[str], source: str) -> Iterator[tuple[int, Any]]:
    text, at, line, line_at, in_array = "", 0, 1, 0, False

    def read_more() -> bool:
        nonlocal text, at, line, line_at
        check_document_size(source, len(text) - at)
        if more := file.read(max(_CHUNK, 3 * (len(text) - at))):
            line += text.count("\n", line_at, at)
            text, at, line_at = text[at:] + more, 0, 0
        return bool(more)

    while True:
        if not (match := _NEXT.search(text, at)):
            at = len(text)
            if read_more():
                continue
            break
        at = match.start()
        line, line_at = line + text.count("\n", line_at, at), at
        if match[0] == ("]" if in_array else "["):
            in_array, at = not in_array, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            if _ran_out(error) and read_more():
                continue
            raise _bad_json(error, source, line, at) from error
        if len(text) - end < 32 and read_more():  # A number may go on in the next chunk.
            continue
        if end - at > 2 * limits.MAX_NESTING:
            _check_nesting(value, source)
        at = end
        yield line, value
    if in_array:
        raise InputError(f"{source}, line {line:,}: the JSON is cut off before its closing ].")


def _ran_out(error: Exception) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(error.doc) - error.pos < 16
    )


def _bad_json(error: Exception, source: str, line: int, start: int = 0) -> InputError:
    if isinstance(error, RecursionError):
        return _too_deep(source)
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"{source}, from line {line:,}: {str(error).partition(':')[0]}.")
    line += error.doc.count("\n", start, error.pos)
    fault = "cut off or damaged" if _ran_out(error) else "damaged"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return InputError(f"{source}, line {line:,}: the JSON is {fault} ({cause}).")


def _too_deep(source: str) -> InputError:
    return InputError(f"{source}: the JSON nests more than {limits.MAX_NESTING} levels deep.")


def _check_nesting(value: Any, source: str) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise _too_deep(source)


def dig(value: Any, *keys: str) -> Any:
    """The value under a path of keys, or `None`."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def get(kind: type[T], value: Any, *keys: str) -> T:
    """The value under a path of keys if it is of this kind, else an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, kind) else kind()


def need_name(source: str, value: Any, *keys: str) -> str:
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
