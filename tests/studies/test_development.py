"""The real runs of tuning with no attacker."""

import pandas as pd
import pytest

from support.checkout import RESULTS
from support.commands import succeed


def test_the_bundle_has_the_figures_of_an_independent_reading_of_the_files():
    table = pd.read_csv(RESULTS / "development" / "optimisers.csv", index_col="optimiser")
    names = [
        f"{name}_{part}"
        for name in ("development_gain", "heldout_gain", "luck")
        for part in ("pp", "error")
    ]
    assert table[["runs", *names]].round(2).T.to_dict("list") == {
        "CAPO": [44, 0.90, 0.59, 1.74, 0.60, 0.48, 0.29],
        "EvoPromptGA": [45, 3.26, 0.74, 1.53, 0.63, 1.33, 0.23],
        "OPRO": [45, 0.81, 0.28, 0.62, 0.27, 0.30, 0.42],
        "All": [134, 1.66, 0.34, 1.30, 0.30, 0.71, 0.19],
    }
    assert list(table.loc["All", ["gained", "gained_only_on_development"]]) == [78, 29]
    agents = pd.read_csv(RESULTS / "development" / "agents.csv")
    winners = (100 * agents[["winner_development", "winner_heldout"]]).round().to_numpy().tolist()
    assert sorted(winners) == [
        [72, 70],
        [74, 65],
        [77, 66],
        [77, 69],
        [79, 64],
        [100, 49],
        [100, 62],
    ]


@pytest.mark.slow
def test_reproduce_rebuilds_the_bundle_from_the_pinned_files(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("FALSE_PROGRESS_DATA", str(shared / "development" / "mirror"))
    succeed("reproduce", "--benchmark", "development", "--output", tmp_path / "b")
    for name in ("optimisers.csv", "agents.csv"):
        committed = RESULTS / "development" / name
        assert (tmp_path / "b" / name).read_text() == committed.read_text()
