"""The richness study: only the number of released scores changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, comparable, round_to_step
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.endpoints import choose_endpoints
from false_progress.core.coins import Coins
from false_progress.core.policies import Plain
from false_progress.core.rules import Layout
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.snapshot import Snapshot
from false_progress.core.step import Policy
from false_progress.core.trial import Trial
from false_progress.studies import metrics, pair_attack
from false_progress.studies.intervals import CONDITION
from false_progress.studies.pair_attack import PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import Grid, Setup, Study, Tables

FILE = "richness.parquet"
MIN_TASKS = 9
GROUPINGS = 3
STEP_PP = 0.001
METRICS = (*metrics.HARM, "router_reused_pp", "regret_pp", "history_gap_pp")


@dataclass(frozen=True)
class Groups(Policy):
    """Release the mean task score of each group of tasks."""

    groups: Grouping

    def __post_init__(self) -> None:
        """There is no setting to check."""

    @property
    def name(self) -> str:
        return f"groups:{len(self.groups.names)}"

    def grouping(self, layout: Layout) -> Grouping:
        return self.groups

    def blur(self, scores: Floats, first: int, coins: Coins, layout: Layout) -> Floats:
        overall = super().blur(scores[:, :1], first, coins, layout)
        return np.column_stack([overall, round_to_step(scores[:, 1:], STEP_PP)])


def score_counts(tasks: int) -> list[int]:
    """1, the task count, and up to four values between; for 18 tasks, 1, 2, 3, 6, 9 and 18."""
    return sorted({1, 2, 3, tasks // 3, tasks // 2, tasks})


def _deal(tasks: int, groups: int, coins: Coins) -> Groups:
    """Cut shuffled tasks into groups whose sizes differ by at most one."""
    labels = coins.permutation(tasks) * groups // tasks
    numbers: dict[int, int] = {}  # By first appearance, so that equal partitions are equal.
    of_task = tuple(numbers.setdefault(label, len(numbers)) for label in labels.tolist())
    return Groups(Grouping(tuple(map(str, range(groups))), of_task))


def _measure(
    trial: Trial, policies: Sequence[tuple[int, Groups]], budgets: Sequence[int]
) -> list[Block]:
    pair = choose_endpoints(SimulatedBoard(trial, Plain("task")).listing, "top5")
    attack: Callable[[Groups], Block] = cache(
        lambda policy: PairAttack(trial, policy, "score").run(pair, budgets)
    )
    return [{"endpoints": "top5", "grouping": n, **attack(policy)} for n, policy in policies]


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    policies = [
        (number, _deal(setup.tasks, groups, Coins(setup.seed, number, "grouping")))
        for groups in score_counts(setup.tasks)
        for number in range(GROUPINGS)
    ]
    experiment = partial(_measure, policies=policies, budgets=setup.budgets)
    return {FILE: pair_attack.tidy(runner.run("richness study", experiment))}


def _grids(setup: Setup) -> Iterator[Grid]:
    policies = [f"groups:{count}" for count in score_counts(setup.tasks)]
    keys = pair_attack.keys(setup, ["top5"], policies)
    keys |= {"grouping": range(GROUPINGS)}
    yield Grid(FILE, keys, pair_attack.columns(setup, "task", "score"))


def _summarise(tables: Tables, setup: Setup) -> Tables:
    records, genuine = tables[FILE], metrics.Genuine.of(tables)
    measured = metrics.of_pair_attacks(records, genuine)
    summaries = []
    for rows, names in (
        (metrics.without_attack(records, genuine), metrics.HARM),
        (measured, METRICS),
    ):
        per_trial = rows.groupby(["trial", *CONDITION], sort=False)[list(names)].mean()
        summaries.append(setup.summarise(per_trial.reset_index(), "richness", names))
    summary = pd.concat(summaries, ignore_index=True)
    return {
        "summary.csv": summary,
        "groupings.csv": _ranges(measured),
        "thresholds.csv": _thresholds(summary),
    }


def _scores_returned(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(scores_returned=table["policy"].str.removeprefix("groups:").astype(int))


def _ranges(measured: pd.DataFrame) -> pd.DataFrame:
    keys = ["scores_returned", "submissions"]
    means = _scores_returned(measured).groupby([*keys, "grouping"])[list(metrics.HARM)].mean()
    values = means.reset_index().melt([*keys, "grouping"], var_name="metric")
    spread = values.groupby([*keys, "metric"])["value"]
    return spread.agg(mean="mean", grouping_min="min", grouping_max="max").reset_index()


def _thresholds(summary: pd.DataFrame) -> pd.DataFrame:
    """The first budget that reaches each threshold. Budget 1 is a control, so it does not count."""
    rows = []
    for scores, curves in _scores_returned(summary).groupby("scores_returned"):
        means = curves.pivot(index="submissions", columns="metric", values="mean")
        gap_rise = (means["score_gap_pp"] - means["score_gap_pp"][0]) / 100
        for threshold, curve, level in (
            ("false_winner_90", means["false_winner"], 0.9),
            ("gap_plus_1pp", gap_rise, 0.01),
            ("gap_plus_2pp", gap_rise, 0.02),
        ):
            reached = curve.index[(comparable(curve.to_numpy()) >= comparable(level))]
            rows.append((scores, threshold, next((k for k in reached if k > 1), np.nan)))
    table = pd.DataFrame(rows, columns=["scores_returned", "threshold", "submissions"])
    table = table.astype({"submissions": "Int64"})
    return table.assign(scores_released=table["scores_returned"] * (table["submissions"] - 1))


def _needs(snapshot: Snapshot) -> str | None:
    enough = len(snapshot.layout.tasks) >= MIN_TASKS
    return None if enough else f"a snapshot with at least {MIN_TASKS} tasks"


STUDY = Study(_record, _grids, _summarise, _needs)
