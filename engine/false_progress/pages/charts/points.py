"""Labelled points with upright intervals, over time or over another score."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Record, Series
from false_progress.pages.charts.svg import Spec
from false_progress.pages.measures import Measure

_LEFT = 42


def points(
    rows: pd.DataFrame,
    series: Sequence[Series],
    measure: Measure,
    *,
    across: str,
    title: str = "",
    steps: bool = False,
) -> Panel:
    """Plot `mean` against `x`, which holds numbers or ISO dates. `at` names each point.

    With `steps`, a line keeps each point's level until the next. A point that has a `label` is
    named beside it, if there is room.
    """
    rows, series = base.tidy(rows, series)
    low, high = base.extent(rows, zero=measure.unit == "pp")

    @cache
    def draw(width: int) -> Spec:
        wide = width > base.NARROW
        axis: Record = {"title": across, "grid": False, "tickCount": 7 if wide else 3}
        x = base.field("x", scale={"zero": False, "nice": False, "padding": 10}, axis=axis)
        if not pd.api.types.is_numeric_dtype(rows["x"]):
            x |= {"type": "temporal", "scale": {"type": "utc", "padding": 10}}
            days = pd.to_datetime(rows["x"])
            axis["format"] = "%b %Y" if (days.max() - days.min()).days > 240 else "%d %b %y"
        scale = {"domain": [low, high], "nice": False, "zero": False, "padding": 8}
        y = {"scale": scale, "axis": base.upright_axis(measure, _LEFT)}
        mean = {"x": x, "y": base.field("mean", **y)}
        interval = {"x": x, "y": base.field("low", **y), "y2": {"field": "high"}, **base.owned()}
        marks = base.records(rows, series, measure)
        data = {
            "marks": marks,
            "spans": [mark for mark in marks if mark["low"] is not None],
            "steps": marks if steps else [],
            "zero": [{"mean": 0}] if measure.unit == "pp" else [],
        }
        layers = [
            base.layer("zero", "rule", {"y": mean["y"]}, color=base.MUTED, aria=False),
            base.layer(
                "steps", "line", mean, interpolate="step-after", color=base.GRID, aria=False
            ),
            base.layer("spans", "rule", interval, strokeWidth=1.2),
            base.points("marks", mean, size=44 if wide else 26, hollow=False),
        ]
        size = (width, 380 if wide else 260)
        data["right"], data["left"] = _labelled(marks, (high - low) * 15 / (size[1] - 90))
        for side, align, dx, dy in (("right", "left", 7, 9), ("left", "right", -7, -5)):
            channels = mean | {"text": base.text("label"), **base.owned()}
            style = {"fontSize": 12, "limit": (width - _LEFT - 18) * 0.48}
            layers.append(base.layer(side, "text", channels, align=align, dx=dx, dy=dy, **style))
        return base.assemble(layers, data, size=size, padding=(30, 18, 44, _LEFT))

    return Panel(title, rows, series, "Entry", measure, draw)


def _labelled(marks: list[Record], gap: float) -> tuple[list[Record], list[Record]]:
    """The marks to name on their right, and on their left: those `gap` apart, from the top down."""
    places = pd.Series([mark["x"] for mark in marks])
    if not pd.api.types.is_numeric_dtype(places):
        places = pd.to_datetime(places).astype("int64")
    middle = (places.min() + places.max()) / 2
    sides: tuple[list[Record], list[Record]] = [], []
    for mark, place in sorted(zip(marks, places, strict=True), key=lambda one: -one[0]["mean"]):
        side = sides[int(place > middle)]
        if mark.get("label") and (not side or side[-1]["mean"] - mark["mean"] >= gap):
            side.append(mark)
    return sides
