"""What every reader hands over: scores as the files state them, and the format's conventions."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.core.rules import Weighting
from false_progress.errors import Message, Private, Try
from false_progress.readers.options import Missing, ReadOptions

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


@dataclass(frozen=True)
class Scale:
    """The range of item scores, and which end of it is the good one."""

    low: float = 0.0
    high: float = 1.0
    lower_is_better: bool = False

    @classmethod
    def of(cls, options: ReadOptions) -> "Scale":
        low, high = options.score_range or (0.0, 1.0)
        return cls(low, high, options.lower_is_better)

    def excludes(self, values: Floats, slack: float = 1e-6) -> Bools:
        """Which values are out of range. By default, there is room for single precision."""
        room = slack * (self.high - self.low)
        return (values < self.low - room) | (values > self.high + room)

    def stray(self, value: float, place: str) -> Message:
        cause = f" is outside the range {self.low:g} to {self.high:g}."
        return Message(place, ": the score ", Private(f"{value:.10g}"), cause)

    def fractions(self, values: Floats) -> Floats:
        """Map scores so that 0 is the worst and 1 the best."""
        distance = self.high - values if self.lower_is_better else values - self.low
        distance /= self.high - self.low
        return distance
