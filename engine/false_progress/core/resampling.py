"""Item sets of any size, drawn from a snapshot that stands for its population."""

import numpy as np

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.coins import Coins, Words

FEWEST_FRESH = 3
"""Of a fresh set's items, those that every task gets if there are enough to go round."""


def share_out(shares: Floats, least: int) -> Ints:
    """Whole numbers with the total of `shares`: `least` each, and the rest by largest remainder."""
    least = max(min(least, round(shares.sum()) // len(shares)), 1)
    spare = max(round(shares.sum()) - least * len(shares), 0)
    beyond = np.maximum(shares - least, 0)
    exact = beyond * spare / max(beyond.sum(), 1e-9)
    counts = np.floor(exact + 1e-9).astype(np.intp)
    counts[np.argsort((counts - exact).round(9), kind="stable")[: spare - counts.sum()]] += 1
    return np.asarray(counts + least)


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
        self._strata, self._in_stratum = np.unique(tasks[firsts], return_counts=True)
        self._prompt_of_item = np.searchsorted(firsts, leading)

    def draw(self, size: int, coins: Coins, weights: Floats | None = None) -> tuple[Ints, Words]:
        """About `size` items by position, in order of task, and a new key for each draw.

        Tasks keep their present shares, or else get shares by `weights`, as a fresh set does.
        """
        if weights is None:
            counts = share_out(self._in_stratum * size / len(self._tasks), 1)
        else:
            prompts, own = size * len(self._sizes) / len(self._tasks), weights[self._strata]
            counts = share_out(prompts * own / own.sum(), FEWEST_FRESH)
        strata = np.repeat(np.arange(len(counts)), counts)
        # A draw is named by its task and its place there, so a larger set holds a smaller one.
        places = np.arange(len(strata)) - (np.cumsum(counts) - counts)[strata]
        luck, keys = coins.words(((strata << 32) + places).astype(np.uint64), [0, 1])
        offsets = (luck >> np.uint64(32)).astype(np.intp) * self._in_stratum[strata] >> 32
        firsts = np.cumsum(self._in_stratum) - self._in_stratum
        return self._with_every_task(firsts[strata] + offsets, keys, coins)

    def _with_every_task(self, prompts: Ints, keys: Words, coins: Coins) -> tuple[Ints, Words]:
        """The items of some prompts. A task that none of them is in gets a draw of its own."""
        sizes = self._sizes[prompts]
        offsets = np.repeat(self._starts[prompts] - np.cumsum(sizes) + sizes, sizes)
        items = self._items[offsets + np.arange(len(offsets))]
        missed = np.flatnonzero(np.bincount(self._tasks[items], minlength=self._tasks[-1] + 1) == 0)
        if not len(missed):
            order = self._tasks[items].argsort(kind="stable")
            return items[order], np.repeat(keys, sizes)[order]
        luck, key = coins.derive("missed").words(missed[:1].astype(np.uint64), [0, 1])[:, 0]
        choices = self._prompt_of_item[self._tasks == missed[0]]
        extra = choices[int(luck) % len(choices)]
        return self._with_every_task(np.append(prompts, extra), np.append(keys, key), coins)
