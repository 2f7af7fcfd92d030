"""`false-progress site`: build the website."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from false_progress.cli.reading_options import ListingCommand, read_source
from false_progress.cli.running import figure_formats

_ORIGINAL_STUDIES = ("main", "richness", "policy")


@click.command("site", cls=ListingCommand)
@click.option(
    "--results",
    metavar="DIR ...",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your own reports or bundles, or folders of them. Each gets a page; a bundle for one of "
    "our snapshots takes that one's place.",
)
@click.option(
    "--output",
    metavar="DIR",
    default="site",
    show_default=True,
    type=click.Path(path_type=Path),
    help="A new or empty folder, or one that holds an earlier build.",
)
@click.option("--serve", is_flag=True, help="Preview on this machine, and reload on change.")
@click.option(
    "--reproduce",
    multiple=True,
    metavar="NAME",
    help="Also download this snapshot and run the original's studies on it. If that fails, the "
    "site is built without it, and says why. May be repeated.",
)
@figure_formats
@click.option("--site-url", metavar="URL", help="Where the site is published, for its citation.")
@click.option("--repository-url", metavar="URL", help="The source, for a link and an install line.")
def command(
    results: tuple[Path, ...],
    output: Path,
    serve: bool,
    reproduce: tuple[str, ...],
    figures: tuple[str, ...],
    site_url: str | None,
    repository_url: str | None,
) -> None:
    """Build the website from the result bundles."""
    from false_progress.readers.snapshots.catalog import find_source
    from false_progress.site.build import Choices, build_site
    from false_progress.site.publish import require_replaceable

    failures: dict[str, str] = {}
    choices = Choices(site_url, repository_url, figures, failures)
    names = dict.fromkeys(find_source(name).name for name in reproduce)
    folders = [path.resolve() for path in results]
    output = output.resolve()  # A build may replace the working directory.
    require_replaceable(output)
    _say("Building the site...")
    with TemporaryDirectory() as scratch:
        for name in names:
            reason = _try(name, Path(scratch, name))
            if reason:
                failures[name] = reason
        fresh = [Path(scratch, name) for name in names if name not in failures]

        def build() -> None:
            pages = build_site(output, [*folders, *fresh], choices)
            _say(f"Built {pages} pages. Open {output / 'index.html'}")

        build()
        if serve:
            _preview(build, folders, output)


def _try(name: str, folder: Path) -> str | None:
    """Reproduce a snapshot. Gives the reason for a failure, fit to publish."""
    from false_progress.cli.reproduce import reproduce
    from false_progress.readers.snapshots.download import cache_folder
    from false_progress.site.pages import compose
    from false_progress.site.results import load_results
    from false_progress.studies.catalog import STUDIES

    try:
        reading = read_source((), name, {})
        studies = [s for s in _ORIGINAL_STUDIES if not STUDIES[s][0].needs(reading.snapshot)]
        reproduce(reading, studies, folder, trials=250, seed=0)
        compose(load_results([folder]))
    except Exception as error:  # Whatever it is, the other results can still be published.
        _say(f"WARNING: {name} was not reproduced, and is left out. {error}")
        reason = str(error).partition("\n")[0] or type(error).__name__
        return reason.replace(str(cache_folder()), "the cache").replace(str(folder), name)
    return None


def _preview(build: Callable[[], None], results: list[Path], output: Path) -> None:
    from false_progress.site.build import source_folders
    from false_progress.site.serve import rebuild_on_change, serving

    with serving(output) as address:
        _say(f"Serving {address} and watching for changes. Ctrl-C stops.")
        try:
            rebuild_on_change(build, source_folders(results), output, _say)
        except KeyboardInterrupt:
            _say("Stopped.")


def _say(message: str) -> None:
    click.echo(message, err=True)
