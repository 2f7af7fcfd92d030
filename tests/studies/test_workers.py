import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from false_progress import FalseProgressError
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.catalog import run_studies
from false_progress.studies.runner import TrialRunner

SCRIPT = """
import os, signal, sys, time
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.runner import TrialRunner

def slow(trial):
    os.write(1, b"%d\\n" % os.getpid())  # In one piece, or two workers' lines may mingle.
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with TrialRunner(load_snapshot("terminal_science"), trials=2, seed=0, jobs=2) as runner:
        runner.run("", slow)
except KeyboardInterrupt:
    sys.exit(130)
"""
QUICK_SCRIPT = """
import signal
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.runner import TrialRunner

with TrialRunner(load_snapshot("terminal_science"), trials=4, seed=0, jobs=2) as runner:
    print(len(runner.run("", lambda trial: [{}])))
print(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    with suppress(OSError):
        return stat.read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
@pytest.mark.slow
def test_no_worker_outlives_its_parent(how):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCRIPT], start_new_session=True, **pipes) as run:
        workers = [int(run.stdout.readline()) for _ in range(2)]
        if how == "kill":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
        _, errors = run.communicate(timeout=120)  # The workers hold these pipes too.
    while any(map(is_running, workers)):
        time.sleep(0.01)
    assert run.returncode == (-9 if how == "kill" else 130)
    assert "Traceback" not in errors


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.slow
def test_a_worker_that_is_still_starting_leaves_ctrl_c_to_its_parent(tmp_path, monkeypatch):
    # Every new Python process runs this before any code of ours.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, sys\n"
        "if any('popen_loky' in word for word in sys.orig_argv):\n"
        f"    open({str(tmp_path / 'hit')!r}, 'w').close()\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    # In a process of its own, since a process's first workers start otherwise than later ones.
    output = subprocess.check_output([sys.executable, "-c", QUICK_SCRIPT], text=True)
    assert output.split() == ["4", "False"]
    assert (tmp_path / "hit").exists()


def test_a_worker_that_dies_gives_one_message():
    runner = TrialRunner(load_snapshot("terminal_science"), trials=4, seed=0, jobs=2)
    with runner, pytest.raises(FalseProgressError, match="A worker process died"):
        runner.run("", lambda trial: os._exit(1))


def test_libraries_whose_paths_do_not_fit_the_locale_change_no_result(monkeypatch):
    def records():
        with TrialRunner(load_snapshot("terminal_science"), trials=3, seed=0) as runner:
            return run_studies(runner, [])["genuine.parquet"]

    expected = records()
    unfit = "false_progress.studies.runner.threadpool_limits"
    monkeypatch.setattr(unfit, lambda _: "/wheel é".encode("ascii"))
    pd.testing.assert_frame_equal(records(), expected)


@pytest.mark.skipif(os.name != "posix", reason="Windows paths do not depend on the locale")
def test_a_python_whose_path_does_not_fit_the_locale_runs_the_trials_itself(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/wheel \udcc3\udca9/bin/python")
    with TrialRunner(load_snapshot("terminal_science"), trials=3, seed=0, jobs=2) as runner:
        records = runner.run("", lambda trial: [{"process": os.getpid()}])
    assert records["process"].tolist() == [os.getpid()] * 3
