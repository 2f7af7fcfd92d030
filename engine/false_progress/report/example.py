"""The built-in synthetic benchmark as item scores, and the report on it that the site links to."""

from false_progress import example
from false_progress.core.policies import Plain
from false_progress.core.snapshot import Snapshot
from false_progress.readers import Reading
from false_progress.report.analysis import analyse
from false_progress.report.findings import Request
from false_progress.report.stress_test import Report

TRIALS = 40
"""Few, so that a first look takes seconds."""


def synthetic_reading() -> Reading:
    items = range(example.ITEMS_PER_TASK)
    snapshot = Snapshot.build(
        "synthetic",
        models=example.MODELS,
        items=[f"{task}/{item}" for task in example.TASKS for item in items],
        tasks=[task for task in example.TASKS for _ in items],
        categories=[category for category in example.CATEGORIES for _ in items],
        scores=example.item_scores().reshape(len(example.MODELS), -1),
    )
    return Reading.of_snapshot(snapshot, format="synthetic")


def example_report_files() -> dict[str, bytes]:
    """The files of a report, by name."""
    command = ["false-progress", "report", "--policy", "category", "--budget", "8"]
    request = Request(policy=Plain("category"), budget=8, trials=TRIALS, command=command)
    return Report(analyse(synthetic_reading(), request))._files(site="../")
