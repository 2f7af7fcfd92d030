"""Keep a test's downloads on the loopback servers that it started."""

from urllib.parse import urlsplit

import pytest
from requests.adapters import HTTPAdapter


@pytest.fixture(autouse=True)
def own_servers(monkeypatch):
    """The `host:port` addresses that may be asked. Any other fails the test before it is sent."""
    allowed = set()
    send = HTTPAdapter.send

    def send_if_allowed(adapter, request, **options):
        if urlsplit(request.url).netloc not in allowed:
            pytest.fail(f"The test tried to reach {request.url}")
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", send_if_allowed)
    return allowed


@pytest.fixture(autouse=True)
def downloads(monkeypatch, tmp_path):
    """The download cache: a new folder, so that no test touches the user's own."""
    monkeypatch.setenv("FALSE_PROGRESS_DATA", str(tmp_path / "download caché"))
    return tmp_path / "download caché"
