"""`false-progress reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from false_progress.cli.running import progress_bar, trial_options
from false_progress.errors import InputError
from false_progress.files import new_folder, require_empty

if TYPE_CHECKING:
    import pandas as pd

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
@click.option("--benchmark", required=True, metavar="NAME|all", help="The snapshot to run on.")
@click.option("--study", type=_StudyName(), default="main", show_default=True)
@trial_options
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The new bundle; with `all`, a folder of bundles.  [default: runs/NAME]",
)
def command(
    benchmark: str, study: str, trials: int, seed: int, jobs: int, output: Path | None
) -> None:
    """Run studies on public snapshots, and write result bundles.

    `--benchmark all` means the snapshots that have a committed bundle.
    """
    import pandas as pd

    from false_progress.bundle.write import write_bundle
    from false_progress.snapshots.catalog import find_source
    from false_progress.snapshots.loading import input_paths, load_snapshot
    from false_progress.studies.catalog import STUDIES, run_studies
    from false_progress.studies.runner import TrialRunner

    folders = _plan(benchmark, output)
    for name in folders:  # Fail on a download now, not after other snapshots have run.
        input_paths(name)
    summaries = []
    for name, folder in folders.items():
        snapshot = load_snapshot(name)
        studies = [s for s in STUDIES if study in (s, "all") and not STUDIES[s][0].needs(snapshot)]
        if not studies:
            needs = STUDIES[study][0].needs(snapshot)
            reason = f"The {study} study needs {needs}, so it cannot run on {name}."
            if benchmark != "all":
                raise InputError(reason)
            click.echo(reason, err=True)
            continue
        with (
            progress_bar(name) as progress,
            TrialRunner(snapshot, trials=trials, seed=seed, jobs=jobs, progress=progress) as runner,
            new_folder(folder, last="manifest.json") as draft,
        ):
            tables = run_studies(runner, studies)
            inputs = {file.name: file.sha256 for file in find_source(name).files}
            write_bundle(draft, runner, studies, tables, inputs)
        click.echo(f"Wrote {folder}", err=True)
        summaries.append(tables["summary.csv"])
    click.echo(_headline(pd.concat(summaries)))


def _plan(benchmark: str, output: Path | None) -> dict[str, Path]:
    from false_progress.snapshots.catalog import CATALOG, find_source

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
