"""`false-progress report`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from false_progress.cli.reading_options import (
    RULE_OPTIONS,
    read_source,
    reading_names,
    reading_options,
)
from false_progress.cli.running import Command, figure_formats, progress_bar, trial_options
from false_progress.errors import CheckError, InputError, Option
from false_progress.plumbing import limits
from false_progress.plumbing.files import require_empty

if TYPE_CHECKING:
    from false_progress.report.findings import Request
    from false_progress.report.stress_test import Report

_REQUESTED = (
    *("published", "budget", "size", "teams", "submissions_per_month"),
    *("trials", "seed", "jobs", "quick"),
)
_NO_EFFECT_ON_RESULTS = ("output", "jobs", "check", "transcript", "figures")


def _tolerance(name: str, default: float, what: str) -> Callable[[Command], Command]:
    return click.option(
        name,
        type=click.FloatRange(0, min_open=True),
        default=default,
        metavar="PP",
        show_default=True,
        help=f"Tolerance for {what}.",
    )


@click.command("report")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--benchmark", metavar="NAME", help="Use a public snapshot.")
@click.option("--adapter", metavar="MODULE:FACTORY", help="Attack your own evaluator, once.")
@click.option(
    "--policy",
    metavar="NAME",
    help="What the board releases now: task, category, aggregate, any other name in a report's "
    "tables, or your own as FILE.py:NAME.  [default: the benchmark's own, else task]",
)
@click.option(
    "--published",
    type=click.Choice(["none", "aggregate", "category", "task", "items"]),
    help="What the board has already shown of its models.  [default: as much as --policy releases]",
)
@click.option(
    "--size",
    type=click.IntRange(1, limits.MAX_ITEMS),
    metavar="N",
    help="The number of items on the board.  [default: as many as you give]",
)
@click.option(
    "--teams",
    type=click.IntRange(1),
    metavar="N",
    help="How many enter. Gives a quota for each, and the finalists at a close.  [default: 16]",
)
@click.option(
    "--submissions-per-month",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="From all teams. Gives a season's length.",
)
@click.option(
    "--candidate",
    multiple=True,
    metavar="NAME",
    help="A policy to consider, or `guarded` for the designs with fresh items. May be repeated.  "
    "[default: all]",
)
@click.option(
    "--budget",
    type=click.IntRange(1, limits.MAX_BUDGET),
    default=128,
    show_default=True,
    help="The submissions that the board must last for.",
)
@trial_options
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="runs/report",
    metavar="DIR",
    show_default=True,
    help="A new folder for the report.",
)
@figure_formats
@click.option("--quick", is_flag=True, help="Run one attack, and leave out the recommendation.")
@_tolerance("--max-loss", 1.0, "selection loss")
@_tolerance("--max-inflation", 2.0, "inflation")
@_tolerance("--max-honest-cost", 0.5, "what a recommended policy costs honest entrants")
@click.option("--check", is_flag=True, help="Exit 1 unless the budget stays within the tolerances.")
@click.option(
    "--attack",
    multiple=True,
    metavar="NAME",
    help="An attack to run, by name or as FILE.py:NAME. May be repeated, except with --adapter.  "
    "[default: all; with --adapter, task_linear]",
)
@click.option(
    "--transcript",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="With --adapter: the file to resume from.  [default: beside the output folder]",
)
@reading_options
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Stress-test a benchmark, and write a report for its maintainers.

    Give files of item scores, --benchmark or --adapter. With none of them, a built-in synthetic
    benchmark is used. Nothing leaves this machine.
    """
    from false_progress.readers.options import as_flags
    from false_progress.report.findings import Request, choices
    from false_progress.studies.lifespan import Tolerances

    given = [
        name
        for name in options
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    ]
    _refuse_mixtures(context, given)
    named = ["--benchmark", options["benchmark"]] if options["benchmark"] else []
    require_empty(options["output"])
    request = Request(
        **{name: options[name] for name in _REQUESTED},
        **choices(options["policy"], options["candidate"] or None, options["attack"] or None),
        split=options["heldout_share"] is not None,
        sources=_paths(context) or named,
        reading=as_flags({name: options[name] for name in reading_names()}),
        tolerances=Tolerances(
            options["max_loss"], options["max_inflation"], options["max_honest_cost"]
        ),
        command=_command_line(context, given),
    )
    if "adapter" in given:
        report = _through_adapter(request, options)
    else:
        report = _from_scores(request, options, given)
        report.save(options["output"], figures=options["figures"])
    _announce(report, options["output"])
    if options["check"] and not report.held:
        raise CheckError(f"The board was not shown to last for a budget of {request.budget:,}.")


def _refuse_mixtures(context: click.Context, given: list[str]) -> None:
    """An option that would have no effect is an error, not a silent omission."""
    flags = {p.name: "files" if p.name == "paths" else p.opts[0] for p in context.command.params}
    sources = [name for name in ("paths", "benchmark", "adapter") if context.params[name]]
    if len(sources) > 1:
        raise InputError(f"Give {flags[sources[0]]} or {flags[sources[1]]}, not both.")
    idle = {"transcript"}
    if sources == ["adapter"]:
        idle = {*reading_names(), "trials", "max_honest_cost", "candidate", "published", "size"}
        idle |= {"teams", "submissions_per_month", "figures"}
        if len(context.params["attack"]) > 1 or "all" in context.params["attack"]:
            raise InputError("--adapter runs one attack, so give --attack once, with its name.")
    elif sources != ["paths"]:
        idle |= set(reading_names()) - set(RULE_OPTIONS)
    source = flags[sources[0]] if sources else "the built-in benchmark"
    for name in given:
        if name in idle:
            raise InputError(f"{flags[name]} has no meaning with {source}.")


def _paths(context: click.Context) -> list[str]:
    return [f"./{path}" if path.startswith("-") else path for path in context.params["paths"]]


def _command_line(context: click.Context, given: list[str]) -> list[str]:
    words = ["false-progress", "report", *_paths(context)]
    for option in context.command.params:
        if option.name in given and option.name not in ("paths", *_NO_EFFECT_ON_RESULTS):
            value = context.params[option.name]
            words += Option(option.name, list(value) if option.multiple else value).words
    return words


def _from_scores(request: "Request", options: dict[str, Any], given: list[str]) -> "Report":
    """The scores are let go on return, before the charts are drawn."""
    from false_progress.report.analysis import analyse
    from false_progress.report.example import TRIALS
    from false_progress.report.stress_test import Report

    reading = read_source(options["paths"], options["benchmark"], options)
    if reading.format == "synthetic" and "trials" not in given:
        request = replace(request, trials=TRIALS, jobs=request.jobs if "jobs" in given else 1)
    with progress_bar("report") as progress:
        return Report(analyse(reading, request, progress))


def _through_adapter(request: "Request", options: dict[str, Any]) -> "Report":
    from false_progress.report import adapters, single_run
    from false_progress.report.stress_test import Report

    output: Path = options["output"]
    transcript: Path = options["transcript"] or Path(f"{output.resolve()}.transcript.jsonl")
    if output.resolve() in transcript.resolve().parents:
        raise InputError(f"--transcript must lie outside {output}, which gets a copy of it.")
    adapter, inputs = adapters.load_adapter(
        options["adapter"], request.policy.level if request.policy else None
    )
    if transcript.exists():
        click.echo(f"Resuming from {transcript}", err=True)
    result = adapters.attack_through(adapter, request, transcript)
    attachments = {
        "transcript.jsonl": result.transcript._text(),
        "router.json": result.router.to_json(),
    }
    report = Report(single_run.analyse(adapter, result, request, inputs, transcript), attachments)
    report.save(output)
    if options["transcript"] is None:
        transcript.unlink()  # The report now holds it.
    return report


def _announce(report: "Report", output: Path) -> None:
    from false_progress.plumbing.text import printable

    findings = report.to_dict()
    for warning in report.warnings:
        click.secho(f"WARNING: {printable(warning)}", err=True, fg="yellow", bold=True)
    if findings["synthetic"]:
        click.echo("This benchmark is synthetic: its models and scores are made up.")
    click.echo(printable(report.verdict))
    if findings["quick"]:
        click.echo(
            "Only one attack was run. Others often do harm sooner; leave out --quick to run them."
        )
    advice = findings["recommendation"]
    if advice:
        lines = [f"  {subject}: {text}" for subject, text in advice["terms"].items()]
        click.echo("\n".join(map(printable, [advice["headline"], *lines, *advice["details"]])))
    click.echo(f"Wrote {output / 'report.html'}", err=True)
