"""A leaderboard's scoring rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, get_args

from false_progress.errors import InputError
from false_progress.limits import whole_number

Weighting = Literal["items", "tasks", "categories"]
Level = Literal["task", "category", "aggregate"]
Ranking = Literal["score", "win_rate"]


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How item scores become a leaderboard."""

    weighting: Weighting = "items"
    """What counts equally in the overall score."""
    feedback: Level = "task"
    """The released profile: a score per task, a score per category, or the overall alone."""
    ranking: Ranking = "score"
    """By overall score, or by mean win rate over the released scores."""
    precision: int | None = None
    """Decimals of a released score in percentage points; `None` is full precision."""
    heldout_share: float = 2 / 3
    """The share of each task that a trial holds out."""
    chance: Mapping[str, float] = field(default_factory=dict)
    """Chance levels by task; such a task scores `max(mean - c, 0) / (1 - c)`."""

    def __post_init__(self) -> None:
        check_choice("weighting", self.weighting, get_args(Weighting))
        check_choice("feedback", self.feedback, get_args(Level))
        check_choice("ranking", self.ranking, get_args(Ranking))
        if self.precision is not None:
            whole_number("precision", self.precision, 0, 6)
        if not (isinstance(self.heldout_share, Real) and 0 < self.heldout_share < 1):
            raise InputError(
                f"The held-out share must lie strictly between 0 and 1, not {self.heldout_share!r}."
            )
        for task, level in self.chance.items():
            if not (isinstance(level, Real) and 0 <= level < 1):
                raise InputError(f"The chance level of {task!r} must be in [0, 1), not {level!r}.")

    @property
    def step_pp(self) -> float | None:
        """The step to which released scores are rounded, if any."""
        return None if self.precision is None else 10.0**-self.precision
