"""What each metric of `summary.csv` is called, and how its values are written."""

import math
from dataclasses import dataclass
from typing import Literal

from false_progress.pages.wording import number


@dataclass(frozen=True)
class Measure:
    """A quantity on an axis or in a table."""

    label: str
    unit: Literal["pp", "percent", "fraction", ""] = ""  # A fraction is shown as a percentage.
    decimals: int = 2

    @property
    def title(self) -> str:
        """The label with its unit."""
        return self.label + {"pp": " (pp)", "": ""}.get(self.unit, " (%)")

    @property
    def axis_format(self) -> str:
        """The d3 format of its ticks."""
        return "~%" if self.unit == "fraction" else ",~f"

    def text(self, mean: float, low: float = math.nan, high: float = math.nan) -> str:
        """`1.57 pp (0.80 to 2.31)`, or the value alone when it has no interval."""
        if math.isnan(mean):
            return "no data"
        value = self._digits(mean) + {"pp": " pp", "": ""}.get(self.unit, "%")
        if math.isnan(low) or math.isnan(high):
            return value
        return f"{value} ({self.interval(low, high)})"

    def interval(self, low: float, high: float) -> str:
        return f"{self._digits(low)} to {self._digits(high)}"

    def _digits(self, value: float) -> str:
        return number(value * (100 if self.unit == "fraction" else 1), self.decimals)


def _rate(label: str) -> Measure:
    return Measure(label, "fraction", 1)


MEASURES = {
    "selection_loss_pp": Measure("Selection loss", "pp"),
    "inflation_pp": Measure("Inflation", "pp"),
    "score_gap_pp": Measure("Score gap", "pp"),
    "false_winner": _rate("False winners"),
    "false_winner_1pp": _rate("False winners, at least 1 pp short"),
    "false_winner_2pp": _rate("False winners, at least 2 pp short"),
    "false_winner_5pp": _rate("False winners, at least 5 pp short"),
    "router_selected": _rate("Router selected"),
    "rank_drop": Measure("Held-out ranks lost"),
    "regret_pp": Measure("Regret of the router", "pp"),
    "reused_score_pp": Measure("Winner’s reused score", "percent"),
    "heldout_score_pp": Measure("Winner’s held-out score", "percent"),
    "router_reused_pp": Measure("Router’s reused score", "percent"),
    "best_probe_reused_pp": Measure("Best probe’s reused score", "percent"),
    "best_probe_heldout_pp": Measure("Best probe’s held-out score", "percent"),
}
