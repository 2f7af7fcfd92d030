"""The flags that say how to read result files, shared by `read` and `report`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--format",
        metavar="NAME",
        help="table, lm-eval, inspect, helm, livebench, swebench, harbor, lighteval, evalscope, "
        "bfcl, evalplus, promptfoo or terminal-bench.  [default: detected]",
    ),
    *(
        click.option(f"--{role}-column", metavar="NAME", help=f"The column that holds {what}.")
        for role, what in (
            ("model", "model names"),
            ("item", "item ids"),
            ("task", "each item's task"),
            ("category", "each task's category"),
            ("score", "the scores of a long table"),
            ("prompt", "each item's prompt"),
            ("prediction", "predictions, to compare with --answer-column"),
            ("answer", "the right answers"),
            ("date", "each model's date"),
        )
    ),
    click.option(
        "--ignore-column",
        "ignore_columns",
        metavar="NAME",
        multiple=True,
        callback=lambda _context, _option, names: names or None,
        help="A column to leave out. May be repeated.",
    ),
    click.option(
        "--models",
        metavar="NAME[,NAME...]",
        multiple=True,
        callback=lambda _context, _option, names: names or None,
        help="The only models to read; in a wide table, their columns. May be repeated.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="A table's encoding.  [default: detected]"),
    click.option(
        "--metric",
        metavar="NAME[,NAME...]",
        help="The metric or scorer; each task uses the first that it has.",
    ),
    click.option(
        "--filter",
        metavar="NAME[,NAME...]",
        help="The answer filter (lm-eval) or the split (HELM, SWE-bench, tables).",
    ),
    click.option(
        "--item-list",
        metavar="FILE",
        help="The benchmark's item ids, one a line. Other items are left out.",
    ),
    click.option(
        "--models-by-folder",
        is_flag=True,
        help="Name models after their folders, not by what the files say.",
    ),
    click.option(
        "--missing",
        type=click.Choice(["drop-items", "drop-models", "zero"]),
        help="What to do about missing scores.  [default: the harness's convention, else stop]",
    ),
    click.option(
        "--score-range",
        nargs=2,
        type=float,
        metavar="LOW HIGH",
        help="The lowest and highest possible item score.  [default: 0 1]",
    ),
    click.option("--lower-is-better", is_flag=True, help="Item scores are errors or losses."),
    click.option("--higher-is-better", is_flag=True, help="Whatever the scores' name suggests."),
    click.option(
        "--weighting",
        type=click.Choice(["items", "tasks", "categories"]),
        help="What counts equally in the overall score.  [default: the format's own, else items]",
    ),
    click.option(
        "--ranking",
        type=click.Choice(["score", "win_rate"]),
        help="Rank by overall score or by mean win rate.  [default: score]",
    ),
    click.option(
        "--precision",
        type=int,
        metavar="N",
        help="Decimals of a released score, in percentage points.  [default: all]",
    ),
    click.option(
        "--heldout-share",
        type=float,
        metavar="SHARE",
        help="The share of each task that a trial holds out.  [default: 2/3]",
    ),
)


def reading_options(command: Command) -> Command:
    """Add a flag for each field of `ReadOptions`, passed as a keyword of the same name."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
