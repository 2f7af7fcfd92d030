"""Policies under attack and for honest entrants, as a report measures them."""

import numpy as np
import pandas as pd
import pytest

from false_progress import stress_test
from support.generated import random_scores

ONE_ROUTER = {"attacks": ["best_per_task"], "budget": 1}


def means(report):
    """By policy, attack and metric, at the last budget."""
    rows = report.summary.query("study == 'defence'").sort_values("submissions")
    return rows.groupby(["policy", "attack", "metric"])["mean"].last()


@pytest.mark.slow
def test_history_breaks_a_stair_and_not_a_guarded_set():
    scores = random_scores(models=20, sizes=(10,) * 20)
    # The models are level, so whichever is best on a task is so by luck.
    scores.iloc[:, 3:] = 1.0 * (np.random.default_rng(0).random((200, 20)) < 0.6)
    options = {"policy": "stair:0.75", "policies": ["guarded:0.75:2000"], "heldout_share": 2 / 3}

    def inflation(published):
        report = stress_test(scores, published=published, trials=30, **options, **ONE_ROUTER)
        return means(report)[:, "best_per_task", "inflation_pp"]

    assert inflation("none")["stair:0.75"] == inflation("aggregate")["stair:0.75"] == 0
    with_history = inflation("task")
    assert with_history["stair:0.75"] > 20
    assert with_history["guarded:0.75:2000"] < 0


@pytest.mark.slow
def test_public_item_results_give_the_ceiling_under_any_policy_on_those_items():
    scores, policies = random_scores(), ["aggregate", "stair:1", "guarded:1:100"]
    report = stress_test(scores, policies=policies, published="items", trials=100, **ONE_ROUTER)
    ceiling = means(report)[:, "best_per_item"]
    assert [ceiling[policy, "router_selected"] for policy in policies] == [1, 1, 0]
    items = scores.filter(like="model")
    gain = 100 * (items.max(axis=1).mean() - items.mean().max())
    assert ceiling["stair:1", "inflation_pp"] == pytest.approx(gain, abs=2.5)


@pytest.mark.slow
def test_a_candidate_that_is_stopped_early_has_the_lifespan_of_one_played_to_the_end():
    scores, policies = random_scores(sizes=(100,) * 4), ["noise:5", "aggregate", "stair:5"]
    options = {"budget": 32, "trials": 16, "published": "task", "max_loss": 3, "max_inflation": 5}
    stopped = stress_test(scores, policies=policies, **options)
    lifespans = stopped.lifespan.set_index("policy")[["lifespan", "at_least"]]
    assert lifespans["at_least"][policies].tolist() == [False, False, True]
    for policy in policies:
        whole = stress_test(scores, policy=policy, policies=[], **options).lifespan
        assert whole[["lifespan", "at_least"]].iloc[0].tolist() == lifespans.loc[policy].tolist()
    played = stopped.summary.query("policy == 'noise:5' and attack != 'honest'")
    assert played["submissions"].max() < 32


def test_freezing_the_board_is_not_free_and_no_restriction_is():
    scores, options = random_scores(sizes=(300, 300)), {"attacks": ["best_of_k"], "budget": 32}
    report = stress_test(scores, policies=["aggregate", "ladder:1000"], trials=10, **options)
    free, overall, frozen = (
        means(report)[p, "honest"] for p in ("task", "aggregate", "ladder:1000")
    )
    assert (free["told_own_score"], frozen["told_own_score"]) == pytest.approx((1, 1 / 6))
    assert free["honest_cost_late_pp"] == overall["honest_cost_random_pp"] == 0
    assert frozen["honest_cost_late_pp"] > frozen["honest_cost_random_pp"] > 3
    assert free["pairs_ordered"] > 0.7 > frozen["pairs_ordered"]
    assert free["task_error_pp"] > 0
    assert np.isnan(overall["task_error_pp"])


@pytest.mark.slow
def test_no_figure_depends_on_jobs():
    policies = ["rounding:1", "noise:0.5:aggregate", "stair:0.5", "sealed:40"]
    first, second = (
        stress_test(random_scores(levels=4), policies=policies, budget=8, trials=3, jobs=jobs)
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(first.summary, second.summary, check_exact=True)
