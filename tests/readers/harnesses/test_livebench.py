import pandas as pd
import pytest

from support.harness_logs import board, livebench_file, read, refusal, warned, write
from support.harness_logs import livebench_rows as rows


def uneven(model):
    """Its flat mean is 25, its mean over tasks 33.3, and its mean over categories 50."""
    return [
        *rows(model, [1, 1], task="poems", category="language"),
        *rows(model, [0] * 4),
        *rows(model, [0] * 2, task="proofs"),
    ]


@pytest.mark.parametrize("parquet", [False, True])
def test_categories_count_equally(tmp_path, parquet):
    if parquet:
        pd.DataFrame(uneven("a") + uneven("b")).to_parquet(tmp_path / "leaderboard.parquet")
    else:
        livebench_file(tmp_path, uneven("a") + uneven("b"))
    assert board(read(tmp_path)) == {"a": 50, "b": 50}
    assert board(read(tmp_path, weighting="items"))["a"] == 25


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_judgment_counts_and_the_conflict_is_counted(tmp_path, order):
    judged = [*rows("a", [1, 1]), *rows("b", [1, 1]), *rows("a", [0], tstamp=9.5)]
    reading = read(livebench_file(tmp_path, judged[::order]))
    assert board(reading) == {"a": 50, "b": 100}
    assert reading.counts["answers with conflicting judgments"] == 1


def test_minus_one_is_a_missing_cell(tmp_path):
    livebench_file(tmp_path, rows("a", [1, 0, -1]) + rows("b", [1, 1, 0]))
    reading = read(tmp_path, missing="drop-items")
    assert board(reading) == {"a": 50, "b": 100}
    assert reading.counts["missing scores left out"] == 1
    assert "1 model is left" in refusal(tmp_path)


def test_models_with_missing_questions_are_dropped_aloud(tmp_path):
    reading = read(livebench_file(tmp_path, rows("a", [1, 0]) + rows("b", [1, 1]) + rows("c", [1])))
    assert board(reading) == {"a": 50, "b": 100}
    assert warned(reading, "dropped", "'c'")


def test_the_summaries_are_compared(tmp_path):
    livebench_file(tmp_path, uneven("A") + uneven("b"))
    write(tmp_path / "all_groups.csv", "model,average,language,math\na,52.8,100,0\nb,50.0,100,0\n")
    write(tmp_path / "all_tasks.csv", "model,poems,sums\na,100,0\nb,100,0\n")
    reading = read(tmp_path)
    assert len(reading.warnings) == 1
    assert warned(reading, "'A'", "50%", "52.8%")
    assert "9 of its 10" in reading.choices["harness's summary"]


def test_an_item_list_keeps_one_release(tmp_path):
    livebench_file(tmp_path, rows("a", [1, 0, 1]) + rows("b", [1, 1]))
    release = write(tmp_path / "release.txt", "sums0\r\nsums1\r\n")
    assert board(read(tmp_path, item_list=release)) == {"a": 50, "b": 100}
