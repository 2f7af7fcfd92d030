"""`audit`, and what it returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from false_progress.audits import page as wording
from false_progress.audits.findings import AuditFindings, derived_entries, entries_table
from false_progress.audits.fresh import Carried, compare_fresh, fresh_gains
from false_progress.audits.history import History, read_board, read_history
from false_progress.audits.luck import winners_luck
from false_progress.audits.records import compare_records, with_intervals
from false_progress.board.freshness import repeats_items
from false_progress.board.state import Items
from false_progress.board.store import is_board_file
from false_progress.bundles.provenance import versions
from false_progress.core.arithmetic import Ints, best
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.plumbing import limits
from false_progress.plumbing.documents import PathLike, plain_json
from false_progress.plumbing.files import sha256, write_folder
from false_progress.plumbing.paths import ShortPaths
from false_progress.plumbing.spreadsheet import csv_text
from false_progress.plumbing.text import framed, printable
from false_progress.readers import Reading
from false_progress.readers.dates import ORDERS, DateOrder
from false_progress.readers.formats import Scores, paths_in, read_scores
from false_progress.readers.names import clean, listed, quoted
from false_progress.readers.options import ReadOptions

FORMAT_VERSION = 2
"""Version 2 keeps every field of version 1."""


class Audit:
    """The result of `audit`. It displays in a notebook, and holds no item text or scores."""

    def __init__(
        self, findings: AuditFindings, entries: pd.DataFrame, records: pd.DataFrame | None
    ) -> None:
        self._findings, self._entries, self._records = findings, entries, records

    @property
    def answers(self) -> dict[str, str]:
        """In plain words, under `luck`, `records`, `derived` and `fresh`."""
        answers = wording.answers(self._findings, self._entries, self._records)
        return {key: " ".join(paragraphs) for key, paragraphs in answers.items()}

    @property
    def entries(self) -> pd.DataFrame:
        """The rows of `entries.csv`."""
        return self._entries.copy()

    @property
    def records(self) -> pd.DataFrame | None:
        """The rows of `records.csv`; `None` without dates or an order."""
        return None if self._records is None else self._records.copy()

    def to_dict(self) -> dict[str, Any]:
        """Give the content of `audit.json`.

        Returns
        -------
        dict
            Every answer, finding and table. The corrected gain is under `luck`.
        """
        header = {"format": "false-progress audit", "format_version": FORMAT_VERSION}
        tables = {
            "entries": self._entries.to_dict("records"),
            "records": None if self._records is None else self._records.to_dict("records"),
        }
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
        return framed(self._files()["audit.html"].decode(), "audit")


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
        The reading options of the command line, for both sets.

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
        return _examine(*read_board(boards[0]), baseline, {})
    first = read_scores(scores, options, purpose="board").warn()
    first.require_enough()
    history = read_history(first, dates, column, date_order, in_order)
    second = None
    if fresh is not None:
        second = read_scores(fresh, options, purpose="board").warn()
        _require_other_items(first.snapshot, second.snapshot)
    inputs = {printable(str(dates)): sha256(Path(dates))} if isinstance(dates, str | Path) else {}
    return _examine(first, second, history, baseline, inputs)


def _examine(
    first: Reading,
    second: Reading | None,
    history: History,
    baseline: str | None,
    inputs: dict[str, str],
) -> Audit:
    snapshot, notes = first.snapshot, list(history.notes)
    order = list(dict.fromkeys([*history.order, *first.order, *snapshot.models]))
    if baseline is not None:
        baseline = _named(baseline, order)
    elif not history.order:
        notes.append("The baseline is the first entry given. Name another with --baseline.")
    if snapshot.rules.ranking == "win_rate":
        notes.append("This board ranks by win rate. The audit goes by overall score.")
    compared, carried, readings = None, None, [first]
    if second is not None:
        shared = _shared(snapshot, second.snapshot, order, baseline)
        compared, carried = _on_fresh(snapshot, second.snapshot, shared, baseline or shared[0])
        readings.append(second)
        if unknown := sorted(set(second.snapshot.models) - set(shared)):
            notes.append(f"These have fresh scores only, and were left out: {listed(unknown)}.")
    inputs = {path: digest for one in readings for path, digest in one.inputs.items()} | inputs
    short = ShortPaths(inputs)
    warned = [short(text) for one in readings for text in (*one.doubts, *one.warnings)]
    baseline = baseline or order[0]
    findings = AuditFindings(
        benchmark=snapshot.name,
        models=len(snapshot.models),
        items=len(snapshot.items),
        dated=len(history.dates),
        fresh_items=None if second is None else len(second.snapshot.items),
        luck=winners_luck(snapshot, _winner(snapshot, [baseline, *order]), baseline),
        carried=carried,
        derived=derived_entries(snapshot, history.dates, times=history.times),
        notes=notes,
        warnings=list(dict.fromkeys(warned)),
        inputs={short(path): digest for path, digest in inputs.items()},
        versions=versions(),
    )
    records = None
    if history.order:
        records = with_intervals(compare_records(snapshot, history.dates, history.order))
        records["earlier_entries"] = pd.Index(history.order).get_indexer(pd.Index(records["model"]))
    entries = entries_table(snapshot, history.dates, findings, records, compared)
    return Audit(findings, entries, records)


def _named(baseline: object, models: Sequence[str]) -> str:
    """Letter case matters only if it must."""
    name = clean(str(baseline))
    if name in models:
        return name
    alike = [model for model in models if model.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    raise InputError(Option("baseline"), f" names {quoted(name)}, not one of {listed(models)}.")


def _rows(snapshot: Snapshot, models: Sequence[str]) -> Ints:
    return pd.Index(snapshot.models).get_indexer(pd.Index(models))


def _winner(snapshot: Snapshot, among: Sequence[str]) -> str:
    """Ties go to the first."""
    return among[best(snapshot.overall[_rows(snapshot, among)])]


def _shared(board: Snapshot, fresh: Snapshot, order: list[str], baseline: str | None) -> list[str]:
    """The entries that are in both sets, in order."""
    has = set(fresh.models)
    shared = [model for model in order if model in has]
    if len(shared) < 2 or (baseline is not None and baseline not in has):
        raise InputError(
            Option("fresh"),
            f" needs the baseline, {quoted(baseline or order[0])}, and at least one other entry, "
            f"under the same names. It has {listed(fresh.models, 3)}; the first set has "
            f"{listed(order, 3)}.",
        )
    return shared


def _require_other_items(board: Snapshot, fresh: Snapshot) -> None:
    """On items that chose the winner, its luck would carry over and pass for a real gain."""
    shared = sorted(set(board.models) & set(fresh.models))
    if len(shared) < 2:
        return
    ours, theirs = board.scores[_rows(board, shared)], fresh.scores[_rows(fresh, shared)]
    is_same = board.items == fresh.items and (ours == theirs).all()
    if is_same or repeats_items(Items.of(board), Items.of(fresh), np.hstack([ours, theirs])):
        raise InputError(
            Option("fresh"),
            " repeats the first set's own items, by their prompts or the entries' scores on them. "
            "Give only items that played no part in the work so far.",
        )


def _on_fresh(
    board: Snapshot, fresh: Snapshot, shared: list[str], baseline: str
) -> tuple[pd.DataFrame, Carried]:
    """The winner is chosen on the board's items, so its fresh gain owes nothing to that choice."""
    gains = fresh_gains(fresh, shared, baseline)
    winner = _winner(board, [model for model in shared if model != baseline])
    scores = pd.Series(100 * board.overall, board.models)
    on_fresh = gains.set_index("model").loc[winner].to_numpy().tolist()
    carried = Carried(winner, baseline, scores[winner] - scores[baseline], *on_fresh)
    return compare_fresh(board, fresh, shared).merge(gains), carried
