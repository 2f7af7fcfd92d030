"""What the commands that run trials share: their options and their progress bar."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from false_progress.plumbing import limits

Command = TypeVar("Command", bound=Callable[..., Any])


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


figure_formats = click.option(
    "--figures",
    multiple=True,
    type=click.Choice(["pdf", "png"], case_sensitive=False),
    help="Also write the bare figures in this format. May be repeated.",
)


def trial_options(command: Command) -> Command:
    for option in (
        click.option(
            "--jobs",
            type=click.IntRange(1, limits.MAX_JOBS),
            default=_cores,
            help="Worker processes; results do not depend on it.  [default: one a core, up to 8]",
        ),
        click.option(
            "--seed",
            type=click.IntRange(0, limits.MAX_SEED),
            default=0,
            metavar="N",
            help="Seeds the samples, routers and intervals.  [default: 0]",
        ),
        click.option(
            "--trials",
            type=click.IntRange(1, limits.MAX_TRIALS),
            default=250,
            show_default=True,
            help="Random samples of the items.",
        ),
    ):
        command = option(command)
    return command


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[[str, int, int], None]]:
    """One line on stderr, which starts again for each stage."""
    from tqdm import tqdm

    terminal, stages = sys.stderr.isatty(), set()
    with tqdm(unit="trial", leave=False, disable=not terminal) as bar:

        def update(stage: str, done: int, total: int) -> None:
            if not terminal:  # Keep logs short.
                if stage not in stages:
                    stages.add(stage)
                    click.echo(f"{name}: {stage}", err=True)
                return
            if done == 0:
                bar.set_description(f"{name}: {stage}", refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield update
