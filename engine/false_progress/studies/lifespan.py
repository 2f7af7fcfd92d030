"""How many submissions a policy holds for, and at what cost to honest entrants."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import best, exceeds
from false_progress.core.metrics import harm

COLUMNS = ["lifespan", "at_least", "limited_by", "honest_cost_pp", "honest_cost_high"]


class Tolerances(NamedTuple):
    """Limits on the upper interval ends, in percentage points."""

    loss_pp: float = 1.0
    inflation_pp: float = 2.0
    honest_cost_pp: float = 0.5

    @property
    def on_harm(self) -> dict[str, float]:
        """By metric."""
        return {"selection_loss_pp": self.loss_pp, "inflation_pp": self.inflation_pp}


def with_harm(records: pd.DataFrame) -> pd.DataFrame:
    """Records of attacks on policies, with their loss and inflation."""
    scores = ("before_reused", "before_heldout", "after_shown", "after_heldout")
    return records.assign(**harm(*(records[name].to_numpy() for name in scores)))


def harms(summary: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """The loss and inflation rows of attacks, with their upper end as a `share` of its `limit`."""
    limits = tolerances.on_harm
    rows = summary[summary["metric"].isin(limits) & (summary["submissions"] > 0)]
    # A rule that seldom finds a pair speaks only of unusual trials; `ranked5` covers them all.
    rows = rows[2 * rows["trials"] >= rows["trials"].max()]
    limit, high = rows["metric"].map(limits).to_numpy(dtype=float), rows["high"].to_numpy()
    judged: pd.DataFrame = rows.assign(limit=limit, share=high / limit, fails=exceeds(high, limit))
    return judged


def lifespan(rows: pd.DataFrame) -> tuple[int, bool, str | None]:
    """From `harms`: the last budget before any fails, whether none does, and the attack."""
    budgets = np.unique(rows["submissions"])
    failures = rows[rows["fails"]]
    if failures.empty:
        return int(budgets[-1]), True, None
    first = failures[failures["submissions"] == failures["submissions"].min()]
    worst = first.iloc[best(first["share"].to_numpy() / 100)]
    return int(budgets[budgets < worst["submissions"]].max(initial=0)), False, worst["attack"]


def honest_costs(summary: pd.DataFrame) -> pd.DataFrame:
    """By policy: the larger of the two honest costs, and of their upper ends."""
    costs = summary[summary["metric"].str.startswith("honest_cost")].groupby("policy", sort=False)
    return costs.agg(honest_cost_pp=("mean", "max"), honest_cost_high=("high", "max"))


def lifespans(summary: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """`policy` and `COLUMNS`, from a summary of attacks and honest costs."""
    by_policy = harms(summary, tolerances).groupby("policy", sort=False)
    rows = [(policy, *lifespan(rows)) for policy, rows in by_policy]
    table = pd.DataFrame(rows, columns=["policy", *COLUMNS[:3]])
    return table.join(honest_costs(summary), on="policy")


def lifespan_table(
    summary: pd.DataFrame, tolerances: Tolerances, reused_items: int, published: str
) -> pd.DataFrame:
    """`lifespan.csv`."""
    table = lifespans(summary, tolerances)
    ordered = summary[summary["metric"] == "pairs_ordered"].set_index("policy")["mean"]
    return table.assign(
        reused_items=reused_items, published=published, pairs_ordered=table["policy"].map(ordered)
    )
