"""The explorer's scripts: Vega, and the data of every view, ready to draw."""

import json
from typing import Any

import vl_convert

from false_progress.pages.measures import MEASURES
from false_progress.site.figures import common, overview
from false_progress.site.results import HEADLINE, Results

_FIELDS = ("series", "at", "mean", "low", "high", "trials", "text")
_STUDIES = ("main", "policy", "defence")


def script(results: Results) -> str:
    main = Results([*results.having("main"), *results.own])
    data = {
        "specs": [spec | {"datasets": {}} for spec in overview.explorer(results).specs[0]],
        "headline": HEADLINE,
        "fields": _FIELDS,
        "snapshots": {
            one.name: {
                "title": one.title,
                "colour": one.series.paint,
                "shape": one.series.outline,
                "dash": one.series.dash,
            }
            for one in main
        },
        "metrics": {
            metric: {
                "title": measure.title,
                "label": measure.label,
                "unit": measure.unit,
                "format": measure.axis_format,
                "rules": {rule: _view(main, metric, rule) for rule in common.RULES},
            }
            for metric, measure in MEASURES.items()
        },
    }
    compact = json.dumps(data, separators=(",", ":"))
    return f"window.explorerData = {compact};\n"


def _view(main: Results, metric: str, rule: str) -> dict[str, list[list[Any]]]:
    """The original attack under one endpoint rule, from whichever study ran that."""
    lines = {}
    for one in main:
        curves = (one.curve(metric, study, endpoints=rule) for study in _STUDIES)
        lines[one.series] = next(filter(None, curves), [])
    layers = common.plot(lines, MEASURES[metric]).datasets()
    return {name: [[row[key] for key in _FIELDS] for row in rows] for name, rows in layers.items()}


def vega() -> str:
    """Vega, Vega-Lite and Vega-Embed, in a function so that their inner names stay inside it."""
    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    notice = (
        "/* Vega, Vega-Lite and Vega-Embed: BSD-3-Clause, UW Interactive Data Lab and others. */"
    )
    return f"{notice}\n(() => {{\n{bundle}\n}})();\n"
