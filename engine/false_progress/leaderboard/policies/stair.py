from dataclasses import dataclass

import numpy as np

from false_progress.arithmetic import Floats
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.policies.base import named
from false_progress.leaderboard.policies.ladder import Ladder


@dataclass(frozen=True)
class Stair(Ladder):
    """A `Ladder` whose step is never less than `z` standard errors of the leader's own score.

    A near copy of the leader has a tiny paired error, so a ladder lets it climb on a few lucky
    items. An independent model's paired error is about as large as the leader's own error, so
    the floor costs it little.
    """

    @property
    def name(self) -> str:
        return named("stair", self.z)

    def _margins(self, entries: Entries, leader: Floats) -> Floats:
        own_error = entries.scorer.standard_error(leader)
        return np.maximum(super()._margins(entries, leader), self.z * own_error)
