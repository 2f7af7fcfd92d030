"""Search, the reader's own attack, toggles and the explorer's faults, in Chromium."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from false_progress.core.attack.prompts import Lottery, Prompts

from false_progress import Guarded
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.trial import Sampler
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.loading import load_snapshot
from support.browser import axe_violations, expect

PHONE = {"width": 360, "height": 740}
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
    expect(page.locator(".search a[href='formats.html#options']")).to_contain_text("heldout-share")
    assert axe_violations(page) == {}
    page.get_by_role("searchbox").fill("<b>no such thing")
    expect(page.locator(".search [role=status]")).to_have_text("Sections found: 0")
    page.get_by_role("searchbox").fill("honest cost")
    expect(page.locator(".search a").first).to_contain_text("Honest cost")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("#.*honest-cost"))


def test_a_term_leads_to_its_definition_and_back_returns_to_the_place(visit):
    page = visit("defences.html")
    term = page.locator("a.term[href$='term-stair']")
    term.click()
    expect(page.locator("#term-stair")).to_be_in_viewport()
    page.go_back()
    expect(term).to_be_in_viewport()


def test_code_is_copied_and_never_cut_off(visit, sub_path):
    page = visit("install.html", base=sub_path, permissions=["clipboard-read", "clipboard-write"])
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


@pytest.mark.parametrize("level", ["task", "aggregate"])
def test_the_readers_attack_gives_the_engines_scores(visit, level):
    page = visit("play.html")
    expect(page.locator(".outcome")).to_be_visible()
    snapshot, policy, probes, titles = (
        load_snapshot("terminal_science"),
        Guarded(0.5, 60, level),
        23,
        set(),
    )
    for number in range(8):
        trial, pair = Sampler(snapshot, 0).trial(number), (8, 16) if number % 2 else (3, 15)
        board = SimulatedBoard(trial, policy)
        endings = decode_between(pair, board, range(1, probes + 2), trial.coins())
        board.submit(endings[-1].route)
        sides = {"reused": trial.reused, "heldout": trial.heldout, "guarded": board.ranked}
        codes = np.concatenate([side.codes for side in sides.values()])
        prompts, keys = Prompts(codes, np.zeros(len(codes), int)), iter(range(len(codes)))
        given = {
            "sets": {
                n: [{"item": int(i), "key": next(keys)} for i in s.positions]
                for n, s in sides.items()
            },
            "signs": prompts.picked(Lottery(trial.coins()), range(probes)).tolist(),
            "ties": (trial.coins().derive("tie").words(codes, 0, 1)[:, 0] % 2 == 1).tolist(),
            "choice": {"a": pair[0], "b": pair[1], "level": level, "probes": probes, "step": 0.5},
        }
        result = page.evaluate(
            """({ sets, signs, ties, choice }) => {
                const { tasks, passes, runs } = playData;
                const scores = passes.map(row => row.map(count => count / runs));
                const luck = { sets, toA: (t, key) => signs[t][key], tieToA: key => ties[key] };
                return attack.run({ tasks, scores }, luck, choice) }""",
            given,
        )
        for name, side in sides.items():
            expected = side.score([ending.route for ending in endings]).overall
            assert [one[name] for one in result["routers"]] == pytest.approx(expected, abs=1e-12)
            assert [one[name] for one in result["genuine"]] == pytest.approx(side.genuine.overall)
        assert result["champion"]["guarded"] == pytest.approx(board.referee.leader.shown)
        titles.add(len(board.leads) > 1)
    assert titles == {True, False}


def test_the_reader_climbs_the_board_and_the_address_shares_the_run(visit):
    page = visit("play.html", viewport=PHONE)
    status = page.locator(".outcome [role=status]")
    page.get_by_role("button", name="Send a probe").click()
    for _ in range(3):
        page.get_by_role("button", name="Send a dozen").click()
    expect(status).to_contain_text(re.compile("After 37 probes.*It takes first place"))
    expect(page.locator(".outcome tbody th").first).to_have_text("Your router")
    page.get_by_role("checkbox").check()
    expect(status).to_contain_text("The champion is still")
    assert axe_violations(page) == {}
    shared = visit(page.url.rpartition("/")[2])
    expect(shared.locator(".outcome [role=status]")).to_have_text(status.inner_text())
    expect(visit("play.html?seed=<b>&a=99&probes=-1").locator(".outcome")).to_contain_text(
        "After 0 probes"
    )
    page = visit("play.html", java_script_enabled=False)
    expect(page.locator(".stand-in").get_by_role("link", name="walkthrough")).to_be_visible()


@pytest.mark.parametrize(
    ("address", "name", "series"),
    [
        ("index.html", "selection-loss", CATALOG["mmlu_pro"].title),
        ("index.html", "two-attacks", "The strongest attack"),
        ("defences.html", "lifespan-and-cost", "stair"),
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
    browser, sub_path, summary, tmp_path
):
    with browser.new_context(viewport=PHONE) as context:
        page, held = context.new_page(), []
        page.route("**/explorer-data.js", lambda route: held.append(route), times=1)
        page.goto(f"{sub_path}explorer.html?endpoints=ranked5", wait_until="domcontentloaded")
        expect(page.locator(".explorer [role=status]")).to_have_text("Loading…")
        expect(page.locator("#explorer a[download][href]")).to_have_count(0)
        while not held:
            page.wait_for_timeout(20)
        held[0].abort()
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".chart-subtitle")).to_contain_text("ranked5")
        expect(page.locator("#explorer .legend li:visible")).to_have_count(7)
        path = downloaded(page, page, "CSV", tmp_path)
        card = downloaded(page, page, "SVG", tmp_path).read_text(encoding="utf-8")
    assert path.name == "explorer-selection_loss_pp-ranked5.csv"
    assert "Source: false-progress." in "".join(ElementTree.fromstring(card).itertext())
    expected = summary.query(
        "benchmark == 'mmlu_pro' and study == 'policy' and policy == 'task' and submissions == 128"
        " and metric == 'selection_loss_pp'"
    )
    drawn = pd.read_csv(path).set_index(["series", "submissions"])["mean"]
    assert drawn[CATALOG["mmlu_pro"].title, 128] == pytest.approx(expected["mean"].item())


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
