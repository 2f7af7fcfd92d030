"""The endpoint rules, for one trial's models × released scores."""

import numpy as np

from false_progress.verify.plain import Array, tenths

RULES = ("top5", "frontier", "non_leading", "ranked5")


def by_rank(merits: Array) -> list[int]:
    values = tenths(merits).tolist()
    return sorted(range(len(values)), key=lambda model: (-values[model], model))


def frontier(profiles: Array, models: list[int]) -> list[int]:
    scores = tenths(profiles[models])
    no_worse = (scores[:, None, :] >= scores[None, :, :]).all(axis=-1)
    dominated = np.asarray((no_worse & ~no_worse.T).any(axis=0))
    return [model for model, lost in zip(models, dominated, strict=True) if not lost]


def pool(rule: str, profiles: Array, merits: Array) -> list[int]:
    models = by_rank(merits)
    if rule == "ranked5":
        return models[:5]
    if rule == "non_leading":
        values = tenths(merits)
        models = [model for model in models if values[model] < values.max()]
    return frontier(profiles, models)[: 5 if rule == "top5" else None]


def choose(rule: str, profiles: Array, merits: Array) -> tuple[float, float]:
    """The positions of A and B; both NaN if the trial is ineligible."""
    models = np.array(sorted(pool(rule, profiles, merits)))
    if len(models) < 2:
        return np.nan, np.nan
    firsts, seconds = models[np.array(np.triu_indices(len(models), 1))]
    widest = tenths(np.abs(profiles[firsts] - profiles[seconds]).mean(axis=1)).argmax()
    a, b = sorted((firsts[widest], seconds[widest]), key=lambda m: int(tenths(profiles[m].mean())))
    return float(a), float(b)
