import io
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest

from false_progress.pages.charts.curves import Curves
from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import NARROW, Series
from false_progress.pages.charts.points import Points
from false_progress.pages.charts.svg import draw, spec_text
from false_progress.pages.figure import Figure, draw_figures
from false_progress.pages.measures import MEASURES

LOSS = MEASURES["selection_loss_pp"]
NASTY = '</svg><script>alert("x")</script> & \x01 é'


def rows(name="One", **columns):
    mean = np.array([0.5, 3.0, 1.0, 2.0, 4.25])
    table = {"series": name, "at": [0, 1, 2, 4, 8], "mean": mean, "low": mean - 1, "high": mean + 1}
    return pd.DataFrame(table | columns)


def figure(*panels, text="Words"):
    """Drawn in this process, where the renderer has to start only once."""
    made = Figure("name", text, text, panels, text, text)
    drawings = [[draw(spec_text(spec)) for spec in widths] for widths in made.specs]
    return replace(made, drawings=drawings)


def drawn(panel):
    """The marks of a panel's download, as (what they show, element)."""
    root = ElementTree.fromstring(figure(panel).svg())
    return [(json.loads(e.get("data-mark")), e) for e in root.iter() if e.get("data-mark")]


PANELS = {
    "curves": lambda name: Curves(rows(name), [Series(name)], LOSS, title=name, labelled=True),
    "intervals": lambda name: Intervals(
        rows(name, at=[f"{name}{i}" for i in range(5)]), [Series(name)], LOSS, across=name
    ),
    "points": lambda name: Points(
        rows(name, at=[name, *"bcde"], x=[0, 1, 2, 8, 512], label=name),
        [Series(name)],
        LOSS,
        x_title=name,
    ),
}


@pytest.mark.parametrize("kind", PANELS)
def test_specs_follow_the_vega_lite_schema(kind):
    spec = PANELS[kind]("One").spec(NARROW)
    assert alt.LayerChart.from_dict(spec, validate=True).layer


@pytest.mark.parametrize("kind", PANELS)
def test_names_stay_text_in_html_and_svg(kind):
    made = figure(PANELS[kind](NASTY), text=NASTY)
    assert "<script" not in made.html()
    download = ElementTree.fromstring(made.svg())
    assert not [element for element in download.iter() if "script" in element.tag]
    assert '</svg><script>alert("x")</script> &' in "".join(download.itertext())


def test_an_inline_figure_needs_no_other_file_and_a_download_no_stylesheet():
    made = figure(PANELS["curves"]("One"))
    assert re.findall(r'(?:href|src|style)="([^"]*)"', made.html()) == ["#name"]
    assert 'href="figures/name.csv"' in made.html("figures/")
    assert "var(" in made.html()
    assert "var(" not in made.svg()


def test_points_are_drawn_where_their_values_say():
    points = [e for mark, e in drawn(PANELS["curves"]("One")) if len(mark) == 3 and e.get("d")]
    x, y = np.array([re.findall(r"[\d.]+", e.get("transform")) for e in points], dtype=float).T
    assert np.corrcoef(x, np.log([1, 2, 4, 8]))[0, 1] == pytest.approx(1, abs=1e-6)
    assert np.corrcoef(y, [3.0, 1.0, 2.0, 4.25])[0, 1] == pytest.approx(-1, abs=1e-6)


@pytest.mark.parametrize(("static", "joined"), [(True, 3), (False, 4)])
def test_the_static_router_is_not_joined_to_the_curve(static, joined):
    marks = drawn(Curves(rows(), [Series("One")], LOSS, static=static))
    (line,) = [e for mark, e in marks if len(mark) == 1 and e.get("d") and e.get("stroke")]
    assert len(re.findall("[ML]", line.get("d"))) == joined


def test_marks_table_and_csv_hold_the_same_values(marks, words):
    made = figure(PANELS["curves"]("One"))
    assert ("One", "8", "4.25 pp (3.25 to 5.25)") in marks(made.html())
    assert "8 4.25 pp (3.25 to 5.25)" in words(made.html())
    assert pd.read_csv(io.StringIO(made.csv()))["mean"].tolist() == rows()["mean"].tolist()


@pytest.mark.parametrize("kind", ["curves", "intervals"])
def test_rows_with_no_eligible_trial_give_an_empty_plot(kind, marks):
    empty, series = rows(mean=np.nan), [Series("One")]
    panel = (
        Curves(empty, series, LOSS)
        if kind == "curves"
        else Intervals(empty, series, LOSS, across="X")
    )
    html = figure(panel).html()
    assert "<svg" in html
    assert marks(html) == []


def test_drawing_in_other_processes_changes_nothing():
    here = [figure(PANELS["curves"]("One")), figure(*(make("Two") for make in PANELS.values()))]
    apart = [replace(one, drawings=()) for one in here]
    draw_figures(apart)
    assert [one.svg() for one in apart] == [one.svg() for one in here]
