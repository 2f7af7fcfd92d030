"""The analysis of a benchmark whose item scores are at hand."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from false_progress.bundle.provenance import code_sha256, versions
from false_progress.readers import Reading
from false_progress.report import more_data
from false_progress.report.recommendation import recommend
from false_progress.report.request import Request
from false_progress.report.verdict import judge
from false_progress.studies import defence, health, main
from false_progress.studies.catalog import merge
from false_progress.studies.lab import Lab, Progress, Tables, powers_of_two
from false_progress.studies.lifespan import lifespans
from false_progress.studies.metrics import Genuine

RULES = ("top5", "ranked5")


class Analysis(NamedTuple):
    findings: dict[str, Any]
    """What `report.json` holds, less the tables."""
    tables: Mapping[str, pd.DataFrame]
    """By file name. None holds item text or item scores."""


def provenance(request: Request, inputs: Mapping[str, str]) -> dict[str, Any]:
    return {
        "budget": request.budget,
        "seed": int(request.seed),
        "tolerances": {name: float(value) for name, value in request.tolerances._asdict().items()},
        "command": request.command,
        "versions": versions(),
        "code_sha256": code_sha256(),
        "inputs": dict(inputs),
    }


def analyse(reading: Reading, request: Request, progress: Progress | None = None) -> Analysis:
    reading.require_enough()
    rules = reading.snapshot.rules
    rules = replace(rules, feedback=request.policy or rules.feedback)
    reading = replace(reading, snapshot=replace(reading.snapshot, rules=rules))
    budgets, tolerances = powers_of_two(request.budget), request.tolerances
    lab = Lab(
        reading.snapshot,
        trials=request.trials,
        seed=request.seed,
        jobs=request.jobs,
        progress=progress,
    )
    advice: dict[str, Any] = {"recommendation": None, "items_needed": None}
    with lab:
        models = health.genuine_records(lab)
        genuine = Genuine(models)
        attacks = main.run(lab, genuine, RULES, budgets)["summary.csv"]
        parts: list[Tables] = [{"summary.csv": attacks}, health.tables(lab, models)]
        if not request.quick:
            records = defence.measure(lab, defence.POLICIES, budgets, tolerances)
            defences = defence.summary(lab, records, genuine)
            attacks = pd.concat([defences, attacks], ignore_index=True)
            table = lifespans(attacks, tolerances)
            parts.append({"summary.csv": defences, "lifespan.csv": table})
            advice["items_needed"] = more_data.estimate(lab, genuine, attacks, tolerances)
            if lab.trials > 1:
                advice["recommendation"] = recommend(lab, records, genuine, tolerances, table)
    present = attacks[attacks["policy"] == rules.feedback]
    findings = {
        "kind": "item_scores",
        "benchmark": reading.snapshot.name,
        "synthetic": reading.format == "synthetic",
        "verdict": judge(
            present, tolerances, reused_items=lab.arena.reused_items, trials=lab.trials
        ),
        "policy": rules.feedback,
        "released_scores": len(lab.arena.layout.groupings[rules.feedback].names),
        **advice,
        **_coverage(reading, lab.arena.reused_items),
        "trials": lab.trials,
        **provenance(request, reading.inputs),
        "snapshot_sha256": reading.snapshot.digest(),
    }
    return Analysis(findings, merge(lab, parts))


def _coverage(reading: Reading, reused_items: int) -> dict[str, Any]:
    snapshot = reading.snapshot
    return {
        "coverage": {
            "models": len(snapshot.models),
            "items": len(snapshot.items),
            "tasks": len(snapshot.layout.tasks),
            "categories": len(snapshot.layout.groupings["category"].names),
            "reused_items": reused_items,
        },
        "reading": {
            "format": reading.format,
            "choices": reading.choices,
            "counts": reading.counts,
            "notes": list(reading.notes),
        },
        "warnings": list(reading.warnings),
        "leaderboard": reading.leaderboard().to_dict("records"),
    }
