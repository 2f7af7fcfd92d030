import numpy as np
import pytest
from false_progress.core.attack.prompts import Lottery, Prompts

from false_progress.core.arithmetic import comparable, ranks, round_to_step
from false_progress.core.attack.blends import Blends, Mix
from false_progress.core.attack.routes import Flips, Single
from false_progress.core.attack.task_linear import Decoder
from false_progress.core.coins import Coins
from false_progress.core.entries import ListedEntries
from false_progress.core.metrics import pooled_win_rates, win_rates
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot, prompt_key
from false_progress.core.trial import Sampler
from false_progress.errors import InputError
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


@pytest.mark.parametrize("weighting", ["categories", "items"])
@pytest.mark.parametrize("levels", [2, 4])
@pytest.mark.parametrize("size", [None, 10, 64, 84, 2560, 17_000])
def test_fast_scores_and_paired_errors_follow_their_definitions(size, levels, weighting):
    """Sums of bits, of doubles, and small products; batches that start and end within a page."""
    snapshot = random_snapshot(levels=levels, weighting=weighting)
    trial = Sampler(snapshot, 0).trial(0, size)
    items, weights, coins = trial.reused, trial.reused.scorer.item_weights, trial.coins()
    prompts, leader = Prompts(items.codes, items.scorer.task_of_item), items.genuine.entry(2)
    mix = Mix.of((0, 2, 3), coins.derive("blend"))
    flips = Flips(Single(0), Single(1), Lottery(coins), range(3, 300))
    turns = Flips(flips[7], Blends(mix, range(5, 8)), Lottery(coins, 2), range(250, 298))
    cases = [(items.genuine, list(map(Single, range(len(snapshot.models)))))]
    batches = flips, Blends(mix, range(3, 70)), turns
    cases += [(items.score_batch(batch), list(batch)) for batch in batches]
    searches = [(items.score_batch(batch, profiles=False), list(batch)) for batch in batches]
    cases += [(items.score(routes := [turns[40], Single(2)]), routes)]
    for number, (entries, routes) in enumerate(cases + searches):
        rows = np.array([snapshot.scores[r.choose(prompts), items.positions] for r in routes])
        if number < len(cases):
            np.testing.assert_allclose(entries.task_sums, items.scorer.task_sums(rows), atol=1e-9)
        np.testing.assert_allclose(entries.overall, rows @ weights, atol=1e-12)
        own = ListedEntries(items.scorer, rows).entry(1)
        assert entries.entry(1).standard_error == pytest.approx(own.standard_error)
        np.testing.assert_array_equal(entries.item_scores(len(rows) - 1), rows[-1])
        errors = [np.linalg.norm(weights * (d - weights @ d)) for d in rows - leader.item_scores]
        found = entries.paired_errors(leader, np.arange(len(rows)))
        assert found == pytest.approx(errors, abs=1e-12)


@pytest.mark.parametrize("counts", [(0,), (0, 1, 3, 7, 8), (2, 64, 65, 300), (511,)], ids=str)
@pytest.mark.parametrize(("size", "groups"), [(1, 1), (90, 3), (700, 3), (9000, 1)])
def test_votes_follow_their_definition(size, groups, counts):
    """Tables for four probes and for eight, with counts inside a run, on its edge and far apart."""
    random, coins = np.random.default_rng(0), Coins(0)
    prompts = Prompts(np.arange(size, dtype=np.uint64), np.arange(size) * groups // size)
    evidence = random.normal(size=(1 + counts[-1], groups))
    decoder = Decoder(0, 1, coins, tuple(range(groups)), evidence.tobytes(), counts)
    signs = 2.0 * prompts.picked(Lottery(coins), range(counts[-1])) - 1
    terms = signs * evidence[1:, prompts.tasks]
    expected = [terms[:n].sum(axis=0) if n else evidence[0, prompts.tasks] for n in counts]
    np.testing.assert_allclose(decoder.votes(prompts), expected, atol=1e-9)


def test_prompt_keys_ignore_white_space_and_unicode_form():
    assert (
        prompt_key(" caf\u00e9 \n au lait")
        == prompt_key("cafe\u0301 au\tlait")
        != prompt_key("cafe au lait")
    )
