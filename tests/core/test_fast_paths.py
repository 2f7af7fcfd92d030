"""Each of the core's short cuts against the long way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from false_progress.bundles.verify import reference
from false_progress.core import item_sets
from false_progress.core.attack import routes
from false_progress.core.attack.blends import Blend, Blends
from false_progress.core.attack.routes import Flipped, Flips, Lottery, Prompts, Single
from false_progress.core.attack.task_linear import Voted
from false_progress.core.attack.variants import Foil
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries
from false_progress.core.trial import Sampler
from support.generated import random_snapshot, snapshots

COINS = Coins(0)


@pytest.fixture(params=["one page", "many pages"])
def pages(request, monkeypatch):
    if request.param == "many pages":
        monkeypatch.setattr(routes, "_MOST_CELLS", 1)


def rows_of(items, some):
    """Ask each router about every prompt."""
    return np.array([items.snapshot.scores[r.choose(items.prompts), items.positions] for r in some])


def assert_scored_as(entries, rows, leader):
    weights = entries.scorer.item_weights
    errors = [np.linalg.norm(weights * (d - weights @ d)) for d in rows - leader]
    np.testing.assert_allclose(entries.overall, rows @ weights, atol=1e-12)
    np.testing.assert_allclose(entries.task_scores, Entries(entries.scorer, rows).task_scores)
    np.testing.assert_allclose(entries.paired_errors(leader), errors, atol=1e-9)
    np.testing.assert_array_equal(entries.row(len(rows) - 1), rows[-1])


@given(snapshots(), st.integers(0, 99))
def test_genuine_scores_and_paired_errors_are_the_references(snapshot, seed):
    trial = Sampler(snapshot, seed).trial(0)
    plain, ours = (
        reference.Side(reference.Benchmark(snapshot), trial.is_reused),
        trial.reused.genuine,
    )
    np.testing.assert_allclose(ours.task_scores, plain.genuine, atol=1e-12)
    np.testing.assert_allclose(ours.overall, plain.overall, atol=1e-12)
    np.testing.assert_allclose(ours.paired_errors(ours.row(1)), plain.paired_errors(1), atol=1e-9)


@pytest.mark.parametrize(("levels", "weighting"), [(2, "items"), (4, "categories")])
@pytest.mark.parametrize("size", [None, 10, 700])
def test_a_batch_scores_as_its_rows_do(size, levels, weighting, pages):
    """The batches start and end within a word of coins."""
    items = Sampler(random_snapshot(levels=levels, weighting=weighting), 0).trial(0, size).reused
    by_task = np.array([[0, 1], [2, 1], [3, 3], [5, 0]])
    flips = Flips(Single(0), Single(1), Lottery(COINS), range(3, 200))
    for batch in (
        flips,
        Flips(flips[7], Blend(by_task, COINS, 5), Lottery(COINS, 2), range(250, 298)),
        Flips(Single(4), Single(4), Lottery(COINS), range(2)),
        Blends(np.array([[0, 2, 3]]), COINS, range(3, 70)),
        Blends(by_task, COINS, range(1, 6)),
    ):
        entries, rows = items.score(batch), rows_of(items, [batch[i] for i in range(len(batch))])
        assert_scored_as(entries, rows, items.genuine.row(2))
        some = np.array([len(batch) - 1, 1, 1])
        assert_scored_as(entries[some], rows[some], rows[0])


@pytest.mark.parametrize("levels", [2, 4])
def test_a_batch_of_variants_scores_as_its_rows_do(levels):
    items = Sampler(random_snapshot(levels=levels), 0).trial(0, 200).reused
    batch = Flips(Single(0), Foil(0, -1, COINS.derive("foil")), Lottery(COINS), range(70))
    rows = np.array([items.row(batch[index]) for index in range(len(batch))])
    assert_scored_as(items.score(batch), rows, items.genuine.row(0))
    assert len(np.unique(rows, axis=0)) == len(batch)


@pytest.mark.parametrize("room", [1, 10**6])
def test_remembered_rows_are_those_of_a_long_climb(room, monkeypatch):
    monkeypatch.setattr(item_sets, "_KEPT_SCORES", room)
    items, climb = Sampler(random_snapshot(levels=4), 0).trial(0).reused, [Single(0)]
    for draw in range(1500):
        climb.append(Flipped(climb[-1], Single(draw % 6), Lottery(COINS, 3), draw))
    some = [climb[step] for step in (3, 1500, 40, 41, 3)]
    np.testing.assert_array_equal([items.row(route) for route in some], rows_of(items, some))


def test_single_precision_sums_are_exact_on_a_large_task():
    items = Sampler(random_snapshot(sizes=(500,)), 0).trial(0, 200_000).reused
    batch = Flips(Single(0), Single(5), Lottery(COINS), range(3))
    rows = rows_of(items, [batch[index] for index in range(3)])
    np.testing.assert_array_equal(items.score(batch).overall, rows.mean(axis=1))


@pytest.mark.parametrize("probes", [0, 1, 64, 65, 300])
def test_votes_follow_their_formula(probes, pages):
    prompts = Prompts(np.arange(90, dtype=np.uint64), np.arange(90) // 30)
    groups = np.array([1, 0, 1])
    lead, *residuals = np.random.default_rng(0).normal(size=(1 + probes, 2))
    residuals = np.reshape(residuals, (probes, 2))
    signs = np.where(reference.coins(prompts.codes, "0/0/probe", probes), 1, -1)
    own = groups[prompts.tasks]
    expected = (signs * residuals[:, own]).sum(axis=0) if probes else lead[own]
    found = Voted((0, 1), COINS, tuple(groups), lead, residuals).votes(prompts)
    np.testing.assert_allclose(found, expected, atol=1e-9)
