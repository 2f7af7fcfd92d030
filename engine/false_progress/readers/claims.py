"""Compare the figures computed from items with a harness's own summary."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from false_progress.leaderboard.scoring import Layout, Rules, Scorer, Weighting
from false_progress.readers.found import Claim, Scale
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import Matrix
from false_progress.readers.names import counted, quoted

MOST_WARNINGS = 12


def mean(values: Iterable[float]) -> float:
    """The mean of the values that are not NaN; NaN if there are none."""
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


def agrees(claim: Claim) -> bool:
    return abs(claim.computed - claim.reported) <= claim.tolerance


def check_claims(claims: list[Claim], scale: Scale, journal: Journal) -> None:
    """Warn of each figure that the harness's own items do not give, the worst first."""
    wrong = [claim for claim in claims if not agrees(claim) or claim.remark]
    wrong.sort(key=lambda claim: -abs(claim.computed - claim.reported))
    for claim in wrong[:MOST_WARNINGS]:
        computed, reported = _figures(claim.computed, claim.reported, scale)
        journal.warn(
            f"{_subject(claim)}: the items give {computed}, {'and' if agrees(claim) else 'but'} "
            f"the harness's summary says {reported} ({claim.source}).{claim.remark}"
        )
    if len(wrong) > MOST_WARNINGS:
        journal.warn(f"{len(wrong) - MOST_WARNINGS:,} more figures differ from their summaries.")
    journal.choose(
        "harness's summary",
        f"the items reproduce {len(claims) - len(wrong):,} of its {counted(len(claims), 'figure')}"
        if claims
        else "none found to compare with",
    )


def check_final(
    claims: list[Claim], matrix: Matrix, weighting: Weighting, scale: Scale, journal: Journal
) -> None:
    """Warn where dropping or filling has moved a score away from a summary that was right."""
    runs = Counter((claim.model, claim.task) for claim in claims)
    order = np.argsort(matrix.items["task"].to_numpy(), kind="stable")
    items = matrix.items.iloc[order]
    layout = Layout(list(items["task"]), list(items["category"]), Rules(weighting=weighting))
    scorer = Scorer(layout, layout.task_of_item)
    by_task = scorer.task_scores(scorer.task_sums(matrix.scores[:, order]))
    fractions = np.column_stack([by_task, scorer.overall(by_task)])
    if scale.lower_is_better:
        fractions = 1 - fractions
    final = scale.low + fractions * (scale.high - scale.low)
    row = {model: row for row, model in enumerate(matrix.models)}
    column = {task: column for column, task in enumerate([*layout.tasks, None])}
    moved = [
        (abs(now - claim.reported), now, claim)
        for claim in claims
        if agrees(claim) and runs[claim.model, claim.task] == 1
        if claim.model in row and claim.task in column
        if abs((now := final[row[claim.model], column[claim.task]]) - claim.reported)
        > claim.tolerance
    ]
    if moved:
        _, now, claim = max(moved, key=lambda entry: entry[0])
        here, reported = _figures(now, claim.reported, scale)
        journal.warn(
            f"Dropping, filling or averaging scores moved {counted(len(moved), 'figure')} away "
            f"from the harness's summary. The furthest is {_subject(claim)}: {here} here, "
            f"{reported} there."
        )


def _subject(claim: Claim) -> str:
    return quoted(claim.model) + ("" if claim.task is None else f" on {quoted(claim.task)}")


def _figures(first: float, second: float, scale: Scale) -> tuple[str, str]:
    """Two scores with enough decimals to differ: in percent, unless they have their own range."""
    factor, unit = (100, "%") if (scale.low, scale.high) == (0, 1) else (1, "")
    digits = 2 if abs(first - second) * factor > 0.01 else 5
    return (
        f"{round(first * factor, digits):.10g}{unit}",
        f"{round(second * factor, digits):.10g}{unit}",
    )
