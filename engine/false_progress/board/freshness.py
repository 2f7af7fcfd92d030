"""Whether fresh items are old ones again, as far as ids, prompts and scores can tell.

An item's *pattern* is its column of the existing models' scores. Few models leave few patterns,
which fresh items share with old ones by chance, so each test of scores is set against that.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc, chdtr

from false_progress.board.state import Items
from false_progress.core.arithmetic import Floats, Ints, comparable
from false_progress.core.rules import Rules
from false_progress.errors import InputError

PREFIX = "guarded/"
"""Of a guarded id that was taken when its item joined the open ones."""
_UNLIKELY = 1e-5


def require_one_scale(rules: Rules, old: Floats, new: Floats) -> None:
    """One range serves both sets, so percentages in one would shrink fractions in the other."""
    low, high = rules.score_range or (0, 1)
    stated = [low + (high - low) * (1 - s if rules.lower_is_better else s) for s in (old, new)]
    if min(own.max() for own in stated) < 1 + 1e-9 and max(own.mean() for own in stated) > 2:
        raise InputError("One set has no score above 1, unlike the other. Put both on one scale.")


def repeats_items(old: Items, new: Items, scores: Floats, parts: Sequence[Ints] = ()) -> bool:
    """`scores` has the old items and then the new. Each of the `parts` was once a whole set."""
    prompts = {key for key, id in zip(old.keys, old.ids, strict=True) if not key.endswith(id)}
    if len(prompts.intersection(new.keys)) > len(new) / 10:
        return True
    columns = np.array([column.tobytes() for column in comparable(scores).T], dtype=object)
    before, after = np.split(pd.factorize(columns)[0], [len(old)])
    new_labels = list(zip(new.tasks, new.ids, strict=True))
    for members in (np.arange(len(old)), *parts):
        ids = [old.ids[at].rpartition(PREFIX)[2] for at in members]
        labels = [(old.tasks[at], id) for at, id in zip(members, ids, strict=True)]
        if (
            _same_mixture(before[members], after)
            or _agree(before[members], after, labels, new_labels)
            or _agree(before[members], after, ids, new.ids)
            or _agree(before[members], after, range(len(ids)), range(len(new)))
        ):
            return True
    return _repeats_rare_patterns(before, after)


def _agree(before: Ints, after: Ints, ours: Sequence[object], theirs: Sequence[object]) -> bool:
    """Whether nearly all the items that go by one name have one pattern."""
    pattern_of = dict(zip(ours, before, strict=True))
    shared = [at for at, name in enumerate(theirs) if name in pattern_of]
    if not shared:
        return False
    old, new = np.array([pattern_of[theirs[at]] for at in shared]), after[shared]
    chance = np.bincount(old, minlength=new.max() + 1)[new].mean() / len(shared)
    same = int((old == new).sum())
    is_most = same / len(shared) > chance + 0.8 * (1 - chance)
    return bool(is_most and bdtrc(same - 1, len(shared), chance) < _UNLIKELY)


def _same_mixture(before: Ints, after: Ints) -> bool:
    """Whether the counts of each pattern are closer than two samples' would be, in any order."""
    size = max(before.max(), after.max()) + 1
    old, new = np.bincount(before, minlength=size), np.bincount(after, minlength=size)
    seen = old + new > 0
    distance = np.sum((np.abs(old - new)[seen] + 0.5) ** 2 / (old + new)[seen])
    return bool(seen.sum() > 1 and chdtr(seen.sum() - 1, distance) < _UNLIKELY)


def _repeats_rare_patterns(before: Ints, after: Ints) -> bool:
    """Whether far more patterns that just one old item has recur than Good and Turing expect."""
    counts = np.bincount(before, minlength=after.max() + 1)
    chance = min(3 * (2 * (counts == 2).sum() + 1) / len(before), 1)  # Thrice, for a harder set.
    recurring = int((counts[np.unique(after)] == 1).sum())
    return bool(
        recurring > len(after) / 10 and bdtrc(recurring - 1, len(after), chance) < _UNLIKELY
    )
