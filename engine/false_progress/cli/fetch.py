"""`false-progress fetch`: download snapshots ahead of their first use."""

import click

from false_progress.errors import FalseProgressError


class _ListingNames(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from false_progress.readers.snapshots.catalog import CATALOG  # Slow to import

        formatter.write_paragraph()
        formatter.write_text(f"NAME is one of: {', '.join(CATALOG)}.")


@click.command("fetch", cls=_ListingNames)
@click.argument("name", metavar="NAME|all")
def command(name: str) -> None:
    """Download a snapshot's files and check their hashes.

    Files go to the folder that FALSE_PROGRESS_DATA names, or else to your user cache folder.
    Those already there are checked, and never replaced.
    """
    from false_progress.readers.snapshots.catalog import CATALOG, find_source
    from false_progress.readers.snapshots.download import combined, fetch

    failures = {}
    for snapshot in CATALOG if name == "all" else [find_source(name).name]:
        try:
            paths = fetch(CATALOG[snapshot])
        except FalseProgressError as failure:
            failures[snapshot] = failure
        else:
            (folder,) = {path.parent for path in paths.values()}
            click.echo(f"{snapshot}: ready in {folder}", err=True)
    if failures:
        raise combined(failures.values(), f"Could not fetch {', '.join(failures)}.")
