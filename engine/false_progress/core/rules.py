"""A benchmark's rules, and its tasks and categories under them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, get_args

import numpy as np

from false_progress.core.arithmetic import Ints
from false_progress.core.attack.board import Grouping
from false_progress.errors import InputError
from false_progress.plumbing.limits import check_choice, whole_number

Weighting = Literal["items", "tasks", "categories"]
Level = Literal["task", "category", "aggregate"]
Ranking = Literal["score", "win_rate"]
LEVELS: tuple[Level, ...] = get_args(Level)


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
    score_range: tuple[float, float] | None = None
    """The ends of the scale that files give scores on, if they are not fractions."""
    lower_is_better: bool = False
    """Whether the low end of that scale counts as 100%."""
    pooled: Mapping[str, str] = field(default_factory=dict)
    """For each task that was too small to stand alone, the task that its items count in."""

    def __post_init__(self) -> None:
        check_choice("weighting", self.weighting, get_args(Weighting))
        check_choice("feedback", self.feedback, LEVELS)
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


class Layout:
    """A benchmark's tasks and categories, in lexical order, with its rules."""

    def __init__(self, tasks: Sequence[str], categories: Sequence[str], rules: Rules) -> None:
        """`tasks` and `categories` hold one label for each item."""
        category_of: dict[str, str] = {}
        for task, category in sorted(set(zip(tasks, categories, strict=True))):
            if category_of.setdefault(task, category) != category:
                raise InputError(
                    f"Task {task!r} is in two categories, {category_of[task]!r} and {category!r}."
                )
        unknown = sorted(set(rules.chance) - set(category_of))
        if unknown:
            raise InputError(f"There is a chance level for {unknown[0]!r}, which is not a task.")
        self.rules = rules
        self.tasks = tuple(category_of)
        self.task_of_item = _positions(tasks, self.tasks)
        self.chance = np.array([rules.chance.get(task, 0.0) for task in self.tasks])
        names = tuple(sorted(set(category_of.values())))
        category_of_task = _positions(list(category_of.values()), names)
        self.groupings: dict[Level, Grouping] = {
            "task": Grouping(self.tasks, tuple(range(len(self.tasks)))),
            "category": Grouping(names, tuple(category_of_task.tolist())),
            "aggregate": Grouping(("overall",), (0,) * len(self.tasks), is_overall=True),
        }


def _positions(labels: Sequence[str], names: tuple[str, ...]) -> Ints:
    position = {name: index for index, name in enumerate(names)}
    return np.array([position[label] for label in labels], dtype=np.intp)
