"""The studies of defences as the pages tell them: policies by board, and fresh designs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from false_progress.pages.wording import number
from false_progress.site.results import Estimate, Results, SnapshotResults

# The studies' tolerances, in pp, and the budget that a design should last for.
LIMITS = {"selection_loss_pp": 1.0, "inflation_pp": 2.0}
MAX_COST = 0.5
GOAL = 512
PLAIN, STAIR = "task", "stair:0.75"


@dataclass(frozen=True)
class Outcome:
    """A row of `lifespan.csv` or `designs.csv`."""

    policy: str
    lifespan: int
    at_least: bool
    limited_by: str
    honest_cost_pp: float
    honest_cost_high: float
    guarded_items: int
    gain_needed_pp: float
    season_lag_pp: float

    @property
    def lasts(self) -> str:
        return f"{'at least ' if self.at_least else ''}{number(self.lifespan)}"

    @property
    def affordable(self) -> bool:
        return self.honest_cost_high <= MAX_COST


def _outcomes(table: pd.DataFrame) -> list[Outcome]:
    columns = table.reindex(columns=list(Outcome.__annotations__), fill_value=0)
    return [Outcome(*row) for row in columns.fillna({"limited_by": ""}).itertuples(index=False)]


def attacks_in(snapshot: SnapshotResults, study: str, policy: str) -> list[str]:
    rows = snapshot.summary
    names = rows.loc[(rows["study"] == study) & (rows["policy"] == policy), "attack"].unique()
    return [name for name in names if name not in ("none", "honest")]


def worst_curve(snapshot: SnapshotResults, metric: str, study: str, policy: str) -> list[Estimate]:
    """At each budget, under the attack with the largest mean."""
    curves = [
        snapshot.curve(metric, study, attack=attack, policy=policy, endpoints="ranked5")
        for attack in attacks_in(snapshot, study, policy)
    ]
    return [max(same, key=lambda one: one.mean) for same in zip(*curves, strict=True)]


def worst(
    snapshot: SnapshotResults, metric: str, budget: int, study: str, policy: str = PLAIN
) -> Estimate:
    return {one.at: one for one in worst_curve(snapshot, metric, study, policy)}[budget]


class Board:
    """Every policy on one kind of board, which its study's name in `summary.csv` stands for."""

    def __init__(self, snapshot: SnapshotResults, study: str) -> None:
        self.snapshot, self.study = snapshot, study
        items = snapshot.facts["reused_items" if study == "defence" else "items"]
        table = snapshot.table("lifespan.csv")
        published = "task" if study == "full_size_history" else "none"
        self.outcomes = _outcomes(
            table[(table["reused_items"] == items) & (table["published"] == published)]
        )
        self.plain = self.outcome(PLAIN)
        affordable = [outcome for outcome in self.outcomes if outcome.affordable]
        self.best = min(
            affordable, key=lambda one: (-one.lifespan, one.honest_cost_high), default=self.plain
        )
        """The longest-lasting within the cost; of equals, the cheapest."""

    def outcome(self, policy: str) -> Outcome:
        return {outcome.policy: outcome for outcome in self.outcomes}[policy]

    def at(self, metric: str, budget: int, attack: str, policy: str = PLAIN) -> Estimate:
        return self.snapshot.at(
            metric, budget, self.study, attack=attack, policy=policy, endpoints="ranked5"
        )

    def worst(self, metric: str, budget: int) -> Estimate:
        return worst(self.snapshot, metric, budget, self.study)

    def learned(self, metric: str, policy: str) -> Estimate | None:
        """What honest entrants learn, if the policy releases what the metric needs."""
        study = "defence" if self.study == "defence" else "full_size"
        curve = self.snapshot.curve(metric, study, attack="honest", policy=policy, endpoints="none")
        return next(iter(curve), None)


_board = lru_cache(maxsize=64)(Board)


def boards(results: Iterable[SnapshotResults], study: str) -> list[Board]:
    return [_board(one, study) for one in results if one.has(study, "ranked5")]


def worst_losses(some: Iterable[Board], budget: int) -> list[float]:
    return [one.worst("selection_loss_pp", budget).mean for one in some]


class Designs:
    """The two designs that were advised for one snapshot."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot, tried = snapshot, _outcomes(snapshot.table("designs.csv"))
        self.guarded, self.sealed = (
            [one for one in tried if one.policy.startswith(kind)][-1]
            for kind in ("guarded", "sealed")
        )
        self.lasting = self.guarded if self.guarded.at_least else None
        """The guarded design, if it lasted on trials that had no part in its choice too."""
        self.small = self.guarded.guarded_items <= snapshot.facts["items"]
        self._sizes = snapshot.table("sizes.csv").set_index(["submissions", "without_best"])
        self.disagreement = self._sizes["disagreement"][GOAL, 0]

    def calculated(self, budget: int) -> int:
        return int(self._sizes["guarded_items"][budget, 0])

    @property
    def swing(self) -> float:
        """The most that removing the best one, two or three models multiplies or divides it by."""
        ratios = self._sizes["guarded_items"].loc[GOAL] / self.calculated(GOAL)
        return float(max(ratios.max(), 1 / ratios.min()))

    def price(self, times: int) -> dict[Any, Any]:
        """Of the guarded design with so many times its items; with 0, of today's board."""
        prices = self.snapshot.table("prices.csv")
        own = prices[prices["guarded_items"] == times * self.guarded.guarded_items]
        return own[~own["policy"].str.startswith("sealed")].to_dict("records")[0]

    def harm(self, design: Outcome, metric: str, study: str) -> Estimate:
        return worst(self.snapshot, metric, GOAL, study, design.policy)


def designs_of(results: Results) -> list[Designs]:
    return [Designs(one) for one in results.holding("prices.csv")]


AGREEMENT = (("best_per_task", 1), ("task_linear", 8), ("hill_climb", 128), ("downgrade", 128))
"""The attacks and budgets on which resampling is compared with the split."""


def agreement(split: Board, attack: str, budget: int) -> list[list[float]]:
    """Loss and inflation under task feedback: by the split, and resampled to the same size."""
    where = {"attack": attack, "policy": PLAIN, "endpoints": "ranked5"}
    return [
        [split.snapshot.at(m, budget, study, **where).mean for m in LIMITS]
        for study in ("defence", "third_size")
    ]


def disagreement(splits: Iterable[Board], attack: str, budget: int) -> list[float]:
    """On each snapshot: resampling's inflation less the split's."""
    return [
        resampled[1] - split[1]
        for split, resampled in (agreement(one, attack, budget) for one in splits)
    ]


def forecast_error(one: SnapshotResults, first: int = 4) -> float:
    """The furthest that the forecast of the router's score is from its simulation, in pp."""
    return max(
        abs(reading.mean - one.at("router_reused_pp", reading.at, "forecast").mean)
        for reading in one.curve("forecast_reused_pp", "forecast")
        if reading.at >= first
    )
