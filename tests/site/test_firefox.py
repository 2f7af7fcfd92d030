"""Formulas, dark colours and the interactive pages in Firefox, from `file://`."""

import pytest

from support.browser import driver, firefox

pytestmark = pytest.mark.slow
By, Wait = driver("marionette_driver").By, driver("marionette_driver").Wait


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        browser.timeout.implicit = 30
        yield browser


@pytest.fixture
def find(fox, site):
    def visit(address):
        fox.navigate(f"{site.as_uri()}/{address}")
        return lambda selector: fox.find_element(By.CSS_SELECTOR, selector)

    return visit


def shows(fox, element, text):
    return Wait(fox, timeout=30).until(lambda _: text in element.text)


def test_a_fraction_is_laid_out_with_its_numerator_on_top(find):
    on_page = find("metrics.html")
    top, bottom = (on_page(f"mfrac > :nth-child({place})").rect for place in (1, 2))
    assert 0 < top["height"] <= bottom["y"] - top["y"]


def test_the_dark_theme_reaches_the_page_and_its_charts(find):
    on_page = find("index.html")
    paper, mark = on_page("body"), on_page(".plot [data-mark][fill='var(--c1)']")
    assert paper.value_of_css_property("background-color") == "rgb(20, 23, 28)"
    assert mark.value_of_css_property("fill") == "rgb(61, 155, 224)"


def test_the_reader_can_attack(fox, find):
    on_page = find("play.html?probes=24&guarded=1")
    assert shows(fox, on_page(".play [role=status]"), "After 24 probes")
    on_page("[data-probes='12']").click()
    assert shows(fox, on_page(".play [role=status]"), "After 36 probes")


def test_the_explorer_draws_a_shared_choice(fox, find):
    on_page = find("explorer.html?metric=inflation_pp&endpoints=ranked5")
    assert shows(fox, on_page(".chart-title"), "inflation, from")
    assert on_page(".plot .wide [data-mark]")


def test_search_and_the_walkthrough_work(fox, find):
    on_page = find("walkthrough.html")
    on_page(".step .turn button:last-child").click()
    assert shows(fox, on_page("article"), "A is ahead of B")
    on_page(".find").click()
    on_page(".search input").send_keys("heldout-share")
    assert shows(fox, on_page(".search ol"), "Input formats")
