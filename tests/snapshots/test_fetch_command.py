import pytest

from false_progress.cli import main
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.download import cache_folder

DOWNLOADED = [name for name, source in CATALOG.items() if source.files[0].url]


@pytest.fixture(autouse=True)
def loopback_catalog(server, monkeypatch):
    for name in DOWNLOADED:
        monkeypatch.setitem(CATALOG, name, server.publish(name, {f"{name}.bin": name.encode()}))


def cached():
    return {path.parent.name for path in cache_folder().glob("*/*")}


def test_one_name_fetches_that_snapshot_alone(capsys):
    assert main(["fetch", "helm_lite"]) == 0
    assert cached() == {"helm_lite"}
    output = capsys.readouterr()
    assert output.out == ""
    assert f"helm_lite: ready in {cache_folder() / 'helm_lite'}" in output.err


def test_all_fetches_every_snapshot_that_is_not_shipped(capsys):
    assert main(["fetch", "all"]) == 0
    assert cached() == set(DOWNLOADED)
    assert capsys.readouterr().err.count(": ready in") == len(CATALOG)


@pytest.mark.parametrize(("reply", "exit_code"), [(None, 2), (b"wrong", 1)])
def test_all_carries_on_and_reports_each_failure_last(reply, exit_code, server, capsys):
    server.replies |= {"swe_verified.bin": None, "mmlu_pro.bin": reply}
    assert main(["fetch", "all"]) == exit_code
    assert cached() == set(DOWNLOADED) - {"swe_verified", "mmlu_pro"}
    _, report = capsys.readouterr().err.split("Error: Could not fetch swe_verified, mmlu_pro.")
    assert "ready" not in report
    for name in ("swe_verified", "mmlu_pro"):
        assert CATALOG[name].files[0].url in report
        assert str(cache_folder() / name / f"{name}.bin") in report


def test_unknown_name_lists_the_choices(server, capsys):
    assert main(["fetch", "swe"]) == 2
    assert "swe_verified" in capsys.readouterr().err
    assert server.asked == []
