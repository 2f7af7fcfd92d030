import math
from dataclasses import dataclass

from false_progress.attack.tactics import Knowledge
from false_progress.errors import InputError
from false_progress.leaderboard.policies.base import Policy, check_level, check_positive, named
from false_progress.leaderboard.rules import Level
from false_progress.leaderboard.scoring import Layout


@dataclass(frozen=True)
class Rounding(Policy):
    """Round every score to a step in percentage points. The order follows the rounded values."""

    step_pp: float
    level: Level = "task"

    def __post_init__(self) -> None:
        check_positive("step_pp", self.step_pp)
        check_level(self.level)
        if abs(math.remainder(100, self.step_pp)) > 1e-9:
            raise InputError(f"step_pp must divide 100 evenly, which {self.step_pp!r} does not.")

    @property
    def name(self) -> str:
        return named("rounding", self.step_pp, self.level)

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge(step_pp=self.step_pp)

    def _overall_step_pp(self, layout: Layout) -> float:
        return max(self.step_pp, layout.rules.step_pp or 0)
