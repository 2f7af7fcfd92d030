"""What a maintainer asks for."""

from dataclasses import dataclass, field

from false_progress import limits
from false_progress.leaderboard.policies.base import check_positive
from false_progress.leaderboard.rules import Level, check_choice
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.policy import LEVELS


@dataclass(frozen=True, kw_only=True)
class Request:
    policy: Level | None = None
    """The feedback that the board gives now; by default the data's own."""
    budget: int = 128
    trials: int = 250
    seed: int = 0
    jobs: int = 1
    quick: bool = False
    tolerances: Tolerances = field(default_factory=Tolerances)
    command: str = ""
    """What reproduces the report."""

    def __post_init__(self) -> None:
        if self.policy is not None:
            check_choice("policy", self.policy, LEVELS)
        budget = limits.whole_number("budget", self.budget, 1, limits.MAX_BUDGET)
        object.__setattr__(self, "budget", budget)
        for name, value in self.tolerances._asdict().items():
            check_positive("max_" + name.removesuffix("_pp"), value)
