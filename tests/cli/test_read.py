import csv
import dataclasses

import pandas as pd
import pytest

from false_progress.cli import main
from false_progress.cli.read import command
from false_progress.errors import Option
from false_progress.plumbing.spreadsheet import csv_text, escape, unescape
from false_progress.readers import ReadOptions
from support.harness_logs import livebench_file, livebench_rows, read, write, write_lines
from support.harness_tables import CSV


def run(*arguments):
    return main(["read", *map(str, arguments)])


def test_every_option_is_a_flag_that_defaults_to_not_given():
    fields = [field.name for field in dataclasses.fields(ReadOptions)]
    flags = {option.name: option.opts[0] for option in command.params}
    assert {name: flags[name] for name in fields} == {name: Option(name).flag for name in fields}
    given = command.make_context("read", ["x"]).params
    assert ReadOptions(**{name: given[name] for name in fields}) == ReadOptions()


def test_it_shows_the_leaderboard_the_choices_and_the_counts(tmp_path, capsys):
    path = write(tmp_path / "t.csv", "item,a,A\nx,80,\ny,40,50\nz,60,70\n")
    assert run(path, "--score-range", 0, 100, "--missing", "zero") == 0
    out, err = capsys.readouterr()
    for part in ("2 models, 3 items", "1  missing scores counted as zero", "60.00  a", "40.00  A"):
        assert part in out
    assert "WARNING: Models 'A', 'a' differ only by case" in err


def test_the_output_reads_back_and_says_what_it_cannot_hold(tmp_path, capsys):
    rows = livebench_rows("a", [1 / 3, 0.1]) + livebench_rows("b", [1, 2 / 7])
    source = livebench_file(tmp_path / "in", rows)
    output = tmp_path / "new folder" / "out.csv"
    assert run(source, "--output", output) == 0
    assert "read it with --weighting categories" in capsys.readouterr().err
    assert output.read_text(encoding="utf-8").startswith("item,category,task,a,b\n")
    assert read(output).snapshot.digest() == read(source).snapshot.digest()
    assert read(output).snapshot.scores.tolist() == [[1 / 3, 0.1], [1, 2 / 7]]


def test_it_says_that_shared_prompts_do_not_travel(tmp_path, capsys):
    path = write(tmp_path / "t.csv", "item,prompt,a,b\n1,p,1,0\n2,p,1,0\n3,q,0,1\n")
    assert run(path, "--output", tmp_path / "out.csv") == 0
    assert "items that share a prompt" in capsys.readouterr().err


NAMES = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "'=x",
    "'x",
    "a;=b",
    'a,"b"',
    "\x1b[2J",
    "a\nb",
    "\ud800",
    "score",
]
NAMES += ["'score", "item", "mean", "Total", "# x", "007", "NA", "0.5", "Unnamed: 0", "模型"]


def test_any_name_stays_text_and_round_trips(tmp_path, capsys):
    rows = [
        {"model": model, "item": item, "task": task, "score": len(model + item) % 2}
        for model in NAMES
        for item in NAMES
        for task in ("=t", "\x1b]0;t\a")
    ]
    source = write_lines(tmp_path / "t.jsonl", rows)
    output = tmp_path / "out.csv"
    assert run(source, "--output", output) == 0
    assert "\x1b" not in "".join(capsys.readouterr())
    assert len(read(source).snapshot.models) == len(NAMES)
    assert read(output).snapshot.digest() == read(source).snapshot.digest()
    with output.open(encoding="utf-8", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_the_spreadsheet_writer_escapes_text_but_not_numbers():
    frame = pd.DataFrame({"=name": ["-a", None], "loss": [-1.5, 2]})
    assert csv_text(frame) == "'=name,loss\n'-a,-1.5\n,2.0\n"
    assert frame["=name"][0] == "-a"
    assert [unescape(escape(name)) for name in NAMES] == NAMES


def test_an_input_is_never_overwritten(tmp_path, capsys):
    path = write(tmp_path / "t.csv", CSV)
    for source in (path, tmp_path):
        assert run(source, "--output", tmp_path / "." / "t.csv") == 2
        assert "one of the inputs" in capsys.readouterr().err
    assert path.read_text(encoding="utf-8") == CSV


@pytest.mark.parametrize(
    ("text", "cause"),
    [("item,a\nx,1\ny,0\n", "only one model"), ("item,a,b\nx,0.5,1\n", "too few items")],
)
def test_too_little_is_shown_but_ends_with_2_and_no_file(tmp_path, capsys, text, cause):
    assert run(write(tmp_path / "t.csv", text), "--output", tmp_path / "new" / "out.csv") == 2
    out, err = capsys.readouterr()
    assert "50.00  a" in out
    assert cause in err
    assert not (tmp_path / "new").exists()


def test_a_doubt_stands_out_until_an_option_settles_it(tmp_path, capsys):
    path = write(tmp_path / "t.csv", "item,a,b,is_hard\nx,1,0,1\ny,1,1,0\n")
    assert run(path) == 0
    assert capsys.readouterr().err.startswith(
        "IN DOUBT: Left out, though they may be models: 'is_hard'"
    )
    assert run(path, "--models", "a", "--models", "b") == 0
    assert not capsys.readouterr().err


def test_models_that_look_like_other_columns_read_back(tmp_path):
    scores = {"a": [1, 0, 1, 0], "b": [0, 1, 1, 1], "c": [0, 0, 1, 1], "is new": [1, 1, 0, 0]}
    scores |= {"fine": [0.1, 0.2, 0.3, 0.4], "a_cost": [0, 0, 0, 1], "date": [1, 0, 0, 0]}
    frame = pd.DataFrame(scores).reset_index(names="item").melt("item", var_name="model")
    source = write(tmp_path / "in.csv", frame.to_csv(index=False))
    assert run(source, "--output", tmp_path / "out.csv") == 0
    assert read(tmp_path / "out.csv").snapshot.digest() == read(source).snapshot.digest()
    assert not read(tmp_path / "out.csv").doubts
