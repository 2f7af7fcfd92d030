import json
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from false_progress import Router, Transcript, example
from support.commands import refusal, run, succeed
from support.generated import random_scores

QUICK = ["--quick", "--trials", "20", "--jobs", "1", "--budget", "16"]
FLAKY = """
from pathlib import Path
from false_progress.example import Benchmark

class Flaky(Benchmark):
    synthetic = False

    def feedback(self, router):
        if Path("down").exists() and self._log("").count("f") == 3:
            raise ConnectionError("the evaluator is down")
        self._log("f")
        return super().feedback(router)

    def score(self, router):
        self._log("s")
        return super().score(router)

    def _log(self, call):
        with Path("calls").open("a") as file:
            file.write(call)
        return Path("calls").read_text()
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    random_scores(sizes=(90, 60)).to_csv("my scorés.csv", index=False)


def content(folder="out"):
    return json.loads(Path(folder, "report.json").read_bytes())


def test_with_no_input_the_report_is_labelled_synthetic():
    said = succeed("report", "--policy", "category", "--budget", 2, "--trials", 2, "--jobs", 1).out
    assert "synthetic" in said
    for name in ("report.html", "report.md"):
        assert "Synthetic benchmark" in Path("runs/report", name).read_text(encoding="utf-8")
    assert content("runs/report")["released_scores"] == 3


@pytest.mark.slow
def test_the_recorded_command_reproduces_the_report():
    options = ["--weighting", "tasks", "--score-range", "0", "1", "--ignore-column", "model5"]
    succeed("report", "my scorés.csv", *QUICK, *options, "--seed", "3", "--output", "out")
    succeed(*shlex.split(content()["command"])[1:], "--jobs", "1", "--output", "again")
    assert content("again") == content()
    assert list(content()["inputs"]) == ["my scorés.csv"]
    assert content()["coverage"]["models"] == 5


@pytest.mark.slow
def test_a_snapshot_takes_other_rules():
    options = ["--benchmark", "terminal_science", "--ranking", "win_rate", "--heldout-share", "0.5"]
    succeed("report", *options, *QUICK, "--output", "out")
    assert "win_rate" in content()["leaderboard"][0]
    assert content()["coverage"]["reused_items"] == 36


@pytest.mark.parametrize(("limit", "code"), [("0.1", 1), ("90", 0)])
def test_check_fails_past_the_tolerances_and_still_writes_the_report(limit, code):
    limits = ["--max-loss", limit, "--max-inflation", limit]
    assert (
        run("report", "my scorés.csv", *QUICK, *limits, "--check", "--output", "out").code == code
    )
    assert (content()["verdict"]["status"] == "held") == (code == 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["my scorés.csv", "--score-range", "0", "0.5"], "--score-range"),
        (["my scorés.csv", "--benchmark", "swe_verified"], "not both"),
        (["--benchmark", "nothing"], "terminal_science"),
        (["--benchmark", "terminal_science", "--missing", "zero"], "--missing has no meaning"),
        (["--transcript", "file"], "--transcript has no meaning"),
        (["--attack", "downgrade", "--quick"], "--quick runs one attack"),
        (["--size", "99", "--heldout-share", "0.5"], "Give one"),
        (["--size", "5"], "from 6 to"),
        (["--policy", "stair"], "stair:Z, guarded:Z:ITEMS"),
        (["--policy", "guarded:1:0.5"], "items must be a whole number"),
        (["--max-loss", "-1"], "--max-loss"),
        (["--budget", "99999999"], "--budget"),
        (["--adapter", "nothing"], "MODULE:FACTORY"),
        (["--adapter", "no_such_module:make"], "no_such_module"),
        (["--adapter", "collections:OrderedDict"], "has no profiles"),
        (["--adapter", "false_progress.example:Benchmark", "--attack", "x"], "task_linear"),
    ],
)
def test_bad_input_gives_one_message_and_no_folder(arguments, message):
    assert message in refusal("report", *arguments, "--output", "out")
    assert [path.name for path in Path().iterdir()] == ["my scorés.csv"]


def test_a_copy_of_the_example_is_an_adapter():
    shutil.copy(example.__file__, "my_copy.py")
    arguments = ["--adapter", "my_copy:Benchmark", "--policy", "category", "--budget", "64"]
    assert run("report", *arguments, "--output", "out", "--check").code == 1
    assert "single run" in Path("out/report.html").read_text(encoding="utf-8")
    assert len(Transcript.load("out/transcript.jsonl")) == 64
    reused, heldout = example.Benchmark().score(Router.load("out/router.json"))
    means = pd.read_csv("out/summary.csv").set_index("metric")["mean"]
    assert [means["reused_score_pp"], means["heldout_score_pp"]] == pytest.approx(
        [100 * reused, 100 * heldout]
    )
    assert content()["policy"] == "category"


def test_an_adapter_that_fails_resumes_and_is_scored_only_afterwards():
    Path("flaky_adapter.py").write_text(FLAKY, encoding="utf-8")
    Path("down").touch()
    arguments = ["report", "--adapter", "flaky_adapter.py:Flaky", "--budget", 8, "--output", "out"]
    message = refusal(*arguments)
    assert "the evaluator is down" in message
    assert "3 answers so far" in message
    assert not Path("out").exists()
    Path("down").unlink()
    succeed(*arguments)
    assert Path("calls").read_text(encoding="utf-8") == "f" * 8 + "s" * (len(example.MODELS) + 1)
    assert not content()["synthetic"]


@pytest.mark.parametrize(
    ("method", "code", "message"),
    [
        ("def score(self, router): return super().score(router)[::-1]", 2, "Swap them"),
        ("def score(self, router): return 0.1, 0.1", 0, "WARNING: The reused scores"),
        ("def feedback(self, router): raise SystemExit(0)", 2, "SystemExit"),
    ],
)
def test_a_faulty_adapter_does_not_pass_quietly(method, code, message):
    source = f"from false_progress.example import Benchmark\nclass Mine(Benchmark):\n  {method}"
    Path("random.py").write_text(source, encoding="utf-8")  # Loaded by its path, not its name.
    outcome = run("report", "--adapter", "random.py:Mine", "--budget", 2)
    assert (outcome.code, message in outcome.err) == (code, True)
