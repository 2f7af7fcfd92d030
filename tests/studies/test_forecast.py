import math

import numpy as np
import pandas as pd
import pytest

from false_progress.core.entries import ItemSet
from false_progress.core.snapshot import Snapshot
from false_progress.studies import forecast, health
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup
from support.generated import random_snapshot


def test_the_formula_on_a_case_small_enough_to_work_out():
    snapshot = Snapshot.build(
        "small",
        models=["a", "b"],
        items=list("uvwxyz"),
        tasks=list("sssttt"),
        scores=[[1, 0, 1, 1, 0, 0], [0, 0.5, 1, 0, 0, 0]],
    )
    items = ItemSet(snapshot, np.arange(6))
    score = forecast.expected_score(
        items, snapshot.layout.groupings["task"], (0, 1), np.array([2.0])
    )
    gain = math.erf(1 / 0.5) + 0.5 * math.erf(0.5 / 1) + 1  # Task t has one divided item.
    assert score == pytest.approx([(3 / 6 + 1.5 / 6) / 2 + gain / 12])


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"feedback": "aggregate", "weighting": "tasks"},
        {"feedback": "category", "weighting": "categories", "chance": {"task0": 0.25}},
    ],
)
def test_the_forecast_matches_the_simulation(rules):
    snapshot = random_snapshot(sizes=(600, 300, 150, 90), levels=4, **rules)
    with TrialRunner(snapshot, trials=150, seed=0) as runner:
        sampler, level = runner.sampler, snapshot.rules.feedback
        errors = []
        for trial in map(sampler.trial, range(runner.trials)):
            simulated = forecast._attack(trial)[0].run((1, 0), (4, 32, 256))["router_reused"]
            grouping, probes = trial.layout.groupings[level], np.array([3, 31, 255])
            errors.append(
                simulated - forecast.expected_score(trial.reused, grouping, (1, 0), probes)
            )
    np.testing.assert_allclose(100 * np.mean(errors, axis=0), 0, atol=0.3)


def test_subsamples_halve_the_reused_set_and_fail_sooner():
    with TrialRunner(random_snapshot(sizes=(4800, 4800), models=20), trials=12, seed=0) as runner:
        setup = Setup.of(runner)
        records = health.STUDY.record(runner, setup) | forecast.STUDY.record(runner, setup)
    table = forecast.STUDY.summarise(records, setup)["sizing.csv"]
    assert table["reused_items"].tolist() == [3200, 1600, 800, 400, 200]
    assert table["simulated_budget"].iloc[0] > table["simulated_budget"].iloc[-1]
    assert np.abs(np.log2(table["forecast_budget"] / table["simulated_budget"])).max() <= 1


def test_items_needed_follow_from_where_the_forecast_crosses():
    curve = pd.DataFrame({"probes": forecast.PROBES, "harm": np.log2(forecast.PROBES)})
    assert forecast.crossing(curve, "harm", 2) == pytest.approx(4)
    assert forecast.crossing(curve, "harm", 99) == math.inf
    assert forecast.items_needed(100, 4, 33) == 800
    assert math.isnan(forecast.items_needed(100, math.inf, 33))
