"""Routes: rules from (prompt key, task) to a model. Models and tasks are positions here."""

import copy
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from false_progress.core.arithmetic import Bools, Ints
from false_progress.core.coins import Coins, Words

_MOST_CELLS, _KEPT_WORDS = 2**23, 2**23


class Prompts:
    """Prompt keys with their tasks, sorted by task. They keep their coins, which attacks share."""

    def __init__(self, codes: Words, tasks: Ints) -> None:
        self.codes, self.tasks = codes, tasks
        self._all_codes, self._places = codes, np.arange(len(codes))
        self._kept: dict[tuple[Coins, int, int], Words] = {}

    def part(self, chosen: Ints) -> "Prompts":
        part = copy.copy(self)
        part.codes, part.tasks = self.codes[chosen], self.tasks[chosen]
        part._places = self._places[chosen]
        return part

    def words(self, coins: Coins, first: int, count: int) -> Words:
        """As `coins.words` gives them for these keys."""
        if (coins, first, count) not in self._kept:
            if sum(words.size for words in self._kept.values()) > _KEPT_WORDS:
                self._kept.clear()
            self._kept[coins, first, count] = coins.words(self._all_codes, first, count)
        return self._kept[coins, first, count].take(self._places, axis=0)

    def by_task(self) -> Iterator[tuple[int, slice]]:
        """Each task that has prompts here, and where they are."""
        start = 0
        for task, count in enumerate(np.bincount(self.tasks).tolist()):
            if count:
                yield task, slice(start, start + count)
            start += count

    def pages(self, draws: int) -> list[slice]:
        """Runs of draws that are short enough for a matrix of prompts × draws to stay small."""
        length = 64 * max(_MOST_CELLS // (64 * len(self._all_codes) + 1), 1)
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
        words = prompts.words(self.coins, places.start, len(places))
        for row in range(1, self.halvings):
            words &= prompts.words(self.coins, (row << 32) + places.start, len(places))
        bits = np.unpackbits(words.astype("<u8", copy=False).view(np.uint8), bitorder="little")
        picked = bits.view(bool).reshape(len(words), 64 * len(places))
        return picked[:, draws.start % 64 :][:, : len(draws)]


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
