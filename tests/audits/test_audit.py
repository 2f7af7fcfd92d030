"""Records, dates and fresh items, through the command and the call."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from false_progress import InputError, Season, audit
from support.commands import refusal, run, succeed

SOLVED = {"first": 20, "weak": 10, "second": 23, "equal": 23, "third": 60}
DAYS = dict(
    zip(SOLVED, ["2023-01-05", "2023-03-04", "2023-06-25", "2023-07-01", "2024-02-01"], strict=True)
)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solved = {
        model: np.roll(np.arange(100) < count, -(model == "equal"))
        for model, count in SOLVED.items()
    }
    table = pd.DataFrame({"item": [f"secret-{n}" for n in range(100)], **solved})
    table.to_csv("scores.csv", index=False)
    return table


def test_each_record_is_compared_with_the_last_and_with_that_of_a_year_before(table):
    records = audit(table, dates=DAYS).records.set_index("model")
    assert list(records.index) == ["first", "second", "third"]
    assert list(records["step_clear"]) == [False, False, True]
    lead = (table["third"].astype(int) - table["second"]).to_numpy()
    reach = 196 * lead.std() / 10
    assert list(records.loc["third", ["step_low", "step_high"]]) == pytest.approx(
        [37 - reach, 37 + reach], abs=1e-3
    )
    assert records.loc["second", "step_sign_p"] == pytest.approx(stats.binomtest(3, 3).pvalue)
    assert list(records["year_gain_pp"].fillna(-1)) == pytest.approx([-1, -1, 40])


def test_the_records_beyond_noise_are_named_and_a_short_history_is_taken_whole(table, tmp_path):
    result = audit(table, dates=DAYS)
    assert (
        "by more than noise: third. Over the year to 2024-02-01, all" in result.answers["records"]
    )
    assert dict(result.entries[["model", "record"]].to_numpy()) == {
        "third": "more than noise",
        "second": "within noise",
        "equal": "",
        "first": "first entry",
        "weak": "",
    }
    assert ">third</text>" in result.save(tmp_path / "out").read_text(encoding="utf-8")
    short = audit(table, dates=DAYS | {"third": "2023-08-01"}).answers["records"]
    assert "Since first, all steps together raised the record by 40.0 pp (30.4 to 49.6)" in short


def test_an_order_serves_where_there_are_no_dates(table, tmp_path):
    long = table.melt("item", var_name="model", value_name="score")
    for scores in (table, long):
        result = audit(scores, in_order=True)
        assert result.to_dict()["luck"]["baseline"] == "first"
        assert result.records[["model", "earlier_entries"]].to_numpy().tolist() == [
            ["first", 0],
            ["second", 2],
            ["third", 4],
        ]
    assert "Entries before it" in result.save(tmp_path / "out").read_text(encoding="utf-8")


def lines(spell, separator=",", heading=("model", "date")):
    rows = [(model, spell(pd.Timestamp(day))) for model, day in DAYS.items()]
    return "".join(f"{separator.join(row)}\n" for row in [*[heading] * bool(heading), *rows])


def iso(day):
    return f"{day:%Y-%m-%d}"


@pytest.mark.parametrize(
    "text",
    [
        lines(iso),
        lines(iso, heading=None),
        lines(iso, "\t", ("System", "Released")),
        "\ufeff" + lines(iso).upper().replace("\n", "\r\n"),
        "Release dates\n\n" + lines(iso, ";").replace("\nweak", "\n;\n\nweak"),
        lines(lambda day: f"{day:%d/%m/%Y}"),
        lines(lambda day: f"{day.month}/{day.day}/{day.year}"),
        lines(lambda day: f"{day:%d.%m.%Y %H:%M}", ";"),
        lines(lambda day: f"{day:%Y%m%d}"),
        lines(lambda day: f"{day:%Y/%m/%d}"),
        lines(lambda day: f"{day:%Y-%m-%d}T00:00:00Z"),
        lines(lambda day: f'"{day:%B %d, %Y}"'),
        lines(lambda day: f"{day:%d %b %Y}"),
        lines(lambda day: f"{day:%d-%b-%y}"),
        lines(lambda day: str(day.toordinal() - 693_594)),  # As Excel counts days.
        lines(lambda day: str(day.toordinal() - 693_594), heading=None),
        "date,note,model\n" + "".join(f"{day},x,{model}\n" for model, day in DAYS.items()),
    ],
)
def test_a_file_of_dates_as_people_save_it(table, text):
    Path("dates.csv").write_text(text, encoding="utf-8", newline="")
    assert dict(audit(table, dates="dates.csv").entries[["model", "date"]].to_numpy()) == DAYS


def test_dates_in_a_workbook_a_column_or_the_names(table):
    expected = audit(table, dates=DAYS).records["date"].tolist()
    days = pd.to_datetime(pd.Series(DAYS, name="date").rename_axis("model"))
    days.to_excel("dates.xlsx")
    long = table.melt("item", var_name="model", value_name="score")
    named = table.rename(columns={m: f"{day.replace('-', '')}_{m}" for m, day in DAYS.items()})
    for result in (
        audit(table, dates="dates.xlsx"),
        audit(long.assign(date=long["model"].map(DAYS))),
        audit(named),
    ):
        assert result.records["date"].tolist() == expected


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("first,03/04/2024\nthird,05/06/2024", r"03 April 2024 \(date_order=.*04 March 2024"),
        ("first,13/04/2024\nthird,04/13/2024", "fit no one order"),
        ("first,2024-02-30", "Cannot read '2024-02-30', of 'first'"),
        ("first,450", "Cannot read '450'"),
        ("first,2024", "Cannot read '2024'"),
        ("first,soon", "Cannot read 'soon'"),
        ("first,May-24", "Cannot read 'May-24'"),
        ("first,5 Sep 10:00 +0000", "Cannot read '5 Sep"),
        ("first,March 3", "Cannot read 'March 3'"),
        ("first,2024-01-01\nfirst,2024-01-02", "two dates"),
        ("other,2024-01-01", "names none of the models"),
    ],
)
def test_a_date_that_is_ambiguous_or_bad_is_asked_about(table, rows, cause):
    Path("dates.csv").write_text(f"model,date\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        audit(table, dates="dates.csv")


def test_the_command_takes_the_order_and_says_what_it_left_out(table):
    Path("dates.csv").write_text(
        "model,date\nfirst,03/04/2024\nthird,05/06/2024\nghost,01/01/2024\n"
    )
    assert "--date-order dmy" in refusal("audit", "scores.csv", "--dates", "dates.csv")
    said = succeed("audit", "scores.csv", "--dates", "dates.csv", "--date-order", "dmy").out
    assert "a date but no scores: 'ghost'" in said
    assert "3 entries could not count" in said
    assert list(pd.read_csv("runs/audit/records.csv")["date"]) == ["2024-04-03", "2024-06-05"]


def test_without_dates_that_part_is_skipped_aloud_and_no_output_holds_an_item(table):
    table.rename(columns={"third": "=<b>third</b>"}).to_csv("scores.csv", index=False)
    said = succeed("audit", "scores.csv", "--output", "out").out
    assert "Skipped, since the entries have no dates" in said
    texts = {path.name: path.read_text(encoding="utf-8") for path in Path("out").iterdir()}
    assert sorted(texts) == ["audit.html", "audit.json", "entries.csv"]
    assert not any("secret-" in text for text in texts.values())
    assert "'=<b>third</b>,,," in texts["entries.csv"]
    assert "<b>third" not in texts["audit.html"]
    assert json.loads(texts["audit.json"])["format_version"] == 2


def sets(random, models=20, spread=0.8, harder=0.6):
    ability = spread * np.linspace(1, -1, models)

    def draw(shift):
        odds = ability + 1.5 * random.normal(size=(600, 1)) - shift
        table = pd.DataFrame(random.logistic(size=odds.shape) < odds).add_prefix("model ")
        return table.rename_axis("item").reset_index()

    return draw(0), draw(harder)


def test_a_shared_drop_is_no_finding_and_fitted_entries_stand_out(tmp_path):
    random = np.random.default_rng(0)
    reused, fresh = sets(random)
    honest = audit(reused, fresh=fresh)
    assert honest.entries["drop_pp"].min() > 0
    assert honest.answers["fresh"].endswith("No entry stands out from the others.")
    for model in ("model 3", "model 4", "model 5"):
        reused[model] |= random.random(600) < 0.5
    result = audit(reused, fresh=fresh)
    flagged = result.entries.query("finding != ''")
    assert sorted(flagged["model"]) == ["model 3", "model 4", "model 5"]
    assert set(flagged["finding"]) == {"low on fresh items"}
    assert "did worse than" in result.save(tmp_path / "out").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("models", [3, 8])
def test_with_no_real_differences_false_findings_stay_at_their_nominal_rate(models):
    random, days = np.random.default_rng(1), pd.date_range("2020", periods=models, freq="200D")
    results = []
    for _ in range(60):
        reused, fresh = sets(random, models, spread=0)
        results.append(
            audit(reused, fresh=fresh, dates=dict(zip(reused.columns[1:], days, strict=True)))
        )
    steps = pd.concat(result.records[1:] for result in results)
    assert sum((result.entries["finding"] != "").any() for result in results) <= 6
    assert steps["step_clear"].mean() <= 0.08


def test_the_fresh_set_must_be_another_set_of_the_same_models(table):
    with pytest.raises(InputError, match="own items"):
        audit(table, fresh=table)
    with pytest.raises(InputError, match="needs the baseline, 'first', and at least one other"):
        audit(table, fresh=table.rename(columns=str.title))


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_the_fresh_set_is_read_with_the_options_that_suit_it(table, layout):
    def long(wide):
        scores = wide.melt("item", var_name="model", value_name="score").astype({"score": float})
        return pd.concat([scores.assign(metric="acc"), scores.assign(metric="f1", score=0.5)])

    reused, fresh = sets(np.random.default_rng(0), 5)
    finalists = fresh[["item", "model 0", "model 2"]].assign(item=fresh["item"] + 1000)
    long(reused).to_csv("scores.csv", index=False)
    (long(finalists) if layout == "long" else finalists).to_csv("fresh.csv", index=False)
    Path("ids.txt").write_text("\n".join(map(str, range(400))))
    options = ["--item-list", "ids.txt", "--metric", "acc", "--models", "model 0,model 1,model 2"]
    succeed("audit", "scores.csv", "--fresh", "fresh.csv", *options)
    found = json.loads(Path("runs/audit/audit.json").read_bytes())
    assert (found["models"], found["items"], found["fresh_items"]) == (3, 400, 600)
    gain = 100 * (fresh["model 2"].mean() - fresh["model 0"].mean())
    assert found["carried"]["fresh_gain_pp"] == pytest.approx(gain)


def test_fresh_scores_count_under_the_rules_of_a_boards_tables(table):
    reused, fresh = (one.set_index("item") * 1.0 for one in sets(np.random.default_rng(0), 5))
    rules = {"score_range": (0, 10), "lower_is_better": True}
    Season.start("board", 10 - 10 * reused, policy="task", **rules).close("ended")
    saved = json.loads(Path("ended/rules.json").read_bytes())
    saved["rules"]["chance"] = {"all": 0.1}
    Path("ended/rules.json").write_text(json.dumps(saved))
    entries = audit("ended/scores.csv", fresh=10 - 10 * fresh).entries.set_index("model")
    expected = 100 * (fresh.mean() - 0.1) / 0.9
    assert entries["fresh_score_pp"].to_dict() == pytest.approx(expected.to_dict())


def test_a_file_of_dates_lets_no_option_pass_unused(table):
    words = "audit --benchmark terminal_science --dates days.csv --models a,b"
    assert "--models has no meaning" in refusal(*words.split())


def test_a_closed_season_can_be_audited(table):
    reused, fresh = sets(np.random.default_rng(2), 12)
    season = Season.start("board", reused, policy="guarded:1:600", guarded=fresh)
    fitted = reused["model 0"] | reused["model 1"]
    season.submit(fitted, guarded=fresh["model 0"], team="t", name="fitted", id=1)
    season.close("ended")
    words = "audit ended/open.csv --fresh ended/guarded.csv --dates ended/dates.csv"
    succeed(*words.split())
    top = pd.read_csv("runs/audit/entries.csv").iloc[0]
    assert list(top[:3]) == ["fitted", "router; low on fresh items", "model 0 + model 1"]


@pytest.mark.filterwarnings("ignore:.*kept as written")
@pytest.mark.parametrize(
    ("days", "records"),
    [(DAYS, ["first", "second", "third"]), (dict.fromkeys(DAYS, "03/04/2024"), ["third"])],
)
def test_a_boards_existing_models_are_ordered_by_their_dates_if_those_are_clear(
    table, days, records
):
    long = table.melt("item", var_name="model", value_name="score")
    Season.start("board", long.assign(date=long["model"].map(days)), policy="task").close("ended")
    assert list(audit("board").records["model"]) == records


def test_a_closed_boards_own_order_and_rules_decide(table):
    reused, fresh = sets(np.random.default_rng(2), 12)
    season = Season.start(
        "board", reused, policy="guarded:1:600", guarded=fresh, lower_is_better=True
    )
    for id, name, model in ((1, "a weak one", "model 0"), (2, "a copier", "model 11")):
        season.submit(reused[model], guarded=fresh[model], team="t", name=name, id=id)
    better = [one["model 11"] & one["model 10"] & one["model 9"] for one in (reused, fresh)]
    season.submit(better[0], guarded=better[1], team="t", name="better", id=3)
    with pytest.raises(InputError, match="still open"):
        audit("board")
    season.close("ended")
    result = audit("board")
    assert list(result.records["model"]) == ["model 11", "better"]
    copies = result.entries.query("finding == 'copy'")
    assert dict(copies[["model", "explained_by"]].to_numpy()) == {
        "a copier": "model 11",
        "a weak one": "model 0",
    }
    gain = 100 * (fresh["model 11"].mean() - better[1].mean())
    assert result.to_dict()["carried"]["fresh_gain_pp"] == pytest.approx(gain)
    succeed("audit", "board", "--baseline", "model 3")
    assert run("audit", "board", "--weighting", "tasks", "--output", "other").code == 2


@pytest.mark.slow
def test_imagenet_has_a_harder_fresh_set_and_no_entry_that_stands_out(shared):
    table = pd.read_parquet(shared / "audit" / "imagenet_v1_v2.parquet")
    result = audit(table[table["category"] == "val"], fresh=table[table["category"] == "v2"])
    assert (
        "11.9\xa0pp worse there on average (drops run from 6.2 to 13.6" in result.answers["fresh"]
    )
    assert "0.997. No entry stands out" in result.answers["fresh"]
    assert result.entries["off_line_pp"].abs().max() < 1.05
    assert set(result.entries["finding"]) == {""}
