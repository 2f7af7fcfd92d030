"""What a report tests, how sure its verdict is, and how it fails."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, stress_test
from false_progress.cli import main
from false_progress.report.findings import TRIALS_TO_HOLD
from false_progress.report.verdict import figures, judge, unseen_harm_pp
from false_progress.studies.intervals import bootstrap
from false_progress.studies.lifespan import Tolerances
from support.generated import random_scores

SCORES = random_scores(models=12, sizes=(40,) * 8)


def judged(summary, trials=250):
    rows = figures(summary.reset_index(drop=True), "task", Tolerances())
    return judge(rows, prompts=100, trials=trials, in_doubt=False)


@pytest.mark.parametrize(
    ("policy", "published"),
    [
        ("task", "task"),
        ("noise:1:aggregate", "aggregate"),
        ("ladder:1", "none"),
        ("stair:1", "none"),
        ("guarded:1:50", "task"),
    ],
)
def test_history_defaults_to_what_the_policy_releases(policy, published):
    assert (
        stress_test(SCORES, policy=policy, budget=1, trials=1, quick=True).to_dict()["published"]
        == published
    )


@pytest.mark.parametrize(
    ("options", "items"), [({}, 320), ({"size": 1000}, 1000), ({"heldout_share": 0.75}, 80)]
)
def test_the_board_has_its_own_size_unless_told_otherwise(options, items):
    assert (
        stress_test(SCORES, budget=1, trials=1, quick=True, **options).to_dict()["coverage"][
            "reused_items"
        ]
        == items
    )


def test_a_rule_that_is_seldom_eligible_can_still_raise_a_doubt():
    labels = {"policy": "task", "attack": "task_linear", "submissions": 4}
    rows = [
        {**labels, "metric": metric, "mean": mean, "low": mean, "high": mean, "trials": trials}
        for metric in ("selection_loss_pp", "inflation_pp")
        for mean, trials in ((0.0, 20), (3.0, 16))
    ]
    verdict = judged(pd.DataFrame(rows), 100)
    assert verdict.status == "undecided"


def rows(*intervals, trials=250):
    labels = {"policy": "task", "attack": "a", "metric": "selection_loss_pp", "trials": trials}
    return pd.DataFrame(
        {**labels, "submissions": 2**power, "mean": (low + high) / 2, "low": low, "high": high}
        for power, (low, high) in enumerate(intervals)
    )


@pytest.mark.parametrize(
    ("intervals", "status", "breach"),
    [
        ([(1.1, 2), (3, 4)], "exceeded", 1),
        ([(0.9, 2), (3, 4)], "exceeded", 2),
        ([(0.9, 2)], "undecided", None),
        ([(0, 1)], "held", None),
    ],
)
def test_a_board_is_called_broken_only_where_an_interval_lies_wholly_beyond(
    intervals, status, breach
):
    verdict = judged(rows(*intervals))
    assert (verdict.status, verdict.breach and verdict.breach.submissions) == (status, breach)


def test_a_rule_that_seldom_finds_a_pair_does_not_speak_for_the_board():
    both = pd.concat([rows((0, 0)), rows((3, 4), trials=30)])
    assert judged(both).status == "held"


def test_few_trials_cannot_show_that_a_board_held():
    assert judged(rows((0, 0), trials=40), 40).status == "undecided"


@pytest.mark.parametrize(("harm_pp", "most_often"), [(5, 0.05), (10, 0.07), (20, 0.125)])
def test_how_often_a_board_at_its_limit_is_said_to_hold(harm_pp, most_often):
    """A rare harm whose mean is just beyond the tolerance of 1 pp. The manual quotes these."""

    def rate(trials, allowance):
        samples = harm_pp * (np.random.default_rng(0).random((4000, trials)) < 1.001 / harm_pp)
        return np.mean(bootstrap(samples.astype(float), 0)["high"] + allowance <= 1)

    assert rate(20, 0) > 0.06
    assert rate(20, unseen_harm_pp(20)) == rate(99, unseen_harm_pp(99)) == 0
    assert rate(250, 0) < 0.06
    assert rate(TRIALS_TO_HOLD, 0) < most_often


def test_distinct_prompts_are_what_counts_as_data():
    scores = SCORES.assign(prompt=[f"prompt {n % 10}" for n in range(320)])
    report = stress_test(scores, budget=1, trials=20, quick=True, max_loss=90, max_inflation=90)
    assert report.verdict == "Too little data for a verdict."


def test_a_doubt_about_the_reading_comes_first_and_fails_the_check(tmp_path, capsys):
    alike = SCORES.assign(**SCORES.iloc[:, 3:] * 0)
    alike.to_csv(path := tmp_path / "scores.csv", index=False)
    with pytest.warns(UserWarning, match="same"):
        report = stress_test(path, budget=1, trials=100, quick=True)
    assert report.verdict.startswith("The scores may have been misread")
    options = ["--quick", "--budget", "1", "--trials", "100", "--jobs", "1", "--check"]
    assert main(["report", str(path), *options, "--output", str(tmp_path / "out")]) == 1
    assert "Only one attack was run" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("scores", "options", "keyword"),
    [
        (SCORES.assign(**SCORES.iloc[:, 3:] * 100), {}, "score_range="),
        (SCORES.assign(model0=[np.nan, *[1] * 319]), {}, 'missing="zero"'),
        (SCORES, {"size": 9, "heldout_share": 0.5}, "heldout_share="),
    ],
)
def test_errors_raised_in_python_name_keywords(scores, options, keyword):
    with pytest.raises(InputError) as caught:
        stress_test(scores, **options)
    assert keyword in str(caught.value)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize(
    "command", [["report"], ["site"], ["reproduce", "--benchmark", "terminal_science"]]
)
def test_an_unwritable_output_is_refused_before_the_work(command, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main([*command, "--output", str(tmp_path / "file" / "new" / "out")]) == 2
    assert re.fullmatch(r"Error: Cannot write .*\n", capsys.readouterr().err)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.slow
def test_a_crash_of_the_chart_renderer_loses_only_the_charts(tmp_path):
    resource = pytest.importorskip("resource")
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "false_progress",
            "report",
            "--quick",
            "--budget",
            "2",
            "--output",
            tmp_path,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "ulimit -v" in run.stderr
    assert "This chart is given as a table" in (tmp_path / "report.html").read_text("utf-8")
    assert json.loads((tmp_path / "report.json").read_bytes())["summary"]
