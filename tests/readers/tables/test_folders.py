"""Folders as people keep them: with settings and notes, and a model's results in several files."""

import json

import pandas as pd
import pytest

from false_progress import InputError
from support.harness_logs import (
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


def rows(model, start=0, stop=8, **more):
    return [{"id": f"q{n}", "correct": SCORES[model][n], **more} for n in range(start, stop)]


def is_right(reading):
    return (board(reading), len(reading.snapshot.items), reading.doubts) == (RIGHT, 8, ())


BESIDE = {
    "config.json": json.dumps({"temperature": 0.3, "top_p": 0.9, "seed": 1, "stream": False}),
    "run.json": json.dumps({"data": "x", "sampling": {"temperature": 0.3, "top_k": 40}}),
    "args.json": json.dumps({"model": "alder", "task": "quiz", "split": "test", "seed": 1}),
    "metrics.json": json.dumps({"accuracy": 0.75, "n": 8}),
    "by_subject.json": json.dumps({"law": 0.75, "art": 0.5, "sums": 0.25}),
    "empty.json": "{}",
    "summary.csv": "model,accuracy\nalder,0.75\nbirch,0.375\n",
    "by_task.csv": "model,task,accuracy\nalder,law,0.75\nbirch,law,0.375\n",
    "models.csv": "name,size,context\nalder,7,4096\nbirch,70,8192\n",
    "notes.csv": "date,note\n2031-01-01,first run\n2031-01-02,second run\n",
    "settings.json": '// Mine\n{"top_p": 0.9,}',
    "errors.jsonl": "",
    "tags.json": '["first", "cheap"]',
    "log.jsonl": '{"step": 1, "loss": 0.5}\n{"step": 2, "loss": 0.25}\n{"step": 3, "loss": 0.1}\n',
    "todo.csv": "rerun birch\n",
    "questions.jsonl": "".join(
        json.dumps({"id": f"q{n}", "question": f"Why {n}?", "answer": n}) + "\n" for n in range(9)
    ),
}


@pytest.mark.parametrize("in_each", [False, True])
@pytest.mark.parametrize("name", BESIDE)
def test_what_lies_beside_the_results_is_skipped_and_named(tmp_path, name, in_each):
    for model in SCORES:
        write_lines(tmp_path / (f"{model}/out.jsonl" if in_each else f"{model}.jsonl"), rows(model))
        write(tmp_path / (model if in_each else "") / name, BESIDE[name])
    write(tmp_path / "README.md", "Our runs")
    reading = read(tmp_path)
    assert is_right(reading)
    assert warned(reading, name, "left out")
    assert "README.md was not read" in reading.describe()


def test_settings_are_told_from_results_of_the_same_shape(tmp_path):
    names = ["fix-git", "make-jam", "tie-rope", "mend-net", "dig", "row", "sail", "fish"]
    for model, scores in SCORES.items():
        write_json(tmp_path / f"{model}.json", dict(zip(names, scores, strict=True)))
    write(tmp_path / "config.json", BESIDE["config.json"])
    assert is_right(read(tmp_path))


def test_an_option_may_name_a_column_that_the_settings_lack(tmp_path):
    for model in SCORES:
        own = [row | {"id": model + row["id"], "case_key": row["id"]} for row in rows(model)]
        write_lines(tmp_path / f"{model}.jsonl", own)
    write(tmp_path / "by_subject.json", BESIDE["by_subject.json"])
    assert is_right(read(tmp_path, **offers(refusal(tmp_path))[0]))


def test_files_named_like_models_are_models_in_folders_of_tasks(tmp_path):
    for model, name in zip(SCORES, ("gpt-4o", "llama-3"), strict=True):
        write_lines(tmp_path / "art" / f"{name}.jsonl", rows(model, 0, 4))
        write_lines(tmp_path / "law" / f"{name}.jsonl", rows(model, 4, 8))
    reading = read(tmp_path)
    assert board(reading) == {"gpt-4o": 75, "llama-3": 37.5}
    assert reading.snapshot.layout.tasks == ("art", "law")


def restarting(folder, pattern, cut=4, tasks=("art", "sea_life"), prompts=False):
    for model in SCORES:
        for task, ends in zip(tasks, ((0, cut), (cut, 8)), strict=True):
            own = [
                row | {"id": n} | ({"prompt": f"Why {row['id']}?"} if prompts else {})
                for n, row in enumerate(rows(model, *ends))
            ]
            write_lines(folder / f"{pattern.format(model=model, task=task)}.jsonl", own)
    return folder


@pytest.mark.parametrize("prompts", [False, True])
@pytest.mark.parametrize("cut", [4, 5])
@pytest.mark.parametrize("pattern", ["{model}_{task}", "{task}__{model}", "{model}-{task}/out"])
def test_names_that_may_hold_a_task_are_asked_about_if_ids_restart(tmp_path, pattern, cut, prompts):
    restarting(tmp_path, pattern, cut, prompts=prompts)
    message = read(tmp_path).doubts[0] if cut == 4 else refusal(tmp_path)
    assert "may name tasks too" in message
    assert {"models": ("alder", "birch")} in offers(message)
    assert cut == 4 or len(offers(message)) == 1
    reading = read(tmp_path, models="alder,birch")
    assert is_right(reading)
    assert reading.snapshot.layout.tasks == ("art", "sea_life")


@pytest.mark.slow
def test_they_are_asked_about_though_a_file_is_missing_or_added(tmp_path):
    path = restarting(tmp_path, "{model}_{task}_2031-01-05") / "birch_art_2031-01-05.jsonl"
    write(tmp_path / "chance.jsonl", path.read_bytes())
    assert "may name tasks too" in read(tmp_path).doubts[0]
    path.unlink()
    (tmp_path / "chance.jsonl").unlink()
    assert "may name tasks too" in read(tmp_path).doubts[0]


@pytest.mark.parametrize(("cut", "prompts"), [(5, False), (4, True)])
def test_folders_whose_files_share_their_items_may_be_tasks(tmp_path, cut, prompts):
    restarting(tmp_path, "{task}/{model}", cut, prompts=prompts)
    message = read(tmp_path).doubts[-1] if prompts else refusal(tmp_path)
    assert is_right(read(tmp_path, **offers(message)[0]))


@pytest.mark.parametrize("pattern", ["{task}/{model}", "{model}/{task}"])
def test_folders_and_files_that_could_each_be_the_models_are_asked_about(tmp_path, pattern):
    (doubt,) = read(restarting(tmp_path, pattern)).doubts
    assert sorted(way["models"] for way in offers(doubt)) == [
        ("alder", "birch"),
        ("art", "sea_life"),
    ]
    assert is_right(read(tmp_path, models="alder,birch"))


@pytest.mark.parametrize("tasks", [("art", "law"), ("set1", "set2")])
def test_one_familiar_or_numbered_task_shows_that_the_folders_are_models(tmp_path, tasks):
    assert is_right(read(restarting(tmp_path, "{model}/{task}", tasks=tasks)))


def test_folders_of_well_known_tasks_are_no_models(tmp_path):
    assert is_right(read(restarting(tmp_path, "{task}/{model}", tasks=("gsm8k", "mmlu"))))


@pytest.mark.parametrize(
    ("names", "more", "options"),
    [
        ("alder-math alder-base birch-math birch-base", {"prompt": "Why {}?"}, {}),
        ("alder-math alder-base birch-math birch-base", {"id": "fix-git-{0}0{0[1]}0"}, {}),
        ("alder-a alder-b birch-a birch-b", {}, {"models": "alder-a,alder-b,birch-a,birch-b"}),
        ("llama-7b llama-13b qwen-7b qwen-13b", {}, {}),
        ("alder-a alder-b birch-c birch-d", {}, {}),
    ],
)
def test_crossed_names_are_models_if_anything_shows_it(tmp_path, names, more, options):
    for name, model in zip(names.split(), [*SCORES] * 2, strict=True):
        own = [row | {k: v.format(row["id"]) for k, v in more.items()} for row in rows(model)]
        write_lines(tmp_path / f"{name}.jsonl", own)
    reading = read(tmp_path, **options)
    assert (sorted(board(reading)), reading.doubts) == (sorted(names.split()), ())


def test_dates_that_tell_models_apart_stay_in_their_names(tmp_path):
    for model in SCORES:
        for day in (1, 2):
            write_lines(tmp_path / f"by-{model}" / f"{model}-2031-01-0{day}.jsonl", rows(model))
    assert len(read(tmp_path).snapshot.models) == 4


def test_numbered_parts_are_one_model_however_many_each_has(tmp_path):
    for model, ends in {"alder": [(0, 4), (4, 8)], "birch": [(0, 3), (3, 6), (6, 8)]}.items():
        for number, part in enumerate(ends):
            write_lines(tmp_path / f"{model}_part{number}.jsonl", rows(model, *part))
    assert is_right(read(tmp_path))


def test_damaged_results_are_refused_though_they_are_named_like_notes(tmp_path):
    for model in SCORES:
        write_lines(tmp_path / model / "log.jsonl", rows(model))
    assert is_right(read(tmp_path))
    write(tmp_path / "cedar" / "log.jsonl", '{"id": "q0", "corr')
    assert "cut off" in refusal(tmp_path)


def test_a_fault_in_one_models_results_is_never_skipped(tmp_path):
    write_lines(tmp_path / "alder.jsonl", rows("alder"))
    write_lines(tmp_path / "birch.jsonl", rows("birch"))
    write(tmp_path / "cedar.csv", "id,correct\nq0,1\nq1,oops\n")
    assert "'oops' is not a score" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "is_named", "tasks"),
    [
        ("{model}_{part}.jsonl", True, ("art", "law")),
        ("{part}-{model}.jsonl", True, ("art", "law")),
        ("{model}_{part}.jsonl", False, ("art", "law")),
        ("{part}.{model}.jsonl", False, ("art", "law")),
        ("{model}/{model}_{part}.jsonl", False, ("art", "law")),
        ("{part}/{model}.jsonl", True, ("art", "law")),
        ("{model}/{part}/out.jsonl", False, ("out",)),
        ("{model}/{part}_2031-01-1{serial}.jsonl", False, ("art", "law")),
        ("run_{serial}.jsonl", True, ("all",)),
    ],
)
def test_one_model_in_several_files(tmp_path, pattern, is_named, tasks):
    for serial, (model, part) in enumerate((m, p) for m in SCORES for p in ("art", "law")):
        own = rows(model, *((0, 4) if part == "art" else (4, 8)))
        path = tmp_path / pattern.format(model=model, part=part, serial=serial)
        write_lines(path, [row | {"model": model} for row in own] if is_named else own)
    reading = read(tmp_path)
    assert is_right(reading)
    assert reading.snapshot.layout.tasks == tasks


def test_models_may_be_cut_into_files_at_different_places(tmp_path):
    write_lines(tmp_path / "alder" / "all.jsonl", rows("alder"))
    write_lines(tmp_path / "birch" / "all.jsonl", rows("birch", 0, 3))
    write_lines(tmp_path / "birch" / "resumed.jsonl", rows("birch", 3, 8))
    assert is_right(read(tmp_path))


@pytest.mark.parametrize(("folders", "items"), [(("art", "law"), 8), (("run1", "run2"), 4)])
def test_files_of_one_name_are_tasks_unless_their_folders_are_numbered(tmp_path, folders, items):
    for model, scores in SCORES.items():
        for folder, half in zip(folders, (scores[:4], scores[4:]), strict=True):
            frame = pd.DataFrame({"id": range(4), "score": half})
            write(tmp_path / model / folder / "results.csv", frame.to_csv(index=False))
    reading = read(tmp_path)
    assert (board(reading), len(reading.snapshot.items), reading.doubts) == (RIGHT, items, ())


IDS = [f"q{n}" for n in range(8)]


@pytest.mark.parametrize(
    "make",
    [
        lambda m: {"model": m, "accuracy": 0.5, "ids": IDS, "correct": SCORES[m], "tags": ["x"]},
        lambda m: {"indices": list(range(8)), "passed": SCORES[m]},
        lambda m: {"question_ids": IDS, "scores": SCORES[m], "config": {"seed": 1}},
        lambda m: {"name": "run", "results": {"id": IDS, "passed": SCORES[m], "count": 8}},
    ],
)
def test_lists_that_run_beside_a_list_of_ids(tmp_path, make):
    for model in SCORES:
        write_json(tmp_path / f"{model}.json", make(model))
    assert is_right(read(tmp_path))


def test_such_lists_may_be_a_row_for_each_model_and_must_be_as_long(tmp_path):
    records = [{"model": model, "id": IDS, "results": SCORES[model]} for model in SCORES]
    assert is_right(read(write_lines(tmp_path / "t.jsonl", records)))
    records[1]["results"] = SCORES["birch"][:7]
    assert "differ in length" in refusal(write_lines(tmp_path / "t.jsonl", records))


def asked(model, start=0, stop=8, **more):
    return [row | {"prompt": f"Why {row['id']}?"} | more for row in rows(model, start, stop)]


COPIES = {
    "a checkpoint": lambda m: {"results": asked(m), "results_partial": asked(m, 0, 3)},
    "merged shards": lambda m: {"all": asked(m), "shard_0": asked(m, 0, 5), "s1": asked(m, 5)},
    "the failures": lambda m: {"out": asked(m), "wrong": [r for r in asked(m) if not r["correct"]]},
    "a checkpoint without prompts": lambda m: {"out": rows(m), "checkpoint": rows(m, 0, 3)},
    "a retry": lambda m: {"z": rows(m, 0, 5, correct=0) + rows(m, 5), "rerun": rows(m, 0, 5)},
    "a retry of each task": lambda m: {
        "art": rows(m, 0, 4, correct=0),
        "art_retry": rows(m, 0, 4),
        "law": [row | {"id": f"q{n}"} for n, row in enumerate(rows(m, 4))],
        "law_retry": [rows(m, 4)[0] | {"id": "q0"}],
    },
}


def keep(folder, files):
    for model in SCORES:
        for stem, own in files(model).items():
            write_lines(folder / model / f"{stem}.jsonl", own)
    return folder


@pytest.mark.parametrize("name", COPIES)
def test_files_that_repeat_a_models_items_are_asked_about(tmp_path, name):
    try:
        message = read(keep(tmp_path, COPIES[name])).doubts[-1]
    except InputError as error:
        message = error.message
    assert {"repeats": "last"} in offers(message)
    assert is_right(read(tmp_path, repeats="last"))


@pytest.mark.parametrize("make", [rows, asked])
def test_numbered_runs_are_repeats_of_which_the_highest_is_the_last(tmp_path, make):
    keep(tmp_path, lambda m: {"seed9": make(m, correct=0), "seed10": make(m)})
    reading = read(tmp_path)
    assert (board(reading)["alder"], len(reading.snapshot.items), reading.doubts) == (37.5, 8, ())
    assert is_right(read(tmp_path, repeats="last"))


@pytest.mark.parametrize(
    "names",
    [
        ("cifar10", "cifar100"),
        ("clinical_trial_1", "clinical_trial_2"),
        ("quiz_0shot", "quiz_5shot"),
    ],
)
def test_other_numbers_in_names_make_no_repeats(tmp_path, names):
    reading = read(keep(tmp_path, lambda m: dict.fromkeys(names, asked(m))))
    assert set(reading.snapshot.tasks) == set(names)
    assert "on the same items" in reading.doubts[-1]


def test_a_files_name_and_a_column_may_name_a_model_together(tmp_path):
    for name in ("oak", "elm"):
        own = rows("alder", Effort="high") + rows("birch", Effort="low")
        write_lines(tmp_path / f"{name}.jsonl", own[: 16 if name == "oak" else 8])
    assert {"model_column": "file+Effort"} in offers(read(tmp_path).doubts[-1])
    right = {"oak high": 75, "oak low": 37.5, "elm high": 75}
    assert board(read(tmp_path, model_column="file+effort")) == right


def test_excels_unicode_text_is_read_unless_it_lies_beside_other_results(tmp_path):
    for model in SCORES:
        text = pd.DataFrame(rows(model)).to_csv(sep="\t", index=False)
        write(tmp_path / f"{model}.txt", text.encode("utf-16"))
    assert is_right(read(tmp_path))
    for model, other in zip(SCORES, reversed(SCORES), strict=True):
        write_lines(tmp_path / f"{model}.jsonl", rows(other))
    assert board(read(tmp_path)) == {"alder": 37.5, "birch": 75}


@pytest.mark.parametrize("name", ["alder+", "alder (7b)", "alder, v2"])
def test_punctuation_stays_in_a_name_that_is_cut_from_its_task(tmp_path, name):
    for path in list(restarting(tmp_path, "{model}_{task}").glob("alder*")):
        path.rename(path.with_name(path.name.replace("alder", name)))
    ways = offers(read(tmp_path).doubts[-1])
    assert {name: 75, "birch": 37.5} in [board(read(tmp_path, **way)) for way in ways]


def test_tasks_may_share_a_question(tmp_path):
    keep(tmp_path, lambda m: {"art": asked(m, 0, 5), "law": asked(m, 4)})
    reading = read(tmp_path)
    assert (reading.snapshot.layout.tasks, reading.doubts) == (("art", "law"), ())


def test_the_rerun_of_any_of_many_models_is_asked_about(tmp_path):
    for n, name in enumerate([*"abcdefghijkl", "l"]):
        own = rows("alder" if n % 2 else "birch", model_name=name, task="quiz")
        write_lines(tmp_path / f"{name}{'x' * n}.jsonl", own)
    assert "both score 'l'" in read(tmp_path).doubts[0]


@pytest.mark.parametrize("more", [{}, {"task": "quiz"}])
@pytest.mark.parametrize("make", [rows, asked])
def test_one_models_rerun_is_asked_about(tmp_path, make, more):
    failed = [row | {"correct": 0} for row in make("alder", 0, 5, **more)]
    write_lines(tmp_path / "alder" / "2031-01-02" / "out.jsonl", failed)
    for model in SCORES:
        write_lines(tmp_path / model / "2031-01-05" / "out.jsonl", make(model, **more))
    (doubt,) = read(tmp_path).doubts
    assert "2031-01-02" in doubt
    assert offers(doubt)[:2] == [{"repeats": "last"}, {"repeats": "mean"}]
    assert is_right(read(tmp_path, repeats="last"))
    assert board(read(tmp_path, repeats="mean"))["alder"] == 50


@pytest.mark.parametrize(
    "tasks", [["out"], pytest.param(["art", "sea_life"], marks=pytest.mark.slow)]
)
def test_two_models_in_one_organisations_folder_are_told_apart_by_advice(tmp_path, tasks):
    for place, model in (
        ("trees/alder", "alder"),
        ("trees/birch", "birch"),
        ("weeds/dock", "birch"),
    ):
        for task in tasks:
            write_lines(tmp_path / place / f"{task}.jsonl", rows(model))
    first = offers(read(tmp_path).doubts[-1])[0]
    assert first == {"model_column": "folder1"}
    assert board(read(tmp_path, **first)) == RIGHT | {"dock": 37.5}


@pytest.mark.parametrize("more", [{}, {"task": "quiz"}])
def test_two_builds_that_state_one_name_are_told_apart_by_their_files(tmp_path, more):
    for name, model, stated in (
        ("alder",) * 3,
        ("birch", "birch", "alder"),
        ("dock", "birch", "x"),
    ):
        write_lines(tmp_path / f"{name}.jsonl", rows(model, **more, model_name=stated))
    first = offers(read(tmp_path).doubts[0])[0]
    assert board(read(tmp_path, **first)) == RIGHT | {"dock": 37.5}


def test_the_same_questions_marked_in_two_ways_are_tasks_only_if_asked(tmp_path):
    for model in SCORES:
        write_lines(tmp_path / model / "loose.jsonl", asked(model, correct=1))
        write_lines(tmp_path / model / "strict.jsonl", asked(model))
    assert {"task_column": "file"} in offers(read(tmp_path).doubts[0])
    reading = read(tmp_path, task_column="file")
    assert (reading.snapshot.layout.tasks, reading.doubts) == (("loose", "strict"), ())


@pytest.mark.parametrize("prompt", ["What is shown?", None])
def test_numbered_tasks_with_other_prompts_or_one_for_all_are_no_repeats(tmp_path, prompt):
    for model in SCORES:
        for task, ends in (("set1", (0, 4)), ("set2", (4, 8))):
            own = asked(model, *ends, **{"prompt": prompt} if prompt else {})
            write_lines(
                tmp_path / model / f"{task}.jsonl", [r | {"id": n} for n, r in enumerate(own)]
            )
    assert is_right(read(tmp_path))


def test_rows_dealt_out_to_files_at_random_are_no_repeats(tmp_path):
    every = [row | {"model": model} for model in SCORES for row in rows(model)]
    for start in range(3):
        write_lines(tmp_path / f"worker{start}.jsonl", every[start::3])
    assert is_right(read(tmp_path))


def test_a_flag_in_each_models_other_file_is_no_model(tmp_path):
    for model in SCORES:
        write_lines(tmp_path / model / "judged.jsonl", rows(model))
        write_lines(tmp_path / model / "raw.jsonl", [{"id": id, "finished": True} for id in IDS])
    ways = offers(read(tmp_path).doubts[-1])
    assert ways
    assert all(is_right(read(tmp_path, **way)) for way in ways)
