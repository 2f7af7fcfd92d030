"""Made-up snapshots."""

import numpy as np
from hypothesis import strategies as st

from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot


def random_snapshot(seed=0, *, models=6, sizes=(30, 24, 18, 12), levels=2, copies=0, **rules):
    """Scores take `levels` values; `copies` items share the prompt key of another."""
    random = np.random.default_rng(seed)
    tasks = [f"task{task}" for task, size in enumerate(sizes) for _ in range(size)]
    items = [f"item{item}" for item in range(len(tasks))]
    keys = list(items)
    starts = np.cumsum([0, *sizes[:-1]])
    spare = np.setdiff1d(np.arange(len(items)), [*starts, *(starts + 1)])  # Keeps it splittable.
    for _ in range(copies if len(spare) else 0):
        copy, original = random.choice(spare, 2)
        keys[copy] = keys[original]
    skill = np.linspace(0.65, 0.45, models)[:, None]
    return Snapshot.build(
        "generated",
        models=[f"model{model}" for model in range(models)],
        items=items,
        tasks=tasks,
        categories=[f"category{int(task[4:]) // 2}" for task in tasks],
        keys=keys,
        scores=random.binomial(levels - 1, skill, (models, len(items))) / (levels - 1),
        rules=Rules(**rules),
    )


def rebuilt(snapshot, **changes):
    names = ("models", "items", "tasks", "categories", "keys", "scores", "rules")
    parts = {name: getattr(snapshot, name) for name in names}
    return Snapshot.build(snapshot.name, **parts | changes)


@st.composite
def snapshots(draw, rankings=("score", "win_rate")):
    """Small enough for many ties, with fractional scores, duplicates, chance and rounding."""
    return random_snapshot(
        draw(st.integers(0, 10_000)),
        models=draw(st.integers(2, 7)),
        sizes=draw(st.lists(st.integers(2, 16), min_size=1, max_size=5)),
        levels=draw(st.sampled_from([2, 4, 9, 11])),
        copies=draw(st.sampled_from([0, 0, 3, 12])),
        weighting=draw(st.sampled_from(["items", "tasks", "categories"])),
        feedback=draw(st.sampled_from(["task", "category", "aggregate"])),
        ranking=draw(st.sampled_from(rankings)),
        precision=draw(st.sampled_from([None, 0, 1, 2])),
        heldout_share=draw(st.sampled_from([2 / 3, 0.5])),
        chance=draw(st.sampled_from([{}, {"task0": 0.5}, {"task0": 0.25}])),
    )
