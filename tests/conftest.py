import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.downloads import server  # noqa: F401
from support.offline import downloads, own_servers  # noqa: F401

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on every core. Named files run in this process, unless `-n 2` says."""
    cores = yield
    return 0 if config.args_source is pytest.Config.ArgsSource.ARGS else cores


@pytest.fixture(scope="session", autouse=True)
def own_site_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALSE_PROGRESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which the project may not ship."""
    folder = os.environ.get("FALSE_PROGRESS_SHARED")
    if not folder:
        pytest.skip("needs third-party data: set FALSE_PROGRESS_SHARED")
    return Path(folder)


@pytest.fixture
def mirror(shared, monkeypatch):
    """The real snapshots' files, in place of a download."""
    monkeypatch.setenv("FALSE_PROGRESS_DATA", str(shared / "snapshots" / "mirror"))
