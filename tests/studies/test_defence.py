"""The simulator's shortcuts against a real board, and the threat model."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from false_progress import Guarded, Ladder, Leaderboard, Noise, Plain, Rounding, Stair, Tactics
from false_progress.adapter.route_format import encode
from false_progress.core.attack.board import Board
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.endpoints import POOLS, choose_endpoints
from false_progress.core.policies import Split
from false_progress.core.trial import Sampler
from false_progress.studies import defence, honest, tuning
from false_progress.studies.lifespan import Tolerances, lifespans
from false_progress.studies.matchups import PUBLISHED, Matchup, Threat, TrialBoards, representatives
from false_progress.studies.pair_attack import PairAttack
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import Setup
from support.generated import random_snapshot, rebuilt, snapshots

BUDGETS = (1, 2, 5, 16, 70)


class OneAtATime(Board):
    """Hides the batch methods, and records what passes."""

    def __init__(self, board):
        self.board, self.listing, self.log = board, board.listing, []

    def submit(self, route):
        release = self.board.submit(route)
        self.log.append((route, release))
        return release


def played(trial, attack, policy, tactics, budget, published="none"):
    board = OneAtATime(TrialBoards(trial, published).board(policy))
    ATTACKS[attack].play(board, budget, trial.coins(), tactics)
    return board


def some_tactics(attack, policy, choice):
    candidates = ATTACKS[attack].candidates(policy.knowledge._replace(by_task=True))
    return candidates[choice % len(candidates)]


@pytest.mark.parametrize("attack", ATTACKS)
@settings(max_examples=40)
@given(
    snapshots(),
    st.sampled_from([*defence.POLICIES, Guarded(0.5, 40), Guarded(0.5, 40, "aggregate")]),
    st.sampled_from(PUBLISHED),
    st.sampled_from([None, 30, 1600]),
    st.integers(0, 999),
)
def test_all_budgets_at_once_equal_each_budget_played_out(
    attack, snapshot, policy, published, size, choice
):
    tactics, sampler = some_tactics(attack, policy, choice), Sampler(snapshot, choice)
    trial, plan = sampler.trial(0, size), {Matchup(ATTACKS[attack], policy): {tactics: BUDGETS}}
    ((_, _, winners),) = TrialBoards(trial, published).play(plan)
    for budget, winner in zip(BUDGETS, winners, strict=True):
        board = played(sampler.trial(0, size), attack, policy, tactics, budget, published)
        assert len(board.log) == budget
        since, route, leader = board.board.leads[-1]
        heldout = trial.heldout.score([route]).overall[0]
        assert winner == pytest.approx((leader.shown, heldout, since > 0), abs=1e-10)


@pytest.mark.parametrize("attack", ATTACKS)
@settings(max_examples=20)
@given(snapshots(), st.sampled_from(defence.POLICIES), st.integers(0, 999))
def test_held_out_scores_change_no_submission_and_no_public_choice(attack, snapshot, policy, seed):
    is_reused = Sampler(snapshot, seed).trial(0).is_reused
    others = np.random.default_rng(seed).random(snapshot.scores.shape)
    changed = rebuilt(snapshot, scores=np.where(is_reused, snapshot.scores, others))

    def public(data):
        trial = Sampler(data, seed).trial(0)
        board = played(
            trial, attack, policy, some_tactics(attack, policy, seed), 12, PUBLISHED[seed % 4]
        )
        pair_attack = PairAttack(trial, Plain(data.rules.feedback), data.rules.ranking)
        pairs = [choose_endpoints(pair_attack.listing, rule) for rule in POOLS]
        record = pair_attack.run(pairs[-1], BUDGETS)
        choices = [record[name] for name in ("before", "after", "router_reused")]
        log = [(encode(route), release) for route, release in board.log]
        return [log, pairs, choices, board.listing.scores], trial.heldout_overall

    (first, first_heldout), (second, second_heldout) = public(snapshot), public(changed)
    np.testing.assert_equal(first, second)
    assert not np.array_equal(first_heldout, second_heldout)


@pytest.mark.parametrize("policy", [Plain("category"), Rounding(2), Ladder(1), Stair(0.5)], ids=str)
def test_the_public_leaderboard_answers_as_the_simulator_does(policy):
    snapshot = random_snapshot(sizes=(90, 60, 45), levels=4, weighting="categories", precision=2)
    trial = Sampler(snapshot, 0).trial(0)
    simulated = played(trial, "hill_climb", policy, Tactics(flip_share=0.25), 200)
    rows = trial.reused.positions
    live = Leaderboard(
        policy,
        [snapshot.tasks[row] for row in rows],
        categories=[snapshot.categories[row] for row in rows],
        weighting="categories",
        precision=2,
    )
    live.submit("leader", snapshot.scores[simulated.listing.order[0], rows])
    for route, release in simulated.log:
        answer = live.submit("router", trial.reused.score([route]).item_scores(0))
        assert (*answer.scores.values(), answer.overall, answer.leads) == pytest.approx(
            (*release.scores[0], *release.overall, *release.leads)
        )
    assert any(release.leads[0] for _, release in simulated.log)


@pytest.mark.parametrize("published", ["none", "category", "task"])
@pytest.mark.parametrize("own_categories", [True, False])
def test_matchups_that_share_a_representative_do_give_the_same_result(published, own_categories):
    snapshot = random_snapshot()
    snapshot = rebuilt(snapshot, categories=snapshot.tasks) if own_categories else snapshot
    trial = Sampler(snapshot, 0).trial(0)
    matchups = [
        Matchup(attack, policy) for attack in ATTACKS.values() for policy in defence.POLICIES
    ]
    stand_in = representatives(matchups, published, trial.layout)
    tactics = Tactics(blend=True, by_task=True, rivals=2, head_start=True)
    plan = {matchup: {tactics: BUDGETS} for matchup in matchups}
    results = {matchup: winners for matchup, _, winners in TrialBoards(trial, published).play(plan)}
    assert len(set(stand_in.values())) < len(matchups) or (published, own_categories) == (
        "none",
        False,
    )
    assert all(results[matchup] == results[same] for matchup, same in stand_in.items())


def test_tuning_uses_no_measured_trial_and_gives_weaker_partners_to_larger_budgets(monkeypatch):
    snapshot = random_snapshot(sizes=(300,) * 4, models=8)
    matchup = Matchup(ATTACKS["downgrade"], Plain())
    with TrialRunner(snapshot, trials=64, seed=0) as runner:
        drawn, draw = [], runner.sampler.trial
        monkeypatch.setattr(runner.sampler, "trial", lambda n, size: drawn.append(n) or draw(n))
        plan, _ = tuning.tune(runner, {matchup: matchup}, Threat([], (2, 256)), {})
    assert max(drawn) < 0
    gaps = {k: tactics.gap_pp for tactics, budgets in plan[matchup].items() for k in budgets}
    assert gaps[2] < gaps[256]


def mean_harm(policy, tactics, budget, snapshot):
    sampler, plan = (
        Sampler(snapshot, 0),
        {Matchup(ATTACKS["task_linear"], policy): {tactics: [budget]}},
    )
    winners = [next(TrialBoards(sampler.trial(number)).play(plan))[2][0] for number in range(40)]
    return np.mean([winner.shown - winner.heldout for winner in winners])


def test_probing_at_an_edge_beats_coarse_rounding():
    scores = np.random.default_rng(0).random((6, 3000)) < 0.6  # Far from the edges at 55 and 65.
    scores[-1] = 0
    snapshot, policy = rebuilt(random_snapshot(sizes=(3000,)), scores=scores), Rounding(10)

    def final_score(tactics):
        trials = list(map(Sampler(snapshot, 0).trial, range(20)))
        routes = [played(trial, "task_linear", policy, tactics, 128).log[-1][0] for trial in trials]
        return np.mean([t.reused.score([r]).overall for t, r in zip(trials, routes, strict=True)])

    blind = final_score(Tactics(recentre=True))
    assert final_score(Tactics(recentre=True, edge_step_pp=10)) > blind + 0.02


def test_resubmitting_exploits_noise():
    snapshot = random_snapshot()
    once = mean_harm(Noise(3), Tactics(recentre=True), 256, snapshot)
    assert mean_harm(Noise(3), Tactics(recentre=True, resubmit=True), 256, snapshot) > once + 0.02


@settings(max_examples=60)
@given(snapshots(), st.sampled_from([None, 30]), st.integers(0, 999), st.sampled_from([1, 7, 40]))
def test_replaying_all_steps_at_once_gives_the_referees_leaders(snapshot, size, seed, budget):
    kinds = Ladder, Stair, Split, lambda z: Guarded(z, 40)
    policies = [kind(z) for kind in kinds for z in (2, 0.1, 1, 0.5)]
    trial = Sampler(snapshot, seed).trial(0, size)
    (fast,) = honest._costs(trial, policies, budget, {})
    with mock.patch.object(honest, "_ladders", return_value={}):
        (refereed,) = honest._costs(trial, policies, budget, {})
    np.testing.assert_equal(fast, refereed)


def test_freezing_the_board_is_not_free_and_no_restriction_is():
    with TrialRunner(random_snapshot(sizes=(300, 300)), trials=10, seed=0) as runner:
        policies = [Plain(), Plain("aggregate"), Ladder(1000)]
        records = honest.costs(runner, policies, 32), honest.learned(runner, policies)
    rows = pd.concat(honest.summary(part, Setup.of(runner), "", 32) for part in records)
    means = rows.set_index(["policy", "metric"])["mean"]
    assert means["task", "told_own_score"] == 1
    assert means["ladder:1000", "told_own_score"] == pytest.approx(1 / 6)
    assert means["task", "honest_cost_late_pp"] == means["aggregate", "honest_cost_random_pp"] == 0
    assert (
        means["ladder:1000", "honest_cost_late_pp"]
        > means["ladder:1000", "honest_cost_random_pp"]
        > 3
    )
    assert means["task", "pairs_ordered"] > 0.7 > means["ladder:1000", "pairs_ordered"]
    assert means["task", "task_error_pp"] > 0
    assert np.isnan(means["aggregate", "task_error_pp"])


def test_the_defence_study_does_not_depend_on_jobs():
    def run(jobs):
        with TrialRunner(random_snapshot(levels=4), trials=3, seed=0, jobs=jobs) as runner:
            threat = Threat(list(ATTACKS.values()), (1, 8), "task")
            return defence.attack(
                runner.resampled(90), defence.POLICIES, threat, defence.POLICIES
            ).records

    pd.testing.assert_frame_equal(run(1), run(2), check_exact=True)


@pytest.mark.parametrize(
    ("losses", "inflations", "expected"),
    [
        ([0, 0, 1], [0, 0, 2], (4, True, None)),
        ([1.1, 0, 0], [0, 0, 0], (0, False, "loser")),
        ([0, 1.1, 0], [0, 0, 9], (1, False, "loser")),
        ([0, 0, 1.1], [0, 0, 2.5], (2, False, "inflater")),
    ],
)
def test_a_lifespan_ends_before_the_first_budget_that_fails(losses, inflations, expected):
    rows = [
        (attack, "p", budget, metric, 0.0, high)
        for attack, metric, highs in (
            ("loser", "selection_loss_pp", losses),
            ("inflater", "inflation_pp", inflations),
        )
        for budget, high in zip((1, 2, 4), highs, strict=True)
    ]
    rows += [("honest", "p", 4, "honest_cost_random_pp", 0.2, 0.3)]
    rows += [("honest", "p", 4, "honest_cost_late_pp", 0.1, 0.4)]
    summary = pd.DataFrame(
        rows, columns=["attack", "policy", "submissions", "metric", "mean", "high"]
    )
    assert tuple(lifespans(summary.assign(trials=9), Tolerances()).iloc[0]) == (
        "p",
        *expected,
        0.2,
        0.4,
    )
