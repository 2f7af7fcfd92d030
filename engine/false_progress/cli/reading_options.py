"""The flags that say how to read result files, and the reading that they ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from false_progress.errors import InputError, Option

if TYPE_CHECKING:
    from false_progress.readers import Reading

RULE_OPTIONS = ("weighting", "ranking", "precision", "heldout_share")

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--format",
        metavar="NAME",
        help="table, lm-eval, inspect, helm, livebench, swebench, harbor, lighteval, evalscope, "
        "bfcl, evalplus, gepa, promptfoo or terminal-bench.  [default: detected]",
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
            ("maximum", "each item's highest possible score"),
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
        "--repeats",
        type=click.Choice(["mean", "last"]),
        help="Which counts, of a model's several scores on one item of a table.  [default: mean]",
    ),
    click.option(
        "--score-range",
        nargs=2,
        type=float,
        metavar="LOW HIGH",
        help="The lowest and highest possible item score.  [default: 0 1]",
    ),
    click.option("--clip", is_flag=True, help="Move scores outside the range to its nearest end."),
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
        help="Split the items, holding out this share of each task.  [default: a report "
        "resamples them instead; `reproduce` holds out 2/3]",
    ),
)


def reading_options(command: Command) -> Command:
    """Add a flag for each field of `ReadOptions`, passed as a keyword of the same name."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def reading_names() -> list[str]:
    from false_progress.readers import ReadOptions

    return list(ReadOptions.__dataclass_fields__)


def read_source(
    paths: Sequence[str], benchmark: str | None, options: Mapping[str, Any]
) -> "Reading":
    """Files, a public snapshot, or with neither the synthetic benchmark."""
    from false_progress.readers import Reading, ReadOptions, read_scores

    chosen = {name: options[name] for name in reading_names() if options.get(name) is not None}
    if paths and benchmark is not None:
        raise InputError("Give files or --benchmark, not both.")
    if paths:
        return read_scores(paths, ReadOptions(**chosen))
    if idle := [name for name, value in chosen.items() if value and name not in RULE_OPTIONS]:
        raise InputError(Option(idle[0]), " has no meaning with --benchmark.")
    if benchmark is None:
        from false_progress.report.example import synthetic_reading

        reading = synthetic_reading()
    else:
        from false_progress.readers.snapshots.catalog import find_source
        from false_progress.readers.snapshots.loading import load_snapshot

        inputs = {file.name: file.sha256 for file in find_source(benchmark).files}
        reading = Reading.of_snapshot(load_snapshot(benchmark), inputs=inputs)
    rules = replace(reading.snapshot.rules, **{n: chosen[n] for n in RULE_OPTIONS if n in chosen})
    snapshot = replace(reading.snapshot, rules=rules)
    return Reading.of_snapshot(snapshot, format=reading.format, inputs=reading.inputs)


class ListingCommand(click.Command):
    """Lets a repeatable option whose metavar ends in `...` take several words, as a glob gives."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        listing = [p.opts[0] for p in self.params if (p.metavar or "").endswith(" ...")]
        words: list[str] = []
        current = None
        for word in args:
            if word.startswith("-"):
                current = word if word in listing else None
            elif current and words[-1] != current:
                words.append(current)
            words.append(word)
        return super().parse_args(ctx, words)
