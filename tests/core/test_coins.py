import hashlib

import numpy as np
import pytest

from false_progress import Leaderboard, Noise
from false_progress.board.secret_coins import SecretCoins
from false_progress.bundles.verify import reference
from false_progress.core.attack.routes import Lottery, Prompts
from false_progress.core.coins import Coins, key_codes

CODES = key_codes(f"item{number}" for number in range(2000))


def picks(lottery, codes=CODES, draws=range(600)):
    return lottery.picks(Prompts(codes, np.zeros(len(codes), dtype=int)), draws).T


@pytest.mark.parametrize("draws", [range(1), range(63, 65), range(64, 128), range(100, 300)])
def test_any_run_of_draws_is_the_references(draws):
    expected = reference.coins(CODES, "1/2/probe", draws.stop)[draws.start :]
    np.testing.assert_equal(picks(Lottery(Coins(1, 2)), draws=draws), expected)


def test_a_sign_depends_on_its_key_and_not_on_the_other_items():
    lottery = Lottery(Coins(1, 2))
    np.testing.assert_equal(picks(lottery, CODES[::-7]), picks(lottery)[:, ::-7])


def test_signs_are_fair_and_independent_across_draws_trials_and_seeds():
    series = [Coins(0, 0), Coins(0, 1), Coins(1, 0), Coins(0, 0).derive("tie")]
    signs = 2.0 * np.vstack([picks(Lottery(coins))[::3] for coins in series]) - 1
    scores = (signs @ signs.T)[np.triu_indices(len(signs), 1)] / np.sqrt(len(CODES))
    assert abs(signs.mean()) < 0.003
    assert scores.std() == pytest.approx(1, abs=0.01)
    assert np.abs(scores).max() < 5.5


@pytest.mark.parametrize("halvings", [1, 3, 5])
def test_a_lottery_picks_its_share(halvings):
    assert picks(Lottery(Coins(0), halvings)).mean() == pytest.approx(2**-halvings, rel=0.02)


def test_secret_coins_are_shake_256_of_the_seed_and_the_place():
    digest = hashlib.shake_256(b"7/0/noise/3").digest(24)
    words = SecretCoins(7, 0, "noise").words(np.array([3], np.uint64), [1, 2])
    assert words.astype("<u8").tobytes() == digest[8:]


def test_a_live_boards_noise_does_not_come_from_the_mixer():
    board = Leaderboard(Noise(2), ["a", "b"] * 50, seed=12345)
    shown = [board.submit("m", np.arange(100) < 50).overall for _ in range(200)]
    mixer = Coins(12345, 0, "noise").uniforms(np.arange(200, dtype=np.uint64))[:, 0]
    assert abs(np.corrcoef(mixer, shown)[0, 1]) < 0.2
