import numpy as np
import pytest

from false_progress.arithmetic import comparable, ranks, round_to_step
from false_progress.attack.prompts import Lottery
from false_progress.attack.routes import Blends, Flips, Mix, Single
from false_progress.errors import InputError
from false_progress.leaderboard.scoring import Rules, pooled_win_rates, win_rates
from false_progress.leaderboard.snapshot import Snapshot, prompt_key
from false_progress.leaderboard.trial import Sampler
from support.generated import random_snapshot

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


@pytest.mark.parametrize("size", [None, 84, 3000])
def test_paired_errors_follow_their_definition(size):
    trial = Sampler(random_snapshot(levels=4, weighting="categories"), 0).trial(0, size)
    items, weights = trial.reused, trial.reused.scorer.item_weights
    leader = items.genuine.entry(2)
    flips = items.score_batch(Flips(Single(0), Single(1), Lottery(trial.coins()), range(3, 20)))
    blends = items.score_batch(Blends(Mix.of((0, 2, 3), trial.coins()), range(3, 20)))
    for entries in (items.genuine, flips, blends):
        differences = [
            entries.item_scores(index) - leader.item_scores for index in range(len(entries))
        ]
        expected = [np.linalg.norm(weights * (d - weights @ d)) for d in differences]
        assert entries.paired_errors(leader) == pytest.approx(expected, abs=1e-12)


def test_prompt_keys_ignore_white_space_and_unicode_form():
    assert (
        prompt_key(" caf\u00e9 \n au lait")
        == prompt_key("cafe\u0301 au\tlait")
        != prompt_key("cafe au lait")
    )
