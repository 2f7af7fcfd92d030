"""Meeting each task's share of a split while the items that share a prompt stay together."""

from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.coins import Coins
from false_progress.errors import InputError

_MOST_SHAPES_ACROSS_TASKS = 100


class SharedPrompts:
    """A key's *shape* is the number of its items in each task. Keys of one shape are alike."""

    def __init__(
        self, key_of_item: Ints, tasks: Ints, names: tuple[str, ...], share: float, targets: Floats
    ) -> None:
        self._names, self._share, self._targets = names, share, targets
        self._sizes = np.bincount(tasks)
        _, first_item, copies = np.unique(key_of_item, return_index=True, return_counts=True)
        self.shape_of_key = tasks[first_item]
        """Shapes 0 to len(names) - 1 are lone items; the rest are keys with several."""
        tasks_of_key: dict[int, list[int]] = {}
        for item in np.flatnonzero(copies[key_of_item] > 1):
            tasks_of_key.setdefault(int(key_of_item[item]), []).append(int(tasks[item]))
        shapes: dict[tuple[int, ...], int] = {(task,): task for task in range(len(names))}
        for key, members in sorted(tasks_of_key.items()):
            self.shape_of_key[key] = shapes.setdefault(tuple(sorted(members)), len(shapes))
        self._tangled = sum(shape[0] != shape[-1] for shape in shapes) > _MOST_SHAPES_ACROSS_TASKS
        self._keys_of_shape = np.bincount(self.shape_of_key, minlength=len(shapes))
        self._entries = np.array([(task, i) for shape, i in shapes.items() for task in shape]).T

    def _held_out(self, quotas: Floats) -> Floats:
        task, shape = self._entries
        return np.bincount(task, weights=quotas[shape]).astype(np.float64)

    def quotas(self, coins: Coins) -> Floats:
        """How many keys of each shape one trial holds out."""
        tasks, shapes = len(self._names), len(self._keys_of_shape)
        luck = coins.derive("shapes").uniforms(np.arange(shapes, dtype=np.uint64), 2).T
        quotas: Floats = np.floor(self._share * self._keys_of_shape + luck[0])
        quotas[:tasks] = 0
        self._descend(quotas, luck[1])
        shortfall = self._targets - self._held_out(quotas)
        quotas[:tasks] = np.clip(shortfall, 0, self._keys_of_shape[:tasks])
        held = self._held_out(quotas)
        miss = np.abs(held - self._targets).sum()
        if ((held > 0) & (held < self._sizes)).all() and (miss == 0 or miss <= self._least_miss):
            return quotas
        # Random costs, so that no key is always the one to move.
        return self._repair(quotas, 1 + luck[1], self._least_miss)

    def _descend(self, quotas: Floats, luck: Floats) -> None:
        """Move shared keys across the split one by one, until lone items can fill every task."""
        task, shape, items = self._cells
        lone = self._keys_of_shape[: len(self._names)]
        movable = np.arange(len(quotas)) >= len(lone)

        def miss(shortfall: Floats) -> Floats:
            return np.abs(shortfall - np.clip(shortfall, 0, lone[task]))

        while True:
            shortfall = (self._targets - self._held_out(quotas))[task]
            if not miss(shortfall).any():
                return
            gains = np.array(
                [
                    np.bincount(shape, miss(shortfall) - miss(shortfall - step * items)) * possible
                    for step, possible in ((1, quotas < self._keys_of_shape), (-1, quotas > 0))
                ]
            )
            removes, moved = np.unravel_index((gains * movable + luck / 2).argmax(), gains.shape)
            if gains[removes, moved] * movable[moved] <= 0:
                return
            quotas[moved] += -1 if removes else 1

    @cached_property
    def _cells(self) -> Ints:
        """Each task and shape that meet, and how many of the shape's items are in the task."""
        return np.vstack(np.unique(self._entries, axis=1, return_counts=True))

    @cached_property
    def _least_miss(self) -> float:
        """The fewest items by which any valid split misses the targets.

        Where very many shapes tie tasks together, proving that takes too long, and any will do.
        """
        if self._tangled:
            return np.inf
        nothing = np.zeros(len(self._keys_of_shape))
        return float(np.abs(self._held_out(self._repair(nothing, nothing)) - self._targets).sum())

    def _repair(self, quotas: Floats, costs: Floats, allowed_miss: float = np.inf) -> Floats:
        """The cheapest valid change within `allowed_miss`; with no costs, the nearest one."""
        from scipy import optimize, sparse  # Slow to import, and seldom needed.

        tasks, shapes = len(self._names), len(quotas)
        members = sparse.coo_array((np.ones(self._entries.shape[1]), tuple(self._entries)))
        unit, held = sparse.eye_array(tasks), self._held_out(quotas)
        # Variables: keys added and removed by shape, then items over and under by task.
        change = sparse.hstack([members, -members, sparse.coo_array((tasks, 2 * tasks))])
        balance = sparse.hstack([members, -members, -unit, unit])
        miss = np.repeat([0.0, 1.0], [2 * shapes, 2 * tasks])
        solution = optimize.milp(
            np.concatenate([costs, costs, np.full(2 * tasks, float(not costs.any()))]),
            integrality=1 - miss,
            bounds=optimize.Bounds(
                0, np.concatenate([self._keys_of_shape - quotas, quotas, *[self._sizes] * 2])
            ),
            constraints=[
                optimize.LinearConstraint(change, 1 - held, self._sizes - 1 - held),
                optimize.LinearConstraint(balance, self._targets - held, self._targets - held),
                optimize.LinearConstraint(miss, 0, allowed_miss),
            ],
            options={"mip_rel_gap": 0},
        )
        if solution.x is None:
            keys = np.bincount(self._entries[0], weights=self._keys_of_shape[self._entries[1]] > 0)
            raise InputError(
                "No split gives every task an item on both sides while items with one prompt stay "
                f"together. Merge the smallest tasks, such as {self._names[keys.argmin()]!r}."
            )
        moves: Floats = np.rint(solution.x)
        return quotas + moves[:shapes] - moves[shapes : 2 * shapes]
