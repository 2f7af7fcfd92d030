"""Build the site: load the results, compose the pages, draw, check the links, and publish."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from false_progress import __version__
from false_progress.errors import InputError
from false_progress.pages.charts import svg
from false_progress.pages.figure import Figure, draw_figures
from false_progress.pages.markdown import maths_rules
from false_progress.pages.templating import asset, render, stylesheet
from false_progress.plumbing.resources import PACKAGE, resource
from false_progress.report.example import example_report_files
from false_progress.site import cache, explorer, search
from false_progress.site.glossary import Glossary
from false_progress.site.links import check_links
from false_progress.site.pages import Page, compose
from false_progress.site.publish import publish, require_replaceable
from false_progress.site.results import Results, load_results
from false_progress.site.trial import playground_script

_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?(/[\w.~%/+-]*)?", re.ASCII)
_SCRIPTS = ("attack", "explorer", "play", "redraw", "search", "walkthrough")


@dataclass(frozen=True)
class Choices:
    site_url: str | None = None
    repository_url: str | None = None
    formats: Sequence[str] = ()  # Of the bare figures, besides SVG
    failures: Mapping[str, str] = field(default_factory=dict)  # Why a snapshot was not reproduced

    def __post_init__(self) -> None:
        for name, address in (("site", self.site_url), ("repository", self.repository_url)):
            if address is not None and not _ADDRESS.fullmatch(address):
                raise InputError(f"--{name}-url must be a plain web address, not {address!r}.")


def build_site(output: Path, results: Sequence[Path], choices: Choices) -> int:
    """Write the site with a user's `results`, all or nothing, and return its number of pages."""
    require_replaceable(output, source_folders(results))
    files = site_files(load_results(results), choices)
    publish(files, output)
    cache.drop_unused()
    return sum(name.endswith(".html") for name in files)


def source_folders(results: Sequence[Path]) -> list[Path]:
    """Everything that a build reads, other than code."""
    return [*map(resource, ("content", "templates", "assets", "results")), *results]


def site_files(results: Results, choices: Choices) -> dict[str, bytes]:
    """The whole site in memory, by path, with its links checked."""
    pages = compose(results, **vars(choices))
    code = (PACKAGE, resource("templates"), resource("assets") / "css")
    shown = [figure for page in pages for figure in page.figures]
    drawn, files = cache.cached(_figures, *code)(shown, choices.formats)
    for name, text in (*_assets(pages, results), *_documents(pages, drawn, choices)):
        files[name] = text.encode()
    for name, content in cache.cached(example_report_files, *code)().items():
        files[f"example/{name}"] = content
    files.update(_downloads(results, choices))
    check_links(files)
    return files


def _figures(
    figures: list[Figure], formats: Sequence[str]
) -> tuple[dict[str, str], dict[str, bytes]]:
    """Each figure's HTML by name, and all their files by path."""
    draw_figures(figures, cache.cached(svg.draw, Path(svg.__file__)))
    files: dict[str, bytes] = {}
    for figure in figures:
        files |= {f"figures/{name}": content for name, content in figure.files(formats).items()}
        if figure.has_key:
            files[f"figures/{figure.name}.js"] = figure.script()
    return {figure.name: figure.html("figures/", formats) for figure in figures}, files


def _assets(pages: Sequence[Page], results: Results) -> Iterator[tuple[str, str]]:
    """Data goes in scripts, because a page opened from `file://` cannot fetch JSON."""
    rules = {rule for page in pages for rule in maths_rules(page.document.html)}
    yield "assets/site.css", "".join([stylesheet("widgets"), *sorted(rules)])
    yield "assets/site.js", asset("js/page.js") + asset("js/site.js")
    yield "assets/icon.svg", asset("icon.svg")
    for name in _SCRIPTS:
        yield f"assets/{name}.js", asset(f"js/{name}.js")
    yield "assets/play-data.js", playground_script()
    yield "assets/vega.js", cache.cached(explorer.vega)()
    if results.having("main"):
        yield "assets/explorer-data.js", explorer.script(results)


def _documents(
    pages: Sequence[Page], drawn: Mapping[str, str], choices: Choices
) -> Iterator[tuple[str, str]]:
    bodies = {page.name: page.body(drawn) for page in pages}
    glossary = Glossary(bodies.get("glossary", ""))
    frame = {"pages": pages, "version": __version__, "repository_url": choices.repository_url}
    for page in pages:
        body = bodies[page.name] if page.name == "glossary" else glossary.link(bodies[page.name])
        yield f"{page.name}.html", render("page.html", page=page, body=Markup(body), **frame)
    texts = [(page.name, page.label, bodies[page.name]) for page in pages]
    yield "assets/search-index.js", search.index_script(texts)


def _downloads(results: Results, choices: Choices) -> Iterator[tuple[str, bytes]]:
    """The citation, each bundle whole, and its tables again under names that tell them apart."""
    known = {"url": choices.site_url, "repository-code": choices.repository_url}
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in known.items() if value)
    yield "CITATION.cff", resource("CITATION.cff").read_bytes() + lines.encode()
    for one in results.with_own:
        for name in one.files:
            content = (one.bundle.path / name).read_bytes()
            yield f"data/{one.name}/{name}", content
            if name.endswith((".csv", ".json")):
                yield f"data/{one.name}-{name}", content
