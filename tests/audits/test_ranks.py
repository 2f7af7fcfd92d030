"""Rank ranges hold together, and are no wider than they need be."""

import numpy as np
import pandas as pd
import pytest

from false_progress import Season, audit


def table(scores, **labels):
    wide = pd.DataFrame(np.transpose(scores)).rename(columns="model {:02}".format)
    return wide.rename_axis("item").reset_index().assign(**labels)


def ranges(scores, **labels):
    entries = audit(table(scores, **labels)).entries.sort_values("model")
    return entries["rank_low"].tolist(), entries["rank_high"].tolist()


@pytest.mark.slow
def test_all_ranges_hold_the_true_places_in_95_percent_of_boards():
    rng = np.random.default_rng(0)
    skill, places = 0.6 - np.arange(12)[:, None] / 1000, np.arange(1, 13)
    boards = [ranges(rng.random((12, 200)) < skill) for _ in range(100)]
    assert np.mean([((low <= places) & (places <= high)).all() for low, high in boards]) >= 0.95


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_small_lead_is_clear_if_it_is_on_enough_items_and_all_one_way():
    scores = np.arange(1000) < np.array([[530], [503], [500], [500], [100]])
    assert ranges(scores) == ([1, 2, 2, 2, 5], [1, 4, 4, 4, 5])


def test_items_that_share_a_prompt_count_once():
    scores = np.arange(100) < np.array([[60], [40]])
    assert ranges(scores)[0] == [1, 2]
    assert ranges(scores, prompt=[f"What is {n // 10} squared?" for n in range(100)])[0] == [1, 1]


def test_a_lone_entry_is_first(tmp_path):
    season = Season.start(tmp_path / "board", table([[1, 0] * 10]), policy="task")
    (entry,) = season.close(tmp_path / "ended")["entries"]
    assert (entry["final_place_low"], entry["final_place_high"]) == (1, 1)
