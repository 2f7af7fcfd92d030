"""The task-linear decoder: probes vote on each prompt, weighted by how well they scored."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.prompts import PAGE, TILE, Lottery, Prompts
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
        counts = np.array(self.counts)
        weights = self.residuals[: counts[-1]].T
        totals = np.zeros((len(weights), counts[-1] + 1))
        np.cumsum(weights, axis=1, out=totals[:, 1:])
        group_of_prompt = np.array(self.group_of_task)[prompts.tasks]
        totals = totals[:, counts][group_of_prompt]
        # A sign is twice a coin less one.
        votes: Floats = 2 * self._running_sums(prompts, weights) - totals
        if self.recentre:  # The endpoints' midpoint counts as one more probe, with residual zero.
            heads = prompts.times_picked(Lottery(self.coins), self.counts)
            votes -= totals / (counts + 1) * (2 * heads - counts)
        if counts[0] == 0:
            votes[:, 0] = self.lead_of_a[group_of_prompt]
        return votes.T

    def _running_sums(self, prompts: Prompts, weights: Floats) -> Floats:
        """Prompts × counts: the weights of the probes so far that sent each prompt to A."""
        counts, lottery, groups = self.counts, Lottery(self.coins), self.group_of_task
        sums = np.zeros((len(prompts), len(counts)))
        # Small counts share one matrix product. Each larger one adds only its new probes.
        shared = bisect_right(counts, min(max(TILE // max(len(prompts), 1), 32), PAGE))
        done = counts[shared - 1] if shared else 0
        if done:
            so_far = weights[:, :done, None] * np.less.outer(np.arange(done), counts[:shared])
            sums[:, :shared] = prompts.sum_over_draws(lottery, range(done), so_far, groups)
        for column, count in enumerate(counts[shared:], shared):
            new = np.ascontiguousarray(weights[:, done:count, None])
            added = prompts.sum_over_draws(lottery, range(done, count), new, groups)[:, 0]
            sums[:, column] = added + (sums[:, column - 1] if column else 0)
            done = count
        return sums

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
