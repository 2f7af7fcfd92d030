"""Routes: rules from (prompt key, task) to a model. Models and tasks are positions here."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from false_progress.core.arithmetic import Ints
from false_progress.core.attack.prompts import Picker, Prompts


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
        return np.full(len(prompts), self.model, dtype=np.int16)


class ByTask(NamedTuple):
    """Each task goes to its own model."""

    model_of_task: tuple[int, ...]

    @property
    def models(self) -> set[int]:
        return set(self.model_of_task)

    def choose(self, prompts: Prompts) -> Ints:
        return np.array(self.model_of_task, dtype=np.int16)[prompts.tasks]


@dataclass(eq=False, slots=True)
class Flipped:
    """`base`, but for the prompts that one draw picks, which follow `target`."""

    base: Route
    target: Route
    picker: Picker
    draw: int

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
            (picked,) = prompts.picked(flip.picker, range(flip.draw, flip.draw + 1))
            choices = np.where(picked, flip.target.choose(prompts), choices)
        return choices


_flipped: Callable[..., Flipped] = lru_cache(maxsize=2**13)(Flipped)
"""Climbs on several boards often take the same path. As the same objects, they share their work."""

Layers = Sequence[tuple[Picker, "Route | Batch"]]
"""Flips that are made in turn. Each picks only prompts that the one before it picked."""


class Batch:
    """Routes that differ only in their draw: each is `base` under that draw of the `layers`."""

    base: Route
    layers: Layers
    draws: range

    def __len__(self) -> int:
        return len(self.draws)

    def __getitem__(self, index: int) -> Route:
        raise NotImplementedError


@dataclass(unsafe_hash=True)
class Flips(Batch):
    """A batch of `Flipped` routes."""

    base: Route
    target: Route | Batch
    """The routes of a batch take equal turns."""
    picker: Picker
    draws: range

    def __post_init__(self) -> None:
        self.layers = [(self.picker, self.target)]

    def __getitem__(self, index: int) -> Flipped:
        target = self.target
        if isinstance(target, Batch):
            target = target[index * len(target) // len(self)]
        return _flipped(self.base, target, self.picker, self.draws[index])
