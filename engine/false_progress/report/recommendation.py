"""Which policy to run, from the candidates on the present items and the designs with fresh ones."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from false_progress.core.arithmetic import exceeds
from false_progress.core.policies import KINDS, Plain, Rounding
from false_progress.core.rules import Level
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Policy
from false_progress.report.findings import Candidate, Recommendation, Size
from false_progress.studies import sizing
from false_progress.studies.lifespan import COLUMNS
from false_progress.studies.matchups import Threat

_LEADER_ONLY_BELOW = 0.9
"""A user's policy counts as leader-only if it tells fewer of the entrants their own score."""


def open_level(present: Policy) -> Level:
    """A design with fresh items tells entrants as much as today, or else task scores."""
    return "task" if present.leader_only else present.level


def candidates(
    policies: Sequence[Policy], summary: pd.DataFrame, lifespans: pd.DataFrame, threat: Threat
) -> list[Candidate]:
    """Each policy with its record against one threat."""
    told = summary[summary["metric"] == "told_own_score"].set_index("policy")["mean"]
    rows, made = lifespans.set_index("policy")[COLUMNS].to_dict("index"), []
    for policy in policies:
        row = rows[policy.name]
        # Results on the present items tell no more about fresh ones than task scores do.
        is_safe = policy.fresh_items and threat.published == "task"
        made.append(
            Candidate(
                policy=policy.name,
                **row | {"limited_by": None if row["at_least"] else row["limited_by"]},  # type: ignore[arg-type]
                published="items" if is_safe else threat.published,
                level=policy.level,
                leader_only=policy.leader_only or bool(told[policy.name] < _LEADER_ONLY_BELOW),
                told_own_score=told[policy.name],
                guarded_items=policy.fresh_items,
                has_champion=policy.has_champion,
                built_in=policy.kind in KINDS,
                stateless=isinstance(policy, Plain | Rounding),
            )
        )
    return made


def recommend(
    present: str, measured: Sequence[Candidate], threat: Threat, *, held: bool, stated: bool
) -> Recommendation:
    """`stated` says whether the user has said what was published. Ties go to the first measured."""
    today = next(one for one in measured if one.policy == present)
    limit = threat.tolerances.honest_cost_pp

    def preference(one: Candidate) -> tuple[int, ...]:
        is_risky = not stated and one.published != "items"
        is_change, fineness = one is not today, ("task", "category", "aggregate").index(one.level)
        costs = bool(one.guarded_items), not one.has_champion, fineness, one.guarded_items
        return not one.at_least, is_risky, -one.lifespan, is_change, *costs

    # A policy that held is in use already, so its cost to entrants is no reason to drop it.
    usable = [
        one
        for one in sorted(measured, key=preference)
        if one.lifespan and ((one is today and held) or not exceeds(one.honest_cost_high, limit))
    ]
    fair = [one for one in usable if not one.leader_only or (one is today and held)]
    choice = fair[0] if fair else replace(today, lifespan=0, at_least=False)
    kinds: dict[object, Candidate] = {}
    for one in [choice, *usable] if fair else usable:
        is_gated = one.leader_only and one not in fair
        kinds.setdefault((bool(one.guarded_items), one.has_champion, is_gated), one)
    others = [one for one in kinds.values() if one is not choice]
    return Recommendation(choice=choice, meets=choice.at_least, alternatives=others)


def size(snapshot: Snapshot, advised: Candidate, threat: Threat) -> Size:
    """How sure the number of fresh items is, and what could be had with none."""
    found, champion = snapshot.disagreement, advised.has_champion
    low, calculated, high = (
        sizing.items_needed(variance, threat, with_champion=champion)
        for variance in (found.low, found.median, found.high)
    )
    enlarged = advised.guarded_items / calculated
    needed = sizing.items_needed(found.median, threat, with_champion=False)
    own = max(min(needed, len(snapshot.items) // 2), 1)
    _, luck = sizing.winners_harm(min(threat.teams, threat.budgets[-1]))
    return Size(
        disagreement=found.median,
        calculated=calculated,
        low=sizing.rounded_up(low * enlarged),
        high=sizing.rounded_up(high * enlarged),
        own_items=own,
        own_inflation_pp=100 * luck * math.sqrt(found.median / (2 * own)),
    )
