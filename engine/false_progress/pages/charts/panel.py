"""What all chart types share: series, panels, and the look of axes and marks."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from false_progress.pages.charts.svg import Spec
from false_progress.pages.measures import Measure

if TYPE_CHECKING:  # Slow to import, and not needed when every figure is cached
    import altair as alt

Record = dict[str, Any]

WIDE, NARROW = 720, 320
FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
INK, MUTED, GRID, PAPER = "var(--ink)", "var(--muted)", "var(--grid)", "var(--paper)"

# Outlines within a square of side 2, as Vega and the legend both draw them.
SHAPES = {
    "circle": "M1,0A1,1 0 1 1 -1,0A1,1 0 1 1 1,0Z",
    "square": "M-.85,-.85H.85V.85H-.85Z",
    "triangle": "M0,-1.15L1.15,.85H-1.15Z",
    "diamond": "M0,-1.25L1.25,0L0,1.25L-1.25,0Z",
    "wedge": "M0,1.15L1.15,-.85H-1.15Z",
    "cross": "M-.4,-1.1H.4V-.4H1.1V.4H.4V1.1H-.4V.4H-1.1V-.4H-.4Z",
    "right": "M1.15,0L-.85,1.15V-1.15Z",
    "left": "M-1.15,0L.85,1.15V-1.15Z",
    "star": "M0,-1.3L.35,-.35L1.3,0L.35,.35L0,1.3L-.35,.35L-1.3,0L-.35,-.35Z",
    "hourglass": "M-1,-1H1L-1,1H1Z",
}


@dataclass(frozen=True)
class Series:
    """How one series looks. Shape and dash repeat what colour says."""

    name: str
    colour: str = "accent"  # A custom property of theme.css: `c1` to `c10`, `ink`, `muted` ...
    shape: str = "circle"
    dashed: bool = False
    dotted: bool = False

    @property
    def paint(self) -> str:
        return f"var(--{self.colour})"

    @property
    def dash(self) -> list[int]:
        return [5, 4] if self.dashed else [2, 2] if self.dotted else [1, 0]

    @property
    def outline(self) -> str:
        return SHAPES[self.shape]


@dataclass(frozen=True, eq=False)
class Panel:
    """One plot, with the rows behind it."""

    title: str
    rows: pd.DataFrame  # series, at, mean, low, high; other columns go to the CSV
    series: Sequence[Series]
    across: str  # What `at` is, as a column heading
    measure: Measure
    draw: Callable[[int], Spec]  # The Vega-Lite spec at a width in pixels

    def cells(self) -> dict[str, dict[str, str]]:
        """The table view: position, then series, to text."""
        cells: dict[str, dict[str, str]] = {}
        for row in records(self.rows, self.series, self.measure):
            cells.setdefault(row["place"], {})[row["series"]] = row["text"]
        return cells


def tidy(rows: pd.DataFrame, series: Sequence[Series]) -> tuple[pd.DataFrame, list[Series]]:
    """The rows that have a value, with all five columns, and the series that they use."""
    rows = rows.assign(**{end: math.nan for end in ("low", "high") if end not in rows})
    rows = rows[rows["mean"].notna() & rows["series"].isin([one.name for one in series])]
    used = set(rows["series"])
    return rows, [one for one in series if one.name in used]


def records(rows: pd.DataFrame, series: Sequence[Series], measure: Measure) -> list[Record]:
    """Rows as Vega-Lite data. `mark` is what page.js reads: series, place and value."""
    styles = {one.name: one for one in series}
    made = []
    for row in cast(list[Record], rows.to_dict("records")):
        style, at = styles[row["series"]], row["at"]
        place = (
            at if isinstance(at, str) else f"{at:,.10g}" if at else row.get("place", "No attack")
        )
        text = row.get("text") or measure.text(row["mean"], row["low"], row["high"])
        made.append(
            {key: None if pd.isna(value) else value for key, value in row.items()}
            | {"colour": style.paint, "shape": style.outline, "place": place, "text": text}
            | {"dash": style.dash}
            | {"mark": json.dumps([style.name, place, text]), "owner": json.dumps([style.name])}
        )
    return made


def extent(*frames: pd.DataFrame, zero: bool = True) -> tuple[float, float]:
    """A domain that holds every value and interval, so that panels can share one scale."""
    values = [0.0] if zero else []
    for frame in frames:
        for column in frame.columns.intersection(["mean", "low", "high"]):
            values += frame[column].dropna().tolist()
    low, high = min(values, default=0.0), max(values, default=0.0)
    return (low, high) if high - low > 1e-9 else (low, low + 1)


def layer(dataset: str, mark: str, channels: Mapping[str, Any], **style: Any) -> "alt.Chart":
    """One layer over a named data set."""
    import altair as alt
    from altair.utils.schemapi import debug_mode

    with debug_mode(False):  # The tests check whole specs against the schema.
        return alt.Chart(
            alt.NamedData(dataset),
            mark=alt.MarkDef(cast(Any, mark), **style),
            encoding=alt.FacetedEncoding(**channels),
        )


def field(name: str, **options: Any) -> Record:
    """A quantitative channel."""
    return {"field": name, "type": "quantitative", **options}


def literal(name: str) -> Record:
    """A channel whose column holds the colour, shape or dash itself."""
    return {"field": name, "type": "nominal", "scale": None}


def text(name: str) -> Record:
    """A channel of text."""
    return {"field": name, "type": "nominal"}


def points(dataset: str, position: Mapping[str, Any], *, size: int, hollow: bool) -> "alt.Chart":
    """The marks that carry a value for hover, tap and focus."""
    channels = {**position, "shape": literal("shape"), "description": text("mark")}
    if hollow:
        channels["stroke"] = literal("colour")
        return layer(dataset, "point", channels, size=size, opacity=1, fill=PAPER, strokeWidth=1.5)
    channels["color"] = literal("colour")
    return layer(dataset, "point", channels, size=size, opacity=1, filled=True)


def owned(colour: str = "color") -> Record:
    """The channels of a line, band or label that is shown and hidden with its series."""
    return {colour: literal("colour"), "description": text("owner")}


def assemble(
    layers: "Sequence[alt.Chart]",
    datasets: Mapping[str, list[Record]],
    *,
    size: tuple[int, int],
    padding: tuple[int, int, int, int],
) -> Spec:
    """The spec of layers. Size and padding are fixed, so that no font can move the layout."""
    import altair as alt

    top, right, bottom, left = padding
    chart = alt.LayerChart(
        layer=[],
        width=size[0] - left - right,
        height=size[1] - top - bottom,
        padding={"top": top, "right": right, "bottom": bottom, "left": left},
        autosize="none",
    )
    # Given to the constructor, layers would be deep-copied, which takes most of the time.
    chart.layer = [one for one in layers if datasets[one.data.name]] or list(layers)
    return chart.to_dict(validate=False) | {"config": _CONFIG, "datasets": dict(datasets)}


def upright_axis(measure: Measure, left: int, **options: Any) -> Record:
    """A vertical axis whose title lies level above it."""
    title = {"titleAngle": 0, "titleAlign": "left", "titleX": -left, "titleY": -16}
    return {"title": measure.title, "format": measure.axis_format, **title, **options}


_CONFIG = {
    "background": "transparent",
    "font": "Liberation Sans",  # Built into the renderer, and as wide as Arial
    "view": {"stroke": None},
    "legend": {"disable": True},
    "text": {"fontSize": 13, "color": INK},
    "axis": {
        "aria": False,
        "domain": False,
        "ticks": False,
        "gridColor": GRID,
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 7,
        "labelFlush": False,
        "labelLimit": 0,  # These two spare the renderer its slowest work, measuring text.
        "labelOverlap": False,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "tickCount": 5,
    },
}
