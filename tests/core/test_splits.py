from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from false_progress import InputError
from false_progress.core.coins import Coins, key_codes
from false_progress.core.sampling import Splitter, draw_halves
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.parsing.recipes import RECIPES
from support.generated import random_snapshot


def splitter(keys, tasks, share=2 / 3):
    names = tuple(f"task{task}" for task in range(max(tasks) + 1))
    return Splitter(key_codes(map(str, keys)), np.array(tasks), names, share)


def test_two_thirds_of_each_task_are_held_out_and_every_item_has_its_turn():
    tasks = np.repeat([0, 1, 2], [2, 10, 33])
    draws = np.array([splitter(range(45), tasks).draw(Coins(0, trial)) for trial in range(600)])
    assert {tuple(np.bincount(tasks[~draw])) for draw in draws} == {(1, 7, 22)}
    np.testing.assert_allclose(draws.mean(axis=0), np.array([1 / 2, 0.3, 1 / 3])[tasks], atol=0.07)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6)), min_size=2, max_size=18))
@example(
    [(task, int(key)) for task, keys in enumerate(["0012444", "001124", "03"]) for key in keys]
)
def test_duplicates_stay_together_as_near_to_the_count_as_any_split_can(items):
    tasks = np.unique([task for task, _ in sorted(items)], return_inverse=True)[1]
    keys, sizes = np.array([key for _, key in sorted(items)]), np.bincount(tasks)
    targets = np.clip(np.rint(2 / 3 * sizes), 1, sizes - 1)

    def miss(reused):
        held = np.bincount(tasks, weights=~reused)
        return np.abs(held - targets).sum() if ((held > 0) & (held < sizes)).all() else np.inf

    least = min(miss(np.array(sides)[keys]) for sides in product([False, True], repeat=7))
    if least == np.inf:
        with pytest.raises(InputError, match="task"):
            splitter(keys, tasks).draw(Coins(0))
        return
    for trial in range(2):
        reused = splitter(keys, tasks).draw(Coins(0, trial))
        assert miss(reused) == least
        assert not set(keys[reused]) & set(keys[~reused])


def test_duplicated_items_are_held_out_as_often_as_others():
    keys = [*range(10), *range(10), *range(10, 50)]
    draws = [splitter(keys, [0] * 60).draw(Coins(0, trial))[:20] for trial in range(300)]
    assert np.mean(draws) == pytest.approx(1 / 3, abs=0.02)


def test_halves_divide_each_task_unless_it_has_one_key():
    tasks = np.array([0] * 8 + [1] * 5 + [2] * 2)
    first, second = draw_halves(key_codes([*"abcdefghijklm", "z", "z"]), tasks, Coins(0))
    assert np.bincount(tasks[first]).tolist() == [4, 2, 2]
    assert np.bincount(tasks[second]).tolist() == [4, 3, 2]
    assert set(tasks[first & second]) == {2}


@pytest.mark.parametrize(("keys", "tasks", "allowed"), [(3000, 200, 0), (300, 10, 15)])
def test_many_prompts_shared_across_tasks_still_split_near_the_count(keys, tasks, allowed):
    key = np.random.default_rng(0).integers(keys, size=2000)
    task = np.repeat(np.arange(tasks), 2000 // tasks)
    tangled = splitter(key, task)
    reused = tangled.draw(Coins(0))
    assert not set(key[reused]) & set(key[~reused])
    assert np.abs(np.bincount(task, ~reused) - tangled.targets).sum() <= allowed


def test_livebench_holds_out_68_of_each_category_by_largest_remainder():
    assert RECIPES["livebench"].split_by_category
    snapshot = replace(random_snapshot(sizes=(52, 50, 55, 47, 70, 32)), split_by_category=True)
    by_task = replace(random_snapshot(sizes=(34, 34, 34)), categories=("one",) * 102)

    def held_out(snapshot):
        return Sampler(snapshot, 0).trial(0).heldout.scorer.counts.tolist()

    assert held_out(snapshot) == [35, 33, 37, 31, 47, 21]
    assert held_out(by_task) == [23, 23, 23]
    assert held_out(replace(by_task, split_by_category=True)) == [23, 23, 22]
