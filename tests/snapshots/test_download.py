"""Downloads, against a loopback server."""

import os
import shutil
import socket
import threading
from dataclasses import replace
from pathlib import Path

import pooch
import pytest

from false_progress.errors import CheckError, InputError
from false_progress.readers.snapshots import download
from false_progress.readers.snapshots.catalog import CATALOG, SHIPPED
from false_progress.readers.snapshots.download import cache_folder, fetch
from false_progress.readers.snapshots.loading import load_snapshot

NAME = "responses.jsonl"
CONTENT = b'{"subject_id": "agent", "responses": {"a__b-1": 1, "a__b-2": 0}}\n'


@pytest.fixture
def source(server):
    return server.publish("swe_verified", {NAME: CONTENT})


@pytest.fixture
def target():
    return cache_folder() / "swe_verified" / NAME


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def failure(kind, source, target):
    """The message of a failed fetch, which must always say how to get the file by hand."""
    with pytest.raises(kind) as caught:
        fetch(source)
    message = str(caught.value)
    assert NAME in message.splitlines()[0]
    assert source.files[0].url in message
    assert str(target) in message
    return message


def test_first_use_downloads_and_later_uses_do_not(server, source, target, monkeypatch, capsys):
    monkeypatch.setitem(CATALOG, source.name, source)
    for _ in range(2):
        assert load_snapshot(source.name).scores.tolist() == [[1, 0]]
    assert server.asked == [NAME]
    assert list(target.parent.iterdir()) == [target]
    assert capsys.readouterr() == ("", f"Downloading {NAME}\n")


def test_download_is_as_readable_as_any_new_file(source, target, tmp_path):
    (tmp_path / "plain").touch()
    assert fetch(source) == {NAME: target}
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (None, InputError, "404"),
        (b"Please sign in", CheckError, "wrong SHA-256"),
        (lambda handler: handler.answer(CONTENT[:9], len(CONTENT)), InputError, "broken"),
        (lambda handler: handler.answer(CONTENT, "many"), InputError, "many"),
        (lambda handler: None, InputError, "closed"),
    ],
    ids=["not found", "other content", "cut short", "garbled header", "no reply"],
)
def test_bad_reply_leaves_nothing_and_a_retry_works(reply, kind, cause, server, source, target):
    server.replies[NAME] = reply
    assert cause in failure(kind, source, target)
    assert list(target.parent.iterdir()) == []
    server.replies[NAME] = CONTENT
    assert fetch(source)[NAME].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("asked", "refusals", "waits", "cause"),
    [
        ("7", 4, [7] * 4, None),
        ("Wed, 21 Oct 2015 07:28:00 GMT", 1, [1], None),
        ("soon", 9, [2, 4, 8, 16, 32], "429"),
        ("3600", 1, [], "a wait of 60 minutes"),
    ],
)
def test_a_busy_host_is_waited_for(
    asked, refusals, waits, cause, server, source, target, monkeypatch
):
    def busy(handler):
        if len(server.asked) == refusals:
            server.replies[NAME] = CONTENT
        handler.send_response(429)
        handler.send_header("Retry-After", asked)
        handler.end_headers()

    slept, server.replies[NAME] = [], busy
    monkeypatch.setattr(download.time, "sleep", slept.append)
    if cause:
        assert cause in failure(InputError, source, target)
    else:
        assert fetch(source)[NAME].read_bytes() == CONTENT
    assert slept == waits


def test_refused_connection_is_reported(source, target, own_servers):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        own_servers.add(address)
        file = replace(source.files[0], url=f"http://{address}/{NAME}")
        failure(InputError, replace(source, files=(file,)), target)


def test_silent_server_is_given_up_on(server, source, target, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", (10, 0.01))
    finished = threading.Event()
    server.replies[NAME] = lambda handler: finished.wait()
    try:
        assert "timed out" in failure(InputError, source, target)
    finally:
        finished.set()


def test_interruption_leaves_nothing(source, target, monkeypatch):
    def interrupt(downloader, url, draft, _):
        draft.write_bytes(CONTENT[:9])
        raise KeyboardInterrupt

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch(source)
    assert list(target.parent.iterdir()) == []


def test_wrong_cached_file_is_kept_and_not_parsed(server, source, target, monkeypatch):
    mine = CONTENT.replace(b": 0", b": 1")
    put(target, mine)
    assert source.files[0].sha256 in failure(CheckError, source, target)
    monkeypatch.setitem(CATALOG, source.name, source)
    with pytest.raises(CheckError):
        load_snapshot(source.name)
    assert target.read_bytes() == mine
    assert server.asked == []


def test_file_put_there_during_the_download_is_kept(server, source, target):
    def reply(handler):
        put(target, b"mine")
        handler.answer(CONTENT)

    server.replies[NAME] = reply
    failure(CheckError, source, target)
    assert target.read_bytes() == b"mine"
    assert list(target.parent.iterdir()) == [target]


def test_folder_in_the_way_is_kept(source, target):
    put(target / "notes", b"mine")
    failure(InputError, source, target)
    assert (target / "notes").read_bytes() == b"mine"


def test_full_cache_is_only_read(server, source, target):
    put(target, CONTENT)
    os.utime(target.parent, (0, 0))
    assert fetch(source) == {NAME: target}
    assert target.parent.stat().st_mtime == 0
    assert server.asked == []


def test_read_only_cache_that_lacks_a_file_says_what_to_do(server, source, target, monkeypatch):
    def refuse(path, **options):  # Permission bits would not stop an administrator.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert "Permission denied. Set FALSE_PROGRESS_DATA" in failure(InputError, source, target)
    assert server.asked == []


def test_every_failed_file_is_named_and_the_good_one_is_kept(server):
    source = server.publish("mmlu_pro", {"a.zip": b"a", "b.zip": b"b", "c.zip": b"c"})
    server.replies |= {"a.zip": None, "b.zip": b"other"}
    with pytest.raises(CheckError, match=r"(?s)a\.zip.*404.*b\.zip.*wrong SHA-256"):
        fetch(source)
    assert [path.name for path in (cache_folder() / "mmlu_pro").iterdir()] == ["c.zip"]


def test_cache_is_the_users_unless_one_is_named(monkeypatch):
    monkeypatch.setenv("FALSE_PROGRESS_DATA", "")
    assert cache_folder() == pooch.os_cache("false-progress")
    monkeypatch.setenv("FALSE_PROGRESS_DATA", "~/scores")
    assert cache_folder() == Path.home() / "scores"


def test_shipped_file_may_change_its_line_endings_but_nothing_else(tmp_path, monkeypatch):
    expected = load_snapshot("terminal_science").digest()
    (copy,) = shutil.copytree(SHIPPED, tmp_path / "shipped").iterdir()
    monkeypatch.setattr(download, "SHIPPED", copy.parent)
    content = copy.read_bytes().replace(b"\r\n", b"\n")
    copy.write_bytes(content.replace(b"\n", b"\r\n"))
    assert load_snapshot("terminal_science").digest() == expected
    copy.write_bytes(content.replace(b",0,", b",1,", 1))
    with pytest.raises(CheckError, match="reinstall"):
        load_snapshot("terminal_science")


def test_tests_cannot_reach_a_server_that_is_not_listed(server, source, own_servers):
    own_servers.clear()
    with pytest.raises(pytest.fail.Exception, match="tried to reach"):
        fetch(source)
    assert server.asked == []
