"""Fixed against fresh routers: how much of the mean loss is the luck of one set of probes?"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, comparable, exceeds, round_to_step
from false_progress.core.attack.endpoints import choose_endpoints
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.coins import Coins
from false_progress.core.policies import Plain
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.snapshot import Snapshot
from false_progress.core.trial import Trial
from false_progress.studies.intervals import bootstrap
from false_progress.studies.metrics import Genuine
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import (
    FLAG,
    OPTIONAL_SCORE,
    Grid,
    Setup,
    Study,
    Tables,
    model_column,
)

FILE = "variance.parquet"
ROUTER_COLUMNS = {
    "router_reused": OPTIONAL_SCORE,
    "router_heldout": OPTIONAL_SCORE,
    "router_selected": FLAG,
}
BUDGET = 128
MAX_SETS = 250
ORIGINALS = ("terminal_science", "terminal_bench_4")
"""The snapshots for which the original study gives a figure from one set of probes."""


def _measure(trial: Trial, sets: int) -> list[Block]:
    """Every set of probes against this trial's split."""
    board = SimulatedBoard(trial, Plain(trial.layout.rules.feedback))
    pair = choose_endpoints(board.listing, "top5")
    reused = heldout = np.full(sets, np.nan)
    selected = np.zeros(sets, dtype=bool)
    if pair is not None:
        coins = (Coins(trial.sampler.seed, number, "set") for number in range(sets))
        endings = [decode_between(pair, board.copy(), [BUDGET], each)[0] for each in coins]
        routes = [ending.route for ending in endings if ending.route]
        reused, heldout = trial.reused.score(routes).overall, trial.heldout.score(routes).overall
        shown = round_to_step(reused, trial.layout.rules.step_pp)
        selected = comparable(shown) > comparable(board.genuine_shown.max())
    return [
        {
            "set": np.arange(sets),
            "before": trial.top_scorer,
            "router_reused": reused,
            "router_heldout": heldout,
            "router_selected": selected,
        }
    ]


def _fixed(column: "pd.Series[float]", sets: int) -> Floats:
    """Replicates × trials. Replicate r meets set r in every trial."""
    return np.asarray(column, dtype=np.float64).reshape(-1, sets).T


def _fresh(column: "pd.Series[float]", sets: int) -> Floats:
    """Replicate r meets set r + t in trial t, so the same runs give it a new set each time."""
    fixed = _fixed(column, sets)
    trial = np.arange(fixed.shape[1])
    return np.take_along_axis(fixed, np.add.outer(np.arange(sets), trial) % sets, axis=0)


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    experiment = partial(_measure, sets=min(setup.trials, MAX_SETS))
    return {FILE: runner.run("router variance", experiment)}


def _grids(setup: Setup) -> Iterator[Grid]:
    keys = {"trial": range(setup.trials), "set": range(min(setup.trials, MAX_SETS))}
    yield Grid(FILE, keys, {"before": model_column(setup), **ROUTER_COLUMNS})


def _summarise(tables: Tables, setup: Setup) -> Tables:
    records, sets = tables[FILE], min(setup.trials, MAX_SETS)
    _, before = Genuine.of(tables).before(records)
    loss = 100 * (before - records["router_heldout"]) * records["router_selected"]
    parts = []
    for routers, arrange in (("fixed", _fixed), ("fresh", _fresh)):
        values = arrange(loss, sets)
        part = pd.DataFrame({"routers": routers, "replicate": np.arange(sets)})
        part = part.assign(**bootstrap(values, setup.seed, setup.resamples))
        part["standard_error"] = pd.DataFrame(values).sem(axis=1)
        misses = exceeds(part["low"], loss.mean()) | exceeds(loss.mean(), part["high"])
        part["covers"] = ~misses & (part["trials"] > 0)
        for side in ("router_reused", "router_heldout"):
            part[f"{side}_pp"] = 100 * pd.DataFrame(arrange(records[side], sets)).mean(axis=1)
        parts.append(part.drop(columns="trials"))
    return {"variance.csv": pd.concat(parts, ignore_index=True)}


def _needs(snapshot: Snapshot) -> str | None:
    return None if snapshot.name in ORIGINALS else " or ".join(ORIGINALS)


STUDY = Study(_record, _grids, _summarise, _needs)
