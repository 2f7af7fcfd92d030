"""Copies and routers are found; chance, brackets and reruns are not."""

import numpy as np
import pandas as pd
import pytest

from false_progress import Profiles, audit, run_attack, stress_test
from support.commands import snapshot_scores

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # The reader notices copies too.


def board(models=30, items=800, spread=1.0, seed=0):
    """Honest models, which differ in ability and share each item's difficulty."""
    random = np.random.default_rng(seed)
    odds = spread * np.linspace(1, -1, models)[:, None] + 1.5 * random.normal(size=items)
    return (random.logistic(size=(models, items)) < odds).astype(float), random


def found(scores, *more, days=None):
    """By each entry's position: what it resembles, and the positions of its components."""
    table = pd.DataFrame(np.vstack([scores, *more]).T).rename(columns="model {:03}".format)
    dates = days and {model: f"2024-01-{day:02}" for model, day in zip(table, days, strict=True)}
    table.insert(0, "item", [f"q{item:04}" for item in table.index])
    return {
        int(one["model"][-3:]): (one["kind"], tuple(int(name[-3:]) for name in one["components"]))
        for one in audit(table, dates=dates).to_dict()["derived"]
    }


def router(scores, components, random):
    return scores[random.choice(components, scores.shape[1]), np.arange(scores.shape[1])]


@pytest.mark.parametrize("components", [(3,), (0, 1), (0, 29), (2, 9, 20), (1, 4, 6, 11)])
def test_a_planted_entry_is_found_with_its_components_and_they_are_not(components):
    scores, random = board()
    kind = "router" if components[1:] else "copy"
    assert found(scores, router(scores, components, random)) == {30: (kind, components)}


def test_a_best_of_two_and_a_copy_with_one_change_are_found():
    scores, _ = board()
    changed = np.where(np.arange(800) == 5, 1 - scores[7], scores[7])
    assert found(scores, scores[:2].max(axis=0), changed) == {
        30: ("router", (0, 1)),
        31: ("near copy", (7,)),
    }


def test_many_routers_do_not_hide_each_other_or_turn_on_their_models():
    scores, random = board(12)
    probes = [router(scores, (0, 1), random) for _ in range(63)]
    assert found(scores, *probes) == dict.fromkeys(range(12, 75), ("router", (0, 1)))


def test_with_dates_the_later_of_two_copies_is_the_copy():
    scores, _ = board(6)
    assert found(scores, scores[2], days=[5, 5, 9, 5, 5, 5, 1]) == {2: ("copy", (6,))}


def test_reruns_brackets_and_entries_that_solve_nothing_are_no_findings():
    scores, random = board()
    reruns = [np.where(random.random(800) < 0.04, 1 - scores[4], scores[4]) for _ in range(5)]
    assert found(scores, *reruns, np.zeros(800), np.zeros(800), np.ones(800)) == {}


@pytest.mark.parametrize("items", [100, 150, 500])
def test_with_no_real_differences_at_most_two_in_a_hundred_are_flagged(items):
    boards = [board(50, items, spread=0, seed=seed)[0] for seed in range(4)]
    assert sum(len(found(scores)) for scores in boards) <= 4


def test_honest_models_that_lie_among_their_relatives_are_no_routers():
    """A few shared traits, some of them opposed, let four models cover nearly any other."""
    random = np.random.default_rng(0)
    traits = random.normal(size=(60, 4)) @ random.normal(size=(4, 1500))
    scores = traits + 0.4 * random.normal(size=traits.shape) + random.uniform(0, 2, (60, 1)) > 0
    assert found(scores.astype(float)) == {}


def test_one_system_at_three_strengths_is_no_router():
    scores, random = board()
    luck = random.random(800)
    assert found(scores, *[luck < strength for strength in (0.4, 0.5, 0.6)]) == {}


def test_a_report_warns_of_a_router_among_its_leaders_and_names_nobody():
    scores, _ = board(8, 600)
    table = pd.DataFrame(scores.T).add_prefix("model ").rename_axis("item").reset_index()
    options = {"quick": True, "budget": 2, "trials": 2}
    assert stress_test(table, **options).warnings == ()
    [warning] = stress_test(table.assign(mixed=scores[:2].max(axis=0)), **options).warnings
    assert "resemble a copy or a router" in warning
    assert "mixed" not in warning


def test_swe_bench_has_its_records_and_the_planted_attack_is_found(mirror):
    table = snapshot_scores("swe_verified")
    result = audit(table)
    steps = result.records[1:]
    assert (len(steps), (steps["step_sign_p"] < 0.05).sum()) == (32, 8)
    assert not steps["step_clear"][-8:].any()
    assert (result.entries["finding"] != "").mean() <= 0.02
    scores, tasks = table.iloc[:, 3:], table["task"]
    by_task = scores[::3].groupby(tasks).mean().T

    def routed(router):
        chosen = router.route(table["item"], tasks)
        return pd.Series([scores.loc[cell] for cell in enumerate(chosen)])

    attacker = run_attack(
        lambda: Profiles(list(scores), list(by_task), by_task),
        lambda router: routed(router)[::3].groupby(tasks).mean(),
        budget=32,
    ).router
    top = audit(table.join(routed(attacker).rename("planted"))).entries.iloc[0]
    assert (top["model"], top["finding"]) == ("planted", "router")
    assert top["explained_by"] == " + ".join(sorted(attacker.models))


def test_a_declared_router_of_forecasters_is_found_and_its_models_are_not(shared):
    entries = audit(shared / "audit" / "gift_eval.parquet").entries.set_index("model")
    assert entries.loc["ZooCast-Top1", "explained_by"] == "TiRex + chronos-2"
    assert list(entries.loc[["TiRex", "chronos-2"], "finding"]) == ["", ""]
    assert (entries["finding"] != "").mean() <= 0.02


def test_rewardbench_has_no_router(shared):
    entries = audit(shared / "audit" / "rewardbench.parquet").entries
    assert set(entries["finding"]) <= {"", "near copy"}


@pytest.mark.slow
def test_parts_of_real_boards_have_no_false_router(shared):
    """The figure that the manual gives."""
    random, kinds, entries = np.random.default_rng(100), [], 0
    tables = sorted((shared / "snapshots" / "tables").iterdir())
    for path in [*tables, shared / "audit" / "rewardbench.parquet"]:
        scores = pd.read_parquet(path).iloc[:, 3:].to_numpy(float).T
        for items in (60, 100, 300, 1000):
            if items < scores.shape[1]:
                part = scores[:, random.choice(scores.shape[1], items, replace=False)]
                kinds += [kind for kind, _ in found(part).values()]
                entries += len(part)
    routers = sum("router" in kind for kind in kinds)
    assert (routers, entries) == (0, 1544)
