"""Routes: rules from (prompt key, task) to a model. Models and tasks are positions here."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from false_progress.core.arithmetic import Bools, Ints
from false_progress.core.coins import Coins, Words

_MOST_CELLS = 2**23


class Prompts(NamedTuple):
    """Prompt keys with their tasks, sorted by task."""

    codes: Words
    tasks: Ints

    def part(self, chosen: Ints) -> "Prompts":
        return Prompts(self.codes[chosen], self.tasks[chosen])

    def by_task(self) -> Iterator[tuple[int, slice]]:
        """Each task that has prompts here, and where they are."""
        start = 0
        for task, count in enumerate(np.bincount(self.tasks).tolist()):
            if count:
                yield task, slice(start, start + count)
            start += count

    def pages(self, draws: int) -> list[slice]:
        """Runs of draws that are short enough for a matrix of prompts × draws to stay small."""
        length = 64 * max(_MOST_CELLS // (64 * len(self.codes) + 1), 1)
        return [slice(start, start + length) for start in range(0, draws, length)]


class Picker(Protocol):
    def picks(self, prompts: Prompts, draws: range) -> Bools:
        """Keys × draws: whether each draw picks each key."""


class Lottery(NamedTuple):
    """Each draw picks a share `2**-halvings` of the keys: those whose coins all fall heads."""

    coins: Coins
    halvings: int = 1

    def picks(self, prompts: Prompts, draws: range) -> Bools:
        places = range(draws.start // 64, (draws.stop + 63) // 64)
        rows = np.add.outer(np.arange(self.halvings) << 32, places)  # One row for each halving
        words = np.bitwise_and.reduce(self.coins.words(prompts.codes, rows))
        octets = np.ascontiguousarray(words.T, "<u8").view(np.uint8)
        picked = np.unpackbits(octets, bitorder="little").reshape(len(octets), 64 * len(places))
        return picked.view(bool)[:, draws.start % 64 :][:, : len(draws)]


class Route(Protocol):
    @property
    def models(self) -> set[int]:
        """Those that it may choose."""

    def choose(self, prompts: Prompts) -> Ints:
        """The model for each prompt."""


class Single(NamedTuple):
    """Everything goes to one model."""

    model: int

    @property
    def models(self) -> set[int]:
        return {self.model}

    def choose(self, prompts: Prompts) -> Ints:
        return np.full(len(prompts.codes), self.model)


class ByTask(NamedTuple):
    """Each task goes to its own model."""

    model_of_task: tuple[int, ...]

    @property
    def models(self) -> set[int]:
        return set(self.model_of_task)

    def choose(self, prompts: Prompts) -> Ints:
        return np.array(self.model_of_task)[prompts.tasks]


@dataclass(eq=False)
class Flipped:
    """`base`, but for the prompts that one draw picks, which follow `target`."""

    base: Route
    target: Route
    lottery: Lottery
    draw: int

    def picks(self, prompts: Prompts) -> Bools:
        return self.lottery.picks(prompts, range(self.draw, self.draw + 1))[:, 0]

    def unwound(self, known: Container[object] = ()) -> tuple[Route, list["Flipped"]]:
        """The first or last `known` base, and the flips since: a climb chains thousands."""
        route: Route = self
        flips = []
        while isinstance(route, Flipped) and route not in known:
            flips.append(route)
            route = route.base
        return route, flips[::-1]

    @property
    def models(self) -> set[int]:
        base, flips = self.unwound()
        return base.models.union(*(flip.target.models for flip in flips))

    def choose(self, prompts: Prompts) -> Ints:
        base, flips = self.unwound()
        choices = base.choose(prompts)
        for flip in flips:
            choices = np.where(flip.picks(prompts), flip.target.choose(prompts), choices)
        return choices


class Batch:
    """Routes that differ only in their draw.

    Each starts as `base`. In every layer, the keys that its draw picks move on to that layer's
    route. A layer picks only keys that the one before it picked.
    """

    base: Route
    layers: Sequence[tuple[Picker, Route]]
    draws: range

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Route:
        raise NotImplementedError


class Flips(Batch):
    """A batch of `Flipped` routes."""

    def __init__(self, base: Route, target: Route, lottery: Lottery, draws: range) -> None:
        self.base, self.layers, self.draws = base, [(lottery, target)], draws
        self._target, self._lottery = target, lottery

    def __getitem__(self, index: int) -> Flipped:
        return Flipped(self.base, self._target, self._lottery, self.draws[index])
