"""A season from its start to its close, as a maintainer types it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from false_progress import CapReachedError, InputError, Leaderboard, Season


def test_the_open_scores_give_the_place_and_the_guarded_ones_the_title(files):
    files.init()
    fitted, better = (json.loads(files.submit(*n, id=n[0])[1]) for n in ((90, 53), (45, 70)))
    assert (fitted["leads"], fitted["overall"], fitted["scores"]) == (
        False,
        0.9,
        {"a": 0.9, "b": 0.9},
    )
    assert fitted["champion"] == {"name": "good", "score": 0.5}
    assert (better["leads"], better["overall"], better["champion"]["score"]) == (True, 0.45, 0.7)
    board = files.show()
    assert [(e["number"], e["place"]) for e in board["entries"]] == [(3, 1), (1, 2), (4, 3), (2, 4)]
    assert (board["submissions"], board["champion"]["number"]) == (2, 4)
    assert Path("board").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "policy",
    ["task", "aggregate", "rounding:1", "noise:1", "split:2", "ladder:2", "stair:1"],
)
def test_a_loser_is_never_given_the_leaders_score(files, policy):
    files.init(policy)
    answer = json.loads(files.submit(0, id=1)[1])
    assert not answer["leads"]
    leader_only = policy.startswith(("split", "ladder", "stair"))
    assert answer["overall"] is None if leader_only else answer["overall"] < 0.2
    assert max((answer["scores"] or {"": 0}).values()) < 0.2
    assert json.loads(files.submit(100, id=2)[1])["leads"]


def test_the_same_id_gets_the_first_answer_whatever_the_scores(files):
    files.init("noise:2", "--max-submissions", 2)
    first = json.loads(files.submit(60, id="a")[1])
    files.submit(90, id="b")
    repeat = files.submit(60, id="a")
    assert json.loads(repeat[1]) == first | {"repeat": True}
    assert files.submit(61, id="a") == repeat
    who = ["--team", "team", "--name", "other", "--id", "a"]
    assert files.run("submit", "board", "guarded.csv", *who) == repeat
    rival = files.submit(60, id="a", team="rival")
    assert rival[:2] == (2, "")
    assert "id 'a' has been used" in rival[2]
    assert files.show()["submissions"] == 2


def test_both_caps_hold_and_existing_models_use_neither(files):
    files.init("task", "--max-submissions", 3, "--max-per-team", 2)
    teams = ["Red Team", "red  team ", "RED TEAM", "blue", "green"]
    results = [files.submit(10, id=number, team=team) for number, team in enumerate(teams)]
    assert [code for code, *_ in results] == [0, 0, 1, 0, 1]
    assert "team 'Red Team' has reached its cap of 2" in results[2][2]
    assert "board has reached its cap of 3" in results[4][2]
    assert (files.show()["submissions"], files.show()["submissions_left"]) == (3, 0)


@pytest.mark.parametrize(
    ("line", "cause", "guarded_cause"),
    [
        ("", "1 missing item ('q07')", "missing items"),
        ("{id},1\nzz,1\n", "1 unknown item ('zz')", "unknown items"),
        ("{id},\n", "1 missing item ('q07')", "missing items"),
        ("{id},1.8375\n", "(item 'q07'): the score (withheld) is outside", "cannot be read"),
        ("{id},0.8375 or so\n", "is not a score", "cannot be read"),
        ('{id},"[0.8375, 3]"\n', "outside the range", "cannot be read"),
    ],
)
def test_a_refusal_uses_no_slot_and_shows_no_score_or_guarded_item(
    files, line, cause, guarded_cause
):
    def refusal(*spoiled):
        opened, guarded = Path(files.entry(50)), Path(files.entry(50, "g"))
        for id in spoiled:
            for path in (opened, guarded):
                path.write_text(path.read_text().replace(f"{id},1\n", line.format(id=id)))
        who = ["--team", "t", "--name", "n", "--id", "1"]
        code, out, error = files.run("submit", "board", opened, "--guarded", guarded, *who)
        assert (code, out, files.show()["submissions"]) == (2, "", 0)
        assert "8375" not in error
        return error

    files.init()
    assert cause in refusal("q07")
    assert guarded_cause in refusal("g07")
    assert refusal("g07") == refusal("g11", "g42")


def test_guarded_scores_given_as_open_ones_are_not_named(files):
    files.init()
    swapped = [files.entry(50, "g"), "--guarded", files.entry(50)]
    code, _, error = files.run("submit", "board", *swapped, "--team", "t", "--name", "n", "--id", 1)
    assert (code, "include guarded ones" in error, "g00" in error) == (2, True, False)


def test_a_file_of_two_models_is_not_one_submission(files):
    files.init("task")
    who = ["--team", "t", "--name", "n", "--id", "1"]
    assert "scores of 2 models" in files.run("submit", "board", "open.csv", *who)[2]
    answer = json.loads(files.run("submit", "board", "open.csv", "--models", "poor", *who)[1])
    assert answer["overall"] == 0.4


def test_advice_that_withholds_a_range_still_shows_where_it_goes(files):
    files.init("task")
    pd.DataFrame({"item": files.ids("q"), "score": [20, 65] * 50}).to_csv("pc.csv", index=False)
    error = files.run("submit", "board", "pc.csv", "--team", "t", "--name", "n", "--id", "1")[2]
    assert "--id 1 --score-range LOW HIGH" in error


def test_guarded_scores_that_change_no_champion_change_no_output(files):
    def outputs(file, guarded):
        files.init(file=file)
        entries = enumerate(zip((30, 60, 20, 70), guarded, strict=True))
        printed = [files.submit(*counts, id=number, file=file) for number, counts in entries]
        assert files.run("page", file, "--output", f"{file}-page")[0] == 0
        pages = [path.read_bytes() for path in sorted(Path(f"{file}-page").iterdir())]
        return printed, files.run("show", file), pages

    first = outputs("one", (0, 80, 83, 100 - 21))
    assert first == outputs("two", (54, 80, 1, 0))
    assert first != outputs("three", (0, 81, 83, 79))
    assert (
        files.run("close", "one", "--output", "1")[1]
        != files.run("close", "two", "--output", "2")[1]
    )


def test_a_closed_season_ranks_everyone_and_feeds_the_next(files):
    files.init()
    first = files.submit(90, 53, id=1, name="=good")
    files.submit(10, 10, id=2, name="good")
    final = json.loads(files.run("close", "board", "--output", "ended")[1])
    assert [e["final_overall"] for e in final["entries"]] == [0.53, 0.5, 0.4, 0.1]
    assert final["champion"]["name"] == "good"
    assert files.submit(90, 90, id=3)[0] == 1
    again = files.submit(90, 53, id=1, name="=good")
    assert json.loads(again[1]) == json.loads(first[1]) | {"repeat": True}
    assert "'=good" in Path("ended/guarded.csv").read_text()
    assert files.run("init", "next", "ended/scores.csv", "--policy", "task").code == 0
    scores = {entry["name"]: entry["overall"] for entry in files.show("next")["entries"]}
    assert scores == {"=good": 0.715, "good": 0.5, "poor": 0.4, "good #4": 0.1}
    assert files.run("page", "board", "--output", "public")[0] == 0
    assert "Winner: <bdi>good" in Path("public/index.html").read_text(encoding="utf-8")


def test_an_output_that_cannot_be_used_leaves_the_season_open(files):
    files.init()
    assert files.run("close", "board", "--output", ".")[0] == 2
    assert not files.show()["closed"]


def test_names_stay_text_on_the_page_and_other_pages_are_not_replaced(files):
    files.init("task", "--max-submissions", 9)
    name = "<script>alert(1)</script>\x1b\udcff'); DROP TABLE entries;--"
    assert files.submit(99, id=name, name=name, team=name)[0] == 0
    for _ in range(2):
        assert files.run("page", "board", "--output", "public")[0] == 0
    page = Path("public/index.html").read_text(encoding="utf-8")
    assert "<script" not in page.partition("</head>")[2]
    assert "alert(1)" not in page.partition("</title>")[2].partition("</head>")[0]
    assert "Champion: <bdi>&lt;script&gt;" in page
    assert "8 of 9 submissions left" in page
    assert json.loads(Path("public/board.json").read_bytes()) == files.show()
    Path("index.html").write_text("mine")
    assert files.run("page", "board", "--output", ".")[0] == 2
    assert Path("index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("open.csv --policy guarded:1:100", "give --guarded"),
        ("open.csv --policy task --guarded guarded.csv", "leave out --guarded"),
        ("open.csv --policy guarded:1:500 --guarded guarded.csv", "there are 100"),
        ("open.csv --policy guarded:1:100 --guarded open.csv", "are not fresh"),
        ("open.csv --policy guarded:1:100 --guarded q-entry.csv", "on both the open and"),
        ("open.csv --policy task --ranking win_rate", "ranks by overall score"),
        ("--policy task", "existing models"),
    ],
)
def test_a_board_that_would_not_be_the_advised_one_does_not_start(files, words, cause):
    files.entry(3)
    code, _, error = files.run("init", "board", *words.split())
    assert (code, Path("board").exists()) == (2, False)
    assert cause in error


def test_show_can_write_its_json_without_a_page(files):
    files.init()
    assert files.run("show", "board", "--output", "public")[0] == 0
    assert [path.name for path in Path("public").iterdir()] == ["board.json"]
    assert json.loads(Path("public/board.json").read_bytes()) == files.show()


def test_no_file_is_replaced_or_mistaken_for_a_board(files):
    before = Path("open.csv").read_bytes()
    assert "exists already" in files.run("init", "open.csv", "open.csv", "--policy", "task")[2]
    assert "is no board file" in files.run("show", "open.csv")[2]
    assert "no board file" in files.run("show", "typo")[2]
    assert (Path("open.csv").read_bytes(), Path("typo").exists()) == (before, False)
    files.init()
    with closing(sqlite3.connect("board")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format version 99" in files.run("show", "board")[2]


def test_submissions_inherit_the_scale_and_need_tasks_only_where_ids_repeat(files):
    table = pd.DataFrame({"task": list("aabb"), "item": [7, 3, 7, 3], "one": [10, 30, 50, 70]})
    season = Season.start("board", table, policy="task", score_range=(0, 100), lower_is_better=True)
    entry = table.rename(columns={"one": "score"})[::-1]
    assert season.submit(entry, team="t", name="n", id=1)["scores"] == {"a": 0.8, "b": 0.4}
    with pytest.raises(InputError, match="each needs its task"):
        season.submit({7: 10, 3: 30}, team="t", name="n", id=2)
    season.close("ended")
    with pytest.raises(CapReachedError, match="closed"):
        season.submit(entry, team="t", name="n", id=2)


def test_guarded_takes_several_paths_as_a_glob_gives_them(files):
    table = pd.read_csv("guarded.csv")
    for model in ("good", "poor"):
        table[["item", "task"]].assign(score=table[model]).to_csv(f"{model}.csv", index=False)
    words = "init board open.csv --guarded good.csv poor.csv --policy guarded:1:100"
    assert files.run(*words.split())[0] == 0
    assert files.show()["guarded_items"] == 100


@pytest.mark.parametrize("kind", ["guarded", "noise", "split"])
def test_a_board_file_of_format_1_opens_and_carries_on(files, kind):
    saved = Path(__file__).parents[1] / "fixtures" / "board-v1"
    expected = json.loads((saved / "expected.json").read_bytes())[kind]
    shutil.copyfile(saved / f"{kind}.sqlite", "board")
    board, before = files.show(), expected["show"]
    assert Path("board").read_bytes() == (saved / f"{kind}.sqlite").read_bytes()
    for now, then in zip(board.pop("entries"), before.pop("entries"), strict=True):
        assert now.items() >= then.items()
    assert board.items() >= before.items()
    answer = json.loads(files.submit(77, 77 if kind == "guarded" else None, id="next")[1])
    if kind == "noise":  # Its noise now depends on the scores too.
        assert answer["overall"] == pytest.approx(0.77, abs=0.06)
        answer["overall"], answer["scores"], answer["champion"]["score"] = (
            expected["next"][key] for key in ("overall", "scores", "overall")
        )
    assert answer == expected["next"]
    assert json.loads(files.submit(0, id=1)[1])["name"] == "entry 1"
    assert files.run("withdraw", "board", "--id", "next", "--reason", "A test")[0] == 0
    assert files.show()["champion"]["number"] == before["champion"]["number"]
    assert files.run("close", "board", "--output", "ended")[0] == 0
    assert files.run("init", "next", "--from", "board", "--policy", "task")[0] == 0


def test_a_released_board_rounds_from_now_on_and_a_copy_still_ties(files):
    saved = Path(__file__).parents[1] / "fixtures" / "board-v1"
    season = Season(shutil.copyfile(saved / "twelve-digits.sqlite", "board"))
    first = season.submit({}, team="A", name="x", id=0)
    assert first["overall"] == 0.713256893127
    copy = season.submit(saved / "twelve-digits.csv", team="B", name="copy", id=1)
    assert (copy["overall"], copy["champion"]) == (0.7133, {"name": "x", "score": 0.7133})
    assert [entry["place"] for entry in season.show()["entries"][:2]] == [1, 1]


WORKED_OUT = {"description", "champion_interval"}
V2 = Path(__file__).parents[1] / "fixtures" / "board-v2"
EXPECTED = json.loads((V2 / "expected.json").read_bytes())


@pytest.mark.parametrize("kind", ["guarded", "sealed", "noise", "split"])
def test_a_board_file_of_format_2_opens_and_carries_on(files, kind):
    shutil.copyfile(V2 / f"{kind}.sqlite", "board")
    board, before = files.show(), EXPECTED[kind]["show"]
    assert all(board[key] == before[key] for key in before.keys() - WORKED_OUT)
    answer = files.submit(77, 77 if board["guarded_items"] else None, id="next")
    assert json.loads(answer[1]) == EXPECTED[kind]["next"]


def test_exported_tables_and_a_leaderboard_of_format_3_carry_on(files):
    board = Season.start("board", V2 / "export" / "open.csv", policy="task").show()
    assert {entry["name"]: entry["overall"] for entry in board["entries"]} == EXPECTED["export"]
    answer = Leaderboard.load(V2 / "leaderboard-split.json").submit("next", [1, 1, 0, 1, 1, 1] * 2)
    assert [*answer.scores.values(), answer.overall, answer.leads] == EXPECTED["leaderboard"]
