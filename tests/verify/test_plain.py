import numpy as np
import pytest

from false_progress.bundles.verify import plain
from false_progress.studies.intervals import bootstrap


def test_halves_round_to_even():
    scores = np.array([0.125, 0.135, 0.145, 0.1451, np.nan])
    np.testing.assert_allclose(plain.released(scores, 0), [0.12, 0.14, 0.14, 0.15, np.nan])


def test_scores_that_agree_to_ten_decimals_share_a_rank():
    merits = np.array([[0.3, 0.1 + 0.2, 0.3 - 1e-9, 0.9]])
    assert plain.ranks(merits).tolist() == [[2, 2, 4, 1]]
    assert plain.winner(merits[:, :3]).tolist() == [0]


@pytest.mark.parametrize(
    ("rule", "pair"),
    [("top5", (1, 0)), ("frontier", (1, 0)), ("non_leading", (2, 1)), ("ranked5", (3, 0))],
)
def test_endpoint_rules_on_a_board_worked_by_hand(rule, pair):
    profiles = np.array([[0.9, 0.6], [0.5, 0.8], [0.8, 0.2], [0.1, 0.1]])
    assert plain.endpoints(rule, profiles, profiles.mean(axis=1)) == pair


def test_intervals_equal_one_resample_at_a_time():
    values = np.array([1.0, np.nan, 4.0, np.nan, 9.5])
    stream = np.random.PCG64(3)
    resamples = [values[stream.random_raw(5) % np.uint64(5)] for _ in range(250)]
    means = [np.nanmean(each) for each in resamples if not np.isnan(each).all()]
    found = bootstrap(values[None], 3, 250)
    assert len(means) < 250
    assert [found[name][0] for name in ("mean", "low", "high", "trials")] == pytest.approx(
        [14.5 / 3, *np.percentile(means, [2.5, 97.5]), 3]
    )
