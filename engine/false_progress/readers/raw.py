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
class RawScores:
    parts: list[Part]
    weighting: Weighting | None = None
    """The format's own, if it has one."""
    unscored: Missing | None = None
    """What the harness does about an attempt that has no score."""
    absent: Missing | None = None
    """What it does about an item that a model never attempted."""
    dates: dict[str, str] = field(default_factory=dict)
    others: Callable[[str], list[Try]] = lambda role: []
    """Other ways to find the `model`, the `item`, the `category`, the `score` or its `maximum`."""
