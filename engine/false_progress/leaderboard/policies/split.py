from dataclasses import dataclass, field

from false_progress.leaderboard.policies.base import named
from false_progress.leaderboard.policies.ladder import Ladder
from false_progress.leaderboard.rules import Level


@dataclass(frozen=True)
class Split(Ladder):
    """Release task scores from one half of the items, and rank by a `Ladder` on the other."""

    level: Level = field(default="task", init=False, repr=False)
    _halved = True

    @property
    def name(self) -> str:
        return named("split", self.z)
