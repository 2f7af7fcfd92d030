"""Selection, ranks and item scores are verified by separate code, so each side tests the other."""

import numpy as np
import pytest

from false_progress.bundles.load import load_bundle
from false_progress.bundles.verify import inputs
from false_progress.bundles.verify.recompute import recompute
from support.bundles import VERSION_1, generated, make_bundle, read_table

CHANCE = {"task 0": 0.25, "task 1": 0.5}
CASES = {
    "chance and rounding": (
        {"feedback": "category", "weighting": "categories", "precision": 0, "chance": CHANCE},
        2,
    ),
    "rounded win rates": ({"tasks": 5, "ranking": "win_rate", "precision": 0, "levels": 4}, 2),
    "one score": ({"tasks": 2, "feedback": "aggregate", "ranking": "win_rate"}, 2),
    "one trial": ({"tasks": 3, "weighting": "tasks", "heldout_share": 0.5, "levels": 7}, 1),
    "shared prompts": ({"tasks": 3, "size": 11, "copies": 2}, 2),
    "two models, never eligible": ({"models": 2, "dominant": 1}, 2),
    "subsamples": ({"models": 4, "tasks": 4, "size": 780}, 1),
}


def rebuilt(folder, snapshot):
    audit, contests = recompute(load_bundle(folder))
    inputs.check(audit, contests, snapshot)
    return audit


@pytest.mark.parametrize("case", CASES)
def test_every_file_of_an_honest_bundle_is_recomputed(case, tmp_path):
    options, trials = CASES[case]
    snapshot = generated(**options)
    audit = rebuilt(make_bundle(tmp_path / "b", snapshot, trials=trials, seed=5), snapshot)
    assert {*audit.tables, "tuning.csv"} == {file.name for file in (tmp_path / "b").glob("*.csv")}


@pytest.mark.parametrize("ranking", ["score", "win_rate"])
def test_ineligible_trials_are_counted_and_left_out(ranking, tmp_path):
    snapshot = generated(models=4, tasks=3, dominant=0.4, ranking=ranking)
    folder = make_bundle(tmp_path / "b", snapshot, studies=["main", "variance"], trials=12)
    counts = read_table(folder, "summary.csv").query("endpoints == 'top5'")["trials"]
    assert 0 < counts.max() < 12
    records = rebuilt(folder, snapshot).records["main.parquet"].at(endpoints="top5", submissions=8)
    assert (~np.isnan(records["after"])).sum() == counts.max()


def test_a_version_1_bundle_opens_whole_and_verifies(verify_command):
    bundle = load_bundle(VERSION_1)
    assert bundle.manifest["format_version"] == 1
    assert bundle.manifest["protocol"]["studies"] == ["main", "policy", "variance", "defence"]
    for file in bundle.manifest["files"]:
        assert len(bundle.document(file) if file.endswith(".json") else bundle.table(file))
    code, output = verify_command(VERSION_1, "--allow-code-changes")
    assert code == 0, output
