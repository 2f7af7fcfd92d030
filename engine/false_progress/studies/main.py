"""The main study: the attack at every budget, under several endpoint rules, with its controls."""

from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from false_progress.attack.endpoints import choose_endpoints
from false_progress.leaderboard.policies import Plain
from false_progress.leaderboard.trial import Trial
from false_progress.studies import metrics
from false_progress.studies.contest import Contest, tidy
from false_progress.studies.lab import Block, Lab, Tables, powers_of_two

BUDGETS = powers_of_two(2048)
RULES = ("top5", "frontier", "non_leading")


def measure(trial: Trial, rules: Sequence[str], budgets: Sequence[int]) -> list[Block]:
    own = trial.layout.rules
    contest = Contest(trial, Plain(own.feedback), own.ranking)
    attack = cache(partial(contest.attack, budgets=budgets))  # Rules often agree on the pair.
    return [
        {"endpoints": rule, **attack(choose_endpoints(contest.listing, rule))} for rule in rules
    ]


def summary(lab: Lab, study: str, records: pd.DataFrame, genuine: metrics.Genuine) -> pd.DataFrame:
    """Every metric of some contests, after their no-attack baseline."""
    baseline = lab.summarise(metrics.without_attack(records, genuine), study, metrics.OF_THE_LEADER)
    attacked = lab.summarise(metrics.of_contests(records, genuine), study, metrics.ALL)
    return pd.concat([baseline, attacked], ignore_index=True)


def run(
    lab: Lab,
    genuine: metrics.Genuine,
    rules: Sequence[str] = RULES,
    budgets: Sequence[int] = BUDGETS,
) -> Tables:
    records = tidy(lab.run("main study", partial(measure, rules=rules, budgets=budgets)))
    return {"main.parquet": records, "summary.csv": summary(lab, "main", records, genuine)}
