"""Labelled points with upright intervals, over time or over another score."""

from dataclasses import dataclass

import pandas as pd

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Record


@dataclass(eq=False, kw_only=True)
class Points(Panel):
    """`mean` against `x`, which holds numbers or ISO dates. `at` names each point.

    A point that has a `label` is named beside it, if there is room.
    """

    x_title: str
    across: str = "Entry"
    steps: bool = False  # Whether a line keeps each point's level until the next

    def spec(self, width: int) -> Record:
        wide = width > base.NARROW
        height = 380 if wide else 260
        places = self.rows["x"]
        axis: Record = {"title": self.x_title, "grid": False, "tickCount": 7 if wide else 3}
        x = base.field("x", scale={"zero": False, "nice": False, "padding": 10}, axis=axis)
        if not pd.api.types.is_numeric_dtype(places):
            x |= {"type": "temporal", "scale": {"type": "utc", "padding": 10}}
            places = pd.to_datetime(places)
            axis |= {"labelOverlap": True, "labelSeparation": 8, "labelFlush": True}
            axis["format"] = "%b %Y" if (places.max() - places.min()).days > 240 else "%d %b %y"
        low, high = base.extent(self.rows, zero=self.measure.unit == "pp")
        scale = {"domain": [low, high], "nice": False, "zero": False, "padding": 8}
        y = {"scale": scale, "axis": self.upright_axis()}
        mean = {"x": x, "y": base.field("mean", **y)}
        interval = {"x": x, "y": base.field("low", **y), "y2": {"field": "high"}, **base.OWNED}
        marks = self.records()
        data = {
            "marks": marks,
            "spans": [mark for mark in marks if mark["low"] is not None],
            "steps": marks if self.steps else [],
            "zero": [{"mean": 0}] if self.measure.unit == "pp" else [],
        }
        layers = [
            base.layer("zero", "rule", {"y": mean["y"]}, color=base.MUTED),
            base.layer("steps", "line", mean, interpolate="step-after", color=base.GRID),
            base.layer("spans", "rule", interval, strokeWidth=1.2),
            base.dots("marks", mean, size=44 if wide else 26),
        ]
        is_late = places - places.min() > places.max() - places
        for side, late, dx, dy in (("left", False, 7, 9), ("right", True, -7, -5)):
            own = [mark for mark, half in zip(marks, is_late, strict=True) if half == late]
            data[side] = _labelled(own, gap=(high - low) * 15 / (height - 90))
            channels = mean | {"text": base.text("label"), **base.OWNED}
            style = {"fontSize": 12, "limit": (width - base.LEFT - 18) * 0.48}
            layers.append(base.layer(side, "text", channels, align=side, dx=dx, dy=dy, **style))
        return base.assemble(layers, data, (width, height), right=18)


def _labelled(marks: list[Record], gap: float) -> list[Record]:
    """The marks to name: those `gap` apart, from the top down."""
    named: list[Record] = []
    for mark in sorted(marks, key=lambda mark: -mark["mean"]):
        if mark.get("label") and (not named or named[-1]["mean"] - mark["mean"] >= gap):
            named.append(mark)
    return named
