"""A bundle that cannot be opened is refused, with its fault named."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from support.bundles import SAVED, copy_bundle, edited_json, generated, make_bundle, rehash


@pytest.fixture
def folder(tmp_path):
    return copy_bundle(SAVED[1], tmp_path)


@pytest.fixture
def verdict(verify_command):
    """What `verify` says of a folder, if it exits with this code."""

    def run(folder, expected):
        code, output = verify_command(folder, "--allow-code-changes")
        assert code == expected, output
        return output

    return run


@pytest.mark.parametrize("version", [4, 0, "1", 1.0, True])
def test_an_unknown_format_version_is_refused_by_name(folder, verdict, version):
    with edited_json(folder) as manifest:
        manifest.clear()  # Another version may be laid out in any way.
        manifest["format_version"] = version
    assert f"version {version!r}; this release reads up to version 3" in verdict(folder, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "should hold a JSON object"),
        (b"{}", "has no format_version"),
        (b'{"format_version": 1}', "missing required field benchmark"),
        (b'{"format_version": 2, "format_version": 1}', "twice"),
    ],
    ids=range(7),
)
def test_a_broken_manifest_is_refused(folder, verdict, content, message):
    (folder / "manifest.json").write_bytes(content)
    assert message in verdict(folder, 2)


@pytest.mark.parametrize("name", ["../outside.csv", "/outside.csv", "a\\b.csv", ".hidden", ""])
def test_a_manifest_names_only_files_in_its_folder(folder, verdict, name):
    with edited_json(folder) as manifest:
        manifest["files"][name] = "0" * 64
    assert "not a plain name" in verdict(folder, 2)


def test_a_changed_or_missing_file_fails(folder, verdict):
    (folder / "main.parquet").write_bytes(b"other")
    assert "main.parquet has SHA-256" in verdict(folder, 1)
    (folder / "main.parquet").unlink()
    assert "main.parquet is listed in the manifest, but is missing" in verdict(folder, 1)


def test_line_endings_may_change_in_text_files_only(folder, verdict):
    def as_on_windows(file):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))

    for file in (*folder.glob("*.csv"), *folder.glob("*.json")):
        as_on_windows(file)
    assert "Verified 1 bundle" in verdict(folder, 0)
    as_on_windows(folder / "main.parquet")
    assert "main.parquet has SHA-256" in verdict(folder, 1)


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2,3\n", b"a,b\n1,2\n1,2,3\n", b"a,b\n1,x\n", b"a,b\n1,2\x005\n", b"a\n\xff\n"],
    ids=["empty", "long first row", "long later row", "text", "NUL", "not UTF-8"],
)
def test_a_malformed_csv_is_never_misread(folder, verdict, content):
    (folder / "models.csv").write_bytes(content)
    rehash(folder, "models.csv")
    assert "models.csv is not a readable table" in verdict(folder, 1)


def test_a_damaged_parquet_footer_does_not_abort_the_process(folder, verdict):
    shutil.copy(Path(__file__).with_name("damaged_footer.parquet"), folder / "variance.parquet")
    rehash(folder, "variance.parquet")
    assert "variance.parquet is not a readable table" in verdict(folder, 1)


def test_names_stay_text(tmp_path, verdict):
    snapshot = replace(generated(models=2, tasks=2), models=("007", "NA"))
    assert "Verified" in verdict(make_bundle(tmp_path / "b", snapshot, trials=1), 0)


@pytest.mark.parametrize(
    ("limit", "code"), [("MAX_FILE_BYTES", 2), ("MAX_TABLE_CELLS", 1), ("MAX_TABLE_BYTES", 1)]
)
def test_oversized_files_are_refused(limit, code, verdict, monkeypatch):
    monkeypatch.setattr(f"false_progress.bundles.load.{limit}", 123)
    assert " 123" in verdict(SAVED[1], code)


def test_a_folder_that_lost_its_manifest_is_found_and_refused(folder, verdict):
    (folder.parent / "published").mkdir()
    (folder.parent / ".partial-1").mkdir()
    (folder.parent / ".partial-1" / "manifest.json").touch()
    assert "Verified 1 bundle" in verdict(folder.parent, 0)
    (folder / "manifest.json").unlink()
    assert "not a finished bundle" in verdict(folder.parent, 2)
