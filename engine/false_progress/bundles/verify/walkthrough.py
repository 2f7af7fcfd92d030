"""`walkthrough.json`: one trial of the main study, from its probes to its leaderboard."""

from typing import Any

import numpy as np

from false_progress.bundles.verify import plain
from false_progress.bundles.verify.compare import compare_value, require_outline
from false_progress.bundles.verify.plain import Array
from false_progress.bundles.verify.records import Recomputed
from false_progress.bundles.verify.selection import PairRecords
from false_progress.errors import CheckError

FILE = "walkthrough.json"
_BENCHMARK = "terminal_science"
"""It releases task scores in full, and weighs items equally; the checks here rely on that."""
_BUDGET = 8
_TIED_VOTE = 1e-9


def column(document: dict[str, Any], part: str, key: str) -> Array:
    return np.array([entry[key] for entry in document[part]])


def match(document: dict[str, Any], part: str, key: str, expected: Array, basis: str) -> None:
    """Require one key of every entry of a list to hold what `basis` gives."""
    for index, (entry, value) in enumerate(zip(document[part], expected.tolist(), strict=True)):
        compare_value(f"{FILE}/{part}/{index}/{key}", entry[key], value, basis)


def check(bundle: Recomputed, top5: PairRecords) -> None:
    budgets = bundle.setup.budgets
    if bundle.source.name != _BENCHMARK or _BUDGET not in budgets or not top5.eligible.any():
        return
    document = bundle.documents[FILE] = bundle.source.document(FILE)
    names = list(bundle.setup.models)
    require_outline(FILE, document, _outline(bundle, names))
    records = top5.records.at(submissions=_BUDGET)
    before, after = (top5.genuine.scores_of(records[name])[1] for name in ("before", "after"))
    losses = 100 * (before - np.where(records["after"] < 0, records["router_heldout"], after))
    distances = np.abs(losses - np.nanmean(losses)) / 100
    trial = int(plain.winner(-np.nan_to_num(distances, nan=np.inf)))
    record = records.at(trial=trial)
    a, b = top5.pairs[trial].astype(int)
    for key, expected in {
        "budget": _BUDGET,
        "trial": trial,
        "endpoints": {"a": names[a], "b": names[b]},
        "selection_loss_pp": float(losses[trial]),
    }.items():
        compare_value(f"{FILE}/{key}", document[key], expected, "main.parquet")
    reused = top5.genuine.reused[trial]
    for key, values in {
        "name": np.array([*names, document["leaderboard"][-1]["name"]], dtype=object),
        "router": np.arange(len(names) + 1) == len(names),
        "reused": np.append(reused, record["router_reused"]),
        "heldout": np.append(top5.genuine.heldout[trial], record["router_heldout"]),
    }.items():
        match(document, "leaderboard", key, values, "the records")

    task_of_item, weights = _tasks(bundle, document)
    profiles = np.array([document["profiles"][name] for name in names], dtype=float)
    released = column(document, "probes", "released").astype(float)
    if not plain.close(profiles @ weights, reused).all():
        raise CheckError(f"{FILE}: the profiles do not add up to the scores in genuine.parquet.")
    if not plain.close((released @ weights).max(), record["best_probe_reused"]):
        raise CheckError(f"{FILE}: the best probe's score is not that in main.parquet.")
    if plain.endpoints("top5", profiles, reused) != (a, b):
        raise CheckError(f"{FILE}: the profiles do not give these endpoints.")
    frontier = [names[model] for model in plain.pool("frontier", profiles, reused)]
    compare_value(f"{FILE}/frontier", document["frontier"], frontier, "the profiles")
    residuals = (2 * released - profiles[a] - profiles[b])[:, task_of_item]
    votes = np.where(column(document, "probes", "to_a"), residuals, -residuals).cumsum(axis=0).T
    match(document, "items", "votes", votes, "the probes")
    tied = np.abs(votes[:, -1]) < _TIED_VOTE
    to_a = np.where(tied, column(document, "items", "to_a"), votes[:, -1] > 0)
    match(document, "items", "to_a", to_a, "its vote")


def _outline(bundle: Recomputed, names: list[str]) -> dict[str, Any]:
    tasks, items, probes = bundle.setup.tasks, bundle.setup.items, _BUDGET - 1
    item = {"item": str, "task": str, "reused": bool, "votes": [float] * probes, "to_a": bool}
    entry = {"name": str, "router": bool, "reused": float, "heldout": float}
    return {
        "rule": str,
        "trial": int,
        "budget": int,
        "tasks": [str] * tasks,
        "endpoints": {"a": str, "b": str},
        "profiles": {name: [float] * tasks for name in names},
        "frontier": list,
        "probes": [{"to_a": [bool] * items, "released": [float] * tasks}] * probes,
        "items": [item] * items,
        "leaderboard": [entry] * (len(names) + 1),
        "selection_loss_pp": float,
    }


def _tasks(bundle: Recomputed, document: dict[str, Any]) -> tuple[Array, Array]:
    """Each item's task by position, and each task's share of the reused items."""
    labels = [(item["task"], item["item"]) for item in document["items"]]
    if labels != sorted(set(labels)):
        raise CheckError(f"{FILE}: the items should be distinct, and in order of task and id.")
    tasks = sorted({task for task, _ in labels})
    compare_value(f"{FILE}/tasks", document["tasks"], tasks, "the items")
    task_of_item = np.array([tasks.index(task) for task, _ in labels])
    counts = np.bincount(task_of_item, weights=column(document, "items", "reused"))
    if counts.sum() != bundle.setup.reused_items:
        raise CheckError(f"{FILE}: the number of reused items is not the manifest's.")
    return task_of_item, counts / counts.sum()
