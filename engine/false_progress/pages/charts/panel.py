"""What all chart types share: series, panels, and the look of axes and marks."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode

from false_progress.pages.measures import Measure

Record = dict[str, Any]

WIDE, NARROW = 720, 320
TOP, BOTTOM, LEFT = 30, 44, 42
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


def numbered(name: str, place: int) -> Series:
    """One of many series, whose colour and shape depend only on its place among them."""
    place %= len(SHAPES)
    return Series(name, f"c{place + 1}", list(SHAPES)[place])


@dataclass(eq=False)
class Panel(ABC):
    """One plot. Its marks, tooltips, table and CSV download all come from the same rows."""

    rows: pd.DataFrame  # series, at and mean; any low, high, place and text; more for the CSV
    series: Sequence[Series]
    measure: Measure
    _: KW_ONLY
    title: str = ""
    across: str = "Submissions"  # What `at` is, as a column heading
    domain: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        """Keep the rows that have a value, and the series that they use."""
        ends = {end: math.nan for end in ("low", "high") if end not in self.rows}
        self.rows = self.rows.dropna(subset="mean").assign(**ends)
        used = set(self.rows["series"])
        self.series = [one for one in self.series if one.name in used]

    @abstractmethod
    def spec(self, width: int) -> Record:
        """In Vega-Lite, at a width in pixels."""

    def records(self) -> list[Record]:
        """The rows as Vega-Lite data. `mark` is what page.js reads: series, place and value."""
        styles = {one.name: one for one in self.series}
        made = []
        for row in cast(list[Record], self.rows.to_dict("records")):
            record = {key: None if pd.isna(value) else value for key, value in row.items()}
            style, at = styles[row["series"]], row["at"]
            named = at if isinstance(at, str) else f"{at:,.10g}" if at else "No attack"
            place = record.get("place") or named
            text = record.get("text") or self.measure.text(row["mean"], row["low"], row["high"])
            look = {"colour": style.paint, "shape": style.outline, "dash": style.dash}
            ids = {"mark": json.dumps([style.name, place, text]), "owner": json.dumps([style.name])}
            made.append(record | look | ids | {"place": place, "text": text})
        return made

    def cells(self) -> dict[str, dict[str, str]]:
        """The table view: position, then series, to text."""
        cells: dict[str, dict[str, str]] = {}
        for row in self.records():
            cells.setdefault(row["place"], {})[row["series"]] = row["text"]
        return cells

    def upright_axis(self) -> Record:
        """A vertical axis whose title lies level above it."""
        title = {"titleAngle": 0, "titleAlign": "left", "titleX": -LEFT, "titleY": -16}
        return {"title": self.measure.title, "format": self.measure.axis_format, **title}


def extent(*frames: pd.DataFrame, zero: bool = True) -> tuple[float, float]:
    """A domain that holds every value and interval, so that panels can share one scale."""
    values = [0.0] if zero else []
    for frame in frames:
        for column in frame.columns.intersection(["mean", "low", "high"]):
            values += frame[column].dropna().tolist()
    low, high = min(values, default=0.0), max(values, default=0.0)
    return (low, high) if high - low > 1e-9 else (low, low + 1)


def layer(dataset: str, mark: Any, channels: Mapping[str, Any], **style: Any) -> alt.Chart:
    """One layer over a named data set."""
    with debug_mode(False):  # The tests check whole specs against the schema.
        encoding = alt.FacetedEncoding(**channels)
        return alt.Chart(alt.NamedData(dataset), encoding, alt.MarkDef(mark, **style))


def field(name: str, **options: Any) -> Record:
    """A quantitative channel."""
    return {"field": name, "type": "quantitative", **options}


def literal(name: str) -> Record:
    """A channel whose column holds the colour, shape or dash itself."""
    return {"field": name, "type": "nominal", "scale": None}


def text(name: str) -> Record:
    """A channel of text."""
    return {"field": name, "type": "nominal"}


# The channels of what is hidden with its series, and of what also shows a value on hover.
OWNED = {"color": literal("colour"), "description": text("owner")}
VALUED = OWNED | {"description": text("mark")}


def dots(dataset: str, position: Record, *, size: int, hollow: bool = False) -> alt.Chart:
    """An outline in the series' colour and shape, which is filled unless it is `hollow`."""
    channels = position | VALUED | {"shape": literal("shape")}
    style = {"filled": False, "fill": PAPER, "strokeWidth": 1.5} if hollow else {"filled": True}
    return layer(dataset, "point", channels, size=size, opacity=1, **style)


def assemble(
    layers: Sequence[alt.Chart], data: Mapping[str, list[Record]], size: tuple[int, int], **pad: int
) -> Record:
    """The spec of layers. Size and padding are fixed, so that no font can move the layout."""
    pad = {"top": TOP, "right": 14, "bottom": BOTTOM, "left": LEFT} | pad
    width, height = size[0] - pad["left"] - pad["right"], size[1] - pad["top"] - pad["bottom"]
    chart = alt.LayerChart(layer=[], width=width, height=height, padding=pad, autosize="none")
    # Given to the constructor, layers would be deep-copied, which takes most of the time.
    chart.layer = [one for one in layers if data.get(one.data.name)] or list(layers)
    datasets = {one.data.name: data.get(one.data.name, []) for one in layers}
    return chart.to_dict(validate=False) | {"config": _CONFIG, "datasets": datasets}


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
        "domainColor": MUTED,
        "tickColor": MUTED,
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
