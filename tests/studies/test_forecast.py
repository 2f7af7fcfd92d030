"""The forecast against the simulation. `verify --inputs` holds its formula to the reference."""

import numpy as np
import pytest

from false_progress.studies import forecast, health
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup
from support.generated import random_snapshot


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"feedback": "category", "weighting": "tasks"},
        {"feedback": "category", "weighting": "categories", "chance": {"task0": 0.25}},
    ],
)
def test_the_forecast_matches_the_simulation(rules):
    snapshot = random_snapshot(models=20, sizes=(600, 300, 150, 90), levels=4, **rules)
    with TrialRunner(snapshot, trials=150, seed=0) as runner:
        setup = Setup.of(runner, budgets=(1, 4, 32, 256))
        records = health.STUDY.record(runner, setup) | forecast.STUDY.record(runner, setup)
    summary = forecast.STUDY.summarise(records, setup)["summary.csv"]
    means = summary.pivot(index="submissions", columns="metric", values="mean")
    assert summary["trials"].min() > 50
    np.testing.assert_allclose(means["forecast_reused_pp"], means["router_reused_pp"], atol=0.3)
    assert means["router_reused_pp"][256] > means["router_reused_pp"][4] + 3
