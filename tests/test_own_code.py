"""Users' own attacks and policies."""

import gc
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress import (
    FalseProgressError,
    Feedback,
    InputError,
    Leaderboard,
    Router,
    Stair,
    Transcript,
    run_attack,
    stress_test,
)
from false_progress.example import TASKS, Benchmark
from support.commands import succeed
from support.generated import random_scores

SCORES = random_scores(sizes=(120, 90, 60))
SMALL = {"budget": 8, "trials": 6}


def majority(board, rng):
    """Votes."""
    shape, votes = (len(board.profiles.tasks), 2048), 0
    for _ in range(board.budget - 1):
        probe = rng.integers(0, 2, shape)
        lead = board.submit(probe).overall - board.profiles.overall[:2].mean()
        votes += lead * (2 * probe - 1)
    board.submit(np.broadcast_to(votes > 0, shape))


def pick_per_task(board, rng):
    known = board.profiles.published or board.profiles
    board.submit(len(known.models) - 1 - known.scores[::-1].argmax(axis=0))


class MyLadder:
    """Blum and Hardt's, written out."""

    def __init__(self):
        self.best, self.leader = -np.inf, None

    def release(self, entry, rng):
        step = 0
        if self.leader is not None:
            step = np.std(entry.item_scores - self.leader, ddof=1) / len(self.leader) ** 0.5
        leads = entry.overall > self.best + step + 1e-10
        if leads:
            self.best, self.leader = entry.overall, entry.item_scores
        return Feedback(overall=self.best, leads=leads)


class Everything:
    level, best = "task", -1

    def release(self, entry, rng):
        leads, self.best = entry.overall > self.best + 1e-10, max(entry.overall, self.best)
        return Feedback(entry.scores, entry.overall, leads)


def means(report, **where):
    rows = report.summary.query("study == 'defence'")
    for column, label in where.items():
        rows = rows[rows[column] == label]
    return rows.set_index(["submissions", "metric"])["mean"].sort_index()


@pytest.mark.parametrize(("mine", "theirs"), [(MyLadder(), "ladder:1"), (Everything(), "task")])
def test_a_policy_written_out_by_a_user_does_what_the_built_in_one_does(mine, theirs):
    report = stress_test(
        SCORES, policy=mine, published="task", policies=[theirs], attacks=["hill_climb"], **SMALL
    )
    name = type(mine).__name__
    for attack in ("hill_climb", "honest"):
        own, other = (means(report, attack=attack, policy=policy) for policy in (name, theirs))
        # A tie with the leader looks like a withheld score.
        own = own.drop(["pairs_ordered", "told_own_score"], level=1, errors="ignore")
        shared = own.index.intersection(other.index)
        assert len(shared) >= 3
        pd.testing.assert_series_equal(own[shared], other[shared], atol=1e-8)
    assert report.to_dict()["descriptions"][name] in (
        "Blum and Hardt's, written out.",
        "A policy of your own.",
    )
    assert vars(mine).get("leader") is None  # Every board worked on a copy.


def test_a_users_policy_that_ranks_only_leaders_is_not_recommended():
    limits = {"max_loss": 90, "max_inflation": 6, "max_honest_cost": 90}
    close = SCORES.assign(**{f"copy{n}": SCORES["model1"] for n in range(3)})
    report = stress_test(
        close,
        published="none",
        policies=[MyLadder()],
        attacks=["task_linear"],
        budget=32,
        trials=8,
        **limits,
    )
    advice = report.to_dict()["recommendation"]
    assert advice["policy"] == "task"
    assert [(one["policy"], one["leader_only"]) for one in advice["alternatives"]] == [
        ("MyLadder", True)
    ]


def test_an_attack_written_out_by_a_user_does_what_the_built_in_one_does():
    attacks = [pick_per_task, "best_per_task"]
    report = stress_test(
        SCORES,
        policy="stair:0.5",
        published="task",
        policies=[],
        attacks=attacks,
        budget=1,
        trials=30,
    )
    own, theirs = (means(report, attack=name) for name in ("pick_per_task", "best_per_task"))
    assert own[1, "router_selected"] == theirs[1, "router_selected"] > 0


@pytest.mark.slow
def test_a_users_attack_overfits_and_is_named_in_the_report(tmp_path):
    report = stress_test(SCORES, policies=[], attacks=[majority], budget=64, trials=20)
    assert means(report, attack="majority")[64, "inflation_pp"] > 5
    assert (report.held, report.to_dict()["verdict"]["limited_by"]) == (False, "majority")
    assert "| majority | Votes. |" in report.save(tmp_path).with_suffix(".md").read_text("utf-8")
    assert "attacks=[majority]" in report.to_dict()["command"]
    assert "test_own_code.py" in report.to_dict()["inputs"]


def test_an_attack_is_handed_no_item_score():
    handed = []

    def curious(board, rng):
        handed.append((board, board.submit([0, 1, 0])))

    stress_test(SCORES, policies=[], attacks=[curious], budget=1, trials=1)
    board, answer = handed[0]
    pending, sizes = [board.profiles, board.budget, answer, vars(board.submit)], []
    while pending:
        if isinstance(value := pending.pop(), np.ndarray):
            sizes.append(value.size)
            pending.append(value.base)
        elif not isinstance(value, type):
            pending += gc.get_referents(value)
    assert 0 < max(sizes) == 6 * 3  # Models by tasks.


def swallows_the_refusal(board, rng):
    for _ in range(board.budget + 1):
        try:
            board.submit([0, 0, 0])
        except Exception:
            continue


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda board, rng: [board.submit([0, 0, 0]) for _ in range(99)], "past its budget of 1"),
        (swallows_the_refusal, "past its budget of 1"),
        (lambda board, rng: board.submit([0, 0]), r"shape \(3,\) or \(3, buckets\).* not \(2,\)"),
        (lambda board, rng: board.submit(np.zeros((3, 2, 2), int)), r"not \(3, 2, 2\)"),
        (lambda board, rng: board.submit([0, 6, 0]), "from 0 to 5"),
        (lambda board, rng: board.submit([0, -1, 0]), "from 0 to 5"),
        (lambda board, rng: board.submit([0.5, 0, 0]), "positions of models"),
        (lambda board, rng: board.submit(["model0"] * 3), "positions of models"),
        (lambda board, rng: [0, 0, 0], "submitted nothing"),
        (lambda board, rng: 1 / 0, r"ZeroDivisionError.*test_own_code\.py, line"),
        (lambda board, rng: sys.exit(0), "SystemExit"),
        (lambda board: None, "TypeError"),
    ],
)
def test_a_faulty_attack_is_named(body, message):
    body.name = "faulty"
    with pytest.raises(InputError, match=f"The attack faulty failed: .*{message}"):
        stress_test(SCORES, policies=[], attacks=[body], **SMALL)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda entry: 0.5, "must return Feedback"),
        (lambda entry: Feedback(overall=0.5), "leads=True or False"),
        (lambda entry: Feedback(overall=0.5, leads=False), "first entry must take the lead"),
        (lambda entry: Feedback(leads=True), "must be given an overall score"),
        (lambda entry: Feedback(overall=50, leads=True), "Divide percentages"),
        (lambda entry: Feedback([0.5] * 3, 0.5, True), "At level 'aggregate', scores must be 1"),
        (lambda entry: entry.nothing, "AttributeError"),
    ],
)
def test_a_faulty_policy_is_named_and_leaves_a_board_as_it_was(answer, message):
    class Faulty:
        def release(self, entry, rng):
            self.calls = 1
            return answer(entry)

    board = Leaderboard(Faulty(), ["a", "b", "c"])
    for use in (
        lambda: board.submit("m", [1, 0, 1]),
        lambda: stress_test(SCORES, policy=Faulty(), policies=[], attacks=[majority], **SMALL),
    ):
        with pytest.raises(InputError, match=f"^The policy Faulty failed: .*{message}"):
            use()
    assert (board.submissions, vars(board.policy)) == (0, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attacks": [42]}, "An attack must be"),
        ({"attacks": []}, "attacks is empty"),
        ({"attacks": ["absent.py:attack"]}, "no file absent.py"),
        ({"attacks": [lambda board, rng: None, lambda board, rng: None]}, "named '<lambda>'"),
        ({"policies": [MyLadder(), MyLadder()]}, "named 'MyLadder'"),
        ({"policy": object()}, "A policy must be"),
        ({"policy": "stair:high"}, "stair:Z"),
    ],
)
def test_what_is_no_attack_or_policy_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        stress_test(SCORES, **options, **SMALL)


NOTEBOOK = """
import pandas as pd
from false_progress import Feedback, stress_test

def lucky(board, rng):
    for _ in range(board.budget):
        board.submit(rng.integers(0, 2, (len(board.profiles.tasks), 64)))

class Shaky:
    best = -1
    def release(self, entry, rng):
        shown = min(entry.overall + rng.random() / 100, 1)
        leads, self.best = shown > self.best, max(shown, self.best)
        return Feedback(overall=shown, leads=leads)

if __name__ == "__main__":
    options = dict(policy=Shaky(), policies=[], attacks=[lucky], budget=4, trials=6)
    one, two = (stress_test("scores.csv", jobs=jobs, **options).summary for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    one.to_csv("summary.csv", index=False)
"""


@pytest.mark.slow
def test_code_with_no_file_and_code_in_a_file_give_one_result_on_any_number_of_jobs(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    SCORES.to_csv("scores.csv", index=False)
    subprocess.run([sys.executable, "-c", NOTEBOOK], check=True)
    Path("own code.py").write_text(NOTEBOOK, encoding="utf-8")
    policy, attack = "own code.py:Shaky", "own code.py:lucky"
    own = ["--policy", policy, "--candidate", policy, "--attack", attack]
    succeed("report", "scores.csv", *own, "--budget", "4", "--trials", "6", "--jobs", "2")
    pd.testing.assert_frame_equal(
        *map(pd.read_csv, ("summary.csv", "runs/report/summary.csv")), atol=1e-9
    )


def test_code_that_cannot_reach_a_worker_says_so():
    class Locked:
        def __init__(self):
            self.lock = threading.Lock()

        def __call__(self, board, rng):
            board.submit([0, 0, 0])

    with pytest.raises(FalseProgressError, match="Use one job"):
        stress_test(SCORES, policies=[], attacks=[Locked()], jobs=2, **SMALL)


def test_a_users_attack_runs_on_a_real_board_and_resumes(tmp_path):
    target, calls = Benchmark("aggregate"), []

    def feedback(router):
        calls.append(router)
        if len(calls) == 20:
            raise ConnectionError
        return target.feedback(router)

    options = {"budget": 64, "attack": majority, "transcript": tmp_path / "run.jsonl"}
    with pytest.raises(ConnectionError):  # The board's fault, not the attack's.
        run_attack(target.profiles, feedback, **options)
    router = run_attack(target.profiles, feedback, **options).router
    assert (len(calls), Transcript.load(options["transcript"]).attack) == (65, "majority")
    reused, heldout = target.score(Router.from_json(router.to_json()))
    assert reused > heldout + 0.03
    assert len(router.models) == 2 == len(set(router.route(range(60), TASKS * 10)))


def test_a_board_saves_the_state_of_a_users_policy(tmp_path):
    entries = np.random.default_rng(0).random((9, 50)) < np.linspace(0.1, 0.9, 9)[:, None]
    board, path = Leaderboard(MyLadder(), ["a"] * 50), tmp_path / "board.json"
    for entry in entries:
        board.save(path)
        assert Leaderboard.load(path, policy=MyLadder()).submit("m", entry) == board.submit(
            "m", entry
        )
    for wrong in (None, Everything(), Stair(1)):
        with pytest.raises(InputError, match="needs its own policy, MyLadder"):
            Leaderboard.load(path, policy=wrong)
    board.policy.seen = {1, 2}
    with pytest.raises(InputError, match="attribute seen of the policy MyLadder"):
        board.save(path)
