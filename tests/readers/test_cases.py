"""Small inputs with invented values, each of a kind that invites a wrong guess."""

from pathlib import Path

import pytest

from support.harness_logs import advised, board, read, refusal, warned

USUAL = {"alder": 75, "birch": 37.5}
GROVE = {"grove/alder": 75, "grove/birch": 37.5}
SIZES = {"large model": 79.17, "small model": 45.83}


def case(name):
    (path,) = (Path(__file__).parent / "fixtures" / name).glob("in*")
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
    ],
)
def test_it_reads_rightly_with_no_option(name, scores, items):
    reading = read(case(name))
    assert board(reading) == pytest.approx(scores, abs=0.005)
    assert len(reading.snapshot.items) == items
    assert not reading.doubts
    assert not reading.warnings or name == "pivot-margins"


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


@pytest.mark.parametrize(
    ("name", "flags", "scores"),
    [
        ("prediction-and-label", "--prediction-column --answer-column", {"a": 100, "b": 33.33}),
        ("answer-and-prediction-only", "--prediction-column --answer-column", USUAL),
        ("inspect-scorer-names-differ", "--metric", USUAL),
    ],
)
def test_the_advice_of_a_refusal_works_as_it_is_written(name, flags, scores):
    options = advised(refusal(case(name)), *flags.split())
    assert board(read(case(name), **options)) == pytest.approx(scores, abs=0.005)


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
