"""Team names. Spellings that a reader could take for one another are one team."""

import re
from collections.abc import Iterable

from disarm import canonicalize

from false_progress.errors import InputError
from false_progress.readers.names import clean

# Spaces and punctuation count only between digits, so that `lab 1.1` is not `lab 11`.
_SEPARATORS = re.compile(r"(?<!\d)[\W_]|[\W_](?!\d)")
_SUFFIXES = re.compile(r"(?<=\w)[+#]+(?![\w+#])")  # As in `C++` and `C#`


def _forms(name: str) -> set[str]:
    """As it sounds, in any letter case, and as it looks, where `l` passes for `I`."""
    plain = canonicalize(name)
    letters = _SEPARATORS.sub("", plain) or plain
    return {letters.casefold(), letters.replace("l", "I")}


def spelling(team: str, known: Iterable[str]) -> str:
    """The first of the `known` teams that this name stands for; or else itself, tidied."""
    forms, suffixes = _forms(team), _SUFFIXES.findall(canonicalize(team))
    for name in known:
        if forms & _forms(name) and suffixes == _SUFFIXES.findall(canonicalize(name)):
            return name
    return clean(team)


def require_own_name(team: str) -> None:
    if _forms(team) & {"", *_forms("existing model"), *_forms("existing models")}:
        raise InputError(f"A team cannot be called {team!r}. Give it a name of its own.")
