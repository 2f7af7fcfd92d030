"""Pool the tasks that are too small to have an item on both sides of a split."""

import pandas as pd

from false_progress.leaderboard.scoring import Rules
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed

POOL = "other"
FEWEST_PROMPTS = 2  # One for each side.


def pool_small_tasks(items: pd.DataFrame, rules: Rules, journal: Journal) -> pd.DataFrame:
    """Pool within each category first, so that categories survive, and then across them."""
    sizes = items.groupby("task")["key"].nunique()
    if sizes.min() >= FEWEST_PROMPTS or len(sizes) == 1:
        return items
    pooled = items.copy()
    small = items["task"].map(sizes) < FEWEST_PROMPTS
    taken = set(sizes.index) | set(items["category"])
    in_category = items.groupby("category")["key"].transform("nunique") >= FEWEST_PROMPTS
    real_category = items.groupby("category")["task"].transform("nunique") > 1
    stays = small & in_category & real_category
    for category, group in items[stays].groupby("category"):
        name = _unused(f"{POOL} ({category})", taken)
        hosts = items["task"][~small & (items["category"] == category)]
        _pool(pooled, group.index, name, str(category), hosts)
    if (rest := small & ~stays).any():
        name = _unused(POOL, taken)
        _pool(pooled, items.index[rest], name, name, pooled["task"][~rest])

    moved = pooled["task"] != items["task"]
    clashes = pooled.duplicated(["task", "item"], keep=False) & moved
    pooled["item"] = items["item"].mask(clashes, items["task"] + "/" + items["item"])
    names = sorted(items["task"][moved].unique())
    journal.count("tasks too small to split, pooled", len(names))
    targets = sorted(pooled["task"][moved].unique())
    # Where every item is its own task, the tasks' names may be item text.
    which = listed(names) if sizes.max() > 1 else "every task"
    text = f"Too small to split, with one distinct prompt: {which}. Pooled into {listed(targets)}."
    if rules.weighting == "items" and rules.ranking == "score":
        journal.note(text)
    else:
        journal.warn(f"{text} That changes their weight in the ranking.")
    return pooled


def _pool(
    items: pd.DataFrame,
    rows: "pd.Index[int]",
    name: str,
    category: str,
    hosts: "pd.Series[str]",
) -> None:
    """Make the rows a task; if they are still too few, they join the smallest of the hosts."""
    if items.loc[rows, "key"].nunique() < FEWEST_PROMPTS and len(hosts):
        name = str(hosts.value_counts().sort_index().idxmin())
        category = items["category"][items["task"] == name].iloc[0]
    items.loc[rows, ["task", "category"]] = name, category


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "+"
    return name
