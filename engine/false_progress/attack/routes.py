"""Routes: rules from (prompt key, task) to a model. Models and tasks are positions here."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from false_progress.arithmetic import Ints
from false_progress.attack.prompts import Lottery, Prompts
from false_progress.coins import Coins

MOST_LOTS = 2**16
_FEW_LOTS = 8

Sources = frozenset[int | tuple[int, ...]]
"""Each is a model, or a model for each task."""


class Route(Protocol):
    @property
    def sources(self) -> Sources:
        """On every prompt, it agrees with one of these."""

    def choose(self, prompts: Prompts) -> Ints:
        """The model for each prompt."""


class Single(NamedTuple):
    """Everything goes to one model."""

    model: int

    @property
    def sources(self) -> Sources:
        return frozenset(self)

    def choose(self, prompts: Prompts) -> Ints:
        return np.full(len(prompts), self.model, dtype=np.int16)


class ByTask(NamedTuple):
    """Each task goes to its own model."""

    model_of_task: tuple[int, ...]

    @property
    def sources(self) -> Sources:
        return frozenset(self)

    def choose(self, prompts: Prompts) -> Ints:
        return np.array(self.model_of_task, dtype=np.int16)[prompts.tasks]


class Mix(NamedTuple):
    """A table of models, with a column for each lot and one row, or a row for each task."""

    cells: bytes
    lots: int
    sources: Sources
    coins: Coins

    @classmethod
    def of(cls, table: ArrayLike, coins: Coins) -> "Mix":
        cells = np.asarray(table, dtype=np.int16)
        narrow = cells.ndim == 2 and cells.shape[1] <= _FEW_LOTS
        sources = (
            map(tuple, cells.T.tolist())
            if narrow
            else np.bincount(cells.ravel()).nonzero()[0].tolist()
        )
        return cls(cells.tobytes(), cells.shape[-1], frozenset(sources), coins)

    @property
    def table(self) -> Ints:
        return np.frombuffer(self.cells, dtype=np.int16).reshape(-1, self.lots)

    def rows(self, prompts: Prompts) -> Ints:
        """The row of the table for each prompt."""
        return prompts.tasks * (len(self.cells) > 2 * self.lots)

    def draw(self, prompts: Prompts, draws: range) -> Ints:
        """Prompts × draws: the lot that each falls in. A draw takes 16 of a key's coins."""
        first, skipped = divmod(draws.start, 4)
        words = self.coins.words(prompts.codes, first, -(-draws.stop // 4) - first)
        coins = words.astype("<u8", copy=False).view("<u2")[:, skipped : skipped + len(draws)]
        lots: Ints = coins * np.uint32(self.lots) >> 16
        return lots


class Blend(NamedTuple):
    """Each prompt falls in a random lot, and goes to the model that a mix has there."""

    mix: Mix
    draw: int

    @property
    def sources(self) -> Sources:
        return self.mix.sources

    def choose(self, prompts: Prompts) -> Ints:
        mix, start = self.mix, self.draw - self.draw % 16  # Nearby draws tend to follow.
        if (key := (mix.coins, mix.lots, start)) not in prompts.memo:
            prompts.memo[key] = mix.draw(prompts, range(start, start + 16)).astype(np.uint16)
        choices: Ints = mix.table[mix.rows(prompts), prompts.memo[key][:, self.draw - start]]
        return choices


class Ballasted(NamedTuple):
    """`model`, but for a fixed random share of each task that goes to `ballast`."""

    model: int
    ballast: int
    share_of_task: tuple[float, ...]
    coins: Coins

    @property
    def sources(self) -> Sources:
        return frozenset([self.model, self.ballast])

    def choose(self, prompts: Prompts) -> Ints:
        if self.coins not in prompts.memo:
            prompts.memo[self.coins] = self.coins.uniforms(prompts.codes)[:, 0]
        weighed = prompts.memo[self.coins] < np.array(self.share_of_task)[prompts.tasks]
        return np.where(weighed, np.int16(self.ballast), np.int16(self.model))


@dataclass(eq=False, slots=True)
class Flipped:
    """`base`, but for the prompts that one draw picks, which follow `target`."""

    base: Route
    target: Route
    lottery: Lottery
    draw: int
    sources: Sources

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


@dataclass(unsafe_hash=True, slots=True)
class Flips:
    """A batch of `Flipped` routes that differ only in their draw."""

    base: Route
    target: Route
    lottery: Lottery
    draws: range

    @property
    def sources(self) -> Sources:
        return self.base.sources | self.target.sources

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Flipped:
        return Flipped(self.base, self.target, self.lottery, self.draws[index], self.sources)


@dataclass(frozen=True)
class Blends:
    """A batch of `Blend` routes that differ only in their draw."""

    mix: Mix
    draws: range

    @property
    def sources(self) -> Sources:
        return self.mix.sources

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Blend:
        return Blend(self.mix, self.draws[index])


Batch = Flips | Blends
