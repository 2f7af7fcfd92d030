"""Rebuild from the item scores what a bundle says of the genuine models.

The engine only loads the snapshot and draws its splits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from false_progress.audits.records import own_dates
from false_progress.bundles.verify import consistency, plain, walkthrough
from false_progress.bundles.verify.compare import compare_value
from false_progress.bundles.verify.plain import Array
from false_progress.bundles.verify.records import Recomputed, Records
from false_progress.bundles.verify.rescoring import Benchmark, Side
from false_progress.bundles.verify.selection import PairRecords
from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Sampler
from false_progress.errors import CheckError, InputError
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.audit import COMPARED
from false_progress.studies.defence import COSTS

_BASIS = "the item scores"


def find_snapshot(name: str) -> Snapshot:
    """From input files whose hashes are the catalogue's."""
    if name not in CATALOG:
        raise InputError(f"The inputs were not checked: {name} is not in the catalogue.")
    try:
        return load_snapshot(name)
    except InputError as error:
        raise InputError(f"The inputs were not checked. {error}") from error


def check(bundle: Recomputed, attacks: list[PairRecords], snapshot: Snapshot) -> None:
    setup = bundle.setup
    benchmark = Benchmark(setup, snapshot.scores, snapshot.tasks, snapshot.categories)
    _check_identity(bundle, snapshot)
    split = _splitter(benchmark, snapshot, setup.seed)
    compare_value(
        "manifest.json/snapshot/reused_items", setup.reused_items, int(split(0).sum()), "trial 0"
    )
    costs = bundle.records.get(COSTS)
    for trial in costs.axes["trial"] if costs else range(setup.trials):
        is_reused = split(trial)
        reused, heldout = Side(benchmark, is_reused), Side(benchmark, ~is_reused)
        if costs:
            shown = plain.released(reused.overall, setup.rules.precision)
            consistency.check_leaders(
                costs.only("trial", [trial]), shown[None], heldout.overall[None]
            )
        if trial >= setup.trials:
            continue
        _check_genuine(bundle, trial, reused, heldout)
        _check_attacks(bundle, attacks, trial, reused, heldout)
        if costs:
            _check_forecast(bundle, trial, reused, heldout)
            sizing = bundle.records["sizing.parquet"].at(trial=trial, halvings=0)
            sizing.match("reused_items", is_reused.sum(), "the split")
    if records := bundle.records.get(COMPARED):
        _check_records(records, snapshot, Side(benchmark, np.ones(setup.items, bool)).overall)
    if document := bundle.documents.get(walkthrough.FILE):
        _check_walkthrough(document, benchmark, snapshot, split(document["trial"]))


def _check_records(records: Records, snapshot: Snapshot, overall: Array) -> None:
    dates, rows, holders = (
        own_dates(snapshot),
        {m: i for i, m in enumerate(snapshot.models)},
        list[str](),
    )
    for model in sorted(dates, key=lambda model: (dates[model], model)):
        if not holders or overall[rows[model]] > overall[rows[holders[-1]]] + plain.TOLERANCE:
            holders.append(model)
    compare_value(f"{COMPARED}/model", list(records.axes["model"]), holders, _BASIS)
    scores, days = (
        snapshot.scores[[rows[m] for m in holders]],
        pd.Index([dates[m] for m in holders]),
    )
    earlier = {
        "step": np.arange(len(holders)) - 1,
        "year_gain": days.searchsorted(days - pd.Timedelta(days=365), "right") - 1,
    }
    records.match("date", [dates[model].date().isoformat() for model in holders], "the source")
    records.match("score", [overall[rows[model]] for model in holders], _BASIS)
    for name, other in earlier.items():
        for side, sign in (("won", 1), ("lost", -1)):
            counts = (sign * (scores - scores[other]) > 1e-10).sum(axis=1)
            records.match(f"{name}_{side}", counts, _BASIS, other >= 0)


def _check_identity(bundle: Recomputed, snapshot: Snapshot) -> None:
    for name, value in {
        "sha256": snapshot.digest(),
        "models": len(snapshot.models),
        "items": len(snapshot.items),
        "tasks": len(set(snapshot.tasks)),
        "categories": len(set(snapshot.categories)),
    }.items():
        stated = bundle.source.manifest["snapshot"][name]
        compare_value(f"manifest.json/snapshot/{name}", stated, value, _BASIS)
    compare_value("models.csv/model", list(bundle.setup.models), list(snapshot.models), _BASIS)


def _splitter(benchmark: Benchmark, snapshot: Snapshot, seed: int) -> Callable[[int], Array]:
    """Gives each trial's reused items as the engine draws them, if they follow the protocol."""
    sampler, tasks = Sampler(snapshot, seed), benchmark.task_of_item
    sizes = np.bincount(tasks)
    exact = benchmark.setup.rules.heldout_share * sizes
    targets = np.clip(np.rint(exact), 1, sizes - 1)
    first_with: dict[str, int] = {}
    twin = np.array([first_with.setdefault(key, item) for item, key in enumerate(snapshot.keys)])
    # Items that share a prompt key may keep their tasks from the exact count.
    bound = np.bincount(tasks, np.bincount(twin)[twin] > 1) > 0

    def split(trial: int) -> Array:
        is_reused: Array = sampler.trial(trial).is_reused
        if (is_reused != is_reused[twin]).any():
            raise CheckError(f"The split of trial {trial} parts items that share a prompt key.")
        held = np.bincount(tasks, ~is_reused)
        missed = (held != targets) & ~(snapshot.split_by_category & (np.abs(held - exact) < 1))
        if (wrong := (missed & ~bound) | (held == 0) | (held == sizes)).any():
            task = wrong.argmax()
            raise CheckError(
                f"The split of trial {trial} holds out {held[task]:.0f} items of the task "
                f"{benchmark.tasks[task]!r}, not {targets[task]:.0f}."
            )
        return is_reused

    return split


def _standings(profiles: Array) -> Array:
    return np.asarray(plain.standings(profiles[None], profiles[None])[0])


def _check_genuine(bundle: Recomputed, trial: int, reused: Side, heldout: Side) -> None:
    setup, records = bundle.setup, bundle.records["genuine.parquet"].at(trial=trial)
    expected = {
        "reused": reused.overall,
        "heldout": heldout.overall,
        "within_noise": reused.within_noise(int(records["reused_rank"].argmin())),
    }
    if setup.rules.ranking == "win_rate":
        expected["heldout_standings"] = _standings(heldout.profiles(setup.rules.feedback))
        for level in ("task", "category"):
            released = plain.released(reused.profiles(level), setup.rules.precision)
            expected[f"{level}_standings"] = _standings(released)
    for name, values in expected.items():
        records.match(name, values, _BASIS)


def _pair(
    bundle: Recomputed, reused: Side, rule: str, level: str, ranking: str
) -> tuple[float, float]:
    precision = bundle.setup.rules.precision
    profiles = plain.released(reused.profiles(level), precision)
    if ranking == "win_rate":
        return plain.endpoints(rule, profiles, _standings(profiles).sum(axis=1))
    return plain.endpoints(rule, profiles, plain.released(reused.overall, precision))


def _check_attacks(
    bundle: Recomputed, attacks: list[PairRecords], trial: int, reused: Side, heldout: Side
) -> None:
    """The endpoints, and the static router unless a tie leaves part of it to chance."""
    choices = {(one.rule, one.level, one.ranking) for one in attacks}
    pairs = {choice: _pair(bundle, reused, *choice) for choice in choices}
    for one in attacks:
        a, b = pairs[one.rule, one.level, one.ranking]
        records = one.records.at(trial=trial, submissions=1)
        records.match("endpoint_a", a, _BASIS)
        records.match("endpoint_b", b, _BASIS)
        if np.isnan(a) or records.fixed["policy"] != one.level:
            continue
        profiles = plain.released(reused.profiles(one.level), bundle.setup.rules.precision)
        votes = (profiles[int(a)] - profiles[int(b)])[reused.weights(one.level).argmax(axis=1)]
        if (np.abs(votes) > 2 * plain.TOLERANCE).all():
            for name, side in (("router_reused", reused), ("router_heldout", heldout)):
                scores = np.where(votes > 0, side.task_scores[int(a)], side.task_scores[int(b)])
                records.match(name, scores @ side.weights("aggregate")[:, 0], _BASIS)


def _check_forecast(bundle: Recomputed, trial: int, reused: Side, heldout: Side) -> None:
    level, records = bundle.setup.rules.feedback, bundle.records["forecast.parquet"].at(trial=trial)
    a, b = _pair(bundle, reused, "top5", level, "score")
    if np.isnan(a):
        records.match("forecast_heldout", np.nan, _BASIS)
        return
    probes = np.array(records.axes["probes"])
    records.match("forecast_reused", reused.forecast(level, int(a), int(b), probes), _BASIS)
    records.match("forecast_heldout", heldout.overall[[int(a), int(b)]].mean(), _BASIS)


def _check_walkthrough(
    document: dict[str, Any], benchmark: Benchmark, snapshot: Snapshot, is_reused: Array
) -> None:
    reused, heldout = Side(benchmark, is_reused), Side(benchmark, ~is_reused)
    for key, values in (("item", snapshot.items), ("task", snapshot.tasks), ("reused", is_reused)):
        walkthrough.match(document, "items", key, np.array(values), _BASIS)
    profiles = dict(zip(snapshot.models, reused.task_scores.tolist(), strict=True))
    compare_value(f"{walkthrough.FILE}/profiles", document["profiles"], profiles, _BASIS)
    a, b = (snapshot.scores[snapshot.models.index(document["endpoints"][end])] for end in "ab")
    probes = np.where(walkthrough.column(document, "probes", "to_a"), a, b)
    walkthrough.match(document, "probes", "released", reused.score(probes), _BASIS)
    router = np.where(walkthrough.column(document, "items", "to_a"), a, b)[None]
    for key, side in (("reused", reused), ("heldout", heldout)):
        overall = np.append(side.overall, side.score(router) @ side.weights("aggregate"))
        walkthrough.match(document, "leaderboard", key, overall, _BASIS)
