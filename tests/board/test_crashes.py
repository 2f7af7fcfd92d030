"""Many writers, kills and a full disk lose no answered submission and pass no cap."""

import errno
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from false_progress import Season

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")

# One parent pays for the imports. Each child prints the answers that it gets.
_SUBMITTERS = """
import json, os, random, resource, signal, sys, time
from false_progress import FalseProgressError, Season

def work(worker):
    if worker % 5 == 0:  # No file may grow, as on a full disk.
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("board"),) * 2)
    for turn in range(4):
        scores = {f"q{item:02}": item < (7 * worker + turn) % 100 for item in range(100)}
        try:
            said = Season("board").submit(scores, team=str(worker % 25), name="n", id=f"{worker}/{turn}")
        except FalseProgressError as error:
            said = {"error": str(error)}
        os.write(1, (json.dumps(said) + "\\n").encode())

children = {}
for worker in range(50):
    if not (child := os.fork()):
        try:
            work(worker)
        finally:
            os._exit(0)
    children[worker] = child
luck = random.Random(int(sys.argv[1]))
for worker in luck.sample(range(50), int(sys.argv[2])):
    while not os.path.exists("board-journal") and not os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        pass
    os.kill(children[worker], signal.SIGKILL)
    time.sleep(luck.random() / 20)
for child in children.values():
    os.waitpid(child, 0)
"""  # noqa: E501

# The process dies as it commits, with half of its change on the disk.
_DIES_AT_ITS_COMMIT = """
import os, runpy, sqlite3

class Dying(sqlite3.Connection):
    def execute(self, statement, *parameters):
        if statement == "COMMIT" and self.total_changes:
            super().execute("PRAGMA cache_size = 1")
            super().execute("CREATE TABLE filler AS SELECT zeroblob(300000)")
            os._exit(9)
        return super().execute(statement, *parameters)

connect = sqlite3.connect
sqlite3.connect = lambda *given, **options: connect(*given, factory=Dying, **options)
runpy.run_module("false_progress", run_name="__main__")
"""


def dies_at_its_commit(*words):
    size = Path("board").stat().st_size if Path("board").exists() else 0
    command = [sys.executable, "-c", _DIES_AT_ITS_COMMIT, "board", *words]
    assert subprocess.run(command).returncode == 9
    assert Path("board").stat().st_size > size


@pytest.mark.slow
def test_fifty_submitters_with_kills_and_a_full_disk(files):
    files.init("noise:1", "--max-submissions", 120, "--max-per-team", 6)
    said = []
    for kills in (20, 0):  # Then everyone tries again, with the same ids.
        command = [sys.executable, "-c", _SUBMITTERS, "0", str(kills)]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        said += map(json.loads, output.splitlines())
    board, answers = Season("board").show(), [one | {"repeat": 0} for one in said if "id" in one]
    entries = {entry["number"]: entry for entry in board["entries"]}
    assert board["submissions"] == 120
    assert sorted(entries) == list(range(1, 123))
    assert max(Counter(entry["team"] for entry in entries.values()).values()) == 6
    assert all(one["overall"] == entries[one["number"]]["overall"] for one in answers)
    assert len({json.dumps(one) for one in answers}) == len({one["id"] for one in answers}) > 90
    errors = {one["error"].split()[1] for one in said if "error" in one}
    assert errors == {"use", "board", "team"}  # The disk, and each cap
    for one in answers:
        earlier = max(entries[number]["overall"] for number in range(1, one["number"]))
        assert one["leads"] == (one["overall"] > earlier)


def test_a_writer_that_dies_half_way_leaves_no_trace(files):
    files.init("ladder:1")
    before = files.show()
    dies_at_its_commit(
        "submit", "board", files.entry(100), *["--team", "t", "--name", "n", "--id", "1"]
    )
    assert files.show() == before
    assert json.loads(files.submit(100, id=1)[1])["number"] == 3


def test_a_start_that_died_can_be_run_again(files):
    dies_at_its_commit("init", "board", "open.csv", "--policy", "task")
    files.init("task")
    assert files.show()["champion"]["name"] == "good"
    assert "exists already" in files.run("init", "board", "open.csv", "--policy", "task")[2]


def test_a_close_that_died_can_be_run_again(files):
    files.init()
    dies_at_its_commit("close", "board", "--output", "ended")
    Path("ended/scores.csv").rename("ended/.partial-0")
    assert files.submit(70, 70, id=1, name="late")[0] == 0
    for _ in range(2):
        assert files.run("close", "board", "--output", "ended")[0] == 0
    assert "late" in Path("ended/scores.csv").read_text()
    assert not Path("ended/.partial-0").exists()
    files.init(file="other")
    assert files.run("close", "other", "--output", "ended")[0] == 2


def test_a_full_disk_at_the_close_leaves_the_season_open(files, monkeypatch):
    def replace(draft, target, replace=Path.replace):
        if target.name == "scores.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(draft, target)

    files.init()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert "No space left" in files.run("close", "board", "--output", "ended")[2]
    assert not files.show()["closed"]
    assert json.loads(files.run("close", "board", "--output", "ended")[1])["closed"]


def test_damage_anywhere_is_noticed_or_changes_nothing(files):
    files.init()
    for number in range(12):
        files.submit(50 + number, 45 + 2 * number, id=number, team=f"team {number % 3}")
    files.run("close", "board", "--output", "ended")
    whole, expected, codes = Path("board").read_bytes(), files.run("show", "board"), Counter()
    for start in range(0, len(whole), 200):
        Path("board").write_bytes(whole[:start] + bytes(256) + whole[start + 256 :])
        result = files.run("show", "board")
        assert result == expected or (result[0] == 2 and "board" in result[2])
        codes[result[0]] += 1
    assert codes[2] > 20
