"""Honest bundles verify. The reference shares no code with the engine, so each tests the other."""

import pandas as pd
import pytest

from false_progress.bundles.load import load_bundle
from false_progress.studies.catalog import STUDIES
from false_progress.studies.study import SCORE, Grid, Study
from support.bundles import (
    SAVED,
    copy_bundle,
    generated,
    make_bundle,
    nudged,
    read_table,
    write_table,
)
from support.commands import succeed

CHANCE = {"task 0": 0.25, "task 1": 0.5}
CASES = {
    "chance and rounding": {
        "feedback": "category",
        "weighting": "categories",
        "precision": 0,
        "chance": CHANCE,
    },
    "rounded win rates": {"tasks": 5, "ranking": "win_rate", "precision": 0, "levels": 4},
    "one score": {"tasks": 2, "feedback": "aggregate", "ranking": "win_rate"},
    "equal tasks": {"tasks": 3, "weighting": "tasks", "heldout_share": 0.5, "levels": 7},
    "shared prompts": {"tasks": 3, "size": 11, "copies": 2},
    "two models, never eligible": {"models": 2, "dominant": 1},
    "a scale of its own": {"tasks": 2, "score_range": (1, 5), "pooled": {"small": "task 0"}},
}


@pytest.mark.parametrize("case", CASES)
def test_an_honest_bundle_is_rebuilt(case, tmp_path, verify_command, take_inputs_from):
    snapshot = generated(**CASES[case])
    studies = ["main", "policy", "defence"] + (["richness"] if "tasks" not in CASES[case] else [])
    trials = 1 if case == "equal tasks" else 2
    folder = make_bundle(tmp_path / "b", snapshot, studies=studies, trials=trials, seed=5)
    take_inputs_from(snapshot)
    code, output = verify_command(folder, "--inputs")
    assert code == 0, output


@pytest.mark.parametrize("ranking", ["score", "win_rate"])
def test_ineligible_trials_are_counted_and_left_out(
    ranking, tmp_path, verify_command, take_inputs_from
):
    snapshot = generated(models=4, tasks=3, dominant=0.4, ranking=ranking)
    folder = make_bundle(tmp_path / "b", snapshot, studies=["main", "variance"], trials=12)
    counts = read_table(folder, "summary.csv").query("endpoints == 'top5'")["trials"]
    records = read_table(folder, "main.parquet").query("endpoints == 'top5' and submissions == 8")
    assert 0 < records["after"].count() == counts.max() < 12
    take_inputs_from(snapshot)
    assert verify_command(folder, "--inputs")[0] == 0


@pytest.mark.parametrize(
    ("version", "retired"),
    [
        (1, ["sizing.parquet", "sizing.csv", "items_needed.csv", "rows of forecast.parquet"]),
        (2, ["designs.parquet", "designs_cost.parquet", "season.parquet", "designs.csv"]),
        (3, []),
    ],
)
def test_a_bundle_of_each_format_opens_whole_and_verifies(version, retired, verify_command):
    bundle = load_bundle(SAVED[version])
    assert bundle.manifest["format_version"] == version
    for file in bundle.manifest["files"]:
        assert len(bundle.document(file) if file.endswith(".json") else bundle.table(file))
    code, output = verify_command(SAVED[version], "--allow-code-changes", "--inputs")
    assert code == 0, output
    by_hash = output.partition("checked only by hash: ")[2].partition("\n")[0]
    assert bool(by_hash) == bool(retired)
    assert all(name in by_hash for name in retired)
    assert ("summary.csv of the studies first_look" in by_hash) == (version == 2)


@pytest.mark.parametrize(
    ("version", "file", "column"),
    [
        (1, "defence.parquet", "before"),
        (1, "sizing.parquet", "router_reused"),
        (1, "honest_lessons.parquet", "pairs_ordered"),
        (2, "full_size.parquet", "after_shown"),
    ],
)
def test_an_older_bundles_records_are_still_checked(
    version, file, column, verify_command, tmp_path
):
    folder = copy_bundle(SAVED[version], tmp_path)
    write_table(folder, file, nudged(read_table(folder, file), column, 0))
    assert verify_command(folder, "--allow-code-changes")[0] == 1


@pytest.mark.slow
def test_a_rerun_matches_an_older_bundle_where_the_studies_are_the_same(verify_command, tmp_path):
    rerun = make_bundle(tmp_path / "run", studies=["main", "variance", "defence"], trials=2)
    code, output = verify_command(SAVED[1], "--run", rerun, "--allow-code-changes")
    assert code == 0, output
    assert "to 1e-9 in main, variance: raw results and tables" in output
    assert "defence was not compared" in output


def test_a_new_study_is_one_definition_and_one_row(monkeypatch, tmp_path, verify_command):
    def record(runner, setup):
        return {"luck.parquet": runner.run("", lambda trial: [{"luck": 0.5**trial.number}])}

    def grids(setup):
        return [Grid("luck.parquet", {"trial": range(setup.trials)}, {"luck": SCORE})]

    def summarise(records, setup):
        mean = records["luck.parquet"]["luck"].mean()
        return {"luck.csv": pd.DataFrame({"of": ["all"], "mean": mean})}

    monkeypatch.setitem(STUDIES, "luck", [Study(record, grids, summarise)])
    options = ["--benchmark", "terminal_science", "--study", "luck", "--trials", "3", "--jobs", "1"]
    succeed("reproduce", *options, "--output", tmp_path)
    assert verify_command(tmp_path)[0] == 0
    write_table(tmp_path, "luck.parquet", nudged(read_table(tmp_path, "luck.parquet"), "luck", 1))
    code, output = verify_command(tmp_path)
    assert code == 1
    assert "luck.csv (of all): mean is" in output
