"""Rebuild a bundle's records from the item scores, with the plain reference.

The engine loads the snapshot, draws its splits, and remakes the record holders.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from false_progress.bundles.verify import reference
from false_progress.bundles.verify.consistency import PAIR
from false_progress.bundles.verify.records import TOLERANCE, Records, compare_value
from false_progress.bundles.verify.reference import Benchmark, Pair, Side, Trial, comparable
from false_progress.bundles.verify.verification import Verified
from false_progress.core.rules import LEVELS
from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Sampler
from false_progress.errors import CheckError, InputError
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import audit, development
from false_progress.studies.boards import SPLIT_FILES
from false_progress.studies.runner import TrialRunner

REPLAYED_BUDGET = 8
"""Attacks are replayed up to here."""
_BASIS = "the item scores"


class Splits:
    """A snapshot's trials as the engine splits them, if that follows the protocol."""

    def __init__(self, snapshot: Snapshot, seed: int) -> None:
        self.benchmark, self._sampler = Benchmark(snapshot), Sampler(snapshot, seed)
        self._seed, self._by_category = seed, snapshot.split_by_category
        _, first, key = np.unique(self.benchmark.codes, return_index=True, return_inverse=True)
        self._twin = first[key]

    def trial(self, number: int) -> Trial:
        is_reused, twin = self._sampler.trial(number).is_reused, self._twin
        if (is_reused != is_reused[twin]).any():
            raise CheckError(f"The split of trial {number} parts items that share a prompt key.")
        tasks = self.benchmark.task_of_item
        sizes, held = np.bincount(tasks), np.bincount(tasks, ~is_reused)
        exact = self.benchmark.rules.heldout_share * sizes
        targets = np.clip(np.rint(exact), 1, sizes - 1)
        met = (held == targets) | (self._by_category & (np.abs(held - exact) < 1))
        # Items that share a prompt key may keep their tasks from the exact count.
        excused = np.bincount(tasks, np.bincount(twin)[twin] > 1) > 0
        for task in np.flatnonzero(~(met | excused) | (held == 0) | (held == sizes)):
            raise CheckError(
                f"The split of trial {number} holds out {held[task]:.0f} items of the task "
                f"{self.benchmark.tasks[task]!r}, not {targets[task]:.0f}."
            )
        return Trial(self.benchmark, is_reused, self._seed, number)


def check(bundle: Verified) -> str:
    """Gives what was checked, in words."""
    if bundle.is_development:
        for file, table in development.record().items():
            bundle.records[file].equal(table, "the runs' files")
        return "input files; the raw results of the runs rebuilt from them"
    try:
        snapshot = load_snapshot(bundle.name)
    except InputError as error:
        raise InputError(f"The inputs were not checked. {error}") from error
    _check_snapshot(bundle, snapshot)
    return (
        "input files, digest and splits; genuine scores, endpoints, any forecast and the attack "
        f"to {REPLAYED_BUDGET} submissions rebuilt from the item scores"
    )


def _check_snapshot(bundle: Verified, snapshot: Snapshot) -> None:
    setup, files = bundle.setup, bundle.records
    splits = Splits(snapshot, setup.seed)
    facts = {
        "sha256": snapshot.digest(),
        "items": len(snapshot.items),
        "tasks": len(set(snapshot.tasks)),
        "categories": len(set(snapshot.categories)),
        "reused_items": len(splits.trial(0).reused.items),
    }
    stated = {name: bundle.manifest["snapshot"][name] for name in facts}
    compare_value("manifest.json/snapshot", stated, facts, _BASIS)
    compare_value("models.csv/model", list(setup.models), list(snapshot.models), _BASIS)
    rebuilt = defaultdict(list)
    for number in range(setup.trials):
        for file, columns in _rebuild(splits.trial(number), bundle):
            rebuilt[file].append(pd.DataFrame({"trial": number, **columns}))
    for file, parts in rebuilt.items():
        files[file].agree(pd.concat(parts), _BASIS)
    for records in files.values():
        if "late_heldout" in records.table:
            _check_leaders(records, splits)
    if "records" in bundle.studies:
        with TrialRunner(snapshot, trials=1, seed=setup.seed) as runner:
            for file, table in audit.RECORDS.record(runner, setup).items():
                files[file].equal(table, _BASIS)


def _rebuild(trial: Trial, bundle: Verified) -> Iterator[tuple[str, dict[str, Any]]]:
    """Some of one trial's records, each with the name of its file."""
    setup, rules = bundle.setup, trial.rules
    budgets = [budget for budget in setup.budgets if budget <= REPLAYED_BUDGET]
    yield "genuine.parquet", _genuine(trial)
    attacks = []
    if "main" in bundle.studies:
        attacks += [("main.parquet", rule, rules.feedback) for rule in setup.endpoints]
    if "policy" in bundle.studies:
        attacks += [("policy.parquet", "ranked5", level) for level in LEVELS]
    for file, rule, level in attacks:
        pair = trial.pair(rule, level, rules.ranking)
        labels = {"endpoints": rule, "policy": level, "submissions": budgets, **_endpoints(pair)}
        if pair is None:
            yield file, labels | {"before": trial.rank(level, rules.ranking).argmin()}
        else:
            yield file, labels | trial.attack(pair, level, budgets)
    if "richness" in bundle.studies:
        pair = trial.pair("top5", "task", "score")
        yield "richness.parquet", {"submissions": [1], **_endpoints(pair)}
    if "defence" in bundle.studies:
        pair, probes = trial.pair("top5", rules.feedback, "score"), np.array(setup.budgets[1:]) - 1
        reused, heldout = np.full(len(probes), np.nan), np.nan
        if pair is not None:
            reused = trial.reused.forecast(pair, rules.feedback, probes)
            heldout = trial.heldout.overall[list(pair)].mean()
        forecast = {"forecast_reused": reused, "forecast_heldout": heldout}
        yield "forecast.parquet", {"submissions": probes + 1, **forecast}


def _endpoints(pair: Pair | None) -> dict[str, float]:
    return dict(zip(PAIR, pair or (np.nan, np.nan), strict=True))


def _genuine(trial: Trial) -> dict[str, Any]:
    reused, heldout, rules = trial.reused, trial.heldout, trial.rules
    models = np.arange(len(reused.overall))
    leader = int(trial.rank(rules.feedback, rules.ranking).argmin())
    beyond_noise = reused.overall[leader] - reused.overall - 1.96 * reused.paired_errors(leader)
    columns = {"model": models, "reused": reused.overall, "heldout": heldout.overall}
    columns["within_noise"] = (comparable(beyond_noise) <= 0) & (models != leader)
    if rules.ranking != "win_rate":
        return columns
    profiles = {level: trial.shown(reused.genuine, level) for level in ("task", "category")}
    profiles["heldout"] = heldout.genuine @ heldout.weights(rules.feedback)
    return columns | {
        f"{name}_standings": list(reference.standings(scores, scores))
        for name, scores in profiles.items()
    }


def _check_leaders(costs: Records, splits: Splits) -> None:
    """Every leader of an honest replay is a genuine model. Resampled boards hold out all items."""
    heldout = Side(splits.benchmark, np.ones(len(splits.benchmark.codes), dtype=bool)).overall
    if costs.file == SPLIT_FILES.costs:
        trials = [
            splits.trial(number).heldout.overall for number in range(costs["trial"].max() + 1)
        ]
        heldout = np.array(trials)[costs["trial"]]
    for name in costs.table.columns.drop(costs.keys):
        distances = np.abs(costs[name][:, None] - heldout).min(axis=1)
        costs.require(distances <= TOLERANCE, f"{name} is no genuine model's score")
