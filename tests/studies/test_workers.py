import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import threadpoolctl

from false_progress import FalseProgressError, stress_test
from support.generated import random_scores

SCORES = random_scores()
SMALL = {"policies": [], "budget": 1, "trials": 2}
SCRIPT = f"""
import os, signal, sys, time
from false_progress import stress_test

def slow(board, rng):
    os.write(1, b"%d\\n" % os.getpid())  # In one piece, or two workers' lines may mingle.
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    stress_test("scores.csv", attacks=[slow], jobs=2, **{SMALL})
except KeyboardInterrupt:
    sys.exit(130)
"""
QUICK_SCRIPT = """
import signal
from false_progress import stress_test

print(stress_test("scores.csv", quick=True, budget=1, trials=4, jobs=2).summary["trials"].max())
print(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCORES.to_csv("scores.csv", index=False)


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
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    # In a process of its own, since a process's first workers start otherwise than later ones.
    output = subprocess.check_output([sys.executable, "-c", QUICK_SCRIPT], text=True)
    assert output.split() == ["4", "False"]
    assert (tmp_path / "hit").exists()


def test_a_worker_that_dies_gives_one_message():
    with pytest.raises(FalseProgressError, match="A worker process died"):
        stress_test(SCORES, attacks=[lambda board, rng: os._exit(1)], jobs=2, **SMALL)


def test_libraries_whose_paths_do_not_fit_the_locale_change_no_result(monkeypatch):
    options = {"quick": True, "budget": 2, "trials": 3}
    expected = stress_test(SCORES, **options).summary
    monkeypatch.setattr(threadpoolctl, "ThreadpoolController", lambda: "/wheel é".encode("ascii"))
    pd.testing.assert_frame_equal(stress_test(SCORES, **options).summary, expected)


@pytest.mark.skipif(os.name != "posix", reason="Windows paths do not depend on the locale")
def test_a_python_whose_path_does_not_fit_the_locale_runs_the_trials_itself(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/wheel \udcc3\udca9/bin/python")
    processes = set()

    def attack(board, rng):
        processes.add(os.getpid())
        board.submit([0] * 4)

    stress_test(SCORES, attacks=[attack], jobs=2, **SMALL)
    assert processes == {os.getpid()}
