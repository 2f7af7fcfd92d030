"""What every reader hands over: scores as the files state them, and the format's conventions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.rules import Weighting
from false_progress.errors import Try
from false_progress.readers.options import Missing

ITEM_FIELDS = ["task", "item", "category", "key"]
ONE_TASK = "all"


@dataclass(frozen=True)
class Part:
    """Scores, with the model and the item of each. The three arrays broadcast together."""

    models: list[str]
    items: pd.DataFrame
    """`ITEM_FIELDS`, as text. The category and the prompt key are empty where unknown."""
    model_of: Ints
    item_of: Ints
    values: Floats
    """On the files' own scale. NaN is an attempt that has no score."""
    stray: str = ""
    """A message about the first value that is out of range."""


@dataclass(frozen=True)
class ReportedScore:
    """A figure in a harness's own summary, beside the same figure computed from its items."""

    source: str
    model: str
    task: str | None
    """A task or a category; `None` for an overall score."""
    reported: float
    computed: float
    tolerance: float = 1e-6
    remark: str = ""
    """Any other way in which the summary and the items disagree."""

    @property
    def agrees(self) -> bool:
        return abs(self.computed - self.reported) <= self.tolerance


@dataclass(frozen=True)
class RawScores:
    parts: list[Part]
    reported: list[ReportedScore] = field(default_factory=list)
    weighting: Weighting | None = None
    """The format's own, if it has one."""
    unscored: Missing | None = None
    """What the harness does about an attempt that has no score."""
    absent: Missing | None = None
    """What it does about an item that a model never attempted."""
    dates: dict[str, str] = field(default_factory=dict)
    others: Callable[[str], list[Try]] = lambda role: []
    """Other ways to find the `model`, the `item`, the `category`, the `score` or its `maximum`."""
