"""What a board starts from: a report's line, fresh items, and the season before."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress import InputError, Season, audit
from support.commands import run, snapshot_scores, succeed

WHO = {"team": "t", "name": "entry", "id": 1}


def table(seed, items=120, models=3, prefix="q", tasks=("a", "b")):
    random = np.random.default_rng(seed)
    ease = random.normal(size=items)
    scores = {
        f"m{model}": (random.normal(size=items) < ease + model / models).astype(int)
        for model in range(models)
    }
    ids = [f"{prefix}{number}" for number in range(items)]
    return pd.DataFrame({"item": ids, "task": np.resize(tasks, items), **scores})


def one(frame, model="m0"):
    return frame[["item", "task"]].assign(score=frame[model])


@pytest.mark.parametrize("items", [300, pytest.param(2001, marks=pytest.mark.slow)])
@pytest.mark.parametrize("ids", ["distinct", "all alike"])
def test_small_tasks_are_pooled_as_a_report_pools_them(files, items, ids):
    opened, fresh = (
        table(seed, items, prefix=prefix, tasks=[f"{prefix} task {n}" for n in range(items)])
        for seed, prefix in enumerate("qg")
    )
    if ids == "all alike":
        opened["item"] = fresh["item"] = "0"
    season = Season.start("board", opened, policy="guarded:1:100", guarded=fresh)
    answer = season.submit(one(opened)[::-1], guarded=one(fresh), **WHO)
    assert answer["scores"] == {"other": round(opened["m0"].mean(), 4)}


def by_task(folder, frame):
    """A file for each task, in which the ids restart."""
    Path(folder).mkdir(parents=True)
    for task, own in frame.groupby("task"):
        own[["score"]].assign(id=range(len(own)), lang="en").to_csv(
            f"{folder}/{task}.csv", index=False
        )
    return sorted(Path(folder).iterdir())


@pytest.mark.parametrize("options", [{}, {"task_column": "file"}, {"task_column": "file+lang"}])
def test_no_score_decides_whether_files_by_task_are_accepted(files, options):
    scores = table(1, tasks="aab")
    for model in ("m0", "m1"):
        by_task(f"first/{model}", one(scores, model))
    season = Season.start("board", "first", policy="aggregate", **options)
    for score in (0, 1):
        entry = by_task(f"entry{score}", one(scores).assign(score=score))
        assert season.submit(entry, **WHO | {"id": score})["overall"] == score


LAYOUTS = {
    "a mark beside it": lambda s: {"score": s, "passed": s == 1},
    "another flag": lambda s: {"success": s, "truncated": False},
    "labels": lambda s: {"score": s, "prediction": "no", "label": np.resize(["yes", "no"], 120)},
    "a count": lambda s: {"correct": 4 * s, "total": 4},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_entrys_scores_never_choose_the_column_that_they_are_read_from(files, layout):
    scores = table(1)

    def saved(name, own):
        scores[["item"]].assign(**LAYOUTS[layout](own)).to_csv(f"{name}.csv", index=False)
        return f"{name}.csv"

    season = Season.start("board", [saved(m, scores[m]) for m in ("m0", "m1")], policy="aggregate")
    for id, levels in enumerate(([1], [0], [0.25], [1, 0.5, 0], np.linspace(0.1, 0.9, 120))):
        own = np.resize(levels, 120)
        answer = season.submit(saved("entry", own), **WHO | {"id": id})
        assert answer["overall"] == pytest.approx(own.mean())


def test_the_boards_choice_of_column_holds_only_among_the_same_columns(files):
    scores = table(1)
    for model in ("m0", "m1"):
        scores[["item"]].assign(success=scores[model]).to_csv(f"{model}.csv", index=False)
    season = Season.start("board", ["m0.csv", "m1.csv"], policy="aggregate")
    entry = scores[["item"]].assign(success=True)
    assert season.submit(entry.assign(score=[1, 0] * 60), **WHO)["overall"] == 0.5
    with pytest.raises(InputError, match="by a guess"):
        season.submit(entry.assign(truncated=False), **WHO | {"id": 2})


@pytest.mark.filterwarnings("ignore:The score range goes up")
@pytest.mark.parametrize("options", [{}, {"score_range": (0, 100)}])
def test_fresh_scores_on_another_scale_never_rescale_the_first(files, options):
    opened, fresh = table(1), table(2, prefix="g")
    fresh[["m0", "m1", "m2"]] *= 100
    cause = "on one scale" if options else "outside the range 0 to 1"
    with pytest.raises(InputError, match=cause) as started:
        Season.start("board", opened, policy="sealed:9", guarded=fresh, **options)
    with pytest.raises(InputError, match=cause) as audited:
        audit(opened, fresh=fresh, **options)
    assert "score_range" not in f"{started.value} {audited.value}"


def test_a_submission_has_its_tasks_in_the_boards_two_columns(files):
    scores = table(1).assign(year=np.repeat([2030, 2031], 60), item=np.tile(range(60), 2))
    season = Season.start("board", scores, policy="task", task_column="year+task")
    answer = season.submit(one(scores).assign(year=scores["year"]), **WHO)
    assert set(answer["scores"]) == {"2030 a", "2030 b", "2031 a", "2031 b"}


def long(frame):
    scores = frame.melt(["item", "task"], var_name="model", value_name="score")
    return pd.concat([scores.assign(metric="acc"), scores.assign(metric="f1", score=0.5)])


@pytest.mark.parametrize(
    ("options", "first", "later"),
    [
        ("--missing drop-items", lambda t: t.assign(m1=t["m1"].where(t.index < 100)), one),
        ("--missing drop-items", lambda t: t.assign(m0=t["m0"].where(t.index < 100)), None),
        ("--item-list ids.txt", lambda t: t, one),
        ("--item-list ids.txt --metric acc", long, one),
        ("--item-list ids.txt --metric acc", long, lambda t: long(t).query("model == 'm0'")),
        (
            "--missing zero",
            lambda t: t[:100].where(t != 0),
            lambda t: one(t[:100]).query("score > 0"),
        ),
        (
            "--item-column what --ignore-column year",
            lambda t: t[:100].rename(columns={"item": "what"}).assign(year=0.5),
            lambda t: one(t[:100]).rename(columns={"item": "what"}),
        ),
    ],
)
def test_reading_options_suit_the_fresh_scores_and_the_submissions_too(
    files, options, first, later
):
    opened, fresh = table(1), table(2, prefix="g")
    first(opened).to_csv("scores.csv", index=False)
    fresh.to_csv("fresh-scores.csv", index=False)
    Path("ids.txt").write_text("\n".join(opened["item"][:100]))
    line = f"init board scores.csv {options} --policy guarded:1:120 --guarded fresh-scores.csv"
    assert files.run(*shlex.split(line))[0] == 0
    (later(opened) if later else one(first(opened))).to_csv("entry.csv", index=False)
    answer = Season("board").submit("entry.csv", guarded=one(fresh), **WHO)
    assert (answer["overall"], files.show()["items"]) == (opened["m0"][:100].mean(), 100)


def test_another_metric_is_not_taken_for_the_boards(files):
    season = Season.start("board", long(table(1)), policy="task", metric="acc")
    with pytest.raises(InputError, match="metric"):
        season.submit(long(table(1)).query("model == 'm0' and metric == 'f1'"), **WHO)


def test_an_item_that_equals_the_mean_of_the_rest_is_an_item(files):
    scores = [0.1, 0.9, 0.3, 0.7] * 5 + [0.5]
    opened = table(1, 21).drop(columns="task")
    season = Season.start("board", opened, policy="task")
    assert season.submit(dict(zip(opened["item"], scores, strict=True)), **WHO)["overall"] == 0.5


def disguises(old):
    random = np.random.default_rng(0)
    renamed = old.assign(item=[f"new{number:03}" for number in random.permutation(len(old))])
    changed = renamed.copy()
    changed.loc[7, "m1"] = 1 - changed.loc[7, "m1"]
    return {
        "the same": old,
        "numbered": old.assign(item=range(len(old))),
        "other ids": renamed,
        "no tasks": old.drop(columns="task"),
        "one score changed": changed,
        "some of them": old[20:200],
    }


@pytest.mark.parametrize("how", disguises(table(0)))
@pytest.mark.parametrize("models", [3, 20])
def test_old_items_are_not_taken_for_fresh_ones(files, models, how):
    opened, fresh, newer = (table(seed, 300, models, prefix="") for seed in range(3))
    Season.start("first", opened, policy="sealed:100", guarded=fresh).close("ended")
    for old in (opened, fresh):
        with pytest.raises(InputError, match="not fresh"):
            Season.start("second", previous="first", policy="sealed:9", guarded=disguises(old)[how])
    with pytest.raises(InputError, match="not fresh"):
        Season.start("second", opened, policy="sealed:9", guarded=disguises(opened)[how])
    assert Season.start("second", previous="first", guarded=newer).show()["items"] == 600


def test_a_guarded_set_needs_every_task_and_is_warned_of_if_lopsided(files):
    def start(tasks):
        Season.start(
            "board", table(1), policy="sealed:9", guarded=table(2, prefix="g", tasks=tasks)
        )

    with pytest.raises(InputError, match="no item of 'b'"):
        start(["a", "c"])
    with pytest.raises(InputError, match="'c' has one item"):
        start(["c"] + ["a", "b"] * 60)
    with pytest.warns(match="lopsided: 'a' has 108, where its weight asks for 60"):
        start(["a"] * 9 + ["b"])


def test_limits_on_both_sets_together_are_checked_at_the_start(files):
    opened, fresh = (
        table(seed, 2400, prefix=prefix, tasks=[f"{prefix}{n}" for n in range(1200)])
        for seed, prefix in enumerate("qg")
    )
    with pytest.raises(InputError, match="2,400 tasks; the limit"):
        Season.start("board", opened, policy="sealed:9", guarded=fresh)


@pytest.mark.parametrize("source", ["--from first", "ended/scores.csv"])
@pytest.mark.parametrize("flags", ["", "--score-range 0 10 --lower-is-better"])
def test_the_next_season_has_the_same_rules_however_it_is_started(files, source, flags):
    opened = table(1, tasks=["a", "a", "b"])
    losses = opened.assign(**{model: 10 - 10 * opened[model] for model in ("m0", "m1", "m2")})
    rules = {"score_range": (0, 10), "lower_is_better": True, "weighting": "tasks", "precision": 1}
    season = Season.start("first", losses, policy="task", **rules)
    answer = season.submit(one(losses), **WHO)
    assert "still open" in files.run("init", "second", "--from", "first")[2]
    before = season.close("ended")
    assert files.run(*f"init second {source} {flags} --policy task".split())[0] == 0
    scores = [
        {e["name"]: e["overall"] for e in b["entries"]} for b in (before, files.show("second"))
    ]
    assert scores[0] == scores[1]
    assert Season("second").submit(one(losses), **WHO)["overall"] == answer["overall"]


@pytest.mark.parametrize("source", ["--from board", "--benchmark terminal_science"])
def test_an_item_list_that_would_be_ignored_is_refused(files, source):
    files.init("task")
    Season("board").close("ended")
    code, _, error = files.run(*f"init next {source} --policy task --item-list open.csv".split())
    assert (code, "--item-list would have no effect" in error) == (2, True)


def test_the_next_season_keeps_entries_teams_dates_and_settings(files):
    files.init("guarded:1:100", "--max-per-team", 1, "--title", "Ours")
    files.submit(70, 70, "--date", "31 March 2025", "--url", "https://x.invalid", id=1, team="Lab")
    files.run("close", "board", "--output", "ended")
    fresh = table(3, 100, 2, "h").rename(columns={"m0": "good", "m1": "entry"})
    with pytest.warns(match="cannot win.*'poor'"):
        board = Season.start("next", previous="board", guarded=fresh).show()
    assert (board["title"], board["season"], board["policy"]) == ("Ours", 2, "guarded:1:100")
    assert board["teams"] == [{"team": "Lab", "submissions": 0, "left": 1}]
    carried = {"number": 3, "team": "Lab", "date": "2025-03-31", "url": "https://x.invalid"}
    assert board["entries"][0].items() >= carried.items()
    assert [entry["finalist"] for entry in board["entries"]] == [True, True, False]


@pytest.mark.slow
@pytest.mark.parametrize("route", ["board", "ended/scores.csv --dates ended/dates.csv"])
def test_an_audit_follows_the_boards_own_order_with_any_names(files, route):
    opened = table(1, 400, 14).rename(columns={"m13": "zeta"})
    season = Season.start("board", opened, policy="task")
    weak = table(2, 400, 5)
    entries = {"#1": one(weak), "a copy": one(opened, "zeta"), "Total": one(weak, "m1")}
    entries |= {"successes": one(weak, "m2"), "trials": one(opened).assign(score=1)}
    for id, (name, scores) in enumerate(entries.items()):
        season.submit(scores, team="t", name=name, id=id)
    season.close("ended")
    succeed("audit", *route.split(), "--output", "audited")
    found = json.loads(Path("audited/audit.json").read_bytes())
    assert {entry["model"] for entry in found["entries"] if entry["date"]} >= set(entries)
    assert [(one["model"], list(one["components"])) for one in found["derived"]] == [
        ("a copy", ["zeta"])
    ]
    assert {record["model"] for record in found["records"]} & set(entries) == {"trials"}


@pytest.mark.slow
@pytest.mark.parametrize("design", ["--candidate task --published none", "--published items"])
def test_the_line_that_a_report_prints_starts_its_board(files, design):
    long(table(1, 300)).to_csv("scores.csv", index=False)
    loose = "--max-loss 30 --max-inflation 30 --max-honest-cost 30 --budget 4 --trials 20 --jobs 1"
    reading = "--metric acc --weighting tasks --ranking win_rate"
    assert (
        run(*f"report scores.csv {reading} {design} {loose} --teams 2 --output r".split()).code < 2
    )
    advice = json.loads(Path("r/report.json").read_bytes())["recommendation"]
    fresh = table(2, advice["guarded_items"] or 2, prefix="g")
    fresh.to_csv("fresh-scores.csv", index=False)
    succeed(*shlex.split(advice["init_command"])[1:])
    guarded = one(fresh) if advice["guarded_items"] else None
    answer = Season("board.sqlite").submit(one(table(1, 300)), guarded=guarded, **WHO)
    assert files.show("board.sqlite")["policy"] == advice["policy"]
    assert (answer["submissions_left"], answer["team_submissions_left"]) == (3, 1)


def test_a_public_snapshot_starts_a_board_with_its_rules_and_some_of_its_models(files):
    frame = snapshot_scores("terminal_science")
    models, last = list(frame.columns[3:5]), frame.columns[-1]
    fresh = table(1, 300, 2, tasks=frame["task"]).set_axis(["item", "task", *models], axis=1)
    fresh.to_csv("fresh-scores.csv", index=False)
    line = "init board --benchmark terminal_science --policy sealed:300 --guarded fresh-scores.csv"
    assert files.run(*line.split(), "--models", models[0], "--models", models[1])[0] == 0
    answer = Season("board").submit(one(frame, last), guarded=one(fresh, models[0]), **WHO)
    assert (answer["number"], answer["overall"]) == (3, round(frame[last].mean(), 4))
