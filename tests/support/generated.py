"""Made-up scores, as a user's table or as the engine's snapshot."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot


def random_scores(seed=0, *, models=6, sizes=(30, 24, 18, 12), levels=2, copies=0):
    """A wide table. Scores take `levels` values; `copies` items share the prompt of another."""
    random = np.random.default_rng(seed)
    tasks = [task for task, size in enumerate(sizes) for _ in range(size)]
    items = [f"item{item}" for item in range(len(tasks))]
    prompts = list(items)
    starts = np.cumsum([0, *sizes[:-1]])
    spare = np.setdiff1d(np.arange(len(items)), [*starts, *(starts + 1)])  # Keeps it splittable.
    for _ in range(copies if len(spare) else 0):
        copy, original = random.choice(spare, 2)
        prompts[copy] = prompts[original]
    skill = np.linspace(0.65, 0.45, models)[:, None]
    scores = random.binomial(levels - 1, skill, (models, len(items))) / (levels - 1)
    labels = {
        "item": items,
        "category": [f"category{task // 2}" for task in tasks],
        "task": [f"task{task}" for task in tasks],
        **({"prompt": prompts} if copies else {}),
    }
    return pd.DataFrame(labels | {f"model{model}": row for model, row in enumerate(scores)})


def random_snapshot(seed=0, *, models=6, sizes=(30, 24, 18, 12), levels=2, copies=0, **rules):
    table = random_scores(seed, models=models, sizes=sizes, levels=levels, copies=copies)
    scores = table.filter(like="model")
    return Snapshot.build(
        "generated",
        models=scores.columns,
        items=table["item"],
        tasks=table["task"],
        categories=table["category"],
        keys=table.get("prompt"),
        scores=scores.T,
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
