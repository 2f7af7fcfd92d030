"""Small inputs with invented values, each of a kind that invites a wrong guess."""

import re
import shlex
from pathlib import Path

import pytest

from false_progress.cli import main
from support.harness_logs import board, read, refusal, warned

FIXTURES = Path(__file__).parent / "fixtures"
USUAL = {"alder": 75, "birch": 37.5}
GROVE = {"grove/alder": 75, "grove/birch": 37.5}
BIRDS = {"heron": 75, "wren": 37.5}
SIZES = {"large model": 79.17, "small model": 45.83}


def case(name):
    (path,) = (FIXTURES / name).glob("in*")
    return path


@pytest.mark.parametrize(
    ("name", "scores", "items"),
    [
        ("helm-main-metric", {"x/strong": 75, "x/weak": 18.33}, 12),
        ("lm-eval-weighting-from-first-run", {"birch": 58.33, "alder": 50, "cedar": 41.67}, 8),
        ("lm-eval-0.4.0-file-names", GROVE, 8),
        ("inspect-headline", {"m/b": 75, "m/a": 25}, 4),
        ("inspect-invalidated", {"m/a": 100, "m/b": 75}, 4),
        ("inspect-chunked", {"m/a": 100, "m/b": 75}, 4),
        ("inspect-max-without-reductions", {"alder": 75, "birch": 25}, 4),
        ("inspect-nan-as-text", {"alder": 75, "birch": 25}, 4),
        ("inspect-summary-in-percent", USUAL, 8),
        ("harbor-reward-valid", {"ag__m1": 100, "ag__m2": 66.67}, 3),
        ("swebench-run-id", {"gpt-4.1": 75, "other": 50, "gpt-4": 25}, 4),
        ("lighteval-details", GROVE, 8),
        ("evalscope-reviews", USUAL, 8),
        ("bfcl-failures-only", USUAL, 8),
        ("evalplus-results", USUAL, 8),
        ("promptfoo-output", USUAL, 8),
        ("terminal-bench-1", USUAL, 4),
        ("success-flag-beats-nested-score", USUAL, 8),
        ("json-key-ignored-for-prompt", USUAL, 8),
        ("json-id-to-bool", USUAL, 8),
        ("irt-successes-and-trials", USUAL, 8),
        ("two-columns-a-model", {"gpt": 50, "claude": 50}, 4),
        ("item-named-sum", {"a": 50, "b": 50}, 4),
        ("merged-cells", {"a": 75, "b": 25}, 4),
        ("two-row-header", SIZES, 6),
        ("no-break-space", SIZES, 6),
        ("pivot-margins", SIZES, 6),
        ("lighteval-ids-restart", GROVE, 8),
        ("promptfoo-repeats", USUAL, 4),
        ("placeholder-prompt", BIRDS, 8),
        ("settings-file-beside-results", BIRDS, 8),
        ("model-split-over-named-files", BIRDS, 8),
        ("parallel-arrays", BIRDS, 8),
        ("headings-merged-downwards", BIRDS, 8),
        ("bfcl-failures-numbered-from-one", BIRDS, 8),
    ],
)
def test_it_reads_rightly_with_no_option(name, scores, items):
    reading = read(case(name))
    assert board(reading) == pytest.approx(scores, abs=0.005)
    assert len(reading.snapshot.items) == items
    assert not reading.doubts
    assert all("left out" in warning.lower() for warning in reading.warnings)


def test_each_run_is_compared_with_its_groups_figure():
    choices = read(case("lm-eval-weighting-from-first-run")).choices
    assert "9 of its 9" in choices["harness's summary"]


def test_the_groups_of_a_headline_are_tasks():
    reading = read(case("inspect-grouped-metric"))
    assert board(reading) == pytest.approx({"alder": 250 / 3, "birch": 50})
    assert "2 tasks" in reading.describe()
    assert warned(reading, "Too small to split", "in trials")


def test_a_true_false_column_among_numbers_is_left_out_aloud():
    reading = read(case("flag-column-as-model"))
    assert reading.snapshot.models == ("m0", "m1")
    assert warned(reading, "'verified'", "left out")
    assert len(read(case("flag-column-as-model"), models="m0,m1,verified").snapshot.models) == 3


def test_models_that_are_all_alike_are_in_doubt():
    assert "looks broken" in read(case("all-zero")).doubts[0]


def test_two_spellings_are_one_model_in_livebench():
    reading = read(case("livebench-case"))
    assert board(reading) == {"model-a": 100, "b": 50, "c": 0}
    assert warned(reading, "'Model-A', 'model-a'")


def test_invalid_rewards_are_gaps_whose_treatment_is_said():
    reading = read(case("harbor-reward-valid"))
    assert reading.counts["rewards that Harbor marks as not valid"] == 3
    assert "dropped" in reading.choices["missing scores"]


# For each case that gives advice, the scores and the number of items that each offer leads to.
ADVICE = {
    "alpacaeval-annotations": [([75, 56.25], 8)],
    "answer-and-prediction-only": [([75, 37.5], 8)],
    "error-as-score": [([100, 0], 2), ([100, 0], 2)],
    "inspect-scorer-names-differ": [([75, 37.5], 8)],
    "json-records-beside-other-lists": [([75, 37.5], 8)],
    "lm-eval-unscored-rows-warning": [([83.33, 33.33], 6), ([75, 25], 8)],
    "one-model-name-several-builds": [([75, 37.5], 8)],
    "one-score-just-below-zero": [([75, 37.5], 8)],
    "prediction-and-label": [([100, 33.33], 3)],
    "run-id-taken-for-item": [([75, 37.5], 4)],
    "unusual-id-heading": [([92.5, 35], 2), ([65, 7.5], 2)],
}


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.iterdir() if path.is_dir()))
def test_every_piece_of_advice_leads_to_the_right_figures(name, capsys):
    main(["read", str(case(name))])
    advice = capsys.readouterr().err
    commands = re.findall(r"^  false-progress (.*)\n.*\n +([\d.]+)", advice, re.M)
    untried = re.sub(r"^  false-progress .*|`promptfoo .*`", "", advice, flags=re.M)
    assert " --" not in untried
    for (command, first), (scores, items) in zip(commands, ADVICE.get(name, []), strict=True):
        assert main(shlex.split(command)) == 0
        shown, remarks = capsys.readouterr()
        assert list(map(float, re.findall(r"^ +\d +([\d.]+)  ", shown, re.M))) == scores
        assert (float(first), remarks) == (scores[0], "")
        assert f" {items} items" in shown


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("promptfoo-every-call-failed", "every call ended in an error, such as 'quota used up'"),
        ("promptfoo-csv", "Export JSON"),
        ("bfcl-first-file-names", "too old"),
    ],
)
def test_what_cannot_be_read_is_named(name, cause):
    assert cause in refusal(case(name))


def test_task_averages_get_no_verdict(tmp_path, capsys):
    arguments = ["--quick", "--check", "--trials", "20", "--budget", "1", "--jobs", "1"]
    path = str(case("task-means-only"))
    assert main(["report", path, *arguments, "--output", str(tmp_path / "report")]) == 1
    assert "item scores are needed" in "".join(capsys.readouterr())


def test_a_placeholder_is_no_prompt():
    snapshot = read(case("placeholder-prompt")).snapshot
    assert (len(snapshot.layout.tasks), len(set(snapshot.keys))) == (2, 8)


def test_names_that_end_like_measures_are_models_unless_a_metric_is_named():
    reading = read(case("model-names-end-like-metrics"))
    assert (len(reading.snapshot.models), reading.counts, reading.doubts) == (6, {}, ())
    chosen = read(case("model-names-end-like-metrics"), metric="reward")
    assert sorted(chosen.counts.values()) == [2, 3]  # Renamed, and left out.
    assert warned(chosen, "'cedar'")


def test_every_model_of_rewardbench_is_read(shared):
    reading = read(shared / "audit" / "rewardbench.parquet")
    assert (len(reading.snapshot.models), reading.doubts) == (133, ())


@pytest.mark.parametrize(
    ("name", "cause", "options", "scores"),
    [
        ("error-as-score", "--lower-is-better", {"lower_is_better": True}, {"a": 100, "b": 0}),
        ("error-as-score", "--higher-is-better", {"higher_is_better": True}, {"a": 0, "b": 100}),
        ("unusual-id-heading", "'wer'", {"lower_is_better": True}, {"good": 92.5, "bad": 35}),
        ("json-records-beside-other-lists", "'pass@1'", {"score_range": (0, 100)}, USUAL),
    ],
)
def test_a_refusal_names_the_real_cause(name, cause, options, scores):
    assert cause in refusal(case(name))
    assert board(read(case(name), **options)) == scores


def test_free_text_is_not_blamed_for_a_score_that_is_out_of_range():
    assert "column 'preference'" in refusal(case("alpacaeval-annotations"))
    assert len(read(case("alpacaeval-annotations"), score_range=(0, 2)).snapshot.items) == 8


def test_evalplus_has_its_base_tests_too():
    assert board(read(case("evalplus-results"), metric="base")) == {"alder": 100, "birch": 100}
