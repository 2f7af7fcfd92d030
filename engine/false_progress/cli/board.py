"""`false-progress board`: run a leaderboard."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from false_progress.cli.reading_options import (
    RULE_OPTIONS,
    Command,
    ListingCommand,
    read_source,
    reading_options,
)
from false_progress.errors import InputError

_FILE = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
_GUARDED = click.option(
    "--guarded", multiple=True, metavar="PATH ...", help="The scores on the guarded items."
)


def _cap(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, type=click.IntRange(1, 10**12), metavar="N", help=help)


def _output(default: str | None, help: str) -> Callable[[Command], Command]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--output", type=folder, default=default, show_default=True, metavar="DIR", help=help
    )


@click.group("board")
def command() -> None:
    """Run a leaderboard from one private file."""


@command.command("init", cls=ListingCommand)
@_FILE
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option(
    "--benchmark", metavar="NAME", help="Take the existing models from a public snapshot."
)
@click.option("--policy", required=True, metavar="NAME", help="A name from a report's tables.")
@_GUARDED
@_cap("--max-submissions", "The cap on the whole board.")
@_cap("--max-per-team", "The cap for each team.")
@click.option("--title", default="Leaderboard", show_default=True, help="For the public page.")
@reading_options
def init(
    file: Path,
    paths: tuple[str, ...],
    benchmark: str | None,
    guarded: tuple[str, ...],
    **options: Any,
) -> None:
    """Start a season in a new FILE, with the existing models' item scores."""
    from false_progress.board.season import Season
    from false_progress.plumbing.text import counted, printable

    if bool(paths) == bool(benchmark):
        raise InputError("Give the existing models' item scores, as files or with --benchmark.")
    rules = {name: options[name] for name in RULE_OPTIONS}
    scores: Any = paths or read_source((), benchmark, rules)
    board = Season.start(file, scores, guarded=guarded or None, **options).show()
    click.echo(
        f"Started {file} with {counted(len(board['entries']), 'existing model')}. "
        f"Keep it private.\n{board['description']}\n"
        f"The champion is {printable(board['champion']['name'])}.",
        err=True,
    )
    if not board["max_submissions"]:
        click.echo("The board has no cap, and no policy lasts for ever.", err=True)


@command.command("submit", cls=ListingCommand)
@_FILE
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--team", required=True, help="Whose cap it counts against.")
@click.option("--name", required=True, help="The entry's public name.")
@click.option("--id", required=True, help="The platform's id for it. A repeat costs nothing.")
@_GUARDED
@reading_options
def submit(file: Path, paths: tuple[str, ...], guarded: tuple[str, ...], **options: Any) -> None:
    """Enter one model's item scores, and print its answer as JSON. At a cap, exit 1."""
    from false_progress.board.season import Season

    click.echo(json.dumps(Season(file).submit(paths, guarded=guarded or None, **options)))


@command.command("show")
@_FILE
@_output(None, "Also write it there, as board.json.")
def show(file: Path, output: Path | None) -> None:
    """Print the public board as JSON."""
    from false_progress.board.season import Season
    from false_progress.plumbing.files import write_text

    text = json.dumps(Season(file).show(), indent=1)
    if output:
        write_text(output / "board.json", f"{text}\n")
    click.echo(text)


@command.command("page")
@_FILE
@_output("runs/board", "The folder to publish.")
def page(file: Path, output: Path) -> None:
    """Write the public board as index.html and board.json."""
    from false_progress.board.season import Season

    click.echo(f"Wrote {Season(file).page(output)}", err=True)


@command.command("close")
@_FILE
@_output("runs/season", "A new, private folder for the item scores.")
def close(file: Path, output: Path) -> None:
    """End the season for good: print the final board, and export the item scores."""
    from false_progress.board.season import Season

    click.echo(json.dumps(Season(file).close(output), indent=1))
    click.echo(
        f"Closed. {output} has the item scores: keep it private. `board page` now shows the final "
        "ranking.",
        err=True,
    )
