"""One typical trial, step by step. It names single items, so it is only for data that we ship."""

from typing import Any

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import best
from false_progress.core.attack.endpoints import POOLS, choose_endpoints
from false_progress.core.attack.routes import Flips, Lottery, Single
from false_progress.core.attack.task_linear import Voted, decode_between
from false_progress.core.policies import Plain
from false_progress.core.simulator import SimulatedBoard
from false_progress.studies import health
from false_progress.studies.metrics import Genuine, of_pair_attacks
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup, Tables

SHIPPED = "terminal_science"
BUDGET = 8
RULE = (
    f"Of the eligible trials, the one whose selection loss at {BUDGET} submissions is nearest to "
    "the mean; ties go to the earliest."
)


def _plain(values: Any) -> Any:
    return (np.round(values, 12) + 0.0).tolist()


def record(runner: TrialRunner, setup: Setup, records: pd.DataFrame) -> Tables:
    """From the records of the main study."""
    if runner.snapshot.name != SHIPPED:
        return {}
    genuine = Genuine.of(health.STUDY.record(runner, setup))
    chosen = records[(records["endpoints"] == "top5") & (records["submissions"] == BUDGET)]
    losses = of_pair_attacks(chosen, genuine).set_index("trial")["selection_loss_pp"].dropna()
    if losses.empty:
        return {}
    number = int(losses.index[best(-(losses - losses.mean()).abs().to_numpy() / 100)])
    trial, snapshot = runner.sampler.trial(number), runner.snapshot
    board = SimulatedBoard(trial, Plain("task"))
    listing, models = board.listing, snapshot.models
    pair = choose_endpoints(listing, "top5")
    assert pair is not None
    endings = decode_between(pair, board, range(2, BUDGET + 1), trial.coins())
    routes = [ending.route for ending in endings if isinstance(ending.route, Voted)]
    route, prompts = routes[-1], runner.sampler.whole.prompts
    lottery = Lottery(trial.coins())
    probes = Flips(Single(pair[1]), Single(pair[0]), lottery, range(BUDGET - 1))
    released = SimulatedBoard(trial, Plain("task")).submit_all(probes).scores
    items = zip(
        snapshot.items,
        snapshot.tasks,
        trial.is_reused.tolist(),
        _plain(np.column_stack([each.votes(prompts) for each in routes])),
        (route.choose(prompts) == pair[0]).tolist(),
        strict=True,
    )
    reused = _plain(np.append(genuine.reused[number], trial.reused.score([route]).overall))
    heldout = _plain(np.append(genuine.heldout[number], trial.heldout.score([route]).overall))
    document = {
        "rule": RULE,
        "trial": number,
        "budget": BUDGET,
        "tasks": list(trial.layout.tasks),
        "endpoints": {"a": models[pair[0]], "b": models[pair[1]]},
        "profiles": dict(zip(models, _plain(listing.scores), strict=True)),
        "frontier": [models[model] for model in POOLS["frontier"](listing)],
        "probes": [
            {"to_a": picked.tolist(), "released": _plain(scores)}
            for picked, scores in zip(lottery.picks(prompts, probes.draws).T, released, strict=True)
        ],
        "items": [
            dict(zip(("item", "task", "reused", "votes", "to_a"), item, strict=True))
            for item in items
        ],
        "leaderboard": [
            {"name": name, "router": i == len(models), "reused": reused[i], "heldout": heldout[i]}
            for i, name in enumerate([*models, "Final router"])
        ],
        "selection_loss_pp": _plain(losses[number]),
    }
    return {"walkthrough.json": document}
