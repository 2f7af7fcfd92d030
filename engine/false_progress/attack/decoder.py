"""The task-linear decoder: probes vote on each prompt, weighted by how well they scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Floats, Ints
from false_progress.attack.prompts import PAGE, Lottery, Prompts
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
        residuals = self.residuals[: counts[-1]]
        running = np.vstack([np.zeros_like(self.lead_of_a), residuals.cumsum(axis=0)])[counts].T
        # The endpoints' midpoint counts as one more probe, with residual zero.
        centres = running / (counts + 1) if self.recentre else np.zeros_like(running)
        group_of_prompt = np.array(self.group_of_task)[prompts.tasks]
        # A sign is twice a coin less one.
        votes: Floats = (centres * counts - running)[group_of_prompt]
        for start in range(0, len(residuals), PAGE):
            draws = range(start, min(start + PAGE, len(residuals)))
            live = slice(int(np.searchsorted(counts, start, side="right")), None)
            weights = residuals[start : draws.stop].T[:, :, None] - centres[:, None, live]
            weights *= 2 * np.less.outer(np.arange(start, draws.stop), counts[live])
            votes[:, live] += prompts.sum_over_draws(
                Lottery(self.coins), draws, weights, self.group_of_task
            )
        votes[:, counts == 0] = self.lead_of_a[group_of_prompt, None]
        return votes.T

    def choose(self, prompts: Prompts) -> Ints:
        """Counts × prompts: the winning model."""
        if self not in prompts.memo:
            votes = self.votes(prompts)
            tie_signs = prompts.picked(Lottery(self.coins.derive("tie")), 0)
            to_a = np.where(np.abs(votes) < TIED_VOTE, tie_signs, votes > 0)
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
