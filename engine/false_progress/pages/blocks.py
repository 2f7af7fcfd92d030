"""The parts of a report or an audit. Every string in them is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Union

if TYPE_CHECKING:  # Slow to import
    from false_progress.pages.figure import Figure

_PHONE_LETTERS = 44
_MOST_STACKED = 30  # Rows. A longer table is easier to scroll sideways.


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["title", "byline", "heading", "subheading", "paragraph", "code"] = "paragraph"


@dataclass(frozen=True)
class Callout:
    lead: str
    paragraphs: Sequence[str]
    facts: Mapping[str, str] = field(default_factory=dict)
    """Short answers, by subject."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The first cell of each names its row."""
    numeric: bool = False
    folded: bool = False
    """Whether it opens on a click."""

    @property
    def stacks(self) -> bool:
        """Whether a phone shows it as a list of rows, since its columns would not fit."""
        if len(self.header) < 3 or len(self.rows) > _MOST_STACKED:
            return False
        columns = list(zip(self.header, *self.rows, strict=True))
        longest = [max(map(len, " ".join(column).split()), default=0) for column in columns]
        prose = any(len(cell) > _PHONE_LETTERS for row in self.rows for cell in row[1:])
        return prose or sum(longest) + 2 * len(columns) > _PHONE_LETTERS


Block = Union[Text, Callout, Bullets, Table, "Figure"]
