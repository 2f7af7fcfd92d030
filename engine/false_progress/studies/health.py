"""The genuine models in each trial, and the leaderboard's health with no attacker."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import comparable, ranks
from false_progress.core.metrics import standings, win_rates
from false_progress.core.policies import Plain
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Trial
from false_progress.studies.pair_attack import PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import (
    FLAG,
    SCORE,
    Column,
    Grid,
    Setup,
    Study,
    Tables,
    standings_column,
)

FILE = "genuine.parquet"
NOISE_Z = 1.96
METRICS = ("winners_curse_pp", "leader_stays_first", "models_within_noise")


def _measure(trial: Trial) -> list[Block]:
    rules, genuine = trial.layout.rules, trial.reused.genuine
    attack = PairAttack(trial, Plain(rules.feedback), rules.ranking)
    leader = attack.before
    behind = genuine.overall[leader] - genuine.overall
    noise = NOISE_Z * genuine.paired_errors(genuine.row(leader))
    merit, evidence = trial.heldout.genuine.overall, {}
    if rules.ranking == "win_rate":
        profiles = attack.own_profile(trial.heldout.genuine.task_scores)
        merit, evidence = win_rates(profiles), {"heldout_standings": standings(profiles, profiles)}
        for level in ("task", "category"):
            released = SimulatedBoard(trial, Plain(level)).listing.scores
            evidence[f"{level}_standings"] = standings(released, released)
    models = np.arange(len(behind))
    return [
        {
            "model": models,
            "reused": genuine.overall,
            "heldout": trial.heldout.genuine.overall,
            "reused_rank": ranks(attack.listing.merit),
            "heldout_rank": ranks(merit),
            "within_noise": (comparable(behind - noise) <= 0) & (models != leader),
            **evidence,
        }
    ]


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    """A row for each trial and model. Every study's records are read against these."""
    return {FILE: runner.run("genuine models", _measure)}


def _grids(setup: Setup) -> Iterator[Grid]:
    rank = Column(1, len(setup.models), int)
    columns = {"reused": SCORE, "heldout": SCORE, "reused_rank": rank, "heldout_rank": rank}
    columns["within_noise"] = FLAG
    if setup.rules.ranking == "win_rate":
        columns["heldout_standings"] = standings_column(setup, setup.rules.feedback)
        columns["task_standings"] = standings_column(setup, "task")
        columns["category_standings"] = standings_column(setup, "category")
    yield Grid(FILE, {"trial": range(setup.trials), "model": range(len(setup.models))}, columns)


def _summarise(tables: Tables, setup: Setup) -> Tables:
    records = tables[FILE]
    leaders = records[records["reused_rank"] == 1].drop_duplicates("trial")
    per_trial = leaders.assign(
        attack="none",
        policy=setup.rules.feedback,
        endpoints="none",
        submissions=0,
        winners_curse_pp=100 * (leaders["reused"] - leaders["heldout"]),
        leader_stays_first=leaders["heldout_rank"] == 1,
        models_within_noise=records.groupby("trial")["within_noise"].sum().to_numpy(),
    )

    def by_model(column: str) -> np.ndarray:
        return np.reshape(records[column].to_numpy(), (setup.trials, -1))

    # An order statistic, so that every rank reported is one that occurred.
    positions = [-(-setup.trials * per_mille // 1000) - 1 for per_mille in (500, 25, 975)]
    median, low, high = np.sort(by_model("reused_rank"), axis=0)[positions]
    models = pd.DataFrame(
        {
            "model": setup.models,
            "reused_score_pp": 100 * by_model("reused").mean(axis=0),
            "heldout_score_pp": 100 * by_model("heldout").mean(axis=0),
            "rank_median": median,
            "rank_low": low,
            "rank_high": high,
            "first_share": (by_model("reused_rank") == 1).mean(axis=0),
        }
    )
    return {"summary.csv": setup.summarise(per_trial, "health", METRICS), "models.csv": models}


STUDY = Study(_record, _grids, _summarise)
