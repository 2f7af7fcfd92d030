"""Every policy is one step, whoever calls it and however many entries they bring."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from false_progress import Feedback, Guarded, Ladder, Leaderboard, Sealed, Stair, stress_test
from false_progress.core.attack.board import Releases
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries
from false_progress.core.policies import KINDS, parse_policy
from false_progress.extend.policy import as_policy
from support.generated import random_scores, snapshots
from support.studies import POLICIES


class Forgetful:
    """A user's policy with state and randomness: the leader's score wears away."""

    best = -1.0

    def release(self, entry, rng):
        self.best -= rng.random() / 50
        leads = entry.overall > self.best
        self.best = max(self.best, entry.overall)
        return Feedback(overall=entry.overall if leads else None, leads=leads)


@dataclass(frozen=True)
class FixedFloor(Stair):
    kind = "floor"

    def least_margin(self, leader):
        return 0.08


def test_these_tests_know_every_kind_of_policy():
    assert {policy.kind for policy in POLICIES} == set(KINDS)


@pytest.mark.parametrize(
    "policy", [*POLICIES, FixedFloor(0.1), as_policy(Forgetful())], ids=lambda p: p.name
)
@settings(max_examples=8)
@given(snapshots(), st.integers(0, 999), st.booleans())
def test_a_batch_gives_what_one_entry_at_a_time_does(policy, snapshot, seed, has_genuine):
    coins, random = Coins(seed), np.random.default_rng(seed)
    skill = np.linspace(0.3, 0.7, 150)[:, None]  # More than a ladder compares at once
    profiled, ranked = (
        Entries(snapshot.scorer, 1.0 * (random.random((150, len(snapshot.items))) < skill))
        for _ in range(2)
    )

    def start():
        return policy.open(profiled[:3], ranked[:3], coins)[0] if has_genuine else policy.start()

    def taking(most):
        state, told = start(), []
        while state.count < len(ranked):
            some = slice(state.count, state.count + most)
            unread = policy.advance(state.copy(), ranked[some], coins)
            state, answers = policy.step(state, profiled[some], ranked[some], coins)
            assert unread[:3] == state[:3]
            told.append(answers)
        return state, Releases.joined(told, told[0].scores.shape[1])

    (together, all_told), (singly, each_told) = taking(len(ranked)), taking(1)
    assert together[:3] == pytest.approx(singly[:3])
    for first, second in zip(all_told, each_told, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-12)


@pytest.mark.parametrize(
    ("policy", "floor"),
    [
        (Ladder(1), lambda leader: 0),
        (Stair(0.75), lambda leader: 0.75 * leader.std() / math.sqrt(len(leader))),
        (FixedFloor(0.1), lambda leader: 0.08),
    ],
    ids=["ladder", "stair", "subclass"],
)
def test_a_ladder_is_blum_and_hardts_rule_above_its_floor(policy, floor):
    random, board = np.random.default_rng(0), Leaderboard(policy, ["task"] * 200)
    leader, changes = 1.0 * (random.random(200) < 0.3), 0
    board.submit("first", leader)
    for _ in range(200):
        entry = np.where(random.random(200) < random.random() / 4, random.random(200) < 0.7, leader)
        step = policy.z * np.std(entry - leader, ddof=1) / math.sqrt(200)
        leads = entry.mean() - leader.mean() > max(step, floor(leader)) + 1e-10
        assert board.submit("next", entry).leads == leads
        leader, changes = (entry if leads else leader), changes + leads
    assert 2 < changes < 100


def test_a_stair_with_another_floor_gets_its_own_honest_cost():
    scores = random_scores(sizes=(300, 300))
    options = {"attacks": ["best_per_task"], "budget": 8, "trials": 8, "published": "none"}
    report = stress_test(scores, policy=FixedFloor(0.1), policies=[Stair(0.1)], **options)
    costs = report.summary.query("metric == 'honest_cost_late_pp'").set_index("policy")["mean"]
    # The best model is about 4 pp ahead of the next, which is between the two floors.
    assert costs["floor:0.1"] > costs["stair:0.1"] + 1


@pytest.mark.parametrize(
    "policy", [*POLICIES, Guarded(1, 10**6, "category"), Sealed(1500, "aggregate")], ids=str
)
def test_every_name_in_a_table_parses_back(policy):
    assert parse_policy(policy.name) == parse_policy(f" {policy.name.upper()}") == policy
