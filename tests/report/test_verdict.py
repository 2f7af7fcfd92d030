"""What a report tests, how sure its verdict is, and how it fails."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from false_progress import stress_test
from support.commands import refusal, run
from support.generated import random_scores

SCORES = random_scores(models=12, sizes=(40,) * 8)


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


def verdict(scores=SCORES, *, trials=100, max_inflation):
    options = {"budget": 8, "quick": True, "max_loss": 90}
    return stress_test(scores, trials=trials, max_inflation=max_inflation, **options).to_dict()[
        "verdict"
    ]


def inflation(scores=SCORES, *, trials=100):
    summary = stress_test(scores, budget=8, trials=trials, quick=True).summary
    return summary.query("metric == 'inflation_pp'").set_index(["submissions", "endpoints"])


@pytest.mark.slow
def test_a_board_is_called_broken_only_where_an_interval_lies_wholly_beyond():
    rows = inflation()
    at_4, at_8 = rows.loc[4], rows.loc[8]
    for limit, status, breach in [
        (at_4["low"].min() - 0.01, "exceeded", 4),
        (at_4["low"].max() + 0.01, "exceeded", 8),
        (at_8["high"].max() - 0.01, "undecided", None),
        (at_8["high"].max(), "held", None),
    ]:
        found = verdict(max_inflation=limit)
        assert found["status"] == status
        assert (found["breach"] and found["breach"]["submissions"]) == breach


def test_few_trials_cannot_show_that_a_board_held():
    limit = inflation(trials=40)["high"].max() + 1
    assert verdict(trials=40, max_inflation=limit)["status"] == "undecided"


@pytest.mark.parametrize(("seed", "eligible", "lasts"), [(0, 14, True), (2, 15, False)])
def test_a_rule_that_finds_a_pair_in_half_the_trials_can_raise_a_doubt(seed, eligible, lasts):
    """With so few it cannot settle the doubt, and with fewer it does not speak for the board."""
    scores = random_scores(seed, models=8, sizes=(40,) * 3)
    scores.loc[np.random.default_rng(99).random(120) < 0.4, "model0"] = 1  # It often dominates.
    rows = inflation(scores, trials=30).loc[8]
    assert rows["trials"]["top5"] == eligible
    assert rows["high"]["ranked5"] < 7 < rows["low"]["top5"]
    found = verdict(scores, trials=30, max_inflation=7)
    assert (found["at_least"], found["status"]) == (lasts, "undecided")


def test_distinct_prompts_are_what_counts_as_data():
    scores = SCORES.assign(prompt=[f"prompt {n % 10}" for n in range(320)])
    report = stress_test(scores, budget=1, trials=20, quick=True, max_loss=90, max_inflation=90)
    assert report.verdict == "Too little data for a verdict."


def test_a_doubt_about_the_reading_comes_first_and_fails_the_check(tmp_path):
    alike = SCORES.assign(**SCORES.iloc[:, 3:] * 0)
    alike.to_csv(path := tmp_path / "scores.csv", index=False)
    with pytest.warns(UserWarning, match="same"):
        report = stress_test(path, budget=1, trials=100, quick=True)
    assert report.verdict.startswith("The scores may have been misread")
    options = ["--quick", "--budget", "1", "--trials", "100", "--jobs", "1", "--check"]
    code, out, _ = run("report", path, *options, "--output", tmp_path / "out")
    assert (code, "Only one attack was run" in out) == (1, True)


@pytest.mark.parametrize(
    "command", [["report"], ["site"], ["reproduce", "--benchmark", "terminal_science"]]
)
def test_an_unwritable_output_is_refused_before_the_work(command, tmp_path):
    (tmp_path / "file").touch()
    message = refusal(*command, "--output", tmp_path / "file" / "new" / "out")
    assert re.fullmatch(r"Error: Cannot write .*\n", message)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.slow
def test_a_crash_of_the_chart_renderer_loses_only_the_charts(tmp_path):
    resource = pytest.importorskip("resource")
    words = ["report", "--quick", "--budget", "2", "--output", tmp_path]
    limited = subprocess.run(
        [sys.executable, "-m", "false_progress", *words],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2),
        capture_output=True,
        text=True,
    )
    assert limited.returncode == 0, limited.stderr
    assert "ulimit -v" in limited.stderr
    assert "This chart is given as a table" in (tmp_path / "report.html").read_text("utf-8")
    assert json.loads((tmp_path / "report.json").read_bytes())["summary"]
