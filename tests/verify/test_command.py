import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import false_progress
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
from support.commands import refusal, succeed
from support.generated import random_scores


def test_it_says_what_it_checked_and_what_it_could_not(science, verify_command):
    code, output = verify_command(science.parent)
    assert code == 0
    assert "main, policy, variance, defence, health are complete for 3 trials" in output
    assert all(hint in output for hint in ("Add --inputs", "verify --run", "Unless a rerun agrees"))
    code, output = verify_command(science, "--inputs")
    assert code == 0
    assert "rebuilt from the item scores" in output
    assert "Add --inputs" not in output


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


@pytest.mark.slow
def test_the_packages_own_input_may_change_its_line_endings_and_nothing_else(science, tmp_path):
    """In a copy of the package, whose own results are verified when no folder is named."""
    package = Path(false_progress.__file__).parent
    copy = shutil.copytree(package, tmp_path / "engine" / package.name)
    bundle = shutil.copytree(science, tmp_path / "results" / science.name)
    (file,) = copy.rglob("terminal_science_passes.csv")
    original = file.read_bytes().replace(b"\r\n", b"\n")

    def verify(content):
        file.write_bytes(content)
        command = [sys.executable, "-m", package.name, "verify", "--inputs"]
        return subprocess.run(command, cwd=copy.parent, capture_output=True, text=True)

    sound = verify(original.replace(b"\n", b"\r\n"))
    assert (sound.returncode, sound.stdout.splitlines()[0]) == (0, str(bundle))
    changed = verify(original.replace(b",0,", b",1,", 1))
    assert changed.returncode == 1
    assert re.search(f"{file.name} is missing or has changed.*reinstall", changed.stderr)


def test_inputs_that_cannot_be_had_are_not_a_pass(verify_command, server, downloads, tmp_path):
    scores = random_scores().set_index("item").filter(like="model").add_prefix("a__b-", axis=0)
    lines = [json.dumps({"subject_id": m, "responses": scores[m].to_dict()}) for m in scores]
    server.publish("swe_verified", {"responses.jsonl": "\n".join(lines).encode()})
    scores.to_csv(tmp_path / "mine.csv")
    small = ["--trials", 1, "--jobs", 1, "--output"]
    succeed("reproduce", tmp_path / "mine.csv", *small, tmp_path / "own")
    succeed("reproduce", "--benchmark", "swe_verified", *small, tmp_path / "gone")
    server.replies.clear()
    shutil.rmtree(downloads)
    for name, cause in (("own", "no snapshot 'mine'"), ("gone", "Cannot get responses.jsonl")):
        assert verify_command(tmp_path / name)[0] == 0
        message = refusal("verify", tmp_path / name, "--inputs")
        assert re.search(f"The inputs were not checked.*{cause}", message)


def test_a_rerun_of_the_main_study_matches_a_bundle_of_all(science, verify_command, tmp_path):
    options = ["--benchmark", "terminal_science", "--trials", "3", "--jobs", "1"]
    succeed("reproduce", *options, "--output", tmp_path / "runs" / "one")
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
