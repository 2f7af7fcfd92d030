"""Blocks as one self-contained HTML file, or as Markdown."""

import base64
import hashlib
import re
from collections.abc import Sequence

from markupsafe import Markup

from false_progress.resources import resource
from false_progress.web.charts.svg import printable
from false_progress.web.figure import Figure
from false_progress.web.report.blocks import Block, Bullets, Callout, Table, Text
from false_progress.web.report.sections import compose
from false_progress.web.templating import environment
from false_progress.web.theme import stylesheet

__all__ = ["compose", "html", "markdown"]

# Markup and maths, and what would make a bare address into a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_PREFIXES = {"title": "# ", "heading": "## ", "subheading": "### "}


def html(blocks: Sequence[Block]) -> str:
    style = stylesheet() + (resource("templates") / "report/report.css").read_text(encoding="utf-8")
    style = re.sub(r"/\*.*?\*/", "", style, flags=re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    page = environment().get_template("report/report.html")
    kinds = [(type(block).__name__, block) for block in blocks]
    return printable(page.render(blocks=kinds, style=Markup(style), style_sha256=digest))


def _escape(text: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # Or it would start a list.


def markdown(blocks: Sequence[Block]) -> str:
    """Figures become their tables."""
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Text(text, "code"):
            return "\n".join(f"    {line}" for line in printable(text).splitlines())
        case Text(text, kind):
            return _PREFIXES.get(kind, "") + _escape(text)
        case Callout(lead, paragraphs):
            return "\n>\n".join(
                [f"> **{_escape(lead)}**", *(f"> {_escape(p)}" for p in paragraphs)]
            )
        case Bullets(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Table(caption, header, rows, numeric):
            rule = ["---", *["---:" if numeric else "---"] * (len(header) - 1)]
            lines = [list(map(_escape, header)), rule, *(list(map(_escape, row)) for row in rows)]
            return f"**{_escape(caption)}**\n\n" + "\n".join(f"| {' | '.join(c)} |" for c in lines)
    return "\n\n".join([*map(_markdown, _tables(block)), _escape(block.caption)])


def _tables(figure: Figure) -> list[Table]:
    tables = []
    for panel in figure.panels:
        names = [series.name for series in panel.series]
        rows = [[at, *(row.get(name, "") for name in names)] for at, row in panel.cells().items()]
        tables.append(Table(panel.measure.title, [panel.across, *names], rows, numeric=True))
    return tables
