"""Real browsers for tests, which are required when FALSE_PROGRESS_REQUIRE_BROWSER=1."""

import importlib
import os
import shutil
from contextlib import contextmanager

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")


def _unavailable(reason):
    if os.environ.get("FALSE_PROGRESS_REQUIRE_BROWSER") == "1":
        pytest.fail(f"a browser is required, but {reason}")
    pytest.skip(reason, allow_module_level=True)


def driver(module):
    """A module of the `browser` extra. Without it, the test or the file that asks is skipped."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        _unavailable(f"{module} is not installed: pip install -e '.[test,browser]'")


def expect(subject):
    assertions = driver("playwright.sync_api").expect
    assertions.set_options(timeout=30_000)
    return assertions(subject)


@contextmanager
def chromium():
    api = driver("playwright.sync_api")
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        _unavailable("there is no chromium on PATH")
    with api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path)
        except api.Error as error:
            _unavailable(f"{path} does not start: {error.message.splitlines()[0]}")
        yield browser
        browser.close()


@contextmanager
def firefox(folder):
    """In the dark theme, and unable to look up any host."""
    marionette = driver("marionette_driver.marionette")
    path = shutil.which("firefox-esr")
    if path is None:
        _unavailable("there is no firefox-esr on PATH")
    prefs = {"network.dns.disabled": True, "layout.css.prefers-color-scheme.content-override": 0}
    log = str(folder / "firefox.log")
    browser = marionette.Marionette(bin=path, headless=True, port=0, gecko_log=log, prefs=prefs)
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


@contextmanager
def watched_page(browser, within, **options):
    """A page that fails the test if it logs a problem or asks for a URL outside `within`."""
    problems = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
        allowed = (within, "blob:", "data:")
        page.on("request", lambda r: r.url.startswith(allowed) or problems.append(r.url))
        yield page
    assert not problems, problems


def axe_violations(page):
    """Each broken accessibility rule, with the first element that breaks it."""
    # Axe would fetch the stylesheet, which the pages' security policy forbids.
    axe = driver("axe_playwright_python.sync_playwright").Axe()
    report = axe.run(page, options={"resultTypes": ["violations"], "preload": False})
    return {rule["id"]: rule["nodes"][0]["html"] for rule in report.response["violations"]}
