"""Every public name documents its arguments and its result, and the reference page shows that."""

import inspect
import re
from operator import attrgetter

import pytest

import false_progress
from false_progress.site.reference import public_names

NAMES = {one.name: one for one in public_names()}


def test_the_page_takes_in_every_public_name_with_its_methods():
    assert set(NAMES) >= {*false_progress.__all__, "Leaderboard.submit", "Router.load"}


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_documents_its_arguments_and_result(name):
    value, one = attrgetter(name)(false_progress), NAMES[name]
    assert re.fullmatch(r"[A-Z`].*\.", (one.doc.description or "").strip().split("\n\n")[0], re.S)
    if not one.call:
        return
    signature = inspect.signature(value)
    described = {
        argument.strip(" *\\")
        for part in one.doc.params
        if part.description
        for argument in part.arg_name.split(",")
    }
    assert set(signature.parameters) - {"self"} <= described
    if not inspect.isclass(value) and signature.return_annotation not in (None, "None"):
        assert one.doc.returns


@pytest.mark.slow
def test_the_page_shows_each_name_and_argument(site, words):
    text = words((site / "reference.html").read_text(encoding="utf-8"))
    for one in NAMES.values():
        assert one.name + one.call in text
        assert all(part.arg_name in text for part in one.doc.params)
