"""The settings that adapt an attack to a policy that it knows."""

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import NamedTuple

from false_progress.core.attack.endpoints import POOLS
from false_progress.errors import InputError
from false_progress.plumbing.limits import check_choice, whole_number


@dataclass(frozen=True, kw_only=True)
class Tactics:
    """Settings that adapt an attack to a policy. Each attack reads those that concern it.

    Parameters
    ----------
    endpoints
        `task_linear`: the endpoint rule. By default `top5`, or `ranked5` if that has no pair.
    gap_pp
        `downgrade`, `hill_climb`: the partner is the model about this far behind the leader.
    rivals
        `hill_climb` with no gap, and blends: how many of the next-ranked models take part.
    blend
        `best_of_k`, `hill_climb` with no gap: use random blends of the leader and its rivals.
    flip_share
        Climbs: the share of prompts flipped in a step; 1/2, 1/4, 1/8 and so on.
    recentre
        Decoders: correct for genuine scores that were rounded or noisy.
    resubmit
        Decoders: spend half of the budget on repeats of the final router, for a lucky noise draw.
    edge_step_pp
        Decoders: first move the probes onto an edge of this rounding step.
    ties
        `best_per_task`: whether a tie goes to the `weakest` model, as by default, or `strongest`.
    by_task
        Blends: draw each task's prompts from the models that are best on that task.
    head_start
        `hill_climb`: start from the `best_per_task` router, not from the leader.
    gain_pp
        `variants`: how much better than the leader each truly is. It may be negative.
    climb
        `variants`: make each from the last one that took the lead.
    """

    endpoints: str | None = None
    gap_pp: float | None = None
    rivals: int = 4
    blend: bool = False
    flip_share: float = 1 / 8
    recentre: bool = False
    resubmit: bool = False
    edge_step_pp: float | None = None
    ties: str | None = None
    by_task: bool = False
    head_start: bool = False
    gain_pp: float = 0
    climb: bool = False

    def __post_init__(self) -> None:
        if self.endpoints is not None:
            check_choice("endpoints", self.endpoints, POOLS)
        if self.ties is not None:
            check_choice("ties", self.ties, ("weakest", "strongest"))
        whole_number("rivals", self.rivals, 1, 100)
        if self.flip_share not in [2.0**-halvings for halvings in range(1, 21)]:
            raise InputError(
                f"flip_share must be 1/2, 1/4, 1/8 and so on, not {self.flip_share!r}."
            )
        for name in ("gap_pp", "edge_step_pp"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) <= 100):
                raise InputError(f"{name} must be above 0 and at most 100, not {value!r}.")

    @property
    def halvings(self) -> int:
        """How many times 1 is halved to give `flip_share`."""
        return round(-math.log2(self.flip_share))

    def __str__(self) -> str:
        values = {field: getattr(self, field.name) for field in fields(self)}
        changed = [f"{f.name}={value}" for f, value in values.items() if value != f.default]
        return " ".join(changed) or "defaults"


DEFAULTS = Tactics()


class Knowledge(NamedTuple):
    """What a policy's published description tells an attacker."""

    noisy: bool = False
    step_pp: float | None = None
    gated: bool = False
    """Only an entry that takes the lead is shown its own overall score."""
    by_task: bool = False
    """The genuine models' scores are known by task or by category."""
    told_overall: bool = False
    """The attacker is told their exact overall scores, since the policy may hide their order."""
