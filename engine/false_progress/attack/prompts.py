"""The prompts that a router is asked about, and the sums over their coins that make it fast."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.coins import Coins, Words

PAGE = 512
"""Draws made at a time; a multiple of 64."""
TILE = 49_152
"""Coins converted to floats at a time: few enough to stay in the processor's cache."""
_KEPT_BYTES = 2**23


@dataclass(frozen=True)
class Lottery:
    """A series of draws, each of which picks a share `2**-halvings` of the prompt keys."""

    coins: Coins
    halvings: int = 1

    def page(self, codes: Words, page: int) -> NDArray[np.uint8]:
        """Keys × `PAGE` draws, eight to a byte."""
        count = PAGE // 64
        words = self.coins.words(codes, page * count, count)
        for row in range(1, self.halvings):
            words &= self.coins.words(codes, (row << 32) + page * count, count)
        return words.astype("<u8", copy=False).view(np.uint8)


class _Strip:
    """Some consecutive prompts."""

    def __init__(self, rows: slice, tasks: Ints) -> None:
        self.rows = rows
        self._tasks = tasks[rows]
        self.tasks = slice(int(self._tasks[0]), int(self._tasks[-1]) + 1)

    @cached_property
    def members(self) -> Bools:
        """Its tasks × its prompts."""
        return np.equal.outer(np.arange(self.tasks.start, self.tasks.stop), self._tasks)

    @cached_property
    def parts(self) -> list[tuple[int, slice]]:
        """Each of its tasks, with that task's rows within the strip."""
        edges = pairwise([0, *self.members.sum(axis=1).cumsum().tolist()])
        return [(task, slice(*edge)) for task, edge in enumerate(edges, self.tasks.start)]


class Prompts:
    """Prompt keys with their tasks, sorted by task. It remembers what it has computed."""

    def __init__(self, codes: Words, tasks: Ints) -> None:
        self.codes = codes
        self.tasks = tasks
        self.memo: dict[object, Any] = {}
        self._pages: dict[tuple[Lottery, int], NDArray[np.uint8]] = {}
        self._strips: dict[int, list[_Strip]] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def picked(self, lottery: Lottery, draw: int) -> Bools:
        """Whether one draw picks each prompt."""
        page, position = divmod(draw, PAGE)
        return (self._page(lottery, page)[:, position // 8] & (1 << position % 8)).astype(bool)

    def sum_by_task(self, lottery: Lottery, draws: range, values: Floats, tasks: int) -> Floats:
        """Draws × tasks: the sum of `values` over the prompts that each draw picks."""
        sums = np.zeros((tasks, len(draws)))
        for strip, columns, tile in self._tiles(lottery, draws):
            sums[strip.tasks, columns] += (strip.members * values[strip.rows]) @ tile
        return sums.T

    def sum_picked(self, lottery: Lottery, draws: range, values: Floats) -> Floats:
        """For each row of `values` and each draw: its sum over the prompts picked."""
        sums = np.zeros((len(values), len(draws)))
        for strip, columns, tile in self._tiles(lottery, draws):
            sums[:, columns] += values[:, strip.rows] @ tile
        return sums

    def sum_over_draws(
        self, lottery: Lottery, draws: range, weights: Floats, group_of_task: tuple[int, ...]
    ) -> Floats:
        """Prompts × K: `weights` (groups × draws × K) summed over the draws that pick a prompt."""
        sums = np.zeros((len(self), weights.shape[2]))
        for strip, columns, tile in self._tiles(lottery, draws):
            strip_sums = sums[strip.rows]
            for task, part in strip.parts:
                strip_sums[part] += tile[part] @ weights[group_of_task[task], columns]
        return sums

    def _page(self, lottery: Lottery, page: int) -> NDArray[np.uint8]:
        packed = self._pages.get((lottery, page))
        if packed is None:
            packed = lottery.page(self.codes, page)
            if len(self._pages) * packed.nbytes > _KEPT_BYTES:
                self._pages.clear()
            self._pages[lottery, page] = packed
        return packed

    def _tiles(self, lottery: Lottery, draws: range) -> Iterator[tuple[_Strip, slice, Floats]]:
        """Cover prompts × draws with small matrices of 0 and 1."""
        for page in range(draws.start // PAGE, -(-draws.stop // PAGE)):
            offset = page * PAGE
            low, high = max(draws.start - offset, 0), min(draws.stop - offset, PAGE)
            packed = self._page(lottery, page)[:, low // 8 : -(-high // 8)]
            columns = slice(offset + low - draws.start, offset + high - draws.start)
            for strip in self._cut(max(TILE >> max(high - low - 1, 32).bit_length(), 1)):
                bits = np.unpackbits(packed[strip.rows], axis=1, bitorder="little")
                yield strip, columns, bits[:, low % 8 :][:, : high - low].astype(np.float64)

    def _cut(self, height: int) -> list[_Strip]:
        if height not in self._strips:
            starts = range(0, len(self), height)
            self._strips[height] = [_Strip(slice(row, row + height), self.tasks) for row in starts]
        return self._strips[height]
