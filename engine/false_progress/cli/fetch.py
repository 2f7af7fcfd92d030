"""`false-progress fetch`: download snapshots ahead of their first use."""

import click

from false_progress.errors import FalseProgressError
from false_progress.readers.snapshots.catalog import CATALOG


@click.command("fetch", epilog=f"NAME is one of: {', '.join(CATALOG)}.")
@click.argument("name", metavar="NAME|all", type=click.Choice([*CATALOG, "all"]))
def command(name: str) -> None:
    """Download a snapshot's files and check their hashes.

    Files go to the folder that FALSE_PROGRESS_DATA names, or else to your user cache folder.
    Those already there are checked, and never replaced.
    """
    from false_progress.readers.snapshots.download import combined, fetch

    failures = {}
    for snapshot in CATALOG if name == "all" else [name]:
        try:
            paths = fetch(CATALOG[snapshot])
        except FalseProgressError as failure:
            failures[snapshot] = failure
        else:
            (folder,) = {path.parent for path in paths.values()}
            click.echo(f"{snapshot}: ready in {folder}", err=True)
    if failures:
        raise combined(failures.values(), f"Could not fetch {', '.join(failures)}.")
