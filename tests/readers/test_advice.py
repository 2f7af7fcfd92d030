"""What a refusal offers has been tried, and a dead end shows what was found."""

import json
import textwrap

import numpy as np
import pandas as pd
import pytest

import false_progress
from false_progress import InputError
from false_progress.cli import main
from false_progress.readers import ReadOptions, read_scores
from support.harness_logs import board, offers, read, refusal, write, write_lines
from support.two_models import RIGHT, SCORES

WIDE = pd.DataFrame({"item": [f"q{n}" for n in range(8)], **SCORES})
LONG = WIDE.melt("item", var_name="model", value_name="score")
TOPS = [2, 5, 10, 4, 3, 5, 2, 8]


def saved(tmp_path, frame):
    return write(tmp_path / "t.csv", frame.to_csv(index=False))


def followed(message, monkeypatch, model, item, key=None):
    """The table that a dead end's lines of pandas hand to `stress_test`."""
    found = []
    monkeypatch.setattr(false_progress, "stress_test", found.append)
    names = {"MODEL_COLUMN_OR_FILE": model, "ITEM_COLUMN": item, "SCORE_COLUMN": "score"}
    exec(
        textwrap.dedent(message.partition("capitals:")[2]), names | {"KEY_OF_THE_ROWS_OR_NONE": key}
    )
    return found[0]


def with_score(row, value):
    return LONG.assign(score=LONG["score"].mask(LONG.index == row, value))


@pytest.mark.parametrize(
    ("frame", "offer"),
    [
        (with_score(0, 1.03), {"clip": True}),
        (with_score(0, 7), {"clip": True}),
        (LONG.assign(score=LONG["score"] * 1.02), {"clip": True}),
        (LONG.assign(score=LONG["score"].mask(LONG.index.isin([3, 9, 10]), -1)), {"clip": True}),
        (LONG.assign(score=LONG["score"] * 100), {"score_range": (0, 100)}),
        (LONG.assign(score=LONG["score"] * 2 - 1), {"score_range": (-1, 1)}),
        (
            LONG.assign(score=LONG["score"] * (TOPS * 2), max_score=TOPS * 2),
            {"maximum_column": "max_score"},
        ),
        (
            LONG.assign(score=LONG["score"] * (TOPS * 2), worth=TOPS * 2),
            {"maximum_column": "worth"},
        ),
        (
            WIDE.assign(alder=WIDE["alder"] * TOPS, birch=WIDE["birch"] * TOPS, possible=TOPS),
            {"maximum_column": "possible"},
        ),
        (WIDE.assign(built=range(1990, 1998)), {"ignore_columns": ("built",)}),
        (LONG.rename(columns={"model": "who"}), {"model_column": "who"}),
        (
            LONG.assign(model="base", adapter=LONG["model"], score=LONG["score"] * 10),
            {"score_range": (0, 10), "model_column": "adapter"},
        ),
        (LONG.rename(columns={"score": "label"}), {"score_column": "label"}),
    ],
)
def test_the_first_offer_gives_the_right_board(tmp_path, frame, offer):
    path = saved(tmp_path, frame)
    assert offers(refusal(path))[0] == offer
    assert board(read(path, **offer)) == RIGHT
    for other in offers(refusal(path))[1:]:
        assert sorted(board(read(path, **other)).values()) == sorted(RIGHT.values())


@pytest.mark.parametrize(
    ("frame", "offer"),
    [
        (LONG.assign(score=LONG["score"] * 6 + 1), {"score_range": (1, 7)}),
        (LONG.assign(score=LONG["score"] * 20), {"score_range": (0, 20)}),
        (LONG.assign(score=LONG["score"] * 700 + 800), {"score_range": (800, 1500)}),
        (
            with_score(3, -0.004).eval("score = score * 100"),
            {"score_range": (0, 100), "clip": True},
        ),
    ],
)
def test_an_unusual_range_is_tried_like_any_other(tmp_path, frame, offer):
    path = saved(tmp_path, frame)
    assert offers(refusal(path))[0] == offer
    assert board(read(path, **offer)) == RIGHT


@pytest.mark.slow
def test_a_sample_lets_a_late_option_be_found_on_a_large_table():
    rows = np.arange(22_000)
    ids = {f"call{n}_id": [f"c{row}" for row in rows] for n in range(10)}
    frame = pd.DataFrame({"model": np.repeat(["a", "b"], 11_000), "id": ids["call0_id"], **ids})
    frame = frame.assign(case_key=[f"k{row % 11_000}" for row in rows], score=rows % 3 == 0)
    with pytest.raises(InputError) as caught:
        read_scores(frame.drop(5).assign(prompt=frame["id"] + "?").rename(columns={"id": "item"}))
    assert 'item_column="case_key", missing="drop-items"\n    2 models, 10,999' in str(caught.value)


def test_one_model_in_percent_is_no_reason_to_rescale_all(tmp_path):
    frame = LONG.assign(score=LONG["score"] * np.repeat([100, 1], 8))
    message = refusal(saved(tmp_path, frame))
    assert not offers(message)
    assert "6 of 16 scores" in message


def test_an_offer_on_a_large_table_shows_the_whole_board():
    items = [f"q{n}" for n in range(15_000)]
    frame = pd.DataFrame({"model": np.repeat(["a", "b"], 15_000), "item": items * 2})
    frame = frame.assign(score=[*[100] * 15_000, *[0, 100] * 7_500]).drop(29_000)
    with pytest.raises(InputError) as caught:
        read_scores(frame)
    assert 'score_range=(0, 100), missing="drop-items"\n    2 models, 14,999' in str(caught.value)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".json", ".parquet", ".xlsx"])
def test_a_dead_end_shows_what_was_found_and_a_recipe_that_runs(tmp_path, monkeypatch, suffix):
    for model, scores in SCORES.items():
        frame = pd.DataFrame({"id": [f"{model}-{n}" for n in range(8)], "length": range(8)})
        frame, path = frame.assign(score=scores), tmp_path / f"{model}{suffix}"
        if suffix == ".json":
            write(path, json.dumps({"rows": frame.to_dict("records")}))
        elif suffix == ".jsonl":
            write_lines(path, frame.to_dict("records"))
        else:
            getattr(frame, f"to_{suffix[1:]}".replace("xlsx", "excel"))(path, index=False)
    message = refusal(tmp_path)
    assert "has 'alder-0', 'alder-1', 'alder-2'" in message
    assert "has 'birch-0', 'birch-1', 'birch-2'" in message
    assert f"birch{suffix}: item 'id', score 'score'" in message
    assert "\n  id: 'alder-0'" in message
    table = followed(message, monkeypatch, "file", "length", key="rows")
    assert list(board(read_scores(table)).values()) == [75, 37.5]


def test_the_recipe_loads_every_file_however_many(tmp_path, monkeypatch):
    for model, scores in SCORES.items():
        for n, score in enumerate(scores * 2):
            record = {"who": model, "number": n, "score": score}
            write(tmp_path / model / f"case{n}.json", json.dumps(record))
    table = followed(refusal(tmp_path), monkeypatch, "who", "number")
    assert (len(table), board(read_scores(table))) == (32, RIGHT)


def test_the_recipe_loads_every_sheet(tmp_path, monkeypatch):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        for model, own in LONG.groupby("model"):
            own[["item", "score"]].to_excel(workbook, sheet_name=model, index=False)
    assert board(read_scores(followed(refusal(tmp_path), monkeypatch, "sheet", "item"))) == RIGHT


@pytest.mark.parametrize(
    "text",
    [
        "item,score\nx,0.4321\ny,7.4321\n",
        "item,score\nx,43.21\ny,74.321\nz,54.321\n",
        "item,score\nx,0.4321\ny,about 0.4321\n",
        "item,score\nx,0.4321\ny,\nz,0.4321\n",
        'item,score\nx,"[0.4321, 4.321]"\ny,1\n',
        "item,acc,reward\nx,0.4321,0.5\ny,1,0.4321\n",
        "item,metric,value\nx,0.4321,1\ny,0.54321,0\n",
        "item,task,category,score\nx,t,0.4321,1\ny,t,0.54321,0\n",
        "item,error\nx,0.4321\ny,0.54321\n",
        "x,0.4321\ny,oops\nz,0.5\n",
        "x,0.4321,0.4321\ny,1,0\n",
        "item,0.4321,b\nx,1,0\ny,1,7\n",
        '{"hello": "0.4321 of them"}',
    ],
)
def test_no_refusal_of_a_submission_shows_a_score(tmp_path, text):
    with pytest.raises(InputError) as caught:
        read_scores(write(tmp_path / "t.txt", text), ReadOptions(), purpose="submission")
    assert "321" not in caught.value.message.public().replace(str(tmp_path), "")
    assert "43.21" not in caught.value.message.public()


def test_a_submission_is_told_the_columns_that_it_may_name(tmp_path):
    path = write(tmp_path / "t.csv", "item,acc,reward\nx,0.5,1\ny,1,0\n")
    with pytest.raises(InputError) as caught:
        read_scores(path, purpose="submission")
    assert offers(caught.value.message.public()) == [{"score_column": n} for n in ("acc", "reward")]


def test_a_dead_end_shows_the_fields_of_the_records_and_not_of_the_settings(tmp_path):
    document = {"meta": {"seed": 1}, "runs": [{"uid": n, "verdict": "good"} for n in range(3)]}
    assert "verdict: 'good'" in refusal(write(tmp_path / "t.json", json.dumps(document)))


AVERAGES = pd.DataFrame(
    np.random.default_rng(0).uniform(0.3, 0.9, (8, 3)).round(3),
    ["algebra", "law", "gsm8k", "arc_easy", "high school biology", "mmlu|5", "sst2", "piqa"],
    ["gpt-4o", "claude-3", "llama-3"],
)
MELTED = AVERAGES.stack().rename("accuracy")


def under(heading, settings, table):
    every = pd.concat(
        [table * 0.99**n for n in range(len(settings))], keys=settings, names=[heading]
    )
    return every.reset_index()


@pytest.mark.parametrize(
    "frame",
    [
        AVERAGES,
        AVERAGES.reset_index(),
        AVERAGES.T,
        AVERAGES.rename_axis("item"),
        AVERAGES.rename_axis("ID").reset_index(),
        AVERAGES.set_axis([f"subject-{n}" for n in range(8)]).rename_axis("id"),
        MELTED.rename_axis(["item", "model"]).reset_index(),
        AVERAGES.T.rename_axis("model").set_axis([f"t{n}" for n in range(8)], axis=1),
        AVERAGES.set_axis([f"subject-{n}" for n in range(8)]),
        AVERAGES.rename_axis("benchmark").reset_index(),
        AVERAGES.rename_axis("category").reset_index(),
        AVERAGES.rename_axis("subject").reset_index().assign(id=range(8)),
        MELTED.rename_axis(["task", "model"]).reset_index().assign(n=200),
        MELTED.rename_axis(["task_id", "model"]).reset_index(),
        MELTED.rename_axis(["eval name", "model"]).reset_index(),
        under("prompt", ["zero-shot", "cot"], AVERAGES.rename_axis("task")),
        under("prompt", ["zero-shot", "cot"], MELTED.rename_axis(["dataset", "model"])),
        under("n_shot", [0, 5], AVERAGES.rename_axis("task")),
        under("language", [a + b for a in "def" for b in "aeio"], AVERAGES.rename_axis("task")),
        under("run", range(20), AVERAGES.rename_axis("task")),
        MELTED.rename_axis(["id", "model"]).reset_index().assign(task="quiz", n_samples=900),
    ],
)
def test_task_averages_are_in_doubt_however_they_are_laid_out(frame):
    assert any("item scores are needed" in doubt for doubt in read_scores(frame).doubts)


@pytest.mark.parametrize("more", [{"n": 500}, {"subset": "default", "lang": "en"}])
def test_a_file_for_each_average_is_in_doubt(tmp_path, more):
    for (task, model), average in MELTED.items():
        results = {"results": [{"split": "test", "accuracy": average, **more}]}
        write(tmp_path / model / f"{task.replace('|', '')}.json", json.dumps(results))
    assert any("item scores are needed" in doubt for doubt in read(tmp_path).doubts)


UNFAMILIAR = ["knots", "tide tables", "bird-calls", "moss_id", "ferns2", "de", "sail trim", "kelp"]


@pytest.mark.parametrize("heading", ["item", "ID", "No."])
@pytest.mark.parametrize(
    "names",
    [UNFAMILIAR, [f"{name}|5" for name in UNFAMILIAR], [f"task_{n}" for n in range(8)]],
)
def test_a_vague_heading_does_not_make_items_of_averages(heading, names):
    wide = AVERAGES.set_axis(names).rename_axis(heading).reset_index()
    numbered = wide.assign(**{heading: range(8)}, name=names)
    long = wide.melt(heading, var_name="model", value_name="score")
    for frame in (wide, wide.assign(category=["x", "y"] * 4), numbered, long):
        (doubt,) = read_scores(frame).doubts
        assert "item scores are needed" in doubt
        settled = read_scores(frame, ReadOptions(**offers(doubt)[0]))
        assert (board(settled), settled.doubts) == (board(read_scores(frame)), ())


@pytest.mark.parametrize("heading", ["subject", "task", "name"])
def test_averages_over_ten_items_each_are_in_doubt_and_pass_rates_are_not(heading):
    names = pd.Index([f"{letter}-studies" for letter in "abcdefghijkl"], name=heading)
    random = np.random.default_rng(0)
    averages = pd.DataFrame(random.binomial(10, 0.5, (12, 3)) / 10, names, ["x", "y", "z"])
    assert "item scores are needed" in read_scores(averages.reset_index()).doubts[0]
    rates = random.binomial(5, random.choice([0.02, 0.98], (12, 3))) / 5
    assert not read_scores((0 * averages + rates).reset_index()).doubts


@pytest.mark.slow
def test_such_averages_do_not_pass_the_check(tmp_path, capsys):
    path = saved(tmp_path, AVERAGES.set_axis(UNFAMILIAR).rename_axis("id").reset_index())
    arguments = ["--quick", "--check", "--trials", "20", "--budget", "1", "--jobs", "1"]
    assert main(["report", str(path), *arguments, "--output", str(tmp_path / "report")]) == 1
    assert "item scores are needed" in "".join(capsys.readouterr())


def test_averages_in_percent_are_not_offered_a_range(tmp_path):
    message = refusal(saved(tmp_path, (100 * AVERAGES).rename_axis("task").reset_index()))
    assert not offers(message)
    assert "item scores are needed" in message


@pytest.mark.parametrize(
    "frame",
    [
        AVERAGES.rename_axis("item_id"),
        AVERAGES.set_axis([f"algebra_{n}" for n in range(8)]).rename_axis("id"),
        AVERAGES.set_axis([*"abcdefg", "ohms-law"]).rename_axis("item"),
        AVERAGES.set_axis(UNFAMILIAR).rename_axis("item").assign(task=["s", "t"] * 4),
        AVERAGES.set_axis(UNFAMILIAR).rename_axis("id").assign(prompt=list("stuvwxyz")),
        AVERAGES.set_axis([f"What of {name}?" for name in UNFAMILIAR]).rename_axis("item"),
        AVERAGES.set_axis([f"{name}-{7**n}" for n, name in enumerate(UNFAMILIAR)]).rename_axis(
            "id"
        ),
        (AVERAGES * 3 - 1.3).clip(0, 1).set_axis(UNFAMILIAR).rename_axis("item"),
        AVERAGES.reset_index(drop=True),
        pd.concat([AVERAGES] * 3, ignore_index=True).assign(task=["s", "t"] * 12),
        AVERAGES.set_axis([f"clip_{n}.wav" for n in range(8)]),
        AVERAGES.set_axis([f"q{n}" for n in range(8)]).T.rename_axis("model"),
        AVERAGES.round().rename_axis("task").reset_index(),
    ],
)
def test_fine_scores_on_items_are_not_in_doubt(frame):
    assert not read_scores(frame).doubts


def test_what_an_option_drops_or_renames_is_counted(tmp_path):
    path = saved(tmp_path, WIDE.assign(cedar=1, fir=0))
    assert list(read(path, models="alder,birch").counts.values()) == [2]
    assert list(read(path, ignore_columns=["fir"]).counts.values()) == [1]
    for model in SCORES:
        saved(tmp_path / "in" / model, LONG[LONG["model"] == model])
    assert list(read(tmp_path / "in", models_by_folder=True).counts.values()) == [2]


def test_an_id_that_restarts_beside_other_prompts_is_in_doubt():
    frame = LONG.assign(item=[0, 1, 2, 3] * 4, question=[f"Why {n}?" for n in range(8)] * 2)
    first = offers(read_scores(frame).doubts[0])[0]
    assert len(read_scores(frame, ReadOptions(**first)).snapshot.items) == 8


@pytest.mark.parametrize("prompt", ["N/A", "<image>", "User: ", "What does the picture show?"])
def test_a_prompt_that_stands_in_for_all_of_a_task_joins_no_items(prompt):
    frame = WIDE.assign(task=["s"] * 4 + ["t"] * 4, prompt=[prompt] * 4 + list("wxyz"))
    assert len(set(read_scores(frame).snapshot.keys)) == 8


SURE = np.linspace(0.51, 0.99, 16)
CLASSES = np.tile([0, 1], 8)
PREDICTED = np.where(LONG["score"], CLASSES, 1 - CLASSES)
FAILED = LONG.iloc[[0, 1, 8]].assign(score=0, error="Too many requests")
MISLEADING = {
    "a confidence": LONG.assign(label=CLASSES, pred=PREDICTED, score=SURE),
    "a pipeline's": LONG.assign(true_label=CLASSES, predicted_label=PREDICTED, score=SURE),
    "predictions": WIDE.assign(label=CLASSES[:8], alder=PREDICTED[:8], birch=PREDICTED[8:]),
    "retries": pd.concat([FAILED, LONG]),
    "one question for several images": LONG.rename(columns={"item": "image"}).assign(
        question=[*["What is shown?"] * 3, *"stuvw"] * 2
    ),
}


MARKS = LONG.assign(score=[5, 4, 3, 2, 1, 3, 4, 5, 4, 5, 1, 1, 2, 3, 5, 2])
STRAYS = {
    "a slip of the finger": (MARKS.replace({"score": {5: 4}}), 45, {"score_range": (1, 5)}),
    "over full marks": (MARKS.assign(score=MARKS["score"] * 2), 11, {"score_range": (1, 10)}),
    "a bonus": (MARKS.assign(max_score=5), 6, {"maximum_column": "max_score"}),
}


@pytest.mark.parametrize("name", STRAYS)
def test_one_stray_never_widens_the_range_that_is_offered(tmp_path, name):
    frame, stray, right = STRAYS[name]
    frame = frame.assign(score=[stray, *frame["score"][1:]])
    ways = offers(refusal(saved(tmp_path, frame)))
    assert right | {"clip": True} in ways
    assert all(way.get("score_range") != (0, 100) for way in ways)


def test_a_few_high_scores_may_be_strays_or_the_top_of_a_wider_range(tmp_path):
    frame = pd.DataFrame({"item": range(200), "alder": [1, 2, 3, 5] * 50, "birch": [4, 1] * 100})
    frame.loc[:2, "alder"] = [7, 9, 10]
    ways = offers(refusal(saved(tmp_path, frame)))
    assert {"score_range": (1, 10)} in ways
    assert {"score_range": (1, 5), "clip": True} in ways


def test_the_models_that_are_on_another_scale_are_named(tmp_path):
    frame = WIDE.assign(birch=WIDE["birch"] * 100)
    assert "All are those of 'birch'" in refusal(saved(tmp_path, frame))


def test_a_model_may_be_named_by_two_columns(tmp_path):
    built = LONG.assign(effort=LONG["model"].map({"alder": "high", "birch": ""}), model="oak")
    path = saved(tmp_path, pd.concat([built, LONG[:8].assign(effort="")]))
    assert {"model_column": "model+effort"} in offers(read(path).doubts[-1])
    reading = read(path, model_column="model+effort")
    assert (board(reading), reading.doubts) == ({"oak high": 75, "oak": 37.5, "alder": 75}, ())


@pytest.mark.parametrize("given", [{}, {"repeats": "last"}])
def test_ids_may_restart_under_two_columns_together(tmp_path, given):
    frame = LONG.assign(item=[1, 2] * 8, year=[2030] * 4 + [2031] * 4 + [2030] * 4 + [2031] * 4)
    path = saved(tmp_path, frame.assign(exam=["I", "I", "II", "II"] * 4))
    assert {"task_column": "year+exam"} in offers(read(path, **given).doubts[-1])
    reading = read(path, task_column="year+exam")
    assert (board(reading), len(reading.snapshot.items), reading.doubts) == (RIGHT, 8, ())


def test_an_id_that_is_named_like_an_answer_is_offered(tmp_path):
    for model, own in LONG.groupby("model"):
        frame = own.assign(id=model + own["item"], reference_example_id=own["item"])
        write(tmp_path / f"{model}.csv", frame.drop(columns="item").to_csv(index=False))
    assert board(read(tmp_path, **offers(refusal(tmp_path))[0])) == RIGHT


@pytest.mark.parametrize("name", MISLEADING)
def test_what_would_give_wrong_figures_is_in_doubt_and_an_offer_gives_the_right(tmp_path, name):
    path = saved(tmp_path, MISLEADING[name])
    reading = read(path)
    assert board(reading) != RIGHT
    assert "first: 75.00 alder" in reading.doubts[-1]
    assert RIGHT in [board(read(path, **offer)) for offer in offers(reading.doubts[-1])]


def test_graded_scores_beside_free_answers_are_no_confidence():
    frame = LONG.assign(answer=[*"stuvwxyz"] * 2, prediction="s", score=SURE)
    assert not read_scores(frame.assign(answer=frame["answer"] + frame["model"])).doubts
    assert not read_scores(frame).doubts


@pytest.mark.parametrize("ids", [[0, 1, 2, 0, 1, 2, 3, 4], range(8)])
def test_all_splits_together_are_offered_without_merging_their_items(tmp_path, ids):
    path = saved(tmp_path, WIDE.assign(item=ids, split=["dev"] * 3 + ["test"] * 5))
    reading = read(path, **offers(refusal(path))[-1])
    assert (board(reading), len(reading.snapshot.items)) == (RIGHT, 8)


def test_counts_of_tokens_are_not_offered_their_own_range(tmp_path):
    frame = pd.DataFrame(np.arange(120).reshape(60, 2) * 7 + 14, columns=list(SCORES))
    assert not offers(refusal(saved(tmp_path, frame.assign(item=range(60)))))


def test_a_table_without_any_score_shows_its_fields(tmp_path):
    message = refusal(saved(tmp_path, LONG.assign(score=None, error="401 Unauthorized")))
    assert "error: '401 Unauthorized'" in message
