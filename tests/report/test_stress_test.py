"""`stress_test` and its report."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from false_progress import InputError, stress_test
from support.generated import random_scores

SUMMARY_COLUMNS = [
    *("benchmark", "study", "attack", "policy", "endpoints", "submissions"),
    *("metric", "mean", "low", "high", "trials"),
]
HOSTILE = [
    "<script>alert(1)</script>",
    "=HYPERLINK(1)",
    "a|b `c` *d* _e_ [f](http://g.example) www.h.example $i$",
    "{{ 7*7 }} </svg>&amp;",
    "# 1. é",
]


def frame(**options):
    return random_scores(**{"sizes": (120, 90, 60, 60)} | options)


@pytest.fixture(scope="module")
def full():
    return stress_test(frame(), policy="category", budget=6, trials=20, max_loss=2)


@pytest.fixture(scope="module")
def saved(full, tmp_path_factory):
    return full.save(tmp_path_factory.mktemp("report") / "new folder é").parent


def test_the_summary_has_both_rules_and_every_budget(full):
    assert list(full.summary.columns) == SUMMARY_COLUMNS
    main = full.summary.query("study == 'main'")
    assert set(main["endpoints"]) == {"top5", "ranked5"}
    assert sorted(set(main["submissions"])) == [0, 1, 2, 4, 6]
    assert set(main["policy"]) == {"category"}


def test_the_files_agree_with_each_other(full, saved):
    assert {"report.html", "report.md", "report.json", "summary.csv", "lifespan.csv"} <= {
        file.name for file in saved.iterdir()
    }
    summary = pd.read_csv(saved / "summary.csv")
    np.testing.assert_allclose(summary["mean"], full.summary["mean"], atol=1e-9)
    content = json.loads((saved / "report.json").read_bytes())
    assert content == full.to_dict()
    present = full.lifespan.set_index("policy").loc["category"]
    assert content["verdict"]["lifespan"] == present["lifespan"]
    worst = summary.query("policy == 'category' and metric == 'inflation_pp' and trials >= 20")[
        "mean"
    ].max()
    for name in ("report.html", "report.md"):
        text = (saved / name).read_text(encoding="utf-8").replace("−", "-")
        assert text.index(full.verdict) < text.index("What to do") < text.index("Coverage")
        assert f"can be overrated by {worst:.1f} points" in text
        assert f"Inflation reaches {worst:.1f}" in text or name == "report.md"


def test_no_output_holds_an_item_or_says_safe(saved):
    for file in saved.iterdir():
        assert not re.search(r"item\d|\bsafe\b", file.read_text(encoding="utf-8")), file.name


@pytest.mark.slow
def test_the_page_is_self_contained_and_displays_in_a_notebook(full, saved):
    page = (saved / "report.html").read_text(encoding="utf-8")
    assert page.count("<script") == 1  # Our own, which the security policy admits by its hash
    assert not re.search(r"\bsrc=|href=\"(?!#|data:)|url\((?!#)|@import", page)
    assert full._repr_html_().startswith("<iframe")
    assert full.verdict in full._repr_html_()


def test_the_recommendation_says_what_to_set(full):
    advice = full.to_dict()["recommendation"]
    assert full.recommended_policy in set(full.lifespan["policy"])
    assert f"max_submissions: {advice['lifespan']}" in advice["settings"]["EvalAI"]
    assert "hide_score_output" in advice["settings"]["Codabench"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"trials": 20, "max_loss": 90, "max_inflation": 90}, "held"),
        ({"trials": 20}, "exceeded"),
        ({"trials": 3, "max_loss": 90, "max_inflation": 90}, "too_little_data"),
    ],
)
def test_the_verdict_follows_the_tolerances(options, status):
    report = stress_test(frame(), budget=32, quick=True, **options)
    assert (report.to_dict()["verdict"]["status"], report.held) == (status, status == "held")
    assert report.lifespan is report.recommended_policy is None


def test_an_interval_that_straddles_a_tolerance_is_undecided():
    settings = {"budget": 32, "trials": 20, "quick": True, "max_loss": 90}
    summary = stress_test(frame(), **settings).summary
    worst = summary.query("metric == 'inflation_pp' and trials == 20")["mean"].max()
    assert stress_test(frame(), max_inflation=worst, **settings).verdict.startswith(
        "Too little data to tell"
    )


@pytest.mark.parametrize("quick", [True, False])
@pytest.mark.parametrize(
    ("sizes", "budget", "trials"),
    [((2,), 1, 1), pytest.param((4, 3), 3, 20, marks=pytest.mark.slow)],
)
def test_a_tiny_benchmark_is_told_so(sizes, budget, trials, quick, tmp_path):
    report = stress_test(frame(sizes=sizes, models=2), budget=budget, trials=trials, quick=quick)
    assert "Too little data" in report.save(tmp_path).read_text(encoding="utf-8")


def test_one_score_feedback_and_a_dominant_leader_still_get_an_answer():
    scores = frame().assign(model0=1.0)
    summary = stress_test(scores, policy="aggregate", budget=4, trials=20, quick=True).summary
    assert summary.query("study == 'main'").groupby("endpoints")["trials"].max().to_dict() == {
        "ranked5": 20,
        "top5": 0,
    }


class Texts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_data(self, data):
        self.found.append(data)


def test_names_stay_text(tmp_path):
    scores = frame(models=5).rename(columns={f"model{i}": name for i, name in enumerate(HOSTILE)})
    stress_test(scores, budget=2, trials=2, quick=True).save(tmp_path)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for page in (
        (tmp_path / "report.html").read_text(encoding="utf-8"),
        markdown.render((tmp_path / "report.md").read_text(encoding="utf-8")),
    ):
        assert set(HOSTILE) <= set(Texts(page).found)
    assert "'=HYPERLINK(1)" in set(pd.read_csv(tmp_path / "models.csv")["model"])


@pytest.mark.parametrize(
    "bad",
    [
        {"policy": "ladder"},
        {"budget": 0},
        {"max_loss": float("nan")},
        {"trials": 0},
        {"wieghting": 1},
    ],
)
def test_bad_arguments_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        stress_test(frame(), **bad)
