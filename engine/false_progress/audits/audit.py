"""`audit`, and what it returns."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from false_progress.audits import page
from false_progress.audits.findings import AuditFindings, derived_entries, entries_table
from false_progress.audits.fresh import on_fresh, read_fresh
from false_progress.audits.history import History, read_board, read_history
from false_progress.audits.luck import best_of, winners_luck
from false_progress.audits.records import compare_records, with_intervals
from false_progress.board.store import is_board_file
from false_progress.bundles.provenance import versions
from false_progress.errors import InputError, Option
from false_progress.plumbing import limits
from false_progress.plumbing.documents import PathLike, plain_json
from false_progress.plumbing.files import sha256, write_folder
from false_progress.plumbing.paths import ShortPaths
from false_progress.plumbing.spreadsheet import csv_text
from false_progress.plumbing.text import framed, printable
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.dates import ORDERS, DateOrder
from false_progress.readers.formats import Scores, paths_in, read_scores
from false_progress.readers.names import clean, listed, quoted

FORMAT_VERSION = 2
"""Version 2 keeps every field of version 1."""


class Audit:
    """The result of `audit`. It displays in a notebook, and holds no item text or scores."""

    def __init__(self, findings: AuditFindings) -> None:
        self._findings = findings

    @property
    def answers(self) -> dict[str, str]:
        """In plain words, under `luck`, `records`, `derived` and `fresh`."""
        return {key: " ".join(parts) for key, parts in page.answers(self._findings).items()}

    @property
    def entries(self) -> pd.DataFrame:
        """The rows of `entries.csv`."""
        return self._findings.entries.copy()

    @property
    def records(self) -> pd.DataFrame | None:
        """The rows of `records.csv`; `None` without dates or an order."""
        return copy(self._findings.records)

    def to_dict(self) -> dict[str, Any]:
        """Give the content of `audit.json`.

        Returns
        -------
        dict
            Every answer, finding and table. The corrected gain is under `luck`.
        """
        header = {"format": "false-progress audit", "format_version": FORMAT_VERSION}
        tables = {name: rows.to_dict("records") for name, rows in self._tables().items()}
        return dict(
            plain_json(header | {"answers": self.answers} | asdict(self._findings) | tables)
        )

    def save(self, folder: PathLike) -> Path:
        """Write the page, its JSON and its tables.

        Parameters
        ----------
        folder
            A new or empty folder.

        Returns
        -------
        Path
            That of `audit.html`.
        """
        texts = {f"{name}.csv": csv_text(rows.round(10)) for name, rows in self._tables().items()}
        texts["audit.json"] = json.dumps(self.to_dict(), indent=1) + "\n"
        texts["audit.html"] = self._html()
        files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
        return write_folder(Path(folder), files, last="audit.html")

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {"entries": self._findings.entries, "records": self._findings.records}
        return {name: rows for name, rows in tables.items() if rows is not None}

    def _html(self) -> str:
        from false_progress.pages import render  # Slow to import.

        return render.html(render.drawn(list(page.blocks(self._findings))))

    def _repr_html_(self) -> str:
        return framed(self._html(), "audit")


def audit(
    scores: Scores,
    *,
    baseline: str | None = None,
    fresh: Scores | None = None,
    dates: PathLike | Mapping[str, object] | None = None,
    date_order: DateOrder | None = None,
    in_order: bool = False,
    **reading: Any,
) -> Audit:
    """Ask how much of a tuning run's gain, or of a leaderboard's progress, is real.

    Parameters
    ----------
    scores
        Item scores, as for `stress_test`; the result of a GEPA run, from `gepa` or `dspy`; or the
        path of a closed board's file.
    baseline
        The entry that gains are measured from. By default, the first in order.
    fresh
        Scores on a second set of items, of the baseline and at least one other entry.
    dates
        Each entry's date, by name or in a file. By default they come from a date column of the
        scores, or from the start of the entries' names.
    date_order
        `dmy`, `mdy` or `ymd`, where dates such as 03/04/24 leave it open.
    in_order
        Whether the entries were made in the order in which `scores` gives them.
    **reading
        The reading options of the command line. `fresh` is read with those that suit it.

    Returns
    -------
    Audit
        The answers in plain words, and their tables.

    Raises
    ------
    InputError
        If the scores, the baseline or the dates are bad or ambiguous.
    """
    if date_order is not None:
        limits.check_choice("date_order", date_order, ORDERS)
    column = reading.pop("date_column", None) if isinstance(dates, str | Path) else None
    options = ReadOptions.of("audit", reading)
    boards = [Path(path) for path in paths_in(scores) if is_board_file(Path(path))]
    if boards:
        extras = (fresh, dates, date_order, in_order or None, *paths_in(scores)[1:])
        if options != ReadOptions() or any(extra is not None for extra in extras):
            raise InputError(
                f"{boards[0]} is a board's file, with its own rules, order and fresh items. "
                "Give nothing beside it but ",
                Option("baseline"),
                ".",
            )
        return Audit(_examine(*read_board(boards[0]), baseline, {}))
    first = read_scores(scores, options, purpose="board").warn()
    first.require_enough()
    history = read_history(first, dates, column, date_order, in_order)
    second = None if fresh is None else read_fresh(fresh, first, options).warn()
    inputs = {printable(str(dates)): sha256(Path(dates))} if isinstance(dates, str | Path) else {}
    return Audit(_examine(first, second, history, baseline, inputs))


def _examine(
    first: Reading,
    second: Reading | None,
    history: History,
    baseline: str | None,
    inputs: dict[str, str],
) -> AuditFindings:
    snapshot, notes = first.snapshot, list(history.notes)
    order = list(dict.fromkeys([*history.order, *first.order, *snapshot.models]))
    if baseline is not None:
        baseline = _named(baseline, order)
    elif not history.order:
        notes.append("The baseline is the first entry given. Name another with --baseline.")
    if snapshot.rules.ranking == "win_rate":
        notes.append("This board ranks by win rate. The audit goes by overall score.")
    compared, carried, readings, records = None, None, [first], None
    if second is not None:
        compared, carried = on_fresh(snapshot, second.snapshot, order, baseline)
        readings.append(second)
        if unknown := sorted(set(second.snapshot.models) - set(order)):
            notes.append(f"These are not in the first set, and were left out: {listed(unknown)}.")
    if history.order:
        records = with_intervals(compare_records(snapshot, history.dates, history.order))
        records["earlier_entries"] = pd.Index(history.order).get_indexer(pd.Index(records["model"]))
    inputs = {path: digest for one in readings for path, digest in one.inputs.items()} | inputs
    short = ShortPaths(inputs)
    warned = [short(text) for one in readings for text in (*one.doubts, *one.warnings)]
    baseline = baseline or order[0]
    luck = winners_luck(snapshot, best_of(snapshot, [baseline, *order]), baseline)
    derived = derived_entries(snapshot, history.dates, times=history.times)
    return AuditFindings(
        benchmark=snapshot.name,
        models=len(snapshot.models),
        items=len(snapshot.items),
        dated=len(history.dates),
        fresh_items=None if second is None else len(second.snapshot.items),
        luck=luck,
        carried=carried,
        derived=derived,
        notes=notes,
        warnings=list(dict.fromkeys(warned)),
        inputs={short(path): digest for path, digest in inputs.items()},
        versions=versions(),
        entries=entries_table(snapshot, history.dates, luck.winner, derived, records, compared),
        records=records,
    )


def _named(baseline: object, models: Sequence[str]) -> str:
    """Letter case matters only if it must."""
    name = clean(str(baseline))
    alike = [model for model in models if model.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise InputError(Option("baseline"), f" names {quoted(name)}, not one of {listed(models)}.")
    return name if name in alike else alike[0]
