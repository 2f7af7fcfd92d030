"""What each policy costs honest entrants, and what they still learn."""

import numpy as np

from false_progress.verify import plain
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.genuine import Genuine
from false_progress.verify.manifest import LEVELS
from false_progress.verify.plain import Array
from false_progress.verify.records import OPTIONAL_SCORE, SCORE, Column, Records
from false_progress.verify.studies import defence

COSTS = "honest_cost.parquet"
_REPLAYS_PER_TRIAL = 8
_ORDERS = ("random", "late")
_COMPARED_MODELS = 300
"""Of more models, a random sample is compared, which the records do not name."""


def check(audit: Audit, genuine: Genuine) -> None:
    policies, trials = audit.records[defence.FILE].axes["policy"], audit.protocol.trials
    costs = audit.read(
        COSTS,
        {"trial": range(_REPLAYS_PER_TRIAL * trials), "policy": policies},
        {f"{order}_{kind}": SCORE for order in _ORDERS for kind in ("unrestricted", "heldout")},
    )
    unrestricted = np.isin(policies, LEVELS)
    for order in _ORDERS:
        free = f"{order}_unrestricted"
        costs.constant("policy", free)
        costs.match(f"{order}_heldout", costs[free], free, where=unrestricted)
    check_leaders(costs.only("trial", range(trials)), genuine.shown, genuine.heldout)
    lessons = audit.read(
        "honest_lessons.parquet",
        {"policy": policies},
        {"pairs_ordered": OPTIONAL_SCORE, "task_error_pp": Column(0, 1000, optional=True)},
    )
    _check_lessons(lessons, genuine, unrestricted)
    for policy in policies:
        own = costs.at(policy=policy)
        metrics = {
            f"honest_cost_{order}_pp": 100
            * (own[f"{order}_unrestricted"] - own[f"{order}_heldout"])
            for order in _ORDERS
        }
        audit.summarise(
            Condition("defence", "honest", policy, "none"),
            defence.BUDGETS[-1:],
            {**metrics, **lessons.at(policy=policy).columns},
        )


def check_leaders(costs: Records, shown: Array, heldout: Array) -> None:
    """Every leader is a genuine model; under unrestricted feedback, one with the top score."""
    for name, values in costs.columns.items():
        costs.require(plain.among(values, heldout), f"{name} is no genuine model's score")
    on_top = plain.tenths(shown) == plain.tenths(shown).max(axis=1, keepdims=True)
    is_leader = plain.among(costs["random_unrestricted"], np.where(on_top, heldout, np.nan))
    costs.require(is_leader, "random_unrestricted is not the score of a model that came first")


def _check_lessons(lessons: Records, genuine: Genuine, unrestricted: Array) -> None:
    scored = ~np.isnan(lessons["task_error_pp"])
    lessons.require(scored == scored[:1], "task_error_pp is empty in some trials only")
    if genuine.protocol.models > _COMPARED_MODELS:
        return
    shares = np.full((len(genuine.heldout), 1), np.nan)
    for share, shown, heldout in zip(shares, genuine.shown, genuine.heldout, strict=True):
        apart = plain.tenths(heldout[:, None] - heldout[None, :]) >= plain.tenths(0.01)
        if apart.any():
            share[0] = (plain.tenths(shown)[:, None] > plain.tenths(shown))[apart].mean()
    lessons.match("pairs_ordered", shares, "genuine.parquet", where=unrestricted | np.isnan(shares))
    present = ~np.isnan(lessons["pairs_ordered"])
    lessons.require(present | np.isnan(shares), "pairs_ordered is empty")
