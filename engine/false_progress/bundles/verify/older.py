"""Bundles of formats 1 and 2: their records in today's layout, and what is retired."""

from collections.abc import Iterable

import pandas as pd

from false_progress.bundles.load import Bundle
from false_progress.studies.study import Grid
from false_progress.studies.variance import ROUTER_COLUMNS

FIRST_ATTACKS = ["best_per_task", "best_of_k", "task_linear", "hill_climb", "downgrade"]
"""Format 1 does not list them."""
_RETIRED_ROWS = ("first_look", "second_look", "season")
"""The `study` of the old design study's rows in `summary.csv`."""
_RETIRED = {
    "defence": {
        **dict.fromkeys(["sizing.parquet", "items_needed.csv"], ""),
        "sizing.csv": " (and the rows of forecast.parquet at no tested budget)",
    },
    "designs": {
        **dict.fromkeys(["designs.parquet", "designs_cost.parquet", "season.parquet"], ""),
        "designs.csv": f" (and the rows of summary.csv of the studies {', '.join(_RETIRED_ROWS)})",
    },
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


def retired(bundle: Bundle) -> dict[str, str]:
    """Each retired file, with a note on any rows of other files that go with it."""
    studies = bundle.manifest["protocol"]["studies"] if is_older(bundle) else []
    return {file: rows for study in studies for file, rows in _RETIRED.get(study, {}).items()}


def declared(bundle: Bundle, grid: Grid) -> Grid:
    added = _ADDED_COLUMNS.get(grid.file, ()) if is_older(bundle) else ()
    return grid._replace(columns={k: v for k, v in grid.columns.items() if k not in added})


def table(bundle: Bundle, file: str, text: Iterable[str] = ()) -> pd.DataFrame:
    """A table as format 3 lays it out, less any retired rows."""
    found = bundle.table(file, text)
    if not is_older(bundle):
        return found
    if file == "summary.csv" and "designs.csv" in retired(bundle):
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
