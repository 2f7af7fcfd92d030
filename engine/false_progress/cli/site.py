"""`false-progress site`: build the website."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import click


@click.command("site")
@click.option(
    "--results",
    metavar="DIR ...",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your own bundles, or folders of them. Each joins the project's bundles, "
    "and takes the place of one for the same snapshot.",
)
@click.argument(
    "more_results",
    metavar="",
    nargs=-1,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "--output",
    metavar="DIR",
    default="site",
    show_default=True,
    type=click.Path(path_type=Path),
    help="A new or empty folder, or one that holds an earlier build.",
)
@click.option("--serve", is_flag=True, help="Preview on this machine, and rebuild on change.")
def command(
    results: tuple[Path, ...], more_results: tuple[Path, ...], output: Path, serve: bool
) -> None:
    """Build the website from the result bundles."""
    if more_results and not results:
        raise click.UsageError(f"Put --results or --output before {more_results[0]}.")
    from false_progress.web.background import in_background
    from false_progress.web.publish import require_replaceable

    folders = [path.resolve() for path in (*results, *more_results)]
    output = output.resolve()  # A build may replace the working directory.
    require_replaceable(output)
    _say("Building the site...")
    with in_background(_example_report) as waiting:  # It runs a study, so it starts first.
        from false_progress.web.build import build_site, source_folders

        example = cache(waiting)

        def build() -> None:
            pages = build_site(output, folders, extra_files=example)
            _say(f"Built {pages} pages. Open {output / 'index.html'}")

        build()
    if serve:
        _preview(build, source_folders(folders), output)


def _preview(build: Callable[[], None], sources: list[Path], output: Path) -> None:
    from false_progress.web.serve import rebuild_on_change, serving

    with serving(output) as address:
        _say(f"Serving {address} and watching for changes. Ctrl-C stops.")
        try:
            rebuild_on_change(build, sources, output, _say)
        except KeyboardInterrupt:
            _say("Stopped.")


def _example_report() -> dict[str, bytes]:
    from false_progress.example_report import example_report_files

    return {f"example/{name}": content for name, content in example_report_files().items()}


def _say(message: str) -> None:
    click.echo(message, err=True)
