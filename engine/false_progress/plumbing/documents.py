"""Versioned JSON documents: saved routers, transcripts, leaderboard state and exported rules."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from false_progress.errors import InputError

PathLike = str | os.PathLike[str]

VERSIONS = {"router": 1, "transcript": 2, "leaderboard": 3, "season export": 1}
"""What this release writes. It reads every earlier version too."""
_MAX_BYTES = 2**30
_FAULTS = (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError)


def dumps(kind: str, content: dict[str, Any]) -> str:
    """One line of JSON that names its kind and format version."""
    header = {"format": f"false-progress {kind}", "format_version": VERSIONS[kind]}
    return json.dumps(header | content, allow_nan=False, default=np.generic.item) + "\n"


def kind_of(path: Path) -> str | None:
    """What a file of ours says that it is, in its first words."""
    try:
        with path.open("rb") as file:
            found = re.match(rb'\s*\{\s*"format":\s*"false-progress ([a-z ]+)"', file.read(200))
    except OSError:
        return None
    return found[1].decode() if found else None


def read(path: PathLike) -> bytes:
    try:
        if Path(path).stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over the limit of {_MAX_BYTES:,} bytes.")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def parsing(kind: str, text: str | bytes, source: object) -> Iterator[dict[str, Any]]:
    """Yield a document's content. Whatever is wrong with it becomes one clear error."""
    try:
        content = json.loads(text)
        if not isinstance(content, dict) or content.get("format") != f"false-progress {kind}":
            raise ValueError("it does not say that it is one")
        version = content.get("format_version")
        if type(version) is not int or not 1 <= version <= VERSIONS[kind]:
            raise ValueError(
                f"it has format version {version!r}, and this release reads up to {VERSIONS[kind]}"
            )
        yield content
    except KeyError as error:
        raise InputError(f"Cannot read {source} as a {kind}: {error} is missing.") from error
    except _FAULTS as error:
        raise InputError(f"Cannot read {source} as a {kind}: {str(error).rstrip('.')}.") from error


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Of a repeated key, `json` would silently keep the last value."""
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"one object has the key {key!r:.80} twice")
    return record


def plain_json(value: Any) -> Any:
    """Tables' cells and findings as JSON holds them: to ten decimals, and NaN as `None`."""
    if isinstance(value, dict):
        return {key: plain_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(inner) for inner in value]
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return round(value, 10) + 0.0 if math.isfinite(value) else None
    return value
