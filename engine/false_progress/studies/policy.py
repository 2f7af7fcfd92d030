"""The policy study: task, category or one-score feedback from start to end, in the same trials."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import pandas as pd

from false_progress.core.attack.endpoints import choose_endpoints
from false_progress.core.policies import Plain
from false_progress.core.rules import LEVELS
from false_progress.core.trial import Trial
from false_progress.studies import main, metrics, pair_attack
from false_progress.studies.pair_attack import PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import Grid, Setup, Study, Tables

FILE = "policy.parquet"


def _measure(trial: Trial, budgets: Sequence[int]) -> list[Block]:
    attacks = [PairAttack(trial, Plain(level), trial.layout.rules.ranking) for level in LEVELS]
    return [
        {"endpoints": "ranked5", **attack.run(choose_endpoints(attack.listing, "ranked5"), budgets)}
        for attack in attacks
    ]


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    records = runner.run("policy study", partial(_measure, budgets=setup.budgets))
    return {FILE: pair_attack.tidy(records)}


def _grids(setup: Setup) -> Iterator[Grid]:
    for level in LEVELS:  # Apart, since their standings differ in length.
        columns = pair_attack.columns(setup, level, setup.rules.ranking)
        yield Grid(FILE, pair_attack.keys(setup, ["ranked5"], [level]), columns, (level, "policy"))


def _summarise(records: Tables, setup: Setup) -> Tables:
    measured = metrics.of_pair_attacks(records[FILE], metrics.Genuine.of(records))
    under = {level: measured[measured["policy"] == level] for level in LEVELS}
    summaries = [main.summary(records, setup, "policy")]
    for first, second in combinations(LEVELS, 2):
        differences = under[first].assign(
            policy=f"{first}-{second}",
            **{name: under[first][name] - under[second][name].to_numpy() for name in metrics.HARM},
        )
        summaries.append(setup.summarise(differences, "policy", metrics.HARM))
    return {"summary.csv": pd.concat(summaries, ignore_index=True)}


STUDY = Study(_record, _grids, _summarise)
