"""Routes that share the prompts out at random among several models."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Bools, Ints
from false_progress.core.attack.routes import Batch, ByTask, Prompts, Single
from false_progress.core.coins import Coins

MOST_LOTS = 2**16


def _numbers(coins: Coins, prompts: Prompts, draws: range) -> Ints:
    """Keys × draws: numbers below `MOST_LOTS`, four to each word of coins."""
    words = coins.words(prompts.codes, range(draws.start // 4, (draws.stop + 3) // 4))
    return np.ascontiguousarray(words.T, "<u8").view("<u2")[:, draws.start % 4 :][:, : len(draws)]


@dataclass(eq=False)
class Blend:
    """Each prompt falls in a random lot, and goes to the model that a table has there."""

    table: Ints
    """A column for each lot, and one row, or a row for each task."""
    coins: Coins
    draw: int

    @property
    def models(self) -> set[int]:
        return set(np.unique(self.table).tolist())

    def choose(self, prompts: Prompts) -> Ints:
        numbers = _numbers(self.coins, prompts, range(self.draw, self.draw + 1))[:, 0]
        lots = numbers.astype(np.intp) * self.table.shape[1] // MOST_LOTS
        return np.asarray(self.table[prompts.tasks if len(self.table) > 1 else 0, lots])


class _AtLeast(NamedTuple):
    """Each draw picks the keys whose number reaches a limit."""

    limit: int
    coins: Coins

    def picks(self, prompts: Prompts, draws: range) -> Bools:
        return _numbers(self.coins, prompts, draws) >= self.limit


class Blends(Batch):
    """A batch of `Blend` routes. Prompts start in the first lot, and ever fewer move on."""

    def __init__(self, table: Ints, coins: Coins, draws: range) -> None:
        self._table, self._coins, self.draws = table, coins, draws
        lots = [ByTask(tuple(lot)) if len(lot) > 1 else Single(*lot) for lot in table.T.tolist()]
        self.base = lots[0]
        self.layers = [
            (_AtLeast(math.ceil(MOST_LOTS * place / len(lots)), coins), lots[place])
            for place in range(1, len(lots))
        ]

    def __getitem__(self, index: int) -> Blend:
        return Blend(self._table, self._coins, self.draws[index])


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
        luck = self.coins.uniforms(prompts.codes)[:, 0]
        weighed = luck < np.array(self.share_of_task)[prompts.tasks]
        return np.where(weighed, self.ballast, self.model)
