import gzip

import pytest

from support.harness_logs import DATE, board, lm_eval_run, offers, read, refusal, warned, write
from support.harness_logs import lm_eval_row as row


def rows(scores, **fields):
    return [row(doc, acc=score, **fields) for doc, score in enumerate(scores)]


def two_models(root, rows_by_task, **summary):
    for model in "ab":
        lm_eval_run(root / model, model, rows_by_task, **summary)
    return root


@pytest.mark.parametrize("named", [True, False])
def test_two_filters_are_never_averaged(tmp_path, named):
    strict, loose = ("strict", "loose") if named else (None, None)
    results = {"gsm": {"acc,strict": 0.0, "acc,loose": 1.0}}
    both = rows([0, 0], filter=strict) + rows([1, 1], filter=loose)
    reading = read(two_models(tmp_path, {"gsm": both}, results=results))
    assert len(reading.snapshot.items) == 2
    assert board(reading) == {"a": 0, "b": 0}
    assert reading.choices["filter"].startswith("strict")
    assert reading.counts == {"rows of another filter, left out": 4}
    assert not reading.warnings
    assert board(read(tmp_path, filter="loose")) == {"a": 100, "b": 100}
    assert "'strict', 'loose'" in refusal(tmp_path, filter="other")


def test_swapped_doc_ids_are_joined_on_the_hash(tmp_path):
    lm_eval_run(tmp_path / "a", "a", {"t": [row(n, acc=n / 10) for n in range(6)]})
    docs = [0, 1, 5, 3, 4, 2]
    lm_eval_run(tmp_path / "b", "b", {"t": [row(n, doc=d, acc=d / 10) for n, d in enumerate(docs)]})
    first, second = read(tmp_path).snapshot.scores
    assert len(first) == 6
    assert list(first) == list(second)


def test_a_gzipped_summary_still_names_its_model(tmp_path):
    lm_eval_run(tmp_path / "x", "a", {"t": rows([1, 0])})
    lm_eval_run(tmp_path / "y", "b", {"t": rows([1, 1])})
    for path in list(tmp_path.rglob("*.json*")):
        write(path.with_name(f"{path.name}.gz"), gzip.compress(path.read_bytes()))
        path.unlink()
    assert board(read(tmp_path)) == {"a": 50, "b": 100}


def test_a_changed_document_is_another_item(tmp_path):
    lm_eval_run(tmp_path / "a", "a", {"t": rows([1, 1, 1])})
    lm_eval_run(tmp_path / "b", "b", {"t": [*rows([1, 1]), row(2, doc="new", acc=0)]})
    assert "--missing" in refusal(tmp_path)
    assert board(read(tmp_path, missing="drop-items")) == {"a": 100, "b": 100}


def test_duplicate_documents_count_twice_and_stay_together(tmp_path):
    reading = read(two_models(tmp_path, {"t": [*rows([1, 0]), row(2, doc=0, acc=1)]}))
    first, second, third = reading.snapshot.keys
    assert first == third != second
    assert board(reading)["a"] == pytest.approx(200 / 3)


def test_models_that_share_a_folder_are_told_apart_by_date(tmp_path):
    lm_eval_run(tmp_path, "a", {"my_task": rows([1, 1])})
    lm_eval_run(tmp_path, "b", {"my_task": rows([1, 0])}, date="2025-06-07T08-09-10.111111")
    reading = read(*tmp_path.glob("samples*"))
    assert board(reading) == {"a": 100, "b": 50}
    assert set(reading.snapshot.tasks) == {"my_task"}
    assert len(reading.inputs) == 4


def test_checkpoints_of_one_name_are_different_models_and_secrets_stay_out(tmp_path):
    for step, scores in (("1", [0, 0]), ("2", [1, 0])):
        config = {"model_args": f"pretrained=m,revision=step{step},token=secret{step}"}
        lm_eval_run(tmp_path / step, "m", {"t": rows(scores)}, config=config)
    assert board(read(tmp_path)) == {"m (revision=step1)": 0, "m (revision=step2)": 50}


def test_reruns_are_averaged_aloud_unless_folders_name_the_models(tmp_path):
    for folder, model, scores in (("x", "a", [1, 1]), ("y", "a", [0, 1]), ("z", "b", [0, 0])):
        lm_eval_run(tmp_path / folder / "out", model, {"t": rows(scores)})
    reading = read(tmp_path)
    assert board(reading) == {"a": 75, "b": 0}
    assert warned(reading, "several runs", "'a'")
    assert board(read(tmp_path, models_by_folder=True)) == {"x": 100, "y": 50, "z": 0}


def test_a_summary_that_differs_is_warned_of_with_both_figures(tmp_path):
    summary = {"results": {"t": {"acc,none": 0.528}}, "n-samples": {"t": {"effective": 500}}}
    reading = read(two_models(tmp_path, {"t": rows([0.204, 0])}, **summary))
    assert warned(reading, "'a'", "10.2%", "52.8%", "500 items")


def test_metrics_that_cannot_be_averaged_are_passed_over_or_refused(tmp_path):
    task = [row(n, f1=[1, 0], perplexity=-3.5, inst=[True, False], acc=1) for n in range(2)]
    words = [row(n, word_perplexity=[-9.0, 4]) for n in range(2)]
    reading = read(two_models(tmp_path, {"t": task, "wiki": words}))
    assert reading.choices["metric"].startswith("acc")
    assert warned(reading, "'wiki'", "left out")
    for metric in ("f1", "inst", "perplexity"):
        assert "cannot be averaged" in refusal(tmp_path, metric=metric)


def test_each_task_takes_the_first_listed_metric_that_it_has(tmp_path):
    tasks = {
        "choice": [row(n, acc=0, acc_norm=1) for n in range(2)],
        "free": [row(n, doc=n + 2, exact_match=1) for n in range(2)],
    }
    assert board(read(two_models(tmp_path, tasks)))["a"] == 50
    assert board(read(tmp_path, metric="acc_norm,exact_match"))["a"] == 100
    assert "task 'free' has no metric 'acc_norm'" in refusal(tmp_path, metric="acc_norm")


def test_a_metric_for_which_lower_is_better_needs_the_option(tmp_path):
    two_models(tmp_path, {"t": rows([0.2, 0.4])}, higher_is_better={"t": {"acc": False}})
    assert "--lower-is-better" in refusal(tmp_path)
    assert board(read(tmp_path, lower_is_better=True))["a"] == 70


@pytest.mark.parametrize(("figure", "weighting"), [(0.5, "tasks"), (1 / 3, "items")])
def test_the_weighting_is_the_one_that_gives_the_groups_figure(tmp_path, figure, weighting):
    summary = {
        "results": {"g": {"acc,none": figure}, "s": {"acc,none": 1.0}, "t": {"acc,none": 0.0}},
        "group_subtasks": {"g": ["s", "t"]},
        "n-samples": {"s": {"effective": 2}, "t": {"effective": 4}},
    }
    reading = read(two_models(tmp_path, {"s": rows([1, 1]), "t": rows([0] * 4)}, **summary))
    assert reading.snapshot.rules.weighting == weighting
    assert set(reading.snapshot.categories) == {"g"}
    assert board(reading)["a"] == pytest.approx(100 * figure)


def test_a_cut_off_samples_file_is_named_with_its_line(tmp_path):
    path = two_models(tmp_path, {"t": rows([1, 0, 1])}) / "b" / f"samples_t_{DATE}.jsonl"
    write(path, path.read_bytes()[:-30])
    assert f"{path}, line 3: the JSON is cut off" in refusal(tmp_path)


def test_summaries_alone_ask_for_log_samples(tmp_path):
    assert "--log_samples" in refusal(two_models(tmp_path, {}))


def test_one_prompt_for_all_documents_does_not_make_them_one_item(tmp_path):
    same = [each | {"arguments": [["Describe it.", ""]]} for each in rows([1, 0, 1])]
    reading = read(two_models(tmp_path, {"t": same}))
    assert len(set(reading.snapshot.keys)) == 3
    assert warned(reading, "same prompt")


def test_a_sample_finds_the_metrics_of_every_task_in_large_logs(tmp_path):
    for model, step in (("a", 3), ("b", 5)):
        own = [row(n, **{f"m{n % 4}": n % step == 0}) | {"pad": "x" * 25_000} for n in range(240)]
        lm_eval_run(tmp_path / model, model, {f"t{task}": own[task::4] for task in range(4)})
    assert offers(refusal(tmp_path, metric="m0")) == [{"metric": "m0,m1,m2,m3"}]
