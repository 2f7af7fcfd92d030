"""The corrected gain, what carries over to fresh items, and the saved format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, audit
from support import calibration

FIXTURES = Path(__file__).parents[1] / "fixtures" / "audit"
MANUAL = Path(__file__).parents[2] / "content" / "audit.md"


def variants(gains, items=400, seed=0):
    scores = np.random.default_rng(seed).random((items, len(gains))) < 0.5 + np.array(gains)
    return pd.DataFrame(scores).add_prefix("v").rename_axis("item").reset_index()


def luck_of(table, **options):
    return audit(table, **options).to_dict()["luck"]


def test_the_best_of_equal_variants_owes_its_gain_to_luck():
    table = variants([0] * 30)
    result, means = audit(table), 100 * table.iloc[:, 1:].mean()
    luck = result.to_dict()["luck"]
    assert (luck["winner"], luck["baseline"]) == (means.idxmax(), "v0")
    assert luck["gain_pp"] == pytest.approx(means.max() - means["v0"])
    draws = np.random.default_rng(1).multinomial(400, np.full(400, 1 / 400), 20_000)
    resampled = draws @ table.iloc[:, 1:].to_numpy(float) / 4
    plain = resampled.max(axis=1) - means.to_numpy()[resampled.argmax(axis=1)]
    assert luck["luck_pp"] == pytest.approx(plain.mean(), abs=0.25)
    assert luck["corrected_gain_pp"] == pytest.approx(luck["gain_pp"] - luck["luck_pp"])
    assert luck["low"] < 0 < luck["high"]
    assert result.entries["near_winner"].all()
    assert next(iter(result.answers)) == "luck"
    assert "may be no gain at all" in result.answers["luck"]
    assert "variants that were tried and not given" in result.answers["luck"]


def test_a_clear_winner_keeps_its_gain():
    result = audit(variants([0, 0, 0.4, 0]))
    assert result.to_dict()["luck"]["luck_pp"] == 0
    assert "more than noise. It is clearly ahead of every other" in result.answers["luck"]
    assert result.entries[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], *[[2, 4]] * 3]


def test_the_baseline_is_named_or_else_the_earliest():
    table = variants([0, 0.1, 0.3])
    assert luck_of(table, baseline="V1")["baseline"] == "v1"
    assert luck_of(table, dates={"v0": "2024-02-01", "v1": "2024-01-01"})["baseline"] == "v1"
    assert luck_of(table[["item", "v1", "v0", "v2"]])["baseline"] == "v1"
    assert luck_of(table, baseline="v2")["corrected_gain_pp"] == 0
    with pytest.raises(InputError, match=r"baseline.* names 'v3', not one of 'v0'"):
        audit(table, baseline="v3")


def test_copies_of_a_prompt_narrow_nothing_and_tiny_tasks_keep_their_noise():
    table = variants([0, 0, 0.05, 0.05], items=200)
    copies = pd.concat([table] * 5).assign(item=range(1000))
    copies["prompt"] = "question " + (copies["item"] % 200).astype(str)
    alone = luck_of(table)
    for other in (copies, table.assign(task="task " + table["item"].astype(str))):
        found = luck_of(other)
        assert [found["low"], found["high"]] == pytest.approx([alone["low"], alone["high"]], abs=1)


def test_three_more_solved_items_prove_nothing():
    solved = np.arange(100)[:, None] < [50, 53]
    assert luck_of(pd.DataFrame(solved, columns=["a", "b"]).rename_axis("item"))["low"] < 0


def test_the_advised_sealed_items_show_the_gain_four_times_in_five():
    luck = luck_of(variants([0, 0.1], items=2000))
    true, items = luck["corrected_gain_pp"] / 100, luck["sealed_items"]
    scores = np.random.default_rng(0).random((2, 2000, items)) < [[[0.5]], [[0.5 + true]]]
    leads = scores[1].astype(int) - scores[0]
    shown = leads.mean(axis=1) > 1.96 * leads.std(axis=1) / items**0.5
    assert shown.mean() == pytest.approx(0.8, abs=0.04)


def test_the_baseline_and_one_finalist_tell_how_much_carried_over(tmp_path):
    def solving(items, **counts):
        solved = {name: np.arange(items) < count for name, count in counts.items()}
        return pd.DataFrame(solved).rename_axis("item")

    tuned, fresh = solving(200, start=100, other=110, best=120), solving(500, start=200, best=230)
    result = audit(tuned, fresh=fresh)
    carried = result.to_dict()["carried"]
    assert (carried["gain_pp"], carried["fresh_gain_pp"]) == (10, 6)
    assert carried["high"] - 6 == pytest.approx(196 * (0.06 * 0.94 / 500) ** 0.5, abs=0.05)
    assert result.answers["fresh"].endswith("So about 60% of the gain carried over.")
    assert "on fresh items" in result.save(tmp_path / "out").read_text(encoding="utf-8")
    second = audit(tuned, fresh=solving(500, start=200, other=190)).answers["fresh"]
    assert "none of the gain carried over. The best entry, best, has no fresh scores" in second
    with pytest.raises(InputError, match="needs the baseline, 'other'"):
        audit(tuned, fresh=fresh, baseline="other")
    with pytest.raises(InputError, match="own items"):
        audit(tuned, fresh=tuned[["start", "best"]])


@pytest.mark.parametrize("how", ["part", "with more", "renamed"])
def test_items_that_chose_the_winner_are_not_fresh(how):
    tuned, new = variants([0, 0, 0]), variants([0, 0, 0], 100, seed=1)
    fresh = {
        "part": tuned[:200],
        "with more": pd.concat([tuned, new.assign(item=new["item"] + 400)]),
        "renamed": tuned.assign(item="new " + tuned["item"].astype(str)),
    }
    assert audit(tuned, fresh=new).to_dict()["fresh_items"] == 100
    with pytest.raises(InputError, match="own items"):
        audit(tuned, fresh=fresh[how])


def test_a_fresh_gain_from_another_entry_than_the_baseline_says_so():
    fresh = variants([0, 0, 0], seed=1).drop(columns="v0")
    answer = audit(variants([0, 0, 0.2]), fresh=fresh).answers["fresh"]
    assert "over v1" in answer
    assert "The baseline, v0, has no fresh scores." in answer


def test_an_entry_that_ties_with_the_baseline_gains_nothing():
    table = variants([0.2, 0])
    luck = luck_of(table.assign(same=table["v0"]), baseline="same")
    assert (luck["winner"], luck["sealed_items"]) == ("same", 0)


@pytest.mark.parametrize("name", ["seed", "run", "Attempt"])
@pytest.mark.parametrize("gains", [[0, 0.2], [0, 0.2, 0]])
def test_a_baseline_may_have_a_name_that_heads_repeats_elsewhere(name, gains):
    luck = luck_of(variants(gains).rename(columns={"v0": name}))
    assert (luck["baseline"], luck["winner"]) == (name, "v1")


def test_a_column_of_true_seeds_is_no_entry():
    assert audit(variants([0, 0.2]).assign(seed=np.arange(400) % 5)).to_dict()["models"] == 2


def test_an_audit_names_no_folder_of_the_machine():
    inputs = audit(FIXTURES / "scores.csv", fresh=FIXTURES / "fresh.csv").to_dict()["inputs"]
    assert [Path(path).is_absolute() for path in inputs] == [False, False]


def within(old, new):
    if isinstance(old, dict):
        return all(within(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return all(within(*pair) for pair in zip(old, new, strict=True))
    return new == pytest.approx(old)


@pytest.mark.parametrize("version", [1, 2])
def test_every_field_of_a_saved_audit_keeps_its_name_and_its_meaning(version):
    saved = json.loads((FIXTURES / f"v{version}.json").read_text(encoding="utf-8"))
    now = audit(FIXTURES / "scores.csv", fresh=FIXTURES / "fresh.csv").to_dict()
    assert saved.pop("format_version") == version
    assert set(saved) <= set(now)
    assert set(saved["answers"]) <= set(now["answers"])
    assert within({key: saved[key] for key in set(saved) - {"answers", "inputs", "versions"}}, now)


@pytest.mark.slow
@pytest.mark.parametrize("title", [*calibration.GENERATED, *calibration.SNAPSHOTS])
def test_the_manual_gives_the_calibration(title, request):
    if title in calibration.SNAPSHOTS:
        request.getfixturevalue("mirror")
    row = calibration.row(title)
    assert int(row.split(" | ")[1].removesuffix("%")) >= 95
    assert row in MANUAL.read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_manual_gives_the_luck_of_real_optimisers(shared):
    rows = []
    for _, run in pd.read_parquet(shared / "development" / "capo_items.parquet").groupby("run"):
        table = pd.DataFrame(np.stack(run["item_scores"]).T).add_prefix("prompt ")
        gaps = 100 * (table.mean() - run["test_score"].to_numpy())
        luck = luck_of(table.rename_axis("item"))
        rows.append([luck["luck_pp"], gaps[luck["winner"]] - gaps.mean()])
    ours, heldout = (f"{one.mean():.1f} ± {one.sem():.1f}" for _, one in pd.DataFrame(rows).items())
    manual = " ".join(MANUAL.read_text(encoding="utf-8").split())
    assert f"luck at {ours} pp, where held-out scores showed {heldout}" in manual
