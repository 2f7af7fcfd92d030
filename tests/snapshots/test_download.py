"""`fetch`, and the download at a snapshot's first use, against a loopback server."""

import hashlib
import json
import os
import re
import socket
import threading
import time
from pathlib import Path

import pooch
import pytest
from requests.adapters import HTTPAdapter

from support.commands import refusal, run, succeed

NAME = "responses.jsonl"
CONTENT = b'{"subject_id": "agent", "responses": {"a__b-1": 1, "a__b-2": 0}}\n'
FETCH = "fetch", "swe_verified"


@pytest.fixture(autouse=True)
def published(server):
    server.publish("swe_verified", {NAME: CONTENT})


@pytest.fixture
def target(downloads):
    return downloads / "swe_verified" / NAME


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def failure(server, target):
    """The message of a failed fetch, which must always say how to get the file by hand."""

    def fail(code):
        message = refusal(*FETCH, code=code)
        assert NAME in message.partition("Error:")[2].split("\n\n")[1].splitlines()[0]
        assert f"http://{server.address}/{NAME}" in message
        assert str(target) in message
        return message

    return fail


def start_a_board(file):
    return run("board", "init", file, "--benchmark", "swe_verified", "--policy", "task")


def test_first_use_downloads_and_later_uses_do_not(server, target, tmp_path):
    first, second = (start_a_board(tmp_path / name) for name in "ab")
    assert (f"Downloading {NAME}\n" in first.err, "Downloading" in second.err) == (True, False)
    assert json.loads(succeed("board", "show", tmp_path / "b").out)["champion"]["score"] == 0.5
    assert server.asked == [NAME]
    assert list(target.parent.iterdir()) == [target]


def test_download_is_as_readable_as_any_new_file(target, tmp_path):
    (tmp_path / "plain").touch()
    succeed(*FETCH)
    assert target.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("reply", "code", "cause"),
    [
        (None, 2, "404"),
        (b"Please sign in", 1, "wrong SHA-256"),
        (lambda handler: handler.answer(CONTENT[:9], len(CONTENT)), 2, "broken"),
        (lambda handler: handler.answer(CONTENT, "many"), 2, "many"),
        (lambda handler: None, 2, "closed"),
    ],
    ids=["not found", "other content", "cut short", "garbled header", "no reply"],
)
def test_bad_reply_leaves_nothing_and_a_retry_works(reply, code, cause, server, failure, target):
    server.replies[NAME] = reply
    assert cause in failure(code)
    assert list(target.parent.iterdir()) == []
    server.replies[NAME] = CONTENT
    succeed(*FETCH)
    assert target.read_bytes() == CONTENT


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
    asked, refusals, waits, cause, server, failure, target, monkeypatch
):
    def busy(handler):
        if len(server.asked) == refusals:
            server.replies[NAME] = CONTENT
        handler.send_response(429)
        handler.send_header("Retry-After", asked)
        handler.end_headers()

    slept, server.replies[NAME] = [], busy
    monkeypatch.setattr(time, "sleep", slept.append)
    if cause:
        assert cause in failure(2)
    else:
        succeed(*FETCH)
        assert target.read_bytes() == CONTENT
    assert slept == waits


def test_refused_connection_is_reported(server, failure, own_servers):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server.address = f"127.0.0.1:{deaf.getsockname()[1]}"
        own_servers.add(server.address)
        server.publish("swe_verified", {NAME: CONTENT})
        assert "refused" in failure(2)


def test_silent_server_is_given_up_on(server, failure, monkeypatch):
    def hurried(adapter, request, *, timeout, send=HTTPAdapter.send, **options):
        return send(adapter, request, timeout=(timeout[0], timeout[1] / 5000), **options)

    monkeypatch.setattr(HTTPAdapter, "send", hurried)
    finished = threading.Event()
    server.replies[NAME] = lambda handler: finished.wait()
    try:
        assert "timed out" in failure(2)
    finally:
        finished.set()


def test_interruption_leaves_nothing(target, monkeypatch):
    def interrupt(downloader, url, draft, _):
        draft.write_bytes(CONTENT[:9])
        raise KeyboardInterrupt

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", interrupt)
    assert run(*FETCH).code == 130
    assert list(target.parent.iterdir()) == []


def test_wrong_cached_file_is_kept_and_not_parsed(server, failure, target, tmp_path):
    mine = CONTENT.replace(b": 0", b": 1")
    put(target, mine)
    assert hashlib.sha256(CONTENT).hexdigest() in failure(1)
    assert start_a_board(tmp_path / "board").code == 1
    assert target.read_bytes() == mine
    assert server.asked == []


def test_file_put_there_during_the_download_is_kept(server, failure, target):
    def reply(handler):
        put(target, b"mine")
        handler.answer(CONTENT)

    server.replies[NAME] = reply
    failure(1)
    assert target.read_bytes() == b"mine"
    assert list(target.parent.iterdir()) == [target]


def test_folder_in_the_way_is_kept(failure, target):
    put(target / "notes", b"mine")
    failure(2)
    assert (target / "notes").read_bytes() == b"mine"


def test_full_cache_is_only_read(server, target):
    put(target, CONTENT)
    os.utime(target.parent, (0, 0))
    succeed(*FETCH)
    assert target.parent.stat().st_mtime == 0
    assert server.asked == []


def test_read_only_cache_that_lacks_a_file_says_what_to_do(server, failure, monkeypatch):
    def refuse(path, **options):  # Permission bits would not stop an administrator.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert "Permission denied. Set FALSE_PROGRESS_DATA" in failure(2)
    assert server.asked == []


def test_every_failed_file_is_named_and_the_good_one_is_kept(server, downloads):
    server.publish("mmlu_pro", {"a.zip": b"a", "b.zip": b"b", "c.zip": b"c"})
    server.replies |= {"a.zip": None, "b.zip": b"other"}
    message = refusal("fetch", "mmlu_pro", code=1)
    assert re.search(r"(?s)get a\.zip.*404.*b\.zip.*wrong SHA-256", message)
    assert [path.name for path in (downloads / "mmlu_pro").iterdir()] == ["c.zip"]


@pytest.mark.parametrize(("named", "folder"), [("", "false-progress"), ("~/scores", "scores")])
def test_cache_is_the_users_unless_one_is_named(named, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(pooch, "os_cache", tmp_path.joinpath)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("FALSE_PROGRESS_DATA", named)
    succeed(*FETCH)
    assert (tmp_path / folder / "swe_verified" / NAME).is_file()


def test_tests_cannot_reach_a_server_that_is_not_listed(server, own_servers):
    own_servers.clear()
    with pytest.raises(pytest.fail.Exception, match="tried to reach"):
        run(*FETCH)
    assert server.asked == []


@pytest.fixture
def names(server):
    """Every snapshot that `fetch` lists and that is not shipped, each served as one small file."""
    listed = re.findall(r"\w+", succeed("fetch", "--help").out.partition("is one of:")[2])
    listed.remove("terminal_science")
    for name in listed:
        server.publish(name, {f"{name}.bin": name.encode()})
    return set(listed)


def cached(downloads):
    return {path.parent.name for path in downloads.glob("*/*")}


def test_a_name_fetches_that_snapshot_alone_and_all_fetches_the_rest(names, downloads):
    _, out, err = succeed("fetch", "helm_lite")
    assert (out, cached(downloads)) == ("", {"helm_lite"})
    assert f"helm_lite: ready in {downloads / 'helm_lite'}" in err
    assert succeed("fetch", "all").err.count(": ready in") == len(names) + 1
    assert cached(downloads) == names


@pytest.mark.parametrize(("reply", "code"), [(None, 2), (b"wrong", 1)])
def test_all_carries_on_and_reports_each_failure_last(reply, code, names, server, downloads):
    server.replies |= {"swe_verified.bin": None, "mmlu_pro.bin": reply}
    message = refusal("fetch", "all", code=code)
    assert cached(downloads) == names - {"swe_verified", "mmlu_pro"}
    _, report = message.split("Error: Could not fetch swe_verified, mmlu_pro.")
    assert "ready" not in report
    for name in ("swe_verified", "mmlu_pro"):
        assert f"http://{server.address}/{name}.bin" in report
        assert str(downloads / name / f"{name}.bin") in report


@pytest.mark.parametrize("words", ["fetch", "reproduce --benchmark", "audit --benchmark"])
def test_unknown_name_lists_the_choices(words, server):
    assert re.search("'swe'.*terminal_science, swe_verified", refusal(*words.split(), "swe"))
    assert server.asked == []
