import numpy as np
import pandas as pd
import pytest

from false_progress.core.snapshot import prompt_key
from false_progress.errors import InputError
from false_progress.readers import ReadOptions, read_scores
from support.harness_logs import board, offers, read, refusal, warned, write
from support.harness_tables import CSV, LONG, WIDE, is_the_table


@pytest.fixture
def table(tmp_path):
    """Write a CSV file from its lines."""
    return lambda *lines, name="t.csv": write(tmp_path / name, "\n".join(lines) + "\n")


@pytest.mark.parametrize(
    "frame",
    [
        WIDE,
        LONG,
        LONG.iloc[::-1],
        LONG.astype({"model": "category", "score": "Float32"}),
        LONG.astype(object),
        LONG.set_index(["model", "item"]),
        WIDE.set_index("item"),
        WIDE.set_index("item").rename_axis(None),
        WIDE.set_index("item", drop=False),
        LONG.pivot_table(index=["task", "item"], columns="model", values=["score"]),
    ],
)
def test_frames_are_read_and_left_unchanged(frame):
    before = frame.copy()
    assert is_the_table(read_scores(frame))
    pd.testing.assert_frame_equal(frame, before)


def test_a_bare_matrix_has_an_item_in_each_row():
    reading = read_scores(pd.DataFrame(np.eye(4)[:, :2]))
    assert board(reading) == {"0": 25, "1": 25}
    assert reading.snapshot.layout.tasks == ("all",)


def test_an_index_holds_the_ids_whatever_it_is_called(tmp_path):
    frame = pd.DataFrame({"a": [1, 0], "b": [1, 1]}, pd.Index([1, 0], name="Frage"))
    frame.to_parquet(tmp_path / "t.parquet")
    for reading in (read_scores(frame), read(tmp_path / "t.parquet")):
        assert reading.snapshot.scores.tolist() == [[0, 1], [1, 1]]
        assert not reading.warnings


def test_a_matrix_that_may_be_on_its_side_is_in_doubt():
    frame = pd.DataFrame(np.eye(4)[:2], ["a", "b"], list("wxyz"))
    assert offers(read_scores(frame).doubts[0]) == [
        {"model_column": "index"},
        {"item_column": "index"},
    ]
    turned = read_scores(frame, ReadOptions(model_column="index"))
    assert (board(turned), turned.doubts) == ({"a": 25, "b": 25}, ())
    assert not read_scores(frame, ReadOptions(item_column="index")).doubts


def test_a_frame_with_a_bad_cell_names_its_place():
    with pytest.raises(InputError, match=r"position 2, column 'alpha': 'oops' is not a score"):
        read_scores(WIDE.assign(alpha=[1, 0, "oops", 1]))
    with pytest.raises(InputError, match="sheet= does not apply"):
        read_scores(WIDE, ReadOptions(sheet="x"))


@pytest.mark.parametrize("score_range", [None, (0, 100)])
def test_a_first_column_that_counts_rows_is_no_model(table, score_range):
    reading = read(table("Frage,a,b", "1,1,0", "2,0,0", "3,1,1"), score_range=score_range)
    assert (reading.snapshot.models, reading.snapshot.items) == (("a", "b"), ("1", "2", "3"))


def test_decimal_commas_are_not_taken_for_separators_under_unusual_headings(table):
    assert board(read(table("Frage;a;b", "x;1,0;0,5", "y;0,25;0,1"))) == {"a": 62.5, "b": 30}


def test_a_model_may_be_called_llm(table):
    assert board(read(table("item,human,llm", "x,1,0", "y,1,1"))) == {"human": 100, "llm": 50}


def test_a_last_item_without_scores_is_no_footnote(table):
    assert "--missing" in refusal(table("item,a,b", "q 1,1,0", "q 2,0,0", "q 3,,"))


def test_words_for_right_and_wrong(table):
    path = table("name,a,b", "q1,pass,fail", "q2,TRUE,no", "q3,correct,✓", "q4,false,0")
    assert board(read(path)) == {"a": 75, "b": 25}


def test_options_name_unusual_columns(table):
    path = table("who,what,where,points", *(f"{m},{i},t,{i}" for m in "ab" for i in "01"))
    names = {"model_column": "WHO", "item_column": "what", "task_column": "where"}
    assert board(read(path, **names)) == {"a": 50, "b": 50}
    assert "'who', 'what', 'where', 'points'" in refusal(path, model_column="whom")


def test_two_candidates_for_one_role_are_asked_about(table):
    path = table("model,item,acc,reward", *(f"{m},{i},1,0" for m in "ab" for i in "xy"))
    assert "--score-column" in refusal(path)
    assert board(read(path, score_column="reward"))["a"] == 0
    assert board(read(path, metric="acc"))["a"] == 100


def test_rows_of_several_metrics_are_never_averaged(table):
    rows = (
        f"{m},{i},{metric}"
        for m in "ab"
        for i in "xy"
        for metric in (f"acc,{m == 'a'}", "cost,0.1")
    )
    path = table("model,item,metric,value", *rows)
    assert offers(refusal(path)) == [{"metric": "acc"}]  # All costs are alike.
    reading = read(path, metric="acc")
    assert board(reading)["a"] == 100
    assert reading.counts == {"rows of another metric, left out": 4}


def test_columns_that_are_no_models_are_left_out_aloud(table):
    path = table(
        "item,correct,remark,difficulty,a,b,year2", "x,B,hm,0.2,1,0,1999", "y,C,,1,1,1,2001"
    )
    assert "--ignore-column" in refusal(path)
    reading = read(path, ignore_columns="year2")
    assert board(reading) == {"a": 100, "b": 50}
    assert warned(reading, "'remark'")
    assert warned(reading, "'difficulty'")


def test_repeats_are_averaged_and_unexplained_ones_are_warned_of(table):
    rows = ["a,x,1,1", "a,x,2,0", "a,y,1,1", "b,x,1,0", "b,y,1,0"]
    for heading, explained in (("trial", True), ("other", False)):
        reading = read(table(f"model,item,{heading},score", *rows))
        assert board(reading) == {"a": 75, "b": 0}
        assert reading.counts == {"repeats averaged into their item": 1}
        assert warned(reading, "more than once") != explained


def test_prompts_give_keys_and_never_show(table):
    path = table(
        "item,task,prompt,a,b", "1,s,Why  so?,1,0", "2,s,How?,1,0", "3,t,Why so?,0,0", "4,t,Eh,0,1"
    )
    assert read(path).snapshot.keys[::2] == (prompt_key("Why so?"),) * 2
    reading = read(path, ignore_columns=["item"])
    assert "Why" not in reading.describe() + "".join(reading.snapshot.items)


def test_a_table_with_categories_alone_has_them_as_tasks(table):
    reading = read(table(CSV.replace("task", "category")))
    assert is_the_table(reading)


def test_an_empty_task_column_is_none(table):
    assert read(table("item,task,a,b", "x,,1,0", "y,,1,1")).snapshot.layout.tasks == ("all",)


def test_tasks_serve_as_items_with_a_warning(table):
    reading = read(table("model,task,score", "a,x,1", "a,y,0", "b,x,1", "b,y,1"))
    assert reading.snapshot.items == ("x", "y")
    assert warned(reading, "averages")


def test_a_row_for_each_model(table):
    reading = read(table("model,q1,q2,q3,q4", "a,1,0,0,0", "b,1,1,0,1"))
    assert board(reading) == {"a": 25, "b": 75}
    assert warned(reading, "each other column was read as one item")


def test_a_file_for_each_model(table, tmp_path):
    table("id,correct", "x,1", "y,0", name="a.csv")
    table("id,correct", "y,1", "x,1", name="b.csv")
    assert board(read(tmp_path)) == {"a": 50, "b": 100}


def test_a_folder_for_each_model_and_a_file_for_each_task(table, tmp_path):
    for model in "ab":
        table("id,score", "0,1", "1,1", name=f"{model}/math.csv")
        table("id,score", "0,0", "1,0", name=f"{model}/law.csv")
    snapshot = read(tmp_path).snapshot
    assert snapshot.models == ("a", "b")
    assert snapshot.tasks == ("law", "law", "math", "math")
    assert snapshot.scores.tolist() == [[0, 0, 1, 1]] * 2
