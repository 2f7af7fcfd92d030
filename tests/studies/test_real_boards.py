"""Boards with a past, early stopping, and the guarded design."""

import numpy as np
import pytest

from false_progress import Guarded, Plain, Sealed, Stair, Tactics
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.routes import Single
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import defence, matchups
from false_progress.studies.lifespan import Tolerances, harms, lifespan, with_harm
from false_progress.studies.matchups import Matchup, Threat
from false_progress.studies.runner import TrialRunner, powers_of_two
from false_progress.studies.study import Setup
from support.generated import random_snapshot, rebuilt

ALL = list(ATTACKS.values())


def level_models(tasks=20, size=10):
    """Twenty models of one strength, so that whichever is best on a task is so by luck."""
    snapshot = random_snapshot(models=20, sizes=(size,) * tasks)
    return rebuilt(snapshot, scores=np.random.default_rng(0).random(snapshot.scores.shape) < 0.6)


def attacked(runner, policies, threat, stoppable=()):
    records, _ = defence.attack(runner, policies, threat, stoppable)
    return defence.summary(records, Setup.of(runner), "")


def mean(summary, metric, **where):
    query = " and ".join(
        f"{key} == {value!r}" for key, value in (where | {"metric": metric}).items()
    )
    return summary.query(query)["mean"].item()


def test_history_breaks_a_stair_and_not_a_guarded_set():
    with TrialRunner(level_models(), trials=30, seed=0) as runner:
        inflation = {
            (policy.kind, published): mean(
                attacked(runner, [policy], Threat(ALL[:1], [1], published)),
                "inflation_pp",
                submissions=1,
            )
            for policy in (Stair(0.75), Guarded(0.75, 2000))
            for published in ("none", "aggregate", "task")
        }
    assert inflation["stair", "none"] == inflation["stair", "aggregate"] == 0
    assert inflation["stair", "task"] > 20
    assert inflation["guarded", "task"] < 0


def test_the_figures_of_a_separate_implementation_on_swe_bench(shared, monkeypatch):
    monkeypatch.setenv("FALSE_PROGRESS_DATA", str(shared / "snapshots" / "mirror"))
    runner = TrialRunner(load_snapshot("swe_verified"), trials=200, seed=0)
    for size, policy, attack, tactics, budget, expected in [
        (None, Stair(0.75), "best_per_task", Tactics(), 1, (4.8, 9.5)),
        (None, Stair(0.75), "best_per_task", Tactics(ties="strongest"), 1, (0.4, 5.1)),
        (500, Plain(), "best_per_task", Tactics(ties="strongest"), 1, (-2.0, 2.0)),
        (166, Plain(), "downgrade", Tactics(gap_pp=10), 64, (4.0, 6.5)),
        (500, Plain(), "downgrade", Tactics(gap_pp=10), 64, (4.3, 6.5)),
    ]:
        matchup = Matchup(ATTACKS[attack], policy, [budget], tactics)
        records = matchups.play(runner.resampled(size), [matchup], Threat([], [budget], "task"))
        found = with_harm(records)[["selection_loss_pp", "inflation_pp"]].mean()
        assert found.tolist() == pytest.approx(expected, abs=0.7)


def test_public_item_results_give_the_ceiling_under_any_policy_on_those_items():
    snapshot = random_snapshot()
    policies = [Plain("aggregate"), Stair(1), Guarded(1, 100)]
    with TrialRunner(snapshot, trials=100, seed=0) as runner:
        summary = attacked(runner.resampled(84), policies, Threat(ALL[:1], [1], "items"))
    ceiling = [
        mean(summary, "router_selected", attack="best_per_item", policy=p.name) for p in policies
    ]
    assert ceiling == [1, 1, 0]
    best = 100 * (snapshot.scores.max(axis=0).mean() - snapshot.overall.max())
    assert mean(summary, "inflation_pp", attack="best_per_item", policy="stair:1") == pytest.approx(
        best, abs=2.5
    )


def test_stopping_early_changes_no_lifespan():
    policies = [Plain(), Plain("aggregate"), Stair(5)]
    threat = Threat(ALL, powers_of_two(32), "task", Tolerances(3, 5))
    with TrialRunner(random_snapshot(sizes=(100,) * 4), trials=16, seed=0) as runner:
        whole, stopped = (attacked(runner, policies, threat, may) for may in ((), policies))
    lifespans = [
        [lifespan(rows)[:2] for _, rows in harms(summary, threat.tolerances).groupby("policy")]
        for summary in (whole, stopped)
    ]
    assert lifespans[0] == lifespans[1]
    assert {at_least for _, at_least in lifespans[0]} == {True, False}
    assert len(stopped) < len(whole)


def test_a_guarded_board_releases_open_scores_and_only_the_champion_of_the_rest():
    trial = Sampler(level_models(), 0).trial(0, 200)
    plain, guarded = (SimulatedBoard(trial, policy) for policy in (Plain(), Guarded(1, 300)))
    np.testing.assert_equal(guarded.listing.scores, plain.listing.scores)
    np.testing.assert_equal(guarded.listing.merit, plain.listing.merit)
    assert guarded.listing.champion == guarded.ranked.genuine.overall.argmax()
    route = ATTACKS["task_linear"].play(guarded, 128, trial.coins(), Tactics())
    answer, expected = guarded.submit(route), plain.submit(route)
    np.testing.assert_equal(answer[:2], expected[:2])
    assert expected.leads[0]
    assert guarded.leads[-1].route != route


def test_a_sealed_board_answers_as_a_plain_one_whatever_its_fresh_items():
    trial = Sampler(level_models(), 0).trial(0, 200)
    boards = [SimulatedBoard(trial, policy) for policy in (Plain(), Sealed(50), Sealed(300))]
    routes = [ATTACKS["hill_climb"].play(one, 64, trial.coins(), Tactics()) for one in boards]
    plain, *sealed = (
        (one.listing.champion, one.state.leader, one.submit(route))
        for one, route in zip(boards, routes, strict=True)
    )
    np.testing.assert_equal(sealed, [plain, plain])


@pytest.mark.parametrize("teams", [1, 4, 200])
def test_the_winner_is_the_best_finalist_on_the_fresh_items(teams):
    for trial in map(Sampler(level_models(), 0).trial, range(5)):
        board, tactics = SimulatedBoard(trial, Sealed(300)), Tactics(blend=True)
        (ending,) = ATTACKS["best_of_k"].run(board, [100], trial.coins(), tactics)
        ((batch, _),) = board.entered
        made = [batch[index] for index in range(100)]
        marked = [lead.route for lead in board.leads[1:][-1:]]
        finalists = [*map(Single, range(20)), *(made + marked)[-teams:]]
        scores = trial.items("fresh", 300).score(finalists).overall
        assert board.winner_after(ending, teams).state.shown == pytest.approx(scores.max())
