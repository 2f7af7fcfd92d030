"""The figures of an audit: the record over time, and scores on fresh items."""

from collections.abc import Iterator

import pandas as pd

from false_progress.pages.charts.panel import Series
from false_progress.pages.charts.points import points
from false_progress.pages.figure import Figure
from false_progress.pages.measures import Measure
from false_progress.pages.wording import pp
from false_progress.plumbing.text import counted
from false_progress.site.results import Results

_GAIN = Measure("Gain", "pp", 1)
_FIRST = Series("First entry", "ink", "diamond")
_CLEAR, _NOISE = Series("More than noise", "c1"), Series("Within noise", "faint", "square")
_MOST_POINTS = 300


def figures(results: Results) -> Iterator[Figure]:
    for one in results.holding("records.csv"):
        source = f"Source: false-progress; {one.title}."
        yield from record_figures(one.table("records.csv"), f"{one.name}-", source)


def _rows(records: pd.DataFrame, gain: str) -> pd.DataFrame:
    ends = {end: records[f"{gain}_{end}"] for end in ("low", "high")}
    return pd.DataFrame(
        {
            "series": records[f"{gain}_clear"].map({True: _CLEAR.name, False: _NOISE.name}),
            "at": records["model"],
            "x": records["date"],
            "mean": records[f"{gain}_pp"],
            **ends,
        }
    )


def record_figures(
    records: pd.DataFrame, prefix: str = "", source: str = Figure.source
) -> Iterator[Figure]:
    """From the rows of `records.csv`."""
    if len(records) < 2:
        return
    steps, before = _rows(records, "step"), records["score_pp"].shift()
    steps["text"] = [
        f"{score:.1f}% on {row.x}"
        + f"; a step of {_GAIN.text(row.mean, row.low, row.high)}" * (at > 0)  # type: ignore[arg-type]
        for at, (score, row) in enumerate(zip(records["score_pp"], steps.itertuples(), strict=True))
    ]
    steps = steps.assign(
        mean=records["score_pp"], low=before + steps["low"], high=before + steps["high"]
    )
    steps.loc[0, "series"] = _FIRST.name
    score = Measure("Best score so far", "percent", 1)
    yield Figure(
        f"{prefix}records",
        f"Of {counted(len(records) - 1, 'new record')}, {records['step_clear'].sum():,} beat the "
        "one before by more than noise",
        "Each entry that scored higher than every earlier one.",
        [points(steps, [_FIRST, _CLEAR, _NOISE], score, across="Date", steps=True)],
        "Upright lines are 95% intervals of each step, compared item by item, and drawn from the "
        "record before. More than noise means that this interval and a sign test agree.",
        source,
    )
    years = _rows(records, "year_gain").dropna(subset="mean")
    if len(years):
        yield Figure(
            f"{prefix}year-gain",
            f"The latest record is {pp(years['mean'].iloc[-1])} above that of a year before",
            "Each record, less the one that stood 365 days earlier.",
            [points(years, [_CLEAR, _NOISE], _GAIN, across="Date")],
            "Upright lines are 95% intervals, compared item by item.",
            source,
        )


def fresh_figure(entries: pd.DataFrame, title: str) -> Figure:
    """From the rows of `entries.csv` that have a fresh score."""
    looks = Series("On the line", "faint"), Series("Stands out", "accent", "square")
    stands_out = (entries["off_line_low"] > 0) | (entries["off_line_high"] < 0)
    rows = pd.DataFrame(
        {
            "series": [looks[out].name for out in stands_out],
            "at": entries["model"],
            "x": entries["score_pp"],
            "mean": entries["off_line_pp"],
            "low": entries["off_line_low"],
            "high": entries["off_line_high"],
        }
    )
    shown = rows.iloc[(~stands_out).to_numpy().argsort(kind="stable")[:_MOST_POINTS]]
    measure = Measure("Fresh score, less the line’s", "pp", 1)
    return Figure(
        "fresh",
        title,
        "How far each entry’s fresh score is from a line through all entries.",
        [points(shown, looks, measure, across="Score on the board’s items (%)")],
        "The line takes up the drop that all share. Intervals allow for the number of entries: "
        "where none differs, all of them cover zero in 95% of audits."
        + f" {len(shown)} entries are drawn; entries.csv has all."
        * (len(shown) < len(rows)),
    )
