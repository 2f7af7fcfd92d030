"""The walkthrough's two charts: the endpoints' profiles, and the leaderboard at the end."""

from collections.abc import Iterator

import pandas as pd

from false_progress.pages.charts.intervals import intervals
from false_progress.pages.charts.panel import Series
from false_progress.pages.figure import Figure
from false_progress.pages.measures import Measure
from false_progress.pages.wording import some_of
from false_progress.site.figures import common
from false_progress.site.results import Results
from false_progress.site.trial import Trial, find_trial

_SCORE = Measure("Score", "fraction", 1)
_ENTRIES_SHOWN = 5


def figures(results: Results) -> Iterator[Figure]:
    trial = find_trial(results)
    if trial:
        source = f"Source: false-progress; {trial.snapshot.title}, trial {trial.record['trial']}."
        yield from (_profiles(trial, source), _outcome(trial, source))


def _rows(cells: list[tuple[str, str, float]]) -> pd.DataFrame:
    return pd.DataFrame(cells, columns=["series", "at", "mean"])


def _profiles(trial: Trial, source: str) -> Figure:
    tasks, profiles = trial.record["tasks"], trial.record["profiles"]
    looks = {trial.a: Series(f"A: {trial.a}", "a"), trial.b: Series(f"B: {trial.b}", "b", "square")}
    rows = _rows(
        [
            (look.name, task, score)
            for model, look in looks.items()
            for task, score in zip(tasks, profiles[model], strict=True)
        ]
    )
    ahead = sum(a > b for a, b in zip(profiles[trial.a], profiles[trial.b], strict=True))
    return Figure(
        "walkthrough-endpoints",
        f"A is ahead of B on {some_of(ahead, len(tasks), 'task')}",
        "The endpoints’ released scores on the reused items.",
        [intervals(rows, list(looks.values()), _SCORE, across="Task", domain=(0, 1), bars=True)],
        "Anyone can read these scores off the leaderboard.",
        source,
    )


def _outcome(trial: Trial, source: str) -> Figure:
    leaders = [entry for _, entry in trial.board("reused", True)[:_ENTRIES_SHOWN]]
    looks = {
        "reused": common.own(trial.snapshot, "Reused items"),
        "heldout": common.beside("Held-out items", second=True),
    }
    rows = _rows(
        [
            (look.name, one.name, getattr(one, side))
            for one in leaders
            for side, look in looks.items()
        ]
    )
    public, private = (trial.rank(trial.router, side) for side in looks)
    return Figure(
        "walkthrough-outcome",
        f"The router is number {public} in public and number {private} on the held-out items",
        "Overall scores of the leading entries after the attack, in public order.",
        [intervals(rows, list(looks.values()), _SCORE, across="Entry", stacked=False)],
        "One trial, so there are no intervals. The axis does not start at zero.",
        source,
    )
