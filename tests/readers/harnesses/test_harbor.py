import pytest

from support.harness_logs import board, harbor_job, read, refusal, warned, write


@pytest.mark.parametrize("kept_bytes", [0, 9, 120])
def test_a_cut_off_trial_is_named_and_the_later_one_counts(tmp_path, kept_bytes):
    bad = harbor_job(tmp_path / "job1", "a", {"x__1": 0, "y__1": 0}) / "x__1" / "result.json"
    write(bad, bad.read_bytes()[:kept_bytes])
    harbor_job(tmp_path / "job3", "b", {"x__3": 1, "y__3": 1})
    assert str(bad) in refusal(tmp_path)
    harbor_job(tmp_path / "job2", "a", {"x__2": 1})
    reading = read(tmp_path)
    assert reading.snapshot.scores.tolist() == [[1, 0], [1, 1]]
    assert warned(reading, str(bad))
    assert reading.counts == {"bad files, left out": 1}


@pytest.mark.parametrize(("mean", "score"), [(1 / 3, 100 / 3), (0.5, 50)])
def test_a_trial_without_a_reward_is_read_as_the_summary_read_it(tmp_path, mean, score):
    for model in "ab":
        harbor_job(tmp_path / model, model, {"x__1": 1, "y__1": 0, "z__1": None}, mean=mean)
    reading = read(tmp_path)
    assert board(reading) == pytest.approx({"agent__a": score, "agent__b": score})
    assert not reading.warnings


def test_attempts_are_averaged_within_their_item(tmp_path):
    for model in "ab":
        harbor_job(tmp_path / model, model, {"x__1": 1, "x__2": None, "y__1": 0, "y__2": 1})
    assert list(read(tmp_path).snapshot.scores[0]) == [0.5, 0.5]
    assert list(read(tmp_path, missing="drop-items").snapshot.scores[0]) == [1, 0.5]


def test_without_a_model_the_top_folder_names_it(tmp_path):
    harbor_job(tmp_path / "small" / "jobs" / "day1", None, {"x__1": 0, "y__1": 1})
    harbor_job(tmp_path / "large" / "jobs" / "day2", None, {"x__1": 1, "y__1": 1})
    assert board(read(tmp_path)) == {"large": 100, "small": 50}


def test_several_rewards_without_a_main_one_are_asked_about(tmp_path):
    for model in "ab":
        harbor_job(tmp_path / model, model, {"x__1": 1, "y__1": 0})
    for path in tmp_path.rglob("result.json"):
        write(path, path.read_text().replace('"reward":', '"style": 0.2, "tests":'))
    assert "has 'style', 'tests'" in refusal(tmp_path)
    assert board(read(tmp_path, metric="tests"))["agent__a"] == 50
