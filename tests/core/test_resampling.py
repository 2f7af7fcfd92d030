import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from false_progress.core.trial import Sampler
from support.generated import random_snapshot, rebuilt, snapshots

SNAPSHOT = random_snapshot(sizes=(60, 30, 8, 2))


@pytest.mark.parametrize(
    ("size", "counts"),
    [(100, [60, 30, 8, 2]), (1000, [600, 300, 80, 20]), (10, [5, 3, 1, 1]), (4, [1] * 4)],
)
def test_each_task_gets_its_share_and_at_least_one_item(size, counts):
    assert Sampler(SNAPSHOT, 0).trial(0, size).reused.scorer.counts.tolist() == counts


def test_items_are_drawn_evenly_with_replacement_and_under_new_keys():
    trials = [Sampler(SNAPSHOT, 0).trial(number, 100) for number in range(1500)]
    copies = np.array([np.bincount(trial.reused.positions, minlength=100) for trial in trials])
    np.testing.assert_allclose(copies.mean(axis=0), 1, atol=0.1)
    assert copies[:, :60].var() == pytest.approx(59 / 60, abs=0.02)
    trial = trials[0]
    sets = trial.reused, trial.heldout, trial.items("fresh", 100)
    assert len({code for items in sets for code in items.prompts.codes}) == 300
    np.testing.assert_equal(trial.heldout.genuine.overall, SNAPSHOT.overall)


def test_fresh_items_are_shared_out_by_weight_with_a_few_for_every_task():
    def counts(**rules):
        trial = Sampler(random_snapshot(sizes=(60, 30, 8, 2), **rules), 0).trial(0, 100)
        return trial.items("fresh", 100).scorer.counts.tolist()

    assert counts(weighting="tasks") == [25] * 4
    assert counts() == [59, 30, 8, 3]


def test_a_larger_set_holds_a_smaller_one():
    small, large = (Sampler(SNAPSHOT, 0).trial(3, size).reused for size in (100, 300))
    assert set(zip(small.positions, small.prompts.codes, strict=True)) < set(
        zip(large.positions, large.prompts.codes, strict=True)
    )


@given(snapshots(), st.integers(5, 200), st.integers(0, 99))
def test_a_prompt_brings_all_its_items_and_scores_follow_the_draw(snapshot, size, seed):
    reused, keys = Sampler(snapshot, seed).trial(0, size).reused, np.array(snapshot.keys)
    assert reused.scorer.counts.all()
    assert (np.diff(reused.scorer.task_of_item) >= 0).all()
    for code in set(reused.prompts.codes):
        drawn = reused.positions[reused.prompts.codes == code]
        assert sorted(drawn) == np.flatnonzero(keys == keys[drawn[0]]).tolist()
    expected = reused.scorer.task_sums(snapshot.scores[:, reused.positions])
    np.testing.assert_allclose(
        reused.genuine.task_scores, reused.scorer.task_scores(expected), atol=1e-9
    )


def test_a_benchmark_translated_into_every_task_is_drawn_by_prompt():
    snapshot = random_snapshot(sizes=(20,) * 3)
    reused = (
        Sampler(rebuilt(snapshot, keys=[str(n % 20) for n in range(60)]), 0).trial(0, 60).reused
    )
    assert (len(reused), len(set(reused.prompts.codes))) == (60, 20)
