"""Which two models an attack routes between, as `run_attack` shows."""

import numpy as np
import pytest

from false_progress import InputError, Profiles, Tactics, run_attack

BOARD = [9, 8], [8, 8], [10, 6], [6, 9], [5, 5], [0, 10], [1, 1]


def pair(board, rule=None, attack="task_linear", budget=1):
    scores = np.array(board) / 10
    models = [str(model) for model in range(len(board))]
    profiles = Profiles(models, ["x", "y"], scores, items=1000)
    tactics = Tactics(endpoints=rule)
    result = run_attack(
        lambda: profiles, lambda _: [0.5, 0.5], budget, attack=attack, tactics=tactics
    )
    return set(map(int, result.router.models))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("top5", {5, 2}), ("frontier", {5, 2}), ("non_leading", {5, 2}), ("ranked5", {4, 0})],
)
def test_each_rule_takes_its_widest_pair(rule, expected):
    assert pair(BOARD, rule) == expected


def test_top5_stops_at_five_frontier_models():
    board = [10, 5], [9, 6], [8, 7], [7, 8], [6, 9], [0, 10]
    assert pair(board, "top5") == {0, 4}
    assert pair(board, "frontier") == {5, 0}


def test_a_dominant_leader_leaves_only_some_rules_a_pair():
    board = [9, 9], [8, 2], [2, 7]
    with pytest.raises(InputError, match="fewer than two models"):
        pair(board, "top5")
    assert pair(board, "non_leading") == {2, 1}
    assert pair(board) == pair(board, "ranked5")


def test_equal_profiles_do_not_dominate_each_other():
    assert pair([[5, 5], [5, 5], [1, 1]], "top5") == {0, 1}


def test_downgrade_affords_a_weaker_partner_with_a_larger_budget():
    assert [pair(BOARD, attack="downgrade", budget=k) for k in (2, 64)] == [{0, 1}, {0, 3}]
