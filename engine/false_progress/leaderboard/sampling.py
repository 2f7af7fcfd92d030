"""Which items a trial gives feedback from. Items with one prompt key stay together."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from false_progress.arithmetic import Bools, Floats, Ints
from false_progress.coins import Coins, Words
from false_progress.errors import InputError

_MOST_SHAPES_ACROSS_TASKS = 100


def _places(groups: Ints, codes: Words, coins: Coins) -> Ints:
    """Each key's place in a random order of its group."""
    order = coins.words(codes, 0, 1)[:, 0].argsort()
    compact = groups.astype(np.min_scalar_type(int(groups.max())))  # Small integers sort faster.
    order = order[compact[order].argsort(kind="stable")]
    sizes = np.bincount(groups)
    places = np.empty(len(codes), dtype=np.intp)
    places[order] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def draw_halves(codes: Words, tasks: Ints, coins: Coins) -> tuple[Bools, Bools]:
    """Deal each task's prompt keys to two halves in turn.

    A task that cannot be divided counts whole in both, so that each half scores every task.
    """
    unique, first_item, key_of_item = np.unique(codes, return_index=True, return_inverse=True)
    first = (_places(tasks[first_item], unique, coins) % 2 == 1)[key_of_item]
    in_first = np.bincount(tasks, weights=first)
    undivided = ((in_first == 0) | (in_first == np.bincount(tasks)))[tasks]
    return first | undivided, ~first | undivided


class Splitter:
    """Draws the reused set of each trial.

    A key's *shape* is the number of its items in each task. A draw settles how many keys of
    each shape are held out, and then picks that many at random.
    """

    def __init__(
        self,
        codes: Words,
        tasks: Ints,
        names: tuple[str, ...],
        share: float,
        strata: Sequence[int] = (),
    ) -> None:
        """Tasks in one of the `strata` share its count, by largest remainder."""
        self._names, self._share = names, share
        self._sizes = np.bincount(tasks)
        if (self._sizes < 2).any():
            raise InputError(f"Task {names[self._sizes.argmin()]!r} has too few items to split.")
        exact, stratum = share * self._sizes, np.array(strata or range(len(names)))
        counts = np.floor(exact + 1e-9)
        spare = np.rint(np.bincount(stratum, exact)) - np.bincount(stratum, counts)
        order = np.lexsort(((counts - exact).round(9), stratum))
        place = np.arange(len(order)) - np.searchsorted(stratum[order], stratum[order])
        counts[order] += place < spare[stratum[order]]
        self.targets: Floats = np.clip(counts, 1, self._sizes - 1)
        """How many items of each task to hold out."""
        self._codes, first_item, self._key_of_item, copies = np.unique(
            codes, return_index=True, return_inverse=True, return_counts=True
        )
        # Shapes 0 to len(names) - 1 are lone items; the rest are keys with several.
        self._shape_of_key = tasks[first_item]
        tasks_of_key: dict[int, list[int]] = {}
        for item in np.flatnonzero(copies[self._key_of_item] > 1):
            tasks_of_key.setdefault(int(self._key_of_item[item]), []).append(int(tasks[item]))
        shapes: dict[tuple[int, ...], int] = {(task,): task for task in range(len(names))}
        for key, members in sorted(tasks_of_key.items()):
            self._shape_of_key[key] = shapes.setdefault(tuple(sorted(members)), len(shapes))
        self._tangled = sum(shape[0] != shape[-1] for shape in shapes) > _MOST_SHAPES_ACROSS_TASKS
        self._keys_of_shape = np.bincount(self._shape_of_key, minlength=len(shapes))
        self._entries = np.array([(task, i) for shape, i in shapes.items() for task in shape]).T

    def draw(self, coins: Coins) -> Bools:
        """Whether each item is reused."""
        places = _places(self._shape_of_key, self._codes, coins)
        return (places >= self._quotas(coins)[self._shape_of_key])[self._key_of_item]

    def _held_out(self, quotas: Floats) -> Floats:
        task, shape = self._entries
        return np.bincount(task, weights=quotas[shape]).astype(np.float64)

    def _quotas(self, coins: Coins) -> Floats:
        tasks, shapes = len(self._names), len(self._keys_of_shape)
        if shapes == tasks:
            return self.targets
        luck = coins.derive("shapes").uniforms(np.arange(shapes, dtype=np.uint64), 2).T
        quotas: Floats = np.floor(self._share * self._keys_of_shape + luck[0])
        quotas[:tasks] = 0
        self._descend(quotas, luck[1])
        shortfall = self.targets - self._held_out(quotas)
        quotas[:tasks] = np.clip(shortfall, 0, self._keys_of_shape[:tasks])
        held = self._held_out(quotas)
        miss = np.abs(held - self.targets).sum()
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

        while miss(shortfall := (self.targets - self._held_out(quotas))[task]).any():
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
        return float(np.abs(self._held_out(self._repair(nothing, nothing)) - self.targets).sum())

    def _repair(self, quotas: Floats, costs: Floats, allowed_miss: float = np.inf) -> Floats:
        """The cheapest valid change within `allowed_miss`; with no costs, the nearest one."""
        from scipy import optimize, sparse  # Slow to import, and needed only for duplicates.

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
                optimize.LinearConstraint(balance, self.targets - held, self.targets - held),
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
        counts = self._counts(size)
        strata = np.repeat(np.arange(len(counts)), counts)
        labels = (strata << 32) + np.arange(len(strata)) - (np.cumsum(counts) - counts)[strata]
        luck, keys = coins.words(labels.astype(np.uint64), 0, 2).T
        within = (luck >> np.uint64(32)).astype(np.intp) * self._in_stratum[strata] >> 32
        prompts = (np.cumsum(self._in_stratum) - self._in_stratum)[strata] + within
        if len(self._sizes) == len(self._tasks):
            return prompts, keys
        return self._with_every_task(prompts, keys, coins)

    def _with_every_task(self, prompts: Ints, keys: Words, coins: Coins) -> tuple[Ints, Words]:
        """The items of some prompts. A task that none of them is in gets a draw of its own."""
        sizes = self._sizes[prompts]
        offsets = np.repeat(self._starts[prompts] - np.cumsum(sizes) + sizes, sizes)
        items = self._items[offsets + np.arange(len(offsets))]
        missed = np.setdiff1d(self._tasks, self._tasks[items])
        if not len(missed):
            order = self._tasks[items].argsort(kind="stable")
            return items[order], np.repeat(keys, sizes)[order]
        luck, key = coins.derive("missed").words(missed[:1].astype(np.uint64), 0, 2)[0]
        choices = self._prompt_of_item[self._tasks == missed[0]]
        extra = choices[int(luck) % len(choices)]
        return self._with_every_task(np.append(prompts, extra), np.append(keys, key), coins)
