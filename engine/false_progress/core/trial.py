"""One trial: a reused set, which gives all feedback, and a held-out set, which gives none."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, best, round_to_step
from false_progress.core.coins import Coins
from false_progress.core.entries import ItemSet
from false_progress.core.policies import Policy
from false_progress.core.referee import NoiseSource
from false_progress.core.resampling import Resampler
from false_progress.core.sampling import Splitter, draw_halves
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError


class Sampler:
    """Draws the trials of one snapshot under one seed."""

    def __init__(self, snapshot: Snapshot, seed: int) -> None:
        if len(snapshot.models) < 2:
            raise InputError(f"{snapshot.name} has one model; a leaderboard needs at least two.")
        self.snapshot, self.seed = snapshot, seed

    @cached_property
    def _splitter(self) -> Splitter:
        layout = self.snapshot.layout
        share = layout.rules.heldout_share
        strata = layout.groupings["category" if self.snapshot.split_by_category else "task"].of_task
        return Splitter(self.snapshot.codes, layout.task_of_item, layout.tasks, share, strata)

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self.snapshot.codes, self.snapshot.layout.task_of_item)

    def trial(self, number: int, size: int | None = None) -> "Trial":
        """Trials from 0 up are measured. Those below 0 are pilots, on which attacks are tuned.

        With a `size`, that many reused items are resampled, and the whole snapshot is held out
        under keys of its own. Without one, the snapshot is split.
        """
        if size is None:
            return self.split(number, self._splitter.draw(Coins(self.seed, number, "split")))
        whole = ItemSet(self.snapshot, np.arange(len(self.snapshot.items)))
        reused = partial(self.resample, whole, size, Coins(self.seed, number, "reused"))
        return Trial(self, number, reused, whole)

    def resample(self, source: ItemSet, size: int, coins: Coins) -> ItemSet:
        own = (
            self._resampler
            if source.is_whole
            else Resampler(source.codes, source.scorer.task_of_item)
        )
        positions, codes = own.draw(size, coins)
        return ItemSet(self.snapshot, source.positions[positions], codes)

    def split(self, number: int, is_reused: Bools) -> "Trial":
        reused, heldout = (
            ItemSet(self.snapshot, side.nonzero()[0]) for side in (is_reused, ~is_reused)
        )
        return Trial(self, number, lambda: reused, heldout)


class Trial:
    def __init__(
        self, sampler: Sampler, number: int, draw_reused: Callable[[], ItemSet], heldout: ItemSet
    ) -> None:
        self.sampler, self.number = sampler, number
        self.snapshot, self.layout = sampler.snapshot, sampler.snapshot.layout
        self._draw_reused, self.heldout = draw_reused, heldout
        self.noise = NoiseSource(self.coins("noise"))
        self._guarded: dict[int, ItemSet] = {}

    @cached_property
    def reused(self) -> ItemSet:
        return self._draw_reused()

    def coins(self, purpose: str = "probe") -> Coins:
        return Coins(self.sampler.seed, self.number, purpose)

    @property
    def is_reused(self) -> Bools:
        """For each item of the snapshot."""
        return np.bincount(self.reused.positions, minlength=len(self.snapshot.items)) > 0

    @cached_property
    def top_scorer(self) -> int:
        """The genuine model with the best reused score, at the snapshot's own precision."""
        return best(round_to_step(self.reused.genuine.overall, self.layout.step_pp))

    @property
    def heldout_overall(self) -> Floats:
        """Of the genuine models."""
        return self.snapshot.overall if self.heldout.is_whole else self.heldout.genuine.overall

    def _halved(self, purpose: str) -> tuple[Bools, Bools]:
        return draw_halves(self.reused.codes, self.reused.scorer.task_of_item, self.coins(purpose))

    @cached_property
    def _halves(self) -> tuple[ItemSet, ...]:
        return tuple(map(self.reused.part, self._halved("halves")))

    def profiled(self, policy: Policy) -> ItemSet:
        """The items that give a policy's profiles."""
        return self._halves[0] if policy.halved else self.reused

    def ranked(self, policy: Policy) -> ItemSet:
        """The items that give its ranks."""
        size = policy.guarded_items
        if not size:
            return self._halves[1] if policy.halved else self.reused
        if size not in self._guarded:  # Fresh items are drawn as if from the held-out set.
            self._guarded[size] = self.sampler.resample(self.heldout, size, self.coins("guarded"))
        return self._guarded[size]

    def thinned(self) -> "Trial":
        """This trial with half of its reused items set aside, and the same held-out set."""
        kept, _ = self._halved(f"thin {len(self.reused)}")
        return Trial(self.sampler, self.number, lambda: self.reused.part(kept), self.heldout)

    def forget(self) -> None:
        """Free what was kept from earlier routes."""
        for items in (
            self.reused,
            self.heldout,
            *vars(self).get("_halves", ()),
            *self._guarded.values(),
        ):
            items.forget()
