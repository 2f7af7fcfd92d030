"""The same entries on a second set of items: the gain that carried over, and who stands out."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from false_progress.audits.luck import Carried, best_of, padded
from false_progress.audits.ranks import by_prompt
from false_progress.audits.records import Z
from false_progress.board.freshness import repeats_items, require_one_scale
from false_progress.board.matching import inherit, source_of
from false_progress.board.records import Source
from false_progress.board.state import Items
from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.readers import Reading, ReadOptions
from false_progress.readers.formats import Scores, format_of, paths_in, read_scores
from false_progress.readers.names import listed, quoted

_FEWEST_FOR_A_LINE, _FEWEST_FOR_A_SLOPE = 3, 5
_KEPT = ("models", "missing", "score_range", "lower_is_better", "higher_is_better")


def read_fresh(scores: Scores, first: Reading, options: ReadOptions) -> Reading:
    """With those of the first set's options that suit them, and counted as that set is."""
    board = first.snapshot
    if first.format != "snapshot":  # A public one needed no options, so all are for these scores.
        encoding = options.encoding if paths_in(scores) else None
        given = ReadOptions(encoding=encoding, **{name: getattr(options, name) for name in _KEPT})
        source = Source(format_of(scores), source_of(first, options).options)
        options = inherit(scores, given, source, board.rules, board.models)
    options = replace(options, weighting=board.rules.weighting)
    read = partial(read_scores, scores, purpose="board", is_second=first.format != "snapshot")
    try:
        reading = read(options)
    except InputError:
        if not options.models:
            raise
        # Only some of the models that were named need be finalists.
        reading = read(replace(options, models=None))
    fresh, tasks = reading.snapshot, set(reading.snapshot.tasks)
    _require_other_items(board, fresh)
    require_one_scale(board.rules, board.scores, fresh.scores)
    chance = {task: level for task, level in board.rules.chance.items() if task in tasks}
    rules = replace(fresh.rules, chance={**chance, **fresh.rules.chance})
    return replace(reading, snapshot=replace(fresh, rules=rules))


def _require_other_items(board: Snapshot, fresh: Snapshot) -> None:
    """On items that chose the winner, its luck would carry over and pass for a real gain."""
    shared = sorted(set(board.models) & set(fresh.models))
    if len(shared) < 2:
        return
    ours, theirs = (one.scores[np.searchsorted(one.models, shared)] for one in (board, fresh))
    is_same = board.items == fresh.items and (ours == theirs).all()
    if is_same or repeats_items(Items.of(board), Items.of(fresh), np.hstack([ours, theirs])):
        raise InputError(
            Option("fresh"),
            " repeats the first set's own items, by their prompts or the entries' scores on them. "
            "Give only items that played no part in the work so far.",
        )


def on_fresh(
    board: Snapshot, fresh: Snapshot, order: list[str], baseline: str | None
) -> tuple[pd.DataFrame, Carried]:
    """The winner is chosen on the board's items, so its fresh gain owes nothing to that choice."""
    has = set(fresh.models)
    models = [model for model in order if model in has]
    if len(models) < 2 or baseline not in (None, *models):
        raise InputError(
            Option("fresh"),
            f" needs the baseline, {quoted(baseline or order[0])}, and at least one other entry, "
            f"under the same names. It has {listed(fresh.models, 3)}; the first set has "
            f"{listed(order, 3)}.",
        )
    baseline, parts = baseline or models[0], by_prompt(fresh)
    rows, base = np.searchsorted(fresh.models, models), fresh.models.index(baseline)
    leads, gains = parts[rows] - parts[base], fresh.overall[rows] - fresh.overall[base]
    reach = Z * padded(leads.std(axis=1) * np.sqrt(leads.shape[1]), leads)
    ends = 100 * np.column_stack([gains, gains - reach, gains + reach]).clip(-1, 1)
    table = _compare(board, fresh, models)
    table[["fresh_gain_pp", "fresh_gain_low", "fresh_gain_high"]] = ends
    winner = best_of(board, [model for model in models if model != baseline])
    scores = pd.Series(100 * board.overall, board.models)
    shown = scores[winner] - scores[baseline]
    return table, Carried(winner, baseline, shown, *ends[models.index(winner)].tolist())


def _probits(snapshot: Snapshot, models: list[str]) -> tuple[Floats, Floats, Floats]:
    """Scores, their probits, and the error of each probit beyond the luck that all share."""
    rows = np.searchsorted(snapshot.models, models)
    scores, weights = snapshot.scores[rows], snapshot.scorer.item_weights
    edge = 0.5 / len(weights)
    probits = ndtri(snapshot.overall[rows].clip(edge, 1 - edge))
    scores -= scores.mean(axis=1, keepdims=True)
    ease = scores.mean(axis=0)
    scores -= np.outer(scores @ ease / (ease @ ease + 1e-12), ease)
    errors = np.sqrt(
        np.einsum("ij,ij,j->i", scores, scores, weights**2) / (1 - 1 / len(rows)) + edge**2
    )
    return snapshot.overall[rows], probits, errors * np.sqrt(2 * np.pi) * np.exp(probits**2 / 2)


def _compare(reused: Snapshot, fresh: Snapshot, models: list[str]) -> pd.DataFrame:
    """Each entry's distance from a line through all, in pp, with intervals that hold together.

    Entries far from the shift that most share are left out of the fit, so that a few overfitted
    ones cannot pull the line to themselves.
    """
    (before, x, x_error), (after, y, y_error) = (_probits(one, models) for one in (reused, fresh))
    critical = ndtri(1 - 0.025 / len(models))

    def errors_about(line: Floats, slope: float) -> Floats:
        """Real entries scatter about a line by more than their sampling errors."""
        errors = np.hypot(y_error, slope * x_error)
        misses = (y - line) / errors
        return errors * max(float(np.median(np.abs(misses - np.median(misses))) / ndtri(0.75)), 1)

    line, slope = x + np.median(y - x), 1.0
    reach = critical * errors_about(line, slope)
    for _ in range(2):  # The second fit takes back those that only the slope had set apart.
        near = np.abs(y - line) <= reach
        along, leverage = x - x[near].mean(), np.full(len(x), 1 / near.sum())
        if near.sum() >= _FEWEST_FOR_A_SLOPE:
            # Noise in x would flatten the slope. Here it draws the slope to 1 instead.
            noise = x_error[near] @ x_error[near]
            spread = max(along[near] @ along[near], noise)
            slope = (along[near] @ y[near] + noise) / spread
            leverage += along**2 / spread
        line = y[near].mean() + slope * along
        reach = critical * errors_about(line, slope) * np.sqrt(1 + leverage)
    low, high = (100 * (ndtr(y + side * reach) - ndtr(line)) for side in (-1, 1))
    table = pd.DataFrame(
        {
            "model": models,
            "fresh_score_pp": 100 * after,
            "drop_pp": 100 * (before - after),
            "off_line_pp": 100 * (ndtr(y) - ndtr(line)),
            "off_line_low": low,
            "off_line_high": high,
        }
    )
    if len(models) < _FEWEST_FOR_A_LINE:
        table[["off_line_pp", "off_line_low", "off_line_high"]] = np.nan
    return table
