"""LiveBench: `ground_truth_judgment.jsonl` files, or the Parquet file that they come from."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from false_progress.errors import InputError
from false_progress.plumbing.text import counted
from false_progress.readers.harnesses.summaries import ROUNDED_PERCENT, ReportedScore, compare
from false_progress.readers.journal import Journal
from false_progress.readers.names import absolute, listed, lookalikes
from false_progress.readers.options import Scale
from false_progress.readers.raw import ITEM_FIELDS, Part, RawScores
from false_progress.readers.sources import suffix
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.reader import load
from false_progress.readers.tables.table import Table

_LABELS = {"model": "model", "task": "task", "item": "question_id", "category": "category"}
_FIELDS = (*_LABELS.values(), "score", "tstamp")
_SUMMARIES = ("all_tasks.csv", "all_groups.csv")
_FAILED = -1


def recognises(path: Path, head: str) -> bool:
    if path.name.startswith("ground_truth_judgment") or path.name in _SUMMARIES:
        return True
    if suffix(path) == ".parquet":
        with suppress(Exception), path.open("rb") as file:  # The table reader reports damage.
            return set(_FIELDS) <= set(pq.read_schema(file).names)
    first_line = head.partition("\n")[0]
    return all(f'"{name}"' in first_line for name in _FIELDS)


def read(files: list[Path], journal: Journal) -> RawScores:
    judgments = [path for path in files if path.name not in _SUMMARIES]
    if not judgments:
        raise InputError(f"{files[0]} is only a summary. Add ground_truth_judgment.jsonl.")
    tables, strays = zip(*(_rows(path, journal) for path in judgments), strict=True)
    rows, stray = pd.concat(tables, ignore_index=True), next(filter(None, strays), "")
    for names in lookalikes(rows["model"].unique()):
        journal.warn("differ only by case, and are one model to LiveBench.", about=listed(names))
        rows.loc[rows["model"].isin(names), "model"] = names[0].lower()
    rows = _latest(rows, journal)
    model_of, models = pd.factorize(rows["model"])
    items, scores = rows.assign(key="")[ITEM_FIELDS], rows["score"].to_numpy()
    part = Part(list(models), items, model_of, np.arange(len(rows)), scores, stray)
    journal.choose("metric", "score (the only one)")
    summaries = [load(path, journal) for path in files if path.name in _SUMMARIES]
    compare((figure for summary in summaries for figure in _reported(summary, rows)), journal)
    return RawScores([part], "categories", unscored="drop-models", absent="drop-models")


def _rows(path: Path, journal: Journal) -> tuple[pd.DataFrame, str]:
    table = load(path, journal)
    at = {name: position for position, name in enumerate(table.names)}
    if lacking := sorted({"model", "task", "question_id", "score"} - at.keys()):
        raise InputError(f"{path}: these LiveBench judgments have no {listed(lacking)}.")
    for field in ("model", "task", "item"):
        table.require(at[_LABELS[field]], field)
    names = {**_LABELS, "turn": "turn", "status": "eval_status"}
    rows = table.frame({field: at[name] for field, name in names.items() if name in at})
    rows = rows.reindex(columns=list(names), fill_value="").replace({"turn": {"": "1"}})
    if "category" not in at and absolute(path).parent.name == "model_judgment":
        rows["category"] = absolute(path).parent.parent.parent.name
    column = Column(table, at["score"], journal.options.scale)
    scores = column.numbers()
    journal.count("failed judgments (score -1)", int((scores == _FAILED).sum()))
    scores = np.where(scores == _FAILED, np.nan, scores)
    errors = rows.pop("status").isin(["api_error", "token_exhaustion", "eval_error"])
    journal.count("errors that LiveBench scored as zero", int((errors & (scores == 0)).sum()))
    stamps = Column(table, at["tstamp"], Scale()).numbers() if "tstamp" in at else np.nan
    return rows.assign(score=scores, tstamp=stamps), column.stray(scores)


def _latest(rows: pd.DataFrame, journal: Journal) -> pd.DataFrame:
    """Of several judgments of one answer, keep the latest that did not fail."""
    answer = ["model", "task", "item", "turn"]
    rows = rows.assign(judged=rows["score"].notna())
    rows = rows.sort_values(["judged", "tstamp"], kind="stable", na_position="first")
    rejudged = rows[rows.duplicated(answer, keep=False)]
    conflicts = int((rejudged.groupby(answer)["score"].nunique() > 1).sum())
    latest = rows.drop_duplicates(answer, keep="last").reset_index(drop=True)
    journal.count("earlier judgments replaced by a later one", len(rows) - len(latest))
    journal.count("answers with conflicting judgments", conflicts)
    if conflicts:
        text = "The later one counts here, where LiveBench's own summary would average them."
        journal.warn(f"Judgments conflict on {counted(conflicts, 'answer')}. {text}")
    return latest


def _reported(summary: Table, rows: pd.DataFrame) -> Iterator[ReportedScore]:
    """Compare with a summary: a row for each model, and a column for each task or category."""
    level = "category" if Path(summary.source).name == "all_groups.csv" else "task"
    by_task = rows.groupby(["model", "category", "task"], as_index=False)[["score"]].mean()
    computed = by_task.pivot_table("score", "model", level)
    if level == "category":
        computed["average"] = computed.mean(axis=1)
    codes, names = summary.labels(summary.names.index("model") if "model" in summary.names else 0)
    for name in sorted(set(summary.names) & set(computed)):
        figures = Column(summary, summary.names.index(name), Scale(0, 100)).numbers() / 100
        stated = {names[code].lower(): figure for code, figure in zip(codes, figures, strict=True)}
        task = name if level == "task" else None if name == "average" else f"category {name}"
        for model, value in computed[name].dropna().items():
            figure = stated.get(str(model).lower(), np.nan)
            yield ReportedScore(summary.source, str(model), task, figure, value, ROUNDED_PERCENT)
