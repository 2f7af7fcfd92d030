import re
import subprocess
import sys

import pytest

from false_progress.core.rules import Rules
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.readers.snapshots.parsing.parsers import PARSERS
from false_progress.readers.snapshots.parsing.recipes import RECIPES

RULES = {
    "terminal_science": ("items", "task", "score", None),
    "swe_verified": ("items", "task", "score", None),
    "helm_lite": ("categories", "category", "win_rate", None),
    "openllm_v2": ("categories", "category", "score", 2),
    "mmlu_pro": ("items", "task", "score", None),
    "livecodebench": ("items", "task", "score", None),
    "terminal_bench_2": ("items", "task", "score", None),
    "terminal_bench_4": ("items", "task", "score", None),
    "livebench": ("categories", "task", "score", 3),
    "helm_capabilities": ("categories", "category", "score", None),
}


def test_each_snapshot_has_a_recipe_and_each_parser_a_use():
    assert list(CATALOG) == list(RECIPES) == list(RULES)
    assert {recipe.parser for recipe in RECIPES.values()} == set(PARSERS)


@pytest.mark.parametrize("name", RULES)
def test_rules_are_the_leaderboards_own(name):
    rules = Rules(**CATALOG[name].rules)
    assert (rules.weighting, rules.feedback, rules.ranking, rules.precision) == RULES[name]
    assert bool(rules.chance) == (name == "openllm_v2")


@pytest.mark.parametrize("source", CATALOG.values(), ids=list(CATALOG))
def test_source_is_described_and_pinned(source):
    for text in (source.summary, source.credit, source.terms, source.scoring, *source.disclosures):
        assert re.fullmatch(r"\S+( \S+)*\.", text)
    if source.original and not source.same_as_original:
        assert source.title.endswith(")")
    for file in source.files:
        assert re.fullmatch("[0-9a-f]{64}", file.sha256)
        if source.name != "terminal_science":
            assert re.fullmatch(rf"https://.+/[0-9a-f]{{40}}/.+/{re.escape(file.name)}", file.url)


def test_parsing_needs_no_prose():
    code = "import sys, false_progress.readers.snapshots.parsing.assembly; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert "false_progress.readers.snapshots.catalog" not in imported
