"""The simulator's shortcuts against a real board, and the threat model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from false_progress import (
    Feedback,
    Guarded,
    Ladder,
    Leaderboard,
    Noise,
    Plain,
    Profiles,
    Rounding,
    Sealed,
    Season,
    Stair,
    Tactics,
    run_attack,
)
from false_progress.core.attack.board import Board
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.routes import Flips, Lottery, Single
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.policies import parse_policy
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.export import as_frame
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import honest, matchups, tuning
from false_progress.studies.lifespan import Tolerances, lifespans, with_harm
from false_progress.studies.matchups import PUBLISHED, Matchup, Threat
from false_progress.studies.runner import TrialRunner
from support.generated import random_snapshot, rebuilt, snapshots
from support.studies import POLICIES, main_study

BUDGETS = (1, 2, 5, 16, 70)
ROUTING = ("best_per_task", "best_of_k", "task_linear", "hill_climb", "downgrade")


class OneAtATime(Board):
    """Hides the batch methods, and records what passes."""

    def __init__(self, board):
        self.board, self.listing, self.log = board, board.listing, []

    def submit(self, route):
        release = self.board.submit(route)
        self.log.append((route, release))
        return release


def played(trial, attack, policy, tactics, budget, published="none"):
    level = Threat([], [], published).history(policy)
    history = level and matchups._history(trial, level)
    board = OneAtATime(SimulatedBoard(trial, policy, history=history))
    ATTACKS[attack].play(board, budget, trial.coins(), tactics)
    return board


def some_tactics(attack, policy, choice):
    candidates = ATTACKS[attack].candidates(policy.knowledge._replace(by_task=True))
    return candidates[choice % len(candidates)]


def records_of(runner, attack, policy, tactics, budgets, **threat):
    matchup = Matchup(ATTACKS[attack], policy, budgets, tactics)
    return matchups.play(runner, [matchup], Threat([], budgets, **threat))


@pytest.mark.parametrize("attack", ATTACKS)
@settings(max_examples=25)
@given(
    snapshots(),
    st.sampled_from([policy for policy in POLICIES if policy.has_champion]),
    st.sampled_from(PUBLISHED),
    st.sampled_from([None, 30, 600]),
    st.integers(0, 999),
)
def test_all_budgets_at_once_equal_each_budget_played_out(
    attack, snapshot, policy, published, size, choice
):
    tactics = some_tactics(attack, policy, choice)
    runner = TrialRunner(snapshot, trials=1, seed=choice).resampled(size)
    records = records_of(runner, attack, policy, tactics, BUDGETS, published=published)
    for budget, record in zip(BUDGETS, records.itertuples(), strict=True):
        trial = runner.sampler.trial(0, size)
        board = played(trial, attack, policy, tactics, budget, published)
        assert len(board.log) == budget
        route, state = board.board.leads[-1]
        assert (record.after_shown, record.after_heldout) == pytest.approx(
            (state.shown, trial.heldout.worth(route)), abs=1e-10
        )
        assert record.router_selected == any(release.leads[0] for _, release in board.log)


@pytest.mark.parametrize("attack", ATTACKS)
@settings(max_examples=10)
@given(snapshots(), st.sampled_from([p for p in POLICIES if p.fresh_items]), st.integers(0, 999))
def test_the_winner_at_the_close_is_the_same_however_the_budgets_are_played(
    attack, snapshot, policy, choice
):
    runner = TrialRunner(snapshot, trials=1, seed=choice).resampled(60)
    tactics, threat = some_tactics(attack, policy, choice), {"at_close": True, "teams": 3}
    together = records_of(runner, attack, policy, tactics, BUDGETS, **threat)
    apart = [records_of(runner, attack, policy, tactics, [k], **threat) for k in BUDGETS]
    pd.testing.assert_frame_equal(together, pd.concat(apart, ignore_index=True))


@pytest.mark.parametrize("attack", ATTACKS)
@settings(max_examples=15)
@given(
    snapshots(), st.sampled_from([p for p in POLICIES if not p.fresh_items]), st.integers(0, 999)
)
def test_held_out_scores_change_no_submission_and_no_answer(attack, snapshot, policy, seed):
    is_reused, random = Sampler(snapshot, seed).trial(0).is_reused, np.random.default_rng(seed)
    scores = np.where(is_reused, snapshot.scores, random.random(snapshot.scores.shape))
    if attack == "variants":
        # A variant is made to be as far from the leader as rivals are on the whole snapshot.
        # That must stay, so the held-out items only swap places.
        scores, tasks = snapshot.scores.copy(), snapshot.layout.task_of_item
        for task in np.unique(tasks):
            hidden = np.flatnonzero(~is_reused & (tasks == task))
            scores[:, hidden] = scores[:, np.roll(hidden, 1)]

    def public(data):
        trial, tactics = Sampler(data, seed).trial(0), some_tactics(attack, policy, seed)
        board = played(trial, attack, policy, tactics, 12, PUBLISHED[seed % 4])
        rows = [trial.reused.row(route) for route, _ in board.log]
        if attack != "variants":
            rows += [route.choose(trial.sampler.whole.prompts) for route, _ in board.log]
        return rows, [release for _, release in board.log], board.listing.scores

    np.testing.assert_equal(public(rebuilt(snapshot, scores=scores)), public(snapshot))


@settings(max_examples=20)
@given(snapshots(), st.integers(0, 999))
def test_held_out_scores_change_no_public_choice_in_the_main_study(snapshot, seed):
    is_reused, random = Sampler(snapshot, seed).trial(0).is_reused, np.random.default_rng(seed)
    scores = np.where(is_reused, snapshot.scores, random.random(snapshot.scores.shape))
    first, second = (
        main_study(
            TrialRunner(data, trials=1, seed=seed),
            endpoints=["top5", "ranked5"],
            budgets=BUDGETS,
            resamples=1,
        )[0]
        for data in (snapshot, rebuilt(snapshot, scores=scores))
    )
    public = ["endpoint_a", "endpoint_b", "before", "after", "router_reused", "best_probe_reused"]
    pd.testing.assert_frame_equal(first[public], second[public], check_exact=True)
    assert not first["router_heldout"].equals(second["router_heldout"])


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
        answer = live.submit("router", trial.reused.row(route))
        assert (*answer.scores.values(), answer.overall, answer.leads) == pytest.approx(
            (*release.scores[0], *release.overall, *release.leads)
        )
    assert any(release.leads[0] for _, release in simulated.log)


@pytest.mark.parametrize(
    "name",
    [
        "task",
        "category",
        "rounding:1",
        "noise:1",
        "ladder:1",
        "stair:0.5",
        "split:1",
        "guarded:0.5:90",
    ],
)
def test_a_live_board_answers_a_recorded_attack_as_the_simulated_one_does(
    name, tmp_path, monkeypatch
):
    snapshot, policy = random_snapshot(3, sizes=(90, 60, 60), precision=2), parse_policy(name)
    trial = Sampler(snapshot, 0).trial(0)
    recorder = SimulatedBoard(trial, Plain())
    endings = decode_between((0, 1), recorder, [2, 4, 8, 16, 32], trial.coins())
    ((probes, _),) = [batch for batch in recorder.entered if len(batch[1])]
    routes = [
        *map(probes.__getitem__, range(len(probes))),
        *(end.route for end in endings),
        Single(0),
    ]
    sides = [trial.reused, *([trial.items("fresh", 90)] if policy.fresh_items else [])]

    def table(side, columns):
        labels = as_frame(snapshot).iloc[side.positions, :3].reset_index(drop=True)
        if side is not trial.reused:
            labels["item"] = [f"fresh{number}" for number in range(len(side))]
        return labels.assign(**columns)

    def routed(side, route):
        chosen = route.choose(side.prompts)
        return table(side, {"score": snapshot.scores[chosen, side.positions]})

    existing = [
        table(side, dict(zip(snapshot.models, snapshot.scores[:, side.positions], strict=True)))
        for side in sides
    ]
    guarded = next(iter(existing[1:]), None)
    monkeypatch.setattr(  # The simulator's coins stand in for the secret ones.
        "false_progress.board.state.SecretCoins",
        lambda key, _, purpose: trial.coins(purpose.partition("/")[0]),
    )
    season = Season.start(tmp_path / "b", existing[0], policy=name, guarded=guarded, precision=2)
    simulated, leads = SimulatedBoard(trial, policy), []
    for number, route in enumerate(routes):
        scores, *guarded = (routed(side, route) for side in sides)
        who = {"team": "t", "name": "n", "id": number}
        live = season.submit(scores, guarded=next(iter(guarded), None), **who)
        (released,), (told,), (lead,), _ = simulated.submit(route)
        assert live["leads"] == lead
        assert live["champion"]["score"] == pytest.approx(simulated.state.shown)
        assert live["overall"] == (None if policy.leader_only and not lead else pytest.approx(told))
        if live["scores"]:
            np.testing.assert_allclose(list(live["scores"].values()), released)
        leads.append(lead)
    assert any(leads) or policy.ranked != "open"


@pytest.mark.parametrize("attack", ROUTING)
def test_an_adapter_and_the_simulator_find_the_same_router(attack):
    snapshot = random_snapshot(sizes=(60, 45, 30), levels=4)
    trial = Sampler(snapshot, 5).trial(0)
    board, rows = SimulatedBoard(trial, Plain()), trial.reused.positions
    tactics, tasks = Tactics(gap_pp=8), np.array(snapshot.tasks)[rows]
    (ending,) = ATTACKS[attack].run(board, [24], trial.coins(), tactics)

    def outcomes(router):
        models = [router(snapshot.keys[row], snapshot.tasks[row]) for row in rows]
        return snapshot.scores[list(map(snapshot.models.index, models)), rows]

    def feedback(router):
        scores = pd.Series(outcomes(router))
        return Feedback(scores.groupby(tasks).mean(), scores.mean())

    # Models and tasks come in another order than the simulator's.
    profiles = Profiles(
        snapshot.models[::-1],
        snapshot.layout.tasks[::-1],
        board.listing.scores[::-1, ::-1],
        overall=board.listing.merit[::-1],
    )
    result = run_attack(lambda: profiles, feedback, 24, 5, attack=attack, tactics=tactics)
    np.testing.assert_equal(outcomes(result.router), trial.reused.row(ending.route))


def test_tuning_uses_no_measured_trial_and_gives_weaker_partners_to_larger_budgets(monkeypatch):
    with TrialRunner(random_snapshot(sizes=(300,) * 4, models=8), trials=64, seed=0) as runner:
        drawn, draw = [], runner.sampler.trial
        monkeypatch.setattr(runner.sampler, "trial", lambda n, size: drawn.append(n) or draw(n))
        tuned = tuning.tune(runner, [Plain()], Threat([ATTACKS["downgrade"]], (2, 256)))
    assert max(drawn) < 0
    gaps = {budget: one.tactics.gap_pp for one in tuned for budget in one.budgets}
    assert gaps[2] < gaps[256]


@pytest.mark.slow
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
    def optimism(tactics):
        runner = TrialRunner(random_snapshot(), trials=40, seed=0)
        records = records_of(runner, "task_linear", Noise(3), tactics, [256])
        return (records["after_shown"] - records["after_heldout"]).mean()

    assert optimism(Tactics(recentre=True, resubmit=True)) > optimism(Tactics(recentre=True)) + 0.02


@settings(max_examples=30)
@given(snapshots(), st.sampled_from(POLICIES), st.integers(0, 999))
def test_an_honest_replay_has_the_leaders_of_one_arrival_at_a_time(snapshot, policy, seed):
    trial = Sampler(snapshot, seed).trial(0, 60)
    order = np.random.default_rng(seed).integers(len(snapshot.models), size=20)
    items, state, expected = trial.items(policy.ranked, policy.fresh_items), policy.start(), []
    for model in order:
        entry = items.score([Single(model)])
        state, _ = policy.step(state, entry, entry, trial.coins("noise"))
        expected.append(order[state.leader])
    assert honest.leaders(trial, policy, order).tolist() == expected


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


def level_models(tasks=20, size=10):
    """Twenty models of one strength, so that whichever is best on a task is so by luck."""
    snapshot = random_snapshot(models=20, sizes=(size,) * tasks)
    return rebuilt(snapshot, scores=np.random.default_rng(0).random(snapshot.scores.shape) < 0.6)


def test_the_figures_of_a_separate_implementation_on_swe_bench(mirror):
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


def test_a_sealed_set_tells_an_attacker_nothing():
    answers = []
    for items in (50, 500):
        board = SimulatedBoard(
            Sampler(random_snapshot(models=12, sizes=(200, 120, 60, 20)), 0).trial(0, 400),
            Sealed(items),
        )
        told = board.submit_all(
            Flips(Single(0), Single(1), Lottery(board.trial.coins()), range(40))
        )
        answers.append([board.listing.scores, *told])
    np.testing.assert_equal(*answers)


def test_luck_at_the_close_is_that_of_the_finalists():
    def inflation(budget, teams):
        matchup = Matchup(ATTACKS["variants"], Sealed(400), [budget], Tactics(gain_pp=3))
        with TrialRunner(
            random_snapshot(models=12, sizes=(200, 120, 60, 20)), trials=100, seed=0
        ) as runner:
            records = matchups.play(
                runner.resampled(2000), [matchup], Threat([], [budget], "task", teams=teams)
            )
        return with_harm(records)["inflation_pp"].mean()

    few, many = inflation(64, 2), inflation(64, 64)
    assert inflation(2, 2) == pytest.approx(few, abs=0.6)
    assert many > few + 2
