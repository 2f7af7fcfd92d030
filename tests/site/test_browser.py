"""The built site in real Chromium, opened from `file://` unless a test says otherwise."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from support.browser import axe_violations, expect
from support.checkout import CONTENT, SNAPSHOTS

pytestmark = pytest.mark.slow

PAGES = sorted(
    {path.stem for path in CONTENT.glob("*.md")} - {"snapshot", "supplied"}
    | {f"snapshot-{bundle.name}" for bundle in SNAPSHOTS}
)
PHONE, DESK = {"width": 360, "height": 740}, {"width": 1280, "height": 900}
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
SMALLEST_CHART_TEXT = """Math.min(99, ...[...document.querySelectorAll('.plot text')]
    .filter(text => text.checkVisibility() && text.getBoundingClientRect().width)
    .map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
BROKEN_LABELS = """() => [...document.querySelectorAll('tbody :is(th, td):first-child')]
    .flatMap(cell => [cell, ...cell.querySelectorAll('*')]).flatMap(e => [...e.childNodes])
    .filter(node => node.nodeType === Node.TEXT_NODE)
    .flatMap(node => [...node.data.matchAll(/(?<!\\S)[\\w.]{2,13}(?![^\\s,])/g)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1 }).map(word => word[0]))"""
SET_DETAILS = "open => document.querySelectorAll('details').forEach(e => e.open = open)"
# Axe takes most of its time over marks and closed tables, which one test below leaves in.
PRUNE = """() => {
    document.querySelectorAll('.plot svg > *, figcaption .scroll').forEach(e => e.remove());
    document.querySelector('.more')?.setAttribute('open', '') }"""
SWE = "SWE-bench Verified (to December 2025)"


@pytest.fixture
def swe(summary):
    def mean(metric, budget, endpoints="top5"):
        rows = summary.query(
            "benchmark == 'swe_verified' and study == 'main' and metric == @metric"
            " and submissions == @budget and endpoints == @endpoints"
        )
        return rows["mean"].item()

    return mean


def point(page, budget):
    return page.locator(
        f""":is(#selection-loss, #explorer) .plot svg:visible [data-mark^='["{SWE}", "{budget}"']"""
    ).first


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_accessible_in_both_themes_and_fits_a_phone(visit, name):
    page = visit(f"{name}.html")
    page.evaluate(
        "document.querySelectorAll('.waiting').forEach(e => e.classList.remove('waiting'))"
    )
    page.evaluate(SET_DETAILS, True)
    for width in (1280, 660, 360):
        page.set_viewport_size({**PHONE, "width": width})
        assert page.evaluate(OVERFLOW) == 0
        assert page.evaluate(SMALLEST_CHART_TEXT) >= 10
    assert page.evaluate(BROKEN_LABELS) == []
    page.evaluate(SET_DETAILS, False)
    page.evaluate(PRUNE)
    for size, theme in ((PHONE, "dark"), (DESK, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        assert axe_violations(page) == {}


def test_the_accessibility_check_can_fail(visit):
    page = visit("cite.html")
    page.evaluate("document.querySelector('article p').style.color = '#eee'")
    assert list(axe_violations(page)) == ["color-contrast"]


def test_open_menus_tables_and_tooltips_are_accessible(visit):
    page = visit("snapshot-swe_verified.html")
    page.get_by_text("Table", exact=True).first.click()
    page.locator(".plot").first.focus()
    expect(page.locator(".tip").first).not_to_be_empty()
    page.evaluate("document.querySelector('.menu').open = true")
    assert axe_violations(page) == {}
    page.keyboard.press("Escape")
    expect(page.locator(".menu .sitemap")).to_be_hidden()


def test_charts_tables_and_all_steps_are_there_without_javascript(visit):
    page = visit("index.html", java_script_enabled=False)
    expect(point(page, 128)).to_be_visible()
    page.locator("#selection-loss").get_by_text("Table", exact=True).click()
    expect(page.locator("#selection-loss table")).to_be_visible()
    page = visit("walkthrough.html", java_script_enabled=False)
    expect(page.locator(".step:visible")).to_have_count(6)


def test_hover_shows_the_bundles_value_with_no_further_script(visit, swe):
    page = visit("index.html")
    assert page.evaluate("[...document.scripts].map(s => s.src.split('/').pop())") == ["site.js"]
    point(page, 128).hover(force=True)
    expect(page.locator("#selection-loss .nearest")).to_contain_text(
        f"{SWE}{swe('selection_loss_pp', 128):.2f} pp"
    )
    page.mouse.move(0, 0)
    expect(page.locator("#selection-loss .tip")).to_be_empty()


def test_a_tap_shows_a_value_that_fits_the_phone(visit):
    page = visit("index.html", viewport=PHONE, has_touch=True)
    point(page, "2,048").tap(force=True)
    expect(page.locator("#selection-loss .tip")).to_contain_text("Submissions: 2,048")
    assert page.evaluate(OVERFLOW) == 0
    page = visit("progress.html", viewport=PHONE)
    page.locator(".plot").first.focus()
    page.keyboard.press("End")
    tip = page.locator(".tip").first
    expect(tip).not_to_be_empty()
    assert tip.evaluate("tip => tip.scrollWidth <= tip.clientWidth")


def test_the_keyboard_reads_values_and_toggles_series(visit):
    page = visit("index.html")
    figure = page.locator("#selection-loss")
    figure.get_by_role("button", name=SWE).press("Enter")
    expect(point(page, 128)).to_be_hidden()
    figure.locator(".plot").focus()
    expect(figure.locator(".tip b")).to_have_text("Submissions: 1")
    page.keyboard.press("End")
    expect(figure.locator(".tip b")).to_have_text("Submissions: 2,048")
    expect(figure.locator(".tip")).not_to_contain_text(SWE)
    figure.get_by_role("button", name=SWE).press("Space")
    expect(point(page, 128)).to_be_visible()


def test_the_theme_switch_recolours_charts_lasts_and_yields_to_print(visit):
    page = visit("index.html", color_scheme="light")

    def colour():
        return point(page, 128).evaluate("mark => getComputedStyle(mark).fill")

    light = colour()
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    assert colour() != light
    page.emulate_media(media="print")
    assert colour() == light
    expect(page.locator(".masthead")).to_be_hidden()


def test_the_security_policy_blocks_inline_scripts(browser, site):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((site / "index.html").as_uri())
        ran = page.evaluate("""() => {
            document.head.append(page.element('script', {text: 'window.ran = true'}));
            return window.ran ?? false }""")
    assert ran is False


def test_the_walkthrough_steps_and_follows_the_address(visit):
    page = visit("walkthrough.html")
    expect(page.locator(".step:visible h2")).to_have_text(["1. The board"])
    for heading in ("2. Endpoints", "3. Probes"):
        page.get_by_role("button", name="Next step").click()
        expect(page.locator(".step:visible h2")).to_have_text([heading])
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".frame:visible caption")).to_have_text(["Probe 2 and its feedback"])
    page.go_back()
    expect(page.locator(".step:visible h2")).to_have_text(["2. Endpoints"])
    page.go_forward()
    page.get_by_role("link", name="false-progress").click()
    page.go_back()
    shown = page.get_by_role("slider").input_value()
    expect(page.locator(".frame:visible caption")).to_have_text([f"Probe {shown} and its feedback"])
    page = visit("walkthrough.html#walkthrough-outcome")
    expect(page.locator("#walkthrough-outcome")).to_be_in_viewport()
    page.emulate_media(media="print")
    expect(page.locator(".step:visible")).to_have_count(6)


def test_the_explorer_keeps_its_choice_in_the_address_under_a_sub_path(
    visit, sub_path, swe, tmp_path
):
    page = visit("explorer.html", base=sub_path)
    page.get_by_label("Metric").select_option("false_winner")
    page.get_by_label("Endpoint rule").select_option("non_leading")
    page.get_by_role("checkbox", name="HELM Lite").uncheck()
    page.reload()
    expected = swe("false_winner", 128, "non_leading")
    expect(page.locator(".chart table")).to_contain_text(f"{100 * expected:.1f}%")
    expect(page.locator(".chart table")).not_to_contain_text("HELM")
    expect(page.locator(".plot .wide")).to_contain_text("False winners (%)")
    assert axe_violations(page) == {}
    for kind in ("CSV", "SVG"):
        with page.expect_download() as download:
            page.get_by_role("link", name=kind, exact=True).click()
        download.value.save_as(tmp_path / kind)
    page.go_back()
    expect(page.locator(".chart table")).to_contain_text("HELM")
    rows = pd.read_csv(tmp_path / "CSV").set_index(["series", "submissions"])
    assert rows["mean"][SWE, 128] == pytest.approx(expected)
    assert SWE in "".join(ElementTree.parse(tmp_path / "SVG").getroot().itertext())
    assert b"var(" not in (tmp_path / "SVG").read_bytes()


def test_the_explorer_names_what_it_does_not_know_and_survives_an_empty_choice(visit, swe):
    page = visit("explorer.html?metric=<b>&endpoints=none&snapshots=swe_verified,unknown")
    title = page.locator(".chart-title")
    expect(title).to_contain_text(f"{swe('selection_loss_pp', 128):.2f} pp on {SWE}")
    expect(page.locator(".explorer .failure")).to_contain_text(
        "metric=<b>, endpoints=none, snapshots=unknown"
    )
    assert page.url.endswith("?snapshots=swe_verified&metric=selection_loss_pp&endpoints=top5")
    page.locator(".plot").focus()
    expect(page.locator(".tip")).to_contain_text(re.compile(r"Submissions: 1SWE"))
    page.get_by_role("checkbox", name=SWE).uncheck()
    expect(title).to_have_text("No results for this choice")
    expect(page.locator("[data-mark]")).to_have_count(0)
