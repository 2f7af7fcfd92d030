import numpy as np
import pytest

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
