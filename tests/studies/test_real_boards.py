"""Boards with a past, early stopping, and the guarded design."""

import numpy as np
import pandas as pd
import pytest

from false_progress import Guarded, Plain, Stair, Tactics
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.routes import Single
from false_progress.core.policies import parse_policy
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import defence, designs, tuning
from false_progress.studies.lifespan import Tolerances, harms, lifespan
from false_progress.studies.matchups import Matchup, Threat, TrialBoards
from false_progress.studies.runner import TrialRunner, powers_of_two
from false_progress.studies.study import Setup
from support.generated import random_snapshot, rebuilt

ALL = list(ATTACKS.values())


def level_models(tasks=20, size=10):
    """Twenty models of one strength, so that whichever is best on a task is so by luck."""
    snapshot = random_snapshot(models=20, sizes=(size,) * tasks)
    return rebuilt(snapshot, scores=np.random.default_rng(0).random(snapshot.scores.shape) < 0.6)


def attacked(runner, policies, threat, stoppable=()):
    records = defence.attack(runner, policies, threat, stoppable).records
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
    sampler = Sampler(load_snapshot("swe_verified"), 0)
    for size, policy, attack, tactics, budget, expected in [
        (None, Stair(0.75), "best_per_task", Tactics(), 1, (4.8, 9.5)),
        (None, Stair(0.75), "best_per_task", Tactics(ties="strongest"), 1, (0.4, 5.1)),
        (500, Plain(), "best_per_task", Tactics(ties="strongest"), 1, (-2.0, 2.0)),
        (166, Plain(), "downgrade", Tactics(gap_pp=10), 64, (4.0, 6.5)),
        (500, Plain(), "downgrade", Tactics(gap_pp=10), 64, (4.3, 6.5)),
    ]:
        plan = {Matchup(ATTACKS[attack], policy): {tactics: [budget]}}
        found = pd.DataFrame(
            tuning._pilot(sampler.trial(n, size), plan, "task")[0] for n in range(200)
        )
        assert found.map(np.mean).mean().tolist() == pytest.approx(expected, abs=0.7)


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


@pytest.mark.parametrize(
    "clearly", [tuning._CLEARLY, -1000], ids=["sound pilots", "misleading pilots"]
)
def test_stopping_early_changes_no_lifespan(clearly, monkeypatch):
    monkeypatch.setattr(tuning, "_CLEARLY", clearly)
    policies = [parse_policy(name) for name in ("task", "aggregate", "stair:2")]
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
    plain, guarded = (TrialBoards(trial).board(policy) for policy in (Plain(), Guarded(1, 300)))
    np.testing.assert_equal(guarded.listing.scores, plain.listing.scores)
    np.testing.assert_equal(guarded.listing.merit, plain.listing.merit)
    assert guarded.listing.champion == guarded.ranked.genuine.overall.argmax()
    route = ATTACKS["task_linear"].play(guarded, 128, trial.coins(), Tactics())
    answer, expected = guarded.submit(route), plain.submit(route)
    np.testing.assert_equal(answer[:2], expected[:2])
    assert expected.leads[0]
    assert guarded.leads[-1].route != route


def test_a_seasons_end_ranks_every_submission_by_its_guarded_score():
    trial, policy = Sampler(level_models(), 0).trial(0, 200), Guarded(2, 300)
    boards, tactics = TrialBoards(trial), Tactics(blend=True, flip_share=1 / 2)
    board = boards.played_out(Matchup(ATTACKS["hill_climb"], policy), tactics, 100)
    routes = [*map(Single, range(20))]
    routes += [batch[index] for batch, scores in board.entered for index in range(len(scores))]
    scores = [board.ranked.score([route]).overall[0] for route in routes]
    top = board.top(5)
    assert len(routes) == 120
    assert [score for _, score in top] == pytest.approx(sorted(scores)[:-6:-1])
    assert [score for _, score in top] == pytest.approx(
        [board.ranked.score([r]).overall[0] for r, _ in top]
    )


@pytest.fixture
def search(monkeypatch):
    """A search whose measurements are scripted: a design lasts from some size up, by look."""

    def scripted(first, second):
        asked = []

        def measure(self, look, candidates):
            design = candidates[-1]
            asked.append((look, design.items))
            self._lasts[look, design] = 8 * (
                design.items >= (first, second)[designs.LOOKS.index(look)]
            )
            return design

        monkeypatch.setattr(designs.Search, "_measure", measure)
        runner = TrialRunner(random_snapshot(), trials=2, seed=0)
        return designs.Search([runner, runner], Threat(ALL, [8])), asked

    return scripted


@pytest.mark.parametrize("needed", [20, 70, 400, 500, 700, 3000, 20_000])
def test_the_search_finds_the_smallest_size_without_trying_all(search, needed):
    finder, asked = search(needed, needed)
    assert finder.confirmed(8).items == needed
    assert len(asked) <= 8 < len(finder.sizes) / 2


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [(500, 700, 700), (500, 1000, 1500), (500, 4000, None), (10**6, 0, None)],
)
def test_an_unconfirmed_design_gives_way_to_the_runners_up(search, first, second, found):
    design = search(first, second)[0].confirmed(8)
    assert (design and design.items) == found


@pytest.mark.parametrize(
    "policy", [*defence.POLICIES, Guarded(0.625, 1500), Guarded(1, 10**6, "category")], ids=str
)
def test_every_name_in_a_table_parses_back(policy):
    assert parse_policy(policy.name) == parse_policy(f" {policy.name.upper()}") == policy
