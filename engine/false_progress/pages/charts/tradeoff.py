"""Policies as points: how long each lasts, against what it costs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Series
from false_progress.pages.charts.svg import Spec
from false_progress.pages.measures import Measure

_LEFT = 42


def tradeoff(
    rows: pd.DataFrame,
    series: Sequence[Series],
    measure: Measure,
    *,
    goal: tuple[int, float],
    longest: int,
    title: str = "",
    named: str = "",
) -> Panel:
    """Plot each policy (`at`) by its `lifespan` and its cost's upper end (`high`), and ring one.

    The corner that lasts for `goal[0]` or more at a cost of `goal[1]` or less is shaded.
    """
    rows, series = base.tidy(rows, series)
    low, high = base.extent(rows)
    low, high = min(low, 0), 1.05 * max(high, 1.5 * goal[1])
    low -= 0.18 * (high - low)  # Room for a name
    last = _step(longest)

    @cache
    def draw(width: int) -> Spec:
        marks = base.records(rows, series, measure)
        families = [one.name for one in series]
        for mark in marks:  # Set families a little apart, or those that fail at once would hide.
            aside = 0.6 * ((families.index(mark["series"]) + 0.5) / len(families) - 0.5)
            mark["step"] = _step(mark["lifespan"]) + aside
        axis = {
            "title": "Lifespan in submissions (log scale)",
            "values": [0, *range(2, round(last) + 1, 2)],
            "tickCount": 30,
            "labelExpr": "datum.value ? pow(2, datum.value - 1) : 0",
            "grid": False,
        }
        scale = {"domain": [-0.6, last + 0.6], "nice": False, "zero": False}
        upright = {"domain": [low, high], "nice": False}
        upper_end = base.upright_axis(replace(measure, label=f"{measure.label}, upper end"), _LEFT)
        position = {
            "x": base.field("step", scale=scale, axis=axis),
            "y": base.field("high", scale=upright, axis=upper_end),
        }
        corner = {
            "step": min(_step(goal[0]) - 0.4, last + 0.6),
            "high": goal[1],
            "end": last + 0.6,
            "floor": low,
        }
        labels = [mark for mark in marks if mark["at"] == named]
        for label in labels:
            label |= {"name": f"Ringed: {named}", "end": last + 0.4, "floor": low}
        ring = position | {"description": base.text("owner")}
        name = ring | {"x": base.field("end"), "y": base.field("floor"), "text": base.text("name")}
        to = {"x2": {"field": "end"}, "y2": {"field": "floor"}}
        layers = [
            base.layer("goal", "rect", position | to, fill="var(--c1)", opacity=0.13, aria=False),
            base.points("marks", position, size=56, hollow=False),
            base.layer("labels", "point", ring, size=300, stroke=base.INK, strokeWidth=1.3),
            base.layer("labels", "text", name, dy=-10, align="right", fontSize=12),
        ]
        data = {"goal": [corner], "marks": marks, "labels": labels}
        size = (width, 380 if width > base.NARROW else 260)
        return base.assemble(layers, data, size=size, padding=(30, 14, 44, _LEFT))

    return Panel(title, rows, series, "Policy", measure, draw)


def _step(lifespan: float) -> float:
    """A logarithmic position that has room for zero."""
    return math.log2(lifespan) + 1 if lifespan else 0
