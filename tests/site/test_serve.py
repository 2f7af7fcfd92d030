import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from false_progress.errors import CheckError
from false_progress.site.publish import publish
from false_progress.site.serve import rebuild_on_change, serving
from support.browser import expect


def get(address):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/")
    with connection.getresponse() as response:
        return response.read()


def test_the_preview_is_on_loopback_and_follows_a_swapped_site(tmp_path):
    publish({"index.html": b"old"}, tmp_path / "site")
    with serving(tmp_path / "site", port=0) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert get(address) == b"old"
        publish({"index.html": b"new"}, tmp_path / "site")
        assert get(address) == b"new"


def test_a_taken_port_gives_way_to_a_free_one(tmp_path):
    (tmp_path / "index.html").write_bytes(b"page")
    with serving(tmp_path, port=0) as first, serving(tmp_path, urlsplit(first).port) as second:
        assert second != first
        assert get(second) == b"page"


def test_changes_rebuild_and_a_failed_build_does_not_end_the_preview(tmp_path):
    outcomes, said, done = [CheckError("a broken link"), KeyboardInterrupt()], [], threading.Event()

    def build():
        raise outcomes.pop(0)

    def keep_editing():
        while not done.wait(0.2):
            (tmp_path / "page.md").write_bytes(b"# Title")

    editor = threading.Thread(target=keep_editing)
    editor.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            rebuild_on_change(build, [tmp_path], tmp_path / "site", said.append)
    finally:
        done.set()
        editor.join()
    assert len(said) == 1
    assert "a broken link" in said[0]


def test_the_browser_reloads_after_a_build(tmp_path, browser):
    def build(text):
        policy = "default-src 'none'; script-src 'self'"
        head = f'<head><meta http-equiv="Content-Security-Policy" content="{policy}"></head>'
        publish({"index.html": f"{head}<h1>{text}</h1>".encode()}, tmp_path / "site")

    build("old")
    with (
        serving(tmp_path / "site", port=0) as address,
        browser.new_context() as context,
    ):
        page = context.new_page()
        page.goto(address)
        build("new")
        expect(page.locator("h1")).to_have_text("new", timeout=30_000)
