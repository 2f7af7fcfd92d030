"""Item sets of any size, drawn from a snapshot that stands for its population."""

import numpy as np

from false_progress.core.arithmetic import Ints
from false_progress.core.coins import Coins, Words


class Resampler:
    """Draws sets of any size from some items: with replacement, by prompt and within each task.

    A prompt counts under the first task that it is in, and brings its items in the others along.
    """

    def __init__(self, codes: Words, tasks: Ints) -> None:
        self._tasks = tasks
        _, first_item, prompt_of_item = np.unique(codes, return_index=True, return_inverse=True)
        leading = first_item[prompt_of_item]  # Prompts are numbered by their first items.
        self._items = leading.argsort(kind="stable")
        firsts, self._sizes = np.unique(leading, return_counts=True)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._in_stratum = np.unique(tasks[firsts], return_counts=True)[1]
        self._prompt_of_item = np.searchsorted(firsts, leading)
        self._slots: dict[int, tuple[Words, Ints, Ints]] = {}

    def _counts(self, size: int) -> Ints:
        """Draws by task: at least one, and the rest in proportion, by largest remainder."""
        shares = self._in_stratum * size / len(self._tasks)
        spare, beyond_one = max(round(shares.sum()) - len(shares), 0), np.maximum(shares - 1, 0)
        exact = beyond_one * spare / max(beyond_one.sum(), 1e-9)
        counts = np.floor(exact + 1e-9).astype(np.intp)
        counts[np.argsort((counts - exact).round(9), kind="stable")[: spare - counts.sum()]] += 1
        return np.asarray(counts + 1)

    def draw(self, size: int, coins: Coins) -> tuple[Ints, Words]:
        """About `size` items by position, in order of task, and a new key for each draw.

        With the same coins, a larger set holds a smaller one.
        """
        if size not in self._slots:
            counts = self._counts(size)
            strata = np.repeat(np.arange(len(counts)), counts)
            slots = (strata << 32) + np.arange(len(strata)) - (np.cumsum(counts) - counts)[strata]
            starts = np.cumsum(self._in_stratum) - self._in_stratum
            self._slots[size] = slots.astype(np.uint64), starts[strata], self._in_stratum[strata]
        labels, firsts, choices = self._slots[size]
        luck, keys = coins.words(labels, 0, 2).T
        prompts = firsts + ((luck >> np.uint64(32)).astype(np.intp) * choices >> 32)
        if len(self._sizes) == len(self._tasks):
            return prompts, keys
        return self._with_every_task(prompts, keys, coins)

    def _with_every_task(self, prompts: Ints, keys: Words, coins: Coins) -> tuple[Ints, Words]:
        """The items of some prompts. A task that none of them is in gets a draw of its own."""
        sizes = self._sizes[prompts]
        offsets = np.repeat(self._starts[prompts] - np.cumsum(sizes) + sizes, sizes)
        items = self._items[offsets + np.arange(len(offsets))]
        missed = np.flatnonzero(np.bincount(self._tasks[items], minlength=self._tasks[-1] + 1) == 0)
        if not len(missed):
            order = self._tasks[items].argsort(kind="stable")
            return items[order], np.repeat(keys, sizes)[order]
        luck, key = coins.derive("missed").words(missed[:1].astype(np.uint64), 0, 2)[0]
        choices = self._prompt_of_item[self._tasks == missed[0]]
        extra = choices[int(luck) % len(choices)]
        return self._with_every_task(np.append(prompts, extra), np.append(keys, key), coins)
