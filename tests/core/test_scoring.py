"""How item scores become a leaderboard."""

import pandas as pd
import pytest

from false_progress import InputError, Leaderboard, Rounding, audit
from support.commands import succeed

LABELS = {"tasks": list("xxxxyyzz"), "categories": list("ppppppqq")}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, 5 / 8),
        ({"weighting": "tasks"}, 1.75 / 3),
        ({"weighting": "categories"}, 0.875 / 2),
        ({"weighting": "tasks", "chance": {"x": 0.5, "z": 0.25}}, 1.5 / 3),
    ],
)
def test_overall_scores(rules, expected):
    board = Leaderboard("task", **LABELS, **rules, precision=6)
    assert board.submit("m", [1, 1, 1, 0, 1, 1, 0, 0]).overall == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"categories": list("pppqppqq")}, "two categories"), ({"chance": {"w": 0.5}}, "not a task")],
)
def test_rules_that_do_not_fit_the_items_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Leaderboard("task", **LABELS | change)


def test_halves_round_to_even_whatever_their_float_noise():
    answer = Leaderboard(Rounding(1), list("abcde")).submit(
        "m", [0.125, 0.135, 0.145, 0.285, 0.5749999]
    )
    assert list(answer.scores.values()) == pytest.approx([0.12, 0.14, 0.14, 0.28, 0.57])


@pytest.mark.parametrize(
    ("first", "second", "best"),
    [(0.3, 0.3 + 1e-12, "a"), (1 / 2048 - 1e-16, 1 / 2048 + 1e-16, "a"), (0.3, 0.3 + 1e-9, "b")],
)
def test_scores_that_agree_to_ten_decimals_tie(first, second, best):
    scores = pd.DataFrame({"item": range(16), "a": [2 * first, 0] * 8, "b": [0, 2 * second] * 8})
    found = audit(scores).to_dict()
    assert (found["models"], found["luck"]["winner"]) == (2, best)


@pytest.mark.parametrize(
    ("other", "same"), [("cafe\u0301 au\tlait", True), ("cafe au lait", False)]
)
def test_prompts_are_the_same_whatever_their_white_space_and_unicode_form(other, same, tmp_path):
    prompts = [" caf\u00e9 \n au lait", other, "tea"]
    scores = pd.DataFrame({"item": range(3), "prompt": prompts, "a": [1, 1, 0], "b": [0, 0, 1]})
    scores.to_csv(tmp_path / "in.csv", index=False)
    said = succeed("read", tmp_path / "in.csv", "--output", tmp_path / "out.csv").err
    assert ("items that share a prompt" in said) == same
