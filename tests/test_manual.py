"""The manual's examples run, in order, as a new user would type them."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from false_progress import InputError, stress_test
from support.checkout import CHECKOUT, CONTENT, RESULTS, SNAPSHOTS
from support.commands import succeed
from support.generated import random_scores

GUIDE = ("example", "mine", "ci", "from-python", "adapter")
SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("page", "written"),
    [
        pytest.param("guide.md", [f"runs/{name}/report.html" for name in GUIDE], marks=SLOW),
        ("board.md", ["public/index.html", "runs/audit/audit.html", "other-season/scores.csv"]),
        ("audit.md", ["runs/audit/records.csv"]),
        pytest.param("extend.md", ["runs/mine/report.html"], marks=SLOW),
    ],
)
def test_the_examples_run(page, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    text, namespace = (CONTENT / page).read_text(encoding="utf-8"), {}
    blocks = re.findall(r'(?ms)^```(\w*)(?: title="(.*?)")?\n(.*?)^```', text)
    for language, file, code in blocks:
        if file:
            with Path(file).open("a", encoding="utf-8") as saved:
                saved.write(code)
        elif language == "python":
            exec(code, namespace)
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line)
                assert program == "false-progress"
                succeed(*arguments)
    assert all((tmp_path / file).is_file() for file in written)


def test_the_readme_repeats_the_bundles_figures():
    summary, designs = (
        pd.concat(pd.read_csv(folder / file) for folder in SNAPSHOTS)
        for file in ("summary.csv", "designs.csv")
    )
    means = summary.query("submissions == 128").set_index(["metric", "benchmark"])
    original = means.query("study == 'main' and endpoints == 'top5'")["mean"]
    inflation, loss = original["inflation_pp"], original["selection_loss_pp"]
    full_size = means.query("study == 'full_size_history' and policy == 'task'")["mean"]
    worst = full_size["selection_loss_pp"].groupby("benchmark").max()
    last = designs.groupby([designs["policy"].str.partition(":")[0], "benchmark"]).last()
    lasted = last.query("at_least")["guarded_items"]
    fresh, sealed, gains = lasted["guarded"], lasted["sealed"], last["gain_needed_pp"]["guarded"]
    tuned = pd.read_csv(RESULTS / "development" / "optimisers.csv").iloc[-1]
    agents = pd.read_csv(RESULTS / "development" / "agents.csv")
    fitted = agents.query("winner_development == 1 and winner_heldout <= first_heldout")
    readme = " ".join((CHECKOUT / "README.md").read_text(encoding="utf-8").split())
    for claim in (
        f"inflates the winning score by {min(inflation):.1f} to {max(inflation):.1f} pp",
        f"between {-min(loss):.1f} pp better and {max(loss):.1f} pp worse",
        f"makes that winner {min(worst):.1f} to {max(worst):.1f} pp worse",
        f"{tuned.runs} prompt optimiser runs showed a gain of {tuned.development_gain_pp:.1f} pp"
        f" and kept {tuned.heldout_gain_pp:.1f}",
        f"Of {len(agents)} agents that could read their tests, {len(fitted)} passed them all",
        f"{min(fresh):,} to {max(fresh):,} such items lasted 512 submissions"
        f" on {len(fresh)} of the {len(SNAPSHOTS)}",
        f"must be {min(gains):.1f} to {max(gains):.1f} pp better",
        f"{min(sealed):,} to {max(sealed):,} sealed items do",
    ):
        assert claim in readme


@pytest.mark.parametrize("name", ["budget", "trials", "jobs"])
def test_the_stated_limits_are_the_real_ones(name):
    text = (CONTENT / "performance.md").read_text(encoding="utf-8")
    limit = re.search(rf"\| {name.title()} \| (.*) \|", text)[1]
    with pytest.raises(InputError, match=f"{name} must be a whole number from 1 to {limit}, not"):
        stress_test(random_scores(), **{name: 0})
