"""Bars or dots with their intervals, one labelled row under another."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Record, Series
from false_progress.pages.charts.svg import Spec
from false_progress.pages.measures import Measure

_TOP, _BOTTOM, _SIDE = 4, 44, 14
_LABEL, _ROW, _GAP = 17, 14, 9  # Heights in pixels


def intervals(
    rows: pd.DataFrame,
    series: Sequence[Series],
    measure: Measure,
    *,
    across: str,
    title: str = "",
    domain: tuple[float, float] | None = None,
    bars: bool = False,
    stacked: bool = True,
    reference: float | None = None,
) -> Panel:
    """Plot `mean` for each label in `at`, in the rows' order, as a dot or a bar from zero.

    Labels lie above their marks, so long names fit on a phone. The series of one label are
    `stacked` on separate lines, or else share one. A dashed line marks any `reference` value.
    """
    rows, series = base.tidy(rows, series)
    from_zero = bars or measure.unit == "pp"
    low, high = domain or base.extent(rows, zero=from_zero)

    @cache
    def draw(width: int) -> Spec:
        marks, labels, height = _place(base.records(rows, series, measure), stacked)
        for label in labels:
            label["value"] = measure.text(label["mean"]) if label["alone"] else ""
        scale = {"domain": [low, high], "zero": False, "nice": False}
        axis: Record = {"title": measure.title, "format": measure.axis_format, "grid": False}
        if not measure.unit and not measure.decimals:
            axis["tickMinStep"] = 1
        axis |= {"domain": True, "domainColor": base.MUTED, "ticks": True, "tickColor": base.MUTED}
        x: Record = {"scale": scale, "axis": axis | {"labelPadding": 3}}
        y = base.field("y", scale=None)
        mean = {"x": base.field("mean", **x), "y": y}
        interval = {"x": base.field("low", **x), "x2": {"field": "high"}, "y": y}
        inner = width - 2 * _SIDE
        layers = [
            base.layer("marks", "rule", {"y": y}, color=base.GRID, aria=False),
            base.layer(
                "labels", "text", {"y": y, "text": base.text("at")},
                x=-_SIDE, align="left", limit=width - 62, aria=False,
            ),
            base.layer(
                "labels", "text", {"y": y, "text": base.text("value"), **base.owned()},
                x=inner + _SIDE, align="right", fontWeight="bold", fill=base.INK,
            ),
        ]  # fmt: skip
        if low <= 0 and from_zero:
            tick = {"x": base.field("zero", **x), "y": y}
            style = {"color": base.MUTED, "thickness": 1, "size": _ROW + 2, "orient": "vertical"}
            layers.append(base.layer("marks", "tick", tick, aria=False, opacity=1, **style))
        if reference is not None:
            level = {"x": base.field("mean", **x)}
            layers.append(
                base.layer(
                    "reference", "rule", level, color=base.INK, strokeDash=[5, 4], aria=False
                )
            )
        if bars:
            bar = mean | {"x2": {"field": "zero"}, "description": base.text("mark")}
            bar["color"] = base.literal("colour")
            whisker = interval | {"description": base.text("owner")}
            layers.append(base.layer("marks", "rule", bar, strokeWidth=_ROW - 2))
            layers.append(base.layer("marks", "rule", whisker, color=base.INK, strokeWidth=1.5))
        else:
            layers.append(base.layer("marks", "rule", interval | base.owned(), strokeWidth=2.5))
            layers.append(base.points("marks", mean, size=70, hollow=False))
        return base.assemble(
            layers,
            {"marks": marks, "labels": labels, "reference": [{"mean": reference}]},
            size=(width, height + _TOP + _BOTTOM),
            padding=(_TOP, _SIDE, _BOTTOM, _SIDE),
        )

    return Panel(title, rows, series, across, measure, draw)


def _place(records: list[Record], stacked: bool) -> tuple[list[Record], list[Record], int]:
    """Give each mark and label its height in pixels. Also returns the height of all."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record["at"], []).append(record)
    marks, labels, top = [], [], 0
    for group in groups.values():
        labels.append(group[0] | {"y": top + _LABEL / 2, "alone": len(group) == 1})
        top += _LABEL
        for line, record in enumerate(group):
            middle = line + 0.5 if stacked else 0.5
            marks.append(record | {"y": top + _ROW * middle, "zero": 0})
        top += _ROW * (len(group) if stacked else 1) + _GAP
    return marks, labels, top
