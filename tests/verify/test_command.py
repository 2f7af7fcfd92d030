import shutil

import pytest

from false_progress import InputError
from false_progress.bundles.verify import inputs
from false_progress.cli import main
from false_progress.readers.snapshots import download
from support.bundles import (
    copy_bundle,
    edited_json,
    generated,
    make_bundle,
    nudged,
    other_probes,
    read_table,
    write_table,
)


def test_it_says_what_it_checked_and_what_it_could_not(science, verify_command):
    code, output = verify_command(science.parent)
    assert code == 0
    assert "main, policy, variance, defence, health are complete for 3 trials" in output
    assert all(hint in output for hint in ("Add --inputs", "verify --run", "Unless a rerun agrees"))
    code, output = verify_command(science, "--inputs")
    assert code == 0
    assert "rebuilt from the item scores" in output
    assert "Add --inputs" not in output


def test_the_default_folder_is_the_packages_results(science, verify_command, monkeypatch):
    monkeypatch.setattr("false_progress.cli.verify.resource", {"results": science.parent}.get)
    code, output = verify_command()
    assert (code, output.splitlines()[0]) == (0, str(science))


def test_the_waiver_covers_the_code_hash_and_nothing_else(science, verify_command, tmp_path):
    folder = copy_bundle(science, tmp_path)
    with edited_json(folder) as manifest:
        manifest["code_sha256"] = "0" * 64
    code, output = verify_command(folder)
    assert code == 1
    assert "--allow-code-changes" in output
    assert verify_command(folder, "--allow-code-changes")[0] == 0
    write_table(folder, "summary.csv", nudged(read_table(folder, "summary.csv"), "mean", 1))
    code, output = verify_command(folder, "--allow-code-changes")
    assert code == 1
    assert "metric score_gap_pp): mean is" in output


def test_one_broken_bundle_fails_the_folder_and_hides_no_other(science, verify_command, tmp_path):
    (copy_bundle(science, tmp_path) / "main.parquet").write_bytes(b"")
    shutil.copytree(science, tmp_path / "sound")
    code, output = verify_command(tmp_path)
    assert code == 1
    assert "main.parquet has SHA-256" in output
    assert "every row recomputed" in output
    assert "Verified" not in output


def test_an_unlisted_file_is_named_and_a_listed_stray_fails(science, verify_command, tmp_path):
    folder = copy_bundle(science, tmp_path)
    shutil.copy(folder / "models.csv", folder / "extra.csv")
    code, output = verify_command(folder)
    assert code == 0
    assert "not read: extra.csv" in output
    write_table(folder, "extra.csv", read_table(folder, "extra.csv"))
    code, output = verify_command(folder)
    assert code == 1
    assert "extra.csv, which none of its studies writes" in output


def test_a_changed_input_file_fails(science, verify_command, tmp_path, monkeypatch):
    shipped = shutil.copytree(download.SHIPPED, tmp_path / "shipped")
    file = shipped / "terminal_science_passes.csv"
    file.write_bytes(file.read_bytes().replace(b",0,", b",1,", 1))
    monkeypatch.setattr(download, "SHIPPED", shipped)
    code, output = verify_command(science, "--inputs")
    assert code == 1
    assert "terminal_science_passes.csv is missing or has changed" in output


def test_inputs_that_cannot_be_had_are_not_a_pass(science, verify_command, tmp_path, monkeypatch):
    def unreachable(name):
        raise InputError("Cannot get the file.")

    unknown = make_bundle(tmp_path / "b", generated(tasks=2), trials=1)
    assert verify_command(unknown)[0] == 0
    results = {"no snapshot 'generated'": verify_command(unknown, "--inputs")}
    monkeypatch.setattr(inputs, "load_snapshot", unreachable)
    results["Cannot get the file"] = verify_command(science, "--inputs")
    for cause, (code, output) in results.items():
        assert code == 2
        assert "The inputs were not checked" in output
        assert cause in output


def test_a_rerun_of_the_main_study_matches_a_bundle_of_all(science, verify_command, tmp_path):
    options = ["--benchmark", "terminal_science", "--trials", "3", "--jobs", "1"]
    assert main(["reproduce", *options, "--output", str(tmp_path / "runs" / "one")]) == 0
    code, output = verify_command(science.parent, "--run", tmp_path / "runs")
    assert code == 0
    assert "to 1e-9 in main: raw results and tables" in output
    assert "only in the bundle were not compared: policy, variance, defence" in output


@pytest.mark.slow
@pytest.mark.parametrize("trials", [2, 9])
def test_another_trial_count_compares_the_shared_records(science, trials, verify_command, tmp_path):
    folder = make_bundle(tmp_path / "run", trials=trials, studies=["variance", "defence"])
    code, output = verify_command(science, "--run", folder)
    assert code == 0
    assert f"raw results of the first {min(trials, 3)} trials" in output
    assert "the tables were not compared" in output
    assert "defence.parquet was not compared" in output
    with other_probes():
        folder = make_bundle(tmp_path / "other", trials=trials, studies=["policy"])
    code, output = verify_command(science, "--run", folder)
    assert code == 1
    assert f"going by {science}" in output


@pytest.mark.slow
def test_a_rerun_with_other_policies_does_not_match(made, verify_command, tmp_path):
    folder = copy_bundle(made("full_size"), tmp_path)
    for file in folder.glob("*.*"):
        table = read_table(folder, file.name) if file.suffix != ".json" else {}
        if "policy" in table:
            write_table(folder, file.name, table[table["policy"] != "noise:1"])
    assert verify_command(folder)[0] == 0
    code, output = verify_command(made("full_size"), "--run", folder)
    assert code == 1
    assert "policy noise:1, attack none, submissions 0): this row is missing" in output


@pytest.mark.slow
def test_nothing_compared_is_never_a_pass(verify_command, tmp_path):
    original = make_bundle(tmp_path / "original", trials=1)
    for cause, folder in {
        "Rerun with --seed 0": make_bundle(tmp_path / "a", trials=1, seed=1),
        "the rerun holds policy": make_bundle(tmp_path / "b", studies=["policy"], trials=1),
        "is of generated": make_bundle(tmp_path / "c", generated(), trials=1),
        "the same folder": original,
    }.items():
        code, output = verify_command(original, "--run", folder)
        assert code == 2
        assert "Nothing was compared" in output
        assert cause in output


def test_a_folder_without_bundles_is_a_usage_error(science, verify_command, tmp_path):
    assert verify_command(tmp_path)[0] == 2
    assert verify_command(science, "--run", tmp_path / "absent")[0] == 2
