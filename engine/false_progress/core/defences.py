"""The policies that hold something back. Each is one class of settings and one row of `KINDS`."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.entries import Entries, Entry
from false_progress.core.policies import RELEASED, Plain, Policy
from false_progress.core.rules import LEVELS, Layout, Level
from false_progress.errors import InputError
from false_progress.plumbing.limits import MAX_ITEMS, whole_number


@dataclass(frozen=True)
class Rounding(Policy):
    """Round every score to a step in percentage points. The order follows the rounded values."""

    kind = "rounding"
    step_pp: float
    level: Level = "task"

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(math.remainder(100, self.step_pp)) > 1e-9:
            raise InputError(f"step_pp must divide 100 evenly, which {self.step_pp!r} does not.")

    @property
    def description(self) -> str:
        return f"{super().description} Scores are rounded to steps of {self.step_pp:g} in 100."

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(step_pp=self.step_pp)

    def steps_pp(self, layout: Layout) -> tuple[float, float]:
        step = max(self.step_pp, layout.step_pp or 0)
        return step, step


@dataclass(frozen=True)
class Noise(Policy):
    """Add Gaussian noise to every score, within 0 and 1. The order follows the noisy values."""

    kind = "noise"
    sd_pp: float
    level: Level = "task"

    @property
    def description(self) -> str:
        return f"{super().description} Each gets random noise of about {self.sd_pp:g} in 100."

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(noisy=True)

    @property
    def noise_pp(self) -> float:
        return self.sd_pp


@dataclass(frozen=True)
class Ladder(Policy):
    """Show a new overall score only if it beats the leader's by `z` paired standard errors.

    Any other entry is shown the leader's score. With `z=1` this is the parameter-free Ladder of
    Blum and Hardt (2015).
    """

    kind = "ladder"
    z: float = 1
    level: Level = field(default="aggregate", init=False, repr=False)

    @property
    def step(self) -> str:
        return f"more than {self.z:g} × the standard error of their difference"

    @property
    def description(self) -> str:
        return (
            f"An entry is shown its overall score only if it beats the leader by {self.step}. "
            "Any other entry gets no score and no place."
        )

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(gated=True)

    def margins(self, entries: Entries, indices: Ints, leader: Entry) -> Floats:
        items = len(leader.item_scores)  # The sample deviation, as Blum and Hardt have it.
        z = self.z * math.sqrt(items / max(items - 1, 1))
        return np.maximum(z * entries.paired_errors(leader, indices), self.least_margin(leader))


@dataclass(frozen=True)
class Split(Ladder):
    """Release task scores from one half of the items, and rank by a `Ladder` on the other."""

    kind = "split"
    level: Level = field(default="task", init=False, repr=False)
    halved = True

    @property
    def description(self) -> str:
        return (
            "Every entry is shown task scores from half of the items. The other half names the "
            f"leader, whom an entry must beat by {self.step}. Any other entry gets no place."
        )


@dataclass(frozen=True)
class Stair(Ladder):
    """A `Ladder` whose step is never less than `z` standard errors of the leader's own score.

    A near copy of the leader has a tiny paired error, so a ladder lets it climb on a few lucky
    items. An independent model's paired error is about as large as the leader's own error, so
    the floor costs it little.
    """

    kind = "stair"

    @property
    def step(self) -> str:
        return (
            f"more than {self.z:g} × the standard error of the leader’s score or of their "
            "difference, whichever is larger"
        )

    def least_margin(self, leader: Entry) -> float:
        return self.z * leader.standard_error


@dataclass(frozen=True)
class Guarded(Policy):
    """Every entry keeps its scores and its place. A `Stair` on fresh `items` names the champion."""

    kind = "guarded"
    z: float = 1
    items: int = 500
    level: Level = "task"

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("items", self.items, 1, MAX_ITEMS)

    @property
    def description(self) -> str:
        return (
            f"Every entry is shown {RELEASED[self.level]}, on the open items. {self.items:,} "
            "guarded items reveal only the champion and its score. To become champion, an entry "
            f"must beat the leader there by {self._stair.step}."
        )

    @property
    def knowledge(self) -> Knowledge:
        return self._stair.knowledge

    def least_margin(self, leader: Entry) -> float:
        return self._stair.least_margin(leader)

    def margins(self, entries: Entries, indices: Ints, leader: Entry) -> Floats:
        return self._stair.margins(entries, indices, leader)

    @cached_property
    def _stair(self) -> Stair:
        return Stair(self.z)

    @property
    def guarded_items(self) -> int:
        return self.items

    @property
    def leader_only(self) -> bool:
        return False


KINDS: dict[str, type[Policy]] = {
    policy.kind: policy for policy in (Plain, Rounding, Noise, Ladder, Split, Stair, Guarded)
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
