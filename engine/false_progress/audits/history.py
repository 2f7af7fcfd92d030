"""Which entry came when: from dates, from a run's order, or from a board's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.audits.records import Dates, by_date, own_dates, seconds
from false_progress.board import history
from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.plumbing.files import sha256
from false_progress.plumbing.text import counted, printable
from false_progress.readers import Reading
from false_progress.readers.dates import DateOrder, match_dates, read_dates
from false_progress.readers.names import clean, listed


class History(NamedTuple):
    dates: Dates
    order: Sequence[str]
    """The entries that can hold a record, earliest first. Empty if nothing tells their order."""
    times: Floats
    """For each of the snapshot's models, a number that rises with time; NaN if unknown."""
    notes: Sequence[str] = ()


def _in_sequence(snapshot: Snapshot, order: Sequence[str], dates: Dates, existing: int) -> History:
    """The first `existing` entries were there from the start, in no order but that of their dates.

    If any of those has no date, only the best of them holds a record.
    """
    times = pd.Index(order).get_indexer(pd.Index(snapshot.models)).astype(float)
    first, from_start = list(order[:existing]), times < existing
    if all(model in dates for model in first):
        first = by_date({model: dates[model] for model in first})
        stamps = seconds(snapshot.models, dates)[from_start]
        times[from_start] = np.sort(stamps).searchsorted(stamps)
    else:
        first = [max(first, key=lambda model: snapshot.overall[snapshot.models.index(model)])]
        times[from_start] = 0
    return History(dates, [*first, *order[existing:]], times)


def read_board(path: Path) -> tuple[Reading, Reading | None, History]:
    """A closed board's open scores, its fresh ones if two entries have any, and its own order."""
    with history.closed(path) as file:
        entries = history.named(file)
        snapshot, second = history.snapshot(file, entries, "open"), None
        if file.terms.setup.fresh and sum(entry.contends for entry in entries.values()) > 1:
            second = Reading.of_snapshot(history.snapshot(file, entries, "fresh"))
    if len(entries) < 2:
        raise InputError(f"{path} has only one entry, so there is no gain to audit.")
    named = replace(snapshot, name=printable(path.stem))
    first = Reading.of_snapshot(named, inputs={printable(str(path)): sha256(path)})
    written = [(name, entry.date) for name, entry in entries.items() if entry.date]
    try:
        dates, notes = match_dates(written, list(entries), None)[0], []
    except InputError:  # A board keeps its existing models' dates even if it cannot read them.
        dates, notes = {}, ["Some of the board’s dates are unclear, so only its order was used."]
    existing = sum(not entry.season for entry in entries.values())
    return first, second, _in_sequence(named, list(entries), dates, existing)._replace(notes=notes)


def read_history(
    reading: Reading, given: object, column: str | None, spelling: DateOrder | None, in_order: bool
) -> History:
    """From the dates that are `given`, or else the scores' own. `in_order` overrules them."""
    snapshot, models = reading.snapshot, reading.snapshot.models
    if isinstance(given, str | Path):
        written = read_dates(Path(given), models, column)
    elif isinstance(given, Mapping | pd.Series):
        written = [(clean(str(name)), str(date)) for name, date in given.items()]
    elif given is None:
        written = list(reading.dates.items())
    else:
        raise InputError(f"dates must be a path or a mapping, not {type(given).__name__}.")
    dates, unknown = match_dates(written, models, spelling)
    if given is not None and not dates:
        raise InputError(Option("dates"), f" has no date for any of {listed(models, 3)}.")
    dates = dates or own_dates(snapshot)
    notes = [f"These have a date but no scores: {listed(unknown)}."] if unknown else []
    if in_order or (reading.format == "gepa" and not dates):
        return _in_sequence(snapshot, reading.order or models, dates, 0)._replace(notes=notes)
    undated = [model for model in models if model not in dates]
    if dates and undated:
        notes.append(
            f"With no date, {counted(len(undated), 'entry')} could not count among the records: "
            f"{listed(undated)}."
        )
    return History(dates, by_date(dates), seconds(models, dates), notes)
