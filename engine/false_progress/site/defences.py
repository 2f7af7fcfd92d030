"""The studies of defences as the pages tell them: policies by board, and guarded designs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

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

    @property
    def lasts(self) -> str:
        return f"{'at least ' if self.at_least else ''}{number(self.lifespan)}"

    @property
    def affordable(self) -> bool:
        return self.honest_cost_high <= MAX_COST


def _outcomes(table: pd.DataFrame) -> list[Outcome]:
    table = table.assign(guarded_items=table.get("guarded_items", 0)).fillna({"limited_by": ""})
    return [Outcome(*row) for row in table[list(Outcome.__annotations__)].itertuples(index=False)]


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
        self.equals = sum(one.lifespan == self.best.lifespan for one in affordable)
        self.attacks = attacks_in(snapshot, study, PLAIN)

    def outcome(self, policy: str) -> Outcome:
        return {outcome.policy: outcome for outcome in self.outcomes}[policy]

    def at(self, metric: str, budget: int, attack: str, policy: str = PLAIN) -> Estimate:
        return self.snapshot.at(
            metric, budget, self.study, attack=attack, policy=policy, endpoints="ranked5"
        )

    def harm(self, attack: str, policy: str, budget: int) -> tuple[list[Estimate], bool]:
        """Loss and inflation, and whether either passes its tolerance."""
        readings = [self.at(metric, budget, attack, policy) for metric in LIMITS]
        return readings, any(r.high > top for r, top in zip(readings, LIMITS.values(), strict=True))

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
    """The guarded designs that were measured on one snapshot."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot, self.outcomes = snapshot, _outcomes(snapshot.table("designs.csv"))
        confirmed = [
            one for one in self.outcomes if attacks_in(snapshot, "second_look", one.policy)
        ]
        self.lasting = self.smallest(GOAL, confirmed)
        """The smallest that lasts for the goal, on a second look too."""
        self.small = (
            self.lasting is not None and self.lasting.guarded_items <= snapshot.facts["items"]
        )

    def smallest(self, budget: int, among: list[Outcome] | None = None) -> Outcome | None:
        if budget == GOAL and among is None:
            return self.lasting
        enough = [
            o
            for o in (self.outcomes if among is None else among)
            if o.affordable and o.lifespan >= budget
        ]
        return min(enough, key=lambda one: (one.guarded_items, one.honest_cost_high), default=None)

    def season(self, metric: str) -> float:
        """A figure of the top five at a season's end, under the attack for which it is largest."""
        rows = self.snapshot.summary.query("study == 'season'")
        return float(rows.loc[rows["metric"] == f"top_five_{metric}", "mean"].max())


def designs_of(results: Results) -> list[Designs]:
    return [Designs(one) for one in results.holding("designs.csv")]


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


def sizing(results: Results) -> pd.DataFrame:
    """The rows of `sizing.csv`, with `close` for a forecast within a factor of two."""
    table = pd.concat(one.table("sizing.csv").assign(title=one.title) for one in results)
    forecast, simulated = (
        table[f"{kind}_budget"].fillna(math.inf) for kind in ("forecast", "simulated")
    )
    close = (forecast <= 2 * simulated) & (simulated <= 2 * forecast)
    return table.assign(close=close).astype(object).where(lambda cells: cells.notna(), None)


def items_needed(one: SnapshotResults, budget: int) -> float | None:
    """The reused items forecast to withstand a budget; `None` if any number would."""
    needed = float(one.table("items_needed.csv").set_index("submissions")["reused_items"][budget])
    return None if math.isnan(needed) else needed
