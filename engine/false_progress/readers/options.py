"""The choices that a user can make about how their results are read."""

import math
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from false_progress.core.arithmetic import Bools, Floats
from false_progress.core.rules import Ranking, Rules, Weighting
from false_progress.errors import InputError, Message, Option, Private, Try
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.values import texts
from false_progress.readers.names import clean

Missing = Literal["drop-items", "drop-models", "zero"]
Repeats = Literal["mean", "last"]

_EXCLUSIVE = (
    ("lower_is_better", "higher_is_better"),
    ("answer_column", "score_column"),
    ("maximum_column", "score_range"),
)


def as_flags(reading: Mapping[str, Any]) -> list[str]:
    """Reading options as the words of a `board init` that reads the same files."""
    words = []
    for name, value in reading.items():
        if value is None or value is False or name in ("heldout_share", "ranking"):
            continue
        if isinstance(value, list | tuple):
            value = tuple(value) if name == "score_range" else list(value)
        words += Option(name, value).words
    return words


@dataclass(frozen=True)
class Scale:
    """The range of item scores, and which end of it is the good one."""

    low: float = 0.0
    high: float = 1.0
    lower_is_better: bool = False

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


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read item scores, as content/formats.md describes. The rest is detected."""

    format: str | None = None
    model_column: str | None = None
    item_column: str | None = None
    task_column: str | None = None
    category_column: str | None = None
    score_column: str | None = None
    prompt_column: str | None = None
    prediction_column: str | None = None
    answer_column: str | None = None
    maximum_column: str | None = None
    date_column: str | None = None
    ignore_columns: Sequence[str] | None = None
    models: Sequence[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    metric: str | None = None
    filter: str | None = None
    item_list: str | os.PathLike[str] | None = None
    models_by_folder: bool = False
    missing: Missing | None = None
    repeats: Repeats | None = None
    score_range: tuple[float, float] | None = None
    clip: bool = False
    lower_is_better: bool = False
    higher_is_better: bool = False
    weighting: Weighting | None = None
    ranking: Ranking | None = None
    precision: int | None = None
    heldout_share: float | None = None

    @classmethod
    def of(cls, caller: str, keywords: Mapping[str, Any]) -> "ReadOptions":
        """The keywords that a public function was given."""
        if unknown := sorted(set(keywords) - set(cls.__dataclass_fields__)):
            raise InputError(f"{caller} has no option {unknown[0]!r}.")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name in ("format", *COLUMN_OPTIONS, "sheet", "encoding", "metric", "filter"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value.strip(", ")):
                raise InputError(f"{name} must be a name, not {value!r}.")
        for name in ("models_by_folder", "clip", "lower_is_better", "higher_is_better"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if not isinstance(self.item_list, str | os.PathLike | None):
            raise InputError(f"item_list must be a file's path, not {self.item_list!r}.")
        for name, kind in (("missing", Missing), ("repeats", Repeats)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), get_args(kind))
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"encoding {self.encoding!r} is not one such as cp1252.") from None
        for pair in _EXCLUSIVE:
            if all(getattr(self, name) for name in pair):
                raise InputError("Give ", Option(pair[0]), " or ", Option(pair[1]), ", not both.")
        for name in ("ignore_columns", "models"):
            value = getattr(self, name)
            if value is not None:
                names = texts(name, [value] if isinstance(value, str) else value)
                object.__setattr__(self, name, names)
        if self.score_range is not None:
            object.__setattr__(self, "score_range", _bounds(self.score_range))
        self.rules("items")

    @property
    def scale(self) -> Scale:
        low, high = self.score_range or (0.0, 1.0)
        return Scale(low, high, self.lower_is_better)

    def listed_models(self, offered: Collection[str]) -> list[str]:
        """The names in `models`, where commas separate names unless one on offer has them."""
        entries = list(map(clean, self.models or ()))
        return [name for one in entries for name in ([one] if one in offered else _split(one))]

    def rules(self, weighting: Weighting) -> Rules:
        """The scoring rules, where `weighting` is the format's own."""
        return Rules(
            weighting=weighting if self.weighting is None else self.weighting,
            ranking="score" if self.ranking is None else self.ranking,
            precision=self.precision,
            score_range=self.score_range,
            lower_is_better=self.lower_is_better,
            heldout_share=Rules.heldout_share if self.heldout_share is None else self.heldout_share,
        )


COLUMN_OPTIONS = [name for name in ReadOptions.__dataclass_fields__ if name.endswith("_column")]


def are_strays(is_outside: Bools) -> bool:
    """Whether so few scores are out of range that the fault is theirs, and not the range's."""
    return bool(is_outside.sum() <= max(1, is_outside.size / 100))


def each(option: str, values: Iterable[object]) -> list[Try]:
    """One try for each value of an option."""
    return [{option: value} for value in dict.fromkeys(values)]


def first_offered(wanted: str, offered: Sequence[str]) -> str | None:
    """The first name of a comma-separated option that is on offer."""
    return next((name for name in [wanted, *_split(wanted)] if name in offered), None)


def _split(names: str) -> list[str]:
    """Split at the commas that are not in brackets."""
    return [name.strip() for name in re.split(r",(?![^()]*\))", names) if name.strip()]


def _bounds(value: object) -> tuple[float, float]:
    if isinstance(value, Sequence) and len(value) == 2 and all(isinstance(v, Real) for v in value):
        low, high = map(float, value)
        if 0 < high - low < math.inf:
            return low, high
    raise InputError(f"score_range must be two finite numbers, the lower first, not {value!r}.")
