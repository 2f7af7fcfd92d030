"""The main study: the attack at every budget, under several endpoint rules, with its controls."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import pandas as pd

from false_progress.core.attack.endpoints import choose_endpoints
from false_progress.core.policies import Plain
from false_progress.core.trial import Trial
from false_progress.studies import metrics, pair_attack, walkthrough
from false_progress.studies.pair_attack import PairAttack
from false_progress.studies.runner import Block, TrialRunner
from false_progress.studies.study import Grid, Setup, Study, Tables

FILE = "main.parquet"


def measure(trial: Trial, rules: Sequence[str], budgets: Sequence[int]) -> list[Block]:
    own = trial.layout.rules
    attack = PairAttack(trial, Plain(own.feedback), own.ranking)
    run = cache(partial(attack.run, budgets=budgets))  # Rules often agree on the pair.
    return [{"endpoints": rule, **run(choose_endpoints(attack.listing, rule))} for rule in rules]


def attack_records(runner: TrialRunner, setup: Setup) -> pd.DataFrame:
    experiment = partial(measure, rules=setup.endpoints, budgets=setup.budgets)
    return pair_attack.tidy(runner.run("main study", experiment))


def _record(runner: TrialRunner, setup: Setup) -> Tables:
    records = attack_records(runner, setup)
    return {FILE: records, **walkthrough.record(runner, setup, records)}


def _grids(setup: Setup) -> Iterator[Grid]:
    rules = setup.rules
    keys = pair_attack.keys(setup, setup.endpoints, [rules.feedback])
    yield Grid(FILE, keys, pair_attack.columns(setup, rules.feedback, rules.ranking))


def summary(records: Tables, setup: Setup, study: str = "main") -> pd.DataFrame:
    """Every metric of a study's pair attacks, after their no-attack baseline."""
    attacks, genuine = records[f"{study}.parquet"], metrics.Genuine.of(records)
    baseline = setup.summarise(
        metrics.without_attack(attacks, genuine), study, metrics.OF_THE_LEADER
    )
    attacked = setup.summarise(metrics.of_pair_attacks(attacks, genuine), study, metrics.ALL)
    return pd.concat([baseline, attacked], ignore_index=True)


STUDY = Study(_record, _grids, lambda records, setup: {"summary.csv": summary(records, setup)})
