"""The policy study: task, category or one-score feedback from start to end, in the same trials."""

from itertools import combinations
from typing import get_args

import pandas as pd

from false_progress.attack.endpoints import choose_endpoints
from false_progress.leaderboard.policies import Plain
from false_progress.leaderboard.rules import Level
from false_progress.leaderboard.trial import Trial
from false_progress.studies import main, metrics
from false_progress.studies.contest import Contest, tidy
from false_progress.studies.lab import Block, Lab, Tables

LEVELS: tuple[Level, ...] = get_args(Level)


def _measure(trial: Trial) -> list[Block]:
    contests = [Contest(trial, Plain(level), trial.layout.rules.ranking) for level in LEVELS]
    return [
        {
            "endpoints": "ranked5",
            **contest.attack(choose_endpoints(contest.listing, "ranked5"), main.BUDGETS),
        }
        for contest in contests
    ]


def run(lab: Lab, genuine: metrics.Genuine) -> Tables:
    records = tidy(lab.run("policy study", _measure))
    measured = metrics.of_contests(records, genuine)
    under = {level: measured[measured["policy"] == level] for level in LEVELS}
    summaries = [main.summary(lab, "policy", records, genuine)]
    for first, second in combinations(LEVELS, 2):
        differences = under[first].assign(
            policy=f"{first}-{second}",
            **{name: under[first][name] - under[second][name].to_numpy() for name in metrics.HARM},
        )
        summaries.append(lab.summarise(differences, "policy", metrics.HARM))
    return {"policy.parquet": records, "summary.csv": pd.concat(summaries, ignore_index=True)}
