"""The command line: arguments, progress and exit codes.

Each command is a module here that imports its libraries only when it runs, so `--help` is quick.
"""

import importlib
import io
import sys
import warnings
from collections.abc import Sequence

import click

from false_progress import __version__
from false_progress.errors import FalseProgressError, InputWarning

COMMANDS = ("site", "reproduce", "verify", "fetch", "read", "report", "audit", "board")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="false-progress")
def _group() -> None:
    """Measure how fast a leaderboard's feedback leaks its test set."""


def _format_warning(message: Warning | str, *_: object, **__: object) -> str:
    return f"WARNING: {message.message if isinstance(message, InputWarning) else message}\n"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 when done, 1 when a check failed and 2 for bad input or usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Names may not fit the locale.
    warnings.formatwarning = _format_warning
    try:
        return int(_group.main(arguments, "false-progress", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        click.echo("Interrupted.", err=True)
        return 130
    except FalseProgressError as error:
        typed = ["false-progress", *(sys.argv[1:] if arguments is None else arguments)]
        click.echo(f"Error: {error.message.for_command(typed)}", err=True)
        return error.exit_code
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        return 2
