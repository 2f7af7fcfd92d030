"""`false-progress verify`."""

from pathlib import Path

import click

from false_progress.errors import CheckError, FalseProgressError, InputError
from false_progress.plumbing.resources import resource
from false_progress.plumbing.text import counted

_SIMULATION = """\
  - Unless a rerun agrees above: that the recorded scores and settings are what the attacks give.
    The other checks miss a change that moves no summary, or one carried through to the summaries.
    Run `reproduce`, then `verify --run`."""


@click.command("verify")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--inputs",
    "with_inputs",
    is_flag=True,
    help="Also rebuild the genuine models' results from the item scores, downloading if need be.",
)
@click.option(
    "--run",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Also verify this rerun, or folder of reruns, and compare it with DIR to 1e-9.",
)
@click.option("--allow-code-changes", is_flag=True, help="Waive the code hash, and nothing else.")
def command(
    folder: Path | None, with_inputs: bool, run: Path | None, allow_code_changes: bool
) -> None:
    """Check result bundles, and recompute their tables from the raw results.

    DIR is a bundle or a folder of bundles; by default, those that come with the package.
    """
    from false_progress.bundles.load import find_bundles
    from false_progress.bundles.verify import inputs, rerun, verification

    paths = find_bundles(folder or resource("results"))
    reruns = find_bundles(run) if run else []
    originals, failures = [], []
    for position, path in enumerate([*paths, *reruns]):
        click.echo(path)
        try:
            verified = verification.Verified(path, _say, allow_code_changes=allow_code_changes)
            if position < len(paths):
                originals.append(verified)
            else:
                rerun.compare(verified, originals, _say)
            if with_inputs:
                _say("ok", inputs.check(verified))
        except FalseProgressError as error:
            _say("FAILED", str(error).partition("\n")[0])
            failures.append((path, error))
    if failures:
        kind = CheckError if any(isinstance(e, CheckError) for _, e in failures) else InputError
        raise kind("\n".join(["Not verified.", *(f"{path}: {error}" for path, error in failures)]))
    click.echo("Not checked:")
    if not with_inputs:
        click.echo("  - That the raw results follow from the input files. Add --inputs.")
    click.echo(f"{_SIMULATION}\nVerified {counted(len(paths) + len(reruns), 'bundle')}.")


def _say(mark: str, line: str) -> None:
    click.echo(f"  {mark:<8} {line}")
