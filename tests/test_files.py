"""Nothing half-written passes for finished, and nothing finished is harmed."""

import errno
import os

import pytest

from false_progress.errors import InputError
from false_progress.plumbing.files import new_folder, portable_sha256, write_text


@pytest.fixture(params=["absent", "empty"])
def target(request, tmp_path):
    if request.param == "empty":
        (tmp_path / "out").mkdir()
    return tmp_path / "out"


def fill(target, text, during=lambda: None):
    with new_folder(target, last="done") as draft:
        (draft / "done").write_bytes(text)
        during()


def test_a_folder_appears_whole_and_is_never_written_again(target):
    fill(target, b"first", lambda: (target / "done").exists() and pytest.fail("too early"))
    with pytest.raises(InputError, match="already holds something"):
        fill(target, b"second")
    assert [(file.name, file.read_bytes()) for file in target.iterdir()] == [("done", b"first")]


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_an_interruption_or_a_full_disk_leaves_nothing(target, error, raised):
    def fail():
        raise error

    with pytest.raises(raised):
        fill(target, b"text", fail)
    assert [path for path in target.parent.rglob("*") if path != target] == []


def test_of_two_runs_the_first_to_finish_wins_and_the_other_is_kept(target):
    with pytest.raises(InputError, match="kept in"):
        fill(target, b"slow", lambda: fill(target, b"quick"))
    assert (target / "done").read_bytes() == b"quick"
    assert {file.read_bytes() for file in target.parent.rglob("done")} == {b"quick", b"slow"}


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_text(tmp_path / "state", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        write_text(tmp_path / "state", "new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_line_endings_change_the_hash_of_binary_files_only(tmp_path):
    def digest(name, content):
        (tmp_path / name).write_bytes(content)
        return portable_sha256(tmp_path / name)

    assert digest("a.csv", b"a\r\nb\r\n") == digest("a.csv", b"a\nb\n")
    assert digest("a.parquet", b"a\r\n") != digest("a.parquet", b"a\n")
