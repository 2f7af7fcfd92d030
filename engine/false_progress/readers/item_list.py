"""The file that `--item-list` names: the ids of a benchmark's items."""

from pathlib import Path
from typing import Any

from false_progress.readers import json_files
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean
from false_progress.readers.sources import open_text, suffix

_ID_KEYS = ("instance_id", "question_id", "item", "id")


def listed_ids(journal: Journal) -> set[str] | None:
    """Ids one a line, or in JSON: a list, records with an id, or a SWE-bench run report."""
    if journal.options.item_list is None:
        return None
    path = Path(journal.options.item_list)
    if suffix(path) in (".json", ".jsonl"):
        ids = [name for _, value in json_files.stream(path, Journal()) for name in _ids(value)]
    else:
        with open_text(path, Journal()) as file:
            ids = list(file)
    journal.used.add(path)
    return {clean(str(name)) for name in ids} - {""}


def _ids(value: Any) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if "total_instances" in value:
        return report_ids(value)
    return [value[key] for key in _ID_KEYS if key in value][:1]


def report_ids(report: dict[str, Any]) -> list[str]:
    """The instances that a SWE-bench run covered, which its submitted ones may exceed."""
    outcomes = ("resolved", "unresolved", "completed", "incomplete", "error", "empty_patch")
    keys = ["resolved", *(f"{outcome}_ids" for outcome in outcomes)]
    ids = {str(name) for key in keys for name in json_files.get(list, report, key)}
    with_submitted = ids | set(map(str, json_files.get(list, report, "submitted_ids")))
    return sorted(with_submitted if len(with_submitted) == report["total_instances"] else ids)
