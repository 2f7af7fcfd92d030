import shutil
from pathlib import Path

import pytest

from false_progress.bundles import load
from false_progress.bundles.load import find_bundles, load_bundle
from false_progress.errors import CheckError, InputError
from support.bundles import SAVED, copy_bundle, edited_json, rehash


@pytest.fixture
def folder(tmp_path):
    return copy_bundle(SAVED[1], tmp_path)


@pytest.mark.parametrize("version", [4, 0, "1", 1.0, True])
def test_an_unknown_format_version_is_refused_by_name(folder, version):
    with edited_json(folder) as manifest:
        manifest.clear()  # Another version may be laid out in any way.
        manifest["format_version"] = version
    with pytest.raises(
        InputError, match=f"version {version!r}; this release reads up to version 3"
    ):
        load_bundle(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "should hold a JSON object"),
        (b"{}", "has no format_version"),
        (b'{"format_version": 1}', "missing required field benchmark"),
        (b'{"format_version": 2, "format_version": 1}', "repeats the key"),
    ],
    ids=range(7),
)
def test_a_broken_manifest_is_refused(folder, content, message):
    (folder / "manifest.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_bundle(folder)


@pytest.mark.parametrize("name", ["../outside.csv", "/outside.csv", "a\\b.csv", ".hidden", ""])
def test_a_manifest_names_only_files_in_its_folder(folder, name):
    with edited_json(folder) as manifest:
        manifest["files"][name] = "0" * 64
    with pytest.raises(InputError, match="not a plain name"):
        load_bundle(folder)


def test_a_changed_or_missing_file_fails(folder):
    (folder / "main.parquet").write_bytes(b"other")
    with pytest.raises(CheckError, match=r"main\.parquet has SHA-256"):
        load_bundle(folder)
    (folder / "main.parquet").unlink()
    with pytest.raises(
        CheckError, match=r"main\.parquet is listed in the manifest, but is missing"
    ):
        load_bundle(folder)


def test_windows_line_endings_change_nothing(folder):
    for file in (*folder.glob("*.csv"), *folder.glob("*.json")):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    found, expected = (load_bundle(path).table("summary.csv") for path in (folder, SAVED[1]))
    assert found.equals(expected)


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2,3\n", b"a,b\n1,2\n1,2,3\n", b"a,b\n1,x\n", b"a,b\n1,2\x005\n", b"a\n\xff\n"],
    ids=["empty", "long first row", "long later row", "text", "NUL", "not UTF-8"],
)
def test_a_malformed_csv_is_never_misread(folder, content):
    (folder / "sizing.csv").write_bytes(content)
    rehash(folder, "sizing.csv")
    with pytest.raises(CheckError, match=r"sizing\.csv is not a readable table"):
        load_bundle(folder).table("sizing.csv")


def test_a_damaged_parquet_footer_does_not_abort_the_process(folder):
    shutil.copy(Path(__file__).with_name("damaged_footer.parquet"), folder / "variance.parquet")
    rehash(folder, "variance.parquet")
    with pytest.raises(CheckError, match=r"variance\.parquet is not a readable table"):
        load_bundle(folder).table("variance.parquet")


def test_names_stay_text(folder):
    (folder / "models.csv").write_bytes(b"model,first_share\n007,1\nNA,0\n")
    rehash(folder, "models.csv")
    assert list(load_bundle(folder).table("models.csv")["model"]) == ["007", "NA"]


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_TABLE_CELLS", "MAX_TABLE_BYTES"])
def test_oversized_files_are_refused(limit, monkeypatch):
    monkeypatch.setattr(load, limit, 123)
    with pytest.raises((InputError, CheckError), match=" 123"):
        load_bundle(SAVED[1]).table("main.parquet")


def test_a_folder_that_lost_its_manifest_is_found_and_refused(folder):
    (folder.parent / "published").mkdir()
    (folder.parent / ".partial-1").mkdir()
    (folder.parent / ".partial-1" / "manifest.json").touch()
    assert find_bundles(folder) == find_bundles(folder.parent) == [folder]
    (folder / "manifest.json").unlink()
    assert find_bundles(folder.parent) == [folder]
    with pytest.raises(InputError, match="not a finished bundle"):
        load_bundle(folder)
