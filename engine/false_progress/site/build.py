"""Build the site: load the results, compose the pages, draw, check the links, and publish."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from false_progress import __version__
from false_progress.errors import CheckError
from false_progress.pages.charts import svg
from false_progress.pages.figure import Figure, draw_figures
from false_progress.pages.markdown import maths_rules
from false_progress.pages.templating import environment
from false_progress.pages.theme import asset, stylesheet
from false_progress.plumbing.resources import PACKAGE, resource
from false_progress.report.example import example_report_files
from false_progress.site import cache, explorer, search
from false_progress.site.addresses import Addresses
from false_progress.site.context import page_context
from false_progress.site.figures import all_figures
from false_progress.site.glossary import Glossary
from false_progress.site.links import check_links
from false_progress.site.pages import SHORTCUTS, Page, compose_pages
from false_progress.site.publish import publish, require_replaceable
from false_progress.site.results import Results, load_results
from false_progress.site.trial import playground_script

_FIGURES = "figures/"
_SCRIPTS = ("attack", "explorer", "play", "redraw", "search", "walkthrough")


class Choices(NamedTuple):
    addresses: Addresses = Addresses()
    formats: Sequence[str] = ()
    """Of the bare figures, besides SVG."""
    failures: Mapping[str, str] = {}
    """Why a snapshot could not be reproduced for this build, by name."""


_DEFAULTS = Choices()


def build_site(output: Path, results: Sequence[Path] = (), choices: Choices = _DEFAULTS) -> int:
    """Write the site to `output`, all or nothing, and return its number of pages.

    `results` are a user's bundles and reports.
    """
    require_replaceable(output, source_folders(results))
    files = site_files(load_results(results), choices)
    publish(files, output)
    cache.drop_unused()
    return sum(name.endswith(".html") for name in files)


def source_folders(results: Sequence[Path]) -> list[Path]:
    """Everything that a build reads, other than code."""
    return [*map(resource, ("content", "templates", "assets", "results")), *results]


def compose(results: Results, choices: Choices = _DEFAULTS) -> list[Page]:
    """The pages with their numbers filled in, and their figures not yet drawn."""
    context = page_context(results, choices.addresses) | {"failures": choices.failures}
    try:
        return list(compose_pages(results, all_figures(results), context))
    except LookupError as error:
        names = ", ".join(str(one.bundle.path) for one in results.with_own if one.supplied)
        raise CheckError(
            f"A table in {names or 'results/'} lacks something that the pages need: {error}. "
            "`false-progress verify` checks a bundle."
        ) from error


def site_files(results: Results, choices: Choices = _DEFAULTS) -> dict[str, bytes]:
    """The whole site in memory, by path, with its links checked."""
    pages = compose(results, choices)
    shown = [figure for page in pages for figure in page.figures]
    figures = draw_figures(shown, cache.cached(svg.draw, Path(svg.__file__)))
    drawn = {figure.name: figure.html(_FIGURES, choices.formats) for figure in figures}
    texts = dict(_assets(pages, results)) | dict(_documents(pages, drawn, choices.addresses))
    files = {name: text.encode() for name, text in texts.items()}
    files.update(_figure_files(figures, choices.formats))
    files.update(_downloads(results))
    files["CITATION.cff"] = choices.addresses.citation_file()
    sources = (PACKAGE, resource("templates"), resource("assets") / "css")
    for name, content in cache.cached(example_report_files, *sources)().items():
        files[f"example/{name}"] = content
    check_links(files)
    return files


def _figure_files(figures: Sequence[Figure], formats: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for figure in figures:
        for name, content in figure.files(formats).items():
            yield _FIGURES + name, content
        if figure.has_key:
            yield f"{_FIGURES}{figure.name}.js", figure.script()


def _assets(pages: Sequence[Page], results: Results) -> Iterator[tuple[str, str]]:
    """Data goes in scripts, because a page opened from `file://` cannot fetch JSON."""
    rules = {rule for page in pages for rule in maths_rules(page.document.html)}
    yield "assets/site.css", "".join([stylesheet(), asset("css/widgets.css"), *sorted(rules)])
    yield "assets/site.js", asset("js/page.js") + asset("js/site.js")
    yield "assets/icon.svg", asset("icon.svg")
    for name in _SCRIPTS:
        yield f"assets/{name}.js", asset(f"js/{name}.js")
    yield "assets/play-data.js", playground_script()
    yield "assets/vega.js", cache.cached(explorer.vega)()
    if results.having("main"):
        yield "assets/explorer-data.js", explorer.script(results)


def _documents(
    pages: Sequence[Page], drawn: Mapping[str, str], addresses: Addresses
) -> Iterator[tuple[str, str]]:
    template = environment().get_template("page.html")
    bodies = {page.name: page.body(drawn) for page in pages}
    glossary = Glossary(bodies.get("glossary", ""))
    navigation: dict[str, list[Page]] = {}
    for page in pages:
        navigation.setdefault(page.section, []).append(page)
    shortcuts = [page for page in pages if page.name in SHORTCUTS]
    frame = {"navigation": navigation, "shortcuts": shortcuts, "version": __version__}
    for page, following in zip(pages, [*pages[1:], None], strict=True):
        body = bodies[page.name] if page.name == "glossary" else glossary.link(bodies[page.name])
        around = {"page": page, "following": following, "addresses": addresses}
        yield f"{page.name}.html", template.render(frame | around, body=Markup(body))
    texts = [(page.name, page.label, bodies[page.name]) for page in pages]
    yield "assets/search-index.js", search.index_script(texts)


def _downloads(results: Results) -> Iterator[tuple[str, bytes]]:
    """Each bundle whole, and its tables again under names that tell them apart."""
    for one in results.with_own:
        for name in one.files:
            content = (one.bundle.path / name).read_bytes()
            yield f"data/{one.name}/{name}", content
            if name.endswith((".csv", ".json")):
                yield f"data/{one.name}-{name}", content
