"""One trial: a snapshot divided into a reused set and a held-out set."""

from functools import cached_property

import numpy as np

from false_progress.arithmetic import Bools, Floats, best, round_to_step
from false_progress.coins import Coins, key_codes
from false_progress.errors import InputError
from false_progress.leaderboard.item_set import ItemSet
from false_progress.leaderboard.noise import NoiseSource
from false_progress.leaderboard.policies import Policy
from false_progress.leaderboard.snapshot import Snapshot
from false_progress.leaderboard.splits import Splitter, draw_halves


class Arena:
    """A snapshot prepared for trials under one seed."""

    def __init__(self, snapshot: Snapshot, seed: int) -> None:
        if len(snapshot.models) < 2:
            raise InputError(f"{snapshot.name} has one model; a leaderboard needs at least two.")
        self.seed = seed
        self.layout = layout = snapshot.layout
        self.scores = snapshot.scores
        self.task_sums = snapshot.scorer.task_sums(snapshot.scores)
        self.overall = snapshot.overall
        self.codes = key_codes(snapshot.keys)
        self.splitter = Splitter(
            self.codes, layout.task_of_item, layout.tasks, layout.rules.heldout_share
        )
        self.reused_items = int(self.trial(0).is_reused.sum())

    def trial(self, number: int) -> "Trial":
        """Trials from 0 up are measured. Those below 0 are pilots, on which attacks are tuned."""
        return Trial(self, number, self.splitter.draw(Coins(self.seed, number, "split")))

    def items(self, chosen: Bools) -> ItemSet:
        return ItemSet(self.layout, self.scores, self.codes, np.flatnonzero(chosen))


class Trial:
    def __init__(
        self, arena: Arena, number: int, is_reused: Bools, is_heldout: Bools | None = None
    ) -> None:
        self.arena, self.number, self.is_reused = arena, number, is_reused
        self.layout = arena.layout
        self._complete = is_heldout is None
        self.reused = arena.items(is_reused)
        self.heldout = arena.items(~is_reused if is_heldout is None else is_heldout)
        self.noise = NoiseSource(self.coins("noise"))

    def coins(self, purpose: str = "probe") -> Coins:
        return Coins(self.arena.seed, self.number, purpose)

    @cached_property
    def top_scorer(self) -> int:
        """The genuine model with the best reused score, at the snapshot's own precision."""
        return best(round_to_step(self.reused.genuine.overall, self.layout.rules.step_pp))

    @cached_property
    def heldout_task_scores(self) -> Floats:
        """Models × tasks."""
        if not self._complete:
            return self.heldout.genuine.task_scores
        return self.heldout.scorer.task_scores(self.arena.task_sums - self.reused.genuine.task_sums)

    @cached_property
    def heldout_overall(self) -> Floats:
        """Of the genuine models."""
        return self.heldout.scorer.overall(self.heldout_task_scores)

    @cached_property
    def halves(self) -> tuple[ItemSet, ItemSet]:
        """The reused set in two."""
        reused = self.reused
        chosen = np.zeros((2, len(self.is_reused)), dtype=bool)
        chosen[:, reused.positions] = draw_halves(
            reused.codes, reused.scorer.task_of_item, self.coins("halves")
        )
        return self.arena.items(chosen[0]), self.arena.items(chosen[1])

    def item_sets(self, policy: Policy) -> tuple[ItemSet, ItemSet]:
        """The items that give a policy's profiles, and those that give its ranks."""
        return self.halves if policy._halved else (self.reused, self.reused)

    def thinned(self) -> "Trial":
        """This trial with half of its reused items set aside, and the same held-out set."""
        is_reused, is_heldout = np.zeros((2, len(self.is_reused)), dtype=bool)
        purpose = f"thin {len(self.reused.positions)}"
        kept, _ = draw_halves(
            self.reused.codes, self.reused.scorer.task_of_item, self.coins(purpose)
        )
        is_reused[self.reused.positions[kept]] = is_heldout[self.heldout.positions] = True
        return Trial(self.arena, self.number, is_reused, is_heldout)

    def forget(self) -> None:
        """Free what was kept from earlier routes."""
        for items in (self.reused, self.heldout, *vars(self).get("halves", ())):
            items.forget()
