"""`false-progress read`: show how result files are understood."""

from pathlib import Path
from typing import Any

import click

from false_progress.cli.reading_options import reading_options
from false_progress.errors import InputError


@click.command("read")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv",
    help="Write item, category, task and a column for each model.",
)
@reading_options
def command(paths: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Show how your result files are understood.

    Each PATH is a table of item scores, or the output of an evaluation harness.
    """
    from false_progress.readers import ReadOptions, read_scores
    from false_progress.readers.export import export

    if output is not None and output.suffix.lower() != ".csv":
        raise InputError(f"--output writes CSV, so its name must end in .csv, unlike {output}.")
    reading = read_scores(paths, ReadOptions(**options), purpose="preview")
    click.echo(reading.describe())
    for doubt in reading.doubts:
        click.secho(f"IN DOUBT: {doubt}", err=True, fg="red", bold=True)
    for warning in reading.warnings:
        click.secho(f"WARNING: {warning}", err=True, fg="yellow", bold=True)
    reading.require_enough()
    if output is not None:
        caveats = export(reading, output)
        click.echo("\n".join([f"Wrote {output}.", *caveats]), err=True)
