"""A figure: panels under a title that states the finding, with caption, table and downloads."""

import json
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import altair as alt
import pandas as pd
import vl_convert
from markupsafe import Markup

from false_progress.pages.charts.panel import NARROW, WIDE, Panel, Record, Series
from false_progress.pages.charts.svg import Drawing, draw, draw_apart, spec_text, xml_safe
from false_progress.pages.templating import render, with_fixed_colours
from false_progress.pages.wording import span
from false_progress.plumbing.spreadsheet import csv_text

FORMATS: dict[str, Callable[[str], bytes]] = {
    "pdf": vl_convert.svg_to_pdf,
    "png": partial(vl_convert.svg_to_png, scale=3),
}
_GUTTER, _LINE = 20, 20


@dataclass(eq=False, repr=False)
class Figure:
    """All of its strings are plain text, and are escaped wherever they appear."""

    name: str  # The anchor, and the stem of the downloads
    title: str  # The finding
    subtitle: str  # What is plotted
    panels: Sequence[Panel]  # One fills the column; several form a grid
    caption: str
    source: str = "Source: false-progress."
    legend: bool = True
    drawings: Sequence[Sequence[Drawing]] = ()  # Each panel at each width, from `draw_figures`

    @property
    def credit(self) -> str:
        """Whose figures these are, and how many trials each mean rests on."""
        counts = [n for panel in self.panels for n in panel.rows.get("trials", ()) if pd.notna(n)]
        return f"{self.source} Trials behind each mean: {span(counts)}." if counts else self.source

    @property
    def has_key(self) -> bool:
        return bool(self.shared_series) or any(map(self.own_series, self.panels))

    def html(self, downloads: str | None = None, formats: Sequence[str] = ()) -> Markup:
        """A `<figure>` that needs only the stylesheet. `downloads` is the URL of their folder."""
        return render("figure.html", figure=self, downloads=downloads, formats=formats)

    def files(self, formats: Sequence[str] = ()) -> dict[str, bytes]:
        """Its data, its card, and its bare version as SVG and in any of `FORMATS`."""
        bare = self.svg(bare=True)
        texts = {f"{self.name}.csv": self.csv(), f"{self.name}.svg": self.svg()}
        files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
        files[f"bare/{self.name}.svg"] = bare.encode()
        return files | {f"bare/{self.name}.{kind}": FORMATS[kind](bare) for kind in formats}

    def script(self) -> bytes:
        """What a browser needs to draw it again with fewer series."""
        heading, *lines = self.csv().removesuffix("\n").split("\n")
        owners = [(at, name) for at, one in enumerate(self.panels) for name in one.rows["series"]]
        rows = [(*owner, line) for owner, line in zip(owners, lines, strict=True)]
        measures = "; ".join(dict.fromkeys(panel.measure.label for panel in self.panels))
        data = {"specs": self.specs, "measures": measures, "heading": heading, "lines": rows}
        return f"site.figures[{json.dumps(self.name)}] = {spec_text(data)};\n".encode()

    def chart(self) -> alt.LayerChart:
        """Its first panel, for a notebook or a paper: with fixed colours, and a legend."""
        spec, series = json.loads(spec_text(self.specs[0][0])), self.panels[0].series
        scale = {"domain": [one.name for one in series], "range": [one.paint for one in series]}
        for layer in spec["layer"]:
            if "color" in layer["encoding"]:
                layer["encoding"]["color"] |= {"field": "series", "scale": scale, "title": None}
        spec["config"]["legend"] = {"symbolOpacity": 1}
        spec |= {"autosize": "pad", "padding": 5}
        return alt.LayerChart.from_dict(json.loads(with_fixed_colours(spec_text(spec))))

    def csv(self) -> str:
        """The plotted rows, at full precision."""
        tables = [
            panel.rows.drop(columns=["text", "place"], errors="ignore")
            .rename(columns={"at": panel.across.lower().replace(" ", "_")})
            .assign(panel=panel.title, measure=panel.measure.label, unit=panel.measure.unit)
            for panel in self.panels
        ]
        table = pd.concat(tables)
        first = ["panel", "measure", "unit"]
        table = table[first + [column for column in table if column not in first]]
        return csv_text(table.reset_index(drop=True))

    def svg(self, *, bare: bool = False) -> str:
        """A file of its own: on a light card with its texts, or `bare`, with only its key."""
        columns = self.columns
        cell = self.drawings[0][0].width + _GUTTER
        width = max(columns * cell - _GUTTER, WIDE)
        sheet = _Sheet(width)
        if not bare:
            sheet.write(self.title, size=18, weight="bold")
            sheet.write(self.subtitle, size=13, colour="muted")
        sheet.top += 8 + sheet.key(self.shared_series, 0, sheet.top + 8, width)
        for start in range(0, len(self.panels), columns):
            bottoms = []
            for column, panel in enumerate(self.panels[start : start + columns]):
                left, top = column * cell, sheet.top + 8
                if panel.title:
                    sheet.lines.append((left, top + 14, 14, "bold", "ink", panel.title))
                    top += _LINE + 4
                top += sheet.key(self.own_series(panel), left, top, cell)
                drawing = self.drawings[start + column][0]
                sheet.drawings.append((left, top, drawing))
                bottoms.append(top + drawing.height)
            sheet.top = max(bottoms) + 6
        for text in () if bare else (self.caption, self.credit):
            sheet.write(text, size=12, colour="muted")
        svg = render("figure.svg", figure=self, sheet=sheet, bare=bare)
        return xml_safe(with_fixed_colours(svg))

    @property
    def columns(self) -> int:
        """Panels in a row, where there is room."""
        return {1: 1, 2: 2, 4: 2}.get(len(self.panels), 3)

    @cached_property
    def specs(self) -> list[list[Record]]:
        """Each panel at each width. A lone panel is drawn again for phones, not shrunk."""
        widths = (WIDE, NARROW) if len(self.panels) == 1 else (NARROW,)
        return [[panel.spec(width) for width in widths] for panel in self.panels]

    @cached_property
    def shared_series(self) -> list[Series]:
        """The figure's one legend; empty when panels need their own, or none is needed."""
        looks: dict[str, Series] = {}
        for panel in sorted(self.panels, key=lambda panel: -len(panel.series)):
            for series in panel.series:
                if looks.setdefault(series.name, series) != series:
                    # A series that takes each panel's colour is keyed in several.
                    looks[series.name] = replace(series, colour="mixed")
        one_panel_has_all = len(looks) == max(len(panel.series) for panel in self.panels)
        return list(looks.values()) if self.legend and len(looks) > 1 and one_panel_has_all else []

    def own_series(self, panel: Panel) -> Sequence[Series]:
        """A panel's own legend, if it needs one."""
        needed = self.legend and not self.shared_series and len(panel.series) > 1
        return panel.series if needed else ()


def draw_figures(figures: Sequence[Figure], drawer: Callable[[str], Drawing] = draw) -> None:
    """Give figures their drawings, which their HTML and SVG need."""
    specs = [spec for figure in figures for widths in figure.specs for spec in widths]
    made = iter(draw_apart(specs, drawer))
    for figure in figures:
        figure.drawings = [[next(made) for _ in widths] for widths in figure.specs]


class _Sheet:
    """Where the parts of a downloaded figure go. SVG cannot wrap text, so this estimates it."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.top = 0
        self.lines: list[tuple[int, int, int, str, str, str]] = []
        self.keys: list[tuple[int, int, Series]] = []
        self.drawings: list[tuple[int, int, Drawing]] = []

    def write(self, text: str, *, size: int, weight: str = "normal", colour: str = "ink") -> None:
        letter = size * (0.54 if weight == "bold" else 0.49)
        for line in textwrap.wrap(text, int(self.width / letter)):
            self.lines.append((0, self.top + size, size, weight, colour, line))
            self.top += round(size * 1.4)

    def key(self, series: Sequence[Series], left: int, top: int, width: int) -> int:
        """Lay out a legend, and return its height."""
        x = y = 0
        for one in series:
            needed = 42 + round(6.6 * len(one.name))
            if x and x + needed > width:
                x, y = 0, y + _LINE
            self.keys.append((left + x, top + y, one))
            x += needed
        return y + _LINE if series else 0
