"""Which items a trial gives feedback from. Items with one prompt key stay together."""

from collections.abc import Sequence

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, Ints
from false_progress.core.coins import Coins, Words
from false_progress.core.shared_prompts import SharedPrompts
from false_progress.errors import InputError


def _places(groups: Ints, codes: Words, coins: Coins) -> Ints:
    """Each key's place in a random order of its group."""
    order = coins.words(codes, [0])[0].argsort()
    order = order[groups[order].argsort(kind="stable")]
    sizes = np.bincount(groups)
    places = np.empty(len(codes), dtype=np.intp)
    places[order] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def draw_halves(codes: Words, tasks: Ints, coins: Coins) -> tuple[Bools, Bools]:
    """Deal each task's prompt keys to two halves in turn.

    A task that cannot be divided counts whole in both, so that each half scores every task.
    """
    unique, key_of_item = np.unique(codes, return_inverse=True)
    first_task = np.full(len(unique), tasks.max())
    np.minimum.at(first_task, key_of_item, tasks)
    first = (_places(first_task, unique, coins) % 2 == 1)[key_of_item]
    in_first = np.bincount(tasks, weights=first)
    undivided = ((in_first == 0) | (in_first == np.bincount(tasks)))[tasks]
    return first | undivided, ~first | undivided


class Splitter:
    """Draws the reused set of each trial."""

    def __init__(
        self,
        codes: Words,
        tasks: Ints,
        names: tuple[str, ...],
        share: float,
        strata: Sequence[int] = (),
    ) -> None:
        """Tasks in one of the `strata` share its count, by largest remainder."""
        sizes = np.bincount(tasks)
        if (sizes < 2).any():
            raise InputError(f"Task {names[sizes.argmin()]!r} has too few items to split.")
        exact, stratum = share * sizes, np.array(strata or range(len(names)))
        counts = np.floor(exact + 1e-9)
        spare = np.rint(np.bincount(stratum, exact)) - np.bincount(stratum, counts)
        order = np.lexsort(((counts - exact).round(9), stratum))
        place = np.arange(len(order)) - np.searchsorted(stratum[order], stratum[order])
        counts[order] += place < spare[stratum[order]]
        self.targets: Floats = np.clip(counts, 1, sizes - 1)
        """How many items of each task to hold out."""
        self._codes, first_item, self._key_of_item = np.unique(
            codes, return_index=True, return_inverse=True
        )
        self._group_of_key, self._shared = tasks[first_item], None
        if len(self._codes) < len(codes):
            self._shared = SharedPrompts(self._key_of_item, tasks, names, share, self.targets)
            self._group_of_key = self._shared.shape_of_key

    def draw(self, coins: Coins) -> Bools:
        """Whether each item is reused."""
        held_out = self._shared.quotas(coins) if self._shared else self.targets
        places = _places(self._group_of_key, self._codes, coins)
        return (places >= held_out[self._group_of_key])[self._key_of_item]
