"""Build the site: load the results, compose the pages, draw, check the links, and publish."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from false_progress import __version__
from false_progress.errors import CheckError
from false_progress.pages import cache
from false_progress.pages.cache import Files
from false_progress.pages.charts.svg import drawing_ahead
from false_progress.pages.figure import Figure
from false_progress.pages.markdown import maths_rules
from false_progress.pages.templating import environment
from false_progress.pages.theme import stylesheet
from false_progress.plumbing.resources import resource
from false_progress.site import explorer, search
from false_progress.site.addresses import Addresses
from false_progress.site.context import page_context
from false_progress.site.figures import all_figures
from false_progress.site.glossary import Glossary
from false_progress.site.links import check_links
from false_progress.site.pages import FIGURES, SHORTCUTS, Page, compose_pages
from false_progress.site.publish import publish, require_replaceable
from false_progress.site.results import Results, SnapshotResults, load_results
from false_progress.site.trial import playground_script

ExtraFiles = Files | Callable[[], Files]


class Choices(NamedTuple):
    addresses: Addresses = Addresses()
    formats: Sequence[str] = ()
    """Of the bare figures, besides SVG."""
    failures: Mapping[str, str] = {}
    """Why a snapshot could not be reproduced for this build, by name."""


_DEFAULTS = Choices()


def build_site(
    output: Path,
    results: Sequence[Path] = (),
    choices: Choices = _DEFAULTS,
    *,
    extra_files: ExtraFiles,
) -> int:
    """Write the site to `output`, all or nothing, and return its number of pages.

    `results` are a user's bundles and reports. `extra_files` maps further paths to their content.
    """
    require_replaceable(output, source_folders(results))
    files = site_files(load_results(results), extra_files, choices)
    publish(files, output)
    return sum(name.endswith(".html") for name in files)


def source_folders(results: Sequence[Path]) -> list[Path]:
    """Everything that a build reads, other than code."""
    return [*map(resource, ("content", "templates", "assets", "results")), *results]


def compose(results: Results, choices: Choices = _DEFAULTS) -> list[Page]:
    """The pages with their numbers filled in, and their figures not yet drawn."""
    context = page_context(results, choices.addresses) | {"failures": choices.failures}
    try:
        return compose_pages(results, all_figures(results), context)
    except LookupError as error:
        names = (
            ", ".join(str(one.bundle.path) for one in _all(results) if one.supplied) or "results/"
        )
        raise CheckError(
            f"A table in {names} lacks something that the pages need: {error}. "
            "`false-progress verify` checks a bundle."
        ) from error


def _all(results: Results) -> list[SnapshotResults]:
    return [*results, *results.own]


def site_files(
    results: Results, extra_files: ExtraFiles, choices: Choices = _DEFAULTS
) -> dict[str, bytes]:
    """The whole site in memory, by path, with its links checked."""
    pages, code = compose(results, choices), cache.code_digest()
    inputs = [
        (one.title, one.bundle.manifest, cache.digest(one.bundle.path.glob("*.csv")))
        for one in _all(results)
    ]
    key = cache.digest(resource("results").glob("published/*.csv"), code, inputs, choices.formats)
    figures = {f"{key} {figure.name}": figure for page in pages for figure in page.figures}
    kept = {name: cache.load(name) for name in figures}
    missing = [figure for name, figure in figures.items() if not kept[name]]
    with drawing_ahead(spec for figure in missing for specs in figure.specs for spec in specs):
        files = {**cache.cached(code, explorer.vega), **dict(_downloads(results))}
        files |= cache.cached(key, lambda: explorer.scripts(results))
        extra = extra_files() if callable(extra_files) else extra_files
    drawn = {}
    for name, figure in figures.items():
        own = dict(kept[name] or cache.store(name, _figure_files(figure, choices.formats)))
        drawn[figure.name] = own.pop("html").decode()
        files |= own
    texts = dict(_assets(pages)) | dict(_documents(pages, drawn, choices.addresses))
    files |= {name: text.encode() for name, text in texts.items()}
    files["CITATION.cff"] = choices.addresses.citation_file()
    if clashes := sorted(files.keys() & extra.keys()):
        raise CheckError(f"The site already has a file {clashes[0]}.")
    files |= extra
    check_links(files)
    return files


def _figure_files(figure: Figure, formats: Sequence[str]) -> Files:
    files = figure.files(formats) | (
        {f"{figure.name}.js": figure.script()} if figure.has_key else {}
    )
    html = figure.html(FIGURES, formats).encode()
    return {"html": html} | {f"{FIGURES}{name}": content for name, content in files.items()}


def _assets(pages: Sequence[Page]) -> Iterator[tuple[str, str]]:
    folder = resource("assets")
    rules = {rule for page in pages for rule in maths_rules(page.document.html)}
    only_here = (folder / "css" / "widgets.css").read_text(encoding="utf-8")
    yield "assets/site.css", "".join([stylesheet(), only_here, *sorted(rules)])
    yield "assets/play-data.js", playground_script()
    for path in (folder / "icon.svg", *(folder / "js").glob("[!.]*.js")):
        yield f"assets/{path.name}", path.read_text(encoding="utf-8")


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
        body = Markup(
            bodies[page.name] if page.name == "glossary" else glossary.link(bodies[page.name])
        )
        html = template.render(
            frame, page=page, body=body, following=following, addresses=addresses
        )
        yield f"{page.name}.html", html
    yield (
        "assets/search-index.js",
        search.index_script((p.name, p.label, bodies[p.name]) for p in pages),
    )


def _downloads(results: Results) -> Iterator[tuple[str, bytes]]:
    """Each bundle whole, and its tables again under names that tell them apart."""
    for one in _all(results):
        for name in (*one.bundle.manifest["files"], *["manifest.json"] * (not one.report)):
            yield f"data/{one.name}/{name}", (content := (one.bundle.path / name).read_bytes())
            if name.endswith((".csv", ".json")):
                yield f"data/{one.name}-{name}", content
