"""What a board file holds of a season, beside the board's state."""

from typing import Any

from msgspec import Struct

from false_progress.board.state import Progress, Setup


class Source(Struct, frozen=True):
    """How a set's first scores were read. Submissions are read in the same way."""

    format: str
    options: dict[str, Any]
    has_others: bool = False
    """Whether files may hold items that the board left out."""
    scored_by: tuple[str, ...] = ()
    """The columns and metrics that were chosen, so that no entry's own scores choose again."""


class Terms(Struct, frozen=True):
    """What is fixed when a season starts."""

    setup: Setup
    title: str
    max_per_team: int | None
    sources: tuple[Source, ...]
    """Of the open items, and of any fresh ones."""
    season: int = 1
    joined: tuple[int, ...] = ()
    """After the first season: for each open item, the season that it was fresh in, or 0."""
    description: str | None = None
    memory: str | None = None
    """With `description`, of a user's own policy: its attributes before any entry."""


class Entry(Struct):
    number: int
    name: str
    team: str | None = None
    season: int = 0
    """That of its submission; 0 for an existing model."""
    date: str | None = None
    url: str | None = None
    contends: bool = True
    """False if it was carried into this season with no scores on the fresh items."""
    overall: float | None = None
    scores: dict[str, float] | None = None
    """With `overall`, as released now. A replay may change them."""
    answer: dict[str, Any] | None = None
    """What its submission was told at the time."""


class Ledger(Struct):
    """All that a submission reads and changes, so that it need read no other entry."""

    progress: Progress
    numbers: list[int]
    """Of the entries that stand."""
    last: int
    """The highest number so far."""
    teams: dict[str, int]
    """The submissions that each has used this season."""
    ids: dict[str, int] = {}
    """The number of the entry that each of this season's submissions became."""
    marked: dict[str, list[int]] = {}
    """The entries that each team has marked as final, in turn."""
    void: list[int] = []
    """Columns of a row."""
    log: list[dict[str, Any]] = []
    closed: bool = False
