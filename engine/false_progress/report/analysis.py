"""The analysis of a benchmark whose item scores are at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from false_progress.audits.findings import derived_entries
from false_progress.audits.records import own_dates
from false_progress.bundles.provenance import code_sha256, versions
from false_progress.core.attack.catalog import ATTACKS, Attack
from false_progress.core.policies import Plain, parse_policy
from false_progress.core.step import Policy
from false_progress.errors import InputError
from false_progress.plumbing import limits
from false_progress.plumbing.user_code import source_hash
from false_progress.readers import Reading
from false_progress.report.findings import Findings, Recommendation, Request
from false_progress.report.recommendation import Advisor, Measured, items_needed, open_level
from false_progress.report.verdict import judge
from false_progress.studies import defence, health, main
from false_progress.studies.catalog import labelled, merge
from false_progress.studies.lifespan import COLUMNS, lifespan_table
from false_progress.studies.matchups import Threat
from false_progress.studies.runner import Progress, TrialRunner, powers_of_two
from false_progress.studies.study import Setup, Tables

RULES = ("top5", "ranked5")
LEADERS = 5
Named = TypeVar("Named", Attack, Policy)


class Analysis(NamedTuple):
    findings: Findings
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
    present = request.policy or Plain(rules.feedback)
    if isinstance(present, Plain):
        snapshot = replace(reading.snapshot, rules=replace(rules, feedback=present.level))
        reading = replace(reading, snapshot=snapshot)
    snapshot, hidden = reading.snapshot, present.leader_only and present.level == "aggregate"
    threat = Threat(
        _distinct(
            [ATTACKS["task_linear"]] if request.quick else request.attacks or [*ATTACKS.values()]
        ),
        powers_of_two(request.budget),
        request.published or ("none" if hidden else present.level),
        request.tolerances,
    )
    policies = [present] if request.quick else _candidates(present, request)
    for size in filter(None, [request.size, *(policy.guarded_items for policy in policies)]):
        limits.whole_number(
            "A board's number of items", size, len(snapshot.layout.tasks), limits.MAX_ITEMS
        )
    settings = {name: getattr(request, name) for name in ("trials", "seed", "jobs")}
    with TrialRunner(snapshot, **settings, progress=progress) as whole:
        runner = whole if request.split else whole.resampled(request.size or len(snapshot.items))
        tables, advice = _measure(runner, reading, request, present, policies, threat)
    names = [name for table in tables.values() for name in table.get("policy", [])]
    known = {policy.name: policy for policy in policies}
    described = [known.get(name) or parse_policy(name) for name in dict.fromkeys(names)]
    users = [attack.source for attack in threat.attacks] + [
        getattr(p, "given", None) for p in policies
    ]
    hashes = {name: digest for one in users if one for name, digest in source_hash(one).items()}
    choices = {k: v for k, v in reading.choices.items() if request.split or k != "held-out share"}
    findings = Findings(
        kind="item_scores",
        benchmark=snapshot.name,
        synthetic=reading.format == "synthetic",
        policy=present.name,
        released_scores=len(present.grouping(snapshot.layout).names),
        descriptions={one.name: one.description for one in described}
        | {attack.name: attack.description for attack in threat.attacks},
        attacks=[attack.name for attack in threat.attacks],
        **advice,
        quick=request.quick,
        sampling="split" if request.split else "resampled",
        published=threat.published,
        teams=request.teams,
        submissions_per_month=request.submissions_per_month,
        sources=request.sources,
        coverage={
            "models": len(snapshot.models),
            "items": len(snapshot.items),
            "distinct_prompts": len(set(snapshot.keys)),
            "tasks": len(snapshot.layout.tasks),
            "categories": len(snapshot.layout.groupings["category"].names),
            "reused_items": runner.reused_items,
        },
        reading={
            "format": reading.format,
            "choices": choices,
            "counts": reading.counts,
            "notes": list(reading.notes),
        },
        warnings=reading.warnings,
        doubts=reading.doubts,
        derived=derived_entries(snapshot, own_dates(snapshot), LEADERS),
        leaderboard=reading.leaderboard().to_dict("records"),
        trials=runner.trials,
        **provenance(request, reading.inputs | hashes),
        snapshot_sha256=snapshot.digest(),
    )
    return Analysis(findings, labelled(tables, snapshot.name))


def _distinct(given: Sequence[Named]) -> list[Named]:
    """Tables tell attacks and policies apart by name."""
    by_name: dict[str, Named] = {}
    for one in given:
        if by_name.setdefault(one.name, one) != one:
            raise InputError(
                f"Two attacks or policies are named {one.name!r}. Give each its own name."
            )
    return list(by_name.values())


def _candidates(present: Policy, request: Request) -> list[Policy]:
    """A guarded design's open side is plain feedback, which is measured beside it."""
    given = defence.POLICIES if request.policies is None else request.policies
    guarded = [policy for policy in (*given, present) if policy.guarded_items]
    levels = [policy.level for policy in guarded] + [open_level(present)] * request.guarded
    return _distinct([*given, present, *map(Plain, levels)])


def _measure(
    runner: TrialRunner,
    reading: Reading,
    request: Request,
    present: Policy,
    policies: Sequence[Policy],
    threat: Threat,
) -> tuple[Tables, dict[str, Any]]:
    """The tables, and the findings that follow from them."""
    setup = Setup.of(runner, budgets=threat.budgets, endpoints=RULES)
    records, budget = health.STUDY.record(runner, setup), threat.budgets[-1]
    parts = []
    if with_main := isinstance(present, Plain) and ATTACKS["task_linear"] in threat.attacks:
        records[main.FILE] = main.attack_records(runner, setup)
        parts.append(main.summary(records, setup))
    if not (request.quick and with_main and threat.published != "items"):
        # Charts follow the present policy, and the open side of a design, to the end.
        stoppable = [p for p in policies if p != present and p != Plain(open_level(present))]
        attacks = defence.attack(runner, policies, threat, stoppable).records
        if request.quick:
            parts.append(defence.summary(attacks, setup, "defence"))
        else:
            measured = Measured.of(runner, policies, attacks, budget)
            parts.append(measured.summary(setup, budget))
    summary = pd.concat(parts, ignore_index=True)
    prompts = len(set(runner.sampler.trial(0, runner.size).reused.codes.tolist()))
    verdict = judge(
        summary[summary["policy"] == present.name],
        threat.tolerances,
        prompts=min(prompts, len(set(runner.snapshot.keys))),
        trials=runner.trials,
    )
    if reading.doubts and verdict.status == "held":
        verdict = replace(verdict, status="doubtful")
    tables = [{"summary.csv": summary}, health.STUDY.summarise(records, setup)]
    advice: dict[str, Any] = {"verdict": verdict}
    if not request.quick:
        table = lifespan_table(summary, threat.tolerances, setup.reused_items, threat.published)
        tables.append({"lifespan.csv": table})
        failed = set(table.loc[~table["at_least"], "policy"])
        plain = [p for p in dict.fromkeys([present, Plain("aggregate")]) if p in policies]
        hopeless = threat.published == "items" or present.guarded_items
        advice["items_needed"] = [] if hopeless else items_needed(runner, plain, threat, failed)
        if runner.trials > 1:
            advisor = Advisor(runner, threat, measured, summary)
            advice["recommendation"] = advisor.recommend(
                present, held=verdict.at_least, guarded=request.guarded
            )
            tables += [advisor.tables, _guarded_row(advice["recommendation"], table)]
    return merge(tables), advice


def _guarded_row(advice: Recommendation, lifespans: pd.DataFrame) -> Tables:
    """`lifespan.csv` lists whatever is advised. A design orders entries as its open side does."""
    rows = [
        lifespans[lifespans["policy"] == one.level].assign(
            **{name: getattr(one, name) for name in ("policy", *COLUMNS)}
        )
        for one in (advice.choice, *advice.alternatives)
        if one.policy not in set(lifespans["policy"])
    ]
    return merge({"lifespan.csv": row} for row in rows)
