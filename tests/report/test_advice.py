"""What a report tells a maintainer to do."""

import json
import re
import shlex

import pandas as pd
import pytest

from false_progress import Feedback, stress_test
from support.commands import run, succeed
from support.generated import random_scores

SCORES = random_scores(models=12, sizes=(40,) * 8)
LOOSE = {"max_loss": 3, "max_inflation": 5, "max_honest_cost": 2}
CHEAP = {"attacks": ["best_per_task", "variants"], "trials": 20}
ANYTHING = {"max_loss": 60, "max_inflation": 60, "max_honest_cost": 60}
CODE_NAMES = r"best_per|best_of|task_linear|hill_climb|downgrade|guarded:|sealed:|\bpp\b|held-out"


@pytest.fixture(scope="module")
def report():
    options = {"teams": 4, "submissions_per_month": 5, "policies": ["stair:2", "guarded"]}
    return stress_test(SCORES, budget=32, published="aggregate", **options, **CHEAP, **LOOSE)


@pytest.fixture(scope="module")
def folder(report, tmp_path_factory):
    return report.save(tmp_path_factory.mktemp("advice")).parent


@pytest.fixture(scope="module")
def text(folder):
    return (folder / "report.md").read_text("utf-8").replace("\\", "")


def test_the_advice_agrees_with_the_tables(report, folder):
    advice = report.to_dict()["recommendation"]
    assert advice["meets"]
    assert advice["policy"].startswith("guarded:")
    for table in (report.lifespan, report.designs):
        assert table.set_index("policy").loc[advice["policy"], "lifespan"] == 32
    counts = pd.read_csv(folder / "guarded_items.csv")
    assert list(counts) == ["task", "items"]
    assert (counts["items"].sum(), len(counts)) == (advice["guarded_items"], 8)
    assert advice["size"]["low"] <= advice["guarded_items"] <= advice["size"]["high"]


def test_the_first_screen_gives_the_price_with_no_code_name(report, text):
    screen = text[: text.index("## ")]
    design = report.designs.set_index("policy").loc[report.recommended_policy]
    assert f"better than your best by {design['gain_needed_pp']:.1f} points" in screen
    assert f"lags the best entry so far by {design['season_lag_pp']:.1f} points" in screen
    assert "With four times the items" in screen
    assert "which is 8 for each of 4 teams; at your rate that lasts 6.4 months" in screen
    assert "320 items, against an attacker who knows the rules and the overall scores" in screen
    assert not re.search(CODE_NAMES, screen)


def test_more_items_buy_a_lower_price(report):
    prices = pd.DataFrame(report.to_dict()["prices"])
    gains = prices[prices["policy"].str.startswith("guarded")]["gain_needed_pp"].tolist()[-3:]
    assert gains[0] > gains[1] > gains[2]


@pytest.mark.parametrize("seed", range(4))
def test_the_headline_and_its_figures_are_of_one_attack_and_budget(seed):
    scores = random_scores(seed, sizes=(60, 40))
    report = stress_test(scores, budget=16, trials=20, seed=seed, quick=True)
    verdict = report.to_dict()["verdict"]
    rows = report.summary.query(f"submissions == {verdict['breach']['submissions']} and trials > 9")
    worst = rows.sort_values("high").groupby("metric").last()
    loss, inflation = worst.loc["selection_loss_pp"], worst.loc["inflation_pp"]
    assert f"overrated by {inflation['mean']:.1f} points more" in verdict["details"][-1]
    worse = f"{loss['mean']:.1f} points worse" if loss["mean"] >= 0.05 else "no worse"
    assert worse in verdict["details"][-1]
    assert ("a worse model" in verdict["headline"]) == (loss["low"] > 0)


def test_a_named_guarded_policy_must_hold_at_the_close_too():
    options = {"budget": 32, "teams": 32, "attacks": ["variants"], "trials": 20, "policies": []}
    report = stress_test(
        SCORES, policy="guarded:9:400", size=3000, max_loss=60, max_inflation=3.5, **options
    )
    rows = report.summary.query("policy == 'guarded:9:400' and metric == 'inflation_pp'")
    by_study = rows.groupby("study")["mean"].max()
    assert by_study["defence"] < 3.5 < by_study["defence_close"]
    assert report.to_dict()["verdict"]["status"] == "exceeded"


def test_a_sealed_design_claims_only_the_teams_that_were_tested():
    report = stress_test(
        SCORES, policy="sealed:500", policies=[], budget=2, teams=900, **CHEAP, **ANYTHING
    )
    assert report.verdict.endswith("at most 2 teams.")


class FivePoints:
    best = -1

    def release(self, entry, rng):
        leads = entry.overall > self.best + 0.05
        self.best = entry.overall if leads else self.best
        return Feedback(overall=self.best, leads=leads)


def test_a_high_step_has_a_price_however_small_luck_is():
    options = {"size": 8000, "policies": [], "budget": 1, "attacks": ["best_per_task"], "trials": 4}
    (price,) = stress_test(SCORES, policy=FivePoints(), **options, **ANYTHING).to_dict()["prices"]
    assert 5 < price["gain_needed_pp"] < 7


def test_the_other_ways_stand_beside_it(report, text):
    alternatives = [one["policy"] for one in report.to_dict()["recommendation"]["alternatives"]]
    assert alternatives[0].startswith("sealed:")
    assert "is the better choice if you can wait" in text
    assert re.search(r"seal \d+ of your 320", text)
    assert "loosen" not in text


def test_the_prose_is_short(text):
    prose = [line for line in text.splitlines() if not line.startswith("|")]
    assert len(" ".join(prose).split()) < 1700


@pytest.mark.slow
def test_the_commands_start_the_advised_board(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCORES.to_csv("scores.csv", index=False)
    report = stress_test(
        "scores.csv", budget=2, published="items", policies=["guarded"], **CHEAP, **LOOSE
    )
    text = report.save("out").with_suffix(".md").read_text("utf-8")
    counts = pd.read_csv("out/guarded_items.csv")
    fresh = random_scores(1, models=12, sizes=counts["items"])
    fresh["item"] = "new " + fresh["item"]
    fresh.to_csv("fresh-scores.csv", index=False)
    for table, name in ((SCORES, "entry.csv"), (fresh, "fresh-entry.csv")):
        table[["item"]].assign(score=1 - table["model3"]).to_csv(name, index=False)
    lines = re.findall(r"^    false-progress (board .*)", text, re.MULTILINE)
    assert [run(*shlex.split(line)).code for line in lines] == [0, 0, 0]
    board = json.loads((tmp_path / "public/board.json").read_bytes())
    assert (board["policy"], board["submissions"]) == (report.recommended_policy, 1)


def test_unless_told_what_was_published_the_advice_allows_for_public_items():
    options = {"budget": 1, "policies": ["guarded"], **CHEAP, **ANYTHING}
    unsure = stress_test(SCORES, **options)
    assert unsure.held
    assert unsure.verdict.endswith("provided that no results on single items have been published.")
    advice = unsure.to_dict()["recommendation"]
    assert (advice["published"], advice["guarded_items"] > 0) == ("items", True)
    assert "keep the board as it is" in advice["details"][1]
    assert "provided that no results on single items" in advice["details"][1]
    sure = stress_test(SCORES, published="task", **options)
    assert (sure.held, sure.recommended_policy, sure.designs) == (True, "task", None)


def test_a_board_that_held_is_kept_whatever_it_costs_entrants():
    limits = ANYTHING | {"max_honest_cost": 0.001}
    report = stress_test(
        SCORES, policy="stair:3", policies=["stair:3"], budget=2, **CHEAP, **limits
    )
    assert report.held
    assert report.lifespan["honest_cost_high"].item() > 0.001
    assert report.to_dict()["recommendation"]["headline"].startswith("Keep the board as it is")


@pytest.mark.slow
def test_public_item_results_leave_only_fresh_items(tmp_path):
    report = stress_test(
        SCORES, published="items", policies=["ladder:3", "guarded"], budget=2, **CHEAP, **LOOSE
    )
    content = report.to_dict()
    assert content["verdict"]["limited_by"] == "best_per_item"
    assert all(one["guarded_items"] for one in content["recommendation"]["alternatives"])
    text = report.save(tmp_path).with_suffix(".md").read_text("utf-8")
    assert "cannot be sealed again" in text
    assert "If no entrant has seen your items" not in text


def test_a_leader_only_policy_is_never_the_advice():
    limits = LOOSE | {"max_honest_cost": 60}
    report = stress_test(
        SCORES, published="none", policies=["stair:3"], budget=32, **CHEAP, **limits
    )
    advice = report.to_dict()["recommendation"]
    assert (advice["policy"], advice["meets"]) == ("task", False)
    assert [one["policy"] for one in advice["alternatives"]] == ["stair:3"]


def test_with_too_few_models_the_size_is_cautious_and_says_so():
    three = SCORES.iloc[:, :6]
    report = stress_test(three, budget=2, policies=["guarded"], published="items", **CHEAP, **LOOSE)
    advice = report.to_dict()["recommendation"]
    assert advice["size"]["disagreement"] >= 0.3
    assert "too few to measure their disagreement" in advice["terms"]["Fresh items"]


@pytest.mark.slow
def test_check_guards_a_board_that_followed_the_advice(report, tmp_path):
    SCORES.to_csv(tmp_path / "scores.csv", index=False)
    options = "--budget 8 --trials 100 --jobs 1 --max-loss 3 --max-inflation 5 --teams 4 --check"
    for policy, code in [(report.recommended_policy, 0), ("guarded:0.5:16", 1)]:
        only = ["--policy", policy, "--candidate", policy, "--output", tmp_path / str(code)]
        assert run("report", tmp_path / "scores.csv", *shlex.split(options), *only).code == code


@pytest.mark.parametrize("run_in", ["work", "data"])
def test_no_output_names_a_folder_of_this_machine(run_in, tmp_path, monkeypatch):
    for name in ("work", "data"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / run_in)
    SCORES.to_csv(tmp_path / "data/scores.csv", index=False)
    SCORES["item"][:300].to_csv(tmp_path / "data/items.txt", index=False, header=False)
    paths = [tmp_path / "data/scores.csv", "--item-list", tmp_path / "data/items.txt"]
    options = "--budget 1 --trials 2 --jobs 1 --attack variants --candidate stair:9 --max-loss 60"
    arguments = [*paths, *shlex.split(options), "--max-inflation", "60"]
    succeed("report", *arguments, "--output", tmp_path / "out")
    for file in (tmp_path / "out").iterdir():
        assert tmp_path.name not in file.read_text("utf-8"), file.name
    content = json.loads((tmp_path / "out/report.json").read_bytes())
    assert content["sources"] == ["scores.csv", "--item-list", "items.txt"]
