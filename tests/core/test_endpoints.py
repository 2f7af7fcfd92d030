import numpy as np
import pytest
from false_progress.core.attack.downgrade import affordable_gap_pp

from false_progress.core.attack.board import Grouping, Listing
from false_progress.core.attack.endpoints import choose_endpoints


def listing(*profiles):
    scores = np.array(profiles) / 10
    models, tasks = (tuple(map(str, range(count))) for count in scores.shape)
    grouping = Grouping(tasks, tuple(range(len(tasks))))
    return Listing(models, tasks, grouping, scores, scores.mean(axis=1), 1000)


BOARD = listing([9, 8], [8, 8], [10, 6], [6, 9], [5, 5], [0, 10], [1, 1])


@pytest.mark.parametrize(
    ("rule", "pair"),
    [("top5", (5, 2)), ("frontier", (5, 2)), ("non_leading", (5, 2)), ("ranked5", (4, 0))],
)
def test_each_rule_takes_the_widest_pair_with_the_lower_first(rule, pair):
    assert choose_endpoints(BOARD, rule) == pair


def test_top5_stops_at_five_frontier_models():
    board = listing([10, 5], [9, 6], [8, 7], [7, 8], [6, 9], [0, 10])
    assert choose_endpoints(board, "top5") == (0, 4)
    assert choose_endpoints(board, "frontier") == (5, 0)


def test_a_dominant_leader_leaves_only_some_rules_a_pair():
    board = listing([9, 9], [8, 2], [2, 7])
    assert choose_endpoints(board, "top5") is None
    assert choose_endpoints(board, "non_leading") == (2, 1)


def test_equal_profiles_do_not_dominate_each_other():
    assert choose_endpoints(listing([5, 5], [5, 5], [1, 1]), "top5") == (0, 1)


def test_downgrade_affords_a_weaker_partner_with_a_larger_budget():
    partners = [BOARD.trailing_by(affordable_gap_pp(BOARD, budget)) for budget in (2, 64)]
    assert partners == [1, 3]
