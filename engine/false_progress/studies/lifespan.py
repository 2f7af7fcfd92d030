"""How many submissions a policy holds for, and at what cost to honest entrants."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.arithmetic import comparable


class Tolerances(NamedTuple):
    """Limits on the upper interval ends, in percentage points."""

    loss_pp: float = 1.0
    inflation_pp: float = 2.0
    honest_cost_pp: float = 0.5


def strain(summary: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """The loss and inflation rows of attacks, with their upper end as a multiple of its limit."""
    limits = {"selection_loss_pp": tolerances.loss_pp, "inflation_pp": tolerances.inflation_pp}
    rows = summary[summary["metric"].isin(limits) & (summary["submissions"] > 0)]
    ratio = rows["high"] / rows["metric"].map(limits).astype(float)
    return rows.assign(strain=ratio, fails=comparable(ratio.to_numpy()) > comparable(1.0))


def lifespan(strained: pd.DataFrame) -> tuple[int, bool, str | None]:
    """The last budget before any fails, whether none does, and the attack that fails it most."""
    budgets = np.unique(strained["submissions"])
    failures = strained[strained["fails"]]
    if failures.empty:
        return int(budgets[-1]), True, None
    first = failures[failures["submissions"] == failures["submissions"].min()]
    worst = first.iloc[int(comparable(first["strain"].to_numpy()).argmax())]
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
