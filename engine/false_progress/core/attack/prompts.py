"""The prompts that a router is asked about, and the sums over their coins that make it fast."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.core.coins import Coins, Words

Values = NDArray[Any]
"""For each prompt a double, or an 8-bit integer that is -1, 0 or 1 and can be summed as bits."""

PAGE = 512
"""The most draws made at a time; a multiple of 64."""
TILE = 32_768
"""Words or doubles worked on at a time: few enough to stay in the processor's cache."""
_KEPT_BYTES = 2**26
_STAGES = [(np.uint64(n), np.uint64((2**64 - 1) // (2**n + 1))) for n in (32, 16, 8, 4, 2, 1)]


class Picker(Protocol):
    """A series of draws, each of which picks some prompt keys."""

    def page(self, prompts: "Prompts", draws: range) -> Words:
        """Draws × words, with a bit for each of `prompts.states`."""


class Lottery(NamedTuple):
    """Each draw picks a share `2**-halvings` of the prompt keys."""

    coins: Coins
    halvings: int = 1

    def page(self, prompts: "Prompts", draws: range) -> Words:
        states = prompts.states(self.coins).reshape(-1, 1, 64).T.copy()
        first, count = draws.start // 64, len(draws) // 64
        words = self.coins.words_from(states, first, count)
        for row in range(1, self.halvings):
            words &= self.coins.words_from(states, (row << 32) + first, count)
        for size, mask in _STAGES:  # Transpose each square of 64 keys by 64 draws.
            halves = words.reshape(32 // int(size), 2, -1)
            low, high = halves[:, 0], halves[:, 1]
            swapped = low >> size
            swapped ^= high
            swapped &= mask
            high ^= swapped
            swapped <<= size
            low ^= swapped
        return words.swapaxes(0, 1).reshape(len(draws), -1)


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


def _cut_bits(tasks: Ints, task_count: int) -> tuple[Ints, Words, Ints]:
    """For pieces that cross no task and no word: their words, their bits, and each task's first."""
    edges, firsts = _cut(tasks, task_count, 64)
    lengths, places = np.diff(edges).astype(np.uint64), edges[:-1].astype(np.uint64) % 64
    return edges[:-1] // 64, ~(~np.uint64(0) << lengths) << places, firsts


class Prompts:
    """Prompt keys with their tasks, sorted by task. It remembers what it has computed."""

    def __init__(self, codes: Words, tasks: Ints, task_count: int = 1) -> None:
        """`task_count` matters to `sum_by_task` alone."""
        self.codes, self.tasks, self._task_count = codes, tasks, task_count
        self._padded = np.concatenate([codes, np.zeros(64 - len(codes) % 64, dtype=np.uint64)])
        self._page_size = min(64 * max(TILE // len(self._padded), 1), PAGE)
        self._is_small = len(codes) <= TILE // 16 and len(codes) * task_count <= TILE
        self._kept: dict[object, Any] = {}
        self._kept_bytes = 0
        self._cuts, self._bit_cuts = cache(partial(_cut, tasks)), cache(partial(_cut_bits, tasks))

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

    def sum_by_task(self, picker: Picker, draws: range, values: Values, pooled: bool) -> Floats:
        """Draws × tasks: the sum of `values` over the prompts picked. Tasks may be `pooled` as one.

        With several rows of values, the draws are dealt to them in equal runs.
        """
        values = values[None] if values.ndim == 1 else values
        tasks, rows = 1 if pooled else self._task_count, len(values)
        # Up to here one product beats counting, or a loop over tasks.
        one_product = TILE * (4 if pooled or len(self) < 16 * tasks else 1)
        if self._is_small and len(draws) * len(self) <= one_product:
            picked = self.picked(picker, draws).reshape(rows, len(draws) // rows, len(self))
            by_task = values[:, None].astype(float) if pooled else self.members * values[:, None]
            return np.asarray(picked.astype(float) @ by_task.mT).reshape(len(draws), tasks)
        add_up = self._count_bits if values.dtype == np.int8 else self._multiply
        size, sums = len(draws) if rows > 1 else PAGE, np.empty((len(draws), tasks))
        for start in range(0, len(draws), size):
            runs = add_up(picker, draws[start : start + size], values, tasks)
            sums[start : start + size] = runs.reshape(-1, tasks)
        return sums

    def _count_bits(self, picker: Picker, draws: range, values: Values, tasks: int) -> Values:
        words, masks, firsts = self._bit_cuts(tasks)
        bits = np.zeros((2, len(values), 1, len(self._padded)), dtype=bool)
        np.not_equal(values, 0, out=bits[0, :, 0, : len(self)])
        np.less(values, 0, out=bits[1, :, 0, : len(self)])
        signs = packed(bits).take(words, axis=-1)
        signs &= masks
        rows = self._from_pages(self._page, picker, draws).take(words, axis=1)
        rows = rows.reshape(len(values), -1, len(words))
        rows &= signs[0]
        rows ^= signs[1]
        counts = np.bitwise_count(rows)
        counts -= np.bitwise_count(signs[1])
        return np.add.reduceat(counts.view(np.int8), firsts, axis=-1, dtype=np.int32)

    def _multiply(self, picker: Picker, draws: range, values: Values, tasks: int) -> Values:
        picked = self.picked(picker, draws).reshape(len(values), len(draws) // len(values), -1)
        picked = picked.astype(float) if self._is_small else picked
        edges, firsts = self._cuts(tasks, TILE if self._is_small else 512)
        parts = [picked[..., a:b] @ values[:, a:b, None] for a, b in pairwise(edges.tolist())]
        sums = np.concatenate(parts, axis=-1)
        return sums if len(parts) == tasks else np.add.reduceat(sums, firsts, axis=-1)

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
