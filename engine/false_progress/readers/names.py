"""Names from users' files: made safe to print, listed in messages, and told apart."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from false_progress.errors import Message, Phrase
from false_progress.plumbing.text import printable

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")


def clean(name: str) -> str:
    """A name as it looks: with single plain spaces, in NFC, and printable."""
    if name.isascii() and name.isprintable() and "  " not in name:
        return name.strip()
    return printable(unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", name).split())))


def quoted(value: object) -> str:
    """A value for a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= 100 else f"{text[:97]}..."


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(map(quoted, names[:most])) or "none") + more


def either(ways: Iterable[Phrase]) -> Message:
    """`a or b or c`."""
    parts = [part for way in ways for part in (" or ", way)]
    return Message(*parts[1:])


def lookalikes(names: Iterable[str]) -> list[list[str]]:
    """The groups of distinct names that differ only by case."""
    groups = defaultdict(set)
    for name in names:
        groups[name.casefold()].add(name)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def absolute(path: Path) -> Path:
    """A path from the root, without `..`, whose links keep the names that the user gave them."""
    return Path(os.path.normpath(path.absolute()))


def common_path(paths: Iterable[Path]) -> Path:
    levels = zip(*(absolute(path).parts for path in paths), strict=False)
    return Path(*(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)))


def folder_names(paths: Iterable[Path]) -> dict[Path, str]:
    """For each file, the topmost folder that the files do not all share, else its own folder."""
    folders = {path: absolute(path).parent for path in paths}
    shared = len(common_path(folders.values()).parts)
    return {
        path: (folder.parts[shared:] or folder.parts[-1:])[0] for path, folder in folders.items()
    }


def tell_apart(
    names: Sequence[str], scopes: Sequence[str], settings: Sequence[Mapping[str, object]]
) -> list[str]:
    """Add to each run's name the settings in which runs of one name and one scope differ."""
    groups = defaultdict(list)
    for name, scope, chosen in zip(names, scopes, settings, strict=True):
        groups[name, scope].append(chosen)
    differing: dict[str, set[str]] = defaultdict(set)
    for (name, _), group in groups.items():
        keys = {key for chosen in group for key in chosen}
        differing[name] |= {
            key for key in keys if any(other.get(key) != group[0].get(key) for other in group)
        }
    return [
        _with_settings(name, {key: chosen.get(key) for key in sorted(differing[name])})
        for name, chosen in zip(names, settings, strict=True)
    ]


def _with_settings(name: str, settings: Mapping[str, object]) -> str:
    def brief(value: object) -> str:
        text = printable(str(value))  # A long value may be a prompt, which no report may show.
        short = len(text) <= 60 and text.count(" ") < 3
        return text if short else hashlib.sha256(text.encode()).hexdigest()[:8]

    shown = [f"{key}={brief(value)}" for key, value in settings.items() if value is not None]
    return f"{name} ({', '.join(shown)})" if shown else name
