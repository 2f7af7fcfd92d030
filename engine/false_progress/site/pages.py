"""The pages of `content/`: their order, and each one's text with the results filled in.

A page that starts with a Jinja comment is a template. Any other is plain Markdown, in which
braces and tags are only text.
"""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from jinja2 import TemplateError
from markupsafe import Markup

from false_progress import __version__
from false_progress.errors import CheckError
from false_progress.pages.figure import Figure
from false_progress.pages.markdown import convert, literally
from false_progress.pages.measures import MEASURES
from false_progress.pages.templating import TEMPLATES, render
from false_progress.pages.wording import some_of
from false_progress.plumbing.resources import resource
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.site import defences, figures
from false_progress.site.reference import public_names
from false_progress.site.results import HEADLINE, Results
from false_progress.site.trial import find_trial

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
_markdown_template = cache(TEMPLATES.overlay(trim_blocks=False, finalize=literally).from_string)


class _Borrowed(NamedTuple):
    """A figure that another page makes."""

    name: str


_Block = Figure | _Borrowed | Markup


def _required(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [one.name for one in parameters if one.default is one.empty]


class Page:
    """Its template sees the names in `context`, and calls `figure`, `part` and `script`."""

    def __init__(
        self, name: str, source: str, section: str, label: str, context: Mapping[str, Any]
    ) -> None:
        self.name, self.section, self._context = name, section, context
        self.scripts: list[str] = []
        self._blocks: list[_Block] = []  # What fills the text's slots
        path = resource("content") / f"{source}.md"
        try:
            text = path.read_text(encoding="utf-8-sig")
            templated = text.startswith("{#")
            if templated:
                helpers = {"figure": self.figure, "part": self.part, "script": self.script}
                text = _markdown_template(text).render(context, **helpers)
            self.document = convert(text, allow_html=templated, anchor_terms=source == "glossary")
        except (TemplateError, CheckError, TypeError, ValueError) as error:
            raise CheckError(f"Cannot build the page {name} from {path}: {error}") from error
        self.label = label or self.document.title
        self.figures = [block for block in self._blocks if isinstance(block, Figure)]

    def figure(self, name: str, *subject: Any) -> Markup:
        """The figure at this address. With a subject, the name is that of a function of it."""
        make = figures.maker(name)
        if make and subject:
            return self._slot(make(*subject))
        if make and _required(make) == ["results"]:
            return self._slot(make(self._context["results"]))
        return self._slot(_Borrowed(name))

    def part(self, template: str, **values: Any) -> Markup:
        return self._slot(render(template, **self._context, **values))

    def script(self, *names: str) -> str:
        self.scripts += names
        return ""

    def _slot(self, block: _Block) -> Markup:
        self._blocks.append(block)
        return Markup(f"\n<!--slot {len(self._blocks) - 1}-->\n")

    def body(self, drawn: Mapping[str, str]) -> str:
        """The page's HTML, given that of each figure by name."""
        try:
            blocks = [b if isinstance(b, Markup) else drawn[b.name] for b in self._blocks]
        except KeyError as error:
            raise CheckError(f"The page {self.name} shows no known figure: {error}.") from None
        return _SLOT.sub(lambda slot: blocks[int(slot[1])], self.document.html)


def compose(results: Results, **choices: Any) -> list[Page]:
    """Every page in reading order, with its numbers filled in and its figures not yet drawn."""
    present = {path.stem for path in resource("content").glob("[!.]*.md")}
    unlisted = sorted(present.difference(("snapshot", "supplied"), *_NAVIGATION.values()))
    pages = []
    try:
        context = _context(results) | choices
        for section, labels in _NAVIGATION.items():
            for name in [*labels, *unlisted] if section == _RESEARCH else labels:
                if name in present:
                    pages.append(Page(name, name, section, labels.get(name, ""), context))
        for one in results.with_own:
            source = "supplied" if one.report else "snapshot"
            pages.append(Page(one.page, source, _SNAPSHOTS, one.title, context | {"snapshot": one}))
    except LookupError as error:
        names = ", ".join(str(one.bundle.path) for one in results.with_own if one.supplied)
        raise CheckError(
            f"A table in {names or 'results/'} lacks something that the pages need: {error}. "
            "`false-progress verify` checks a bundle."
        ) from error
    return pages


def _context(results: Results) -> dict[str, Any]:
    """The names that a template may use."""
    return {
        "results": results,
        "main": results.having("main"),
        "K": HEADLINE,
        "version": __version__,
        "catalog": CATALOG,
        "measures": MEASURES,
        "some_of": some_of,
        "public_names": public_names,
        "trial": find_trial(results),
        "with_past": defences.boards(results),
        "designed": defences.designs_of(results),
        "defences": defences,
        "figures": figures,
        "site_url": None,
        "repository_url": None,
        "failures": {},
    }
