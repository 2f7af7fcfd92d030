"""Rank ranges hold together, and are no wider than they need be."""

import numpy as np

from false_progress.audits.ranks import rank_ranges
from false_progress.core.snapshot import Snapshot


def board(scores, keys=None):
    entries, items = np.shape(scores)
    names, ids = [f"m{n:03}" for n in range(entries)], [f"i{n:04}" for n in range(items)]
    return Snapshot.build(
        "board", models=names, items=ids, tasks=["all"] * items, scores=scores, keys=keys
    )


def test_all_ranges_hold_the_true_places_in_95_percent_of_boards():
    rng = np.random.default_rng(0)
    skill, places = 0.6 - np.arange(12)[:, None] / 1000, np.arange(1, 13)
    ranges = [rank_ranges(board(rng.random((12, 200)) < skill)) for _ in range(200)]
    assert np.mean([((low <= places) & (places <= high)).all() for low, high in ranges]) >= 0.95


def test_a_small_lead_is_clear_if_it_is_on_enough_items_and_all_one_way():
    scores = np.arange(1000) < np.array([[530], [503], [500], [500], [100]])
    low, high = rank_ranges(board(scores))
    assert (low.tolist(), high.tolist()) == ([1, 2, 2, 2, 5], [1, 4, 4, 4, 5])


def test_items_that_share_a_prompt_count_once():
    scores = np.arange(100) < np.array([[60], [40]])
    assert rank_ranges(board(scores))[0].tolist() == [1, 2]
    assert rank_ranges(board(scores, [str(n // 10) for n in range(100)]))[0].tolist() == [1, 1]


def test_a_lone_entry_is_first():
    assert [ends.tolist() for ends in rank_ranges(board([[1, 0]]))] == [[1], [1]]
