"""Each refusal names the file, the place, the cause and, where one settles it, the option."""

import gzip
import zipfile

import pytest

from false_progress.errors import InputError
from false_progress.plumbing import limits
from false_progress.readers import ReadOptions, sources
from support.harness_logs import inspect_log, inspect_sample, read, refusal, warned, write
from support.harness_tables import CSV, LONG, WIDE

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
RECORDS = LONG.to_json(orient="records")


@pytest.mark.parametrize(
    ("name", "content", "parts"),
    [
        ("t.csv", "item,a,b\nx,1,0\n\ny,85,0\n", ["line 4, column 'a'", "85", "--clip"]),
        ("t.csv", "item,a,b\nx,1,0\ny,inf,0\n", ["line 3", "outside the range"]),
        ("t.csv", 'item,a,b\n"x\nx",1,0\ny,1,oops\n', ["line 4, column 'b'", "'oops'"]),
        ("t.csv", "item,a\nx,1\ny,0\n", ["only one model"]),
        ("t.csv", "item,a,b\nx,1,0\n", ["too few items"]),
        ("t.csv", "item,a,a\nx,1,0\ny,1,1\n", ["2 columns", "'a'"]),
        ("t.csv", "item,a,,b\nx,1,0,1\ny,1,1,1\n", ["column 3 has scores but no heading"]),
        ("t.csv", "item,a,b\nx,1,0\n,1,1\n", ["line 3", "the item is empty"]),
        ("t.csv", "item,a,b\nx,0,5,1\ny,1,1\n", ["line 2", "decimal comma"]),
        ("t.csv", "x,0.5,0.25\ny,1,0\nz,0,1\n", ["line 1", "Add a header"]),
        ("t.csv", "item,task,category,a,b\nx,t,c,1,0\ny,t,d,1,0\n", ["several categories"]),
        ("t.csv", "model,score\na,1\nb,0\n", ["no column is clearly the item"]),
        ("t.csv", CSV[:-12], ["line 5", "cut off"]),
        ("t.csv", 'item,a,b,prompt\nx,1,0,"Why\ny,1,1,How\n', ["line 2", "quote"]),
        ("t.csv", "item,a,b\n", ["no rows"]),
        ("t.csv", "", ["empty"]),
        ("t.csv", CSV.encode() + b"\n" * 70_000 + b"\xc3", ["not UTF-8", "--encoding"]),
        ("t.csv", "<!DOCTYPE html><p>a,b</p>", ["web page"]),
        ("t.csv.gz", gzip.compress(CSV.encode())[:-9], ["cut off"]),
        ("t.parquet", LFS, ["LFS pointer", "git lfs pull"]),
        ("t.eval", LFS, ["LFS pointer"]),
        ("t.parquet", WIDE.to_parquet()[:-20], ["cut off"]),
        ("t.xlsx", b"PK\3\4 and no more", ["cut off"]),
        ("t.xls", b"\xd0\xcf\x11\xe0", ["Save it as xlsx"]),
        ("t.json", RECORDS[:-20], ["line 1", "cut off"]),
        ("t.json", RECORDS[:-1], ["cut off"]),
        ("t.json", "// results\n" + RECORDS, ["line 1", "JSON"]),
        ("t.json", '{"a": {"x": 1, "x": 0}}', ["'x' twice"]),
        ("t.json", '{"hello": "world"}', ["unknown format"]),
        ("t.json", "[" * 100_000, ["nests"]),
        ("t.json", '{"a":' * 5000 + "1" + "}" * 5000, ["nests"]),
        (
            "t.json",
            '{"results": [' * 45 + '{"a": "b"}' + "]}" * 45,
            ["no column clearly holds scores"],
        ),
        ("t.jsonl", '{"item": 1, "a": 1}\n7\n', ["line 2", "JSON object"]),
        ("t.txt", "Dear all\nHello\n", ["unknown format"]),
        ("t.bin", bytes(range(128)), ["unknown format"]),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("t.") else "",
)
def test_bad_files(tmp_path, name, content, parts):
    message = refusal(path := write(tmp_path / name, content))
    for part in (str(path), *parts):
        assert part in message


def test_a_comma_that_may_group_thousands_is_not_guessed(tmp_path):
    path = write(tmp_path / "t.csv", "item;a;b\nx;1,234;5\ny;7;9\n")
    assert read(path, score_range=(0, 10)).snapshot.scores[0, 0] == pytest.approx(0.1234)
    assert "thousands separator" in refusal(path, score_range=(0, 5000))


def test_paths_without_results(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent")
    assert "holds no files" in refusal(tmp_path)
    write(tmp_path / "notes.md", "Hello")
    assert "unknown format" in refusal(tmp_path)
    assert "no helm files" in refusal(tmp_path, format="helm")
    assert "format must be one of" in refusal(tmp_path, format="yaml")


@pytest.fixture
def logs(tmp_path):
    for model in "ab":
        samples = [inspect_sample(n, "C") for n in (1, 2)]
        inspect_log(tmp_path / "logs" / f"{model}.eval", model, samples, zstd=True)
    return tmp_path / "logs"


def test_formats_are_not_mixed_and_options_are_not_ignored(tmp_path, logs):
    assert "mixes formats" in refusal(logs, write(tmp_path / "t.csv", CSV))
    assert "--task-column does not apply to inspect" in refusal(logs, task_column="t")
    assert "no column for --metric" in refusal(tmp_path / "t.csv", metric="acc")


def test_a_pointer_among_logs_is_warned_of(logs):
    write(logs / "c.json", LFS)
    assert warned(read(logs), "c.json", "LFS pointer")


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_FILE_BYTES", 20),
        ("MAX_ITEMS", 3),
        ("MAX_MODELS", 1),
        ("MAX_CELLS", 7),
        ("MAX_TASKS", 1),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert "limit" in refusal(write(tmp_path / "t.csv", CSV))


def test_the_unpacked_size_is_limited_in_every_container(tmp_path, monkeypatch, logs):
    write(tmp_path / "t.csv.gz", gzip.compress(CSV.encode()))
    WIDE.to_parquet(tmp_path / "t.parquet")
    WIDE.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 50)
    for path in (logs, *tmp_path.glob("t.*")):
        assert "unpacks to more than" in refusal(path)


def test_what_is_parsed_in_one_piece_is_limited(tmp_path, monkeypatch, logs):
    inspect_log(tmp_path / "log.json", "a", [inspect_sample(1, "C")])
    write(tmp_path / "table.json", WIDE.to_json())
    monkeypatch.setattr(sources, "MAX_DOCUMENT_BYTES", 50)
    for path in (logs, *tmp_path.glob("*.json")):
        assert "the limit for one JSON value" in refusal(path)


def test_a_zip_of_results_asks_to_be_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        archive.writestr("t.csv", CSV)
    assert "Unpack it" in refusal(tmp_path / "runs.zip")


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "drop"},
        {"weighting": "models"},
        {"ranking": ""},
        {"precision": 1.5},
        {"heldout_share": 1},
        {"score_range": (5, 1)},
        {"score_range": (0, float("nan"))},
        {"score_range": "01"},
        {"encoding": "rot13"},
        {"metric": ""},
        {"item_list": ["x"]},
        {"ignore_columns": [1]},
        {"lower_is_better": "no"},
    ],
)
def test_bad_options_are_refused_by_name(options):
    (name,) = options
    with pytest.raises(InputError, match=name.replace("heldout_", "held-out ")):
        ReadOptions(**options)


@pytest.mark.parametrize("header", ["item,a,b", "Frage,a,b", "model,item,score"])
def test_a_table_past_the_item_limit_is_refused_before_its_end(tmp_path, monkeypatch, header):
    monkeypatch.setattr(limits, "MAX_ITEMS", 1000)
    row = "a,q{},1\n" if "model" in header else "q{},1,0\n"
    text = f"{header}\n" + "".join(map(row.format, range(100_000))) + "a,bad,last,row\n"
    assert "items; the limit is 1,000" in refusal(write(tmp_path / "t.csv", text))


def test_rows_past_the_item_limit_are_fine_if_the_items_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMS", 4)
    assert len(read(write(tmp_path / "t.csv", LONG.to_csv())).snapshot.items) == 4
