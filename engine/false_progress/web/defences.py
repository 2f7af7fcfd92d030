"""The defence study as the pages tell it: each policy's record, and the best within the cost."""

import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from false_progress.web.results import Reading, Results, SnapshotResults
from false_progress.web.wording import number

# The study's tolerances, in pp, and the goal that a policy is held against.
LIMITS = {"selection_loss_pp": 1.0, "inflation_pp": 2.0}
MAX_COST = 0.5
GOAL_FACTOR, GOAL_BUDGET = 10, 32
PLAIN = "task"


@dataclass(frozen=True)
class Outcome:
    """A row of `lifespan.csv`."""

    policy: str
    lifespan: int
    at_least: bool
    limited_by: str
    honest_cost_pp: float
    honest_cost_high: float

    @property
    def lasts(self) -> str:
        return f"{'at least ' if self.at_least else ''}{number(self.lifespan)}"

    @property
    def affordable(self) -> bool:
        return self.honest_cost_high <= MAX_COST


class Defences:
    """Every policy on one snapshot."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot = snapshot
        table = snapshot.table("lifespan.csv").fillna({"limited_by": ""})
        rows = table[list(Outcome.__annotations__)].itertuples(index=False)
        self.outcomes = [Outcome(*row) for row in rows]
        self.plain = self.outcome(PLAIN)
        # Of equals the first is kept, and the study lists the most informative first.
        affordable = [outcome for outcome in self.outcomes if outcome.affordable]
        self.best = max(affordable, key=lambda outcome: outcome.lifespan, default=self.plain)
        self.goal = max(GOAL_BUDGET, GOAL_FACTOR * self.plain.lifespan)
        self.meets_goal = self.best.affordable and self.best.lifespan >= self.goal
        lasting = [outcome for outcome in self.outcomes if outcome.lifespan >= self.goal]
        self.cheapest_lasting = min(lasting, key=lambda one: one.honest_cost_high, default=None)

    def outcome(self, policy: str) -> Outcome:
        return {outcome.policy: outcome for outcome in self.outcomes}[policy]

    @cached_property
    def attacks(self) -> list[str]:
        rows = self.snapshot.summary
        names = rows.loc[rows["study"] == "defence", "attack"].unique()
        return [name for name in names if name not in ("none", "honest")]

    def harm(self, attack: str, policy: str, budget: int) -> tuple[list[Reading], bool]:
        """Loss and inflation, and whether either passes its tolerance."""
        readings = [
            self.snapshot.at(m, budget, "defence", attack=attack, policy=policy) for m in LIMITS
        ]
        return readings, any(r.high > top for r, top in zip(readings, LIMITS.values(), strict=True))

    def worst_attack(self, policy: str, budget: int) -> tuple[str, Reading]:
        """The attack with the largest mean loss."""
        losses = {attack: self.harm(attack, policy, budget)[0][0] for attack in self.attacks}
        return max(losses.items(), key=lambda loss: loss[1].mean)

    def lesson(self, metric: str, policy: str) -> Reading | None:
        """What honest entrants learn, if the policy releases what the metric needs."""
        where = {"attack": "honest", "policy": policy, "endpoints": "none"}
        return next(iter(self.snapshot.curve(metric, "defence", **where)), None)


def defences_of(results: Results) -> list[Defences]:
    return [Defences(one) for one in results.holding("lifespan.csv")]


def worst_losses(defences: list[Defences], budget: int) -> list[float]:
    """Each snapshot's mean loss under its worst attack, with task feedback."""
    return [one.worst_attack(PLAIN, budget)[1].mean for one in defences]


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
