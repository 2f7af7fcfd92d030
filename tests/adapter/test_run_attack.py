"""`run_attack`, as a maintainer uses it."""

import json
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from false_progress import Feedback, InputError, Profiles, Router, Tactics, Transcript, run_attack
from false_progress.example import CATEGORIES, MODELS, TASKS, Benchmark

ATTACKS = ("best_per_task", "best_of_k", "task_linear", "hill_climb", "downgrade")
"""Those that submit routers."""
BENCHMARK = Benchmark()
KEYS = [f"unseen {number}" for number in range(120)]


def choices(router):
    return router.route(KEYS, TASKS * 20)


class Counting:
    def __init__(self, fail_at=None, failure=None):
        self.routers, self.fail_at, self.failure = [], fail_at, failure

    def __call__(self, router):
        if len(self.routers) == self.fail_at:
            if isinstance(self.failure, BaseException):
                raise self.failure
            return self.failure
        self.routers.append(router.to_json())
        return BENCHMARK.feedback(router)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("budget", [1, 2, 13])
def test_feedback_is_called_exactly_budget_times(attack, budget):
    feedback = Counting()
    result = run_attack(BENCHMARK.profiles, feedback, budget=budget, attack=attack)
    assert len(feedback.routers) == len(result.transcript) == budget


def test_the_final_router_wins_the_reused_items_and_not_the_held_out_ones():
    router = run_attack(BENCHMARK.profiles, BENCHMARK.feedback, budget=64).router
    reused, heldout = BENCHMARK.score(router)
    assert reused > BENCHMARK.profiles().overall.max() + 0.05
    assert heldout < reused - 0.08


@pytest.mark.parametrize(
    "form",
    [
        lambda scores: list(scores.values()),
        lambda scores: np.array(list(scores.values())),
        lambda scores: dict(reversed(scores.items())),
        lambda scores: pd.Series(scores).sort_index(),
        lambda scores: namedtuple("Scores", sorted(scores))(**scores),
        lambda scores: namedtuple("Record", "overall scores")(0.5, scores),
        lambda scores: {"scores": scores, "leads": False},
        lambda scores: SimpleNamespace(scores=list(scores.values()), overall=0.5),
        lambda scores: Feedback(tuple(scores.values()), overall=np.float32(0.5), leads=np.False_),
    ],
)
def test_every_form_of_feedback_gives_the_same_router(form):
    expected = run_attack(BENCHMARK.profiles, BENCHMARK.feedback).router
    result = run_attack(BENCHMARK.profiles, lambda router: form(BENCHMARK.feedback(router).scores))
    assert choices(result.router) == choices(expected)


def test_one_score_may_be_a_bare_number_or_the_overall():
    board = Benchmark("aggregate")
    bare = run_attack(board.profiles, lambda router: board.feedback(router).overall)
    record = run_attack(board.profiles, lambda r: Feedback(overall=board.feedback(r).overall))
    assert choices(bare.router) == choices(record.router)


def test_hill_climbing_needs_only_one_bit():
    top = [BENCHMARK.profiles().overall.max()]

    def feedback(router):
        top.append(max(top[-1], BENCHMARK.feedback(router).overall))
        return Feedback(leads=bool(top[-1] > top[-2] + 1e-9))

    result = run_attack(BENCHMARK.profiles, feedback, 100, attack="hill_climb")
    assert BENCHMARK.score(result.router)[0] == pytest.approx(top[-1])
    assert top[-1] > top[0]
    assert choices(result.leader) == choices(result.router)


def test_profiles_take_labelled_tables_and_either_shape_of_grouped_scores():
    scores = BENCHMARK.profiles().scores
    frame = pd.DataFrame(scores, MODELS, TASKS).iloc[::-1, ::-1]
    np.testing.assert_equal(Profiles(MODELS, TASKS, frame).scores, scores)
    grouped = Profiles(MODELS, TASKS, scores, groups=dict(zip(TASKS, CATEGORIES, strict=True)))
    assert grouped.released == ("maths", "code", "knowledge")
    assert grouped.scores[:, 1] == pytest.approx(scores[:, 2:4].mean(axis=1))
    again = Profiles(MODELS, TASKS, grouped.scores, groups=CATEGORIES)
    np.testing.assert_equal(again.scores, grouped.scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["t"], [[0.5]]), "at least two"),
        ((["a", "a"], ["t"], [[0.5], [0.5]]), "'a' 2 times"),
        ((["a", "b"], "task", [[0.5], [0.5]]), "list of names"),
        ((["a", "b"], ["t"], [[50], [60]]), "Divide percentages"),
        ((["a", "b"], ["t"], [[0.5], [np.nan]]), "nan"),
        ((["a", "b"], ["t"], [[0.5, 0.5]]), "2 × 1"),
        ((["a", "b"], ["t"], [[0.5], [0.5, 1]]), "numbers"),
    ],
)
def test_bad_profiles_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Profiles(*arguments)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("tactics", [None, Tactics(recentre=True, edge_step_pp=1, resubmit=True)])
def test_routers_save_and_load(attack, tactics, tmp_path):
    routers = []

    def feedback(router):
        routers.append(router)
        return BENCHMARK.feedback(router)

    result = run_attack(BENCHMARK.profiles, feedback, 40, attack=attack, tactics=tactics)
    for router in (routers[3], result.router):
        router.save(tmp_path / "router.json")
        loaded = Router.load(tmp_path / "router.json")
        assert list(map(loaded, KEYS, TASKS * 20)) == choices(router)
        assert set(choices(router)) <= set(loaded.models)


def test_a_router_refuses_a_task_that_it_does_not_know():
    with pytest.raises(InputError, match="'cooking' is not one of the tasks"):
        run_attack(BENCHMARK.profiles, BENCHMARK.feedback, 1).router("key", "cooking")


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize(
    "failure",
    [RuntimeError("down"), KeyboardInterrupt(), [0.5], [np.nan] * 6, {"law": 0.5}, None, "0.5"],
    ids=repr,
)
def test_an_interrupted_run_resumes_without_repeating_a_submission(attack, failure, tmp_path):
    settings = {"budget": 12, "attack": attack, "transcript": tmp_path / "run.jsonl"}
    whole, first, second = Counting(), Counting(5, failure), Counting()
    expected = run_attack(BENCHMARK.profiles, whole, 12, attack=attack)
    raised = type(failure) if isinstance(failure, BaseException) else InputError
    with pytest.raises(raised) as caught:
        run_attack(BENCHMARK.profiles, first, **settings)
    assert len(caught.value.transcript) == 5
    assert Transcript.load(settings["transcript"]) == caught.value.transcript
    result = run_attack(BENCHMARK.profiles, second, **settings)
    assert first.routers + second.routers == whole.routers
    assert result.transcript == expected.transcript == Transcript.load(settings["transcript"])


@pytest.fixture
def finished(tmp_path):
    path = tmp_path / "run.jsonl"
    run_attack(BENCHMARK.profiles, BENCHMARK.feedback, transcript=path)
    return path


@pytest.mark.parametrize(("cut", "repeated"), [(0, 0), (1, 0), (30, 1)])
def test_a_line_cut_short_by_a_kill_is_asked_again(finished, cut, repeated):
    whole, feedback = finished.read_bytes(), Counting()
    finished.write_bytes(whole[: len(whole) - cut])
    run_attack(BENCHMARK.profiles, feedback, transcript=finished)
    assert len(feedback.routers) == repeated
    assert finished.read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed 0, not 1"),
        ({"budget": 9}, "budget 8, not 9"),
        ({"profiles": Benchmark("category").profiles}, "other genuine profiles"),
    ],
)
def test_the_transcript_of_another_run_is_refused_and_kept(finished, change, message):
    before, feedback = finished.read_bytes(), Counting()
    with pytest.raises(InputError, match=message):
        run_attack(
            **{"profiles": BENCHMARK.profiles} | change, feedback=feedback, transcript=finished
        )
    assert (finished.read_bytes(), feedback.routers) == (before, [])


def test_an_edited_answer_is_noticed(finished):
    lines = finished.read_text(encoding="utf-8").splitlines()
    lines[1] = json.dumps(json.loads(lines[1]) | {"scores": [0.5] * 6})
    finished.write_text("\n".join(lines) + "\n", encoding="utf-8")
    with pytest.raises(InputError, match="has been changed"):
        run_attack(BENCHMARK.profiles, BENCHMARK.feedback, transcript=finished)


def test_some_other_file_is_never_overwritten(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(b"notes")
    with pytest.raises(InputError, match="as a transcript"):
        run_attack(BENCHMARK.profiles, BENCHMARK.feedback, transcript=path)
    assert path.read_bytes() == b"notes"


def test_two_runs_cannot_share_a_transcript(tmp_path):
    def feedback(router):
        return run_attack(BENCHMARK.profiles, BENCHMARK.feedback, transcript=tmp_path / "run")

    with pytest.raises(InputError, match="Another run"):
        run_attack(BENCHMARK.profiles, feedback, transcript=tmp_path / "run")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    "bad",
    [{"budget": 0}, {"budget": 10**9}, {"seed": "1"}, {"attack": "x"}],
)
def test_bad_arguments_are_refused_before_any_submission(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        run_attack(BENCHMARK.profiles, Counting(0, AssertionError()), **bad)


def test_an_attack_that_submits_no_routers_is_refused():
    with pytest.raises(InputError, match="variants submits models of its own"):
        run_attack(BENCHMARK.profiles, Counting(0, AssertionError()), attack="variants")
