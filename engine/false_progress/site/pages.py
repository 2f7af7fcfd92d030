"""The pages of `content/`: their order, and each one's text with the results filled in.

A page that starts with a Jinja comment is a template. Any other is plain Markdown, in which
braces and tags are only text.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import TemplateError
from markupsafe import Markup

from false_progress.errors import CheckError
from false_progress.pages.figure import Figure
from false_progress.pages.markdown import Document, convert, literally
from false_progress.pages.templating import environment
from false_progress.plumbing.resources import resource
from false_progress.site.results import Results

SHORTCUTS = ("play", "defences", "explorer", "guide")
_SNAPSHOTS, _RESEARCH = "Snapshots", "For researchers"
_NAVIGATION = {
    "For readers": {
        "index": "The finding",
        "play": "Be the attacker",
        "walkthrough": "Walkthrough",
        "defences": "Defences",
        "progress": "Was the progress real?",
        "reading": "How to read a leaderboard",
        "glossary": "Glossary",
    },
    "For maintainers": {
        "install": "Get the tool",
        "guide": "Test your benchmark",
        "board": "Run a board",
        "audit": "Audit a gain",
        "formats": "Input formats",
        "reference": "Python reference",
        "performance": "Performance",
    },
    _RESEARCH: {
        "threat-model": "Threat model",
        "metrics": "Metrics and methods",
        "policies": "Attacks and policies",
        "richness": "Feedback richness",
        "controls": "Controls",
        "replication": "Replication",
        "extend": "Your own attack or policy",
        "reproduce": "Reproduce and verify",
        "site": "Build this site",
        "architecture": "Architecture",
        "cite": "How to cite",
    },
    _SNAPSHOTS: {"explorer": "Explorer", "data": "Data"},
}
_SLOT = re.compile(r"<!--slot (\d+)-->")


@dataclass
class Page:
    name: str
    label: str
    section: str
    document: Document
    blocks: list[Figure | Markup] = field(default_factory=list)  # What fills the text's slots
    scripts: list[str] = field(default_factory=list)

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    def body(self, drawn: Mapping[str, str]) -> str:
        """The page's HTML, given that of each figure by name."""
        blocks = [drawn[b.name] if isinstance(b, Figure) else b for b in self.blocks]
        return _SLOT.sub(lambda slot: blocks[int(slot[1])], self.document.html)


def compose_pages(
    results: Results, figures: Mapping[str, Figure], context: Mapping[str, Any]
) -> list[Page]:
    """Every page, in reading order. Templates see `results` and the names in `context`."""
    author = _Author(figures, {"results": results, **context})
    return list(_in_order(author, results))


def _in_order(author: "_Author", results: Results) -> Iterator[Page]:
    present = {path.stem for path in resource("content").glob("[!.]*.md")} - {
        "snapshot",
        "supplied",
    }
    unlisted = sorted(present.difference(*_NAVIGATION.values()))
    for section, labels in _NAVIGATION.items():
        for name, label in labels.items():
            if name in present:
                yield author.page(name, label, section)
        if section == _SNAPSHOTS:
            for one in (*results, *results.own):
                source = "supplied" if one.report else "snapshot"
                yield author.page(one.page, one.title, section, source, snapshot=one)
        if section == _RESEARCH:
            yield from (author.page(name, "", section) for name in unlisted)


class _Author:
    def __init__(self, figures: Mapping[str, Figure], context: Mapping[str, Any]) -> None:
        self._figures, self._context = figures, context
        self._html = environment()
        self._compile = cache(environment(trim_blocks=False, finalize=literally).from_string)

    def page(self, name: str, label: str, section: str, source: str = "", **more: Any) -> Page:
        path = resource("content") / f"{source or name}.md"
        blocks: list[Figure | Markup] = []
        scripts: list[str] = []

        def slot(block: Figure | Markup) -> Markup:
            blocks.append(block)
            return Markup(f"\n<!--slot {len(blocks) - 1}-->\n")

        def figure(name: str) -> Markup:
            if name not in self._figures:
                raise CheckError(f"The results give no figure {name!r}.")
            return slot(self._figures[name])

        def part(template: str, **values: Any) -> Markup:
            return slot(Markup(self._html.get_template(template).render(self._context, **values)))

        def script(name: str) -> str:
            scripts.append(name)
            return ""

        try:
            text = path.read_text(encoding="utf-8-sig")
            templated = text.startswith("{#")
            if templated:
                helpers = {"figure": figure, "part": part, "script": script}
                text = self._compile(text).render(self._context, **helpers, **more)
            document = convert(text, allow_html=templated, anchor_terms=name == "glossary")
        except (TemplateError, CheckError, UnicodeDecodeError, TypeError, ValueError) as error:
            raise CheckError(f"Cannot build the page {name} from {path}: {error}") from error
        return Page(name, label or document.title, section, document, blocks, scripts)
