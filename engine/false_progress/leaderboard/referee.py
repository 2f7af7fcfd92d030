"""Applying a policy: which scores are shown, and who leads. Real and simulated boards share it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from false_progress.arithmetic import Floats, just_above, round_to_step
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.noise import NoiseSource
from false_progress.leaderboard.policies import Policy
from false_progress.leaderboard.scoring import Layout

_TIE = 5e-11
"""An entry that meets a margin to ten decimals has met it."""


class Incumbent(NamedTuple):
    """The leader, as far as a challenge needs it."""

    shown: float
    outcomes: Floats | None
    """Its scores on the items that rank; kept only under a gated policy."""


class Referee:
    """Entries are numbered in order of arrival; `first` is always the number of a batch's first."""

    def __init__(self, policy: Policy, layout: Layout, noise: NoiseSource) -> None:
        self.policy = policy
        self.grouping = policy._grouping(layout)
        self.gated = policy._knowledge.gated
        self._overall_step_pp = policy._overall_step_pp(layout)
        self._profile_step_pp = policy._profile_step_pp(layout)
        self._noise = noise

    def overall(self, scores: Floats, first: int) -> Floats:
        """Overall scores as they would be shown."""
        blurred = self.policy._blur(scores, lambda: self._noise.overall(first, len(scores)))
        return round_to_step(blurred, self._overall_step_pp)

    def profiles(self, entries: Entries, first: int, shown: Floats) -> Floats:
        """The released scores of entries that are shown these overall scores."""
        if self.grouping.is_overall:
            return shown[:, None]
        exact = entries.scorer.profile(entries.task_scores, self.grouping)
        blurred = self.policy._blur(exact, lambda: self._noise.profiles(first, *exact.shape))
        return round_to_step(blurred, self._profile_step_pp)

    def seat(self, entries: Entries, index: int, shown: Floats) -> Incumbent:
        return Incumbent(float(shown[index]), entries.outcomes(index) if self.gated else None)

    def first_to_lead(
        self, leader: Incumbent, entries: Entries, shown: Floats, start: int = 0
    ) -> int | None:
        """The first entry from `start` on that would unseat the leader. A tie does not."""
        ahead = shown[start:] >= just_above(leader.shown)
        if not np.count_nonzero(ahead):
            return None
        if leader.outcomes is not None:
            margins = self.policy._margins(entries, leader.outcomes)[start:]
            ahead &= shown[start:] - margins >= leader.shown - _TIE
        first = int(ahead.argmax())
        return start + first if ahead[first] else None

    def takeovers(
        self, leader: Incumbent, entries: Entries, shown: Floats, start: int = 0
    ) -> Iterator[tuple[int, Incumbent]]:
        """Each change of leader as a batch arrives in order."""
        while (index := self.first_to_lead(leader, entries, shown, start)) is not None:
            leader, start = self.seat(entries, index, shown), index + 1
            yield index, leader

    def displayed(self, before: Incumbent, shown: Floats, leads: list[int]) -> Floats:
        """The overall score that each entry of a batch is told."""
        if not self.gated:
            return shown
        told = np.full(len(shown), before.shown)
        for index in leads:
            told[index:] = shown[index]
        return told
