"""Lines with their intervals, over a doubling axis such as the number of submissions."""

import math
from dataclasses import dataclass
from itertools import pairwise

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Record

_LABEL_WIDTH, _LABEL_HEIGHT = 160, 20


@dataclass(eq=False, kw_only=True)
class Curves(Panel):
    """`mean` against `at`, with `low` to `high` as a band. A row at 0 is drawn as a level line."""

    static: bool = True  # Whether a row at 1 is the static router, a control that stands apart
    bars: tuple[str, str] | None = None  # Columns to draw bars between, in place of the band
    labelled: bool = False  # Whether lines are named at their ends

    def __post_init__(self) -> None:
        super().__post_init__()
        self.rows = self.rows.sort_values("at", kind="stable")

    def datasets(self) -> dict[str, list[Record]]:
        data: dict[str, list[Record]] = {"level": [], "apart": [], "joined": []}
        for record in self.records():
            if not record["at"]:
                data["level"].append(record)
            elif self.static and record["at"] == 1:
                data["apart"].append(record)
            else:
                data["joined"].append(record)
        return data

    def spec(self, width: int) -> Record:
        wide = width > base.NARROW
        height, size = (400, 42) if wide else (300 if self.labelled else 240, 24)
        scale: Record = {"zero": self.measure.unit != "percent", "nice": False, "padding": 8}
        if self.domain:
            scale |= {"domain": list(self.domain), "zero": False}
        x, y = self._doubling(12 if wide else 6), {"scale": scale, "axis": self.upright_axis()}
        level = {"y": base.field("mean", **y)}
        mean, line = level | {"x": x}, {"detail": base.text("series"), **base.OWNED}
        low, high = self.bars or ("low", "high")
        interval = {"x": x, "y": base.field(low, **y), "y2": {"field": high}, **line}
        names = mean | {"text": base.text("short"), "description": base.text("owner")}
        layers = [
            base.layer("zero", "rule", level, color=base.MUTED),
            base.layer("joined", "rule", interval, strokeWidth=1.2)
            if self.bars
            else base.layer("joined", "area", interval, opacity=0.16),
            base.layer("level", "rule", level | base.VALUED, strokeDash=[5, 4], strokeWidth=1.5),
            base.layer("joined", "line", mean | line | {"strokeDash": base.literal("dash")}),
            base.layer("apart", "rule", interval, strokeWidth=1.2),
            base.dots("apart", mean, size=size + 8, hollow=True),
            base.dots("joined", mean, size=size),
            base.layer("ends", "text", names, align="left", dx=12, limit=_LABEL_WIDTH - 10),
        ]
        data = self.datasets() | {"zero": [{"mean": 0}] if self.measure.unit == "pp" else []}
        if not (self.labelled and wide):
            return base.assemble(layers, data, (width, height))
        least, most = self.domain or base.extent(self.rows, zero=scale["zero"])
        per_pixel = (most - least) / (height - base.TOP - base.BOTTOM)
        data["ends"] = _ends(data["joined"], _LABEL_HEIGHT * per_pixel)
        return base.assemble(layers, data, (width, height), right=_LABEL_WIDTH)

    def _doubling(self, most_ticks: int) -> Record:
        shown = [float(at) for at in self.rows["at"] if at > 0] or [1.0, 2.0]
        powers = range(math.ceil(math.log2(shown[0])), math.floor(math.log2(shown[-1])) + 1)
        ticks = [2**power for power in powers[:: -(math.ceil(len(powers) / most_ticks) or 1)]]
        domain = [shown[0] / 1.3, shown[-1] * 1.1]
        axis = {"values": ticks, "tickCount": 30, "format": ",d", "grid": False}
        return base.field(
            "at",
            scale={"type": "log", "base": 2, "domain": domain, "nice": False},
            axis={"title": f"{self.across} (log scale)", **axis},
        )


def _ends(records: list[Record], step: float) -> list[Record]:
    """Each line's last point, moved up or down until labels are `step` apart, as in redraw.js."""
    last = {record["series"]: record for record in records}
    # The legend has the full name, with anything that it adds in brackets.
    ends = [
        record | {"short": name.partition(" (")[0], "unmoved": record["mean"]}
        for name, record in last.items()
    ]
    ends.sort(key=lambda end: end["mean"])
    for _ in range(50):
        for below, above in pairwise(ends):
            overlap = max(step - (above["mean"] - below["mean"]), 0)
            below["mean"] -= overlap / 2
            above["mean"] += overlap / 2
    return ends
