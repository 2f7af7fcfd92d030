"""The figures of an audit. The site draws its records too."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from false_progress.audits.luck import Carried, Luck
from false_progress.pages.charts.intervals import Intervals
from false_progress.pages.charts.panel import Series
from false_progress.pages.charts.points import Points
from false_progress.pages.figure import Figure
from false_progress.pages.measures import Measure
from false_progress.pages.wording import pp
from false_progress.plumbing.text import counted

GAIN = Measure("Gain", "pp", 1)
COLUMNS = ["series", "at", "mean", "low", "high"]
_FIRST = Series("First entry", "ink", "diamond")
_CLEAR, _NOISE = Series("More than noise", "c1"), Series("Within noise", "faint", "square")
_MOST_POINTS = 300


def _rows(records: pd.DataFrame, gain: str) -> pd.DataFrame:
    ends = {end: records[f"{gain}_{end}"] for end in ("low", "high")}
    is_dated = records["date"].fillna("").ne("").all()
    return pd.DataFrame(
        {
            "series": records[f"{gain}_clear"].map({True: _CLEAR.name, False: _NOISE.name}),
            "at": records["model"],
            "x": records["date" if is_dated else "earlier_entries"],
            "mean": records[f"{gain}_pp"],
            **ends,
        }
    )


def _record_text(row: dict[Any, Any]) -> str:
    text = f"{row['score_pp']:.1f}%" + (f" on {row['date']}" if row["date"] else "")
    if pd.isna(row["step_pp"]):
        return text
    step = GAIN.text(row["step_pp"], row["step_low"], row["step_high"])
    return f"{(_CLEAR if row['step_clear'] else _NOISE).name}: a step of {step}, to {text}"


def record_figures(
    records: pd.DataFrame, prefix: str = "", source: str = Figure.source
) -> Iterator[Figure]:
    """From the rows of `records.csv`."""
    if len(records) < 2:
        return
    steps, before = _rows(records, "step"), records["score_pp"].shift()
    across = "Entries before it" if pd.api.types.is_numeric_dtype(steps["x"]) else "Date"
    steps["text"] = [_record_text(row) for row in records.fillna({"date": ""}).to_dict("records")]
    steps["label"] = steps["at"].where(records["step_clear"])
    steps = steps.assign(
        mean=records["score_pp"], low=before + steps["low"], high=before + steps["high"]
    )
    steps.loc[0, "series"] = _FIRST.name
    score = Measure("Best score so far", "percent", 1)
    yield Figure(
        f"{prefix}records",
        f"Of {counted(len(records) - 1, 'new record')}, {records['step_clear'].sum() or 'none'} "
        "beat the one before by more than noise",
        "Each entry that scored higher than every earlier one. Those beyond noise are named.",
        [Points(steps, [_FIRST, _CLEAR, _NOISE], score, x_title=across, steps=True)],
        "Upright lines are 95% intervals of each step, compared item by item, and drawn from the "
        "record before. More than noise means that this interval and a sign test agree.",
        source,
    )
    years = _rows(records, "year_gain").dropna(subset="mean")
    if len(years):
        yield Figure(
            f"{prefix}year-gain",
            f"The last year’s steps together raised the record by {pp(years['mean'].iloc[-1])}",
            "The rise of the record over the 365 days up to each new one.",
            [Points(years, [_CLEAR, _NOISE], GAIN, x_title=across)],
            "Upright lines are 95% intervals, compared item by item.",
            source,
        )


def gain_figure(luck: Luck, carried: Carried | None) -> Figure:
    """The winner's gain as shown, as corrected, and on any fresh items."""
    looks = Series("These items", "c1"), Series("Fresh items", "c2", "square")
    rows = [
        (looks[0].name, "As shown", luck.gain_pp, math.nan, math.nan),
        (looks[0].name, "Corrected for luck", luck.corrected_gain_pp, luck.low, luck.high),
    ]
    title = f"A gain of {pp(luck.gain_pp)} becomes {pp(luck.corrected_gain_pp)} without the luck"
    if carried and (carried.winner, carried.baseline) == (luck.winner, luck.baseline):
        fresh = carried.fresh_gain_pp
        rows.append((looks[1].name, "On fresh items", fresh, carried.low, carried.high))
        title += f", and {pp(fresh)} on fresh items"
    table = pd.DataFrame(rows, columns=COLUMNS)
    return Figure(
        "gain",
        title,
        f"The score of {luck.winner}, less that of {luck.baseline}.",
        [Intervals(table, looks, GAIN, across="Gain")],
        "Lines are 95% intervals. Luck is how far the best entry on a resample of the items scores "
        "above its own score on all of them, on average.",
        legend=False,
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
    cut = f" {len(shown)} are drawn; entries.csv has all." if len(shown) < len(rows) else ""
    measure = Measure("Fresh score, less the line’s", "pp", 1)
    return Figure(
        "fresh",
        title,
        "How far each entry’s fresh score is from a line through all entries.",
        [Points(shown, looks, measure, x_title="Score on the board’s items (%)")],
        "The line takes up the drop that all share. Intervals allow for the number of entries: "
        f"where none differs, all of them cover zero in 95% of audits.{cut}",
    )
