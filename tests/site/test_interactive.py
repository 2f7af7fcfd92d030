"""Search, the reader's own attack, toggles and the explorer's faults, in Chromium."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from false_progress import Season, audit
from support.browser import axe_violations, expect
from support.commands import snapshot_scores

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}
CLIPBOARD = ["clipboard-read", "clipboard-write"]
SWE = "SWE-bench Verified (to December 2025)"
MMLU = "MMLU-Pro (8 models)"
SCRIPTS = "[...document.scripts].map(script => script.src.split('/').pop())"


def downloaded(page, scope, kind, tmp_path):
    with page.expect_download() as download:
        scope.get_by_role("link", name=kind, exact=True).click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    return path


def test_search_opens_from_the_keyboard_and_finds_a_flag(visit):
    page = visit("cite.html")
    assert page.evaluate(SCRIPTS) == ["site.js"]
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("--Heldout-share")
    expect(page.locator(".search a[href^='formats.html'] mark").first).to_have_text("heldout-share")
    assert axe_violations(page) == {}
    page.get_by_role("searchbox").fill("<b>no such thing")
    expect(page.locator(".search [role=status]")).to_have_text("Sections found: 0")
    page.get_by_role("searchbox").fill("honest cost")
    expect(page.locator(".search a").first).to_contain_text("Honest cost")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("#.*honest-cost"))


def test_search_forgives_spelling_plurals_and_questions(visit):
    page = visit("cite.html")
    page.keyboard.press("/")
    for query, marked in {
        "defense": "defence",
        "ladders": "^ladder$",
        "heldout_share": "heldout.share",
        "license": "licence",
        "what is a router?": "^router$",
        '"selection loss"': "^selection loss$",
    }.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator(".search mark").first).to_have_text(re.compile(marked, re.IGNORECASE))
    page.get_by_role("searchbox").fill('"lifespan tested largest"')
    expect(page.locator(".search [role=status]")).to_have_text("Sections found: 0")


@pytest.fixture
def holding(browser, sub_path):
    """Open a page on which the first request for a script is held back, and give both."""
    with browser.new_context() as context:

        def open_page(address, script):
            page, held = context.new_page(), []
            page.route(f"**/{script}", lambda route: held.append(route), times=1)
            page.goto(sub_path + address, wait_until="commit")

            def request():
                while not held:
                    page.wait_for_timeout(20)
                return held[0]

            return page, request

        yield open_page


def test_search_keeps_what_is_typed_while_it_loads(holding):
    page, request = holding("cite.html", "search.js")
    page.get_by_role("button", name="Search").click()
    page.keyboard.type("stair")
    request().continue_()
    expect(page.locator(".search a").first).to_contain_text("Glossary: Stair")


@pytest.mark.parametrize(
    ("address", "script", "button"),
    [
        ("cite.html", "search-index.js", "Search"),
        ("index.html", "vega.js", SWE),
        ("play.html", "attack.js", None),
        ("explorer.html", "site.js", None),
        ("walkthrough.html", "walkthrough.js", None),
    ],
)
def test_a_script_that_fails_to_load_is_reported(holding, address, script, button):
    page, request = holding(address, script)
    if button:
        page.get_by_role("button", name=button).first.click()
    request().abort()
    message = f"{script} could not be loaded" if button else "has not loaded"
    expect(page.get_by_text(message)).to_be_visible()
    expect(page.locator(".legend [aria-pressed=false]")).to_have_count(0)


def test_a_download_waits_for_the_picture_without_a_hidden_series(holding):
    page, request = holding("index.html", "vega.js")
    figure = page.locator("#selection-loss")
    figure.get_by_role("button", name=SWE).click()
    with page.expect_download() as download:
        figure.get_by_role("link", name="SVG", exact=True).click()
        request().continue_()
    marks = "".join(re.findall('data-mark="[^"]*', download.value.path().read_text("utf-8")))
    assert ("MMLU-Pro" in marks, SWE in marks) == (True, False)


def test_a_figures_texts_and_link_follow_its_hidden_series(visit, sub_path):
    page = visit("index.html", base=sub_path, permissions=CLIPBOARD)
    figure = page.locator("#selection-loss")
    title, keys = figure.locator(".chart-title"), figure.locator(".legend button").all()
    finding = title.inner_text()
    for key in keys:
        key.click()
    expect(title).to_have_text(f"Selection loss: 0 of {len(keys)} series shown")
    expect(figure.locator(".plot .wide")).to_have_text("Every series here is hidden")
    figure.get_by_role("button", name=SWE).click()
    figure.get_by_role("link", name="Link").click()
    expect(figure.get_by_role("link", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto(f"{sub_path}cite.html")
    page.goto(link)
    expect(title).to_have_text(f"Selection loss: 1 of {len(keys)} series shown")
    name = figure.locator(".wide text[data-mark]").bounding_box()
    end = figure.locator(".wide [data-mark*='2,048']").bounding_box()
    assert name["y"] + name["height"] / 2 == pytest.approx(end["y"] + end["height"] / 2, abs=3)
    for key in keys:
        if key.get_attribute("aria-pressed") == "false":
            key.click()
    expect(title).to_have_text(finding)


def test_a_page_that_stands_alone_has_values_and_says_what_scrolls(visit, tmp_path):
    scores = snapshot_scores("terminal_science")
    rising = scores.iloc[:, 3:].mean().sort_values().index
    dates = {model: f"2026-01-{day + 1:02}" for day, model in enumerate(rising)}
    path = audit(scores, dates=dates).save(tmp_path / "audit")
    page = visit(path.name, base=f"{path.parent.as_uri()}/", viewport=PHONE)
    page.locator(".plot").first.focus()
    expect(page.locator(".tip").first).not_to_be_empty()
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    page.wait_for_timeout(200)
    assert page.locator(".scroll:not(.more-right)").evaluate_all(
        "all => all.every(one => one.scrollWidth <= one.clientWidth + 1)"
    )
    assert axe_violations(page) == {}


def test_a_boards_page_says_what_scrolls(visit, tmp_path):
    season = Season.start(tmp_path / "board", snapshot_scores("terminal_science"), policy="task")
    path = season.page(tmp_path / "public")
    page = visit(path.name, base=f"{path.parent.as_uri()}/", viewport=PHONE)
    page.get_by_text("Each released score").click()
    expect(page.locator(".scroll.more-right")).to_be_visible()
    assert axe_violations(page) == {}


def test_a_term_leads_to_its_definition_and_back_returns_to_the_place(visit):
    page = visit("defences.html")
    term = page.locator("a.term[href$='term-stair']")
    term.click()
    expect(page.locator("#term-stair")).to_be_in_viewport()
    page.go_back()
    expect(term).to_be_in_viewport()


def test_code_is_copied_and_never_cut_off(visit, sub_path):
    page = visit("install.html", base=sub_path, permissions=CLIPBOARD)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "python -m pip install ."
    page = visit("board.html", viewport=PHONE)
    assert page.evaluate(
        "[...document.querySelectorAll('pre')].every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_a_wide_table_says_so_and_keeps_its_row_labels(visit):
    page = visit("defences.html", viewport=PHONE)
    table = page.locator(".scroll.more-right").first
    label = table.locator("tbody tr > :first-child").first
    before = label.bounding_box()["x"]
    assert table.evaluate("table => (table.scrollLeft = 999, table.scrollLeft)") > 50
    assert label.bounding_box()["x"] == pytest.approx(before, abs=1)


def test_the_reader_starts_behind_overtakes_and_shares_the_run(visit, sub_path):
    page = visit("play.html", base=sub_path, viewport=PHONE, permissions=CLIPBOARD)
    status = page.locator(".play [role=status]")
    expect(status).to_contain_text(re.compile("After 0 probes.*does not beat"))
    page.get_by_role("button", name="Send a probe").click()
    expect(status).to_contain_text(re.compile("After 1 probe,.*does not beat"))
    page.get_by_role("button", name="Send a dozen").click()
    expect(status).to_contain_text(re.compile("After 13 probes.*It takes first place"))
    for part in (status, page.locator(".climb"), page.get_by_role("button", name="Send a dozen")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".outcome tbody th").first).to_have_text("Your router")
    page.get_by_role("checkbox").check()
    champion = re.search(r"The champion is still (.*)\.$", status.inner_text())[1]
    expect(page.locator("th:has(.champion)")).to_have_text(f"{champion} Champion")
    assert axe_violations(page) == {}
    page.get_by_role("button", name="Copy this run").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    shared = visit(page.evaluate("navigator.clipboard.readText()").rpartition("/")[2])
    expect(shared.locator(".play [role=status]")).to_have_text(status.inner_text())


def test_the_playgrounds_controls_show_the_run_whatever_was_asked(visit):
    page = visit("play.html?seed=<b>&a=99&probes=-1")
    expect(page.locator(".play")).to_contain_text("After 0 probes")
    for typed, used in (("-5", "0"), ("2.5", "2"), ("1e12", "999999999")):
        page.get_by_label("Seed").fill(typed)
        page.get_by_label("Seed").blur()
        expect(page.get_by_label("Seed")).to_have_value(used)
        assert f"seed={used}&" in page.url
    page = visit("play.html", java_script_enabled=False)
    expect(page.locator("noscript").get_by_role("link", name="walkthrough")).to_be_visible()
    assert page.locator(".not-loaded").bounding_box() is None


@pytest.mark.parametrize(
    ("address", "name", "series"),
    [
        ("index.html", "selection-loss", MMLU),
        ("index.html", "two-attacks", "The strongest attack"),
        ("defences.html", "lifespan-and-cost", "Fails sooner"),
    ],
)
def test_the_axis_and_the_downloads_follow_a_toggle(visit, tmp_path, site, address, name, series):
    page = visit(address)
    figure = page.locator(f"#{name}")
    texts = figure.locator(".plot text")
    ticks = "all => all.map(text => text.textContent + text.getAttribute('transform'))"
    before = texts.evaluate_all(ticks)
    figure.get_by_role("button", name=series).click()
    expect(figure.get_by_role("link", name="CSV")).to_have_attribute("href", re.compile("^blob:"))
    assert texts.evaluate_all(ticks) != before
    whole = pd.read_csv(site / "figures" / f"{name}.csv").query("series != @series")
    chosen = pd.read_csv(downloaded(page, figure, "CSV", tmp_path))
    assert chosen["mean"].tolist() == whole["mean"].tolist()
    for kind, has_source in (("SVG", True), ("Bare SVG", False)):
        root = ElementTree.parse(downloaded(page, figure, kind, tmp_path)).getroot()
        assert series not in [text.strip() for text in root.itertext()]
        assert ("false-progress" in "".join(root.itertext())) == has_source


def test_the_explorer_offers_no_stale_download_and_recovers_from_a_failed_load(
    holding, summary, tmp_path
):
    page, request = holding("explorer.html?endpoints=ranked5", "explorer-data.js")
    expect(page.locator(".explorer [role=status]")).to_have_text("Loading…")
    expect(page.locator("#explorer a[download][href]")).to_have_count(0)
    request().abort()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".chart-subtitle")).to_contain_text("ranked5")
    expect(page.locator("#explorer .legend li:visible")).to_have_count(8)
    path = downloaded(page, page, "CSV", tmp_path)
    card = downloaded(page, page, "SVG", tmp_path).read_text(encoding="utf-8")
    assert path.name == "explorer-selection_loss_pp-ranked5.csv"
    assert "Source: false-progress." in "".join(ElementTree.fromstring(card).itertext())
    expected = summary.query(
        "benchmark == 'mmlu_pro' and study == 'policy' and policy == 'task' and submissions == 128"
        " and metric == 'selection_loss_pp'"
    )
    drawn = pd.read_csv(path).set_index(["series", "submissions"])["mean"]
    assert drawn[MMLU, 128] == pytest.approx(expected["mean"].item())


def test_the_example_report_follows_the_theme_and_leads_back(visit):
    page = visit("guide.html", color_scheme="light")
    command = page.locator("pre").first.inner_text().partition(" --output")[0]
    page.get_by_role("button", name="Dark theme").click()
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("link", name="one that was built with this site").click()
    expect(page.locator("pre").last).to_have_text(command)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == dark
    assert axe_violations(page) == {}
    page.get_by_role("link", name="Back to the guide").click()
    expect(page.locator("h1")).to_have_text("Test your benchmark")
