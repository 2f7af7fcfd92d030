"""What a report tells a maintainer to do, and how sure its verdict is."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, stress_test
from false_progress.cli import main
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.policies import KINDS
from false_progress.readers.export import as_frame
from false_progress.report import recommendation
from false_progress.report.findings import TRIALS_TO_HOLD
from false_progress.report.verdict import judge, unseen_harm_pp
from false_progress.studies.intervals import bootstrap
from false_progress.studies.lifespan import Tolerances
from support.generated import random_snapshot, rebuilt

SNAPSHOT = random_snapshot(models=12, sizes=(40,) * 8)
SCORES = as_frame(SNAPSHOT)
LOOSE = {"max_loss": 2, "max_inflation": 3, "max_honest_cost": 1}


@pytest.fixture(scope="module")
def report():
    options = {"teams": 4, "submissions_per_month": 5, "published": "aggregate"}
    return stress_test(
        SCORES, policies=["stair:0.5", "guarded"], budget=32, trials=24, **options, **LOOSE
    )


@pytest.fixture(scope="module")
def text(report, tmp_path_factory):
    return report.save(tmp_path_factory.mktemp("advice")).with_suffix(".md").read_text("utf-8")


def test_the_advice_keeps_every_entrants_place_and_agrees_with_the_tables(report):
    advice = report.to_dict()["recommendation"]
    assert advice["meets"]
    assert advice["guarded_items"]
    for table in (report.lifespan, report.designs):
        row = table.set_index("policy").loc[report.recommended_policy]
        assert (row["lifespan"], row["honest_cost_high"] <= 1) == (32, True)
    lasting = report.designs.query("lifespan == 32 and honest_cost_high <= 1")
    assert lasting["guarded_items"].min() == advice["guarded_items"]
    assert list(report.lifespan.columns[-3:]) == ["reused_items", "published", "pairs_ordered"]
    assert set(report.lifespan["reused_items"]) == {320}


def test_the_first_screen_answers_five_questions_with_no_code_name(report, text):
    screen = text[: text.index("## ")]
    for answer in (
        "This leaderboard",
        "What to do",
        "Entrants keep",
        "Entrants lose",
        "Cap",
        "Fresh items",
    ):
        assert answer in screen
    assert not re.search(
        "|".join([*ATTACKS, *(f"{kind}:" for kind in KINDS), r"\bpp\b", "held-out"]), screen
    )
    assert "which is 8 for each of 4 teams; at your rate that lasts 6.4 months" in screen
    assert "can still be inflated by" in screen
    assert "320 items, against an attacker who knows the rules and the overall scores" in screen
    assert "cannot show whether an entry is already fitted" in screen


def test_a_leader_only_policy_is_an_alternative_with_its_price(report, text):
    alternatives = report.to_dict()["recommendation"]["alternatives"]
    assert 0 < len(alternatives) <= 2
    assert alternatives[0]["policy"] == "stair:0.5"
    assert re.search(r"each of your 12 models had been better than the last, only about \d ", text)


def test_platform_caps_are_by_team(report):
    advice = report.to_dict()["recommendation"]
    assert "max_submissions: 8 " in advice["settings"]["EvalAI"]
    assert advice["init_command"].endswith(
        "--guarded fresh-scores.csv --max-submissions 32 --max-per-team 8"
    )


def test_check_guards_a_board_that_followed_the_advice(report, tmp_path):
    SCORES.to_csv(path := tmp_path / "scores.csv", index=False)
    options = [
        "--budget",
        "8",
        "--trials",
        "100",
        "--jobs",
        "1",
        "--max-loss",
        "2",
        "--max-inflation",
        "3",
    ]
    for number, (policy, code) in enumerate(
        [(report.recommended_policy, 0), ("guarded:0.5:16", 1)]
    ):
        only = ["--policy", policy, "--candidate", policy, "--output", str(tmp_path / str(number))]
        assert main(["report", str(path), *options, *only, "--check"]) == code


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


def test_public_item_results_leave_only_fresh_items():
    report = stress_test(
        SCORES, published="items", policies=["ladder:3", "guarded"], budget=2, trials=20, **LOOSE
    )
    content = report.to_dict()
    assert content["verdict"]["limited_by"] == "best_per_item"
    assert "only fresh items help" in content["verdict"]["details"][0]
    assert (report.recommended_policy.split(":")[0], content["recommendation"]["alternatives"]) == (
        "guarded",
        [],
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


def test_the_items_needed_are_enough_and_a_quarter_of_them_are_not():
    options = {"policy": "aggregate", "policies": [], "budget": 8, "trials": 100}
    (needed,) = stress_test(SCORES, **options).to_dict()["items_needed"]
    assert not needed["beyond_forecast"]
    held = [stress_test(SCORES, size=needed["reused_items"] // n, **options).held for n in (1, 4)]
    assert held == [True, False]


@pytest.fixture
def scripted(monkeypatch):
    """Advice where each policy's lifespan and cost, on all trials and on each half, are given."""

    def advise(records):
        tables = iter(range(3))

        def options(advisor, summary):
            look = next(tables)  # The first half, the second, and all trials.
            return {
                name: replace(
                    one, lifespan=lasts[look], at_least=lasts[look] == 4, honest_cost_high=cost
                )
                for name, one in real(advisor, summary).items()
                for lasts, cost in [records.get(name, ((0, 0, 0), 0))]
            }

        monkeypatch.setattr(recommendation.Advisor, "_options", options)
        return stress_test(
            SCORES, policies=list(records), attacks=["downgrade"], budget=4, trials=4
        ).to_dict()["recommendation"]

    real = recommendation.Advisor._options
    return advise


LASTS = (4, 4, 4)


@pytest.mark.parametrize(
    ("records", "policy", "lifespan", "unconfirmed"),
    [
        ({"aggregate": (LASTS, 0), "category": (LASTS, 0)}, "category", 4, []),
        ({"aggregate": (LASTS, 0), "category": ((4, 2, 4), 0)}, "aggregate", 4, ["category"]),
        ({"aggregate": (LASTS, 0), "category": ((4, 4, 2), 0)}, "aggregate", 4, ["category"]),
        ({"aggregate": (LASTS, 0), "category": ((2, 4, 4), 0)}, "aggregate", 4, []),
        ({"aggregate": ((2, 2, 2), 0), "noise:1": (LASTS, 3)}, "aggregate", 2, []),
        ({"aggregate": ((2, 2, 2), 0), "ladder:3": (LASTS, 0)}, "aggregate", 2, []),
        ({"ladder:3": (LASTS, 3)}, "task", 0, []),
    ],
    ids=[
        "the richer",
        "second half",
        "all trials",
        "first half",
        "too costly",
        "leader-only",
        "nothing",
    ],
)
def test_the_choice(scripted, records, policy, lifespan, unconfirmed):
    advice = scripted(records)
    assert (advice["policy"], advice["lifespan"], advice["unconfirmed"]) == (
        policy,
        lifespan,
        unconfirmed,
    )
    assert advice["meets"] == (lifespan == 4) != ("Nothing that gives" in advice["headline"])
    assert all(one["honest_cost_high"] <= 0.5 for one in advice["alternatives"])


def test_a_present_policy_that_held_is_kept():
    report = stress_test(SCORES, budget=1, trials=20, max_loss=90, max_inflation=90)
    assert (report.held, report.recommended_policy, report.designs) == (True, "task", None)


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
    verdict = judge(rows(*intervals), Tolerances(), prompts=100, trials=250)
    assert (verdict.status, verdict.breach and verdict.breach.submissions) == (status, breach)


def test_a_rule_that_seldom_finds_a_pair_does_not_speak_for_the_board():
    both = pd.concat([rows((0, 0)), rows((3, 4), trials=30)])
    assert judge(both, Tolerances(), prompts=100, trials=250).status == "held"


def test_few_trials_cannot_show_that_a_board_held():
    assert (
        judge(rows((0, 0), trials=40), Tolerances(), prompts=100, trials=40).status == "undecided"
    )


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
    alike = as_frame(rebuilt(SNAPSHOT, scores=np.zeros_like(SNAPSHOT.scores)))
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
        (SCORES.assign(model0=50), {}, "score_range="),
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
