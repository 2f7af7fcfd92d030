"""Many writers, kills and a full disk lose no answered submission and pass no cap."""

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

_DIES_BEFORE_THE_COMMIT = """
import os
from false_progress import Season
from false_progress.board.store import BoardFile

def add(file, *arguments, add=BoardFile.add):
    file._database.execute("PRAGMA cache_size = 1")  # So that half of the change reaches the disk
    add(file, *arguments)
    file._database.execute("UPDATE item_scores SET scores = zeroblob(100000)")
    os._exit(9)

BoardFile.add = add
Season("board").submit({f"q{item:02}": 1 for item in range(100)}, team="t", name="n", id=1)
"""


def test_fifty_submitters_with_kills_and_a_full_disk(files):
    files.init("noise:1", "--max-submissions", 120, "--max-per-team", 6)
    said = []
    for kills in (20, 0):  # Then everyone tries again, with the same ids.
        command = [sys.executable, "-c", _SUBMITTERS, "0", str(kills)]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        said += map(json.loads, output.splitlines())
    board, answers = Season("board").show(), [one for one in said if "id" in one]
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
    before, size = files.show(), Path("board").stat().st_size
    assert subprocess.run([sys.executable, "-c", _DIES_BEFORE_THE_COMMIT]).returncode == 9
    assert Path("board").stat().st_size > size
    assert files.show() == before
    assert json.loads(files.submit(100, id=1)[1])["number"] == 3
