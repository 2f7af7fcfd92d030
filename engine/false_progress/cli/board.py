"""`false-progress board`: run a leaderboard."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import false_progress as fp  # Its names load when they are first used.
from false_progress.cli.reading_options import (
    RULE_OPTIONS,
    Command,
    ListingCommand,
    read_source,
    reading_options,
)
from false_progress.errors import InputError
from false_progress.plumbing.text import counted

_FILE = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
_GUARDED = click.option(
    "--guarded",
    multiple=True,
    metavar="PATH ...",
    help="The scores on the guarded or sealed items.",
)
_REASON = click.option("--reason", required=True, metavar="TEXT", help="For the public log.")
_OWN_POLICY = click.option("--policy", metavar="FILE.py:NAME", help="Only if it is your own.")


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
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--benchmark", metavar="NAME", help="Take the existing models from a public snapshot."
)
@click.option(
    "--from",
    "previous",
    metavar="FILE",
    help="Carry over the rules, entries and teams of the last season's closed board.",
)
@click.option("--policy", metavar="NAME", help="A name from a report's tables, or FILE.py:NAME.")
@_GUARDED
@_cap("--max-submissions", "The cap on the whole board.")
@_cap("--max-per-team", "The cap for each team.")
@click.option("--title", help="For the public page.  [default: Leaderboard]")
@reading_options
def init(
    file: Path,
    paths: tuple[str, ...],
    benchmark: str | None,
    guarded: tuple[str, ...],
    **options: Any,
) -> None:
    """Start a season in a new FILE, from the existing models' item scores or the last season."""
    if sum(map(bool, (paths, benchmark, options["previous"]))) != 1:
        raise InputError("Give the existing models in one way: as files, --benchmark or --from.")
    scores: Any = paths or None
    if benchmark:
        scores = read_source((), benchmark, {name: options[name] for name in RULE_OPTIONS})
    board = fp.Season.start(file, scores, guarded=guarded or None, **options).show()
    models = counted(len(board["entries"]), "existing model")
    click.echo(f"Started {file} with {models}. Keep it private.\n{board['description']}", err=True)
    _name_champion(board)
    if not board["max_submissions"] and board["champion"]:
        click.echo("The board has no cap, and no policy lasts for ever.", err=True)


def _name_champion(board: dict[str, Any]) -> None:
    if board["champion"]:
        click.echo(f"The champion is {board['champion']['name']}.", err=True)


@command.command("submit", cls=ListingCommand)
@_FILE
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--team", required=True, help="Whose cap it counts against.")
@click.option("--name", required=True, help="The entry's public name.")
@click.option("--id", required=True, help="The platform's id for it. A repeat costs nothing.")
@_GUARDED
@click.option("--final", is_flag=True, help="Make it the team's finalist, in place of its latest.")
@click.option("--date", metavar="DATE", help="Such as 2025-03-31.  [default: now]")
@click.option("--url", metavar="URL", help="A link for the public page.")
@_OWN_POLICY
@reading_options
def submit(
    file: Path, paths: tuple[str, ...], guarded: tuple[str, ...], policy: str | None, **options: Any
) -> None:
    """Enter one model's item scores, and print its answer as JSON. At a cap, exit 1."""
    answer = fp.Season(file, policy=policy).submit(paths, guarded=guarded or None, **options)
    click.echo(json.dumps(answer))


@command.command("withdraw")
@_FILE
@click.option("--id", help="The id that it was submitted with.")
@click.option("--number", type=int, help="Or its number on the board.")
@_REASON
@_OWN_POLICY
def withdraw(file: Path, policy: str | None, **options: Any) -> None:
    """Take an entry off the board, which replays itself. Its slot stays spent."""
    _report_change(fp.Season(file, policy=policy).withdraw(**options))


@command.command("void")
@_FILE
@click.option(
    "--item", "items", multiple=True, required=True, metavar="ID", help="May be repeated."
)
@_REASON
@_OWN_POLICY
def void(file: Path, items: tuple[str, ...], reason: str, policy: str | None) -> None:
    """Stop counting a broken item. The board replays itself."""
    _report_change(fp.Season(file, policy=policy).void(items, reason=reason))


def _report_change(board: dict[str, Any]) -> None:
    click.echo(json.dumps(board, indent=1))
    click.echo("The board has replayed itself. `board page` publishes the change.", err=True)
    _name_champion(board)


@command.command("show")
@_FILE
@_output(None, "Also write it there, as board.json.")
def show(file: Path, output: Path | None) -> None:
    """Check the file for damage, and print the public board as JSON."""
    from false_progress.board.page import publish

    board = fp.Season(file).show()
    if output:
        publish(board, output, with_page=False)
    click.echo(json.dumps(board, indent=1))


@command.command("page")
@_FILE
@_output("runs/board", "The folder to publish.")
def page(file: Path, output: Path) -> None:
    """Write the public board as index.html and board.json."""
    click.echo(f"Wrote {fp.Season(file).page(output)}", err=True)


@command.command("close")
@_FILE
@_output("runs/season", "A new, private folder for the item scores.")
def close(file: Path, output: Path) -> None:
    """End the season for good: print the final board, and export the item scores."""
    click.echo(json.dumps(fp.Season(file).close(output), indent=1))
    click.echo(
        f"Closed. {output} has the item scores: keep it private. `board page` now shows the final "
        "ranking.",
        err=True,
    )
