"""Nothing half-written passes for finished, and nothing finished is harmed."""

import errno
import os
from pathlib import Path

import pandas as pd
import pytest

from false_progress import InputError, Leaderboard, audit

FILES = ["audit.html", "audit.json", "entries.csv"]


@pytest.fixture(params=["absent", "empty"])
def target(request, tmp_path):
    if request.param == "empty":
        (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def save(monkeypatch):
    """Save an audit with this best entry, and call `during` once its page has been written."""

    def run(target, best, during=lambda: None):
        def write_bytes(path, content, write=Path.write_bytes):
            write(path, content)
            if path.name == "audit.html":
                monkeypatch.undo()
                during()

        scores = pd.DataFrame({"item": range(20), best: [1, 0] * 10, "poor": [0, 0, 0, 1] * 5})
        monkeypatch.setattr(Path, "write_bytes", write_bytes)
        audit(scores).save(target)

    return run


def best_in(table):
    return pd.read_csv(table)["model"][0]


def test_a_folder_appears_whole_and_is_never_written_again(target, save):
    save(target, "first", lambda: (target / "audit.html").exists() and pytest.fail("too early"))
    with pytest.raises(InputError, match="already holds something"):
        save(target, "second")
    assert sorted(file.name for file in target.iterdir()) == FILES
    assert best_in(target / "entries.csv") == "first"


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_an_interruption_or_a_full_disk_leaves_nothing(target, save, error, raised):
    def fail():
        raise error

    with pytest.raises(raised):
        save(target, "model", fail)
    assert [path for path in target.parent.rglob("*") if path != target] == []


def test_of_two_runs_the_first_to_finish_wins_and_the_other_is_kept(target, save):
    with pytest.raises(InputError, match="kept in"):
        save(target, "slow", lambda: save(target, "quick"))
    assert best_in(target / "entries.csv") == "quick"
    assert set(map(best_in, target.parent.rglob("entries.csv"))) == {"quick", "slow"}


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    board = Leaderboard("task", ["a"])
    board.save(tmp_path / "state")
    board.submit("new", [1])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        board.save(tmp_path / "state")
    assert Leaderboard.load(tmp_path / "state").submissions == 0
    assert not list(tmp_path.glob(".partial*"))
