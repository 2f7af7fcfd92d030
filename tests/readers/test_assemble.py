"""The steps that all formats share: missing scores, ranges, pooling, keys and the leaderboard."""

import hashlib

import numpy as np
import pandas as pd
import pytest

from false_progress.errors import InputError
from false_progress.readers import Reading, ReadOptions, read_scores
from support.harness_logs import board, offers, read, warned, write
from support.harness_tables import CSV, LONG, WIDE

GAPPY = pd.DataFrame({"item": list("wxyz"), "a": [1, 1, 0, None], "b": [1, 0, 0, 1], "c": 1})


def of(frame, **options):
    return read_scores(frame, ReadOptions(**options))


def tasks(**sizes):
    """A table whose ids restart in each task, and whose categories are the tasks' initials."""
    rows = [(str(n), task, task[0], 1, 0) for task, size in sizes.items() for n in range(size)]
    return pd.DataFrame(rows, columns=["item", "task", "category", "a", "b"])


@pytest.mark.parametrize("frame", [GAPPY, GAPPY.melt("item", var_name="model").dropna()])
def test_missing_scores_are_never_settled_silently(frame):
    with pytest.raises(
        InputError, match=r"'a' on item 'z'(?s:.*)3 models, 3 items(?s:.*)2 models, 4 items"
    ):
        of(frame)
    zero, items, models = (of(frame, missing=way) for way in ("zero", "drop-items", "drop-models"))
    assert board(zero) == {"a": 50, "b": 50, "c": 100}
    assert zero.counts == {"missing scores counted as zero": 1}
    assert board(items) == pytest.approx({"a": 200 / 3, "b": 100 / 3, "c": 100})
    assert items.counts["items dropped for missing scores"] == 1
    assert items.counts["scores dropped with them"] == 2
    assert board(models) == {"b": 50, "c": 100}
    assert warned(models, "dropped", "'a'")


def test_a_range_and_lower_is_better_put_the_worst_at_zero():
    frame = pd.DataFrame({"item": ["x", "y"], "a": [1, 2], "b": [5, None]})
    assert board(of(frame, score_range=(1, 5), missing="zero")) == {"a": 12.5, "b": 50}
    flipped = of(frame, score_range=(1, 5), missing="zero", lower_is_better=True)
    assert board(flipped) == {"a": 87.5, "b": 0}


def test_a_range_far_above_the_scores_is_warned_of():
    assert warned(of(WIDE, score_range=(0, 100)), "no score is above 1")


def test_names_that_differ_by_case_are_kept_apart_with_a_warning():
    frame = WIDE.set_axis(["item", "task", "Model-A", "model-a"], axis=1)
    reading = of(frame)
    assert reading.snapshot.models == ("Model-A", "model-a")
    assert warned(reading, "'Model-A', 'model-a'", "case")
    with pytest.raises(InputError, match="'Alpha' and 'alpha' share 0 items"):
        of(LONG.assign(model=["Alpha", *LONG["model"][1:]]))


def test_ids_that_restart_are_different_items_and_others_are_their_own_keys():
    assert len(set(of(tasks(s=2, t=3)).snapshot.keys)) == 5
    snapshot = of(WIDE).snapshot
    assert snapshot.keys == snapshot.items


@pytest.mark.parametrize(
    ("sizes", "pooled"),
    [
        ({"a": 3, "b": 1, "c": 1}, {"a": 3, "other": 2}),
        ({"a": 3, "b": 2, "c": 1}, {"a": 3, "b": 3}),
        ({"a1": 3, "a2": 1, "a3": 1, "b": 2}, {"a1": 3, "other (a)": 2, "b": 2}),
        ({"a1": 3, "a2": 1, "b": 2}, {"a1": 4, "b": 2}),
        ({"other": 2, "b": 1, "c": 1}, {"other": 2, "other+": 2}),
        ({"a": 1, "b": 1}, {"other": 2}),
    ],
)
def test_tasks_too_small_to_split_are_pooled_aloud(sizes, pooled):
    reading = of(tasks(**sizes))
    assert pd.Series(reading.snapshot.tasks).value_counts().to_dict() == pooled
    assert reading.counts["tasks too small to split, pooled"] == list(sizes.values()).count(1)
    assert warned(of(tasks(**sizes), weighting="tasks"), "changes their weight")


def test_copies_of_one_prompt_do_not_make_a_task_large_enough():
    reading = of(tasks(s=3, t=2).assign(prompt=["same", "same", "same", "p", "q"]))
    assert reading.snapshot.layout.tasks == ("t",)


def test_the_leaderboard_follows_the_rules():
    frame = tasks(s=2, t=2, u=2).assign(a=np.repeat([1, 0.2, 0.2], 2), b=0.3, c=0.301)
    assert of(frame).leaderboard()["model"].tolist() == ["a", "c", "b"]
    assert of(frame, precision=0).leaderboard()[["rank", "score_pp"]].to_numpy().tolist() == [
        [1, 47],
        [2, 30],
        [2, 30],
    ]
    by_rate = of(frame, ranking="win_rate").leaderboard()
    assert list(by_rate) == ["rank", "model", "score_pp", "win_rate"]
    assert by_rate["model"][0] == "c"
    assert by_rate["win_rate"][0] == pytest.approx(5 / 6)


def test_inputs_are_hashed_under_their_paths_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "t.csv", CSV)
    reading = read("t.csv", tmp_path / "t.csv", heldout_share=0.5)
    assert reading.inputs == {"t.csv": hashlib.sha256(CSV.encode()).hexdigest()}
    assert reading.counts == {"files reached twice, read once": 1}
    assert (reading.snapshot.name, reading.snapshot.rules.heldout_share) == ("t", 0.5)


def test_a_snapshot_needs_no_reading():
    reading = Reading.of_snapshot(of(WIDE).snapshot, format="built in", inputs={"f": "0"})
    assert board(reading) == {"alpha": 43.75, "beta 7B": 68.75}
    assert (reading.format, reading.inputs, reading.counts) == ("built in", {"f": "0"}, {})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"model": ["alpha", "Alpha ", "alpha", "alpha", *["b"] * 4]},
            "'Alpha' and 'alpha' share 0",
        ),
        ({"model": ["a-1", "a_1", "a_1", "a_1", *["b"] * 4]}, "'a-1' and 'a_1' share 0"),
        ({"model": ["old", "old", "new", "new", *["b"] * 4]}, "'new' and 'old' share 0 items"),
        ({"item": ["007", "x", "y", "z", "7", "x", "y", "z"]}, "has '007'.* has '7'"),
        ({"item": [*"abcd", *"efgh"]}, "share 0 items"),
        ({"task": ["s", "s", "t", "t", "s", "s", "T.", "T."]}, "task 't'.* task 'T.'"),
        ({"task": ["s", "s", "t", "t", "s", "s", "u", "u"]}, "share 2 items"),
    ],
)
def test_a_mismatch_of_names_is_never_to_be_filled_with_zeros(change, cause):
    with pytest.raises(InputError, match=cause) as caught:
        of(LONG.assign(**change))
    assert "zero" not in str(caught.value)
    assert warned(of(LONG.assign(**change), missing="zero"), "under another name")
    for options in offers(caught.value.message):
        assert len(of(LONG.assign(**change), **options).snapshot.models) >= 2


def test_listed_models_bring_only_their_own_gaps():
    assert board(of(GAPPY.melt("item", var_name="model"), models=["b", "c"])) == {"b": 50, "c": 100}


def test_pooling_leaves_the_leaderboard_as_it_is():
    frame = tasks(s=3, t=1).assign(a=[0, 0, 0, 1])
    assert board(of(frame, weighting="tasks"))["a"] == 50


@pytest.mark.parametrize("text", ["item,score\nx,1\n", "id,mine\nx,1\n", '{"x": true}'])
def test_one_model_may_have_one_item_and_no_task(tmp_path, text):
    reading = read_scores(write(tmp_path / "entry.txt", text), purpose="submission")
    assert (board(reading), reading.snapshot.items) == ({"entry": 100}, ("x",))
    assert not reading.doubts


def test_a_board_keeps_the_tasks_that_trials_pool():
    frame = tasks(s=2, t=1, u=1)
    assert of(frame).snapshot.layout.tasks == ("other", "s")
    assert read_scores(frame, purpose="board").snapshot.layout.tasks == ("s", "t", "u")


def test_one_models_files_are_its_tasks(tmp_path):
    for task in ("law", "art"):
        write(tmp_path / "mine" / f"{task}.csv", "id,score\n1,1\n2,0\n")
    snapshot = read_scores(tmp_path / "mine", purpose="submission").snapshot
    assert (snapshot.models, snapshot.layout.tasks) == (("mine",), ("art", "law"))
