"""The manual's examples run, in order, as a new user would type them."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from false_progress.bundles.load import find_bundles, load_bundle
from false_progress.cli import main
from false_progress.plumbing import limits
from false_progress.plumbing.resources import resource
from false_progress.site.defences import designs_of
from false_progress.site.results import load_results

GUIDE = ("example", "mine", "ci", "from-python", "adapter")
SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("page", "written"),
    [
        pytest.param("guide.md", [f"runs/{name}/report.html" for name in GUIDE], marks=SLOW),
        ("policies.md", []),
        ("board.md", ["public/index.html", "runs/audit/audit.html", "other-season/scores.csv"]),
        ("audit.md", ["runs/audit/records.csv"]),
        pytest.param("extend.md", ["runs/mine/report.html", "board.json"], marks=SLOW),
    ],
)
def test_the_examples_run(page, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    text, namespace = (resource("content") / page).read_text(encoding="utf-8"), {}
    blocks = re.findall(r'(?ms)^```(\w*)(?: title="(.*?)")?\n(.*?)^```', text)
    for language, file, code in blocks:
        if file:
            with Path(file).open("a", encoding="utf-8") as saved:
                saved.write(code)
        elif language == "python":
            exec(code, namespace)
        else:
            program, *arguments = shlex.split(code)
            assert (program, main(arguments)) == ("false-progress", 0), code
    assert all((tmp_path / file).is_file() for file in written)


def test_the_readme_repeats_the_bundles_figures():
    bundles = [load_bundle(folder) for folder in find_bundles(resource("results"))]
    bundles = [bundle for bundle in bundles if "snapshot" in bundle.manifest]
    summary = pd.concat(bundle.table("summary.csv") for bundle in bundles).query(
        "submissions == 128"
    )
    main_study = summary.query("study == 'main' and endpoints == 'top5'").groupby("metric")["mean"]
    inflation, loss = (
        main_study.get_group(f"{name}_pp") for name in ("inflation", "selection_loss")
    )
    downgrade = summary.query(
        "study == 'defence' and attack == 'downgrade' and policy == 'task'"
        " and metric == 'selection_loss_pp'"
    )["mean"]
    lifespans = pd.concat(bundle.table("lifespan.csv") for bundle in bundles)
    stairs = lifespans.query("policy == 'stair:0.75' and published == 'task'")
    designs = designs_of(load_results())
    fresh = [one.lasting.guarded_items for one in designs if one.lasting]
    readme = " ".join((Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8").split())
    for claim in (
        f"inflated by {inflation.min():.1f} to {inflation.max():.1f} percentage points",
        f"between {-loss.min():.1f} pp better and {loss.max():.1f} pp worse",
        f"{downgrade.min():.1f} to {downgrade.max():.1f} pp of loss",
        f"fails at the first submission on {(stairs['lifespan'] == 0).sum()} of the {len(bundles)}",
        f"{min(fresh):,} to {max(fresh):,} such items lasted 512 submissions on {len(fresh)} of",
        f"On {sum(one.small for one in designs)} that is no more items",
    ):
        assert claim in readme


def test_the_stated_limits_are_the_real_ones():
    text = (resource("content") / "performance.md").read_text(encoding="utf-8")
    for name in ("Budget", "Trials", "Jobs"):
        assert f"| {name} | {getattr(limits, f'MAX_{name.upper()}'):,} |" in text
