"""How many submissions a policy holds for, and at what cost to honest entrants."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.arithmetic import best, exceeds


class Tolerances(NamedTuple):
    """Limits on the upper interval ends, in percentage points."""

    loss_pp: float = 1.0
    inflation_pp: float = 2.0
    honest_cost_pp: float = 0.5


def strain(summary: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """The loss and inflation rows of attacks, with their upper end as a multiple of its limit."""
    limits = {"selection_loss_pp": tolerances.loss_pp, "inflation_pp": tolerances.inflation_pp}
    rows = summary[summary["metric"].isin(limits) & (summary["submissions"] > 0)]
    limit, high = rows["metric"].map(limits).to_numpy(dtype=float), rows["high"].to_numpy()
    return rows.assign(limit=limit, strain=high / limit, fails=exceeds(high, limit))


def lifespan(strained: pd.DataFrame) -> tuple[int, bool, str | None]:
    """The last budget before any fails, whether none does, and the attack that fails it most."""
    budgets = np.unique(strained["submissions"])
    failures = strained[strained["fails"]]
    if failures.empty:
        return int(budgets[-1]), True, None
    first = failures[failures["submissions"] == failures["submissions"].min()]
    worst = first.iloc[best(first["strain"].to_numpy() / 100)]
    return int(budgets[budgets < worst["submissions"]].max(initial=0)), False, worst["attack"]


def lifespans(summary: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """`lifespan.csv`, from the defence study's summary. The larger honest cost counts."""
    costs = summary[summary["metric"].str.startswith("honest_cost")].groupby("policy")
    rows = [
        (policy, *lifespan(rows), costs["mean"].max()[policy], costs["high"].max()[policy])
        for policy, rows in strain(summary, tolerances).groupby("policy", sort=False)
    ]
    columns = ["policy", "lifespan", "at_least", "limited_by", "honest_cost_pp", "honest_cost_high"]
    return pd.DataFrame(rows, columns=columns)
