"""Routes that share the prompts out at random among several models."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from false_progress.core.arithmetic import Ints
from false_progress.core.attack.prompts import TILE, Prompts, packed, split_words
from false_progress.core.attack.routes import Batch, ByTask, Layers, Route, Single
from false_progress.core.coins import Coins, Words

MOST_LOTS = 2**16


def _numbers(prompts: Prompts, coins: Coins, first: int, count: int) -> Ints:
    """Draws × keys: numbers below `MOST_LOTS`, four draws to each of some words of coins."""
    return prompts.keep(
        (coins, first, count),
        lambda: split_words(coins.words_from(prompts.states(coins), first, count), "<u2"),
    )


class _Below(NamedTuple):
    """Each draw picks the keys whose number is below a limit."""

    limit: int
    coins: Coins

    def page(self, prompts: Prompts, draws: range) -> Words:
        count = next((words for words in (16, 8, 4, 2) if words * len(prompts) <= TILE), 1)
        firsts = range(draws.start // 4, draws.stop // 4, count)
        return np.concatenate(
            [packed(_numbers(prompts, self.coins, first, count) < self.limit) for first in firsts]
        )


class Mix(NamedTuple):
    """A table of models, with a column for each lot and one row, or a row for each task."""

    cells: bytes
    lots: int
    coins: Coins

    @classmethod
    def of(cls, table: ArrayLike, coins: Coins) -> "Mix":
        cells = np.asarray(table, dtype=np.int16)
        return cls(cells.tobytes(), cells.shape[-1], coins)

    @property
    def table(self) -> Ints:
        return np.frombuffer(self.cells, dtype=np.int16).reshape(-1, self.lots)


@lru_cache(maxsize=32)
def _as_flips(mix: Mix) -> tuple[Route, Layers]:
    """All prompts start in the last lot, and ever fewer of them move down to the lot before."""
    *lots, last = (ByTask(tuple(m)) if len(m) > 1 else Single(*m) for m in mix.table.T.tolist())
    limits = [_Below(-(-MOST_LOTS * lot // mix.lots), mix.coins) for lot in range(1, mix.lots)]
    return last, list(zip(limits, lots, strict=True))[::-1]


class Blend(NamedTuple):
    """Each prompt falls in a random lot, and goes to the model that a mix has there."""

    mix: Mix
    draw: int

    @property
    def models(self) -> set[int]:
        return set(np.unique(self.mix.table).tolist())

    def choose(self, prompts: Prompts) -> Ints:
        mix, table = self.mix, self.mix.table
        numbers = _numbers(prompts, mix.coins, self.draw // 4, 1)[self.draw % 4, : len(prompts)]
        lots = numbers * np.uint32(mix.lots) >> 16
        choices: Ints = table.take(lots + mix.lots * prompts.tasks if len(table) > 1 else lots)
        return choices


@dataclass(unsafe_hash=True)
class Blends(Batch):
    """A batch of `Blend` routes."""

    mix: Mix
    draws: range

    def __post_init__(self) -> None:
        self.base, self.layers = _as_flips(self.mix)

    def __getitem__(self, index: int) -> Blend:
        return Blend(self.mix, self.draws[index])


class Ballasted(NamedTuple):
    """`model`, but for a fixed random share of each task that goes to `ballast`."""

    model: int
    ballast: int
    share_of_task: tuple[float, ...]
    coins: Coins

    @property
    def models(self) -> set[int]:
        return {self.model, self.ballast}

    def choose(self, prompts: Prompts) -> Ints:
        luck = prompts.keep(self.coins, lambda: self.coins.uniforms(prompts.codes)[:, 0])
        weighed = luck < np.array(self.share_of_task)[prompts.tasks]
        return np.where(weighed, np.int16(self.ballast), np.int16(self.model))
