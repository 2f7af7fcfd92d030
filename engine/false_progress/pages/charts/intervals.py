"""Bars or dots with their intervals, one labelled row under another."""

from dataclasses import dataclass

from false_progress.pages.charts import panel as base
from false_progress.pages.charts.panel import INK, MUTED, Panel, Record

_TOP, _SIDE = 4, 14
_LABEL, _ROW, _GAP = 17, 14, 9  # Heights in pixels


@dataclass(eq=False, kw_only=True)
class Intervals(Panel):
    """`mean` for each label in `at`. Labels lie above their marks, so long ones fit on a phone."""

    bars: bool = False  # From zero, in place of dots
    stacked: bool = True  # Whether the series of one label have a line each
    reference: float | None = None  # A value to mark with a dashed line

    def spec(self, width: int) -> Record:
        measure = self.measure
        from_zero = self.bars or measure.unit == "pp"
        low, high = self.domain or base.extent(self.rows, zero=from_zero)
        if self.reference is not None:
            low, high = min(low, self.reference), max(high, self.reference)
        axis: Record = {"title": measure.title, "format": measure.axis_format, "grid": False}
        axis |= {"domain": True, "ticks": True, "labelPadding": 3}
        if not measure.unit and not measure.decimals:
            axis["tickMinStep"] = 1
        x: Record = {"scale": {"domain": [low, high], "zero": False, "nice": False}, "axis": axis}
        y = {"y": base.field("y", scale=None)}
        mean, zero = ({"x": base.field(name, **x)} for name in ("mean", "zero"))
        interval = y | {"x": base.field("low", **x), "x2": {"field": "high"}}
        name, value = y | {"text": base.text("place")}, y | {"text": base.text("value")}
        strong = {"align": "right", "fontWeight": "bold", "fill": INK}
        layers = [
            base.layer("marks", "rule", y, color=base.GRID),
            base.layer("labels", "text", name, x=-_SIDE, align="left", limit=width - 62),
            base.layer("labels", "text", value | base.OWNED, x=width - _SIDE, **strong),
            base.layer(
                "reference",
                "rule",
                y | mean | {"y2": {"field": "y2"}},
                color=INK,
                strokeDash=[5, 4],
            ),
        ]
        if low <= 0 and from_zero:
            tick = {"color": MUTED, "thickness": 1, "size": _ROW + 2, "orient": "vertical"}
            layers.append(base.layer("marks", "tick", y | zero, opacity=1, **tick))
        if self.bars:
            bar = y | mean | {"x2": {"field": "zero"}, **base.VALUED}
            whisker = interval | {"description": base.text("owner")}
            layers.append(base.layer("marks", "rule", bar, strokeWidth=_ROW - 2))
            layers.append(base.layer("marks", "rule", whisker, color=INK, strokeWidth=1.5))
        else:
            layers.append(base.layer("marks", "rule", interval | base.OWNED, strokeWidth=2.5))
            layers.append(base.dots("marks", y | mean, size=70))
        data, height = self._placed()
        if self.reference is not None:  # In pieces, so that it crosses no label
            data["reference"] = [
                {"mean": self.reference, "y": mark["y"] - _ROW / 2, "y2": mark["y"] + _ROW}
                for mark in data["marks"]
            ]
        return base.assemble(layers, data, (width, height + base.BOTTOM), top=_TOP, left=_SIDE)

    def _placed(self) -> tuple[dict[str, list[Record]], int]:
        """Give each mark and label its height in pixels. Also returns the height of all."""
        groups: dict[str, list[Record]] = {}
        for record in self.records():
            groups.setdefault(record["at"], []).append(record)
        marks, labels, top = [], [], 0
        for group in groups.values():
            alone = len(group) == 1
            value = self.measure.text(group[0]["mean"]) if alone else ""
            labels.append(group[0] | {"y": top + _LABEL / 2, "alone": alone, "value": value})
            top += _LABEL
            for line, record in enumerate(group):
                middle = line + 0.5 if self.stacked else 0.5
                marks.append(record | {"y": top + _ROW * middle, "zero": 0})
            top += _ROW * (len(group) if self.stacked else 1) + _GAP
        return {"marks": marks, "labels": labels}, top + _TOP
