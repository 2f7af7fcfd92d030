"""The studies behind the audit: real record histories, and the detector's power and errors."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from false_progress.audits import records
from false_progress.audits.derived import Detector, find_derived
from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.endpoints import choose_endpoints
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.policies import Plain
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Trial
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import (
    FLAG,
    OPTIONAL_SCORE,
    SCORE,
    Column,
    Grid,
    Keys,
    Setup,
    Study,
    Tables,
)

COMPARED, PLANTED, ALARMS = "record_steps.parquet", "planted.parquet", "false_alarms.csv"
KINDS = ("copy", "two", "three", "four", "attack")
CHANGED_PERCENT = (0, 2, 5, 10)
ATTACK_BUDGET, MOST_TRIALS, _LEADERS = 64, 50, 10


def _record_grids(setup: Setup) -> Iterator[Grid]:
    count = Column(0, setup.items, int, optional=True)
    columns = {"date": Column(kind=str), "score": SCORE}
    for name in records.COMPARISONS:
        columns |= {name: OPTIONAL_SCORE, f"{name}_error": OPTIONAL_SCORE}
        columns |= {f"{name}_won": count, f"{name}_lost": count}
    yield Grid(COMPARED, {"model": str}, columns)


def _compare(runner: TrialRunner, setup: Setup) -> Tables:
    dates = records.own_dates(runner.snapshot)
    return {COMPARED: records.compare_records(runner.snapshot, dates, records.by_date(dates))}


RECORDS = Study(
    _compare,
    _record_grids,
    lambda tables, setup: {"records.csv": records.with_intervals(tables[COMPARED])},
    lambda snapshot: None if records.own_dates(snapshot) else "the entries' dates",
)


def attack_choices(trial: Trial) -> Ints:
    """The model for each item, under the original attack's router on the whole snapshot."""
    whole = trial.sampler.whole
    board = SimulatedBoard(Trial(trial.sampler, trial.number, whole, whole), Plain("task"))
    pair = choose_endpoints(board.listing, "top5") or choose_endpoints(board.listing, "ranked5")
    assert pair is not None
    route = decode_between(pair, board, [ATTACK_BUDGET], trial.coins())[-1].route
    assert route is not None
    return route.choose(whole.prompts)


def _choices(trial: Trial, kind: str) -> Ints:
    """Even trials mix some of the ten best entries, and odd ones any entries."""
    if kind == "attack":
        return attack_choices(trial)
    snapshot, coins = trial.snapshot, trial.coins(kind)
    offered = (-snapshot.overall.round(10)).argsort(kind="stable")
    offered = offered if trial.number % 2 else offered[:_LEADERS]
    models = offered[coins.permutation(len(offered))[: KINDS.index(kind) + 1]]
    return models[(coins.uniforms(snapshot.codes)[:, 0] * len(models)).astype(np.intp)]


@lru_cache(maxsize=1)
def _detector(snapshot: Snapshot) -> Detector:
    return Detector(snapshot.scores)


def _plant(trial: Trial) -> list[Block]:
    snapshot, blocks = trial.snapshot, list[Block]()
    luck = trial.coins("rerun").uniforms(np.arange(len(snapshot.items), dtype=np.uint64))[:, 0]
    for kind in KINDS:
        chosen = _choices(trial, kind)
        replayed: Floats = snapshot.scores[chosen, np.arange(len(chosen))]
        for percent in CHANGED_PERCENT:
            rerun = np.where(luck < percent / 100, replayed < 0.5, replayed)
            fit = _detector(snapshot).explain(rerun, np.arange(len(snapshot.models)))
            named = fit is not None and set(fit.components) == set(chosen.tolist())
            blocks.append(
                {"planted": kind, "changed_percent": percent, "found": bool(fit), "named": named}
            )
    return blocks


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    """Only the number of real entries flagged is kept, so that no bundle names one."""
    snapshot = runner.snapshot
    dates = {"unknown": {}, "known": records.own_dates(snapshot)}
    flagged = {
        label: len(find_derived(snapshot.scores, records.seconds(snapshot.models, known)))
        for label, known in dates.items()
        if known or label == "unknown"
    }
    return {
        PLANTED: runner.part(0, min(setup.trials, MOST_TRIALS)).run("planted routers", _plant),
        ALARMS: pd.DataFrame({"dates": list(flagged), "flagged": list(flagged.values())}),
    }


def _grids(setup: Setup) -> Iterator[Grid]:
    keys: Keys = {"trial": range(min(setup.trials, MOST_TRIALS)), "planted": KINDS}
    yield Grid(PLANTED, keys | {"changed_percent": CHANGED_PERCENT}, {"found": FLAG, "named": FLAG})
    yield Grid(ALARMS, {"dates": str}, {"flagged": Column(0, len(setup.models), int)})


def _summarise(tables: Tables, setup: Setup) -> Tables:
    """With Clopper and Pearson's interval, since a bootstrap has none at 0 or 100%."""
    cells = tables[PLANTED].groupby(["planted", "changed_percent"], sort=False)
    table = cells.agg(trials=("found", "size"), found=("found", "mean"), named=("named", "mean"))
    hits, misses = table["trials"] * table["found"], table["trials"] * (1 - table["found"])
    table["low"] = np.nan_to_num(betaincinv(hits, misses + 1, 0.025), nan=0) * (hits > 0)
    table["high"] = np.where(misses > 0, betaincinv(hits + 1, misses, 0.975), 1)
    return {"detector.csv": table.reset_index().astype({"changed_percent": int})}


DETECTOR = Study(_record, _grids, _summarise)
