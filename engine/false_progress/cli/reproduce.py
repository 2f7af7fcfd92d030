"""`false-progress reproduce`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from false_progress.cli.reading_options import read_source, reading_options
from false_progress.cli.running import progress_bar, trial_options
from false_progress.errors import InputError, Option
from false_progress.plumbing.files import new_folder, require_empty

if TYPE_CHECKING:
    import pandas as pd

    from false_progress.readers import Reading

UNBUNDLED = ("livebench", "helm_capabilities")
"""Their loaders have not been run on the real files, so `all` leaves them out."""


class _StudyName(click.Choice[str]):
    """The table of studies is slow to import, so it is read only when it is needed."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from false_progress.studies.catalog import STUDIES

        return (*STUDIES, "all")


@click.command("reproduce")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--benchmark", metavar="NAME|all", help="A public snapshot, in place of your files.")
@click.option("--study", type=_StudyName(), default="main", show_default=True)
@trial_options
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The new bundle; with `all`, a folder of bundles.  [default: runs/NAME]",
)
@reading_options
def command(
    paths: tuple[str, ...], benchmark: str | None, study: str, output: Path | None, **options: Any
) -> None:
    """Run studies on your item scores or on public snapshots, and write result bundles.

    `--benchmark all` means the snapshots that have a committed bundle. `--benchmark development`
    means the real runs of tuning with no attacker.
    """
    import pandas as pd

    from false_progress.readers.snapshots.loading import input_paths
    from false_progress.studies.catalog import STUDIES

    if bool(paths) == bool(benchmark):
        raise InputError("Give files of item scores, or --benchmark.")
    run = {name: options.pop(name) for name in ("trials", "seed", "jobs")}
    if benchmark:
        idle = [name for name, value in options.items() if value not in (None, False)]
        if idle:
            raise InputError(Option(idle[0]), " has no meaning with --benchmark.")
        if benchmark == "development":
            _development(output or Path("runs", benchmark))
            return
        folders = _plan(benchmark, output)
        for name in folders:  # Fail on a download now, not after other snapshots have run.
            input_paths(name)
        readings: Iterable[Reading] = (read_source((), name, {}) for name in folders)
    else:
        own = _own(paths, options)
        readings, folders = [own], {own.snapshot.name: output or Path("runs", own.snapshot.name)}
    summaries = []
    for reading in readings:
        snapshot = reading.snapshot
        studies = [s for s in STUDIES if study in (s, "all") and not STUDIES[s][0].needs(snapshot)]
        if not studies:
            needs = STUDIES[study][0].needs(snapshot)
            reason = f"The {study} study needs {needs}, so it cannot run on {snapshot.name}."
            if benchmark != "all":
                raise InputError(reason)
            click.echo(reason, err=True)
            continue
        summaries.append(reproduce(reading, studies, folders[snapshot.name], **run))
        click.echo(f"Wrote {folders[snapshot.name]}", err=True)
    click.echo(_headline(pd.concat(summaries)))


def reproduce(reading: "Reading", studies: list[str], folder: Path, **run: int) -> "pd.DataFrame":
    """Write a bundle, and return its summary."""
    from false_progress.bundles.write import write_bundle
    from false_progress.studies.catalog import run_studies
    from false_progress.studies.runner import TrialRunner

    with (
        progress_bar(reading.snapshot.name) as progress,
        TrialRunner(reading.snapshot, **run, progress=progress) as runner,
        new_folder(folder, last="manifest.json") as draft,
    ):
        tables = run_studies(runner, studies)
        write_bundle(draft, runner, studies, tables, reading.inputs)
    summary: pd.DataFrame = tables["summary.csv"]
    return summary


def _development(folder: Path) -> None:
    from false_progress.bundles.write import write_files
    from false_progress.studies import development
    from false_progress.studies.catalog import labelled

    require_empty(folder)
    records = development.record()
    tables = labelled(records | development.summarise(records), "development")
    with new_folder(folder, last="manifest.json") as draft:
        write_files(draft, "development", tables, development.INPUTS)
    click.echo(f"Wrote {folder}", err=True)
    click.echo(tables["optimisers.csv"].set_index("optimiser").round(2).T[1:].to_string())


def _own(paths: tuple[str, ...], options: dict[str, Any]) -> "Reading":
    """A user's scores, under a name that is no public snapshot's."""
    from false_progress.readers.snapshots.catalog import CATALOG
    from false_progress.site.supplied import slug

    reading = read_source(paths, None, options)
    if reading.doubts:
        raise InputError(
            f"No bundle was written, since the scores are in doubt. {reading.doubts[0]}"
        )
    for warning in reading.warnings:
        click.secho(f"WARNING: {warning}", err=True, fg="yellow", bold=True)
    name = slug(reading.snapshot.name)
    if name in CATALOG:
        name += "-own"
    return replace(reading, snapshot=replace(reading.snapshot, name=name))


def _plan(benchmark: str, output: Path | None) -> dict[str, Path]:
    from false_progress.readers.snapshots.catalog import CATALOG, find_source

    if benchmark == "all":
        if output is not None:
            require_empty(output)
        names = [name for name in CATALOG if name not in UNBUNDLED]
        folders = {name: (output or Path("runs")) / name for name in names}
    else:
        folders = {find_source(benchmark).name: output or Path("runs", benchmark)}
    for folder in folders.values():
        require_empty(folder)
    return folders


def _headline(summary: "pd.DataFrame") -> str:
    """The first study's means at 128 submissions, or the board's health if it has none."""
    rows = summary[summary["study"] == summary["study"].iloc[0]]
    heading = "With no attack"
    if (rows["submissions"] == 128).any():
        heading = "The task-linear attack at 128 submissions"
        harms = ["selection_loss_pp", "score_gap_pp", "inflation_pp", "false_winner"]
        rows = rows[(rows["submissions"] == 128) & rows["metric"].isin(harms)]
        rows = rows[rows["attack"] == "task_linear"]
    cells = rows.apply(
        lambda row: "{:.2f} [{:.2f}, {:.2f}]".format(*row[["mean", "low", "high"]]), axis=1
    )
    keys = ["benchmark", "policy", "endpoints", "trials"]
    table = rows.assign(cell=cells).pivot_table("cell", keys, "metric", "first", sort=False)
    return f"{heading}, mean [95% interval]:\n{table.reset_index().to_string(index=False)}"
