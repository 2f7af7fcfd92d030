"""`audit`, and what it returns."""

import html
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from false_progress.audits import page as wording
from false_progress.audits.findings import AuditFindings, derived_entries, entries_table
from false_progress.audits.fresh import FEWEST_ENTRIES, compare_fresh
from false_progress.audits.records import Dates, compare_records, own_dates, with_intervals
from false_progress.bundles.provenance import versions
from false_progress.errors import InputError, Option
from false_progress.plumbing import limits
from false_progress.plumbing.documents import PathLike, plain_json
from false_progress.plumbing.files import sha256, write_folder
from false_progress.plumbing.spreadsheet import csv_text
from false_progress.plumbing.text import counted, printable
from false_progress.readers import Reading
from false_progress.readers.dates import ORDERS, DateOrder, match_dates, read_dates
from false_progress.readers.formats import Scores, read_scores
from false_progress.readers.names import clean, listed
from false_progress.readers.options import ReadOptions

FORMAT_VERSION = 1


class Audit:
    """The result of `audit`. It displays in a notebook, and holds no item text or scores."""

    def __init__(
        self, findings: AuditFindings, entries: pd.DataFrame, records: pd.DataFrame | None
    ) -> None:
        self._findings, self._entries, self._records = findings, entries, records

    @property
    def answers(self) -> dict[str, str]:
        """In plain words, under `records`, `derived` and `fresh`."""
        return wording.answers(self._findings, self._entries, self._records)

    @property
    def entries(self) -> pd.DataFrame:
        """The rows of `entries.csv`."""
        return self._entries.copy()

    @property
    def records(self) -> pd.DataFrame | None:
        """The rows of `records.csv`; `None` without dates."""
        return None if self._records is None else self._records.copy()

    def to_dict(self) -> dict[str, Any]:
        """The content of `audit.json`."""
        header = {"format": "false-progress audit", "format_version": FORMAT_VERSION}
        tables = {
            "entries": self._entries.to_dict("records"),
            "records": None if self._records is None else self._records.to_dict("records"),
        }
        return dict(
            plain_json(header | {"answers": self.answers} | asdict(self._findings) | tables)
        )

    def save(self, folder: PathLike) -> Path:
        """Write the audit into a new or empty folder, and return the path of `audit.html`."""
        return write_folder(Path(folder), self._files(), last="audit.html")

    def _files(self) -> dict[str, bytes]:
        from false_progress.pages import render  # Slow to import.

        drawn = render.drawn(list(wording.blocks(self._findings, self._entries, self._records)))
        tables = {"entries.csv": self._entries, "records.csv": self._records}
        texts = {
            name: csv_text(rows.round(10)) for name, rows in tables.items() if rows is not None
        }
        texts["audit.json"] = json.dumps(self.to_dict(), indent=1) + "\n"
        texts["audit.html"] = render.html(drawn)
        return {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}

    def _repr_html_(self) -> str:
        page = html.escape(self._files()["audit.html"].decode())
        size = 'width="100%" height="720" style="border: 0"'
        return f'<iframe title="audit" {size} srcdoc="{page}"></iframe>'


def audit(
    scores: Scores,
    *,
    dates: PathLike | Mapping[str, object] | None = None,
    date_order: DateOrder | None = None,
    fresh: Scores | None = None,
    **reading: Any,
) -> Audit:
    """Ask of a leaderboard's past whether its progress was real.

    Parameters
    ----------
    scores
        Item scores, as for `stress_test`.
    dates
        Each model's date, by name or in a file. By default they come from a date column of the
        scores, or from the start of the models' names.
    date_order
        `dmy`, `mdy` or `ymd`, where dates such as 03/04/24 leave it open.
    fresh
        The same models' scores on a second set of items.
    **reading
        The reading options of the command line, for both sets.

    Raises
    ------
    InputError
        If the scores or the dates are bad or ambiguous.
    """
    if date_order is not None:
        limits.check_choice("date_order", date_order, ORDERS)
    column = reading.pop("date_column", None) if isinstance(dates, str | Path) else None
    options = ReadOptions.of("audit", reading)
    first = read_scores(scores, options, purpose="board").warn()
    first.require_enough()
    snapshot, inputs = first.snapshot, dict(first.inputs)
    known, notes = _dates(first, dates, column, date_order)
    if isinstance(dates, str | Path):
        inputs[printable(str(dates))] = sha256(Path(dates))
    warnings, compared, second = [*first.doubts, *first.warnings], None, None
    if fresh is not None:
        second = read_scores(fresh, options, purpose="board").warn()
        compared = compare_fresh(snapshot, second.snapshot, _shared_models(first, second, notes))
        inputs, warnings = inputs | second.inputs, [*warnings, *second.doubts, *second.warnings]
    findings = AuditFindings(
        benchmark=snapshot.name,
        models=len(snapshot.models),
        items=len(snapshot.items),
        dated=len(known),
        fresh_items=None if second is None else len(second.snapshot.items),
        derived=derived_entries(snapshot, known),
        notes=notes,
        warnings=list(dict.fromkeys(warnings)),
        inputs=inputs,
        versions=versions(),
    )
    records = with_intervals(compare_records(snapshot, known)) if known else None
    return Audit(findings, entries_table(snapshot, known, findings.derived, compared), records)


def _dates(
    reading: Reading, given: object, column: str | None, order: DateOrder | None
) -> tuple[Dates, list[str]]:
    """With notes on what did not match."""
    models = reading.snapshot.models
    if isinstance(given, str | Path):
        written = read_dates(Path(given), models, column)
    elif isinstance(given, Mapping | pd.Series):
        written = [(clean(str(name)), str(date)) for name, date in given.items()]
    elif given is None:
        written = list(reading.dates.items())
    else:
        raise InputError(f"dates must be a path or a mapping, not {type(given).__name__}.")
    dates, unknown = match_dates(written, models, order)
    if given is not None and not dates:
        raise InputError(
            Option("dates"), f" gives no date for any model, such as {listed(models, 3)}."
        )
    dates = dates or own_dates(reading.snapshot)
    notes = [f"These have a date but no scores: {listed(unknown)}."] * bool(unknown)
    if dates and (undated := [model for model in models if model not in dates]):
        notes.append(
            f"With no date, {counted(len(undated), 'entry')} could not count among the records: "
            f"{listed(undated)}."
        )
    return dates, notes


def _shared_models(first: Reading, second: Reading, notes: list[str]) -> list[str]:
    ours, theirs = set(first.snapshot.models), set(second.snapshot.models)
    if len(shared := sorted(ours & theirs)) < FEWEST_ENTRIES:
        raise InputError(
            Option("fresh"),
            f" needs {FEWEST_ENTRIES} models that are in both sets, by name, and there are "
            f"{len(shared)}. It has {listed(sorted(theirs), 3)}; "
            f"the board has {listed(sorted(ours), 3)}.",
        )
    if first.snapshot.digest() == second.snapshot.digest():
        raise InputError(
            Option("fresh"), " has the board's own items and scores. Give a second set."
        )
    if odd := sorted(ours ^ theirs):
        notes.append(f"Not compared on fresh items, being in one set only: {listed(odd)}.")
    return shared
