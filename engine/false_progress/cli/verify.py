"""`false-progress verify`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from false_progress.errors import CheckError, InputError
from false_progress.plumbing.resources import resource

if TYPE_CHECKING:
    from false_progress.bundles.verify.verification import Verification


@click.command("verify")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--inputs",
    "with_inputs",
    is_flag=True,
    help="Also rebuild the genuine models' records from the item scores, downloading if need be.",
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
    """Check result bundles, and recompute their tables from the per-trial records.

    DIR is a bundle or a folder of bundles; by default, those that come with the package.
    """
    from false_progress.bundles.load import find_bundles
    from false_progress.bundles.verify.verification import compare, verify

    paths = find_bundles(folder or resource("results"))
    reruns = find_bundles(run) if run else []
    results: list[Verification] = []
    for position, path in enumerate([*paths, *reruns]):
        result = verify(path, with_inputs=with_inputs, allow_code_changes=allow_code_changes)
        if position >= len(paths):
            compare(result, results[: len(paths)])
        _show(result)
        results.append(result)
    _show_limits(results)
    failures = [(result.path, error) for result in results for error in result.failures]
    if failures:
        kind = CheckError if any(isinstance(e, CheckError) for _, e in failures) else InputError
        raise kind("\n".join(["Not verified.", *(f"{path}: {error}" for path, error in failures)]))
    click.echo(f"Verified {len(results)} bundle{'s' * (len(results) != 1)}.")


def _show(result: "Verification") -> None:
    click.echo(result.path)
    for mark, lines in (
        ("ok", result.passed),
        ("skipped", result.skipped),
        ("FAILED", [str(failure).partition("\n")[0] for failure in result.failures]),
    ):
        for line in lines:
            click.echo(f"  {mark:<8} {line}")


def _show_limits(results: "list[Verification]") -> None:
    """Each limit once, naming its bundles unless it holds for all."""
    bundles: dict[str, list[str]] = {}
    for result in results:
        for limit in result.limits():
            bundles.setdefault(limit, []).append(result.path.absolute().name)
    if bundles:
        click.echo("Not checked:")
    for limit, names in bundles.items():
        scope = "" if len(names) == len(results) else f" ({', '.join(dict.fromkeys(names))})"
        click.echo(
            textwrap.fill(limit + scope, 100, initial_indent="  - ", subsequent_indent="    ")
        )
