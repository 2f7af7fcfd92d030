"""The reference on cases that are small enough to work by hand."""

import math

import numpy as np
import pytest

from false_progress.bundles.verify import reference
from false_progress.core.snapshot import Snapshot


def test_halves_round_to_even():
    scores = np.array([0.125, 0.135, 0.145, 0.1451, np.nan])
    np.testing.assert_allclose(reference.released(scores, 0), [0.12, 0.14, 0.14, 0.15, np.nan])


def test_scores_that_agree_to_ten_decimals_share_a_rank():
    scores = np.array([[0.3], [0.1 + 0.2], [0.3 - 1e-9], [0.9]])
    assert reference.ranks(scores).tolist() == [2, 2, 4, 1]


def test_win_rates_count_wins_and_not_margins():
    profiles = np.array([[1, 0.4, 0.4], [0, 0.5, 0.5], [0, 0, 0.5]])
    assert reference.standings(profiles, profiles).tolist() == [[5, 3, 1], [2, 5, 4], [2, 1, 4]]
    assert reference.ranks(profiles).tolist() == [2, 1, 3]


def test_a_router_loses_a_tie():
    public, private = np.array([[[0.5], [0.7], [0.7]]]), np.array([[[0.6], [0.5], [0.4]]])
    chosen = {name: value.item() for name, value in reference.selection(public, private).items()}
    assert (chosen["after"], chosen["router_reused_rank"], chosen["after_heldout_rank"]) == (
        1,
        1,
        2,
    )


@pytest.mark.parametrize(
    ("rule", "pair"),
    [("top5", (1, 0)), ("frontier", (1, 0)), ("non_leading", (2, 1)), ("ranked5", (3, 0))],
)
def test_endpoint_rules(rule, pair):
    profiles = np.array([[0.9, 0.6], [0.5, 0.8], [0.8, 0.2], [0.1, 0.1]])
    assert reference.endpoints(rule, profiles, np.array([1, 2, 3, 4])) == pair


def test_the_forecast():
    scores = [[1, 0, 1, 1, 0, 0], [0, 0.5, 1, 0, 0, 0]]
    snapshot = Snapshot.build("small", models="ab", items="uvwxyz", tasks="sssttt", scores=scores)
    side = reference.Side(reference.Benchmark(snapshot), np.ones(6, dtype=bool))
    gain = math.erf(1 / 0.5) + 0.5 * math.erf(0.5 / 1) + 1  # Task t has one divided item.
    expected = (3 / 6 + 1.5 / 6) / 2 + gain / 12
    assert side.forecast((0, 1), "task", np.array([2])) == pytest.approx([expected])
