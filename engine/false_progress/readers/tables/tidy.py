"""Make a table regular: every row labelled, one metric and split, and each score in one cell."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from false_progress.core.arithmetic import Bools, Floats
from false_progress.readers.journal import Journal
from false_progress.readers.names import quoted
from false_progress.readers.options import Scale
from false_progress.readers.tables import cells, headings
from false_progress.readers.tables.headings import MARK
from false_progress.readers.tables.table import Table

_LABELS = ("model", "category", "task", "item", "metric", "filter", "repeat")
_SUCCESSES = re.compile(
    r"(?i)(.*?)[ _./-]?(successes|passes|(?:n|num)[ _]?(?:correct|passed)|(correct|passed))"
)
_TRIALS = re.compile(r"(?i)(.*?)[ _./-]?((n|num)[ _]?)?(trials|attempts|samples|runs|total|\bn)")


def fill_labels(table: Table, of: dict[str, int], journal: Journal) -> Table:
    """Leave out the subtotals that have no item, and fill the blanks under merged labels."""
    labels = sorted({of[role] for role in _LABELS if role in of} | table.index)
    if not any("" in table.labels(column)[1] for column in labels):
        return table

    def rows_where(column: int, pattern: str) -> Bools:
        codes, names = table.labels(column)
        return np.array([bool(re.fullmatch(pattern, name, re.I)) for name in names])[codes]

    is_total = np.any([rows_where(c, rf"(.* )?{headings.TOTAL.pattern}") for c in labels], axis=0)
    is_total &= rows_where(of.get("item", labels[-1]), "") | rows_where(labels[-1], "")
    journal.count("rows of totals skipped", int(is_total.sum()))
    table = table.keep(~is_total)
    starts = np.zeros(len(table), bool)  # Where a wider label begins.
    for column in sorted(labels, key=lambda column: -rows_where(column, "").sum()):
        codes, stated = table.labels(column)[0], ~rows_where(column, "")
        is_outer = column != labels[-1] or column in (of.get("task"), of.get("model"))
        is_repeated = (stated[1:] & (codes[1:] == codes[:-1]) & ~starts[1:]).any()
        if is_outer and stated[0] and not stated.all() and not is_repeated:
            above = np.maximum.accumulate(np.arange(len(table)) * stated)
            table = table.with_column(column, table.columns[column].take(above))
            journal.count("merged cells filled from above", int((~stated).sum()))
            starts |= stated
    return table


def select_rows(table: Table, of: dict[str, int], journal: Journal) -> Table:
    """Keep one metric and one filter, where a column holds several."""
    if journal.options.filter and "filter" not in of:
        raise table.lacks("filter")
    for role in (role for role in ("metric", "filter") if role in of):
        (codes, names), heading = table.labels(of[role]), table.names[of[role]]
        every = [{"ignore_columns": [heading]}] if role == "filter" else []
        chosen = journal.pick(role, names, f"{table.source}: column {quoted(heading)} holds", every)
        if role == "metric":
            headings.check_direction(chosen, table.source, journal.options)
        table = table.keep(codes == names.index(chosen))
        journal.count(f"rows of another {role}, left out", len(codes) - len(table))
    return table


def divide_by_trials(table: Table, journal: Journal) -> tuple[Table, set[int]]:
    """Make each count of successes a share of its trials, whose columns are returned too."""
    matches = enumerate(map(_TRIALS.fullmatch, table.names))
    trials_of = {match[1]: column for column, match in matches if match}
    used, names = set(), list(table.names)
    for column, match in enumerate(map(_SUCCESSES.fullmatch, table.names)):
        if not match or match[0].startswith(MARK) or (other := trials_of.get(match[1])) is None:
            continue
        if all(cells.content(table, each, Scale()).share == 1 for each in (column, other)):
            successes, trials = (cells.numbers(table, each, Scale()) for each in (column, other))
            if not match[3] or np.nanmax(successes) > 1:  # Else `correct` is a score as it is.
                with np.errstate(all="ignore"):
                    shares = pa.chunked_array([successes / trials])
                names[column] = match[1] or names[column]
                table = replace(table.with_column(column, shares), names=names)
                journal.choose("scores", "successes as a share of their trials")
                used.add(other)
    return table, used


def mark(table: Table, predictions: list[int], answers: int, journal: Journal) -> Table:
    """Replace each prediction by 1 if it is the answer, else 0. No answer gives no score."""
    journal.choose("scores", "1 where the prediction equals the answer, else 0")
    meanings: dict[object, int] = {"": -1}

    def meaning(column: int) -> Floats:
        """Alike for texts that differ only in case, or in how they spell one number."""
        codes, texts = table.labels(column)
        spelled = ({"true": "1", "false": "0"}.get(t.casefold(), t.casefold()) for t in texts)
        bare = (
            re.sub(r"^(-?\d+(?:\.\d*[1-9])?)\.?0*$", r"\1", t) if "." in t else t for t in spelled
        )
        return np.array([meanings.setdefault(text, len(meanings)) for text in bare])[codes]

    right = meaning(answers)
    for column in predictions:
        if not (marks := np.where(right < 0, np.nan, meaning(column) == right)).any():
            journal.warn("never equals the answer.", about=f"Column {quoted(table.names[column])}")
        table = table.with_column(column, pa.chunked_array([marks]))
    return table
