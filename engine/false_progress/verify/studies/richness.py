"""The richness study: three groupings of the tasks for each number of released scores."""

import numpy as np
import pandas as pd

from false_progress.errors import CheckError
from false_progress.verify import contest, plain
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.contest import Contest
from false_progress.verify.genuine import Genuine
from false_progress.verify.plain import Array

_MIN_TASKS = 9
_GROUPINGS = range(3)
_METRICS = (*contest.HARMS, "router_reused_pp", "regret_pp", "history_gap_pp")


def check(audit: Audit, genuine: Genuine) -> list[Contest]:
    tasks, budgets = audit.protocol.tasks, audit.protocol.budgets
    if tasks < _MIN_TASKS:
        raise CheckError(f"The richness study needs {_MIN_TASKS} tasks; the manifest has {tasks}.")
    policies = {f"groups:{n}": n for n in sorted({1, 2, 3, tasks // 3, tasks // 2, tasks})}
    records = audit.read(
        "richness.parquet",
        {
            "endpoints": ["top5"],
            "policy": list(policies),
            "grouping": _GROUPINGS,
            "submissions": budgets,
        },
        contest.columns(audit, "task", "score"),
    )
    contests, ranges, thresholds = [], [], []
    for policy, scores in policies.items():
        measured = []
        for grouping in _GROUPINGS:
            # There is only one way to cut the tasks into one group, or into one group each.
            feedback = policy if scores in (1, tasks) else f"{policy}/{grouping}"
            own = records.at(endpoints="top5", policy=policy, grouping=grouping)
            one = Contest(own, genuine, "top5", "task", "score", feedback)
            one.check()
            contests.append(one)
            measured.append(one.metrics())
        stacked = {name: np.stack([each[name] for each in measured], -1) for name in _METRICS}
        averaged = {name: values.mean(axis=-1) for name, values in stacked.items()}
        baseline = {name: values for name, values in one.baseline().items() if name in _METRICS}
        audit.summarise(Condition("richness", "none", policy, "top5"), [0], baseline)
        audit.summarise(Condition("richness", "task_linear", policy, "top5"), budgets, averaged)
        ranges += [
            (scores, budget, name, means.mean(), means.min(), means.max())
            for name in contest.HARMS
            for budget, means in zip(budgets, plain.mean(stacked[name]), strict=True)
        ]
        thresholds += [
            (scores, name, budget, scores * (budget - 1))
            for name, budget in _first_budgets(budgets, averaged, baseline).items()
        ]
    names = ["scores_returned", "submissions", "metric", "mean", "grouping_min", "grouping_max"]
    audit.check_table("groupings.csv", pd.DataFrame(ranges, columns=names), names[:3])
    names = ["scores_returned", "threshold", "submissions", "scores_released"]
    audit.check_table("thresholds.csv", pd.DataFrame(thresholds, columns=names), names[:2])
    return contests


def _first_budgets(
    budgets: list[int], attacked: dict[str, Array], baseline: dict[str, Array]
) -> dict[str, float]:
    """The first budget that reaches each threshold. The static router does not count."""
    rise = plain.mean(attacked["score_gap_pp"]) - plain.mean(baseline["score_gap_pp"])
    firsts = {}
    for name, curve, level in (
        ("false_winner_90", plain.mean(attacked["false_winner"]), 0.9),
        ("gap_plus_1pp", rise / 100, 0.01),
        ("gap_plus_2pp", rise / 100, 0.02),
    ):
        reached = np.array(budgets)[plain.tenths(curve) >= plain.tenths(level)]
        firsts[name] = min(reached[reached > 1], default=np.nan)
    return firsts
