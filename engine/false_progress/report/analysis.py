"""The analysis of a benchmark whose item scores are at hand."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from false_progress.audits.findings import derived_entries
from false_progress.audits.records import own_dates
from false_progress.bundles.provenance import code_sha256, versions
from false_progress.core.attack.catalog import ATTACKS, Attack
from false_progress.core.policies import Plain, parse_policy
from false_progress.core.rivals import FEWEST_RIVALS
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Policy
from false_progress.errors import InputError
from false_progress.pages.descriptions import describe_attack, describe_policy
from false_progress.plumbing import limits
from false_progress.plumbing.paths import ShortPaths
from false_progress.plumbing.user_code import source_hash
from false_progress.readers import Reading
from false_progress.report import recommendation
from false_progress.report.findings import CANDIDATES, Findings, Recommendation, Request, Verdict
from false_progress.report.recommendation import open_level
from false_progress.report.verdict import as_harms, figures, judge
from false_progress.studies import defence, designs, health, honest, main, price, sizing
from false_progress.studies.catalog import labelled, merge
from false_progress.studies.lifespan import lifespan_table
from false_progress.studies.matchups import CEILING, TEAMS, Threat
from false_progress.studies.runner import Progress, TrialRunner, powers_of_two
from false_progress.studies.study import Setup, Tables

RULES = ("top5", "ranked5")
LEADERS = 5
_ROUGH_SHARE = 8
Named = TypeVar("Named", Attack, Policy)


class Analysis(NamedTuple):
    findings: Findings
    tables: Mapping[str, pd.DataFrame]
    """By file name. None holds item text or item scores."""


def short_paths(request: Request) -> ShortPaths:
    return ShortPaths([*request.command, *request.sources, *request.reading])


def provenance(request: Request, inputs: Mapping[str, str]) -> dict[str, Any]:
    short = short_paths(request)
    words = list(map(short, request.command))
    return {
        "budget": request.budget,
        "seed": int(request.seed),
        "tolerances": {name: float(value) for name, value in request.tolerances._asdict().items()},
        "command": words[0] if len(words) == 1 else shlex.join(words),
        "versions": versions(),
        "code_sha256": code_sha256(),
        "inputs": {short(path): digest for path, digest in inputs.items()},
    }


def analyse(reading: Reading, request: Request, progress: Progress | None = None) -> Analysis:
    reading.require_enough()
    rules = reading.snapshot.rules
    present = request.policy or Plain(rules.feedback)
    if isinstance(present, Plain):
        snapshot = replace(reading.snapshot, rules=replace(rules, feedback=present.level))
        reading = replace(reading, snapshot=snapshot)
    snapshot, threat = reading.snapshot, _threat(present, request)
    policies = [present] if request.quick else _candidates(present, request, snapshot)
    for size in filter(None, [request.size, *(policy.fresh_items for policy in policies)]):
        limits.whole_number(
            "A board's number of items", size, len(snapshot.layout.tasks), limits.MAX_ITEMS
        )
    settings = {name: getattr(request, name) for name in ("trials", "seed", "jobs")}
    with TrialRunner(snapshot, **settings, progress=progress) as whole:
        runner = whole if request.split else whole.resampled(request.size or len(snapshot.items))
        tables = _measure(runner, policies, threat, quick=request.quick)
        prompts = len(set(runner.sampler.trial(0, runner.size).reused.prompts.codes.tolist()))
        verdict = judge(
            figures(tables["summary.csv"], present.name, threat.tolerances),
            prompts=min(prompts, len(set(snapshot.keys))),
            trials=runner.trials,
            in_doubt=bool(reading.doubts),
        )
        advice = None
        if not request.quick and runner.trials > 1:
            advice, tables = _advise(runner, policies, threat, request, verdict, tables)
    known = {policy.name: policy for policy in policies}
    names = [name for table in tables.values() for name in table.get("policy", [])]
    described = [known.get(name) or parse_policy(name) for name in dict.fromkeys(names)]
    attacks = [*threat.attacks, CEILING] if threat.published == "items" else threat.attacks
    users = [getattr(one, "given", None) for one in policies] + [one.source for one in attacks]
    hashes = {name: digest for one in users if one for name, digest in source_hash(one).items()}
    found = snapshot.disagreement
    findings = Findings(
        kind="item_scores",
        policy=present.name,
        released_scores=len(present.grouping(snapshot.layout).names),
        descriptions={one.name: describe_policy(one) for one in described}
        | {attack.name: describe_attack(attack) for attack in attacks},
        attacks=[attack.name for attack in threat.attacks],
        verdict=verdict,
        recommendation=advice,
        quick=request.quick,
        sampling="split" if request.split else "resampled",
        published=threat.published,
        published_assumed=request.published is None,
        teams=request.teams,
        assumed_disagreement=found.median if found.rivals < FEWEST_RIVALS else None,
        finalists=min(threat.teams, request.budget),
        submissions_per_month=request.submissions_per_month,
        trials=runner.trials,
        **_as_read(reading, request, runner.reused_items),
        **provenance(request, reading.inputs | hashes),
    )
    return Analysis(findings, labelled(tables, snapshot.name))


def _threat(present: Policy, request: Request) -> Threat:
    attacks = [ATTACKS["task_linear"]] if request.quick else request.attacks or [*ATTACKS.values()]
    is_hidden = present.leader_only and present.level == "aggregate"
    published = request.published or ("none" if is_hidden else present.level)
    budgets, teams = powers_of_two(request.budget), request.teams or TEAMS
    return Threat(_distinct(attacks), budgets, published, request.tolerances, teams)


def _as_read(reading: Reading, request: Request, reused_items: int) -> dict[str, Any]:
    """The findings that need no trial."""
    snapshot, short = reading.snapshot, short_paths(request)
    choices = {k: v for k, v in reading.choices.items() if request.split or k != "held-out share"}
    sources = [*(request.sources or ["scores.csv"]), *request.reading]
    if snapshot.rules.ranking != "score":  # As a live board does, and as the advice was tested.
        sources += ["--ranking", "score"]
    place = "elsewhere" if short.elsewhere else "here"
    return {
        "benchmark": snapshot.name,
        "synthetic": reading.format == "synthetic",
        "sources": list(map(short, sources)),
        "sources_are": place if request.sources else "unsaved",
        "coverage": {
            "models": len(snapshot.models),
            "items": len(snapshot.items),
            "distinct_prompts": len(set(snapshot.keys)),
            "tasks": len(snapshot.layout.tasks),
            "categories": len(snapshot.layout.groupings["category"].names),
            "reused_items": reused_items,
        },
        "reading": {
            "format": reading.format,
            "choices": {subject: short(text) for subject, text in choices.items()},
            "counts": {short(label): count for label, count in reading.counts.items()},
            "notes": list(map(short, reading.notes)),
        },
        "warnings": list(map(short, reading.warnings)),
        "doubts": list(map(short, reading.doubts)),
        "derived": derived_entries(snapshot, own_dates(snapshot), LEADERS),
        "leaderboard": reading.leaderboard().to_dict("records"),
        "snapshot_sha256": snapshot.digest(),
    }


def _distinct(given: Sequence[Named]) -> list[Named]:
    """Tables tell attacks and policies apart by name."""
    by_name: dict[str, Named] = {}
    for one in given:
        if by_name.setdefault(one.name, one) != one:
            raise InputError(
                f"Two attacks or policies are named {one.name!r}. Give each its own name."
            )
    return list(by_name.values())


def _candidates(present: Policy, request: Request, snapshot: Snapshot) -> list[Policy]:
    """The present policy comes first. Beside fresh items, the open side is measured too."""
    given = request.policies
    if given is None:
        groupings = snapshot.layout.groupings
        has_categories = len(groupings["category"].names) not in (1, len(groupings["task"].names))
        given = [one for one in CANDIDATES if has_categories or one != Plain("category")]
    levels = [policy.level for policy in (present, *given) if policy.fresh_items]
    if request.guarded:
        levels.append(open_level(present))
    return _distinct([present, *map(Plain, levels), *given])


def _measure(runner: TrialRunner, policies: list[Policy], threat: Threat, *, quick: bool) -> Tables:
    """The tables of the policies that were named."""
    setup, present = Setup.of(runner, budgets=threat.budgets, endpoints=RULES), policies[0]
    records, parts = health.STUDY.record(runner, setup), []
    with_main = isinstance(present, Plain) and ATTACKS["task_linear"] in threat.attacks
    if with_main:
        records[main.FILE] = main.attack_records(runner, setup)
        parts.append(main.summary(records, setup))
    if not (quick and with_main and threat.published != "items"):
        # Charts follow the present policy, and the open side of a design, to the end.
        stoppable = [one for one in policies[1:] if one != Plain(open_level(present))]
        attacks, _ = defence.attack(runner, policies, threat, stoppable)
        parts.append(defence.summary(attacks, setup, "defence"))
        guarded = [policy for policy in policies if policy.fresh_items and policy.has_champion]
        if guarded:  # The season's winner must hold, as well as its champion.
            winners, _ = defence.attack(runner, guarded, threat._replace(at_close=True), stoppable)
            parts.append(defence.summary(winners, setup, "defence_close"))
    if not quick:
        # A policy that was stopped at its first submission gets only a rough honest cost.
        played, budget = attacks.groupby("policy")["submissions"].max(), threat.budgets[-1]
        rough = [policy for policy in policies if played[policy.name] == 1 < budget]
        exact = [policy for policy in policies if policy not in rough]
        for group, every in ((exact, 1), (rough, min(_ROUGH_SHARE, -(-runner.trials // 16)))):
            if group:
                costs = honest.costs(runner, group, budget, every)
                for entrants in (costs, honest.learned(runner, group, every)):
                    parts.append(honest.summary(entrants, setup, "defence", budget))
    summary = pd.concat(parts, ignore_index=True)
    tables = merge([{"summary.csv": summary}, health.STUDY.summarise(records, setup)])
    if not quick:
        lifespans = lifespan_table(summary, threat.tolerances, setup.reused_items, threat.published)
        tables["lifespan.csv"] = lifespans
    return tables


def _advise(
    runner: TrialRunner,
    policies: list[Policy],
    threat: Threat,
    request: Request,
    verdict: Verdict,
    tables: Tables,
) -> tuple[Recommendation, Tables]:
    """The advice, and the tables with those that lie behind it."""
    present, snapshot, stated = policies[0], runner.snapshot, request.published is not None
    summary, lifespans, level = tables["summary.csv"], tables["lifespan.csv"], open_level(present)
    measured = recommendation.candidates(policies, summary, lifespans, threat)
    designed, is_safe = [], stated or measured[0].published == "items"
    if request.guarded and not (verdict.at_least and is_safe):
        is_less = stated and threat.published != "items"
        against = threat._replace(published=threat.published if is_less else "task")
        checked = designs.check(runner, against, level)
        own = designs.tables(checked.records, Setup.of(runner), against)
        both = [one for one in (checked.guarded, checked.sealed) if one not in policies]
        designed = recommendation.candidates(both, own["summary.csv"], own["designs.csv"], against)
        # A design orders entries as its open side does.
        rows = own["designs.csv"][own["designs.csv"]["policy"].isin([one.name for one in both])]
        opened = lifespans[lifespans["policy"] == level].drop(columns=rows.columns, errors="ignore")
        rows = rows.merge(opened.assign(published=against.published), how="cross")
        tables = merge([tables, own, {"lifespan.csv": rows[lifespans.columns]}])
    advice = recommendation.recommend(
        present.name, measured + designed, threat, held=verdict.at_least, stated=stated
    )
    listed = {one.policy: one for one in (advice.choice, *advice.alternatives) if one.lifespan}
    priced = set(tables.get("prices.csv", {}).get("policy", []))
    unpriced = [one for one in policies if one.name in listed and one.name not in priced]
    if unpriced:
        tables = merge([tables, {"prices.csv": price.table(price.records(runner, unpriced))}])
    fresh = [one for one in listed.values() if one.guarded_items]
    if fresh:
        tables["guarded_items.csv"] = sizing.items_by_task(snapshot, fresh[0].guarded_items)
        rows = figures(summary, fresh[0].level, threat.tolerances)
        rows = rows[(rows["metric"] == "inflation_pp") & (rows["submissions"] == request.budget)]
        advice = replace(
            advice,
            open_inflation=next(iter(as_harms(rows.nlargest(1, "mean"))), None),
            size=recommendation.size(snapshot, fresh[0], threat) if fresh[0] in designed else None,
        )
    return advice, tables
