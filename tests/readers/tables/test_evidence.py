"""One set of scores under many disguises: each reads rightly, or says what is in doubt."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import pytest

from false_progress.readers import ReadOptions, read_scores
from support.harness_logs import (
    advised,
    board,
    offers,
    read,
    refusal,
    warned,
    write,
    write_json,
    write_lines,
)
from support.two_models import RIGHT, SCORES

IDS = [f"q{n}" for n in range(8)]
TEXTS = [f"What is in crate {n}?" for n in range(8)]
WIDE = pd.DataFrame({"item": IDS, **SCORES})
LONG = WIDE.melt("item", var_name="model", value_name="score")
TASKS = LONG.assign(task=(["law"] * 3 + ["sums"] * 5) * 2)
FINE = np.linspace(0.11, 0.93, 8).round(3)
FLAGS = [1, 0, 0, 1, 1, 0, 1, 0]


def csv(frame, index=False):
    return frame.to_csv(index=index)


def is_right(reading):
    return board(reading) == RIGHT and len(reading.snapshot.items) == 8


def pivot(index=("task", "item"), columns="model", values="score", **more):
    frame = TASKS.assign(latency=np.arange(16) + 2.5)
    return frame.pivot_table(index=list(index), columns=columns, values=values, **more)


def excel_pivot(is_compact):
    """With subtotals, as Excel lays out a pivot table."""
    rows = ["Average of score,Column Labels,,", "Row Labels,alder,birch,Grand Total"]
    if not is_compact:
        rows = ["Average of score,,model,,", "task,item,alder,birch,Grand Total"]

    def figures(frame):
        return ",".join(map(str, [*frame.mean(), frame.to_numpy().mean()]))

    for task, own in pivot().groupby("task"):
        items = [f"{item},{figures(own.iloc[[n]])}" for n, (_, item) in enumerate(own.index)]
        if is_compact:
            rows += [f"{task},{figures(own)}", *items]
        else:
            rows += [f"{task * (n == 0)},{row}" for n, row in enumerate(items)]
            rows.append(f"{task} Total,,{figures(own)}")
    return "\n".join([*rows, f"Grand Total,{',' * (not is_compact)}{figures(pivot())}"]) + "\n"


def measures(pattern, **columns):
    frame = WIDE[["item"]].copy()
    for model, scores in SCORES.items():
        for measure, values in columns.items():
            frame[pattern.format(model, measure)] = scores if values is None else values
    return csv(frame)


BODY = "".join(
    f"{item},{a},{x},{b},{x}\n" for item, a, b, x in zip(IDS, *SCORES.values(), FINE, strict=True)
)
CLEAR = {
    "margins": csv(pivot(["item"], margins=True), True),
    "margins under two labels": csv(pivot(margins=True), True),
    "margins of any name": csv(pivot(["item"], margins=True, margins_name="Σ"), True),
    "rounded margins": csv(pivot(["item"], margins=True, margins_name="Snitt").round(2), True),
    "sums as margins": csv(pivot(["item"], margins=True, aggfunc="sum", margins_name="Σ"), True),
    "margins on their side": csv(pivot(["model"], "item", margins=True), True),
    "melted margins": csv(pivot(["item"], margins=True).stack().rename("score").reset_index()),
    "a total in front": csv(WIDE.assign(both=WIDE["alder"] + WIDE["birch"]).iloc[:, [0, 3, 1, 2]]),
    "a total on top": csv(WIDE).replace("birch\n", "birch\nEverything,0.75,0.375\n"),
    "a total among the rows": csv(WIDE).replace("q4,", "mid,0.75,0.375\nq4,"),
    "a sum and a mean": csv(WIDE) + "Right,6,3\nShare,0.75,0.375\n",
    "a total in percent": csv(WIDE) + "Result (%),75,37.5\n",
    "statistics": csv(WIDE) + "Mean,0.75,0.38\nStd,0.46,0.52\nCount,8,8\n",
    "a long table's last row": csv(LONG[["model", "item", "score"]]) + "Average,,0.5625\n",
    "Excel's tabular pivot": excel_pivot(is_compact=False),
    "Excel's compact pivot": excel_pivot(is_compact=True),
    "two rows by pandas": csv(pivot(["item"], values=["score"]), True),
    "two rows on their side": csv(pivot(["model"], "item", ["score"]), True),
    "two measures by pandas": csv(pivot(values=["score", "latency"]), True),
    "models over measures": ",alder,,birch,\nitem,correct,confidence,correct,confidence\n" + BODY,
    "the id in the upper row": "item,alder,,birch,\n,score,prob,score,prob\n" + BODY,
    "a row of units": csv(WIDE).replace("birch\n", "birch\n,(0-1),(0-1)\n"),
    "models over one measure": csv(WIDE).replace("birch\n", "birch\n,score,score\n"),
    "suffixes": measures("{}_{}", is_correct=None, latency_ms=range(20, 28), answer="B"),
    "capitals": measures("{}{}", Correct=None, Confidence=FINE),
    "numbered items under tasks": "model,law,,,sums,,,,\n,1,2,3,1,2,3,4,5\n"
    + WIDE.set_index("item").T.to_csv(header=False),
    "a call that always worked": csv(LONG.assign(success=True)).replace("score", "quality"),
    "prefixes": measures("{1}.{0}", score=None, logprob=-FINE),
    "brackets": measures("{} ({})", acc=None, calibration=FINE),
    "a second measure": csv(WIDE.assign(alder_conf=FINE, birch_conf=FINE)),
    "a difficulty": csv(WIDE.assign(difficulty=FINE)),
    "a flag by name and type": csv(WIDE.assign(has_image=np.array(FLAGS, bool))),
    "a date": csv(WIDE.assign(date_added=20310304)),
    "successes of trials": csv(LONG.assign(score=LONG["score"] * 4, n=4)).replace(
        "score", "correct"
    ),
    "counts for each model": measures("{}_{}", successes=None, trials=1),
    "fractions": csv(LONG.assign(score=[f"{3 * s}/3" for s in LONG["score"]])),
    "lists": csv(LONG.assign(score=[[bool(s)] * 2 for s in LONG["score"]])),
    "numbered rows": csv(LONG.rename(columns={"item": "name"}).assign(id=range(16))),
    "numbered rows and prompts": csv(LONG.assign(item=range(16), question=TEXTS * 2)),
    "numbered rows and tasks": csv(LONG.rename(columns={"item": "task_id"}).assign(id=range(16))),
    "an unusual id": csv(LONG.rename(columns={"item": "clip"})),
    "an unusual numeric id": csv(LONG.assign(item=[*range(8)] * 2)).replace("item", "utt_id"),
    "two equal scores": csv(LONG.assign(correct=LONG["score"] == 1)),
    "a score beside other numbers": csv(LONG.assign(confidence=[*FINE] * 2, error=0, tokens=9)),
    "free text with a number": csv(LONG.assign(note2=["42", *"abcdefghijklmno"])).replace(
        "score", "ok"
    ),
    "merged items": csv(LONG.sort_values("item").assign(item=[x for i in IDS for x in (i, "")])),
    "invisible characters": csv(LONG).replace("alder", "al\u200bder", 1).replace("q1", "q\xad1", 1),
    "a row for each model": csv(WIDE.set_index("item").T, True),
    "the same, with a name": csv(WIDE.set_index("item").T.rename_axis("Entry"), True),
    "the same, with more": csv(
        WIDE.set_index("item")
        .T.rename_axis("model")
        .assign(accuracy=[0.75, 0.375], mean=[0.75, 0.375], org=["x", "z"], rank=[1, 2]),
        True,
    ),
}


@pytest.mark.parametrize("name", CLEAR)
def test_what_the_evidence_settles_is_read_without_a_doubt(tmp_path, name):
    reading = read(write(tmp_path / "t.csv", CLEAR[name]))
    assert is_right(reading)
    assert not reading.doubts


@pytest.mark.parametrize(
    "frame",
    [
        pivot(margins=True),
        pivot(values=["score"], margins=True),
        pivot(values=["score", "latency"]),
        pivot(values=["score", "latency"]).swaplevel(axis=1).sort_index(axis=1),
        pivot(["model"], ["task", "item"]),
        TASKS.set_index(["model", "task", "item"]),
    ],
)
def test_pivot_tables_read_alike_as_frames_and_files(tmp_path, frame):
    frame.to_excel(tmp_path / "t.xlsx")
    frame.to_csv(tmp_path / "t.csv")
    assert is_right(read_scores(frame))
    assert is_right(read(tmp_path / "t.xlsx"))
    assert is_right(read(tmp_path / "t.csv"))


FAMILIAR = {"alder": "gpt-4o", "birch": "Llama-3-8B"}
DOUBTFUL = {
    "a flag by type": (csv(WIDE.assign(tricky=np.array(FLAGS, bool))), "--ignore-column"),
    "a flag by name": (csv(WIDE.assign(is_hard=FLAGS)), "--ignore-column"),
    "a label": (csv(WIDE.assign(label=FLAGS)), "--ignore-column"),
    "fractions among 0 and 1": (csv(WIDE.assign(irt_b=FINE)), "--ignore-column"),
    "a column that tells repeats apart": (
        csv(pd.concat([LONG.assign(style="x"), LONG.assign(style="z")])),
        "--ignore-column",
    ),
    "models under the heading item": (
        csv(WIDE.set_index("item").T.rename(FAMILIAR).rename_axis("item"), True),
        "--model-column",
    ),
    "items under the heading model": (csv(WIDE.rename(columns={"item": "model"})), "--item-column"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_is_settled_by_the_option_that_it_names(tmp_path, name):
    text, flag = DOUBTFUL[name]
    reading = read(path := write(tmp_path / "t.csv", text))
    assert sorted(board(reading).values()) == [37.5, 75]
    (doubt,) = reading.doubts
    settled = read(path, **advised(doubt, flag))
    assert (board(settled), settled.doubts) == (board(reading), ())


def test_answers_and_marks_under_each_models_merged_name(tmp_path):
    rows = [["ID", "alder", None, "birch", None], [None, *["Answer", "Correct"] * 2]]
    rows += [[id, "A", a, "B", b] for id, a, b in WIDE.to_numpy()]
    pd.DataFrame(rows).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert board(read(tmp_path / "t.xlsx")) == {"alder/Correct": 75, "birch/Correct": 37.5}


def test_a_measure_with_its_unit_under_each_models_merged_name(tmp_path):
    rows = [["ID", "alder", None, "birch", None], [None, *["Correct", "Latency (s)"] * 2]]
    rows += [[id, a, 2.5 + a, b, 3.5 + b] for id, a, b in WIDE.to_numpy()]
    pd.DataFrame(rows).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert is_right(read(tmp_path / "t.xlsx"))


def test_each_models_list_may_lie_in_an_object_beside_the_ids(tmp_path):
    assert is_right(read(write_json(tmp_path / "t.json", {"item_ids": IDS, "results": SCORES})))


@pytest.mark.parametrize("more", [{"retrieval": {"scores": [0.2, 0.4]}}, {"scores": [0.2, 0.4]}])
def test_an_items_own_lists_are_no_further_items(tmp_path, more):
    for model, scores in SCORES.items():
        own = [
            {"question": text, "doc_ids": [text + "a", text + "b"], "correct": score} | more
            for text, score in zip(TEXTS, scores, strict=True)
        ]
        write_json(tmp_path / f"{model}.json", own)
    assert is_right(read(tmp_path))


def test_a_weak_models_counts_are_divided_as_the_others_are(tmp_path):
    for model, count in (("alder", 1), ("birch", 3)):
        write(tmp_path / f"{model}.csv", csv(WIDE[["item"]].assign(correct=count, total=4)))
    write(tmp_path / "cedar.csv", csv(WIDE[["item"]].assign(correct=0.5, total=4)))
    assert board(read(tmp_path)) == {"alder": 25, "birch": 75, "cedar": 50}


def test_marks_beside_a_larger_total_may_be_counts_or_scores():
    frame = LONG.rename(columns={"score": "correct"}).assign(total=5)
    assert "a count out of 'total'" in read_scores(frame).doubts[0]
    ways = [read_scores(frame, ReadOptions(**way)) for way in offers(read_scores(frame).doubts[0])]
    assert [board(reading)["alder"] for reading in ways] == [15, 75]


def test_a_prompt_that_stands_in_for_half_the_items_joins_none():
    prompts = [f"Why {n}?" if n % 2 else "[REDACTED]" for n in range(60)]
    frame = pd.DataFrame({"item": range(60), "prompt": prompts, "a": [0, 1] * 30, "b": 1})
    assert len(set(read_scores(frame).snapshot.keys)) == 60


def test_a_table_of_text_may_start_in_its_second_column(tmp_path):
    frame = LONG.assign(answer="A", prediction=np.where(LONG["score"], "A", "B"))
    text = "".join(f",{line}\n" for line in csv(frame.drop(columns="score")).splitlines())
    assert is_right(read(write(tmp_path / "t.csv", text), answer_column="answer"))


def test_the_rule_under_a_markdown_tables_header_is_no_row(tmp_path):
    header, *body = csv(WIDE).splitlines()
    text = "".join(f"|{line.replace(',', '|')}|\n" for line in (header, "---,---,---", *body))
    assert is_right(read(write(tmp_path / "t.csv", text)))


def test_a_long_series_of_numbered_headings_is_no_list_of_tasks():
    items = [f"{task}-{n}" for task in ("code", "law") for n in range(30)]
    frame = pd.DataFrame(np.random.default_rng(0).random((2, 60)), ["gpt-4o", "llama-3"], items)
    assert not read_scores(frame.rename_axis("model")).doubts


def test_a_copy_of_a_model_is_named():
    frame = pd.DataFrame({"item": range(100), "a": [0, 1] * 50, "b": 1, "a (1)": [0, 1] * 50})
    assert warned(read_scores(frame), "'a', 'a (1)' have the same score on every item")


def test_as_many_flags_as_models_are_in_doubt():
    flags = {"f": np.array(FLAGS, bool), "g": np.array(FLAGS[::-1], bool)}
    reading = read_scores(WIDE.assign(**flags))
    assert (board(reading), len(reading.doubts)) == (RIGHT, 1)
    assert "--models" in read_scores(WIDE.assign(birch=flags["f"])).doubts[0]


@pytest.mark.parametrize(
    "top", ["item,a,b\nproblem,,", ",a,b\nq0,,", ",a,b\nq0,1,", "Title\n,a,b\nq0,,"]
)
def test_a_first_item_that_lacks_scores_is_no_part_of_the_header(tmp_path, top):
    assert "Missing scores" in refusal(write(tmp_path / "t.csv", f"{top}\nq1,1,0\nq2,0,1\n"))


@pytest.mark.parametrize("answer", ["y_true", "correct_answer", "gold label"])
def test_an_answer_is_never_the_score(tmp_path, answer):
    frame = LONG.assign(**{answer: 1}).rename(columns={"score": "y_pred"})
    message = refusal(path := write(tmp_path / "t.csv", csv(frame)))
    assert is_right(read(path, **advised(message, "--prediction-column", "--answer-column")))


def test_an_unknown_column_beside_predictions_and_answers_is_in_doubt():
    frame = LONG.rename(columns={"score": "pred"}).assign(label=1, p=np.linspace(0, 1, 16))
    options = advised(read_scores(frame).doubts[0], "--prediction-column", "--answer-column")
    assert is_right(read_scores(frame, ReadOptions(**options)))


def test_a_model_without_any_score_is_left_out_aloud():
    assert warned(read_scores(WIDE.assign(cedar=None)), "'cedar' holds no scores")


def test_a_rival_for_the_score_is_named(tmp_path):
    path = write(tmp_path / "t.csv", csv(LONG.assign(judge_score=[*FINE] * 2)))
    assert is_right(read(path))
    assert "'judge_score'" in read(path).doubts[0]
    assert not read(path, score_column="score").doubts


def test_a_name_alone_drops_no_model(tmp_path):
    path = write(tmp_path / "t.csv", csv(WIDE.assign(Average=FLAGS)))
    assert board(read(path)) == RIGHT | {"Average": 50}
    assert "--models" in read(path).doubts[0]
    for models in (["alder", "birch"], "alder, birch,Average"):
        assert not read(path, models=models).doubts
    assert "but the models are 'alder'" in refusal(path, models="alder,cedar")


@pytest.mark.parametrize("name", ["sum", "mean", "Total", "all", "count"])
@pytest.mark.parametrize("scores", [SCORES, {"alder": FINE, "birch": FINE[::-1] ** 2}])
def test_a_name_alone_drops_no_item(name, scores):
    assert name in read_scores(pd.DataFrame({"item": [*IDS[:7], name], **scores})).snapshot.items


@pytest.mark.parametrize("levels", [2, 3, 5, 101, 1001])
def test_chance_makes_no_totals(levels):
    random = np.random.default_rng(levels)
    for models, items in [(2, 6), (3, 12), (2, 300), (9, 9), (30, 40)] * 8:
        scores = random.integers(levels, size=(items, models)) / (levels - 1)
        frame = pd.DataFrame(scores).add_prefix("m").assign(item=range(items))
        assert not [label for label in read_scores(frame).counts if "total" in label]


def test_several_scores_for_each_model_are_asked_about(tmp_path):
    path = write(
        tmp_path / "t.csv",
        csv(
            WIDE.set_axis(["item", "alder_em", "birch_em"], axis=1).assign(
                alder_f1=FINE, birch_f1=FINE / 2
            )
        ),
    )
    assert offers(refusal(path)) == [{"metric": "em"}, {"metric": "f1"}]
    assert is_right(read(path, metric="em"))
    assert "'f1'" in read(path, metric="em").choices["metric"]


def test_models_whose_names_form_a_grid_are_all_models():
    names = [f"{family}-{size}" for family in ("oak", "elm") for size in ("small", "large")]
    frame = pd.DataFrame(np.eye(8)[:, :5], columns=[*names, "oak"]).assign(item=IDS)
    assert len(read_scores(frame).snapshot.models) == 5


@pytest.mark.parametrize(
    "text",
    [
        csv(LONG).replace("score", "error_rate"),
        csv(LONG).replace("score", "valLoss"),
        csv(LONG.assign(metric="WER")),
        csv(WIDE).replace("alder", "alder_mae").replace("birch", "birch_mae"),
    ],
)
def test_scores_that_are_named_like_errors_need_a_direction(tmp_path, text):
    message = refusal(path := write(tmp_path / "t.csv", text))
    assert offers(message) == [{"lower_is_better": True}, {"higher_is_better": True}]
    assert sorted(board(read(path, lower_is_better=True)).values()) == [25, 62.5]
    assert sorted(board(read(path, higher_is_better=True)).values()) == [37.5, 75]


def test_predictions_are_compared_whatever_their_spelling(tmp_path):
    text = "item,gold,a,b\n1,Paris,paris ,Rome\n2,4,4.0,40\n3,true,1,\n4,0.50,0.5,0.5\n"
    assert board(read(write(tmp_path / "t.csv", text), answer_column="gold")) == {"a": 100, "b": 25}
    assert "--answer-column" in refusal(tmp_path / "t.csv", prediction_column="a")


def test_an_id_that_only_numbers_the_rows_is_no_item(tmp_path):
    message = refusal(write(tmp_path / "t.csv", csv(LONG.assign(item=range(16)))))
    assert "no two rows share an id in column 'item'" in message
    assert "--missing" not in message


def per_model(folder, make):
    for model, scores in SCORES.items():
        write(folder / f"{model}.csv", csv(make(pd.DataFrame({"id": IDS, "x": scores}), model)))
    return folder


@pytest.mark.parametrize("heading", ["question", "name"])
def test_files_that_number_their_rows_in_another_order_are_joined_on_text(tmp_path, heading):
    def make(frame, model):
        frame = frame.assign(**{heading: TEXTS}, correct=frame.pop("x") * 0 + FINE.round(1))
        return frame[:: 1 if model == "alder" else -1].assign(id=range(8))

    first, second = read(per_model(tmp_path, make)).snapshot.scores
    assert list(first) == list(second)


@pytest.mark.parametrize("heading", ["points", "f1", "judge.score"])
def test_a_column_that_every_file_has_is_the_score_and_no_model(tmp_path, heading):
    folder = per_model(tmp_path, lambda f, _: f.rename(columns={"x": heading}).assign(num_shots=0))
    assert is_right(read(folder))


def test_columns_that_may_be_measures_or_models_are_in_doubt(tmp_path):
    reading = read(per_model(tmp_path, lambda frame, _: frame.assign(z=FLAGS)))
    assert "--score-column" in reading.doubts[0]
    assert is_right(read(tmp_path, score_column="x"))
    assert not read(tmp_path, models="x,z").doubts


def test_files_never_differ_in_which_column_is_the_score(tmp_path):
    def make(frame, model):
        return frame.assign(success=FLAGS if model == "alder" else 1, value=frame.pop("x"))

    assert "'success', 'value'" in refusal(per_model(tmp_path, make))


def test_settings_beside_the_results_are_left_out_aloud(tmp_path):
    write(per_model(tmp_path, lambda frame, _: frame) / "config.json", '{"temperature": "low"}')
    assert is_right(read(tmp_path))
    assert warned(read(tmp_path), "config.json holds no item scores")


def test_a_warning_about_every_file_is_given_once(tmp_path):
    for n in range(6):
        write(tmp_path / f"{n}.csv", f"item_id,score\nx,{n / 5}\nz,0\nz,1\n")
    (warning,) = read(tmp_path).warnings
    assert warning.endswith("2.csv and 3 more.")


def by_item(make):
    return {m: {i: make(s) for i, s in zip(IDS, own, strict=True)} for m, own in SCORES.items()}


def rows_of(model):
    return [{"id": i, "correct": s} for i, s in zip(IDS, SCORES[model], strict=True)]


NESTED = {
    "values": by_item(bool),
    "attempts": by_item(lambda s: [s, s, s]),
    "successes": by_item(lambda s: {"successes": 5 * s, "trials": 5}),
    "records": by_item(lambda s: {"reply": "hm", "judge": {"verdict": {"score": s}}}),
    "records with tests": by_item(lambda s: {"score": s, "tests": [{"id": 1, "passed": True}]}),
    "records of attempts": by_item(lambda s: [{"passed": s}, {"passed": s}]),
    "items first": {i: {m: {"score": SCORES[m][n]} for m in SCORES} for n, i in enumerate(IDS)},
    "items first, with prompts": {
        i: {m: {"question": TEXTS[n], "score": SCORES[m][n]} for m in SCORES}
        for n, i in enumerate(IDS)
    },
    "tasks between": {
        m: {
            "law": dict(zip(IDS[:3], s[:3], strict=True)),
            "sums": dict(zip(IDS[3:], s[3:], strict=True)),
        }
        for m, s in SCORES.items()
    },
    "beside other keys": {"version": 2, "config": {"seed": 1}, "results": by_item(float)},
    "two levels down": {"run": {"name": "x", "output": {"rows": LONG.to_dict("records")}}},
    "beside a list of models": {
        "models": [{"model": m, "url": ""} for m in SCORES],
        "runs": LONG.to_dict("records"),
    },
    "beside each model's summary": {m: {"accuracy": 0.1, "samples": rows_of(m)} for m in SCORES},
    "a list of runs": [{"model": m, "acc": 0.1, "outputs": rows_of(m)} for m in SCORES],
    "runs with ids": [{"model": m, "id": 7, "outputs": rows_of(m)} for m in SCORES],
    "runs with names": [{"name": m, "results": rows_of(m)} for m in SCORES],
    "runs with maps": [{"model": m, "scores": own} for m, own in by_item(int).items()],
    "subjects": [{"subject_id": m, "responses": own} for m, own in by_item(int).items()],
    "answers under each item": [
        {"id": i, "answers": [{"model": m, "score": SCORES[m][n]} for m in SCORES]}
        for n, i in enumerate(IDS)
    ],
    "a row with scores of something else": [
        row | {"retrieved": [{"score": 0.3}, {"score": 0.1}]} for row in WIDE.to_dict("records")
    ],
    "paths for every role": [
        {"doc": {"id": i}, "run": {"model": m}, "eval": {"score": s}} for i, m, s in LONG.to_numpy()
    ],
    "columns of each model": {m: {"id": IDS, "score": own} for m, own in SCORES.items()},
}


@pytest.mark.parametrize("name", NESTED)
def test_nested_data_reads_alike_in_json_json_lines_parquet_and_frames(tmp_path, name):
    readings = [read(write(tmp_path / "t.json", json.dumps(data := NESTED[name])))]
    if isinstance(data, list):
        pd.DataFrame(data).to_parquet(tmp_path / "t.parquet")
        readings += [read(tmp_path / "t.parquet"), read_scores(pd.DataFrame(data))]
        readings.append(read(write_lines(tmp_path / "t.jsonl", data)))
    assert [(is_right(each), each.doubts) for each in readings] == [(True, ())] * len(readings)


@pytest.mark.parametrize(
    "make",
    [
        lambda m: by_item(lambda s: [s, s])[m],
        lambda m: {"model": m, "accuracy": 0.1, "results": by_item(bool)[m]},
        lambda m: {"summary": {"n": 8}, "details": by_item(lambda s: {"f1": s, "tokens": 9})[m]},
        lambda m: by_item(
            lambda s: {
                "model": m,
                "usage": {"in": 9, "out": 70},
                "judge": {"correct": s, "sure": 80},
            }
        )[m],
        lambda m: {"law": rows_of(m)[:3], "sums": rows_of(m)[3:]},
        lambda m: {"args": [{"seed": 1}], "log": rows_of(m)},
    ],
)
def test_a_json_file_for_each_model(tmp_path, make):
    for model in SCORES:
        write(tmp_path / f"{model}.json", json.dumps(make(model)))
    assert is_right(read(tmp_path))


@pytest.mark.parametrize("path", ["metrics.inner.b", "inner.b", "b"])
def test_a_path_names_a_field_in_every_format(tmp_path, path):
    rows = [
        {"model": m, "item": i, "metrics": {"inner": {"a": 0.5, "b": s}}}
        for i, m, s in LONG.to_numpy()
    ]
    pd.DataFrame(rows).to_parquet(tmp_path / "t.parquet")
    for file in (tmp_path / "t.parquet", write_lines(tmp_path / "t.jsonl", rows)):
        assert "--score-column" in refusal(file)
        assert is_right(read(file, score_column=path))


def test_two_lists_of_scores_are_asked_about(tmp_path):
    data = {
        "config": {},
        "old": LONG.to_dict("records"),
        "new": LONG.assign(score=1).to_dict("records"),
    }
    path = write(tmp_path / "t.json", json.dumps(data))
    assert is_right(read(path, **advised(refusal(path), "--score-column")))


@pytest.mark.parametrize(
    ("heading", "dates", "texts"),
    [
        ("date", ["04/03/2031", "5 March 2031"], None),
        ("Release date", [20310304, 20310305], ["20310304", "20310305"]),
        ("when", ["2031-03-04", "2031-03-05"], None),
        (
            "submitted",
            [datetime.datetime(2031, 3, 4), datetime.datetime(2031, 3, 5, 9, 30)],
            ["2031-03-04", "2031-03-05T09:30:00"],
        ),
    ],
)
def test_each_models_date_is_kept_as_text(heading, dates, texts, tmp_path):
    turned = WIDE.set_index("item").T.rename_axis("model").assign(**{heading: dates})
    for frame in (turned, LONG.assign(**{heading: np.repeat(dates, 8)})):
        frame.to_excel(buffer := io.BytesIO())
        for reading in (read_scores(frame), read(write(tmp_path / "t.xlsx", buffer.getvalue()))):
            assert is_right(reading)
            assert reading.dates == dict(zip(SCORES, texts or dates, strict=True))


def test_a_date_that_varies_within_a_model_is_neither_its_date_nor_a_score():
    frame = LONG.rename(columns={"score": "x"}).assign(timestamp=range(2000, 2016), day="Monday")
    assert (board(read_scores(frame)), read_scores(frame).dates) == (RIGHT, {})
    assert read_scores(frame, ReadOptions(date_column="day")).dates["alder"] == "Monday"


def test_a_model_without_a_date_has_none():
    assert read_scores(LONG.assign(date=["May"] * 8 + [None] * 8)).dates == {"alder": "May"}


def test_the_legacy_encodings_are_said(tmp_path):
    path = write(tmp_path / "t.csv", csv(WIDE).replace("alder", "Modèle").encode("cp1252"))
    assert "Modèle" in read(path).snapshot.models
    assert warned(read(path), "Windows-1252", "--encoding")


@pytest.mark.parametrize("extreme", ["max", "min"])
def test_an_oracle_among_the_models_is_in_doubt_until_they_are_listed(extreme):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (60, 3)), columns=list("abc"))
    table = table.assign(orion=table.agg(extreme, axis=1)).rename_axis("item").reset_index()
    assert "'orion' was read as a model, but" in read_scores(table).doubts[0]
    assert read_scores(table, ReadOptions(models=["a,b,c"])).doubts == ()
    assert read_scores(table.drop(columns="orion")).doubts == ()


def test_an_apostrophe_stays_in_a_name_that_needs_no_mark(tmp_path):
    path = tmp_path / "export.csv"  # As the first release wrote these four models
    path.write_text("item,''x,''score,''mean,y\na,1,0,1,1\nb,0,1,1,0\nc,1,1,0,0\nd,1,0,0,1\n")
    assert board(read(path)) == {"'x": 75, "score": 50, "mean": 50, "y": 50}
