"""Make a table regular: every row labelled, one metric and split, and each score in one cell."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from false_progress.core.arithmetic import Bools, Floats
from false_progress.errors import ChoiceError
from false_progress.readers.journal import Journal
from false_progress.readers.names import quoted
from false_progress.readers.options import ReadOptions, Scale, each
from false_progress.readers.tables import headings
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.headings import ANSWER, MARK, PREDICTION, words
from false_progress.readers.tables.table import Table

_LABELS = ("model", "category", "task", "item", "metric", "filter", "repeat")
_SUCCESSES = re.compile(
    r"(?i)(.*?)[ _./-]?(successes|passes|(?:n|num)[ _]?(?:correct|passed)|(correct|passed))"
)
_TRIALS = re.compile(r"(?i)(.*?)[ _./-]?((n|num)[ _]?)?(trials|attempts|samples|runs|total|\bn)")


def regular(
    table: Table, of: dict[str, int], free: list[int], journal: Journal
) -> tuple[Table, set[int]]:
    """The table, and the free columns that are used up. Predictions in `of` become its score."""
    table = _select_rows(_fill_labels(table, of, journal), of, journal)
    if "answer" in of or "prediction" in of:
        table = _mark(table, _predictions(table, of, free), of["answer"], journal)
    elif not (journal.options.score_range or journal.options.maximum_column):
        return _divide_by_trials(table, journal)
    return table, set(of.values())


def _fill_labels(table: Table, of: dict[str, int], journal: Journal) -> Table:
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


def _select_rows(table: Table, of: dict[str, int], journal: Journal) -> Table:
    """Keep one metric and one filter, where a column holds several."""
    if journal.options.filter and "filter" not in of:
        raise table.lacks("filter")
    for role in (role for role in ("metric", "filter") if role in of):
        (codes, names), heading = table.labels(of[role]), table.names[of[role]]
        try:
            chosen = journal.pick(role, names, f"{table.source}: column {quoted(heading)}")
        except ChoiceError as error:  # All the splits together may be the benchmark.
            others = [of[label] for label in _LABELS if label in of and label != role]
            restarts = table.combined(others).max() < table.combined([*others, of[role]]).max()
            if role == "filter" and not (restarts and "task" in of):
                error.tries.append(
                    {"task_column": heading} if restarts else {"ignore_columns": [heading]}
                )
            raise
        if role == "metric":
            headings.check_direction(chosen, table.source, journal.options)
        table = table.keep(codes == names.index(chosen))
        journal.count(f"rows of another {role}, left out", len(codes) - len(table))
    return table


def _pairs(table: Table) -> Iterator[tuple[re.Match[str], Column, Column]]:
    """Each column that may count successes, with the one that counts its trials."""
    matches = enumerate(map(_TRIALS.fullmatch, table.names))
    trials_of = {match[1]: column for column, match in matches if match}
    for column, match in enumerate(map(_SUCCESSES.fullmatch, table.names)):
        if match and not match[0].startswith(MARK) and match[1] in trials_of:
            successes, trials = (Column(table, at, Scale()) for at in (column, trials_of[match[1]]))
            if successes.content.share == trials.content.share == 1:
                yield match, successes, trials


def ratios(table: Table) -> set[str]:
    """The pairs that are counts, as `correct/total`. If never above 1, `correct` is a score."""
    return {
        f"{successes.name}/{trials.name}"
        for match, successes, trials in _pairs(table)
        if not match[3] or np.nanmax(successes.numbers()) > 1
    }


def _divide_by_trials(table: Table, journal: Journal) -> tuple[Table, set[int]]:
    """Make each count of successes a share of its trials, whose columns are returned too."""
    used, names, own = set(), list(table.names), ratios(table)
    for match, successes, trials in _pairs(table):
        ratio = f"{successes.name}/{trials.name}"
        if ratio in own or (ratio in journal.usual and not (successes.numbers() % 1 > 0).any()):
            with np.errstate(all="ignore"):
                shares = pa.chunked_array([successes.numbers() / trials.numbers()])
            names[successes.at] = match[1] or successes.name
            table = replace(table.with_column(successes.at, shares), names=names)
            journal.choose("scores", "successes as a share of their trials")
            journal.scored_by.add(ratio)
            used.add(trials.at)
        elif _is_open(successes, trials, journal.options):
            text = (
                f"{quoted(successes.name)} may be a score, or a count out of {quoted(trials.name)}."
            )
            tries = each("maximum_column", [trials.name]) + each("ignore_columns", [(trials.name,)])
            journal.doubt(text, tries=tries)
    return table, used


def _is_open(successes: Column, trials: Column, options: ReadOptions) -> bool:
    """Whether scores of 0 and 1 stand beside a larger `total`, of which no option speaks."""
    is_told = options.score_column or trials.name in (options.ignore_columns or ())
    is_larger = words(trials.name) == "total" and float(np.nanmax(trials.numbers())) > 1
    return is_larger and successes.content.grain == "binary" and not is_told


def _predictions(table: Table, of: dict[str, int], free: list[int]) -> list[int]:
    """The one column of predictions, which becomes the scores; or one for each model."""
    names = table.names
    guesses = [at for at in free if PREDICTION.search(words(names[at]))]
    if "answer" not in of:
        tries = each("answer_column", (names[at] for at in free if ANSWER.search(words(names[at]))))
        raise ChoiceError(f"{table.source}: predictions need a column of answers.", tries=tries)
    if "prediction" in of or len(guesses) == 1:
        of["score"] = of.pop("prediction") if "prediction" in of else guesses[0]
        return [of["score"]]
    if "model" in of or not ("item" in of or "prompt" in of):
        tries = each("prediction_column", (names[at] for at in guesses))
        raise ChoiceError(f"{table.source}: no column is clearly the prediction.", tries=tries)
    return guesses or [at for at in free if not headings.is_reserved(names[at])]


def _mark(table: Table, predictions: list[int], answers: int, journal: Journal) -> Table:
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
        marks = np.where(right < 0, np.nan, meaning(column) == right)
        if not marks.any():
            journal.warn("never equals the answer.", about=f"Column {quoted(table.names[column])}")
        table = table.with_column(column, pa.chunked_array([marks]))
    return table
