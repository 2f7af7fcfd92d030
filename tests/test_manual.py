"""The manual's examples run, in order, as a new user would type them."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from false_progress.cli import main
from false_progress.plumbing import limits
from false_progress.site.defences import boards, designs_of, worst_losses
from false_progress.site.results import load_results
from support.checkout import CONTENT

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
                assert (program, main(arguments)) == ("false-progress", 0), line
    assert all((tmp_path / file).is_file() for file in written)


def test_the_readme_repeats_the_bundles_figures():
    results = load_results()
    inflation, loss = (
        results.at(f"{name}_pp", 128).means for name in ("inflation", "selection_loss")
    )
    worst = worst_losses(boards(results), 128)
    designs = designs_of(results)
    fresh = [one.guarded.guarded_items for one in designs if one.guarded.at_least]
    sealed = [one.sealed.guarded_items for one in designs if one.sealed.at_least]
    gains = [one.guarded.gain_needed_pp for one in designs]
    tuned = results.development.table("optimisers.csv").iloc[-1]
    agents = results.development.table("agents.csv")
    fitted = agents.query("winner_development == 1 and winner_heldout <= first_heldout")
    readme = " ".join((Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8").split())
    for claim in (
        f"inflates the winning score by {min(inflation):.1f} to {max(inflation):.1f} pp",
        f"between {-min(loss):.1f} pp better and {max(loss):.1f} pp worse",
        f"makes that winner {min(worst):.1f} to {max(worst):.1f} pp worse",
        f"{tuned.runs} prompt optimiser runs showed a gain of {tuned.development_gain_pp:.1f} pp"
        f" and kept {tuned.heldout_gain_pp:.1f}",
        f"Of {len(agents)} agents that could read their tests, {len(fitted)} passed them all",
        f"{min(fresh):,} to {max(fresh):,} such items lasted 512 submissions"
        f" on {len(fresh)} of the {len(results)}",
        f"must be {min(gains):.1f} to {max(gains):.1f} pp better",
        f"{min(sealed):,} to {max(sealed):,} sealed items do",
    ):
        assert claim in readme


def test_the_stated_limits_are_the_real_ones():
    text = (CONTENT / "performance.md").read_text(encoding="utf-8")
    for name in ("Budget", "Trials", "Jobs"):
        assert f"| {name} | {getattr(limits, f'MAX_{name.upper()}'):,} |" in text
