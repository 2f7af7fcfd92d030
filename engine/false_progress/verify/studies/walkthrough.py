"""`walkthrough.json`: one trial of the main study, from its probes to its leaderboard."""

from typing import Any

import numpy as np

from false_progress.errors import CheckError
from false_progress.verify import documents, endpoints, plain
from false_progress.verify.audit import Audit
from false_progress.verify.contest import Contest
from false_progress.verify.genuine import model_names
from false_progress.verify.plain import Array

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
        documents.compare(f"{FILE}/{part}/{index}/{key}", entry[key], value, basis)


def check(audit: Audit, top5: Contest) -> None:
    budgets = audit.protocol.budgets
    if audit.bundle.name != _BENCHMARK or _BUDGET not in budgets or not top5.eligible.any():
        return
    document = audit.documents[FILE] = audit.bundle.document(FILE)
    names = model_names(audit)
    documents.require_outline(FILE, document, _outline(audit, names))
    losses = top5.metrics()["selection_loss_pp"][:, budgets.index(_BUDGET)]
    distances = np.abs(losses - plain.mean(losses)) / 100
    trial = int(plain.winner(-np.nan_to_num(distances, nan=np.inf)))
    record = top5.records.at(trial=trial, submissions=_BUDGET)
    a, b = top5.pairs[trial].astype(int)
    for key, expected in {
        "budget": _BUDGET,
        "trial": trial,
        "endpoints": {"a": names[a], "b": names[b]},
        "selection_loss_pp": float(losses[trial]),
    }.items():
        documents.compare(f"{FILE}/{key}", document[key], expected, "main.parquet")
    reused = top5.genuine.reused[trial]
    for key, values in {
        "name": np.array([*names, document["leaderboard"][-1]["name"]], dtype=object),
        "router": np.arange(len(names) + 1) == len(names),
        "reused": np.append(reused, record["router_reused"]),
        "heldout": np.append(top5.genuine.heldout[trial], record["router_heldout"]),
    }.items():
        match(document, "leaderboard", key, values, "the records")

    task_of_item, weights = _tasks(audit, document)
    profiles = np.array([document["profiles"][name] for name in names], dtype=float)
    released = column(document, "probes", "released").astype(float)
    if not plain.close(profiles @ weights, reused).all():
        raise CheckError(f"{FILE}: the profiles do not add up to the scores in genuine.parquet.")
    if not plain.close((released @ weights).max(), record["best_probe_reused"]):
        raise CheckError(f"{FILE}: the best probe's score is not that in main.parquet.")
    if endpoints.choose("top5", profiles, reused) != (a, b):
        raise CheckError(f"{FILE}: the profiles do not give these endpoints.")
    frontier = [names[model] for model in endpoints.pool("frontier", profiles, reused)]
    documents.compare(f"{FILE}/frontier", document["frontier"], frontier, "the profiles")
    residuals = (2 * released - profiles[a] - profiles[b])[:, task_of_item]
    votes = np.where(column(document, "probes", "to_a"), residuals, -residuals).cumsum(axis=0).T
    match(document, "items", "votes", votes, "the probes")
    tied = np.abs(votes[:, -1]) < _TIED_VOTE
    to_a = np.where(tied, column(document, "items", "to_a"), votes[:, -1] > 0)
    match(document, "items", "to_a", to_a, "its vote")


def _outline(audit: Audit, names: list[str]) -> dict[str, Any]:
    tasks, items, probes = audit.protocol.tasks, audit.protocol.items, _BUDGET - 1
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


def _tasks(audit: Audit, document: dict[str, Any]) -> tuple[Array, Array]:
    """Each item's task by position, and each task's share of the reused items."""
    labels = [(item["task"], item["item"]) for item in document["items"]]
    if labels != sorted(set(labels)):
        raise CheckError(f"{FILE}: the items should be distinct, and in order of task and id.")
    tasks = sorted({task for task, _ in labels})
    documents.compare(f"{FILE}/tasks", document["tasks"], tasks, "the items")
    task_of_item = np.array([tasks.index(task) for task, _ in labels])
    counts = np.bincount(task_of_item, weights=column(document, "items", "reused"))
    if counts.sum() != audit.protocol.reused_items:
        raise CheckError(f"{FILE}: the number of reused items is not the manifest's.")
    return task_of_item, counts / counts.sum()
