from dataclasses import dataclass, field

from false_progress.arithmetic import Floats
from false_progress.attack.tactics import Knowledge
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.policies.base import Policy, check_positive, named
from false_progress.leaderboard.rules import Level


@dataclass(frozen=True)
class Ladder(Policy):
    """Show a new overall score only if it beats the leader's by `z` paired standard errors.

    Any other entry is shown the leader's score. With `z=1` this is the parameter-free Ladder of
    Blum and Hardt (2015).
    """

    z: float = 1
    level: Level = field(default="aggregate", init=False, repr=False)

    def __post_init__(self) -> None:
        check_positive("z", self.z)

    @property
    def name(self) -> str:
        return named("ladder", self.z)

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge(gated=True)

    def _margins(self, entries: Entries, leader: Floats) -> Floats:
        return self.z * entries.paired_errors(leader)
