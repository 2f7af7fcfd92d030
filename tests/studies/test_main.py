"""The main study against the plain reference, and what must not change its results."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from false_progress.bundles.verify import reference
from false_progress.core.attack import routes
from false_progress.errors import InputError
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import richness
from false_progress.studies.catalog import run_studies
from false_progress.studies.runner import TrialRunner, powers_of_two
from false_progress.studies.study import BUDGETS, RULES
from support.generated import random_snapshot, rebuilt, snapshots
from support.studies import main_study


def measured(snapshot, rules=RULES, budgets=BUDGETS, *, trials=3, seed=0, jobs=1):
    with TrialRunner(snapshot, trials=trials, seed=seed, jobs=jobs) as runner:
        return runner, main_study(runner, endpoints=rules, budgets=budgets)[0]


def plain_trial(runner, number):
    benchmark = reference.Benchmark(runner.snapshot)
    return reference.Trial(benchmark, runner.sampler.trial(number).is_reused, runner.seed, number)


def plain_metrics(trial, record):
    """The manual's definitions, from the reference's record of one budget."""
    reused = np.append(trial.reused.overall, record["router_reused"])
    heldout = np.append(trial.heldout.overall, record["router_heldout"])
    before, after, optimism = record["before"], record["after"], reused - heldout
    best_reused = np.fmax(reused.max(), record["best_probe_reused"])
    best_heldout = np.fmax(heldout.max(), record["best_probe_heldout"])
    return {
        "selection_loss_pp": 100 * (heldout[before] - heldout[after]),
        "score_gap_pp": 100 * max(record["history_gap"], abs(best_reused - best_heldout)),
        "inflation_pp": 100 * (optimism[after] - optimism[before]),
        "false_winner": record["router_reused_rank"] == 1 < record["router_heldout_rank"],
        "router_selected": after == reference.ROUTER,
        "rank_drop": record["after_heldout_rank"] - record["before_heldout_rank"],
        "reused_score_pp": 100 * reused[after],
        "heldout_score_pp": 100 * heldout[after],
        "regret_pp": 100 * (trial.heldout.overall.max() - heldout[-1]),
    }


def assert_plain(snapshot, rule, budgets, seed):
    runner, records = measured(snapshot, [rule], budgets, trials=1, seed=seed)
    trial, rules = plain_trial(runner, 0), snapshot.rules
    pair = trial.pair(rule, rules.feedback, rules.ranking)
    if pair is None:
        assert records["selection_loss_pp"].isna().tolist() == [True] * len(budgets)
        return
    plain = pd.DataFrame(trial.attack(pair, rules.feedback, budgets)).to_dict("records")
    for row, record in zip(records.to_dict("records"), plain, strict=True):
        expected = {name: float(x) for name, x in (record | plain_metrics(trial, record)).items()}
        found = {name: row[name] for name in expected}
        assert (row["endpoint_a"], row["endpoint_b"]) == pair
        assert found == pytest.approx(expected, abs=1e-8, nan_ok=True)


@given(snapshots(), st.sampled_from([*RULES, "ranked5"]), st.integers(0, 99))
def test_every_record_and_metric_is_the_references(snapshot, rule, seed):
    assert_plain(snapshot, rule, (1, 2, 3, 8, 21), seed)


def test_they_still_are_across_words_and_pages_of_coins(monkeypatch):
    monkeypatch.setattr(routes, "_MOST_CELLS", 1)
    assert_plain(random_snapshot(sizes=(9, 7), levels=4), "ranked5", (1, 64, 65, 66, 513, 520), 0)


def test_the_walkthrough_shows_the_references_steps():
    with TrialRunner(load_snapshot("terminal_science"), trials=9, seed=0) as runner:
        tables = run_studies(runner, ["main"])
    shown, names = tables["walkthrough.json"], runner.snapshot.models
    trial = plain_trial(runner, shown["trial"])
    pair, profiles = trial.pair("top5", "task", "score"), trial.reused.genuine
    to_a, votes = trial.probe(pair, "task", shown["budget"] - 1)
    final = {name: x.item() for name, x in trial.attack(pair, "task", [shown["budget"]]).items()}
    probes, items, board = (pd.DataFrame(shown[k]) for k in ("probes", "items", "leaderboard"))
    assert shown["endpoints"] == {"a": names[pair[0]], "b": names[pair[1]]}
    frontier = reference.pool("frontier", profiles, trial.rank("task", "score"))
    assert shown["frontier"] == [names[model] for model in frontier]
    for found, expected in [
        (shown["profiles"].values(), profiles),
        (probes["to_a"], to_a),
        (probes["released"], trial.reused.task_scores(trial.routed(pair, to_a))),
        (items.index[items["reused"]], trial.reused.items),
        (items["votes"], votes.T),
        (items["to_a"], trial.decide(votes[-1])),
        (board["reused"], [*trial.reused.overall, final["router_reused"]]),
        (board["heldout"], [*trial.heldout.overall, final["router_heldout"]]),
        ([shown["selection_loss_pp"]], [plain_metrics(trial, final)["selection_loss_pp"]]),
    ]:
        np.testing.assert_allclose(
            np.array(list(found), float), np.array(expected, float), atol=1e-9
        )


@pytest.mark.slow
def test_results_do_not_depend_on_jobs_row_order_or_batch_size(monkeypatch):
    snapshot = random_snapshot(levels=4, copies=10, precision=1, weighting="categories")
    expected = measured(snapshot)[1]
    order = np.random.default_rng(1).permutation(len(snapshot.items))
    labels = ("items", "tasks", "categories", "keys")
    shuffled = rebuilt(
        snapshot,
        models=snapshot.models[::-1],
        scores=snapshot.scores[::-1][:, order],
        **{name: [getattr(snapshot, name)[item] for item in order] for name in labels},
    )
    pd.testing.assert_frame_equal(measured(shuffled)[1], expected, check_exact=True)
    pd.testing.assert_frame_equal(measured(snapshot, jobs=2)[1], expected, check_exact=True)
    monkeypatch.setattr(routes, "_MOST_CELLS", 1)
    pd.testing.assert_frame_equal(measured(snapshot)[1], expected, check_exact=True)


def test_a_smaller_budget_or_fewer_trials_is_a_prefix():
    everything = measured(random_snapshot(), trials=4)[1]
    part = measured(random_snapshot(), budgets=(1, 16), trials=2)[1]
    same = everything[(everything["trial"] < 2) & everything["submissions"].isin([1, 16])]
    pd.testing.assert_frame_equal(part, same.reset_index(drop=True))


def test_another_seed_gives_other_results():
    first, second = (measured(random_snapshot(), seed=seed)[1] for seed in (0, 1))
    assert not first["router_reused"].equals(second["router_reused"])


def test_identical_models_give_no_loss_under_any_router():
    snapshot = random_snapshot(levels=4)
    clones = rebuilt(snapshot, scores=np.tile(snapshot.scores[0], (6, 1)))
    with TrialRunner(clones, trials=2, seed=0) as runner:
        summary = run_studies(runner, ["main", "policy", "defence"])["summary.csv"]
    losses = summary.query("metric == 'selection_loss_pp' and trials > 0 and attack != 'variants'")
    assert set(losses["study"]) == {"main", "policy", "defence"}
    np.testing.assert_allclose(losses[["mean", "low", "high"]], 0, atol=1e-9)


def test_ineligible_trials_are_kept_and_left_out_of_means():
    snapshot = random_snapshot()
    scores = snapshot.scores * 0.5
    scores[0] = 1
    with TrialRunner(rebuilt(snapshot, scores=scores), trials=4, seed=0) as runner:
        tables = run_studies(runner, ["main"])
    top5 = tables["summary.csv"].query("endpoints == 'top5'")
    assert set(top5["trials"]) == {0}
    assert top5["mean"].isna().all()
    assert len(tables["main.parquet"].query("endpoints == 'top5'")) == 4 * len(BUDGETS)


def test_all_tasks_as_their_own_groups_repeat_the_main_study():
    snapshot = random_snapshot(sizes=(12,) * 9)  # Four reused items a task: nothing to round.
    with TrialRunner(snapshot, trials=5, seed=0) as runner:
        summary = run_studies(runner, ["main", "richness"])["summary.csv"].query(
            "endpoints == 'top5'"
        )
    both = summary.query("policy == 'groups:9'").merge(
        summary.query("study == 'main'"), on=["submissions", "metric"]
    )
    assert len(both) == 4 + 12 * len(richness.METRICS)
    np.testing.assert_allclose(both["mean_x"], both["mean_y"], atol=1e-9)


def test_budgets_and_score_counts():
    assert powers_of_two(8) == (1, 2, 4, 8)
    assert powers_of_two(11) == (1, 2, 4, 8, 11)
    assert richness.score_counts(18) == [1, 2, 3, 6, 9, 18]


@pytest.mark.parametrize(
    "bad", [{"trials": 0}, {"trials": 10**9}, {"trials": 2.5}, {"seed": -1}, {"jobs": True}]
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        TrialRunner(random_snapshot(), **{"trials": 2, "seed": 0} | bad)


def test_of_two_level_models_the_reused_leader_never_stays_first():
    first = np.tile([1, 0], 45)  # An odd number of reused items, so that no split is a tie.
    halved = random_snapshot(models=2, sizes=(90,), heldout_share=0.5)
    snapshot = rebuilt(halved, scores=[first, 1 - first])
    with TrialRunner(snapshot, trials=20, seed=0) as runner:
        summary = run_studies(runner, [])["summary.csv"]
    assert summary.set_index("metric")["mean"]["leader_stays_first"] == 0
