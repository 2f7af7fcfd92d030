"""Bundles of formats 1 and 2: their records in today's layout, and what is retired."""

from collections.abc import Iterable

import pandas as pd

from false_progress.bundles.load import Bundle
from false_progress.studies.study import Grid
from false_progress.studies.variance import ROUTER_COLUMNS

_RETIRED_FILES = {
    "defence": ["sizing.parquet", "sizing.csv", "items_needed.csv"],
    "designs": ["designs.parquet", "designs_cost.parquet", "season.parquet", "designs.csv"],
}
_RETIRED_ROWS = ("first_look", "second_look", "season")
"""The `study` of the old design study's rows in `summary.csv`."""
ROWS_BEHIND = {
    "sizing.csv": " (and the rows of forecast.parquet at no tested budget)",
    "designs.csv": f" (and the rows of summary.csv of the studies {', '.join(_RETIRED_ROWS)})",
}
_ADDED_COLUMNS = {
    "honest_lessons.parquet": ("told_own_score",),
    "record_steps.parquet": ("rise", "rise_error", "rise_won", "rise_lost"),
}


def is_older(bundle: Bundle) -> bool:
    return bundle.manifest["format_version"] < 3 and "snapshot" in bundle.manifest


def current_studies(bundle: Bundle) -> list[str]:
    studies = bundle.manifest["protocol"]["studies"]
    return [study for study in studies if not (study == "designs" and is_older(bundle))]


def retired_files(bundle: Bundle) -> list[str]:
    studies = bundle.manifest["protocol"]["studies"] if is_older(bundle) else []
    return [file for study in studies for file in _RETIRED_FILES.get(study, [])]


def declared(bundle: Bundle, grid: Grid) -> Grid:
    added = _ADDED_COLUMNS.get(grid.file, ()) if is_older(bundle) else ()
    return grid._replace(columns={k: v for k, v in grid.columns.items() if k not in added})


def table(bundle: Bundle, file: str, text: Iterable[str] = ()) -> pd.DataFrame:
    """A table as format 3 lays it out, less any retired rows."""
    found = bundle.table(file, text)
    if not is_older(bundle):
        return found
    if file == "summary.csv" and "designs.csv" in retired_files(bundle):
        return found[~found["study"].isin(_RETIRED_ROWS)]
    if file == "tuning.csv":
        return found.assign(board="defence")
    if file == "defence.parquet":
        genuine = bundle.table("genuine.parquet").set_index(["trial", "model"])
        before = genuine[["reused", "heldout"]].add_prefix("before_")
        found = found.join(before, on=["trial", "before"])
        return found.drop(columns="before").assign(board="defence")
    if file == "forecast.parquet":
        whole = bundle.table("sizing.parquet").query("halvings == 0")
        routers = whole[["trial", "submissions", *ROUTER_COLUMNS]]
        forecasts = found.assign(submissions=found["probes"].astype(int) + 1)
        return routers.merge(forecasts.drop(columns="probes"))
    return found
