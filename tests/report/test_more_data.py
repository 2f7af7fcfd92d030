"""The estimate of the items that a budget needs, against benchmarks that have that many."""

import pytest

from false_progress import stress_test
from false_progress.leaderboard.policies import Plain
from false_progress.report import more_data
from false_progress.studies import defence, health
from false_progress.studies.lab import Lab, powers_of_two
from false_progress.studies.lifespan import Tolerances, strain
from false_progress.studies.metrics import Genuine
from support.generated import random_snapshot


def attacked(reused_items, level):
    """Whether four tasks with that many items fail within 16 submissions, and the estimate."""
    snapshot = random_snapshot(sizes=[reused_items * 3 // 4] * 4, feedback=level)
    policies = list(dict.fromkeys([Plain(level), Plain("aggregate")]))
    with Lab(snapshot, trials=60, seed=0) as lab:
        genuine = Genuine(health.genuine_records(lab))
        records = defence.measure(lab, policies, powers_of_two(16), Tolerances())
        summary = defence.summary(lab, records, genuine)
        estimate = more_data.estimate(lab, genuine, summary, Tolerances())[0]
    return strain(summary, Tolerances()).query("policy == @level")["fails"].any(), estimate


@pytest.mark.parametrize("level", ["task", "aggregate"])
def test_twice_the_estimate_holds_and_a_quarter_of_it_fails(level):
    # The estimate assumes the present gaps between models. At 400 items, chance swaps the top two.
    fails, estimate = attacked(1600, level)
    assert fails
    assert not estimate["beyond_forecast"]
    assert not attacked(estimate["reused_items"] * 2, level)[0]
    assert attacked(estimate["reused_items"] // 4, level)[0]


def test_an_estimate_at_the_end_of_the_forecast_is_not_called_a_bound(tmp_path):
    scores = random_snapshot(sizes=[4] * 20).to_frame()
    report = stress_test(scores, budget=2, trials=20, max_loss=0.01, max_inflation=0.01)
    task = report.to_dict()["items_needed"][0]
    assert task["beyond_forecast"]
    text = report.save(tmp_path / "report").with_suffix(".md").read_text(encoding="utf-8")
    assert f"very roughly {task['reused_items']:,}" in text
    assert "many times smaller or larger" in text
