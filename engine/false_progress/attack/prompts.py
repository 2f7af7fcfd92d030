"""The prompts that a router is asked about, and the sums over their coins that make it fast."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.coins import Coins, Words

PAGE = 512
"""Draws made at a time; a multiple of 64."""
TILE = 65_536
"""Coins converted to doubles at a time: few enough to stay in the processor's cache."""
_KEPT_BYTES = 2**23
_DENSE_CELLS = 2**18
"""Up to this many prompts × draws, NumPy's overhead matters more than the work."""
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little").astype(float)

_Parts = list[tuple[int, slice, slice]]
"""The tasks in a strip of prompts: each with its rows among all prompts, and within the strip."""


class Lottery(NamedTuple):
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


@lru_cache(maxsize=256)
def draws_within(stops: tuple[int, ...]) -> Floats:
    """Draws × stops: 1 where the draw comes before the stop."""
    return np.less.outer(np.arange(stops[-1]), stops).astype(np.float64)


class Prompts:
    """Prompt keys with their tasks, sorted by task. It remembers what it has computed."""

    def __init__(self, codes: Words, tasks: Ints) -> None:
        self.codes = codes
        self.tasks = tasks
        self.memo: dict[object, Any] = {}
        self._pages: dict[tuple[Lottery, int], NDArray[np.uint8]] = {}
        self._dense: dict[Lottery, Floats] = {}
        self._strips: dict[int, list[tuple[slice, _Parts]]] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def picked(self, lottery: Lottery, draw: int) -> Bools:
        """Whether one draw picks each prompt."""
        page, position = divmod(draw, PAGE)
        return (self._page(lottery, page)[:, position // 8] & (1 << position % 8)).astype(bool)

    def sum_by_task(self, lottery: Lottery, draws: range, values: Floats, tasks: int) -> Floats:
        """Draws × tasks: the sum over the prompts picked of `values`, which lie in [-1, 1]."""
        if (dense := self._as_matrix(lottery, draws)) is not None:
            return dense @ (self.members(tasks) * values).T
        sums = np.zeros((tasks, len(draws)))
        # Single precision is quicker, and exact when all values are whole numbers.
        terms = values.astype(np.float32) if (values == np.rint(values)).all() else values
        for strip, parts, columns, tile in self._tiles(lottery, draws, terms.dtype):
            if tile.size * tasks <= TILE:  # Small enough that one product beats a loop.
                members = np.equal.outer(np.arange(tasks), self.tasks[strip])
                sums[:, columns] += (members * terms[strip]) @ tile
                continue
            for task, rows, within in parts:
                sums[task, columns] += terms[rows] @ tile[within]
        return sums.T

    def sum_picked(self, lottery: Lottery, draws: range, values: Floats) -> Floats:
        """For each row of `values` and each draw: its sum over the prompts picked."""
        if (dense := self._as_matrix(lottery, draws)) is not None:
            return values @ dense.T
        sums = np.zeros((len(values), len(draws)))
        for rows, _, columns, tile in self._tiles(lottery, draws, values.dtype):
            for total, terms in zip(sums, values, strict=True):
                total[columns] += terms[rows] @ tile
        return sums

    def running_sums(
        self, lottery: Lottery, weights: Floats, groups: Ints, stops: tuple[int, ...]
    ) -> Floats:
        """Prompts × stops: the weights of the draws that pick each prompt, before each stop.

        `weights` is groups × draws, and `groups` gives each prompt's row of it. Eight draws are
        summed at a time, by looking their byte up in a table of its 256 possible sums.
        """
        if (dense := self._as_matrix(lottery, range(stops[-1]))) is not None:
            if len(weights) == 1:
                return dense.T @ (weights.T * draws_within(stops))
            return (dense.T * weights[groups]) @ draws_within(stops)
        counts = np.array(stops)
        sums = np.zeros((len(self), len(counts)))
        for start in range(0, int(counts.max()), PAGE):
            live = int(np.searchsorted(counts, start, side="right"))
            whole, spare = np.divmod(np.minimum(counts[live:] - start, PAGE), 8)
            width = int(whole[-1] + (spare[-1] > 0))
            padded = np.zeros((len(weights), 8 * width))
            padded[:, : weights.shape[1] - start] = weights[:, start : start + 8 * width]
            tables = (padded.reshape(-1, 8) @ _BITS).ravel()
            table_of_prompt, table_of_byte = 256 * width * groups, 256 * np.arange(width)
            packed = self._page(lottery, start // PAGE)[:, :width]
            in_full = np.less.outer(np.arange(width), whole).astype(np.float64)
            for top in range(0, len(self), height := max(TILE // 2 // width, 1)):
                rows = slice(top, top + height)
                own = table_of_prompt[rows]
                one_group = (own == own[0]).all()
                places = packed[rows].astype(np.intp)
                places += table_of_byte + (own[0] if one_group else own[:, None])
                sums[rows, live:] += tables.take(places, mode="wrap") @ in_full
            cut = np.flatnonzero(spare)  # These counts end within a byte.
            places = (packed[:, whole[cut]] & (1 << spare[cut]) - 1) + table_of_byte[whole[cut]]
            sums[:, live + cut] += tables.take(places + table_of_prompt[:, None])
        return sums

    def members(self, tasks: int) -> Floats:
        """Tasks × prompts: 1 where the prompt is in the task."""
        if "members" not in self.memo:
            self.memo["members"] = np.equal.outer(np.arange(tasks), self.tasks).astype(np.float64)
        members: Floats = self.memo["members"]
        return members

    def _as_matrix(self, lottery: Lottery, draws: range) -> Floats | None:
        """Draws × prompts, 1 where picked, if the matrix is small enough to keep."""
        dense = self._dense.get(lottery)
        if dense is None or len(dense) < draws.stop:
            count = 128 if draws.stop <= 128 else PAGE
            if draws.stop > count or count * len(self) > _DENSE_CELLS:
                return None
            packed = self._page(lottery, 0)[:, : count // 8]
            dense = np.unpackbits(packed, axis=1, bitorder="little").astype(np.float64).T
            self._dense[lottery] = dense
        return dense[draws.start : draws.stop]

    def _page(self, lottery: Lottery, page: int) -> NDArray[np.uint8]:
        packed = self._pages.get((lottery, page))
        if packed is None:
            packed = lottery.page(self.codes, page)
            if len(self._pages) * packed.nbytes > _KEPT_BYTES:
                self._pages.clear()
            self._pages[lottery, page] = packed
        return packed

    def _tiles(
        self, lottery: Lottery, draws: range, dtype: np.dtype[Any]
    ) -> Iterator[tuple[slice, _Parts, slice, NDArray[Any]]]:
        """Cover prompts × draws with small matrices of 0 and 1: rows, tasks, columns, matrix."""
        for page in range(draws.start // PAGE, -(-draws.stop // PAGE)):
            offset = page * PAGE
            low, high = max(draws.start - offset, 0), min(draws.stop - offset, PAGE)
            packed = self._page(lottery, page)[:, low // 8 : -(-high // 8)]
            whole_rows = packed.view(f"V{packed.shape[1]}")  # These copy far faster than bytes.
            columns = slice(offset + low - draws.start, offset + high - draws.start)
            wanted = slice(low % 8, low % 8 + high - low)
            height = 8 * TILE // dtype.itemsize >> max(high - low - 1, 31).bit_length()
            for rows, parts in self._cut(max(height, 1)):
                bits = np.unpackbits(whole_rows[rows].copy().view(np.uint8), bitorder="little")
                tile = bits.astype(dtype).reshape(-1, 8 * packed.shape[1])[:, wanted]
                yield rows, parts, columns, tile

    def _cut(self, height: int) -> list[tuple[slice, _Parts]]:
        """Strips of at most `height` prompts."""
        height = min(height, max(len(self), 1))
        if height not in self._strips:
            strips: list[tuple[slice, _Parts]] = []
            changes = np.flatnonzero(self.tasks[1:] != self.tasks[:-1]) + 1
            edges = sorted({*changes.tolist(), *range(0, len(self), height), len(self)})
            for start, stop in pairwise(edges):
                top = start - start % height
                if start == top:
                    strips.append((slice(top, top + height), []))
                part = int(self.tasks[start]), slice(start, stop), slice(start - top, stop - top)
                strips[-1][1].append(part)
            self._strips[height] = strips
        return self._strips[height]
