"""Lines with their intervals, over a doubling axis such as the number of submissions."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import pandas as pd

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import Panel, Record, Series
from false_progress.pages.charts.svg import Spec
from false_progress.pages.measures import Measure

_LEFT, _TOP, _BOTTOM = 42, 30, 44
_LABEL_WIDTH, _LABEL_HEIGHT = 160, 17


def curves(
    rows: pd.DataFrame,
    series: Sequence[Series],
    measure: Measure,
    *,
    title: str = "",
    across: str = "Submissions",
    domain: tuple[float, float] | None = None,
    static: bool = True,
    bars: tuple[str, str] | None = None,
    labelled: bool = False,
) -> Panel:
    """Plot `mean` against `at`, with `low` to `high` as a band, or with `bars` between two columns.

    A row at 0 is a baseline, drawn as a level line. With `static`, a row at 1 is the static
    router, which is a control and so stands apart. `labelled` names lines at their ends.
    """
    rows, series = base.tidy(rows, series)
    rows = rows.sort_values("at", kind="stable")

    @cache
    def draw(width: int) -> Spec:
        wide = width > base.NARROW
        height = 400 if wide else 300 if labelled else 240
        data = split(base.records(rows, series, measure), static=static)
        scale: Record = {"zero": measure.unit != "percent", "nice": False, "padding": 8}
        if domain:
            scale |= {"domain": list(domain), "zero": False}
        x = base.field("at", **_doubling(rows["at"], across, wide))
        y = {"scale": scale, "axis": base.upright_axis(measure, _LEFT)}
        layers = _layers(x, y, bars=bars, size=42 if wide else 24)
        if measure.unit == "pp" and (not domain or domain[0] <= 0):
            data["zero"] = [{"mean": 0}]
            zero = {"y": base.field("mean", **y)}
            layers.insert(0, base.layer("zero", "rule", zero, color=base.MUTED, aria=False))
        named = labelled and wide
        if named:
            low, high = domain or base.extent(rows, zero=scale["zero"])
            step = 1.15 * _LABEL_HEIGHT * (high - low) / (height - _TOP - _BOTTOM)
            data["ends"] = _ends(data["joined"], step)
            names = {"x": x, "y": base.field("mean", **y), "text": base.text("short")}
            names["description"] = base.text("owner")
            layers.append(
                base.layer("ends", "text", names, align="left", dx=12, limit=_LABEL_WIDTH - 10)
            )
        padding = (_TOP, _LABEL_WIDTH if named else 14, _BOTTOM, _LEFT)
        return base.assemble(layers, data, size=(width, height), padding=padding)

    return Panel(title, rows, series, across, measure, draw)


def split(records: list[Record], *, static: bool = True) -> dict[str, list[Record]]:
    """Sort records into the data sets of a curve's layers."""
    data: dict[str, list[Record]] = {"level": [], "apart": [], "joined": []}
    for record in records:
        if not record["at"]:
            data["level"].append(record)
        elif static and record["at"] == 1:
            data["apart"].append(record)
        else:
            data["joined"].append(record)
    return data


def _layers(x: Record, y: Record, *, bars: tuple[str, str] | None, size: int) -> list[Any]:
    mean = {"x": x, "y": base.field("mean", **y)}
    line = {"detail": base.text("series"), **base.owned()}
    low, high = bars or ("low", "high")
    interval = {"x": x, "y": base.field(low, **y), "y2": {"field": high}, **line}
    level = {"y": mean["y"], "color": base.literal("colour"), "description": base.text("mark")}
    return [
        base.layer("joined", "rule", interval, strokeWidth=1.2)
        if bars
        else base.layer("joined", "area", interval, opacity=0.16),
        base.layer("level", "rule", level, strokeDash=[5, 4], strokeWidth=1.5),
        base.layer("joined", "line", mean | line | {"strokeDash": base.literal("dash")}),
        base.layer("apart", "rule", interval, strokeWidth=1.2),
        base.points("apart", mean, size=size + 8, hollow=True),
        base.points("joined", mean, size=size, hollow=False),
    ]


def _doubling(positions: "pd.Series[Any]", title: str, wide: bool) -> Record:
    """A logarithmic scale and axis, with as many ticks as there is room for."""
    shown = positions[positions > 0]
    first, last = (float(shown.min()), float(shown.max())) if len(shown) else (1.0, 2.0)
    powers = range(math.ceil(math.log2(first)), math.floor(math.log2(last)) + 1)
    stride = math.ceil(len(powers) / (12 if wide else 6)) or 1
    ticks = [2**power for power in powers[::-stride]]
    axis = {"title": f"{title} (log scale)", "values": ticks, "tickCount": 30, "format": ",d"}
    return {
        "scale": {"type": "log", "base": 2, "domain": [first / 1.3, last * 1.1], "nice": False},
        "axis": axis | {"grid": False},
    }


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
