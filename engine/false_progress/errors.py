"""The failures and warnings that users are meant to read.

A message is a row of parts, given as to `print`: text, which is never parsed or rewritten, options
and private values. It is worded where it is shown.

    raise InputError(f"{path}: the score ", Private(85), " is too high. See ", Option("metric"))
"""

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from false_progress.plumbing.text import printable

_FLAGS = {
    "ignore_columns": "--ignore-column",
    "policies": "--candidate",
    "attacks": "--attack",
    "previous": "--from",
}


@dataclass(frozen=True)
class Option:
    """An option, by its keyword. A tuple is one value of several words; a list repeats the flag."""

    name: str
    value: object = None

    @property
    def words(self) -> list[str]:
        """As the arguments of a command."""
        flag = _FLAGS.get(self.name, "--" + self.name.replace("_", "-"))
        if self.value is None or self.value is True:
            return [flag]
        if isinstance(self.value, list):
            return [word for each in self.value for word in (flag, str(each))]
        values = self.value if isinstance(self.value, tuple) else [self.value]
        return [flag, *map(str, values)]

    @property
    def flag(self) -> str:
        """As typed in a shell: `--missing zero`."""
        return shlex.join(self.words)

    @property
    def keyword(self) -> str:
        """As typed in Python: `missing="zero"`."""
        if isinstance(self.value, str | list):
            return f"{self.name}={json.dumps(self.value, ensure_ascii=False)}"
        return f"{self.name}={'' if self.value is None else self.value}"


@dataclass(frozen=True)
class Private:
    """A score, or anything else from a cell, which a live board must not show."""

    value: object
    instead: str = "(withheld)"


@dataclass(frozen=True)
class Retry:
    """The same command or call again, with these options added."""

    options: tuple[Option, ...]


Phrase = str | Option | Private | Retry
Try = dict[str, Any]
"""Reading options, by keyword, that may settle a question."""


class Message(str):
    """Text that keeps its parts. As a plain string it names flags, as commands and pages do."""

    parts: tuple[Phrase, ...]

    def __new__(cls, *parts: Phrase) -> Self:
        flat: list[Phrase] = []
        for part in parts:
            flat += part.parts if isinstance(part, Message) else [part]
        message = super().__new__(cls, "".join(map(_worded, flat)))
        message.parts = tuple(flat)
        return message

    def for_python(self) -> str:
        """With keywords in place of flags."""
        return "".join(_worded(part, as_keywords=True) for part in self.parts)

    def for_command(self, command: Sequence[str]) -> str:
        """With the command that was typed before the flags of each retry."""
        end = command.index("--") if "--" in command else len(command)

        def again(retry: Retry) -> str:
            added = [word for option in retry.options for word in option.words]
            return printable(shlex.join([*command[:end], *added, *command[end:]]))

        return Message(*(again(p) if isinstance(p, Retry) else p for p in self.parts))

    def public(self) -> "Message":
        """Without its private values."""
        return Message(*(p.instead if isinstance(p, Private) else p for p in self.parts))

    def printable(self) -> "Message":
        """With the control codes in its text spelled out."""
        return Message(*(printable(p) if isinstance(p, str) else p for p in self.parts))


def _worded(part: Phrase, *, as_keywords: bool = False) -> str:
    if isinstance(part, Retry):
        separator = ", " if as_keywords else " "
        return separator.join(_worded(each, as_keywords=as_keywords) for each in part.options)
    if isinstance(part, Option):
        return printable(part.keyword if as_keywords else part.flag)
    text = part.value if isinstance(part, Private) else part
    return text.for_python() if as_keywords and isinstance(text, Message) else str(text)


class FalseProgressError(Exception):
    """An expected failure, whose message names its cause.

    Parameters
    ----------
    *parts
        The text of the message, and the options and private values that it names.

    Attributes
    ----------
    message : str
        The message as the command line shows it. `str(error)` names keywords in place of flags.
    """

    exit_code = 2

    def __init__(self, *parts: Phrase) -> None:
        self.message = Message(*parts)
        super().__init__(self.message.for_python())


class InputError(FalseProgressError, ValueError):
    """Bad input or usage."""


class ChoiceError(InputError):
    """Input that other options may read. `tries` are offered only if they turn out to work."""

    def __init__(self, *parts: Phrase, tries: Iterable[Try] = ()) -> None:
        super().__init__(*parts)
        self.tries = list(tries)


class NoScoresError(ChoiceError):
    """A sound file that shows no item scores, as the settings and notes beside results do."""


class CheckError(FalseProgressError):
    """A check ran and failed: a hash, a recomputed figure, a link or a tolerance."""

    exit_code = 1


class CapReachedError(CheckError):
    """A season takes no more submissions: a cap is reached, or it is closed."""


class InputWarning(UserWarning):
    """A warning that is worded like an error: `warnings.warn(InputWarning(*parts))`."""

    def __init__(self, *parts: Phrase) -> None:
        self.message = Message(*parts)
        super().__init__(self.message.for_python())
