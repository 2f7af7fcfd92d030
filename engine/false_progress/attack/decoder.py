"""The task-linear decoder: probes vote on each prompt, weighted by how well they scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.prompts import Lottery, Prompts
from false_progress.coins import Coins

TIED_VOTE = 1e-9


@dataclass(frozen=True, eq=False)
class Ballot:
    """The evidence from a series of probes between models `a` and `b`."""

    a: int
    b: int
    coins: Coins
    group_of_task: tuple[int, ...]
    lead_of_a: Floats
    """A's released scores less B's: the vote when there is no probe."""
    residuals: Floats
    """Probes × released scores: `2p - a - b`."""
    counts: tuple[int, ...]
    """The numbers of probes after which votes are counted, in rising order."""
    recentre: bool = False
    """Whether to correct the residuals by their mean, as when `a` and `b` were blurred."""

    def votes(self, prompts: Prompts) -> Floats:
        """Counts × prompts; a positive vote is for A."""
        counts, lottery = np.array(self.counts), Lottery(self.coins)
        groups = np.array(self.group_of_task)[prompts.tasks]
        totals = self._totals[groups]
        # A sign is twice a coin less one.
        votes: Floats = 2 * prompts.running_sums(lottery, self.residuals.T, groups, counts) - totals
        if self.recentre:  # The endpoints' midpoint counts as one more probe, with residual zero.
            if (key := (lottery, self.counts)) not in prompts.memo:
                ones = np.ones((1, counts[-1]))
                prompts.memo[key] = (
                    2 * prompts.running_sums(lottery, ones, 0 * groups, counts) - counts
                )
            votes -= totals / (counts + 1) * prompts.memo[key]
        if counts[0] == 0:
            votes[:, 0] = self.lead_of_a[groups]
        return votes.T

    @cached_property
    def _totals(self) -> Floats:
        """Released scores × counts: the sum of the residuals so far."""
        so_far = np.less.outer(np.arange(len(self.residuals)), self.counts)
        return self.residuals.T @ so_far.astype(np.float64)

    def choose(self, prompts: Prompts) -> Ints:
        """Counts × prompts: the winning model."""
        if self not in prompts.memo:
            votes = self.votes(prompts)
            to_a, tied = votes > 0, np.abs(votes) < TIED_VOTE
            if tied.any():
                to_a = np.where(tied, prompts.picked(Lottery(self.coins.derive("tie")), 0), to_a)
            prompts.memo[self] = np.where(to_a, np.int16(self.a), np.int16(self.b))
        choices: Ints = prompts.memo[self]
        return choices

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset([self.a, self.b])


@dataclass(frozen=True, eq=False)
class Voted:
    """The route that a ballot gives after `probes` probes."""

    ballot: Ballot
    probes: int

    @property
    def models(self) -> frozenset[int]:
        return self.ballot.models

    def choose(self, prompts: Prompts) -> Ints:
        choices: Ints = self.ballot.choose(prompts)[self.ballot.counts.index(self.probes)]
        return choices
