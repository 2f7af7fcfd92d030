"""The parts of a report, an audit or a board's page. Every string in them is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Union

if TYPE_CHECKING:  # Slow to import
    from false_progress.pages.figure import Figure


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


Block = Union[Text, Callout, Bullets, Table, "Figure"]
