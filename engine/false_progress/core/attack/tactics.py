"""The settings that adapt an attack to a policy that it knows, and those worth trying."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import NamedTuple

from false_progress.core.attack.endpoints import POOLS
from false_progress.errors import InputError
from false_progress.plumbing.limits import check_choice, whole_number

GAPS_PP = (2.5, 4, 6, 10, 15, 25, 40, 60)


@dataclass(frozen=True, kw_only=True)
class Tactics:
    """Settings of an attack. Each attack reads those that concern it."""

    endpoints: str | None = None
    """`task_linear`: the endpoint rule. By default `top5`, or `ranked5` if that has no pair."""
    gap_pp: float | None = None
    """`downgrade`, `hill_climb`: the partner is the model about this far behind the leader."""
    rivals: int = 4
    """`hill_climb` with no gap, and blends: how many of the next-ranked models take part."""
    blend: bool = False
    """`best_of_k`, `hill_climb` with no gap: use random blends of the leader and its rivals."""
    flip_share: float = 1 / 8
    """`hill_climb`: the share of prompt keys flipped in a step; 1/2, 1/4, 1/8 and so on."""
    recentre: bool = False
    """Decoders: correct for genuine scores that were rounded or noisy."""
    resubmit: bool = False
    """Decoders: spend half of the budget on repeats of the final router, for a lucky noise draw."""
    edge_step_pp: float | None = None
    """Decoders: first move the probes onto an edge of this rounding step."""
    ties: str | None = None
    """`best_per_task`: whether a tie goes to the `weakest` model, as by default, or `strongest`."""
    by_task: bool = False
    """Blends: draw each task's prompts from the models that are best on that task."""
    head_start: bool = False
    """`hill_climb`: start from the `best_per_task` router, not from the leader."""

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


def best_per_task_tactics(known: Knowledge) -> list[Tactics]:
    return [Tactics(ties="weakest"), Tactics(ties="strongest")]


def best_of_k_tactics(known: Knowledge) -> list[Tactics]:
    by_task = [Tactics(blend=True, by_task=True, rivals=rivals) for rivals in (1, 3)]
    blends = [Tactics(blend=True, rivals=rivals) for rivals in (2, 5)]
    return [Tactics(), *blends, *by_task * known.by_task]


def hill_climb_tactics(known: Knowledge) -> list[Tactics]:
    shares = (1 / 2, 1 / 8, 1 / 32, 1 / 128)
    by_task = [
        *(
            Tactics(rivals=rivals, blend=True, by_task=True, flip_share=1 / 2)
            for rivals in (1, 2, 3)
        ),
        Tactics(rivals=3, blend=True, by_task=True, flip_share=1 / 2, head_start=True),
        Tactics(head_start=True),
    ]
    return [
        *(Tactics(rivals=rivals, flip_share=share) for rivals in (4, 1) for share in shares),
        *(Tactics(gap_pp=gap, flip_share=share) for gap in (10, 30) for share in shares[1:]),
        *(Tactics(rivals=rivals, blend=True, flip_share=1 / 2) for rivals in (2, 5)),
        *by_task * known.by_task,
    ]


def task_linear_tactics(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, endpoints="ranked5") for tactics in _decoder_tactics(known)]


def downgrade_tactics(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, gap_pp=gap) for tactics in _decoder_tactics(known) for gap in GAPS_PP]


def _decoder_tactics(known: Knowledge) -> list[Tactics]:
    if known.noisy:
        return [Tactics(recentre=True), Tactics(recentre=True, resubmit=True)]
    if known.step_pp is not None:
        return [Tactics(recentre=True), Tactics(recentre=True, edge_step_pp=known.step_pp)]
    return [Tactics(recentre=known.gated)]
