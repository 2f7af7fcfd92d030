"""What a build keeps on the disk, the site and its cache, through crashes and damage."""

import errno
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from false_progress import InputError
from false_progress.site import cache
from false_progress.site.publish import MARKER, MARKER_TEXT, publish

# Ends the process with no clean-up, as a kill does, just before its nth change to the disk.
KILLED_BUILD = """
import os, sys
from pathlib import Path
from false_progress.site import publish

output, left = Path(sys.argv[1]), int(sys.argv[2])

def die(event, arguments):
    global left
    writes = event == "open" and str(arguments[1]).startswith("w")
    if writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir"):
        left -= 1
        if left < 0:
            os._exit(9)

sys.addaudithook(die)
publish.publish({"index.html": b"new", "new/data.csv": b"new"}, output)
"""


def version(name):
    return {"index.html": name.encode(), f"{name}/data.csv": name.encode()}


def whole(name):
    return version(name) | {MARKER: MARKER_TEXT}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def folders_beside(output):
    return [path.name for path in output.parent.iterdir() if path.is_dir() and path != output]


@pytest.fixture
def output(tmp_path):
    publish(version("old"), tmp_path / "site")
    return tmp_path / "site"


def test_a_build_replaces_the_last_one_whole(output):
    publish(version("new"), output)
    assert contents(output) == whole("new")
    assert folders_beside(output) == []


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_tracked_marker_is_accepted_and_kept_byte_for_byte(tmp_path, newline):
    tracked = (Path(__file__).parents[2] / "site" / MARKER).read_bytes()
    marker = tracked.replace(b"\r\n", b"\n").replace(b"\n", newline)
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / MARKER).write_bytes(marker)
    publish(version("new"), tmp_path / "site")
    assert contents(tmp_path / "site") == version("new") | {MARKER: marker}


@pytest.mark.parametrize(
    "theirs",
    [{"notes.txt": b"mine"}, {MARKER: b"*\n!.gitignore\n"}, {MARKER: MARKER_TEXT + b"x\n"}],
)
def test_a_folder_that_no_build_made_is_left_alone(tmp_path, theirs):
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="no site build made"):
        publish(version("new"), tmp_path)
    assert contents(tmp_path) == theirs


def test_a_link_to_the_site_stays_a_link(output):
    link = output.with_name("link")
    link.symlink_to(output)
    publish(version("new"), link)
    assert link.is_symlink()
    assert contents(output) == whole("new")


@pytest.mark.parametrize(
    ("failure", "reported"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_ctrl_c_leaves_the_old_site_and_no_draft(
    output, monkeypatch, failure, reported
):
    write = Path.write_bytes

    def fail_on_the_last(path, content):
        if path.name == "index.html":
            raise failure
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fail_on_the_last)
    with pytest.raises(reported):
        publish(version("new"), output)
    assert contents(output) == whole("old")
    assert folders_beside(output) == []


@pytest.mark.slow
def test_a_kill_at_any_moment_leaves_a_whole_site_and_the_next_build_tidies_up(output):
    seen = []
    for changes in count():
        command = [sys.executable, "-c", KILLED_BUILD, output, str(changes)]
        status = subprocess.run(command, check=False).returncode
        assert status in (0, 9)
        if not output.exists():
            with pytest.raises(InputError):  # Even a build that fails puts the old site back.
                publish({"a": b"", "a/b": b""}, output)
        seen.append(contents(output))
        publish(version("old"), output)
        assert folders_beside(output) == []
        if status == 0:
            break
    assert all(site in (whole("old"), whole("new")) for site in seen)
    assert (seen[0], seen[-2]) == (whole("old"), whole("new"))


def test_builds_at_the_same_time_leave_one_of_their_sites(output):
    names = [f"build{number}" for number in range(8)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: publish(version(name), output), names))
    assert contents(output) in [whole(name) for name in names]


def test_the_cache_follows_its_sources_and_a_damaged_one_costs_only_time(tmp_path, monkeypatch):
    monkeypatch.setenv("FALSE_PROGRESS_CACHE", str(tmp_path / "cache"))
    source = tmp_path / "code" / "part.py"
    source.parent.mkdir()

    def call():
        return cache.cached(secrets.token_hex, source.parent)(8)

    first = call()
    assert call() == first
    source.write_text("changed")
    second = call()
    assert second != first
    for path in (tmp_path / "cache").rglob("output.pkl"):
        path.write_bytes(path.read_bytes()[:5])
    assert call() not in (first, second)
    monkeypatch.setenv("FALSE_PROGRESS_CACHE", str(source))
    assert call() != call()
