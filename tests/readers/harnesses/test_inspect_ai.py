import math

import pytest

from false_progress.core.snapshot import prompt_key
from support.harness_logs import board, inspect_log, read, refusal, warned, write, write_json
from support.harness_logs import inspect_sample as sample


def samples(values):
    return [sample(name, value) for name, value in enumerate(values, 1)]


def two_models(root, records, suffix=".eval", **fields):
    for model in "ab":
        inspect_log(root / f"{model}{suffix}", model, records, **fields)
    return root


@pytest.mark.parametrize(("suffix", "zstd"), [(".eval", True), (".eval", False), (".json", False)])
def test_every_container_opens(tmp_path, suffix, zstd):
    records = samples(["C", "I", "yes", False, "0.5"])
    reading = read(two_models(tmp_path, records, suffix, zstd=zstd, accuracy=0.5))
    assert reading.format == "inspect"
    assert list(reading.snapshot.scores[0]) == [1, 0, 1, 0, 0.5]
    assert reading.snapshot.keys[0] == prompt_key("Question 1?")
    assert not reading.warnings


@pytest.mark.parametrize(("missing", "score"), [(None, 50), ("drop-items", 50), ("zero", 30)])
def test_unscored_and_errored_samples_are_counted_aloud(tmp_path, missing, score):
    two_models(tmp_path, samples(["C", "I", "P", math.nan, None]), accuracy=0.5)
    reading = read(tmp_path, missing=missing)
    assert board(reading) == {"a": score, "b": score}
    assert reading.counts["unscored samples"] == 2
    assert reading.counts["samples that ended in an error"] == 2
    assert "missing scores" in reading.choices
    assert ("may move others' figures" in reading.describe()) == (missing is None)


@pytest.mark.parametrize("value", [7, "excellent", [1, 0]])
def test_a_bad_score_is_refused_naming_the_file_and_the_sample(tmp_path, value):
    message = refusal(two_models(tmp_path, [sample("one", "C"), sample("two", value)]))
    assert message.startswith(f"{tmp_path / 'a.eval'}, sample 'two'")
    assert ("outside the range" if value == 7 else "is no number") in message


def test_epochs_become_one_item(tmp_path):
    records = [sample(n, "CI"[epoch > 2], epoch=epoch) for n in range(10) for epoch in range(1, 6)]
    reading = read(two_models(tmp_path, records))
    assert reading.snapshot.scores.tolist() == [[0.4] * 10] * 2
    assert reading.counts == {"repeats averaged into their item": 80}


def test_another_reducer_is_taken_from_the_log(tmp_path):
    records = [sample(n, "CI"[epoch - 1], epoch=epoch) for n in (1, 2) for epoch in (1, 2)]
    reduced = [{"sample_id": n, "value": 1} for n in (1, 2)]
    reductions = [{"scorer": "match", "reducer": "max", "samples": reduced}]
    two_models(tmp_path, records, reductions=reductions, config={"epochs_reducer": ["max"]})
    reading = read(tmp_path)
    assert board(reading)["a"] == 100
    assert "max" in reading.choices["epochs"]


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_the_last_of_two_samples_with_one_name_counts(tmp_path, suffix):
    reading = read(two_models(tmp_path, [*samples("II"), sample(1, "C")], suffix))
    assert list(reading.snapshot.scores[0]) == [1, 0]
    assert reading.counts == {"superseded samples left out": 2}


def test_a_retry_replaces_the_failed_log(tmp_path):
    two_models(tmp_path, samples("CC"), task_id="x")
    inspect_log(tmp_path / "failed.eval", "a", samples("I"), status="error", task_id="x")
    reading = read(tmp_path)
    assert board(reading) == {"a": 100, "b": 100}
    assert reading.counts == {"logs replaced by a retry, left out": 1}


def test_an_unfinished_log_does_not_silently_shrink_the_benchmark(tmp_path):
    two_models(tmp_path, samples("CCI"))
    inspect_log(tmp_path / "c.eval", "c", samples("CC"), status="cancelled")
    assert "--missing" in refusal(tmp_path)
    assert warned(read(tmp_path, missing="zero"), "c.eval did not finish")


def test_shuffled_samples_are_joined_on_their_input(tmp_path):
    for model, order in (("a", [0, 1, 2]), ("b", [2, 0, 1])):
        records = [
            sample(name, n / 2, input=[{"id": model, "role": "user", "content": f"Q{n}"}])
            for name, n in enumerate(order)
        ]
        inspect_log(tmp_path / f"{model}.eval", model, records)
    first, second = read(tmp_path).snapshot.scores
    assert list(first) == list(second)


def test_one_task_under_other_arguments_is_another_task(tmp_path):
    for subject, values in (("law", "CC"), ("art", "II")):
        two_models(tmp_path / subject, samples(values), task_args={"subject": subject, "n": 5})
    assert read(tmp_path).snapshot.layout.tasks == ("quiz (subject=art)", "quiz (subject=law)")


def test_a_part_of_a_score_with_several_values_can_be_chosen(tmp_path):
    two_models(tmp_path, samples([{"safe": 1, "right": 0}] * 2))
    assert board(read(tmp_path, metric="match.right"))["a"] == 0
    assert "'match.safe', 'match.right'" in refusal(tmp_path, metric="match")


def test_a_cut_off_log_is_named(tmp_path):
    path = two_models(tmp_path, samples("CI")) / "b.eval"
    write(path, path.read_bytes()[:-40])
    assert f"{path}: the Inspect log is cut off" in refusal(tmp_path)


def test_a_changed_byte_in_a_zstd_member_is_noticed(tmp_path):
    path = two_models(tmp_path, samples("CI"), zstd=True) / "b.eval"
    write(path, path.read_bytes().replace(b'{"id": 1,', b'{"id": 3,'))
    assert "wrong checksum" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("reducer", "scores"),
    [
        ("max", [1, 1]),
        ("min", [0, 0]),
        ("median", [1, 0]),
        ("mode", [1, 0]),
        ("majority", [1, 0]),
        ("at_least_2", [1, 0]),
        ("pass_at_2", [1, 2 / 3]),
        ("pass_k_2", [1 / 3, 0]),
    ],
)
def test_inspects_reducers_are_computed_where_the_log_lacks_them(tmp_path, reducer, scores):
    grades = {1: "CCI", 2: "IIC"}
    records = [sample(n, grades[n][epoch - 1], epoch=epoch) for n in grades for epoch in (1, 2, 3)]
    reading = read(two_models(tmp_path, records, config={"epochs_reducer": [reducer]}))
    assert reading.snapshot.scores[0] == pytest.approx(scores)


def with_results(root, values, metrics, **fields):
    """Two logs whose samples are in the groups x, x, y, y, y and y."""
    for model, grades in values.items():
        records = [
            sample(n, grade, metadata={"kind": "xy"[n > 1], "n": n})
            for n, grade in enumerate(grades)
        ]
        figures = {name: {"value": value} for name, value in metrics[model].items()}
        results = {"scores": [{"name": "match", "scorer": "match", "metrics": figures}]}
        log = {"status": "success", "eval": {"task": "t", "model": model}, "results": results}
        write_json(root / f"{model}.json", log | {"samples": records} | fields)
    return root


@pytest.mark.parametrize(("overall", "tasks"), [(0.5, ("x", "y")), (1 / 3, ("t",))])
def test_groups_are_tasks_if_any_log_shows_that_they_count_equally(tmp_path, overall, tasks):
    metrics = {
        "a": {"all": 0.5, "x_accuracy": 0.5, "y_accuracy": 0.5},
        "b": {"all": overall, "x_accuracy": 1, "y_accuracy": 0},
    }
    reading = read(with_results(tmp_path, {"a": "CICICI", "b": "CCIIII"}, metrics))
    assert board(reading) == pytest.approx({"a": 50, "b": 100 * overall})
    assert (reading.snapshot.layout.tasks, reading.warnings) == (tasks, ())


def test_a_wrong_summary_in_percent_is_shown_in_percent(tmp_path):
    metrics = {"a": {"accuracy": 33.3}, "b": {"accuracy": 52.8}}
    (warning,) = read(with_results(tmp_path, {"a": "CII", "b": "CCC"}, metrics)).warnings
    assert "the items give 100%, but the harness's summary says 52.8%" in warning


def test_invalidated_samples_without_a_retry_are_unscored(tmp_path):
    records = [*samples("CC"), sample(3, "I", invalidation={"author": "x"})]
    assert board(read(two_models(tmp_path, records)))["a"] == 100


def test_values_of_one_scorer_are_asked_about(tmp_path):
    two_models(tmp_path, samples([{"safe": 1, "right": 0}] * 2))
    assert "has 'match.safe', 'match.right'" in refusal(tmp_path)


def test_a_fault_of_many_logs_is_one_warning(tmp_path):
    for model in "abcde":
        inspect_log(tmp_path / f"{model}.eval", model, samples("CI"), status="cancelled")
    assert len(read(tmp_path).warnings) == 1
