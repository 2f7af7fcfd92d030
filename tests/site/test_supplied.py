"""What a build can be given: reports, a user's bundles, downloads, addresses and a cache."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress import stress_test
from support.checkout import CHECKOUT, CONTENT
from support.commands import run, succeed
from support.generated import random_scores

REPORT_1 = Path(__file__).parents[1] / "fixtures" / "report-v1"


def read(path):
    return path.read_text(encoding="utf-8")


def original_files():
    """Made-up scores in the layout of the original study's files."""
    table = random_scores(sizes=(12,) * 10).rename(columns={"item": "question_id"})
    questions = table.iloc[:, :3].assign(content_hash=table["question_id"])
    scores = table.drop(columns=["category", "task"]).melt(
        "question_id", var_name="model", value_name="score"
    )
    return {
        "livebench_questions.parquet": questions.to_parquet(),
        "livebench_scores.parquet": scores.to_parquet(),
    }


@pytest.mark.slow
def test_one_build_with_reports_own_files_downloads_and_addresses(
    tmp_path, monkeypatch, server, words
):
    monkeypatch.chdir(tmp_path)
    random_scores().to_csv(scores := "<i>swe é.csv", index=False)
    small = ["--trials", "20", "--jobs", "1"]
    succeed("report", scores, "--budget", "4", "--policy", "stair:1", *small, "--output", "mine/a")
    succeed("reproduce", scores, *small, "--output", "mine/b")
    succeed("verify", "mine/b")
    server.publish("livebench", original_files())
    server.publish("helm_capabilities", {"gone.parquet": b""})
    del server.replies["gone.parquet"]
    workflow = "--reproduce livebench --reproduce helm_capabilities"
    assert workflow in read(Path(__file__).parents[2] / ".github/workflows/pages.yml")
    addresses = "--site-url https://site.test/a_b --repository-url https://code.test/a_b"
    succeed("site", "--results", "mine", REPORT_1, *f"{workflow} {addresses}".split())

    said = {page.stem: words(read(page)) for page in Path("site").glob("*.html")}
    own = sorted(name for name in said if name.startswith("supplied"))
    assert own == ["supplied-1-i-swe", "supplied-2-i-swe", "supplied-3-synthetic"]
    assert all("supplied to this build" in said[name] for name in own)
    for name, folder in ((own[1], Path("mine/a")), (own[2], REPORT_1)):
        assert json.loads(read(folder / "report.json"))["verdict"]["headline"] in said[name]
    assert "<i>swe" not in read(Path("site/explorer.html"))
    explorer = json.loads(read(Path("site/assets/explorer-data.js")).partition("= ")[2][:-2])
    drawn = {
        row[0]
        for rule in explorer["metrics"]["inflation_pp"]["rules"].values()
        for row in rule["joined"]
    }
    assert sum("(supplied" in series for series in drawn) == 3
    assert "nine snapshots" in said["index"]

    assert "LiveBench: same data" in said["replication"]
    assert "HELM Capabilities, and failed: Cannot get gone.parquet" in said["replication"]
    assert "--reproduce helm_capabilities" in said["replication"]
    assert str(tmp_path) not in said["replication"]

    assert 'pip install "git+https://code.test/a_b"' in said["install"]
    assert "url = {https://site.test/a_b}" in said["cite"]
    assert 'repository-code: "https://code.test/a_b"' in read(Path("site/CITATION.cff"))
    assert '<a href="https://code.test/a_b">Source code' in read(Path("site/index.html"))


@pytest.mark.slow
def test_with_no_address_none_is_invented(site, words):
    assert "http" not in words(read(site / "install.html"))
    assert read(site / "CITATION.cff") == read(CHECKOUT / "CITATION.cff")


@pytest.mark.slow
def test_a_rebuild_draws_nothing_and_gives_the_same_bytes(site, content, tmp_path):
    shutil.copytree(CONTENT, content, dirs_exist_ok=True)
    (content / "install.md").write_text("# Get the tool\n\nEdited.")
    kept = Path(os.environ["FALSE_PROGRESS_CACHE"])
    before = {path: path.stat().st_mtime_ns for path in kept.rglob("output.pkl")}
    again = tmp_path / "again"
    succeed("site", "--output", again)
    files = [path.relative_to(site) for path in site.rglob("*") if path.is_file()]
    changed = [
        str(name) for name in files if (site / name).read_bytes() != (again / name).read_bytes()
    ]
    assert sorted(changed) == ["assets/search-index.js", "install.html"]
    assert {path: path.stat().st_mtime_ns for path in kept.rglob("output.pkl")} == before != {}


@pytest.mark.slow
def test_a_report_writes_its_figures_for_a_paper_and_gives_its_charts(tmp_path):
    report = stress_test(random_scores(), quick=True, budget=4, trials=20)
    figures = report.save(tmp_path / "report", figures=["pdf", "png"]).parent
    assert "Inflation reaches" in read(figures / "figure-inflation.svg").partition("</title>")[2]
    bare = read(figures / "figure-inflation-bare.svg").partition("</title>")[2]
    assert ("reaches" in bare, "<rect" in bare, "Your limit" in bare) == (False, False, True)
    assert (figures / "figure-inflation-bare.pdf").read_bytes().startswith(b"%PDF")
    assert (figures / "figure-inflation-bare.png").read_bytes().startswith(b"\x89PNG")
    chart, rows = report.charts["inflation"], pd.read_csv(figures / "figure-inflation.csv")
    points = [row["mean"] for row in chart.to_dict()["datasets"]["joined"]]
    np.testing.assert_allclose(points, rows.query("submissions > 0")["mean"])
    chart.properties(title="Mine").save(tmp_path / "mine.svg")
    assert "var(--" not in read(tmp_path / "mine.svg")
    assert "role-legend" in read(tmp_path / "mine.svg")


@pytest.mark.slow
def test_a_page_of_ones_own_shows_any_figure_by_its_address(site, content):
    shutil.copytree(CONTENT, content, dirs_exist_ok=True)

    def build(*names):
        calls = "".join(f'\n{{{{ figure("{name}") }}}}\n' for name in names)
        (content / "mine.md").write_text(f"{{# Mine. #}}\n# Mine\n{calls}")
        return run("site")

    names = [path.stem for path in (site / "figures").glob("*.svg")]
    assert {"selection-loss", "forecast-inflation", "swe_verified-harm"} <= set(names)
    assert build(*names).code == 0
    page = read(Path("site/mine.html"))
    assert [name for name in names if f'id="{name}"' not in page] == []
    code, _, error = build("no-such-figure")
    assert (code, "no-such-figure" in error) == (1, True)
