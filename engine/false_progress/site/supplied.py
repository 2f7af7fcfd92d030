"""A maintainer's report, opened as if it were a bundle, so that the site can give it a page."""

import re
from pathlib import Path
from typing import Any

import msgspec

from false_progress.bundles.load import Bundle
from false_progress.errors import InputError

REPORT = "report.json"
_NEWEST_FORMAT = 3
_TABLES = ("summary.csv", "models.csv", "lifespan.csv", "designs.csv")


class Said(msgspec.Struct):
    headline: str
    details: list[str]
    terms: dict[str, str] = {}


class ReportFacts(msgspec.Struct):
    """What every format of `report.json` has."""

    benchmark: str
    policy: str
    budget: int
    trials: int
    coverage: dict[str, int]
    verdict: Said
    warnings: list[str] = []
    recommendation: Said | None = None


def slug(name: str) -> str:
    """A name that will do for a file."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-.")[:80] or "scores"


def load_report(folder: Path) -> tuple[Bundle, ReportFacts]:
    try:
        content: dict[str, Any] = msgspec.json.decode((folder / REPORT).read_bytes(), type=dict)
        found = content.get("format_version")
        if found not in range(1, _NEWEST_FORMAT + 1):
            raise ValueError(f"it has format version {found!r}, not one up to {_NEWEST_FORMAT}")
        report = msgspec.convert(content, ReportFacts)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot read {folder / REPORT}: {error}.") from error
    manifest = {
        "format_version": _NEWEST_FORMAT,
        "benchmark": report.benchmark,
        "snapshot": {
            "items": 0,
            "tasks": 0,
            **report.coverage,
            "rules": {"feedback": report.policy},
        },
        "protocol": {"trials": report.trials},
        "files": [name for name in _TABLES if (folder / name).is_file()],
    }
    return Bundle(folder, manifest), report
