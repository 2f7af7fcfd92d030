"""Names from users' files: made safe to print, listed in messages, and told apart."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from false_progress.core.snapshot import prompt_key
from false_progress.errors import Message, Phrase
from false_progress.plumbing.text import printable

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
# An empty message in a chat template, or a word for none.
_PLACEHOLDER = re.compile(
    r"(?i)([\s*:<>|#.\[\]{}-]|system|user|assistant|image|none|null|nan|n/a)*+"
)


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


def key_of(*texts: str) -> str:
    """The prompt key of an item with these texts; empty if they only stand in for a prompt."""
    text = "\n".join(texts)
    return "" if _PLACEHOLDER.fullmatch(text) else prompt_key(text)


def are_ids(names: Sequence[str]) -> bool:
    """Whether names differ mostly in their numbers, as ids do and words do not."""
    stems = {re.sub(r"[0-9a-f]{8}[0-9a-f-]*|\d+", "", name.lower()) for name in names[:2000]}
    return len(stems) <= max(1, len(names[:2000]) / 4) and bool(
        re.search(r"\d", "".join(names[:9]))
    )


def may_be_score(heading: str) -> bool:
    """In a table without a header, the first row of scores is taken for one."""
    return bool(re.fullmatch(r"(?i)[\d\W]*|true|false", heading))


def either(ways: Iterable[Phrase], joint: str = " or ") -> Message:
    """`a or b or c`."""
    parts = [part for way in ways for part in (joint, way)]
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


def common_start(rows: Iterable[Sequence[str]]) -> list[str]:
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*rows, strict=False))
    return [level[0] for level in levels]


def common_path(paths: Iterable[Path]) -> Path:
    return Path(*common_start(absolute(path).parts for path in paths))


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
