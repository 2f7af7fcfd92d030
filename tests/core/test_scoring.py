import numpy as np
import pytest

from false_progress import InputError
from false_progress.core.arithmetic import comparable, ranks, round_to_step
from false_progress.core.metrics import pooled_win_rates, win_rates
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot, prompt_key

PARTS = {
    "models": ["m"],
    "items": list("abcdefgh"),
    "tasks": list("xxxxyyzz"),
    "categories": list("ppppppqq"),
    "scores": [[1, 1, 1, 0, 1, 1, 0, 0]],
}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Rules(), 5 / 8),
        (Rules(weighting="tasks"), 1.75 / 3),
        (Rules(weighting="categories"), 0.875 / 2),
        (Rules(weighting="tasks", chance={"x": 0.5, "z": 0.25}), 1.5 / 3),
    ],
)
def test_overall_scores(rules, expected):
    assert Snapshot.build("s", **PARTS, rules=rules).overall == pytest.approx([expected])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [[2] * 8]}, "scores 2.0 on item 'a'"),
        ({"scores": [[np.nan] * 8]}, "scores nan"),
        ({"scores": [[1] * 7]}, "1 × 8"),
        ({"items": list("aacdefgh")}, "appears 2 times"),
        ({"categories": list("pppqppqq")}, "two categories"),
        ({"rules": Rules(chance={"w": 0.5})}, "not a task"),
    ],
)
def test_bad_snapshots_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Snapshot.build("s", **PARTS | change)


def test_halves_round_to_even_whatever_their_float_noise():
    rounded = round_to_step(np.array([0.125, 0.135, 0.145, 0.285, 0.5749999]), 1)
    assert rounded == pytest.approx([0.12, 0.14, 0.14, 0.28, 0.57])


def test_scores_that_agree_to_ten_decimals_tie():
    assert ranks(np.array([0.1 + 0.2, 0.3, 0.3 + 1e-9, 0.2])).tolist() == [2, 2, 1, 4]
    assert comparable(1 / 2048 + 1e-16) == comparable(1 / 2048 - 1e-16)


def test_win_rates_count_ties_half_and_change_with_the_pool():
    genuine = np.array([[0.9, 0.1], [0.5, 0.1], [0.1, 0.9]])
    assert win_rates(genuine) == pytest.approx([0.625, 0.375, 0.5])
    entry = np.array([[0.5, 0.5]])
    assert pooled_win_rates(genuine, entry)[0] == pytest.approx(
        win_rates(np.vstack([genuine, entry]))
    )


def test_prompt_keys_ignore_white_space_and_unicode_form():
    assert (
        prompt_key(" caf\u00e9 \n au lait")
        == prompt_key("cafe\u0301 au\tlait")
        != prompt_key("cafe au lait")
    )
