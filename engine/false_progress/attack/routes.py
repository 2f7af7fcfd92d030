"""Routes: rules from (prompt key, task) to a model. Models and tasks are positions here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from false_progress.arithmetic import Ints
from false_progress.attack.prompts import Lottery, Prompts
from false_progress.coins import Coins


class Route(Protocol):
    @property
    def models(self) -> frozenset[int]:
        """Every model that it may choose."""

    def choose(self, prompts: Prompts) -> Ints:
        """The model for each prompt."""


@dataclass(frozen=True)
class Single:
    """Everything goes to one model."""

    model: int

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset([self.model])

    def choose(self, prompts: Prompts) -> Ints:
        return np.full(len(prompts), self.model, dtype=np.int16)


@dataclass(frozen=True)
class ByTask:
    """Each task goes to its own model."""

    model_of_task: tuple[int, ...]

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset(self.model_of_task)

    def choose(self, prompts: Prompts) -> Ints:
        return np.array(self.model_of_task, dtype=np.int16)[prompts.tasks]


@dataclass(frozen=True)
class Blend:
    """Each prompt goes to one of several models, at random."""

    among: tuple[int, ...]
    coins: Coins
    draw: int

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset(self.among)

    def choose(self, prompts: Prompts) -> Ints:
        return Blends(self.among, self.coins, range(self.draw, self.draw + 1)).choose(prompts)[:, 0]


@dataclass(frozen=True)
class Ballasted:
    """`model`, but for a fixed random share of each task that goes to `ballast`."""

    model: int
    ballast: int
    share_of_task: tuple[float, ...]
    coins: Coins

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset([self.model, self.ballast])

    def choose(self, prompts: Prompts) -> Ints:
        if self.coins not in prompts.memo:
            prompts.memo[self.coins] = self.coins.uniforms(prompts.codes)[:, 0]
        weighed = prompts.memo[self.coins] < np.array(self.share_of_task)[prompts.tasks]
        return np.where(weighed, np.int16(self.ballast), np.int16(self.model))


@dataclass(frozen=True, eq=False)
class Flipped:
    """`base`, but for the prompts that one draw picks, which follow `target`."""

    base: Route
    target: Route
    lottery: Lottery
    draw: int
    models: frozenset[int]

    def choose(self, prompts: Prompts) -> Ints:
        # A climb chains thousands of these, so walk the chain and do not recurse.
        pending: list[Flipped] = []
        route: Route = self
        while isinstance(route, Flipped) and route not in prompts.memo:
            pending.append(route)
            route = route.base
        choices: Ints = prompts.memo[route] if isinstance(route, Flipped) else route.choose(prompts)
        for flip in reversed(pending):
            picked = prompts.picked(flip.lottery, flip.draw)
            choices = np.where(picked, flip.target.choose(prompts), choices)
        prompts.memo[self] = choices
        return choices


@dataclass(frozen=True)
class Flips:
    """A batch of `Flipped` routes that differ only in their draw."""

    base: Route
    target: Route
    lottery: Lottery
    draws: range

    @cached_property
    def models(self) -> frozenset[int]:
        return self.base.models | self.target.models

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Flipped:
        return Flipped(self.base, self.target, self.lottery, self.draws[index], self.models)


@dataclass(frozen=True)
class Blends:
    """A batch of `Blend` routes that differ only in their draw."""

    among: tuple[int, ...]
    coins: Coins
    draws: range

    @cached_property
    def models(self) -> frozenset[int]:
        return frozenset(self.among)

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Blend:
        return Blend(self.among, self.coins, self.draws[index])

    def choose(self, prompts: Prompts) -> Ints:
        """Prompts × draws. Each draw takes 16 of a key's coins."""
        first, skipped = divmod(self.draws.start, 4)
        words = self.coins.words(prompts.codes, first, -(-self.draws.stop // 4) - first)
        lots = words.astype("<u8", copy=False).view("<u2")[:, skipped : skipped + len(self)]
        picks: Ints = lots * np.uint32(len(self.among)) >> 16
        return np.array(self.among, dtype=np.int16).take(picks)


Batch = Flips | Blends
