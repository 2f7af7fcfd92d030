"""A running season: what it gives away, what can be undone, and what its page says."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress import Feedback, Guarded, InputError, Leaderboard, Profiles, Season, run_attack
from support.generated import random_scores

OWN_POLICY = '''
from false_progress import Feedback

class TwoPoints:
    """Lead by two points."""

    def __init__(self):
        self.best = -1

    def release(self, entry, rng):
        if entry.overall < self.best + 0.02:
            return Feedback(leads=False)
        self.best = entry.overall
        return Feedback(overall=entry.overall + rng.random() / 1000, leads=True)
'''


def answer(result):
    assert result[0] == 0, result[2]
    return json.loads(result[1])


def page(files, file="board"):
    assert files.run("page", file, "--output", f"{file}-page")[0] == 0
    return " ".join(Path(f"{file}-page/index.html").read_text(encoding="utf-8").split())


def test_a_smoke_test_can_be_withdrawn_and_its_slot_stays_spent(files):
    files.init("guarded:1:100", "--max-per-team", 3)
    first = answer(files.submit(100, 100, id="smoke", name="smoke test"))
    assert not answer(files.submit(70, 70, id="real", name="real"))["leads"]
    for _ in range(2):
        board = answer(files.run("withdraw", "board", "--id", "smoke", "--reason", "<A slip>"))
    assert board["champion"] == {"number": 4, "team": "team", "name": "real", "score": 0.7}
    assert [entry["name"] for entry in board["entries"]] == ["real", "good", "poor"]
    assert (len(board["log"]), board["teams"][0]["left"]) == (1, 1)
    assert answer(files.submit(100, 100, id="smoke")) == first | {"repeat": True}
    assert "withdrew <bdi>smoke test</bdi>" in page(files)
    assert "&lt;A slip&gt;" in page(files)


def test_a_void_item_counts_for_nobody_and_a_guarded_ones_id_waits_for_the_close(files):
    files.init()
    board = answer(files.run("void", "board", "--item", "q00", "--item", "g99", "--reason", "Key"))
    assert (board["champion"]["score"], board["entries"][0]["overall"]) == (0.5051, 0.4949)
    assert "1 open item (<bdi>q00</bdi>) and 1 guarded item." in page(files)
    assert "g99" not in json.dumps(board)
    without = dict.fromkeys(files.ids("q")[1:], 1), dict.fromkeys(files.ids("g")[:-1], 1)
    assert Season("board").submit(without[0], guarded=without[1], team="t", name="n", id=1)["leads"]
    assert answer(files.run("close", "board", "--output", "ended"))["log"][0]["guarded_items"] == [
        "g99"
    ]
    assert "q00" not in Path("ended/scores.csv").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("withdraw --id typo", "No entry on the board has the id 'typo'"),
        ("withdraw --number 9", "the number 9"),
        ("withdraw", "either --id or --number"),
        ("withdraw --number 1", "last existing model"),
        ("void --item 9", "no item '9'"),
        ("void --item 1", "one of 'open: a: 1', 'open: b: 1'"),
        ("void --item 2", "One item would be left in 'a'"),
        ("void --item 2 --item a:_1 --item b:_1 --item 3", "no item to score by"),
    ],
)
def test_an_undo_that_cannot_be_done_changes_nothing(files, words, cause):
    scores = pd.DataFrame({"task": list("aabb"), "item": [1, 2, 1, 3], "only": [1, 0, 1, 1]})
    before = Season.start("board", scores, policy="task").show()
    command, *options = (word.replace("_", " ") for word in words.split())
    code, _, error = files.run(command, "board", *options, "--reason", "Because")
    assert (code, files.show()) == (2, before)
    assert cause in error


def test_a_withdrawal_redraws_nobodys_noise(files):
    files.init("noise:5")
    told = [answer(files.submit(50 + id, id=id)) for id in range(4)]
    board = Season("board").withdraw(id=1, reason="A slip")
    now = {entry["number"]: entry["scores"] for entry in board["entries"] if entry["team"]}
    assert now == {one["number"]: one["scores"] for one in told if one["id"] != "1"}


def test_a_restored_backup_repeats_the_noise_only_for_the_same_scores(files):
    files.init("noise:5")
    shutil.copy("board", "backup")

    def noise(solved):
        shutil.copy("backup", "board")
        return round(answer(files.submit(solved, id=1))["overall"] - solved / 100, 4)

    assert noise(50) == noise(50)
    assert np.std([noise(solved) for solved in range(44, 56)]) > 0.015


def test_a_scores_digits_do_not_give_every_tasks_count(files):
    tasks = np.repeat(list("abcde"), [53, 59, 61, 64, 67])
    scores = pd.DataFrame({"item": range(304), "task": tasks, "only": np.arange(304) % 3 == 0})
    exact = scores.groupby("task")["only"].mean().mean()
    season = Season.start("board", scores, policy="aggregate", weighting="tasks")
    alone = Leaderboard("aggregate", list(tasks), weighting="tasks").submit("n", scores["only"])
    closed = season.close("ended")["entries"][0]
    assert closed["overall"] == closed["final_overall"] == alone.overall == round(exact, 4) != exact


def test_nor_do_the_digits_of_a_final_score_whose_items_are_open_next_season(files):
    files.init("sealed:100")
    files.run("void", "board", "--item", "g99", "--reason", "Broken")
    assert Season("board").close("ended")["winner"]["score"] == round(50 / 99, 4)


@pytest.mark.parametrize(
    ("policy", "width"), [("task", 0.19), ("noise:5", 0.27), ("rounding:10", 0.29)]
)
def test_the_champions_interval_allows_for_noise_and_rounding(files, policy, width):
    files.init(policy)
    low, high = files.show()["champion_interval"]
    assert high - low == pytest.approx(width, abs=0.015)


def test_a_sealed_board_shows_nothing_of_its_items_until_a_finalist_wins(files):
    def outputs(file, sealed):
        files.init("sealed:100", file=file)
        printed = [
            files.submit(60, sealed[0], "--final", id=0, team="x", file=file),
            files.submit(70, sealed[1], id=1, team="x", file=file),
            files.submit(80, sealed[2], id=2, team="y", file=file),
            files.submit(90, sealed[3], id=3, team="y", file=file),
            files.run("void", file, "--item", "g99", "--reason", "Broken"),
        ]
        return printed, page(files, file)

    first = outputs("one", (80, 99, 95, 78))
    assert first == outputs("two", (0, 1, 2, 100))
    assert [(answer(one)["leads"], answer(one)["champion"]) for one in first[0][:4]] == [
        (False, None)
    ] * 4
    board = answer(files.run("close", "one", "--output", "ended"))
    assert (board["champion"], board["winner"]["number"]) == (None, 3)
    finalists = [entry for entry in board["entries"] if entry["finalist"]]
    assert [(e["number"], e["final_place"], e["finalist_place"]) for e in finalists] == [
        (3, 3, 1),
        (6, 4, 2),
        (1, 5, 3),
        (2, 6, 4),
    ]
    assert (finalists[1]["finalist_place_low"], finalists[1]["finalist_place_high"]) == (1, 2)
    assert "cannot rule out 1 other finalist" in page(files, "one")


def test_the_champions_figures_come_from_its_released_score(files):
    files.init()
    board = files.show()
    assert board["champion_interval"] == pytest.approx([0.4038, 0.5962], abs=2e-4)  # Wilson's
    assert board["score_to_beat"] == pytest.approx(0.55, abs=0.001)
    assert "an entry needs about 55.0% on the guarded items" in page(files)
    assert page(files).count('<tr class="first">') == 1
    assert "Champion: &lt;bdi&gt;good" in Season("board")._repr_html_()
    assert [answer(files.submit(0, solved, id=solved))["leads"] for solved in (54, 56)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("spellings", "teams"),
    [
        (["Team A", "TeamA", "team-a", "Team\u200d A", "Team \u0410", "\uff34eam\u3164A\ufe0f"], 1),
        (["C", "C++", "C#", "c++", "C\uff0b\uff0b", "(C#)", "#C"], 3),
        (["OpenAI", "openai", "OpenAl"], 1),
        (["Team I", "Team L", "Team 1", "lab 1.1", "lab 11", "模型", "模特", "🙂", "🙃"], 9),
    ],
)
def test_a_team_is_one_team_however_it_is_spelled(files, spellings, teams):
    files.init("task", "--max-per-team", 1)
    codes = [files.submit(1, id=id, team=team)[0] for id, team in enumerate(spellings)]
    assert codes == [0] * teams + [1] * (len(spellings) - teams)
    assert {team["team"] for team in files.show()["teams"]} == set(spellings[:teams])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"team": "(existing model)"}, "cannot be called"),
        ({"team": "\u0415xisting Model"}, "cannot be called"),
        ({"team": "existing model++"}, "cannot be called"),
        ({"team": "\u200d"}, "cannot be called"),
        ({"url": "javascript:alert(1)"}, "must start with https"),
        ({"date": "03/04/2025"}, "not clearly one date. Write it as"),
        ({"date": "soon"}, "not clearly one date"),
        ({"final": True}, "Only a guarded or sealed"),
    ],
)
def test_an_entry_cannot_pose_or_carry_a_script(files, options, cause):
    files.init("task")
    with pytest.raises(InputError, match=cause):
        Season("board").submit(files.entry(1), **{"team": "t", "name": "n", "id": 1} | options)


def test_nothing_private_is_overwritten_or_published(files):
    files.init("task", file="private/board")
    board = Leaderboard("task", ["a"])
    board.save("saved/board.json")
    files.run("page", "private/board", "--output", "public")
    files.run("close", "private/board", "--output", "tables/ended")
    for words in (
        "page private/board --output saved",
        "page private/board --output private",
        "page private/board --output .",
        "page private/board --output tables",
        "close private/board --output public/ended",
        "init public/board open.csv --policy task",
    ):
        assert files.run(*words.split())[:2] == (2, "")
    assert sorted(path.name for path in Path("public").iterdir()) == ["board.json", "index.html"]
    for path in ("saved/board.json", "private/board", "public/board.json"):
        with pytest.raises(InputError, match="holds another board or another file"):
            Leaderboard("task", ["a"]).save(path)
    board.save("backup.json")
    board.submit("n", [1])
    board.save("saved/board.json")
    Leaderboard.load("saved/board.json").save("backup.json")
    assert Leaderboard.load("backup.json").submissions == 1


def test_a_users_policy_runs_in_a_season_as_in_a_leaderboard(files):
    Path("mine.py").write_text(OWN_POLICY)
    own = "--policy", "mine.py:TwoPoints"
    files.init(own[1])
    alone = Leaderboard(own[1], ["a", "b"] * 50)
    alone.enter_existing({"good": files.solving(50), "poor": files.solving(40)})
    for solved in (51, 99, 60):
        live, expected = (
            answer(files.submit(solved, None, *own, id=solved)),
            alone.submit("entry", files.solving(solved)),
        )
        assert (live["leads"], live["champion"]["name"]) == (expected.leads, alone.leader)
        assert live["overall"] == pytest.approx(expected.own_overall, abs=0.002)
    assert "needs its own policy, TwoPoints" in files.submit(1, id=1)[2]
    board = answer(files.run("withdraw", "board", "--id", 99, "--reason", "A slip", *own))
    assert (board["champion"]["number"], board["description"]) == (5, "Lead by two points.")
    assert not answer(files.submit(61, None, *own, id=61))["leads"]
    assert "under the policy TwoPoints" in page(files)
    assert files.run("close", "board", "--output", "ended")[0] == 0
    assert files.run("init", "next", "--from", "board", *own)[0] == 0


def test_a_start_that_a_users_policy_broke_leaves_nothing(files):
    Path("broken.py").write_text(OWN_POLICY.replace("self.best + 0.02", "self.typo"))
    code, _, error = files.run("init", "new/board", "open.csv", "--policy", "broken.py:TwoPoints")
    assert (code, "The policy TwoPoints failed" in error) == (2, True)
    assert not Path("new").exists()


@pytest.mark.slow
def test_the_original_attack_tops_the_open_scores_and_is_not_champion(tmp_path):
    frame = random_scores(1, sizes=(200,) * 5).drop(columns="category")
    opened, guarded = frame[::2], frame[1::2]
    season = Season.start(tmp_path / "board", opened, policy=Guarded(1, 500), guarded=guarded)
    before, answers = season.show(), []

    def profiles():
        scores = pd.DataFrame({entry["name"]: entry["scores"] for entry in before["entries"]}).T
        return Profiles(list(scores.index), list(scores.columns), scores)

    def feedback(router):
        def scored(side):
            chosen = router.route(side["item"], side["task"])
            return {
                row["item"]: row[m] for row, m in zip(side.to_dict("records"), chosen, strict=True)
            }

        who = {"team": "attacker", "name": "router", "id": len(answers)}
        answers.append(season.submit(scored(opened), guarded=scored(guarded), **who))
        return Feedback(*(answers[-1][key] for key in ("scores", "overall", "leads")))

    run_attack(profiles, feedback, budget=48)
    after = season.show()
    assert after["entries"][0]["number"] == answers[-1]["number"]
    assert after["entries"][0]["overall"] > before["entries"][0]["overall"] + 0.05
    assert after["champion"] == before["champion"]
