"""The prompts that a router is asked about, and the sums over their coins that make it fast."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.coins import Coins, Words

Values = NDArray[Any]
"""For each prompt a double, or an 8-bit integer that is -1, 0 or 1 and can be summed as bits."""

PAGE = 256
"""The most draws made at a time; a multiple of 64."""
TILE = 32_768
"""Words or doubles worked on at a time: few enough to stay in the processor's cache."""
_KEPT_BYTES = 2**26


class Picker(Protocol):
    """A series of draws, each of which picks some prompt keys."""

    def page(self, prompts: "Prompts", draws: range) -> Words:
        """Draws × words, with a bit for each of `prompts.states`."""


class Lottery(NamedTuple):
    """Each draw picks a share `2**-halvings` of the prompt keys."""

    coins: Coins
    halvings: int = 1

    def page(self, prompts: "Prompts", draws: range) -> Words:
        states = prompts.states(self.coins).reshape(-1, 64).T.ravel()
        first, count = draws.start // 64, len(draws) // 64
        words = self.coins.words_from(states, first, count)
        for row in range(1, self.halvings):
            words &= self.coins.words_from(states, (row << 32) + first, count)
        for size in (32, 16, 8, 4, 2, 1):  # Transpose each square of 64 keys by 64 draws.
            low, high = words.reshape(-1, 2, size * len(states) // 64).swapaxes(0, 1)
            swapped = ((low >> size) ^ high) & (2**64 - 1) // (2**size + 1)
            high ^= swapped
            low ^= swapped << size
        return words.reshape(len(draws), -1)


def packed(bits: Bools) -> Words:
    """Rows whose length is a multiple of 64."""
    return np.packbits(bits, axis=-1, bitorder="little").view("<u8")


def split_words(words: Words, dtype: str) -> Ints:
    """From words × keys to their parts × keys, lowest bits first."""
    parts = words.astype("<u8", copy=False)[..., None].view(dtype).swapaxes(1, 2)
    return np.ascontiguousarray(parts).reshape(-1, words.shape[1])


def _cut(tasks: Ints, task_count: int, width: int) -> tuple[Ints, Ints]:
    """The edges of pieces that cross no task and no multiple of `width`, and each task's first."""
    starts = np.searchsorted(tasks, np.arange(task_count))
    edges = np.concatenate([starts, np.arange(width, len(tasks), width), [len(tasks)]])
    order = edges.argsort(kind="stable")
    return edges[order], np.flatnonzero(order < task_count)


def _masks(edges: Words) -> Words:
    """The bits of each piece within its word."""
    return ~(~np.uint64(0) << np.diff(edges)) << edges[:-1] % 64


class Prompts:
    """Prompt keys with their tasks, sorted by task. It remembers what it has computed."""

    def __init__(self, codes: Words, tasks: Ints, task_count: int = 1) -> None:
        """`task_count` matters to `sum_by_task` alone."""
        self.codes, self.tasks, self._task_count = codes, tasks, task_count
        self._padded = np.concatenate([codes, np.zeros(64 - len(codes) % 64, dtype=np.uint64)])
        self._page_size = min(64 * max(TILE // len(self._padded), 1), PAGE)
        self._is_small = len(codes) <= TILE // 16 and len(codes) * task_count <= TILE
        self._kept: dict[object, Any] = {}
        self._kept_bytes, self._cuts = 0, cache(partial(_cut, tasks, task_count))

    def __len__(self) -> int:
        return len(self.codes)

    def keep(self, key: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The result of `compute`, which runs again only if memory was short."""
        array: NDArray[Any] | None = self._kept.get(key)
        if array is None:
            array = compute()
            if self._kept_bytes > _KEPT_BYTES:
                self._kept, self._kept_bytes = {}, 0
            self._kept[key] = array
            self._kept_bytes += array.nbytes
        return array

    def states(self, coins: Coins) -> Words:
        """Of the keys, and some more to fill the last word of bits."""
        return self.keep((coins, "states"), lambda: coins.states(self._padded))

    def picked(self, picker: Picker, draws: range) -> Bools:
        """Draws × prompts."""
        if self._is_small:
            return self._from_pages(self._unpacked_page, picker, draws)
        return self._unpack(self._from_pages(self._page, picker, draws))

    def sum_by_task(self, picker: Picker, draws: range, values: Values) -> Floats:
        """Draws × tasks: the sum of `values` over the prompts picked.

        With several rows of values, the draws are dealt to them in equal runs.
        """
        if values.ndim == 1 and len(draws) * len(self) <= TILE and self._is_small:
            return np.asarray(self.picked(picker, draws).astype(float) @ (self.members * values).T)
        add_up = self._count_bits if values.dtype == np.int8 else self._multiply
        size = len(draws) if values.ndim == 2 else PAGE
        values, sums = np.atleast_2d(values), np.empty((len(draws), self._task_count))
        for start in range(0, len(draws), size):
            runs = add_up(picker, draws[start : start + size], values)
            sums[start : start + size] = runs.reshape(-1, self._task_count)
        return sums

    def _count_bits(self, picker: Picker, draws: range, values: Values) -> Values:
        edges, firsts = self._cuts(64)
        words, masks = edges[:-1] // 64, self.keep("masks", lambda: _masks(edges.astype(np.uint64)))
        bits = np.zeros((2, len(values), 1, len(self._padded)), dtype=bool)
        bits[0, :, 0, : len(self)], bits[1, :, 0, : len(self)] = values != 0, values < 0
        counted, negative = packed(bits).take(words, axis=-1) & masks
        rows = self._from_pages(self._page, picker, draws).take(words, axis=1)
        rows = rows.reshape(len(values), -1, len(words)) & counted ^ negative
        counts = (np.bitwise_count(rows) - np.bitwise_count(negative)).view(np.int8)
        return np.add.reduceat(counts, firsts, axis=-1, dtype=np.int32)

    def _multiply(self, picker: Picker, draws: range, values: Values) -> Values:
        picked = self.picked(picker, draws).reshape(len(values), len(draws) // len(values), -1)
        if self._is_small:  # One product beats a loop.
            return np.asarray(picked.astype(float) @ (self.members * values[:, None]).mT)
        edges, firsts = self._cuts(256)
        parts = [picked[..., a:b].astype(float) @ values[:, a:b, None] for a, b in pairwise(edges)]
        return np.add.reduceat(np.dstack(parts), firsts, axis=-1)

    @cached_property
    def members(self) -> Floats:
        """Tasks × prompts: 1 where the prompt is in the task."""
        return np.equal.outer(np.arange(self._task_count), self.tasks).astype(np.float64)

    def _from_pages(
        self, page: Callable[[Picker, int], NDArray[Any]], picker: Picker, draws: range
    ) -> NDArray[Any]:
        skipped = draws.start % self._page_size
        rows = page(picker, draws.start - skipped)
        if skipped + len(draws) > len(rows):
            starts = range(draws.start - skipped, draws.stop, len(rows))
            rows = np.concatenate([page(picker, start) for start in starts])
        return rows[skipped : skipped + len(draws)]

    def _page(self, picker: Picker, start: int) -> Words:
        return self.keep(
            (picker, start), lambda: picker.page(self, range(start, start + self._page_size))
        )

    def _unpacked_page(self, picker: Picker, start: int) -> Bools:
        return self.keep((picker, start, bool), lambda: self._unpack(self._page(picker, start)))

    def _unpack(self, words: Words) -> Bools:
        as_bytes = words.astype("<u8", copy=False).view(np.uint8)
        return np.unpackbits(as_bytes, axis=-1, count=len(self), bitorder="little").view(bool)
