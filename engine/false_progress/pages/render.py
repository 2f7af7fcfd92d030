"""Blocks as one self-contained HTML file, or as Markdown."""

import re
import warnings
from collections.abc import Sequence

from false_progress.pages.blocks import Block, Bullets, Callout, Table, Text
from false_progress.pages.charts.svg import CrashError, xml_safe
from false_progress.pages.figure import Figure, draw_figures
from false_progress.pages.templating import standalone

# Markup and maths, and what would make a bare address into a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_PREFIXES = {"title": "# ", "heading": "## ", "subheading": "### "}


def drawn(blocks: Sequence[Block]) -> Sequence[Block]:
    """With their figures drawn in another process, or else as tables, with the reason."""
    try:
        draw_figures([block for block in blocks if isinstance(block, Figure)])
        return blocks
    except CrashError as error:
        warnings.warn(f"The report has tables in place of its charts. {error}", stacklevel=2)
        note = Text(f"This chart is given as a table. {error}", "byline")
    parts: list[Block] = []
    for block in blocks:
        parts += [*_tables(block), note] if isinstance(block, Figure) else [block]
    return parts


def figure_files(blocks: Sequence[Block], formats: Sequence[str] = ()) -> dict[str, bytes]:
    """Of blocks that are `drawn`. A report's folder holds no other folder."""
    figures = (block for block in blocks if isinstance(block, Figure))
    return {
        "figure-" + re.sub(r"bare/(.*)\.", r"\1-bare.", name): content
        for one in figures
        for name, content in one.files(formats).items()
    }


def html(blocks: Sequence[Block], site: str | None = None) -> str:
    """Of blocks that are `drawn`. Within a site, `site` is the way to its root."""
    kinds = [(type(block).__name__, block) for block in blocks]
    return xml_safe(standalone("report", blocks=kinds, site=site))


def _escape(text: str) -> str:
    escaped = _ACTIVE.sub(r"\\\g<0>", " ".join(xml_safe(text).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # Or it would start a list.


def markdown(blocks: Sequence[Block]) -> str:
    """Figures become their tables."""
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Text(text, "code"):
            return "\n".join(f"    {line}" for line in xml_safe(text).splitlines())
        case Text(text, kind):
            return _PREFIXES.get(kind, "") + _escape(text)
        case Callout(lead, paragraphs, facts):
            answers = [
                f"**{_escape(subject)}:** {_escape(text)}" for subject, text in facts.items()
            ]
            parts = [f"**{_escape(lead)}**", *answers, *map(_escape, paragraphs)]
            return "\n>\n".join(f"> {part}" for part in parts)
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
