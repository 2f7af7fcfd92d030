"""The pages of `content/`: their order, and each one's text with the results filled in.

A page that starts with a Jinja comment is a template. Any other is plain Markdown, in which
braces and tags are only text.
"""

import re
from collections.abc import Iterator, Mapping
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
_HTML = environment()
_markdown_template = cache(environment(trim_blocks=False, finalize=literally).from_string)


class Page:
    """Its template calls `figure`, `part` and `script`."""

    document: Document

    def __init__(
        self, name: str, section: str, figures: Mapping[str, Figure], context: Mapping[str, Any]
    ) -> None:
        self.name, self.section, self.label = name, section, ""
        self.scripts: list[str] = []
        self._blocks: list[Figure | Markup] = []  # What fills the text's slots
        self._figures, self._context = figures, context

    def write(self, source: str, label: str) -> "Page":
        path = resource("content") / f"{source}.md"
        try:
            text = path.read_text(encoding="utf-8-sig")
            templated = text.startswith("{#")
            if templated:
                helpers = {"figure": self.figure, "part": self.part, "script": self.script}
                text = _markdown_template(text).render(self._context, **helpers)
            self.document = convert(text, allow_html=templated, anchor_terms=source == "glossary")
        except (TemplateError, CheckError, UnicodeDecodeError, TypeError, ValueError) as error:
            raise CheckError(f"Cannot build the page {self.name} from {path}: {error}") from error
        self.label = label or self.document.title
        return self

    def figure(self, name: str) -> Markup:
        if name not in self._figures:
            raise CheckError(f"The results give no figure {name!r}.")
        return self._slot(self._figures[name])

    def part(self, template: str, **values: Any) -> Markup:
        return self._slot(Markup(_HTML.get_template(template).render(self._context, **values)))

    def script(self, *names: str) -> str:
        self.scripts += names
        return ""

    def _slot(self, block: Figure | Markup) -> Markup:
        self._blocks.append(block)
        return Markup(f"\n<!--slot {len(self._blocks) - 1}-->\n")

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self._blocks if isinstance(block, Figure)]

    def body(self, drawn: Mapping[str, str]) -> str:
        """The page's HTML, given that of each figure by name."""
        blocks = [drawn[b.name] if isinstance(b, Figure) else b for b in self._blocks]
        return _SLOT.sub(lambda slot: blocks[int(slot[1])], self.document.html)


def compose_pages(
    results: Results, figures: Mapping[str, Figure], context: Mapping[str, Any]
) -> Iterator[Page]:
    """Every page, in reading order. Templates see the names in `context`."""
    present = {path.stem for path in resource("content").glob("[!.]*.md")}
    unlisted = sorted(present.difference(("snapshot", "supplied"), *_NAVIGATION.values()))
    for section, labels in _NAVIGATION.items():
        for name in [*labels, *unlisted] if section == _RESEARCH else labels:
            if name in present:
                yield Page(name, section, figures, context).write(name, labels.get(name, ""))
    for one in results.with_own:
        page = Page(one.page, _SNAPSHOTS, figures, {**context, "snapshot": one})
        yield page.write("supplied" if one.report else "snapshot", one.title)
