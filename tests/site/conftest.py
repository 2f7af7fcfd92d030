import html
import json
import re
import shutil
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

import pandas as pd
import pytest

from false_progress.site import build, pages
from support.browser import chromium, watched_page
from support.bundles import edited_json, write_table
from support.checkout import RESULTS
from support.commands import succeed


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The whole site, built once by the command, on a path with a space and an accent."""
    folder = tmp_path_factory.mktemp("web") / "sité web"
    succeed("site", "--output", folder)
    return folder


@pytest.fixture
def content(tmp_path, monkeypatch):
    """An empty folder that stands in for `content/`. A build goes to `site` beside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pages, "resource", tmp_path.joinpath)
    (tmp_path / "content").mkdir()
    return tmp_path / "content"


@pytest.fixture
def write_pages(content, monkeypatch):
    """Write the only pages of a site, which builds in a second without its slow parts."""
    monkeypatch.setattr(build, "example_report_files", dict)
    monkeypatch.setattr(build.cache, "cached", lambda function, *sources: function)
    monkeypatch.setattr(build.explorer, "vega", str)

    def write(**texts):
        needed = {"index": "# Front", "snapshot": "# One", "data": "# Data"}
        for name, text in (needed | texts).items():
            (content / f"{name}.md").write_text(text, encoding="utf-8")

    return write


@pytest.fixture(scope="session")
def summary():
    """Every committed `summary.csv`, read without the site's code."""
    return pd.concat(map(pd.read_csv, sorted(RESULTS.glob("*/summary.csv"))))


@pytest.fixture(scope="session")
def words():
    """HTML as a reader gets it: no tags, and single plain spaces."""

    def read(markup):
        blocks = re.sub(r"<svg.*?</svg>", "", markup, flags=re.DOTALL)
        spaced = re.sub(r"</(td|th|p|li)>|<small>", " ", blocks)
        return " ".join(html.unescape(re.sub(r"<[^>]+>", "", spaced)).split())

    return read


@pytest.fixture(scope="session")
def marks():
    """The `[series, place, value]` of each mark in some SVG that shows a value."""

    def read(markup):
        found = (json.loads(html.unescape(m)) for m in re.findall(r'data-mark="([^"]*)"', markup))
        return [tuple(mark) for mark in found if len(mark) == 3]

    return read


@pytest.fixture
def edited(tmp_path):
    """Copy a committed bundle, pass its tables through functions, and make its hashes match."""

    def copy(name, *, rename=None, **changes):
        folder = tmp_path / "bundles" / (rename or name)
        shutil.copytree(RESULTS / name, folder)
        with edited_json(folder) as manifest:
            manifest["benchmark"] = rename or name
        for stem, change in changes.items():
            write_table(folder, f"{stem}.csv", change(pd.read_csv(folder / f"{stem}.csv")))
        return folder

    return copy


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def sub_path(site):
    """The site's address on a server that outlives the pages, which may still be loading icons."""
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{quote(site.name)}/"
        server.shutdown()


@pytest.fixture
def visit(browser, site):
    with ExitStack() as stack:

        def open_page(address, base=None, **options):
            base = base or f"{site.as_uri()}/"
            page = stack.enter_context(
                watched_page(
                    browser, base, **{"viewport": {"width": 1280, "height": 900}, **options}
                )
            )
            page.goto(base + address)
            return page

        yield open_page
