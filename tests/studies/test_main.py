"""The main and richness studies, and what must not change their results."""

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, stress_test
from support.bundles import reproduced
from support.generated import random_scores

SCORES = random_scores()
MODELS = list(SCORES.filter(like="model"))


def assert_same(first, second):
    pd.testing.assert_frame_equal(first, second.reset_index(drop=True), check_exact=True)


@pytest.mark.slow
def test_results_do_not_depend_on_jobs_or_the_order_of_rows_and_columns():
    scores, rules = random_scores(levels=4, copies=10), ("--precision", 1, "--weighting", "tasks")
    expected = reproduced(scores, *rules)["main.parquet"]
    shuffled = scores.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert_same(expected, reproduced(shuffled, *rules)["main.parquet"])
    assert_same(expected, reproduced(scores, *rules, jobs=2)["main.parquet"])


def test_fewer_trials_are_the_first_of_more_and_another_seed_gives_others():
    few, more = (reproduced(SCORES, trials=trials)["main.parquet"] for trials in (2, 4))
    assert_same(few, more.query("trial < 2"))
    other = reproduced(SCORES, "--seed", 1, trials=2)["main.parquet"]
    assert not few["router_reused"].equals(other["router_reused"])


def test_a_budget_is_tested_with_the_powers_of_two_below_it_and_changes_none_of_them():
    small, large = (
        stress_test(SCORES, budget=budget, trials=4, quick=True).summary for budget in (8, 11)
    )
    assert sorted(set(large["submissions"])) == [0, 1, 2, 4, 8, 11]
    pd.testing.assert_frame_equal(small, large.query("submissions < 11").reset_index(drop=True))


def test_identical_models_give_no_loss_under_any_router():
    scores = random_scores(levels=4)
    clones = scores.assign(**dict.fromkeys(MODELS, scores["model0"]))
    with pytest.warns(UserWarning, match="same score"):
        summary = stress_test(clones, policies=["category", "aggregate"], trials=2).summary
    losses = summary.query("metric == 'selection_loss_pp' and trials > 0 and attack != 'variants'")
    assert set(losses["study"]) == {"main", "defence"}
    np.testing.assert_allclose(losses[["mean", "low", "high"]], 0, atol=1e-9)


def test_ineligible_trials_are_kept_and_left_out_of_means():
    tables = reproduced(SCORES.assign(**SCORES[MODELS] / 2).assign(model0=1), trials=4)
    top5 = tables["summary.csv"].query("endpoints == 'top5'")
    assert set(top5["trials"]) == {0}
    assert top5["mean"].isna().all()
    assert len(tables["main.parquet"].query("endpoints == 'top5'")) == 4 * 12


def test_all_tasks_as_their_own_groups_repeat_the_main_study():
    scores = random_scores(sizes=(12,) * 18)  # Four reused items a task: nothing to round.
    main, richness = (
        reproduced(scores, "--study", study)["summary.csv"].query("endpoints == 'top5'")
        for study in ("main", "richness")
    )
    assert set(richness["policy"]) == {f"groups:{count}" for count in (1, 2, 3, 6, 9, 18)}
    both = richness.query("policy == 'groups:18'").merge(main, on=["submissions", "metric"])
    assert len(both) == 4 + 12 * 7
    np.testing.assert_allclose(both["mean_x"], both["mean_y"], atol=1e-9)


@pytest.mark.parametrize(
    "bad", [{"trials": 0}, {"trials": 10**9}, {"trials": 2.5}, {"seed": -1}, {"jobs": True}]
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        stress_test(SCORES, **bad)


def test_of_two_level_models_the_reused_leader_never_stays_first():
    first = np.tile([1, 0], 45)  # An odd number of reused items, so that no split is a tie.
    scores = random_scores(models=2, sizes=(90,)).assign(model0=first, model1=1 - first)
    report = stress_test(scores, heldout_share=0.5, trials=20, budget=1, quick=True)
    assert report.summary.query("metric == 'leader_stays_first'")["mean"].item() == 0
