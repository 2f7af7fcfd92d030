import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from support.bundles import read_manifest, read_table
from support.checkout import SNAPSHOTS
from support.commands import refusal, run, succeed

SHIPPED = ["reproduce", "--benchmark", "terminal_science"]


def test_it_writes_a_bundle_and_a_table_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = succeed(*SHIPPED, "--trials", "5", "--jobs", "1")
    bundle = tmp_path / "runs" / "terminal_science"
    manifest, summary = read_manifest(bundle), read_table(bundle, "summary.csv")
    row = summary.query("submissions == 128 and metric == 'inflation_pp'")
    assert f"{row['mean'].iloc[0]:.2f}" in printed.out
    assert "terminal_science: main study" in printed.err
    assert run(*SHIPPED, "--trials", "6").code == 2
    assert read_manifest(bundle) == manifest


@pytest.mark.parametrize("study", ["main", "policy", "variance", "defence"])
def test_every_study_runs_alone_on_a_single_trial(study, tmp_path):
    options = ["--study", study, "--trials", "1", "--jobs", "1", "--output", str(tmp_path)]
    succeed(*SHIPPED, *options)
    succeed("verify", tmp_path)


def test_a_study_that_does_not_apply_says_why(tmp_path):
    message = refusal(*SHIPPED, "--study", "richness", "--output", tmp_path / "out")
    assert "at least 9 tasks" in message
    assert not list(tmp_path.iterdir())


def test_the_studies_on_offer_are_those_of_the_committed_bundles():
    offered = re.search(r"--study \[(.*)\|all\]", succeed("reproduce", "--help").out)[1]
    manifests = [read_manifest(folder) for folder in SNAPSHOTS]
    assert set(offered.split("|")) == {s for one in manifests for s in one["protocol"]["studies"]}


def test_all_means_the_snapshots_that_have_a_committed_bundle(tmp_path, monkeypatch):
    """Their folders are checked before any download, and here none could be saved."""
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    monkeypatch.setenv("FALSE_PROGRESS_DATA", "file")
    Path("runs").mkdir()
    planned = set()
    for name in re.findall(r"\w+", refusal("fetch", "?").partition("Choose from:")[2]):
        Path("runs", name).touch()
        if "already holds something" in refusal("reproduce", "--benchmark", "all"):
            planned.add(name)
        Path("runs", name).unlink()
    assert planned == {folder.name for folder in SNAPSHOTS}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("interrupt", [True, False], ids=["Ctrl-C", "kill"])
def test_a_stopped_run_leaves_no_bundle_and_no_worker(interrupt, tmp_path):
    options = ["--trials", "5000", "--jobs", "2", "--output", str(tmp_path / "out")]
    command = [sys.executable, "-m", "false_progress", *SHIPPED, *options]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Background jobs don't.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=heed_ctrl_c
    ) as process:
        seen = b""
        while b"main study" not in seen:
            seen += process.stderr.read1() or pytest.fail(seen.decode())
        if interrupt:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        _, rest = process.communicate(timeout=120)  # Returns once every worker has gone too.
    assert b"Traceback" not in rest
    assert process.returncode == (130 if interrupt else -signal.SIGKILL)
    assert not list(tmp_path.rglob("manifest.json"))
    succeed(*SHIPPED, "--trials", "1", "--jobs", "1", "--output", tmp_path / "out")


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "false_progress", "--help"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(printed.stderr.split())
    assert ("reproduce" in printed.stdout, "click" in imported) == (True, True)
    assert not {"numpy", "pandas", "altair", "pooch"} & imported
