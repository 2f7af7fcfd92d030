import os
import subprocess
import sys

import pandas as pd
import pytest

from false_progress.snapshots.loading import load_snapshot
from false_progress.studies import health, workers
from false_progress.studies.lab import Lab

# A worker imports the main script before it runs any code of ours.
INTERRUPTED_WHILE_STARTING = """
import os, signal
from false_progress.snapshots.loading import load_snapshot
from false_progress.studies import health
from false_progress.studies.lab import Lab

signal.signal(signal.SIGINT, signal.default_int_handler)
if __name__ == "__main__":
    with Lab(load_snapshot("terminal_science"), trials=4, seed=0, jobs=2) as lab:
        print(health.genuine_records(lab)["trial"].nunique())
    print(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
else:
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_worker_that_is_still_starting_leaves_ctrl_c_to_its_parent(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(INTERRUPTED_WHILE_STARTING)
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in run.stderr
    assert run.stdout.split() == ["4", "False"]


def test_libraries_whose_paths_do_not_fit_the_locale_change_no_result(monkeypatch):
    def records():
        with Lab(load_snapshot("terminal_science"), trials=3, seed=0) as lab:
            return health.genuine_records(lab)

    expected = records()
    monkeypatch.setattr(workers, "threadpool_limits", lambda _: "/wheel é".encode("ascii"))
    pd.testing.assert_frame_equal(records(), expected)
