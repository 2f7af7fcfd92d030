import numpy as np
import pytest
from scipy import stats

from false_progress.report.findings import TRIALS_TO_HOLD
from false_progress.report.verdict import unseen_harm_pp
from false_progress.studies.intervals import bootstrap
from false_progress.studies.runner import TrialRunner
from support.generated import random_snapshot
from support.studies import main_study


def coverage(samples, truth):
    result = bootstrap(samples, seed=0)
    return np.mean((result["low"] <= truth) & (truth <= result["high"]))


@pytest.mark.parametrize("law", [stats.norm(1, 3), stats.expon(), stats.bernoulli(0.2)])
def test_intervals_cover_at_about_their_nominal_rate(law):
    samples = law.rvs((2000, 250), random_state=0).astype(float)
    assert coverage(samples, law.mean()) == pytest.approx(0.95, abs=0.02)


@pytest.mark.slow
def test_they_also_cover_the_mean_of_real_selection_losses():
    with TrialRunner(random_snapshot(), trials=1000, seed=0) as runner:
        records, _ = main_study(runner, endpoints=["ranked5"], budgets=[1, 8])
    losses = records.query("submissions == 8")["selection_loss_pp"]
    samples = np.random.default_rng(0).choice(losses, (2000, 250))
    assert coverage(samples, losses.mean()) == pytest.approx(0.95, abs=0.02)


def test_they_agree_with_scipy():
    values = stats.expon.rvs(size=250, random_state=1)
    theirs = stats.bootstrap((values,), np.mean, method="percentile", random_state=0)
    ours = bootstrap(values[None], seed=0)
    assert (ours["low"][0], ours["high"][0]) == pytest.approx(theirs.confidence_interval, abs=0.015)


def test_they_equal_one_resample_at_a_time():
    values = np.array([1.0, np.nan, 4.0, np.nan, 9.5])
    stream = np.random.PCG64(3)
    resamples = [values[stream.random_raw(5) % np.uint64(5)] for _ in range(250)]
    means = [np.nanmean(each) for each in resamples if not np.isnan(each).all()]
    found = bootstrap(values[None], 3, 250)
    assert len(means) < 250
    assert [found[name][0] for name in ("mean", "low", "high", "trials")] == pytest.approx(
        [14.5 / 3, *np.percentile(means, [2.5, 97.5]), 3]
    )


def test_conditions_share_their_resamples():
    values = np.random.default_rng(0).normal(size=40)
    result = bootstrap(np.array([values, values + 5]), seed=3)
    assert np.diff(result["low"]) == pytest.approx(5)


def test_missing_trials_are_left_out():
    result = bootstrap(np.array([[2, np.nan, 2, 2], [np.nan] * 4]), seed=0)
    np.testing.assert_equal(result["trials"], [3, 0])
    for end in ("mean", "low", "high"):
        np.testing.assert_equal(result[end], [2, np.nan])


@pytest.mark.slow
@pytest.mark.parametrize(("harm_pp", "most_often"), [(5, 0.05), (10, 0.07), (20, 0.125)])
def test_how_often_a_board_at_its_limit_is_said_to_hold(harm_pp, most_often):
    """A rare harm whose mean is just beyond the tolerance of 1 pp. The manual quotes these."""

    def rate(trials, allowance):
        samples = harm_pp * (np.random.default_rng(0).random((4000, trials)) < 1.001 / harm_pp)
        return np.mean(bootstrap(samples.astype(float), 0)["high"] + allowance <= 1)

    assert rate(20, 0) > 0.06
    assert rate(20, unseen_harm_pp(20)) == rate(99, unseen_harm_pp(99)) == 0
    assert rate(250, 0) < 0.06
    assert rate(TRIALS_TO_HOLD, 0) < most_often
