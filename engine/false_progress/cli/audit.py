"""`false-progress audit`."""

from pathlib import Path
from typing import Any

import click

from false_progress.cli.reading_options import (
    RULE_OPTIONS,
    ListingCommand,
    read_source,
    reading_options,
)
from false_progress.errors import InputError
from false_progress.plumbing.files import require_empty
from false_progress.plumbing.text import printable


@click.command("audit", cls=ListingCommand)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--benchmark", metavar="NAME", help="Use a public snapshot.")
@click.option(
    "--baseline", metavar="NAME", help="Measure gains from this entry.  [default: the first]"
)
@click.option("--in-order", is_flag=True, help="The entries were made in the order given.")
@click.option(
    "--dates",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A table of model and date.  [default: a date column, or dates that start the names]",
)
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"]),
    help="The order of day, month and year, where the dates leave it open.",
)
@click.option(
    "--fresh",
    multiple=True,
    metavar="PATH ...",
    help="Scores on other items, of the baseline and at least one finalist.",
)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="runs/audit",
    metavar="DIR",
    show_default=True,
    help="A new folder for the audit.",
)
@reading_options
def command(
    paths: tuple[str, ...],
    benchmark: str | None,
    fresh: tuple[str, ...],
    output: Path,
    **options: Any,
) -> None:
    """Ask how much of a gain is real, in a tuning run or on a leaderboard.

    PATH is item scores, a GEPA result or a closed board's file. Nothing leaves this machine.
    """
    from false_progress.audits.audit import audit
    from false_progress.audits.page import QUESTIONS

    if bool(paths) == bool(benchmark):
        raise InputError("Give the item scores as files, or with --benchmark.")
    require_empty(output)
    own = options | {"date_column": None} if options["dates"] else options
    if fresh:  # The other options are for these files.
        own = {name: options[name] for name in RULE_OPTIONS}
    scores: Any = paths or read_source((), benchmark, own)
    result = audit(scores, fresh=fresh or None, **options)
    page = result.save(output)
    for key, answer in result.answers.items():
        click.echo(f"{QUESTIONS[key]}\n  {printable(answer)}")
    for note in result.to_dict()["notes"]:
        click.echo(f"Note: {printable(note)}")
    click.echo(f"Wrote {page}", err=True)
