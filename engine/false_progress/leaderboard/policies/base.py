"""What every feedback policy has, and the unrestricted one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, get_args

from false_progress.arithmetic import Floats
from false_progress.attack.tactics import Knowledge
from false_progress.errors import InputError
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.rules import Level, check_choice
from false_progress.leaderboard.scoring import Grouping, Layout


class Policy:
    """A rule for what a leaderboard releases. It never knows who submits.

    A policy holds settings only; a `Leaderboard` applies it and keeps the state.
    """

    level: Level
    _halved: ClassVar[bool] = False
    """Whether the profile and the rank come from different halves of the items."""

    @property
    def name(self) -> str:
        """Its name in tables, such as `ladder:2`."""
        raise NotImplementedError

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge()

    def _grouping(self, layout: Layout) -> Grouping:
        return layout.groupings[self.level]

    def _overall_step_pp(self, layout: Layout) -> float | None:
        """The step to which the overall score is rounded, once, after any blur."""
        return layout.rules.step_pp

    def _profile_step_pp(self, layout: Layout) -> float | None:
        return self._overall_step_pp(layout)

    def _blur(self, scores: Floats, noise: Callable[[], Floats]) -> Floats:
        """The scores as released. `noise` gives standard normal draws of their shape."""
        return scores

    def _margins(self, entries: Entries, leader: Floats) -> Floats:
        """Under a gated policy, how far each entry must beat a leader with these item scores."""
        raise NotImplementedError


def check_level(level: Level) -> None:
    check_choice("level", level, get_args(Level))


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def named(kind: str, setting: float, level: Level = "task") -> str:
    return f"{kind}:{setting:g}" + ("" if level == "task" else f":{level}")


@dataclass(frozen=True)
class Plain(Policy):
    """Release the scores at one level (`task`, `category` or `aggregate`) for every entry."""

    level: Level = "task"

    def __post_init__(self) -> None:
        check_level(self.level)

    @property
    def name(self) -> str:
        return self.level
