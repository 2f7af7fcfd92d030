"""The main study against the plain reference."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from false_progress.bundles.verify import reference
from false_progress.core.attack import routes
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.catalog import run_studies
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import BUDGETS, RULES
from support.generated import random_snapshot, snapshots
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


def test_the_size_of_a_page_of_coins_changes_no_bit(monkeypatch):
    snapshot = random_snapshot(levels=4, copies=10, precision=1, weighting="categories")
    expected = measured(snapshot)[1]
    monkeypatch.setattr(routes, "_MOST_CELLS", 1)
    pd.testing.assert_frame_equal(measured(snapshot)[1], expected, check_exact=True)
