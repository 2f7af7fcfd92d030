"""The fast path against a plain evaluation, and what must not change its results."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from false_progress.core import entries
from false_progress.core.attack import prompts, task_linear
from false_progress.core.attack.endpoints import POOLS
from false_progress.errors import InputError
from false_progress.studies import main, richness
from false_progress.studies.catalog import run_studies
from false_progress.studies.runner import TrialRunner, powers_of_two
from false_progress.studies.study import BUDGETS, RULES
from support.generated import random_snapshot, rebuilt, snapshots
from support.plain import PlainTrial
from support.studies import main_study


def measured(snapshot, rules=RULES, budgets=BUDGETS, *, trials=3, seed=0, jobs=1):
    with TrialRunner(snapshot, trials=trials, seed=seed, jobs=jobs) as runner:
        return runner, main_study(runner, endpoints=rules, budgets=budgets)[0]


def assert_plain(snapshot, rule, budgets, seed):
    runner, records = measured(snapshot, [rule], budgets, trials=1, seed=seed)
    trial = runner.sampler.trial(0)
    plain = PlainTrial(snapshot, trial.is_reused, trial.coins())
    assert len(records) == len(budgets)
    for row in records.to_dict("records"):
        expected = plain.metrics(rule, row["submissions"])
        if expected is None:
            assert np.isnan(row["selection_loss_pp"])
        else:
            expected = {name: float(value) for name, value in expected.items()}
            assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-8)


@given(snapshots(), st.sampled_from(list(POOLS)), st.integers(0, 99))
def test_the_fast_path_equals_one_submission_at_a_time(snapshot, rule, seed):
    assert_plain(snapshot, rule, (1, 2, 3, 8, 21), seed)


def test_it_still_does_across_pages_of_coins():
    assert_plain(random_snapshot(sizes=(9, 7), levels=4), "ranked5", (1, 64, 65, 66, 513, 520), 0)


def test_results_do_not_depend_on_jobs_row_order_or_batch_size(monkeypatch):
    snapshot = random_snapshot(levels=4, copies=10, precision=1, weighting="categories")
    expected = measured(snapshot)[1]
    order = np.random.default_rng(1).permutation(len(snapshot.items))
    labels = ("items", "tasks", "categories", "keys")
    shuffled = rebuilt(
        snapshot,
        models=snapshot.models[::-1],
        scores=snapshot.scores[::-1][:, order],
        **{name: [getattr(snapshot, name)[item] for item in order] for name in labels},
    )
    pd.testing.assert_frame_equal(measured(shuffled)[1], expected, check_exact=True)
    pd.testing.assert_frame_equal(measured(snapshot, jobs=2)[1], expected, check_exact=True)
    monkeypatch.setattr(prompts, "PAGE", 64)
    for module in (prompts, task_linear, entries):
        monkeypatch.setattr(module, "TILE", 8)
    pd.testing.assert_frame_equal(measured(snapshot)[1], expected, check_exact=True)


def test_a_smaller_budget_or_fewer_trials_is_a_prefix():
    everything = measured(random_snapshot(), trials=4)[1]
    part = measured(random_snapshot(), budgets=(1, 16), trials=2)[1]
    same = everything[(everything["trial"] < 2) & everything["submissions"].isin([1, 16])]
    pd.testing.assert_frame_equal(part, same.reset_index(drop=True))


def test_another_seed_gives_other_results():
    first, second = (measured(random_snapshot(), seed=seed)[1] for seed in (0, 1))
    assert not first["router_reused"].equals(second["router_reused"])


def test_identical_models_give_no_loss_under_any_attack():
    snapshot = random_snapshot(levels=4)
    clones = rebuilt(snapshot, scores=np.tile(snapshot.scores[0], (6, 1)))
    with TrialRunner(clones, trials=2, seed=0) as runner:
        summary = run_studies(runner, ["main", "policy", "defence"])["summary.csv"]
    losses = summary[(summary["metric"] == "selection_loss_pp") & (summary["trials"] > 0)]
    assert set(losses["study"]) == {"main", "policy", "defence"}
    np.testing.assert_allclose(losses[["mean", "low", "high"]], 0, atol=1e-9)


def test_ineligible_trials_are_kept_and_left_out_of_means():
    snapshot = random_snapshot()
    scores = snapshot.scores * 0.5
    scores[0] = 1
    with TrialRunner(rebuilt(snapshot, scores=scores), trials=4, seed=0) as runner:
        tables = run_studies(runner, ["main"])
    top5 = tables["summary.csv"].query("endpoints == 'top5'")
    assert set(top5["trials"]) == {0}
    assert top5["mean"].isna().all()
    assert len(tables["main.parquet"].query("endpoints == 'top5'")) == 4 * len(BUDGETS)


def test_all_tasks_as_their_own_groups_repeat_the_main_study():
    snapshot = random_snapshot(sizes=(12,) * 9)  # Four reused items a task: nothing to round.
    with TrialRunner(snapshot, trials=5, seed=0) as runner:
        summary = run_studies(runner, ["main", "richness"])["summary.csv"].query(
            "endpoints == 'top5'"
        )
    both = summary.query("policy == 'groups:9'").merge(
        summary.query("study == 'main'"), on=["submissions", "metric"]
    )
    assert len(both) == 4 + 12 * len(richness.METRICS)
    np.testing.assert_allclose(both["mean_x"], both["mean_y"], atol=1e-9)


def test_budgets_and_score_counts():
    assert powers_of_two(8) == (1, 2, 4, 8)
    assert powers_of_two(11) == (1, 2, 4, 8, 11)
    assert richness.score_counts(18) == [1, 2, 3, 6, 9, 18]


@pytest.mark.parametrize(
    "bad", [{"trials": 0}, {"trials": 10**9}, {"trials": 2.5}, {"seed": -1}, {"jobs": True}]
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        TrialRunner(random_snapshot(), **{"trials": 2, "seed": 0} | bad)


def test_of_two_level_models_the_reused_leader_never_stays_first():
    first = np.tile([1, 0], 45)  # An odd number of reused items, so that no split is a tie.
    halved = random_snapshot(models=2, sizes=(90,), heldout_share=0.5)
    snapshot = rebuilt(halved, scores=[first, 1 - first])
    with TrialRunner(snapshot, trials=20, seed=0) as runner:
        summary = run_studies(runner, [])["summary.csv"]
    assert summary.set_index("metric")["mean"]["leader_stays_first"] == 0


def test_a_finished_trial_frees_its_arrays_without_waiting_for_a_collection():
    trial = TrialRunner(random_snapshot(), trials=1, seed=0).sampler.trial(0)
    sides = [weakref.ref(trial.reused), weakref.ref(trial.heldout)]
    gc.disable()
    try:
        main.measure(trial, RULES, BUDGETS)
        del trial
        assert [side() for side in sides] == [None, None]
    finally:
        gc.enable()
