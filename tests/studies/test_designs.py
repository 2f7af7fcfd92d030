"""Entrants with models of their own, the size of a fresh set, and its price."""

from dataclasses import replace

import numpy as np
import pytest

from false_progress import Guarded, stress_test
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.routes import Flips, Lottery, Single
from false_progress.core.attack.variants import Foil
from false_progress.core.entries import Entries
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import designs, price, sizing
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.matchups import Threat
from false_progress.studies.runner import TrialRunner
from support.bundles import read_table
from support.checkout import RESULTS
from support.generated import random_scores, random_snapshot, rebuilt

SNAPSHOT = random_snapshot(models=12, sizes=(200, 120, 60, 20))
THREAT = Threat([ATTACKS["variants"]], [128], "task")


def without_the_best(snapshot, count):
    kept = np.argsort(-snapshot.overall, kind="stable")[count:]
    return rebuilt(
        snapshot, models=[snapshot.models[m] for m in kept], scores=snapshot.scores[kept]
    )


@pytest.mark.parametrize("levels", [2, 5])
@pytest.mark.parametrize("gain_pp", [-3, 0, 2])
def test_variants_differ_as_rivals_do_and_have_the_gain_asked_for(gain_pp, levels):
    snapshot = random_snapshot(models=12, sizes=(600, 400), levels=levels)
    shared = np.where(np.arange(1000) % 3, snapshot.scores[0], snapshot.scores)
    snapshot = rebuilt(snapshot, scores=shared)  # Rivals share most of their results.
    trial = Sampler(snapshot, 0).trial(0, 100_000)
    foil = Foil(0, gain_pp, trial.coins("foil"))
    tries = Flips(Single(0), foil, Lottery(trial.coins()), range(2))
    parent, first, second = (
        trial.reused.row(r).astype(float) for r in (Single(0), tries[0], tries[1])
    )
    for other in (parent, second):
        assert np.mean((first - other) ** 2) == pytest.approx(
            snapshot.disagreement.median, rel=0.05
        )
    assert 100 * np.mean(first - parent) == pytest.approx(gain_pp, abs=0.5)
    assert 100 * (trial.heldout.worth(tries[0]) - snapshot.overall[0]) == pytest.approx(
        gain_pp, abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [("swe_verified", 0.118), ("mmlu_pro", 0.244), ("helm_lite", 0.139), ("openllm_v2", 0.466)],
)
def test_the_disagreement_on_real_boards(name, expected):
    sizes = read_table(RESULTS / name, "sizes.csv").query("without_best == 0")
    assert sizes["disagreement"].to_numpy() == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("snapshot", [SNAPSHOT, load_snapshot("terminal_science")])
def test_the_size_hardly_depends_on_who_leads(snapshot):
    sizes = [
        sizing.designs(without_the_best(snapshot, n), THREAT, "task")[0].items for n in range(4)
    ]
    assert max(sizes) <= 1.4 * min(sizes)


def test_copies_of_the_leader_do_not_shrink_the_set():
    rows = [*[int(SNAPSHOT.overall.argmax())] * 9, *range(12)]
    padded = rebuilt(SNAPSHOT, models=[f"m{n}" for n in range(21)], scores=SNAPSHOT.scores[rows])
    assert padded.disagreement.median == pytest.approx(SNAPSHOT.disagreement.median, rel=0.03)


def test_graded_models_that_are_much_alike_are_no_copies():
    random = np.random.default_rng(0)
    scores = random.uniform(0.2, 0.8, 400) + random.normal(0, 0.02, (12, 400))
    assert rebuilt(SNAPSHOT, scores=scores).disagreement.median == pytest.approx(0.0008, rel=0.2)


def test_a_sealed_set_grows_with_the_teams_and_not_with_the_submissions():
    def sizes(budget, teams):
        both = sizing.designs(SNAPSHOT, THREAT._replace(budgets=[budget], teams=teams), "task")
        return [design.items for design in both]

    guarded, sealed = zip(sizes(64, 8), sizes(512, 8), sizes(512, 64), strict=True)
    assert guarded[0] < guarded[1] < guarded[2]
    assert sealed[0] == sealed[1] < sealed[2]


@pytest.mark.parametrize(("weighting", "counts"), [("items", [20, 11, 6, 3]), ("tasks", [10] * 4)])
def test_fresh_items_are_shared_by_weight_as_the_trials_draw_them(weighting, counts):
    snapshot = replace(SNAPSHOT, rules=replace(SNAPSHOT.rules, weighting=weighting))
    listed = sizing.items_by_task(snapshot, 40)["items"].tolist()
    assert listed == Sampler(snapshot, 0).trial(0, 400).items("fresh", 40).scorer.counts.tolist()
    assert listed == pytest.approx(counts, abs=1)


@pytest.mark.slow
def test_a_design_that_breaks_is_enlarged(monkeypatch):
    monkeypatch.setattr(sizing, "MARGIN", 0.7)
    threat = THREAT._replace(budgets=[32], tolerances=Tolerances(3, 4, 3))
    calculated, _ = sizing.designs(SNAPSHOT, threat, "task")
    with TrialRunner(SNAPSHOT, trials=24, seed=0) as runner:
        checked = designs.check(runner.resampled(4000), threat)
    assert checked.guarded.items > calculated.items
    assert set(checked.records[designs.FILES.attacks]["policy"]) >= {calculated.name}


def test_a_model_with_the_gain_needed_takes_the_title_four_times_in_five():
    """The newcomers here are made without the engine's help, on other trials."""
    snapshot, random = load_snapshot("terminal_science"), np.random.default_rng(0)
    snapshot = rebuilt(snapshot, scores=(snapshot.scores > 0.3) * 1.0)
    policy, wins = Guarded(1.2, 600), []
    with TrialRunner(snapshot, trials=150, seed=0) as runner:
        gain = (
            price.table(price.records(runner.resampled(70), [policy]))["gain_needed_pp"].item()
            / 100
        )
    best, square = int(snapshot.overall.argmax()), snapshot.disagreement.median + gain**2
    up, down = (
        (square + gain) / 2 / (1 - snapshot.overall[best]),
        (square - gain) / 2 / snapshot.overall[best],
    )
    for number in range(300):
        board = SimulatedBoard(Sampler(snapshot, 1).trial(number, 70), policy)
        parent = board.ranked.genuine.row(best)
        row = np.where(random.random(len(parent)) < np.where(parent, down, up), 1 - parent, parent)
        newcomer = Entries(board.ranked.scorer, row[None])
        wins.append(policy.advance(board.state, newcomer, board.coins).leader != board.state.leader)
    assert 0.7 <= np.mean(wins) <= 0.9


def test_a_higher_step_lags_further():
    with TrialRunner(SNAPSHOT, trials=20, seed=0) as runner:
        records = price.records(runner.resampled(400), [Guarded(0.5, 400), Guarded(3, 400)])
    low, high = price.table(records)["season_lag_pp"]
    assert 0 < low < high


@pytest.mark.slow
def test_noise_raises_the_gain_needed():
    """It would fall, if a newcomer had a new draw of noise for each gain that is tried."""
    options = {"attacks": ["best_of_k"], "budget": 1, "max_loss": 50, "max_inflation": 50}
    plain, noisy = (
        stress_test(
            random_scores(sizes=(200, 200)), policy=policy, policies=[], trials=100, **options
        ).to_dict()["prices"][0]["gain_needed_pp"]
        for policy in ("task", "noise:4")
    )
    assert noisy > plain + 2
