"""The studies of defences as the pages tell them: policies by board, and fresh designs."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from false_progress.pages.wording import number
from false_progress.site.results import Estimate, Results, SnapshotResults

# What an attack does, the honest cost allowed in pp, and the budget that a design should last for.
HARMS = ("selection_loss_pp", "inflation_pp")
MAX_COST = 0.5
GOAL = 512
PLAIN, STAIR = "task", "stair:0.75"


def _outcomes(table: pd.DataFrame) -> dict[str, Any]:
    """The rows of `lifespan.csv` or `designs.csv` by policy, with each lifespan in words."""
    lasts = [
        f"at least {number(lifespan)}" if at_least else number(lifespan)
        for lifespan, at_least in zip(table["lifespan"], table["at_least"], strict=True)
    ]
    table = table.assign(lasts=lasts, affordable=table["honest_cost_high"] <= MAX_COST)
    return {str(row.policy): row for row in table.fillna({"limited_by": ""}).itertuples()}


def worst_curve(
    one: SnapshotResults, metric: str, study: str = "full_size_history", policy: str = PLAIN
) -> dict[int, Estimate]:
    """By budget, under the attack with the largest mean."""
    attacks = {key[1] for key in one.curves if key[0] == study} - {"none", "honest"}
    worst: dict[int, Estimate] = {}
    for attack in sorted(attacks):
        for reading in one.curve(metric, study, attack=attack, policy=policy):
            if reading.at not in worst or reading.mean > worst[reading.at].mean:
                worst[reading.at] = reading
    return worst


class Board:
    """Every policy on a snapshot's full-size board: a `new` one, and one with a past."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot, table = snapshot, snapshot.table("lifespan.csv")
        full = table[table["reused_items"] == snapshot.facts["items"]]
        self.new = _outcomes(full[full["published"] == "none"])
        self.outcomes = _outcomes(full[full["published"] == "task"])
        self.longest = max((o.lifespan for o in self.outcomes.values() if o.affordable), default=0)
        """The longest lifespan within the honest cost."""

    def learned(self, metric: str, policy: str) -> Estimate | None:
        """What honest entrants learn, if the policy releases what the metric needs."""
        key = ("full_size", "honest", policy, "none", metric)
        return next(iter(self.snapshot.curves.get(key, [])), None)


def boards(results: Results) -> list[Board]:
    return [Board(one) for one in results.having("full_size_history")]


def worst_losses(some: Iterable[Board], budget: int) -> list[float]:
    return [worst_curve(one.snapshot, "selection_loss_pp")[budget].mean for one in some]


class Designs:
    """The two designs that were advised for one snapshot."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot, tried = snapshot, _outcomes(snapshot.table("designs.csv"))
        last = {policy.partition(":")[0]: outcome for policy, outcome in tried.items()}
        self.guarded, self.sealed = last["guarded"], last["sealed"]
        sizes = snapshot.table("sizes.csv").set_index(["submissions", "without_best"])
        self.disagreement, self.sizes = sizes["disagreement"][GOAL, 0], sizes["guarded_items"]
        ratios = self.sizes.loc[GOAL] / self.sizes[GOAL, 0]
        self.swing = max(ratios.max(), 1 / ratios.min())
        """The most that removing the best one, two or three models changes the size by."""

    def price(self, times: int) -> Any:
        """Of the guarded design with so many times its items; with 0, of today's board."""
        prices = self.snapshot.table("prices.csv")
        own = prices[prices["guarded_items"] == times * self.guarded.guarded_items]
        return own[~own["policy"].str.startswith("sealed")].to_dict("records")[0]


def designs_of(results: Results) -> list[Designs]:
    return [Designs(one) for one in results.holding("prices.csv")]
