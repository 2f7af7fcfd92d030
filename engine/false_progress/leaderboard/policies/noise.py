from collections.abc import Callable
from dataclasses import dataclass

from false_progress.arithmetic import Floats
from false_progress.attack.tactics import Knowledge
from false_progress.leaderboard.policies.base import Policy, check_level, check_positive, named
from false_progress.leaderboard.rules import Level


@dataclass(frozen=True)
class Noise(Policy):
    """Add Gaussian noise to every score, within 0 and 1. The order follows the noisy values."""

    sd_pp: float
    level: Level = "task"

    def __post_init__(self) -> None:
        check_positive("sd_pp", self.sd_pp)
        check_level(self.level)

    @property
    def name(self) -> str:
        return named("noise", self.sd_pp, self.level)

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge(noisy=True)

    def _blur(self, scores: Floats, noise: Callable[[], Floats]) -> Floats:
        return (scores + noise() * (self.sd_pp / 100)).clip(0, 1)
