"""Names from users' files: made safe to print, listed in messages, and told apart."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from false_progress.core.snapshot import prompt_key
from false_progress.errors import Message, Phrase
from false_progress.plumbing.text import printable

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
# An empty message in a chat template, or a word for none.
_PLACEHOLDER = re.compile(
    r"(?i)([\s*:<>|#.\[\]{}-]|system|user|assistant|image|redacted|none|null|nan|n/a)*+"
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
    has_numbers = bool(re.search(r"\d", "".join(names[:9])))
    return has_numbers and len(stems) <= max(1, len(names[:2000]) / 4)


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


def folder_names(paths: Iterable[Path]) -> dict[Path, str]:
    """For each file, the topmost folder that the files do not all share, else its own folder."""
    folders = {path: absolute(path).parent for path in paths}
    shared = len(Path(os.path.commonpath(list(folders.values()) or [Path()])).parts)
    return {path: (own.parts[shared:] or own.parts[-1:])[0] for path, own in folders.items()}
