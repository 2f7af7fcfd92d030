"""The built-in policies. Each is one class and one entry of `KINDS`."""

import math
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import ndtri

from false_progress.core.arithmetic import Floats, Ints, round_to_step
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries
from false_progress.core.rules import LEVELS, Layout, Level
from false_progress.core.step import Policy, State
from false_progress.errors import InputError
from false_progress.plumbing.limits import MAX_ITEMS, whole_number

_TIE = 5e-11
"""A lead that agrees with a margin to ten decimals is equal to it."""


@dataclass(frozen=True)
class Plain(Policy):
    """Release every entry's scores as they are.

    Parameters
    ----------
    level
        A score for each `task`, for each `category`, or the `aggregate` alone.
    """

    kind = "plain"
    level: Level = "task"

    @property
    def name(self) -> str:
        """Its name in tables, which is its level."""
        return self.level


@dataclass(frozen=True)
class Rounding(Policy):
    """Round every score. The order follows the rounded values.

    Parameters
    ----------
    step_pp
        The unit of rounding, in percentage points. It must divide 100.
    level
        As for `Plain`.
    """

    kind = "rounding"
    step_pp: float
    level: Level = "task"

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(math.remainder(100, self.step_pp)) > 1e-9:
            raise InputError(f"step_pp must divide 100 evenly, which {self.step_pp!r} does not.")

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(step_pp=self.step_pp)

    def blur(self, scores: Floats, first: int, coins: Coins, layout: Layout) -> Floats:
        return round_to_step(scores, max(self.step_pp, layout.rules.step_pp or 0))


@dataclass(frozen=True)
class Noise(Policy):
    """Add Gaussian noise to every score, within 0 and 1. The order follows the noisy values.

    Parameters
    ----------
    sd_pp
        The standard deviation, in percentage points.
    level
        As for `Plain`.
    """

    kind = "noise"
    sd_pp: float
    level: Level = "task"

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(noisy=True)

    def blur(self, scores: Floats, first: int, coins: Coins, layout: Layout) -> Floats:
        numbers = np.arange(first, first + len(scores), dtype=np.uint64)
        noise = ndtri(coins.uniforms(numbers, scores.shape[1])) * (self.sd_pp / 100)
        return super().blur((scores + noise).clip(0, 1), first, coins, layout)


@dataclass(frozen=True)
class Ladder(Policy):
    """Show an entry its overall score only if it clearly beats the leader's; else show that.

    Parameters
    ----------
    z
        The step, in paired standard errors. With 1, this is the parameter-free Ladder of Blum and
        Hardt (2015).
    """

    kind = "ladder"
    level = "aggregate"
    leader_only = True
    z: float = 1

    def least_margin(self, leader: Entries) -> float:
        """How far any entry must beat this one leader."""
        return 0

    def seat(self, ranked: Entries, index: int, number: int, shown: float) -> State:
        leader = ranked[index : index + 1]
        exact = leader.overall.item()
        bar = exact + self.least_margin(leader)
        return State(number + 1, number, shown, leader.row(0), exact, bar)

    def first_to_lead(self, state: State, ranked: Entries, ahead: Ints) -> int | None:
        if state.row is None:  # The board is empty.
            return 0
        ahead = ahead[ranked.overall[ahead] > state.bar + _TIE]
        items = len(state.row)  # The sample deviation, as Blum and Hardt have it.
        z = self.z * math.sqrt(items / max(items - 1, 1))
        taken = 2  # The first often clears the step, so compare few at first.
        while len(ahead):
            block, ahead, taken = ahead[:taken], ahead[taken:], 8 * taken
            errors = ranked[block].paired_errors(state.row)
            clear = ranked.overall[block] - state.exact > z * errors + _TIE
            if clear.any():
                return int(block[clear.argmax()])
        return None


@dataclass(frozen=True)
class Split(Ladder):
    """Release task scores from one half of the items, and rank by a `Ladder` on the other.

    Parameters
    ----------
    z
        The ladder's step.
    """

    kind = "split"
    level = "task"  # type: ignore[assignment]
    profiled, ranked, final = "first_half", "second_half", "second_half"


@dataclass(frozen=True)
class Stair(Ladder):
    """A `Ladder` whose step is never less than `z` standard errors of the leader's own score.

    A near copy of the leader has a tiny paired error, so a ladder lets it climb on a few lucky
    items. An independent model's paired error is about as large as the leader's own error, so
    the floor costs it little.

    Parameters
    ----------
    z
        The step, in whichever of the two errors is larger.
    """

    kind = "stair"

    def least_margin(self, leader: Entries) -> float:
        return self.z * leader.scorer.standard_error(leader.row(0))


@dataclass(frozen=True)
class Guarded(Stair):
    """Every entry keeps its scores and its place. A `Stair` on fresh items names the champion.

    Parameters
    ----------
    z
        The stair's step.
    items
        The number of fresh items.
    level
        What is released of the present items, as for `Plain`.
    """

    kind = "guarded"
    ranked = final = "fresh"
    leader_only = False
    items: int = 500
    level: Level = "task"  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("items", self.items, 1, MAX_ITEMS)


@dataclass(frozen=True)
class Sealed(Policy):
    """Every entry keeps its scores and its place. Fresh items release nothing until the close.

    Parameters
    ----------
    items
        The number of fresh items.
    level
        What is released of the present items, as for `Plain`.
    """

    kind = "sealed"
    final = "fresh"
    items: int = 500
    level: Level = "task"

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("items", self.items, 1, MAX_ITEMS)


KINDS: dict[str, type[Policy]] = {
    policy.kind: policy
    for policy in (Plain, Rounding, Noise, Ladder, Split, Stair, Guarded, Sealed)
}


def parse_policy(name: str) -> Policy:
    """The built-in policy that has this name in tables."""
    kind, *words = name.strip().lower().split(":")
    if kind in LEVELS:
        kind, words = "plain", [kind, *words]
    try:
        settings = [word if word in LEVELS else _number(word) for word in words or [""]]
        return KINDS[kind](*settings)
    except InputError as error:
        raise InputError(f"The policy {name!r} cannot be used: {error}") from None
    except (KeyError, TypeError, ValueError):
        forms = [
            ":".join([kind, *(f.name.upper() for f in fields(policy) if f.name != "level")])  # type: ignore[arg-type]
            for kind, policy in KINDS.items()
            if policy is not Plain
        ]
        raise InputError(
            f"A policy must be one of {', '.join([*LEVELS, *forms])}, with numbers in place of "
            f"the capitals, not {name!r}."
        ) from None


def _number(word: str) -> float:
    return int(word) if word.isdecimal() else float(word)
