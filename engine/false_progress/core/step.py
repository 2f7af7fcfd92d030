"""What a feedback policy is: a step from a state and some entries to a state and their answers.

Built-in policies and users' own, simulated boards and live ones all go through this step.
"""

import copy
import math
from dataclasses import fields
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from false_progress.core.arithmetic import Floats, Ints, best, comparable, round_to_step
from false_progress.core.attack.board import Grouping, Releases
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries
from false_progress.core.rules import LEVELS, Layout, Level
from false_progress.plumbing.limits import check_choice, check_positive

Part = Literal["open", "first_half", "second_half", "fresh"]
"""A set of items: the present ones, either half of them, or new ones that are kept private."""


class State(NamedTuple):
    """All that a policy remembers of a board's past."""

    count: int = 0  # type: ignore[assignment]
    """Entries so far."""
    leader: int = -1
    """The number of the entry in first place, from 0."""
    shown: float = -math.inf
    """Its score, as released."""
    row: Floats | None = None
    """Its item scores, if the policy needs them."""
    exact: float = -math.inf
    """Its unrounded score, likewise."""
    bar: float = -math.inf
    """An exact score that any entry must pass to unseat it."""
    memory: Any = None
    """Whatever else a user's policy keeps. A step changes it in place."""

    def copy(self) -> "State":
        return self._replace(memory=copy.deepcopy(self.memory))


class Policy:
    """A rule for what a leaderboard releases. It never knows who submits.

    This base releases every entry's scores, and the highest leads. A subclass is a frozen
    dataclass whose fields are numbers and then, if it has a choice, `level`.
    """

    kind: ClassVar[str]
    level: Level
    profiled: ClassVar[Part] = "open"
    """The items that give the released scores."""
    ranked: ClassVar[Part] = "open"
    """The items that decide who leads."""
    final: ClassVar[Part] = "open"
    """The items that decide the winner at the close."""
    leader_only: ClassVar[bool] = False
    """Whether an entry that does not take the lead is left without a score and a place."""

    def __post_init__(self) -> None:
        for name, value in self.settings.items():
            if name == "level":
                check_choice(name, value, LEVELS)
            else:
                check_positive(name, value)

    @property
    def settings(self) -> dict[str, Any]:
        """Its arguments, by name."""
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]

    @property
    def name(self) -> str:
        """Its name in tables, such as `ladder:2`."""
        words = [v if isinstance(v, str) else f"{v:.12g}" for v in self.settings.values()]
        return ":".join([self.kind, *words]).removesuffix(":task")

    @property
    def fresh_items(self) -> int:
        """The size of its fresh set, if it has one."""
        return int(self.settings["items"]) if self.final == "fresh" else 0

    @property
    def has_champion(self) -> bool:
        """Whether its leader leads on the items that will decide."""
        return self.ranked == self.final

    @property
    def knowledge(self) -> Knowledge:
        """What its published description tells an attacker."""
        return Knowledge(gated=self.leader_only)

    def grouping(self, layout: Layout) -> Grouping:
        return layout.groupings[self.level]

    def start(self) -> State:
        """The state of an empty board."""
        return State()

    def open(self, profiled: Entries, ranked: Entries, coins: Coins) -> tuple[State, Releases]:
        """Start a board with its existing models. All are shown their scores; the best leads."""
        shown = self._overall(ranked, 0, coins)
        first = best(shown)
        state = self.seat(ranked, first, first, float(shown[first]))._replace(count=len(ranked))
        told = shown if self.leader_only else self._overall(profiled, 0, coins)
        leads, own = np.arange(len(told)) == first, np.ones(len(told), dtype=bool)
        return state, Releases(self._profiles(profiled, 0, told, coins), told, leads, own)

    def step(
        self, state: State, profiled: Entries, ranked: Entries, coins: Coins
    ) -> tuple[State, Releases]:
        """Take entries in turn, up to the first that leads at most, and answer those taken.

        Taking a batch gives what taking its entries one by one would.
        """
        after = self.advance(state, ranked, coins)
        taken = profiled[: after.count - state.count]
        leads = np.arange(state.count, after.count) == after.leader
        if self.leader_only:
            told, own = np.where(leads, after.shown, state.shown), leads
        else:
            told, own = self._overall(taken, state.count, coins), np.ones(len(taken), dtype=bool)
        return after, Releases(self._profiles(taken, state.count, told, coins), told, leads, own)

    def advance(self, state: State, ranked: Entries, coins: Coins) -> State:
        """The state after a step, for a caller that reads no answer."""
        shown = self._overall(ranked, state.count, coins)
        ahead = np.flatnonzero(comparable(shown) > comparable(state.shown))
        index = self.first_to_lead(state, ranked, ahead)
        if index is None:
            return state._replace(count=state.count + len(ranked))
        return self.seat(ranked, index, state.count + index, float(shown[index]))

    def first_to_lead(self, state: State, ranked: Entries, ahead: Ints) -> int | None:
        """Of the entries whose shown score beats the leader's."""
        return int(ahead[0]) if len(ahead) else None

    def seat(self, ranked: Entries, index: int, number: int, shown: float) -> State:
        """The state in which one of some entries has just become leader."""
        return State(number + 1, number, shown)

    def blur(self, scores: Floats, first: int, coins: Coins, layout: Layout) -> Floats:
        """Exact scores as released. Row i is entry `first + i`: its overall score, then others."""
        return round_to_step(scores, layout.rules.step_pp)

    def _overall(self, entries: Entries, first: int, coins: Coins) -> Floats:
        return self.blur(entries.overall[:, None], first, coins, entries.scorer.layout)[:, 0]

    def _profiles(self, entries: Entries, first: int, told: Floats, coins: Coins) -> Floats:
        layout = entries.scorer.layout
        grouping = self.grouping(layout)
        if grouping.is_overall:
            return told[:, None]
        exact = entries.scorer.profile(entries.task_scores, grouping)
        return self.blur(np.column_stack([entries.overall, exact]), first, coins, layout)[:, 1:]
