"""The bundle of development runs, which is of no snapshot."""

from pathlib import Path

import pytest

from support.bundles import copy_bundle, edited_json, nudged, read_table, write_table
from support.commands import succeed

COMMITTED = Path(__file__).parents[2] / "results" / "development"
WAIVER = "--allow-code-changes"


def test_it_verifies_and_says_what_needs_its_files(verify_command):
    code, output = verify_command(COMMITTED, WAIVER)
    assert code == 0, output
    assert "recomputed: optimisers.csv, agents.csv" in output
    assert "Add --inputs" in output


@pytest.mark.parametrize(
    "file", ["optimisers.csv", "agents.csv", "optimiser_runs.parquet", "agent_runs.parquet"]
)
def test_a_changed_cell_or_a_lost_row_is_caught(file, tmp_path, verify_command):
    folder, table = copy_bundle(COMMITTED, tmp_path), read_table(COMMITTED, file)
    for changed in (*(nudged(table, column, 1) for column in table), table[1:]):
        write_table(folder, file, changed)
        code, _ = verify_command(folder, WAIVER)
        if code == 0 and file == "optimiser_runs.parquet":  # A name or a count may move no mean.
            code, _ = verify_command(COMMITTED, WAIVER, "--run", folder)
        assert code == 1


def test_its_inputs_must_be_the_pinned_ones(tmp_path, verify_command):
    folder = copy_bundle(COMMITTED, tmp_path)
    with edited_json(folder) as manifest:
        name, _ = manifest["inputs"].popitem()
    assert f"inputs lacks {name!r}" in verify_command(folder, WAIVER)[1]


@pytest.mark.slow
def test_the_files_and_a_rerun_confirm_it(shared, tmp_path, verify_command, monkeypatch):
    monkeypatch.setenv("FALSE_PROGRESS_DATA", str(shared / "development" / "mirror"))
    succeed("reproduce", "--benchmark", "development", "--output", tmp_path)
    code, output = verify_command(COMMITTED, WAIVER, "--run", tmp_path)
    assert (code, "in development: raw results" in output) == (0, True), output
    assert verify_command(tmp_path, "--inputs")[0] == 0
    runs = read_table(tmp_path, "optimiser_runs.parquet")
    write_table(tmp_path, "optimiser_runs.parquet", runs.assign(run=runs["run"] + "x"))
    assert verify_command(tmp_path)[0] == 0
    assert "going by the runs' files" in verify_command(tmp_path, "--inputs")[1]
