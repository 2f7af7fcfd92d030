import csv
import re

import pandas as pd
import pytest

from false_progress import InputError, stress_test
from support.commands import refusal, run, succeed
from support.harness_logs import livebench_file, livebench_rows, write, write_lines
from support.harness_tables import CSV


def exported(source):
    """What `read` writes of a source, and its messages. That file must read back to itself."""
    first, second = source.parent / "new folder" / "out.csv", source.parent / "again.csv"
    said = succeed("read", source, "--output", first).err
    assert "IN DOUBT" not in succeed("read", first, "--output", second).err
    assert first.read_bytes() == second.read_bytes()
    with first.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file)), said


def test_every_flag_is_a_keyword_too():
    flags = re.findall(r"(?m)^  --([\w-]+)", succeed("read", "--help").out)
    names = {flag.replace("-", "_") for flag in flags} - {"help", "output", "ignore_column"}
    assert len(names) > 20
    for name in (*names, "ignore_columns"):
        with pytest.raises(InputError) as caught:
            stress_test("absent.csv", **{name: None})
        assert "has no option" not in str(caught.value)


def test_it_shows_the_leaderboard_the_choices_and_the_counts(tmp_path):
    path = write(tmp_path / "t.csv", "item,a,A\nx,80,\ny,40,50\nz,60,70\n")
    _, out, err = succeed("read", path, "--score-range", 0, 100, "--missing", "zero")
    for part in ("2 models, 3 items", "1  missing scores counted as zero", "60.00  a", "40.00  A"):
        assert part in out
    assert "WARNING: Models 'A', 'a' differ only by case" in err


def test_the_output_reads_back_and_says_what_it_cannot_hold(tmp_path):
    rows = livebench_rows("a", [1 / 3, 0.1]) + livebench_rows("b", [1, 2 / 7])
    (heading, *items), said = exported(livebench_file(tmp_path / "in", rows))
    assert "read it with --weighting categories" in said
    assert heading == ["item", "category", "task", "a", "b"]
    assert [list(map(float, item[3:])) for item in items] == [[1 / 3, 1], [0.1, 2 / 7]]


NAMES = ["=1+1", "+x", "-x", "@x", "'=x", "'x", "a;=b", 'a,"b"', "\x1b[2J", "a\nb", "\ud800"]
NAMES += [
    "score",
    "'score",
    "item",
    "mean",
    "Total",
    "# x",
    "007",
    "NA",
    "0.5",
    "Unnamed: 0",
    "模型",
]


def test_any_name_stays_text_and_round_trips(tmp_path):
    rows = [
        {"model": model, "item": item, "task": task, "score": len(model + item) % 2}
        for model in NAMES
        for item in NAMES
        for task in ("=t", "\x1b]0;t\a")
    ]
    source = write_lines(tmp_path / "t.jsonl", rows)
    assert "\x1b" not in "".join(succeed("read", source)[1:])
    table, _ = exported(source)
    assert (len(table), len(set(table[0]))) == (1 + 2 * len(NAMES), 3 + len(NAMES))
    assert not [cell for row in table for cell in row if cell.startswith(tuple("=+-@\t\r"))]


def test_an_input_is_never_overwritten(tmp_path):
    path = write(tmp_path / "t.csv", CSV)
    for source in (path, tmp_path):
        assert "one of the inputs" in refusal("read", source, "--output", tmp_path / "." / "t.csv")
    assert path.read_text(encoding="utf-8") == CSV


@pytest.mark.parametrize(
    ("text", "cause"),
    [("item,a\nx,1\ny,0\n", "only one model"), ("item,a,b\nx,0.5,1\n", "too few items")],
)
def test_too_little_is_shown_but_ends_with_2_and_no_file(tmp_path, text, cause):
    path = write(tmp_path / "t.csv", text)
    code, out, err = run("read", path, "--output", tmp_path / "new" / "out.csv")
    assert code == 2
    assert "50.00  a" in out
    assert cause in err
    assert not (tmp_path / "new").exists()


def test_a_doubt_stands_out_until_an_option_settles_it(tmp_path):
    path = write(tmp_path / "t.csv", "item,a,b,is_hard\nx,1,0,1\ny,1,1,0\n")
    said = succeed("read", path).err
    assert said.startswith("IN DOUBT: Left out, though they may be models: 'is_hard'")
    assert not succeed("read", path, "--models", "a", "--models", "b").err


def test_models_that_look_like_other_columns_read_back(tmp_path):
    scores = {"a": [1, 0, 1, 0], "b": [0, 1, 1, 1], "c": [0, 0, 1, 1], "is new": [1, 1, 0, 0]}
    scores |= {"fine": [0.1, 0.2, 0.3, 0.4], "a_cost": [0, 0, 0, 1], "date": [1, 0, 0, 0]}
    frame = pd.DataFrame(scores).reset_index(names="item").melt("item", var_name="model")
    source = write(tmp_path / "in.csv", frame.to_csv(index=False))
    (heading, *items), _ = exported(source)
    assert len(heading) == 3 + len(scores)
    columns = [[float(item[at]) for item in items] for at in range(3, len(heading))]
    assert columns == [scores[model] for model in sorted(scores)]
