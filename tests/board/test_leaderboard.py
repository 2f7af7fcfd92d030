"""Policies in front of a real scorer."""

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, Ladder, Leaderboard, Noise, Plain, Rounding, Split, Stair

TASKS = ["b", "a"] * 50
POLICIES = [Plain(), Plain("aggregate"), Rounding(1), Noise(1), Split(2), Ladder(2), Stair(0.75)]


def solving(count):
    return np.arange(100) < count


def test_plain_feedback_gives_each_level():
    def answer(level):
        board = Leaderboard(Plain(level), TASKS, categories=["all"] * 100)
        return board.submit("m", [1, 0] * 50).scores

    assert answer("task") == {"a": 0, "b": 1}
    assert answer("category") == {"all": 0.5}
    assert answer("aggregate") == {"overall": 0.5}


def test_the_order_follows_the_rounded_scores():
    board = Leaderboard(Rounding(5), TASKS)
    answers = [board.submit(f"m{count}", solving(count)) for count in (49, 52, 53)]
    assert [a.overall for a in answers] == pytest.approx([0.5, 0.5, 0.55])
    assert [a.leads for a in answers] == [True, False, True]
    assert board.leader == "m53"


def test_noise_has_its_size_and_is_fresh_for_every_submission_and_score():
    board = Leaderboard(Noise(2), TASKS, seed=0)
    answers = [board.submit("m", solving(50)) for _ in range(1000)]
    shown = np.array([[*answer.scores.values(), answer.overall] for answer in answers])
    assert shown.mean(axis=0) == pytest.approx([0.5] * 3, abs=0.002)
    assert np.cov(100 * shown.T) == pytest.approx(4 * np.eye(3), abs=0.5)


def test_a_ladder_repeats_the_leaders_score_until_an_entry_clears_the_step():
    board = Leaderboard(Ladder(2), TASKS)
    answers = [board.submit("m", solving(count)) for count in (50, 10, 53, 54)]
    assert [a.overall for a in answers] == pytest.approx([0.5, 0.5, 0.5, 0.54])
    assert [list(a.scores.values()) for a in answers] == [[a.overall] for a in answers]


def test_a_stair_stops_the_near_copies_that_a_ladder_admits():
    def leads(policy, count):
        board = Leaderboard(policy, TASKS)
        board.submit("leader", solving(50))
        return board.submit("copy", solving(count)).leads

    assert leads(Ladder(1), 52)
    assert [leads(Stair(1), count) for count in (52, 54, 56)] == [False, False, True]


def test_split_takes_profiles_and_ranks_from_different_halves():
    answers = [Leaderboard(Split(1), TASKS, seed=1).submit("m", row) for row in np.eye(100)]
    in_profile = np.array([any(answer.scores.values()) for answer in answers])
    in_rank = np.array([answer.overall > 0 for answer in answers])
    assert in_profile.sum() == 50
    assert (in_profile != in_rank).all()


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.name)
def test_a_saved_board_carries_on_as_it_would_have(policy, tmp_path):
    entries = np.random.default_rng(0).random((12, 100)) ** np.linspace(3, 0.5, 12)[:, None]
    board = Leaderboard(policy, TASKS, weighting="tasks", chance={"a": 0.1})
    for number, entry in enumerate(entries):
        board.save(tmp_path / "state.json")
        loaded = Leaderboard.load(tmp_path / "state.json")
        assert (loaded.policy, loaded.leader, loaded.submissions) == (policy, board.leader, number)
        assert loaded.submit(str(number), entry) == board.submit(str(number), entry)


def test_bad_scores_and_a_spent_cap_leave_the_board_as_it_was():
    board = Leaderboard(Plain(), TASKS, max_submissions=1)
    for scores, message in (([1] * 99, "100 numbers"), ([np.nan] * 100, "nan")):
        with pytest.raises(InputError, match=message):
            board.submit("bad", scores)
    board.submit("first", solving(1))
    with pytest.raises(InputError, match="has had its 1 sub"):
        board.submit("second", solving(99))
    assert (board.leader, board.submissions) == ("first", 1)


@pytest.mark.parametrize(
    "make", [lambda: Ladder(0), lambda: Noise(np.nan), lambda: Rounding(3), lambda: Plain("item")]
)
def test_bad_settings_are_refused(make):
    with pytest.raises(InputError, match="must"):
        make()


def test_a_stair_keeps_its_floor_when_every_item_is_its_own_task():
    board = Leaderboard(Stair(1), [f"task{item}" for item in range(100)])
    board.submit("leader", solving(50))
    assert [board.submit("copy", solving(count)).leads for count in (51, 56)] == [False, True]


def test_labelled_scores_are_matched_by_key_or_refused():
    scores = pd.Series({"y": 0, "x": 1})
    board = Leaderboard(Plain(), ["a", "b"], prompt_keys=["x", "y"])
    assert board.submit("m", scores).scores == {"a": 1, "b": 0}
    with pytest.raises(InputError, match="prompt_keys"):
        Leaderboard(Plain(), ["a", "b"]).submit("m", scores)


@pytest.mark.parametrize("precision", [None, 2])
@pytest.mark.parametrize("items", [7, 30, 300])
def test_one_more_solved_item_never_clears_the_ladder_of_blum_and_hardt(items, precision):
    for solved in range(items - 2):
        board = Leaderboard(Ladder(1), ["task"] * items, precision=precision)
        leads = [board.submit("m", np.arange(items) < solved + more).leads for more in range(3)]
        assert leads == [True, False, True]


def test_the_ladder_is_theirs_on_any_entries():
    entries = np.random.default_rng(0).random((200, 40)) < np.linspace(0.2, 0.9, 200)[:, None]
    board, leader = Leaderboard(Ladder(1), ["task"] * 40), None
    for entry in entries.astype(float):
        step = 0 if leader is None else np.std(entry - leader, ddof=1) / 40**0.5
        leads = leader is None or entry.mean() > leader.mean() + step + 1e-12
        assert board.submit("m", entry).leads == leads
        leader = entry if leads else leader


def test_a_new_boards_noise_is_rounded_and_its_own():
    board = Leaderboard(Noise(2), TASKS, seed=12345)
    shown = np.array([board.submit("m", solving(50)).overall for _ in range(200)])
    assert 1e4 * shown == pytest.approx(np.rint(1e4 * shown), abs=1e-6)
    unseeded = [Leaderboard(Noise(2), TASKS).submit("m", solving(50)) for _ in range(3)]
    assert len({str(answer) for answer in unseeded}) == 3


@pytest.mark.parametrize("keys", [["30", "10", "20", "40"], ["2", "0", "1", "3"]])
def test_numbers_that_are_the_keys_match_by_key(keys):
    scores = dict(zip(sorted(map(int, keys)), (0, 0, 1, 1), strict=True))
    for given in (scores, pd.Series(scores)):
        board = Leaderboard(Plain(), list("abcd"), prompt_keys=keys)
        assert board.submit("m", given).scores == {"a": 1, "b": 0, "c": 0, "d": 1}


def test_labels_that_are_nearly_the_keys_are_refused_and_row_numbers_are_positions():
    board = Leaderboard(Plain(), list("abcd"), prompt_keys=["3", "1", "2", "4"])
    with pytest.raises(InputError, match=r"missing \['4'\], unknown \['5'\]"):
        board.submit("m", pd.Series({1: 0, 2: 0, 3: 1, 5: 1}))
    with pytest.raises(InputError, match="'1' 2 times"):
        board.submit("m", pd.Series([0, 1, 0, 1, 1], ["1", "1", "2", "3", "4"]))
    assert board.submit("m", pd.Series([1, 0, 0, 0])).scores["a"] == 1


def test_a_stale_save_is_refused_and_the_other_writers_submission_stays(tmp_path):
    Leaderboard(Ladder(1), TASKS).save(path := tmp_path / "board.json")
    first, second = Leaderboard.load(path), Leaderboard.load(path)
    for count in (60, 80):
        first.submit("first", solving(count))
        first.save(path)
    second.submit("second", solving(70))
    with pytest.raises(InputError, match="has changed since"):
        second.save(path)
    assert (Leaderboard.load(path).leader, Leaderboard.load(path).submissions) == ("first", 2)


def test_a_save_keeps_the_mode_and_the_link(tmp_path):
    board, link = Leaderboard(Plain(), TASKS), tmp_path / "link"
    board.save(tmp_path / "real")
    link.symlink_to("real")
    board.submit("m", solving(1))
    board.save(link)
    assert (link.is_symlink(), link.stat().st_mode & 0o777) == (True, 0o600)
    assert Leaderboard.load(tmp_path / "real").submissions == 1


def test_existing_models_use_no_submission_and_the_best_leads(tmp_path):
    board = Leaderboard(Stair(1), TASKS, max_submissions=1)
    answers = board.enter_existing({"old": solving(50), "best": solving(51)})
    assert [answer.own_overall for answer in answers.values()] == [0.5, 0.51]
    board.save(tmp_path / "state")
    board = Leaderboard.load(tmp_path / "state")
    assert (board.leader, board.submissions) == ("best", 0)
    loser = board.submit("all wrong", solving(0))
    assert (loser.overall, loser.own_overall, board.leader_overall) == (0.51, None, 0.51)


def test_a_guarded_board_needs_its_second_set_and_saves_it(tmp_path):
    with pytest.raises(InputError, match="needs guarded items: give guarded_tasks="):
        Leaderboard("guarded:1:100", TASKS)
    with pytest.raises(InputError, match="needs 100 guarded items, and there are 2"):
        Leaderboard("guarded:1:100", TASKS, guarded_tasks=["a", "b"])
    board = Leaderboard("guarded:1:100", TASKS, prompt_keys=TASKS, guarded_tasks=TASKS)
    board.enter_existing({"old": solving(10)}, {"old": solving(50)})
    board.save(tmp_path / "state")
    board = Leaderboard.load(tmp_path / "state")
    with pytest.raises(InputError, match="give guarded_scores="):
        board.submit("m", solving(90))
    answers = [board.submit("m", solving(90), solving(count)) for count in (54, 60)]
    assert [(answer.own_overall, answer.leads) for answer in answers] == [(0.9, False), (0.9, True)]
    assert board.leader_overall == 0.6


@pytest.mark.parametrize("scores", [{"secret-0": 1}, [0.8375, "failed"], [0, 1.8375]])
def test_a_refusal_quotes_no_guarded_key_or_score(scores):
    keys = ["secret-0", "secret-1"]
    board = Leaderboard("guarded:1:2", TASKS, guarded_tasks=["a", "a"], guarded_keys=keys)
    with pytest.raises(InputError, match="must be 2 fractions") as refusal:
        board.submit("entry", [1] * len(TASKS), scores)
    assert "secret" not in str(refusal.value)
    assert "8375" not in str(refusal.value)
