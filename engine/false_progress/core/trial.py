"""One trial: a reused set, which gives all feedback, and a held-out set, which gives none."""

from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Bools, best, round_to_step
from false_progress.core.coins import Coins
from false_progress.core.item_sets import ItemSet
from false_progress.core.resampling import Resampler
from false_progress.core.sampling import Splitter, draw_halves
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Part
from false_progress.errors import InputError


class Sampler:
    """Draws the trials of one snapshot under one seed."""

    def __init__(self, snapshot: Snapshot, seed: int) -> None:
        if len(snapshot.models) < 2:
            raise InputError(f"{snapshot.name} has one model; a leaderboard needs at least two.")
        self.snapshot, self.seed = snapshot, seed

    @cached_property
    def whole(self) -> ItemSet:
        return ItemSet(self.snapshot, np.arange(len(self.snapshot.items)))

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(self.snapshot.codes, self.snapshot.layout.task_of_item)

    @cached_property
    def _splitter(self) -> Splitter:
        layout = self.snapshot.layout
        share = layout.rules.heldout_share
        strata = layout.groupings["category" if self.snapshot.split_by_category else "task"].of_task
        return Splitter(self.snapshot.codes, layout.task_of_item, layout.tasks, share, strata)

    def trial(self, number: int, size: int | None = None) -> "Trial":
        """Trials from 0 up are measured. Those below 0 are pilots, on which attacks are tuned.

        With a `size`, that many reused items are resampled, and the whole snapshot is held out
        under keys of its own. Without one, the snapshot is split.
        """
        if size is None:
            return self.split(number, self._splitter.draw(Coins(self.seed, number, "split")))
        positions, codes = self.resampler.draw(size, Coins(self.seed, number, "reused"))
        return Trial(self, number, ItemSet(self.snapshot, positions, codes), self.whole)

    def split(self, number: int, is_reused: Bools) -> "Trial":
        return Trial(self, number, self.whole.part(is_reused), self.whole.part(~is_reused))


class Trial:
    def __init__(self, sampler: Sampler, number: int, reused: ItemSet, heldout: ItemSet) -> None:
        self.sampler, self.number, self.reused, self.heldout = sampler, number, reused, heldout
        self.snapshot, self.layout = sampler.snapshot, sampler.snapshot.layout
        self._fresh: dict[int, ItemSet] = {}

    def coins(self, purpose: str = "probe") -> Coins:
        return Coins(self.sampler.seed, self.number, purpose)

    @property
    def is_reused(self) -> Bools:
        """For each item of the snapshot."""
        return np.bincount(self.reused.positions, minlength=len(self.snapshot.items)) > 0

    @cached_property
    def top_scorer(self) -> int:
        """The genuine model with the best reused score, at the snapshot's own precision."""
        return best(round_to_step(self.reused.genuine.overall, self.layout.rules.step_pp))

    def items(self, part: Part, fresh_items: int) -> ItemSet:
        """A set that a policy names."""
        if part == "open":
            return self.reused
        if part != "fresh":
            return self._halves[part == "second_half"]
        if fresh_items not in self._fresh:
            self._fresh[fresh_items] = self._draw_fresh(fresh_items)
        return self._fresh[fresh_items]

    @cached_property
    def _halves(self) -> list[ItemSet]:
        prompts = self.reused.prompts
        halves = draw_halves(prompts.codes, prompts.tasks, self.coins("halves"))
        return [self.reused.part(half) for half in halves]

    def _draw_fresh(self, size: int) -> ItemSet:
        """New items like the held-out ones, shared among the tasks by weight."""
        resampler = self.sampler.resampler
        if self.heldout is not self.sampler.whole:
            resampler = Resampler(self.heldout.prompts.codes, self.heldout.prompts.tasks)
        weights = self.snapshot.scorer.task_weights
        positions, codes = resampler.draw(size, self.coins("guarded"), weights)
        return ItemSet(self.snapshot, self.heldout.positions[positions], codes)
