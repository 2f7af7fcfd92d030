import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from false_progress.cli import main, reproduce
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.studies.catalog import STUDIES
from support.bundles import read_manifest, read_table
from support.checkout import RESULTS

SHIPPED = ["reproduce", "--benchmark", "terminal_science"]


def test_it_writes_a_bundle_and_a_table_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*SHIPPED, "--trials", "5", "--jobs", "1"]) == 0
    printed = capsys.readouterr()
    bundle = tmp_path / "runs" / "terminal_science"
    manifest, summary = read_manifest(bundle), read_table(bundle, "summary.csv")
    row = summary.query("submissions == 128 and metric == 'inflation_pp'")
    assert f"{row['mean'].iloc[0]:.2f}" in printed.out
    assert "terminal_science: main study" in printed.err
    assert main([*SHIPPED, "--trials", "6"]) == 2
    assert read_manifest(bundle) == manifest


@pytest.mark.parametrize("study", ["main", "policy", "variance", "defence"])
def test_every_study_runs_alone_on_a_single_trial(study, tmp_path):
    options = ["--study", study, "--trials", "1", "--jobs", "1", "--output", str(tmp_path)]
    assert main([*SHIPPED, *options]) == 0
    assert main(["verify", str(tmp_path)]) == 0


def test_a_study_that_does_not_apply_says_why(tmp_path, capsys):
    assert main([*SHIPPED, "--study", "richness", "--output", str(tmp_path / "out")]) == 2
    assert "at least 9 tasks" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_options_list_every_study_and_every_committed_bundle(capsys):
    assert main(["reproduce", "--help"]) == 0
    assert "|".join(STUDIES) in capsys.readouterr().out
    committed = {file.parent.name for file in RESULTS.glob("*/manifest.json")} - {"development"}
    assert committed == set(CATALOG) - set(reproduce.UNBUNDLED)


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
    assert main([*SHIPPED, "--trials", "1", "--jobs", "1", "--output", str(tmp_path / "out")]) == 0


def test_help_imports_no_numerical_library():
    script = (
        "import sys; from false_progress.cli import main; main(['--help']); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "reproduce" in printed
    assert not {"numpy", "pandas", "altair"} & set(printed)
