"""The built site against the committed bundles, which these tests read for themselves."""

import gzip
import html
import inspect
import re
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest

import false_progress
from false_progress import InputError, Leaderboard, Tactics, __version__, stress_test
from support.bundles import read_manifest
from support.checkout import CHECKOUT, CONTENT, RESULTS, SNAPSHOTS
from support.commands import succeed

MAIN = "study == 'main' and attack == 'task_linear' and endpoints == 'top5'"
VALUES = ["mean", "low", "high"]


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def titles(site):
    """Each snapshot's name as its own page gives it."""
    pages = {bundle.name: read(site / f"snapshot-{bundle.name}.html") for bundle in SNAPSHOTS}
    return {name: re.search("<title>(.*?) · ", page)[1] for name, page in pages.items()}


def shown(value, decimals):
    return f"{value:z.{decimals}f}".replace("-", "−")


def expected_marks(summary, titles, metric):
    rows = summary.query(f"{MAIN} and metric == '{metric}'")
    return {
        (
            titles[row.benchmark],
            f"{row.submissions:,}",
            f"{shown(row.mean, 2)} pp ({shown(row.low, 2)} to {shown(row.high, 2)})",
        )
        for row in rows.itertuples()
    }


def figure_in(page, name):
    return re.search(rf'<figure[^>]* id="{name}".*?</figure>', read(page), re.DOTALL)[0]


@pytest.mark.parametrize(
    ("name", "metric"), [("selection-loss", "selection_loss_pp"), ("inflation", "inflation_pp")]
)
def test_the_front_pages_charts_show_the_bundles(site, titles, summary, marks, words, name, metric):
    figure, expected = figure_in(site / "index.html", name), expected_marks(summary, titles, metric)
    assert set(marks(figure)) == expected
    assert set(marks(read(site / "figures" / f"{name}.svg"))) == expected
    assert all(value in words(figure) for _, _, value in expected)


def test_the_readme_chart_shows_the_bundles(site, titles, summary, marks):
    """If this fails, copy site/figures/selection-loss.svg to assets/readme-chart.svg."""
    chart = read(CHECKOUT / "assets" / "readme-chart.svg")
    assert set(marks(chart)) == expected_marks(summary, titles, "selection_loss_pp")
    title = re.search("<title>.*</title>", read(site / "figures" / "selection-loss.svg"))[0]
    assert title in chart
    assert re.search(r'<rect [^>]*fill="#f', chart), "it needs its own light background"


@pytest.mark.parametrize(
    ("name", "series", "rows"),
    [
        ("score-gap", "Under attack", f"{MAIN} and metric == 'score_gap_pp'"),
        (
            "score-gap",
            "No attack",
            "study == 'main' and attack == 'none' and endpoints == 'top5'"
            " and metric == 'score_gap_pp'",
        ),
        (
            "endpoint-rules",
            "Non-leading models",
            "submissions > 0 and endpoints == 'non_leading' and metric == 'selection_loss_pp'",
        ),
        (
            "feedback-levels",
            "One score",
            "study == 'policy' and submissions > 0 and policy == 'aggregate'"
            " and metric == 'inflation_pp'",
        ),
        ("forecast", "Simulation", "study == 'forecast' and metric == 'router_reused_pp'"),
    ],
)
def test_each_panels_download_equals_its_snapshots_bundle(
    site, titles, summary, name, series, rows
):
    keys = ["panel", "submissions"]
    drawn = pd.read_csv(site / "figures" / f"{name}.csv").query("series == @series")
    expected = summary.query(rows).assign(panel=lambda table: table["benchmark"].map(titles))
    assert len(expected)
    pd.testing.assert_frame_equal(
        *(table.set_index(keys).sort_index()[VALUES] for table in (drawn, expected))
    )


def test_richness_is_plotted_against_the_scores_that_the_probes_released(site, titles):
    drawn = pd.read_csv(site / "figures" / "richness-inflation-by-scores.csv")
    row = drawn.query(f"panel == '{titles['mmlu_pro']}' and series == '14 scores'").iloc[2]
    bundle = pd.read_csv(RESULTS / "mmlu_pro" / "groupings.csv")
    expected = bundle.query(
        "scores_returned == 14 and submissions == 8 and metric == 'inflation_pp'"
    )
    assert (row["scores_released"], row["mean"]) == (14 * 7, expected["mean"].item())


def test_published_figures_are_a_series_of_their_own_on_one_page(site, summary):
    drawn = pd.read_csv(site / "figures" / "replication-selection-loss.csv")
    files = ("published_curves.csv", "published_terminal_bench_4.csv")
    theirs = pd.concat(pd.read_csv(RESULTS / "published" / file) for file in files)
    ours = summary.query(f"{MAIN} and metric == 'selection_loss_pp'")
    ours = ours[ours["benchmark"].isin(theirs["benchmark"])]
    is_theirs = drawn["series"].str.startswith("Published by Allouah")
    assert sorted(drawn.loc[is_theirs, "mean"]) == sorted(theirs["selection_loss_pp"])
    assert sorted(drawn.loc[~is_theirs, "mean"]) == sorted(ours["mean"])
    pages = [page.name for page in site.glob("*.html") if "Published by Allouah" in read(page)]
    assert pages == ["replication.html"]


def test_the_front_page_quotes_the_bundles_and_names_each_board(site, summary, words):
    text = words(read(site / "index.html"))
    losses = summary.query("submissions == 128 and metric == 'selection_loss_pp'")
    original = losses.query(MAIN).sort_values("mean")
    top = original.iloc[-1]
    assert "{} pp ({} to {})".format(*(shown(top[name], 1) for name in VALUES)) in text
    full_size = losses.query("study == 'full_size_history' and policy == 'task'")
    for card, means, board in (
        ("The original attack", original["mean"], "a third of full size"),
        ("The strongest attack", full_size.groupby("benchmark")["mean"].max(), "of full size"),
    ):
        span = f"{shown(means.min(), 1)} to {shown(means.max(), 1)} pp"
        assert re.search(rf"{card} {span} [^.]* board {board}\.", text)


def test_the_chart_of_richer_feedback_shows_the_bundles(site, titles, summary):
    drawn = pd.read_csv(site / "figures" / "richer-feedback.csv")
    rows = summary.query(
        "study == 'richness' and submissions == 16 and metric == 'selection_loss_pp'"
    )
    expected = {(titles[r.benchmark], r.policy): r.mean for r in rows.itertuples()}
    found = {(r.series, f"groups:{r.scores_returned}"): r.mean for r in drawn.itertuples()}
    assert found == pytest.approx(expected)


def test_the_pages_give_each_snapshots_last_designs(site, titles, words):
    defences_page = words(read(site / "defences.html"))
    tables = [pd.read_csv(path) for path in RESULTS.glob("*/designs.csv")]
    assert len(tables) == 8
    for table in tables:
        name = table["benchmark"][0]
        guarded, sealed = (
            table[table["policy"].str.startswith(kind)].iloc[-1] for kind in ("guarded", "sealed")
        )
        lasts = "yes" if guarded["at_least"] else "no"
        assert f"{titles[name]} {guarded['guarded_items']:,} {lasts}" in defences_page
        row = f"{re.escape(titles[name])} [^A-Z]*"
        assert re.search(f"{row} {sealed['guarded_items']:,} (yes|no) ", defences_page)
        price = f"{guarded['gain_needed_pp']:.1f} {guarded['season_lag_pp']:.1f}"
        assert re.search(f"{row} {price} ", defences_page)


def test_captions_count_the_eligible_trials_and_name_the_endpoint_rule(site, summary, words):
    trials = summary.query(f"{MAIN} and metric == 'inflation_pp'")["trials"]
    caption = words(figure_in(site / "index.html", "inflation"))
    assert trials.min() < trials.max()
    assert f"Trials behind each mean: {trials.min()} to {trials.max()}." in caption
    for page in ("index", "controls", "richness", "replication", "snapshot-helm_lite"):
        for figure in re.finditer(
            r'<figure[^>]* id="([^"]+)".*?</figure>', read(site / f"{page}.html"), re.DOTALL
        ):
            no_pair = figure[1] in ("health", "helm_lite-ranks", "endpoint-rules")
            assert no_pair or re.search("top5|ranked5", figure[0]), figure[1]


def test_richness_gives_the_real_interval_and_calls_a_range_a_range(site, summary, marks):
    row = summary.query(
        "benchmark == 'mmlu_pro' and policy == 'groups:1' and submissions == 16"
        " and metric == 'inflation_pp'"
    ).iloc[0]
    shown_as = "{} pp (95% interval {} to {})".format(*(shown(row[name], 2) for name in VALUES))
    values = marks(figure_in(site / "richness.html", "richness-inflation"))
    assert ("1 score", "16", shown_as) in values
    assert any("groupings range from" in text for *_, text in values)


def test_reference_levels_are_drawn_and_labelled(site, marks):
    levels = [
        m
        for m in marks(figure_in(site / "replication.html", "replication-score-gap"))
        if m[1] == "No attack"
    ]
    assert {series[:4] for series, *_ in levels} == {"Ours", "Publ"}
    assert 'stroke-dasharray="5,4"' in figure_in(
        site / "replication.html", "terminal_science-router-variance"
    )
    assert '<th scope="row">No attack</th>' in figure_in(site / "controls.html", "score-gap")
    costs = pd.read_csv(site / "figures" / "lifespan-and-cost.csv")
    assert set(costs["measure"]) == {"Honest cost"}
    assert (costs["mean"] < costs["high"]).any()


@pytest.mark.slow
def test_downloads_have_names_of_their_own_and_a_bundle_is_there_whole(site):
    names = {}
    for page in site.glob("*.html"):
        for address, name in re.findall(
            r'href="(data/[^"]+)" download(?:="([^"]+)")?', html.unescape(read(page))
        ):
            assert names.setdefault(name or address.rpartition("/")[2], address) == address
    assert "swe_verified-main.parquet" in names
    succeed("verify", site / "data" / "terminal_science")


def test_the_glossary_covers_every_name_and_pages_link_a_terms_first_use(site):
    glossary = read(site / "glossary.html")
    defined = set(re.findall(r"<code>(\w+)", " ".join(re.findall("<dt .*</dt>", glossary))))
    assert defined >= set(read_manifest(SNAPSHOTS[0])["protocol"]["attacks"])
    for ask in (lambda: Leaderboard("?", ["a"]), lambda: Tactics(endpoints="?")):
        with pytest.raises(InputError, match="one of") as caught:
            ask()
        offered = set(re.findall(r"(?:one of|,) (?!with |not )(\w+)", str(caught.value)))
        assert len(offered) > 3
        assert offered <= defined
    front = read(site / "index.html").partition("<article>")[2]
    for term, word in (
        ("snapshot", "snapshots"),
        ("router", "routers"),
        ("held-out-set", "held-out"),
    ):
        assert re.findall(rf'href="glossary.html#term-{term}">([^<]*)', front) == [word]
    assert 'href="glossary.html#term-stair"' in read(site / "defences.html")


def test_the_glossary_keeps_the_anchors_that_were_released(site):
    anchors = set(re.findall('<dt id="term-([^"]+)"', read(site / "glossary.html")))
    assert anchors >= set((Path(__file__).parent / "released_terms.txt").read_text().split())


def test_the_page_on_progress_quotes_the_bundles_and_names_no_entry_as_derived(site, words):
    text = words(read(site / "progress.html"))
    assert "Of 32 new records, 8 beat the one before" in text
    table = pd.read_csv(RESULTS / "swe_verified" / "detector.csv").query("planted != 'copy'")
    shares = " ".join(
        f"{share:.0%}" for share in table.groupby("changed_percent")["found"].mean()[:1]
    )
    assert re.search(rf"SWE-bench Verified[^%]*? \d of 134 {shares}", text)
    models = pd.read_csv(RESULTS / "swe_verified" / "models.csv")["model"]
    assert not [
        model for model in models if model in text.partition("Could a router be spotted?")[2]
    ]


def test_the_honest_cost_that_counts_as_cheap_is_a_reports_own_limit(site, words):
    limit = inspect.signature(stress_test).parameters["max_honest_cost"].default
    assert f"is {limit} pp, the most that counts as cheap" in words(read(site / "defences.html"))


def test_the_walkthrough_ends_with_the_loss_between_its_own_leaderboards(site, words):
    text = words(read(site / "walkthrough.html"))
    before = float(re.search(r"which scores ([\d.]+)% on the held-out items", text)[1])
    after = float(re.search(r"in public and ([\d.]+)% held out", text)[1])
    size, way = re.search(r"([\d.]+) pp (worse|better) off", text).groups()
    assert before - after == pytest.approx(float(size) * (1 if way == "worse" else -1), abs=1e-9)
    assert re.search(r"A is .+ / .+ and B is .+ / ", text)


def test_no_result_is_typed_into_a_template():
    """`reading.md` is exempt: it quotes other people's figures, with their sources."""
    definitions = {"100%", "95%", "90%", "1 pp", "2 pp"}
    pages = [path for path in CONTENT.glob("*.md") if read(path).startswith("{#")]
    assert pages
    for path in {*pages, CHECKOUT / "templates" / "parts" / "prose.md"}:
        prose = re.sub(r"{{.*?}}|{%.*?%}", "", read(path), flags=re.DOTALL)
        typed = set(re.findall(r"[\d.]*\d(?:%|\spp|\spoints)", prose)) - definitions
        assert path.name == "reading.md" or not typed, path


def test_every_figure_has_its_parts_and_its_downloads(site):
    figures = [
        figure
        for page in site.glob("*.html")
        for figure in re.finditer(r'<figure[^>]* id="([^"]+)".*?</figure>', read(page), re.DOTALL)
    ]
    assert sorted(f[1] for f in figures) == sorted(p.stem for p in site.glob("figures/*.svg"))
    for figure in figures:
        links = (f"#{figure[1]}", f"figures/{figure[1]}.csv", f"figures/{figure[1]}.svg")
        parts = ("chart-title", "data-mark", "<figcaption", "<table", *links)
        assert [part for part in parts if part not in figure[0]] == [], figure[1]


def test_no_page_shows_template_syntax_or_a_missing_value(site, words):
    for page in site.glob("*.html"):
        prose = words(re.sub(r"<code.*?</code>", "", read(page), flags=re.DOTALL))
        assert not re.findall(r"{{|{%|:::|\]\(|&#|\*\*|\|---|\bnan\b", prose), page.name


def test_a_snapshot_keeps_one_colour_that_no_other_has(site, titles):
    colours = {}
    for page in site.glob("*.html"):
        for name, colour in re.findall(r'data-series="([^"]+)".*?var\(--(\w+)\)', read(page)):
            colours.setdefault(name, set()).add(colour)
    used = [colours[title] for title in titles.values() if title in colours]
    assert len(used) == len(set.union(*used)) > 1


def test_the_front_page_loads_at_most_150_kb_gzipped(site):
    loaded = re.findall(
        r'<(?:script|link|img)[^>]*(?:src|href)="([^"]+)"', read(site / "index.html")
    )
    assert "assets/site.css" in loaded
    sizes = [len(gzip.compress((site / name).read_bytes())) for name in {"index.html", *loaded}]
    assert sum(sizes) <= 150_000


def test_the_front_page_credits_the_original_and_links_the_example_report(site, words):
    page = read(site / "index.html")
    assert "Youssef Allouah, John Duchi and Sanmi Koyejo" in words(page)
    assert 'href="example/report.html"' in page
    assert "synthetic" in read(site / "example" / "report.html").lower()


def test_the_citation_file_has_this_version(site):
    assert f"\nversion: {__version__}\n" in read(site / "CITATION.cff")


def test_the_reference_documents_every_public_name_with_its_arguments_and_result(site, words):
    page = read(site / "reference.html").partition("</article>")[0]
    parts = re.split(r"<h[23] id=[^>]*><code>(.*?)</code></h[23]>", page)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    assert set(sections) >= {*false_progress.__all__, "Leaderboard.submit", "Router.load"}
    for name, section in sections.items():
        summary = re.search("(?s)<p>(.*?)</p>", section.partition("<dl>")[0])
        assert summary, name
        assert re.fullmatch(r"(?s)([A-Z]|<code>).*\.", summary[1]), name
        value = attrgetter(name)(false_progress)
        if 'class="signature"' not in section:
            assert not inspect.isroutine(value), name
            continue
        signature = inspect.signature(value)
        arguments = set(signature.parameters) - {"self"}
        call = words(section.partition("</p>")[0])
        terms = " ".join(re.findall(r"<dt><code>(.*?)</code></dt>\s*<dd>(?!None<|</dd>)", section))
        assert arguments <= set(re.findall(r"\w+", call)) & set(re.findall(r"\w+", terms)), name
        if not inspect.isclass(value) and signature.return_annotation not in (None, "None"):
            assert "<dt>Returns" in section, name
