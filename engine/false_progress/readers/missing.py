"""Make the matrix complete, by the user's choice or the harness's convention, never silently."""

import numpy as np

from false_progress.arithmetic import Bools
from false_progress.errors import InputError
from false_progress.readers.found import Found
from false_progress.readers.journal import Journal
from false_progress.readers.matrix import Matrix
from false_progress.readers.names import counted, listed, quoted
from false_progress.readers.options import Missing

MEANINGS: dict[Missing, str] = {
    "drop-items": "items that any model lacks are dropped",
    "drop-models": "models that lack any item are dropped",
    "zero": "a missing score counts as zero",
}


def complete(matrix: Matrix, found: Found, chosen: Missing | None, journal: Journal) -> Matrix:
    """Fill or drop until every model has a score on every item."""
    gaps = np.isnan(matrix.scores)
    unscored, absent = gaps & matrix.attempted, gaps & ~matrix.attempted
    if gaps.all():
        raise InputError("There is not one score in it.")
    models, items = np.ones(gaps.shape[0], bool), np.ones(gaps.shape[1], bool)
    if (chosen or found.unscored) == "zero" and "missing scores counted as zero" in journal.counts:
        _say("zero", chosen, journal)
    for cells, policy in ((absent, chosen or found.absent), (unscored, chosen or found.unscored)):
        if not cells.any():
            continue
        if policy is None:
            raise InputError(_question(matrix, gaps, cells))
        _say(policy, chosen, journal)
        if policy == "zero":
            matrix.scores[cells] = 0
            journal.count("missing scores counted as zero", int(cells.sum()))
            continue
        # A model or an item without any score would otherwise take all the rest with it.
        models &= ~gaps.all(axis=1)
        items &= ~gaps.all(axis=0)
        if policy == "drop-models":
            models &= ~cells[:, items].any(axis=1)
        else:
            items &= ~cells[models].any(axis=0)
    if not items.any() or models.sum() < min(2, len(models)):
        left = counted(int(models.sum()), "model") if items.any() else "no item"
        raise InputError(
            f"Once {journal.choices['missing scores']}, {left} is left. "
            + _question(matrix, gaps, gaps)
        )
    if (chosen or found.absent) != "zero":
        journal.count("scores absent from the files", int(absent.sum()))
    _report_drops(matrix, models, items, journal)
    return matrix.keep(models, items)


def _say(policy: Missing, chosen: Missing | None, journal: Journal) -> None:
    why = f"--missing {chosen}" if chosen else "the harness's convention, see --missing"
    journal.choose("missing scores", f"{MEANINGS[policy]} ({why})")


def _report_drops(matrix: Matrix, models: Bools, items: Bools, journal: Journal) -> None:
    journal.count("models dropped for missing scores", int((~models).sum()))
    journal.count("items dropped for missing scores", int((~items).sum()))
    present = ~np.isnan(matrix.scores)
    journal.count("scores dropped with them", int(present.sum() - models.sum() * items.sum()))
    if not models.all():
        dropped = [model for model, kept in zip(matrix.models, models, strict=True) if not kept]
        journal.warn(f"Models dropped for missing scores: {listed(dropped)}.")
    if lost := sorted(
        set(matrix.items["task"].unique()) - set(matrix.items["task"][items].unique())
    ):
        journal.warn(f"Tasks dropped whole for missing scores: {listed(lost)}.")


def _question(matrix: Matrix, gaps: Bools, cells: Bools) -> str:
    """The message that asks for `--missing`, with the item that most models lack as example."""
    column = int(cells.sum(axis=0).argmax())
    model, item = matrix.models[int(cells[:, column].argmax())], matrix.items.iloc[column]
    items_left = int((~gaps[~gaps.all(axis=1)].any(axis=0)).sum())
    models_left = int((~gaps[:, ~gaps.all(axis=0)].any(axis=1)).sum())
    text = (
        f"Missing scores: {gaps.sum():,} of {gaps.size:,}, such as that of {quoted(model)} on item "
        f"{quoted(item['item'])} of task {quoted(item['task'])}. Choose --missing drop-items "
        f"(keeps {items_left:,} of {counted(gaps.shape[1], 'item')}), --missing drop-models "
        f"(keeps {models_left:,} of {counted(gaps.shape[0], 'model')}) or --missing zero."
    )
    if not items_left:
        text += " No item is common to all models: check that their items and ids are the same."
    return text
