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
    "--fresh", multiple=True, metavar="PATH ...", help="The same models' scores on other items."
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
    """Ask whether a leaderboard's past progress was real. Nothing leaves this machine."""
    from false_progress.audits.audit import audit
    from false_progress.audits.page import OTHER_CAUSES, QUESTIONS

    if bool(paths) == bool(benchmark):
        raise InputError("Give the item scores as files, or with --benchmark.")
    require_empty(output)
    rules = {name: options[name] for name in RULE_OPTIONS}  # The rest are for the other files.
    scores: Any = paths or read_source(
        (), benchmark, rules if fresh or options["dates"] else options
    )
    if benchmark:  # Fresh scores count as the snapshot's do.
        options["weighting"] = options["weighting"] or scores.snapshot.rules.weighting
    result = audit(scores, fresh=fresh or None, **options)
    page, content = result.save(output), result.to_dict()
    lines = [f"{QUESTIONS[key]}\n  {printable(answer)}" for key, answer in result.answers.items()]
    notes = [*content["notes"], *[OTHER_CAUSES] * bool(content["derived"])]
    click.echo("\n".join([*lines, *(f"Note: {printable(note)}" for note in notes)]))
    click.echo(f"Wrote {page}", err=True)
