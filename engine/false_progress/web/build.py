"""Build the site: load the results, compose the pages, draw, check the links, and publish."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from false_progress import __version__
from false_progress.errors import CheckError
from false_progress.resources import resource
from false_progress.web import explorer
from false_progress.web.charts.svg import drawing_ahead
from false_progress.web.context import page_context
from false_progress.web.figures import all_figures
from false_progress.web.links import check_links
from false_progress.web.markdown import maths_rules
from false_progress.web.pages import FIGURES, SHORTCUTS, Page, compose_pages
from false_progress.web.publish import publish, require_replaceable
from false_progress.web.results import Results, load_results
from false_progress.web.templating import environment
from false_progress.web.theme import stylesheet

Files = Mapping[str, bytes]
ExtraFiles = Files | Callable[[], Files]


def build_site(output: Path, results: Sequence[Path] = (), *, extra_files: ExtraFiles) -> int:
    """Write the site to `output`, all or nothing, and return its number of pages.

    `results` are a user's bundles. `extra_files` maps further paths in the site to their content.
    """
    require_replaceable(output, source_folders(results))
    files = site_files(load_results(results), extra_files)
    publish(files, output)
    return sum(name.endswith(".html") for name in files)


def source_folders(results: Sequence[Path]) -> list[Path]:
    """Everything that a build reads, other than code."""
    return [*map(resource, ("content", "templates", "assets", "results")), *results]


def compose(results: Results) -> list[Page]:
    """The pages with their numbers filled in, and their figures not yet drawn."""
    try:
        return compose_pages(results, all_figures(results), page_context(results))
    except LookupError as error:
        names = ", ".join(str(one.bundle.path) for one in results if one.supplied) or "results/"
        raise CheckError(
            f"A table in {names} lacks something that the pages need: {error}. "
            "`false-progress verify` checks a bundle."
        ) from error


def site_files(results: Results, extra_files: ExtraFiles) -> dict[str, bytes]:
    """The whole site in memory, by path, with its links checked."""
    pages = compose(results)
    figures = [figure for page in pages for figure in page.figures]
    with drawing_ahead(spec for figure in figures for specs in figure.specs for spec in specs):
        texts = {**dict(_assets(pages)), **explorer.scripts(results)}
        texts |= {f"{FIGURES}{figure.name}.csv": figure.csv() for figure in figures}
        extra = extra_files() if callable(extra_files) else extra_files
    texts |= dict(_documents(pages))
    texts |= {f"{FIGURES}{figure.name}.svg": figure.svg() for figure in figures}
    files = {name: text.encode() for name, text in texts.items()} | dict(_downloads(results))
    if clashes := sorted(files.keys() & extra.keys()):
        raise CheckError(f"The site already has a file {clashes[0]}.")
    files |= extra
    check_links(files)
    return files


def _assets(pages: Sequence[Page]) -> Iterator[tuple[str, str]]:
    folder = resource("assets")
    rules = {rule for page in pages for rule in maths_rules(page.document.html)}
    only_here = (folder / "css" / "widgets.css").read_text(encoding="utf-8")
    yield "assets/site.css", "".join([stylesheet(), only_here, *sorted(rules)])
    for path in (folder / "icon.svg", *(folder / "js").glob("[!.]*.js")):
        yield f"assets/{path.name}", path.read_text(encoding="utf-8")


def _documents(pages: Sequence[Page]) -> Iterator[tuple[str, str]]:
    template = environment().get_template("page.html")
    navigation: dict[str, list[Page]] = {}
    for page in pages:
        navigation.setdefault(page.section, []).append(page)
    shortcuts = [page for page in pages if page.name in SHORTCUTS]
    frame = {"navigation": navigation, "shortcuts": shortcuts, "version": __version__}
    for page, following in zip(pages, [*pages[1:], None], strict=True):
        html = template.render(frame, page=page, body=page.body(), following=following)
        yield f"{page.name}.html", html


def _downloads(results: Results) -> Iterator[tuple[str, bytes]]:
    yield "CITATION.cff", resource("CITATION.cff").read_bytes()
    for one in results:
        for name in ("manifest.json", *one.bundle.manifest["files"]):
            if name.endswith((".csv", ".json")):
                yield f"data/{one.name}/{name}", (one.bundle.path / name).read_bytes()
