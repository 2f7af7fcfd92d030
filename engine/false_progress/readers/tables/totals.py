"""Rows and columns that only sum up the others."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from false_progress.core.arithmetic import Bools, Floats
from false_progress.plumbing import limits
from false_progress.readers.names import listed, quoted
from false_progress.readers.options import Scale
from false_progress.readers.raw import Part
from false_progress.readers.tables.headings import MARK, TOTAL, plain
from false_progress.readers.tables.roles import Roles


def real_models_and_items(roles: Roles, part: Part, known: frozenset[str]) -> tuple[Bools, Bools]:
    """Which models and items are not totals. The scores decide; a name only lowers the bar."""
    journal, options, ids = roles.journal, roles.options, part.items["item"]
    models, items = np.ones(len(part.models), bool), np.ones(len(ids), bool)
    if len(models) * len(items) > limits.MAX_CELLS:  # Refused later, or prompts vary by model.
        return models, items
    grid = np.full((len(models), len(items)), np.nan)
    grid[part.model_of, part.item_of] = part.values
    is_known = np.array([id in known for id in ids.tolist()], bool)  # `isin` is far slower.
    if not (options.item_list or is_known.all()):
        named = ids.str.fullmatch(TOTAL).to_numpy(bool)
        found, unlike = _find(grid.T, named, options.scale, 4 if len(models) > 1 else 12)
        unlike |= named & ~found & (part.items["task"] == "").to_numpy() & ("task" in roles.of)
        items = ~(found | unlike)
        if plain(roles.table.names[0]) == "rowlabels" and roles.layout == "wide":
            items[items] = ~_group_heads(grid.T[items])
        items |= is_known
        lines = "columns" if roles.layout == "turned" else "rows"
        journal.count(f"{lines} of totals skipped", int((~items).sum()))
        if left_out := list(ids[~items & (unlike | (found & ~named))].str[:30]):
            journal.warn(f"Left out as totals, by their scores: {listed(left_out)}.")
        if kept := list(ids[named & items]):
            journal.note(f"Named like totals, but scored like items and kept: {listed(kept)}.")
    if not options.models and items.any():
        grid = grid[:, items]
        marked = [name for column, name in roles.scores.items() if column.heading[:1] == MARK]
        named = np.array([bool(TOTAL.fullmatch(m)) and m not in marked for m in part.models])
        models = ~np.logical_or(*_find(grid, named, options.scale, fewest=2))
        models |= np.isin(part.models, marked)
        journal.count("totals over the models, left out", int((~models).sum()))
        if left_out := list(compress(part.models, ~models)):
            journal.warn(f"Left out as totals over the models: {listed(left_out)}.")
        real = list(compress(part.models, models))
        totals = list(compress(part.models, named & models))
        oracles = [real[at] for at in _extremes(grid[models]) if real[at] not in marked]
        for odd, why in (
            (totals, "it is named like a total, though it is not the others' mean or sum"),
            (oracles, "on every item it has the best or the worst of the others' scores"),
        ):
            tries = [{"models": [name for name in real if name not in odd]}, {"models": real}]
            for name in odd:
                journal.doubt(f"was read as a model, but {why}.", about=quoted(name), tries=tries)
    return models, items


def _extremes(lines: Floats) -> list[int]:
    """Those that are the maximum or the minimum of three or more others, and unlike each."""
    found = []
    for extreme in (lines.max(axis=0), lines.min(axis=0)) if len(lines) > 3 else ():
        reached = lines == extreme
        same = np.flatnonzero(reached.all(axis=1))
        if len(same) == 1 and np.ptp(extreme):
            others = np.delete(reached, same, axis=0)
            if others.any(axis=0).all() and (~others).sum(1).min() >= 5:
                found.append(int(same[0]))
    return found


def _find(lines: Floats, named: Bools, scale: Scale, fewest: int) -> tuple[Bools, Bools]:
    """Which lines are the mean or the sum of the others, and which are merely unlike any of them.

    `named` marks the lines that are called totals. One that is not must equal a total so closely,
    and with values so unlike those of at least `fewest` other lines, that chance cannot be why.
    """
    size, width = lines.shape
    found, unlike = np.zeros(size, bool), np.zeros(size, bool)
    known = np.isfinite(lines)
    values = np.where(known, lines, 0)
    sums, counts = values.sum(axis=0), known.sum(axis=0)

    def novelties(line: int, apart: Bools) -> int:
        """How many of a line's values no other line has in the same place."""
        return int((known[line] & ~(lines == lines[line])[~apart].any(axis=0)).sum())

    def is_total(line: int, apart: Bools) -> bool:
        total = sums - values[apart].sum(axis=0)
        mean = total / np.maximum(counts - known[apart].sum(axis=0), 1)
        at_edge = line == 0 or line >= size - 3
        digits = 1 if named[line] else 2 if width >= 8 or (at_edge and width > 1) else 6
        own, share = values[line][known[line]], 0.6 if named[line] else 1
        is_mean, is_percent, is_sum = (
            len(own) and _equal(stated, figure[known[line]], digits).mean() >= share
            for stated, figure in ((own, mean), (own / 100, mean), (own, total))
        )
        if not (is_mean or is_percent or is_sum) or (~apart).sum() < (2 if named[line] else fewest):
            return False
        if named[line]:  # Small sums are common by chance, and `sum` is a likely id.
            return bool(is_mean and own.any()) or novelties(line, apart) > 0
        return (at_edge or width > 1) and novelties(line, apart) >= min(width, 2)

    for line in np.flatnonzero(named)[:50] if not named.all() else ():
        usual, own = np.unique(lines[~named][:1000, :1000]), lines[line][known[line]]
        is_new = len(usual) <= 12 and not np.isin(own, usual).all()
        unlike[line] = is_new or not len(own) or scale.excludes(own).any()
    with np.errstate(invalid="ignore", divide="ignore"):
        top, rest = values[:, :8], (sums - values[unlike].sum(axis=0))[:8]
        near = np.minimum(abs(top - rest / (counts[:8] - unlike.sum())), abs(top - rest / 2))
    closest = np.argsort(np.where(known[:, :8], near, 0).max(axis=1))[:3]
    groups: list[Sequence[int]] = [range(max(size - last, 0), size) for last in (3, 2, 1)]
    for group in [*groups, *([line] for line in (*np.flatnonzero(named)[:50], 0, *closest))]:
        apart = found | unlike
        apart[list(group)] = True
        found[list(group)] |= all(is_total(line, apart) for line in group)
    return found, unlike & ~found


def _group_heads(lines: Floats) -> Bools:
    """The subtotals of a compact pivot table, where each stands above the rows that it sums up."""
    heads, line = np.zeros(len(lines), bool), 0
    while line < len(lines):
        below = lines[line + 1 : line + 20_000]
        sums = np.nancumsum(below, axis=0)
        means = sums / np.maximum(np.cumsum(~np.isnan(below), axis=0), 1)
        own = np.nan_to_num(lines[line])
        ends = np.flatnonzero(_equal(own, means, 2).all(axis=1) | _equal(own, sums, 2).all(axis=1))
        if not len(ends):
            return np.zeros(len(lines), bool)
        heads[line], line = True, line + ends[-1] + 2
    return heads


def _equal(stated: Floats, figures: Floats, fewest_digits: int) -> Bools:
    """Whether figures round to the stated values, at as many digits as those have."""
    with np.errstate(over="ignore", invalid="ignore"):
        exact = (d for d in range(fewest_digits, 6) if (abs(stated.round(d) - stated) < 1e-9).all())
        return np.asarray(abs(stated - figures) <= 0.5001 * 10.0 ** -next(exact, 6))
