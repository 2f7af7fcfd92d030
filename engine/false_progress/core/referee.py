"""Applying a policy: which scores are shown, and who leads. Real and simulated boards share it."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from false_progress.core.arithmetic import Bools, Floats, Ints, best, just_above, round_to_step
from false_progress.core.attack.board import Releases
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries, Entry
from false_progress.core.policies import Policy
from false_progress.core.rules import Layout

TIE = 5e-11
"""A lead that agrees with a margin to ten decimals is equal to it."""
_PAGE = 256


class NoiseSource:
    """Standard normal draws that depend only on an entry's number."""

    def __init__(self, coins: Coins) -> None:
        self.coins = coins
        self._pages: dict[tuple[int, int], Floats] = {}

    def rows(self, first: int, count: int, width: int) -> Floats:
        """Entries × draws. The first draw is for the overall score, and the rest for a profile."""
        pages = range(first // _PAGE, (first + max(count - 1, 0)) // _PAGE + 1)
        parts = [self._page(page, width) for page in pages]
        rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return rows[first % _PAGE :][:count]

    def generator(self, number: int) -> np.random.Generator:
        """For a user's policy."""
        return self.coins.derive(str(number)).generator()

    def _page(self, page: int, width: int) -> Floats:
        if (page, width) not in self._pages:
            numbers = np.arange(page * _PAGE, (page + 1) * _PAGE, dtype=np.uint64)
            self._pages[page, width] = ndtri(self.coins.uniforms(numbers, width))
        return self._pages[page, width]


class Leader(NamedTuple):
    shown: float
    entry: Entry | None = None
    """Its scores on the items that rank; kept only under a gated policy."""
    bar: float = -math.inf
    """No entry that would be shown less than this can unseat it."""


Takeovers = dict[int, Leader]
"""The entries of a batch that took the lead, by position."""


class Referee:
    """A policy with its state: the number of entries so far, and the leader."""

    def __init__(self, policy: Policy, layout: Layout, noise: NoiseSource) -> None:
        self.policy, self.noise = policy, noise
        self.grouping = policy.grouping(layout)
        self.gated = policy.knowledge.gated
        self.overall_step_pp, self.profile_step_pp = policy.steps_pp(layout)
        self._sd = policy.noise_pp / 100
        self.count, self.leader = 0, Leader(-math.inf)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def open(self, profiled: Entries, ranked: Entries) -> tuple[Floats, Floats, int]:
        """Enter the genuine models together: their profiles, their overall scores, and the best."""
        shown = self.shown(ranked.overall, 0)
        first = best(shown)
        self.count, self.leader = len(shown), self.seat(ranked, first, shown[first])
        if self.policy.guarded_items:
            shown = self.shown(profiled.overall, 0)
        return self.profiles(profiled, 0, shown), shown, first

    def release(self, profiled: Entries | None, ranked: Entries) -> tuple[Releases, Takeovers]:
        """Enter a batch in order. Under a ladder, a loser is told the leader's overall score."""
        first, before = self.count, self.leader
        told, takeovers = self.rank(ranked)
        leads = np.zeros(len(told), dtype=bool)
        if self.gated:
            told = np.full(len(told), before.shown)
        for index, leader in takeovers.items():
            leads[index] = True
            if self.gated:
                told[index:] = leader.shown
        if profiled is None:
            return Releases(np.zeros((len(told), 0)), told, leads), takeovers
        if self.policy.guarded_items:
            told = self.shown(profiled.overall, first)
        return Releases(self.profiles(profiled, first, told), told, leads), takeovers

    def rank(self, entries: Entries, *, until_lead: bool = False) -> tuple[Floats, Takeovers]:
        """Enter a batch in order, with no profiles. Gives the scores that it would be shown."""
        shown, takeovers, start = self.shown(entries.overall, self.count), {}, 0
        while (index := self.next_leader(entries, shown[start:], start)) is not None:
            takeovers[index] = self.leader = self.seat(entries, index, shown.item(index))
            start = index + 1
            if until_lead:
                break
        self.count += start if until_lead and takeovers else len(shown)
        return shown, takeovers

    def next_leader(self, entries: Entries, shown: Floats, start: int) -> int | None:
        """The first to take the lead, of those from `start` on that would be shown these scores."""
        _, leader, bar = self.leader
        ahead = (shown >= bar).nonzero()[0]
        if leader is not None and len(ahead):
            ahead = ahead[self.unseat(leader, entries, ahead + start, shown[ahead])]
        return start + ahead.item(0) if len(ahead) else None

    def unseat(self, leader: Entry, entries: Entries, indices: Ints, shown: Floats) -> Bools:
        """Whether each of some entries beats the leader by its margin. A tie does not."""
        margins = self.policy.margins(entries, indices, leader)
        return entries.overall[indices] - leader.overall > margins + TIE

    def seat(self, entries: Entries, index: int, shown: float) -> Leader:
        if not self.gated:
            return Leader(shown, None, just_above(shown))
        entry = entries.entry(index)
        # Rounding moves a shown score by up to half a step, on either side of the comparison.
        least = self.policy.least_margin(entry) - (self.overall_step_pp or 0) / 100 - 2 * TIE
        return Leader(shown, entry, max(just_above(shown), shown + least))

    def shown(self, overall: Floats, first: int) -> Floats:
        """Overall scores as they would be shown, for entries numbered from `first`."""
        if self._sd:
            noise = self.noise.rows(first, len(overall), 1)[:, 0]
            overall = (overall + noise * self._sd).clip(0, 1)
        return round_to_step(overall, self.overall_step_pp)

    def profiles(self, entries: Entries, first: int, told: Floats) -> Floats:
        """The released scores of entries that are told these overall scores."""
        if self.grouping.is_overall:
            return told[:, None]
        scores = entries.scorer.profile(entries.task_scores, self.grouping)
        if self._sd:
            noise = self.noise.rows(first, len(scores), 1 + scores.shape[1])[:, 1:]
            scores = (scores + noise * self._sd).clip(0, 1)
        return round_to_step(scores, self.profile_step_pp)
