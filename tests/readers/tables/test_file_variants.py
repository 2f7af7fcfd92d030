"""However a table was saved, it reads as the clean file does."""

import gzip
import json

import openpyxl
import pandas as pd
import pytest

from false_progress.readers.tables import grid
from support.harness_logs import board, offers, read, refusal, write, write_json, write_lines
from support.harness_tables import CSV, LONG, WIDE, is_the_table

HEADER, *ROWS = CSV.splitlines(keepends=True)
BODY = "".join(ROWS)
PERCENT = WIDE.assign(**{m: [f"{100 * x:g} %" for x in WIDE[m]] for m in WIDE.columns[2:]})

TEXTS = {
    "clean": CSV,
    "semicolons and decimal commas": WIDE.to_csv(sep=";", decimal=",", index=False),
    "quoted decimal commas": WIDE.to_csv(decimal=",", index=False),
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "spaces": WIDE.to_csv(sep=" ", index=False),
    "padding": CSV.replace(",", " , "),
    "Excel's separator line": "sep=;\n" + CSV.replace(",", ";"),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "percent signs": PERCENT.to_csv(index=False),
    "titles": "Results, final\nExported today,,,\n\n" + CSV,
    "a title with a usual heading": "Benchmark,quiz,2025\n" + CSV,
    "a heading over the models": ",,Models,\n" + CSV,
    "comments": "# item, task, scores\n" + HEADER + "# first, half\n" + BODY,
    "blank rows": HEADER + "\n,,,\n" + BODY + "\n\n",
    "a repeated header": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "totals and a footnote": CSV + "Mean,,0.44,0.69\n\nSource: our runs\n",
    "a Markdown fence": f"```csv\n{CSV}```\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "an index": WIDE.to_csv(),
    "an index saved twice": WIDE.reset_index(names="Unnamed: 0").to_csv(),
    "R's row names": HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS, 1)),
    "other headings": CSV.replace("item,task", "Question ID,SUBJECT"),
    "long": LONG.to_csv(index=False),
    "long, other headings": LONG.set_axis(["ID", "Task", "Model Name", "Acc"], axis=1).to_csv(),
    "UTF-8 with a mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16 without a mark": CSV.encode("utf-16-le"),
    "Windows-1252": CSV.encode("cp1252"),
    "decomposed accents": CSV.replace("è", "e\u0300", 1),
    "gzip": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("variant", TEXTS)
def test_text_variants(tmp_path, variant):
    assert is_the_table(read(write(tmp_path / "résultats 1.csv", TEXTS[variant])))


def test_skipped_rows_are_counted(tmp_path):
    reading = read(write(tmp_path / "t.csv", f"Results\n\n{CSV}Mean,,0.4,0.7\nBy us all\n"))
    kinds = ("title rows", "blank rows", "rows of totals", "footnote rows")
    assert reading.counts == {f"{kind} skipped": 1 for kind in kinds}


@pytest.mark.parametrize("frame", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(tmp_path, frame, orient):
    assert is_the_table(read(write(tmp_path / "t.json", frame.to_json(orient=orient))))


@pytest.mark.parametrize(
    "document",
    [
        LONG.to_dict("list"),
        {"version": 1, "rows": LONG.to_dict("records")},
        [list(WIDE), *WIDE.to_numpy().tolist()],
        {
            model: rows.drop(columns="model").to_dict("records")
            for model, rows in LONG.groupby("model")
        },
        [
            {"id": i, "task": t, "scores": {"alpha": a, "beta 7B": b}}
            for i, t, a, b in WIDE.to_numpy()
        ],
    ],
)
def test_other_json_layouts(tmp_path, document):
    assert is_the_table(read(write_json(tmp_path / "t.json", document)))
    assert is_the_table(read(write_json(tmp_path / "t.jsonl", document)))


def test_json_by_model_and_item(tmp_path):
    path = write_json(
        tmp_path / "t.json", {"a": {"x": 1, "y": 0, "z": 0.5}, "b": dict.fromkeys("xyz", 1)}
    )
    assert board(read(path)) == {"a": 50, "b": 100}


@pytest.mark.parametrize(
    "text",
    [
        LONG.to_json(orient="records", lines=True),
        LONG.to_json(orient="records", lines=True).replace("\n", ",\r\n\n"),
        "".join(json.dumps(record, indent=2) for record in LONG.to_dict("records")),
        LONG.to_json(orient="records", indent=1).replace("}\n]", "},\n]"),
    ],
    ids=["lines", "commas and blank lines", "one after another", "a last comma"],
)
def test_json_records_however_they_are_set_apart(tmp_path, text):
    assert is_the_table(read(write(tmp_path / "t.jsonl", text)))


@pytest.mark.parametrize("frame", [WIDE, LONG, WIDE.set_index(["task", "item"])])
def test_parquet_and_xlsx(tmp_path, frame):
    """With ids in the index, pandas merges the cells of each task in a workbook."""
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    assert is_the_table(read(tmp_path / "t.parquet"))
    assert is_the_table(read(tmp_path / "t.xlsx"))


def test_the_sheet_is_found_or_asked_for(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["Scores follow."]}).to_excel(
            book, sheet_name="About", index=False
        )
        WIDE.to_excel(book, sheet_name="May")
    assert is_the_table(read(path))
    book = openpyxl.load_workbook(path)
    book.copy_worksheet(book["May"])
    book.save(path)
    assert offers(refusal(path)) == [{"sheet": "May"}]  # The copy gives the same board.
    assert is_the_table(read(path, sheet="may"))


def test_another_encoding_can_be_named(tmp_path):
    path = write(tmp_path / "t.csv", CSV.replace("algèbre", "алгебра").encode("koi8-r"))
    assert "алгебра" in read(path, encoding="koi8-r").snapshot.tasks
    assert "--encoding" in refusal(path, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
def test_a_terminals_codes_do_not_make_a_table_binary(tmp_path, encoding):
    text = "item,a,b\n\x1b[1mx\a,1,0\n\x1b[1my\b,1,1\n\x1a"
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert board(read(tmp_path / "t.csv")) == {"a": 100, "b": 50}


def test_text_with_many_other_control_codes_needs_its_encoding_named(tmp_path):
    path = write(tmp_path / "t.csv", "item,a,b\n\x01x,1,0\n\x02y,1,1\n")
    assert board(read(path, **offers(refusal(path))[0])) == {"a": 100, "b": 50}


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_table_of_many_batches_keeps_its_rows_and_their_lines(tmp_path, monkeypatch, name):
    monkeypatch.setattr(grid, "BATCH_CELLS", 1)
    rows = [{"model": m, "item": n, "score": (n % 5) / 4} for m in "ab" for n in range(3000)]

    def saved():
        if name == "t.jsonl":
            return write_lines(tmp_path / name, rows)
        return write(tmp_path / name, pd.DataFrame(rows).to_csv(index=False) + "By us all\n")

    reading = read(saved())
    assert (board(reading), len(reading.snapshot.items)) == ({"a": 50, "b": 50}, 3000)
    rows[5500]["score"] = 7.5
    assert f"line 5,{502 if name == 't.csv' else 501}, column 'score'" in refusal(saved())


def test_an_accent_far_into_a_file_decides_its_encoding(tmp_path):
    text = "item,a,b\n" + "".join(f"q{n},1,0\n" for n in range(20_000)) + "Modèle,0,1\n"
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert "Modèle" in read(write(tmp_path / "t.csv", text.encode(encoding))).snapshot.items


@pytest.mark.parametrize("before", [2**16 - 2, 2**16 - 1, 2**16, 199_999, 2**20 - 1])
def test_utf8_is_read_wherever_its_first_accent_falls(tmp_path, before):
    start = "item,a,b,prompt\nx,1,0,"
    text = f"{start}{'y' * (before - len(start) - 1)}\nélan,0,1,z\n"
    reading = read(write(tmp_path / "t.csv", text))
    assert "élan" in reading.snapshot.items
    assert not reading.warnings


def test_measures_may_stand_under_merged_names_of_models(tmp_path):
    text = "Item,a,,b,\n,correct,time,correct,time\nx,1,3.2,0,4.5\ny,1,2.5,1,7.5\n"
    assert board(read(write(tmp_path / "t.csv", text))) == {"a": 100, "b": 50}


def test_a_task_named_like_a_measure_makes_no_row_a_header(tmp_path):
    text = "item,Thema,a,b\nx,time,pass,pass\ny,time,pass,fail\n"
    assert board(read(write(tmp_path / "t.csv", text))) == {"a": 100, "b": 50}
