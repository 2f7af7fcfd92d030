"""Print the speed and memory figures beside their targets. It needs Linux and the snapshots.

    python tests/performance/benchmark.py [NAME ...]

The names are those in BENCHMARKS; by default all run, which takes about an hour. Comparisons run
release 0.1.0 from git's history, so its dependencies must be installed too.
"""

import gzip
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress import InputError, Season
from false_progress.audits.findings import derived_entries
from false_progress.audits.luck import winners_luck
from false_progress.audits.ranks import rank_ranges
from false_progress.bundles.verify import reference
from false_progress.readers.formats import read_scores
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import main
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import BUDGETS

CHECKOUT, RELEASED = Path(__file__).parents[2], "afe44b3"
RELEASED_SNAPSHOTS = (
    *("terminal_science", "swe_verified", "terminal_bench_2", "livecodebench"),
    *("mmlu_pro", "helm_lite", "openllm_v2"),
)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak over a command and all its workers."""
    processor_seconds: float


def session_bytes(session):
    total = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # The process may have ended.
            fields = stat.read_bytes().rpartition(b")")[2].split()
            if int(fields[3]) == session:
                total += int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    return total


def run(*arguments, program=("-m", "false_progress"), **environment):
    command = [sys.executable, *program, *map(str, arguments)]
    start, used, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True, env=os.environ | environment
        )
        while process.poll() is None:
            peak = max(peak, session_bytes(process.pid))
            time.sleep(min((time.perf_counter() - start) / 50, 0.1))
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(time.perf_counter() - start, peak / 1e9, sum(os.times()[2:4]) - used)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def released(folder):
    subprocess.run(["git", "archive", "-o", folder / "old.tar", RELEASED], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(folder / "old.tar", folder / "old", filter="data")
    return folder / "old"


def against_release(folder, work, commands, most, measure="processor_seconds"):
    """A row that sums a measure over some commands. The two versions take turns, on one job."""
    totals = dict.fromkeys((CHECKOUT, released(folder)), 0)
    for command in commands:
        for top in totals:
            output = ("--jobs", 1, "--output", tempfile.mkdtemp(dir=folder))
            totals[top] += getattr(run(*command, *output, PYTHONPATH=str(top / "engine")), measure)
    (new, old), unit = totals.values(), "GB" if measure == "gigabytes" else "s"
    figures = f"{new / old:.2f} times ({new:.4g} {unit} against {old:.4g} {unit})"
    return f"{work}, against 0.1.0", figures, f"{most:g} times", new <= most * old


def kernel(folder):
    """One endpoint rule at every budget. The two must agree."""
    with TrialRunner(load_snapshot("openllm_v2"), trials=20, seed=0) as runner:
        experiment = partial(main.measure, rules=["top5"], budgets=BUDGETS)
        seconds, records = timed(runner.run, "", experiment)
        benchmark = reference.Benchmark(runner.snapshot)
        trial = reference.Trial(benchmark, runner.sampler.trial(0).is_reused, 0, 0)
        pair = trial.pair("top5", benchmark.rules.feedback, benchmark.rules.ranking)
        plain, expected = timed(trial.attack, pair, benchmark.rules.feedback, BUDGETS)
    for name, values in expected.items():
        np.testing.assert_allclose(records.query("trial == 0")[name], values, atol=1e-9)
    figures = f"{1000 * seconds / runner.trials:.0f} ms against {1000 * plain:.0f} ms"
    yield "A trial on openllm_v2, against the plain reference", figures, "", None


WITHOUT = """
import runpy
from false_progress.core.item_sets import ItemSet
from false_progress.core.snapshot import Snapshot
from false_progress.studies import matchups
score, winners = ItemSet.score, matchups._winners
{}
runpy.run_module("false_progress", run_name="__main__")
"""


def fast_paths(folder):
    """Each in turn gives way to its plain version, in a command that gains from it."""
    study = ("reproduce", "--benchmark", "openllm_v2", "--trials", 20)
    climbs = ("report", "--benchmark", "swe_verified", "--trials", 20)
    boards = ("reproduce", "--benchmark", "swe_verified", "--study", "full_size", "--trials", 40)
    wide = ("report", made_up(folder, 5000, 2000), "--trials", 2, "--budget", 8)
    batches = "ItemSet.score = lambda items, routes: score(items, list(routes))"
    rows = "ItemSet._remember = lambda *_: None"
    budgets = """matchups._winners = lambda board, one, threat: [
        winners(board, one._replace(budgets=[budget]), threat)[0] for budget in one.budgets]"""
    compact = "Snapshot.compact = property(lambda snapshot: snapshot.scores)"
    for name, command, measure, plain in (
        ("batches as products", study, "processor_seconds", batches),
        ("remembered rows", climbs, "processor_seconds", rows),
        ("one run for all budgets", boards, "processor_seconds", budgets),
        ("one byte for a score", wide, "gigabytes", compact),
    ):
        costs = (
            run(*command, "--jobs", 1, "--output", tempfile.mkdtemp(dir=folder), program=program)
            for program in (("-c", WITHOUT.format(line)) for line in ("", plain))
        )
        fast, slow = (getattr(cost, measure) for cost in costs)
        figures = f"{slow / fast:.2f} times ({slow:.3g} against {fast:.3g})"
        yield f"Without {name}, in {measure}", figures, "1.5 times", slow >= 1.5 * fast


def main_study(folder):
    commands = [("reproduce", "--benchmark", name) for name in RELEASED_SNAPSHOTS]
    yield against_release(folder, "The main study on seven snapshots", commands, 2)


def studies(folder):
    commands = [("reproduce", "--benchmark", name, "--study", "all") for name in RELEASED_SNAPSHOTS]
    yield against_release(folder, "--study all on seven snapshots", commands, 0.5)


def report(folder):
    commands = 3 * [("report", "--benchmark", "swe_verified")]
    yield against_release(folder, "Three default reports on swe_verified", commands, 0.75)


def memory(folder):
    """Ten times the items of the largest snapshot, and as many models as are allowed."""
    for models, items in ((18, 210_000), (5000, 2000)):
        work = f"Memory of report --quick, {models:,} by {items:,}"
        command = ("report", made_up(folder, models, items), "--quick")
        yield against_release(folder, work, [command], 1, "gigabytes")


def made_up(folder, models, items, prefix="item "):
    """A CSV file of scores in 30 tasks."""
    random = np.random.default_rng(0)
    ability = np.linspace(0.8, -0.8, models) + random.normal(size=(items, models))
    table = pd.DataFrame((ability > random.normal(size=(items, 1))).astype("int8"))
    table = table.add_prefix("model ").add_prefix(prefix, axis=0)
    table.insert(0, "task", [f"task {item % 30}" for item in range(items)])
    table.to_csv(path := folder / f"{prefix}{models}x{items}.csv", index_label="item")
    return path


def audit(folder):
    ours, quick = (
        run(*command, "--benchmark", "swe_verified", "--output", folder / command[0]).seconds
        for command in (["audit"], ["report", "--quick"])
    )
    figures = f"{ours:.1f} s against {quick:.1f} s"
    yield "audit on swe_verified, against report --quick", figures, "no longer", ours <= quick
    cost = run("audit", made_up(folder, 5000, 2000), "--output", folder / "large")
    figures = f"{cost.seconds:.0f} s, {cost.gigabytes:.2f} GB"
    yield "audit, 5,000 models by 2,000 items", figures, "2 GB", cost.gigabytes < 2
    large = read_scores(made_up(folder, 1000, 2000), purpose="board").snapshot
    winner, baseline = large.models[large.overall.argmax()], large.models[large.overall.argmin()]
    luck = timed(lambda: (winners_luck(large, winner, baseline), rank_ranges(large)))[0]
    search = timed(partial(derived_entries, large, {}))[0]
    work = "Luck and ranks against the router search, 1,000 by 2,000"
    yield work, f"{luck:.2f} s against {search:.2f} s", "no longer", luck <= search


SUBMISSIONS = """
import statistics, sys, time
import pandas as pd
from false_progress import Season

season = Season.start(sys.argv[2], sys.argv[1], policy="stair:1")
entry, times = pd.read_csv(sys.argv[1], index_col="item")["model 1"], []
for id in range(41):
    start = time.process_time()
    season.submit(entry, team="t", name="n", id=id)
    times.append(time.process_time() - start)
print(1000 * statistics.median(times))
"""


def submission(folder):
    """Processor time, called from Python."""
    existing, times = made_up(folder, 2, 20_000), []
    for top in (CHECKOUT, released(folder)):
        command = [sys.executable, "-c", SUBMISSIONS, existing, folder / f"board {len(times)}"]
        environment = os.environ | {"PYTHONPATH": str(top / "engine")}
        times.append(float(subprocess.check_output(command, env=environment)))
    new, old = times
    figures = f"{new / old:.2f} times ({new:.0f} ms against {old:.0f} ms)"
    yield "A submission of 20,000 items, against 0.1.0", figures, "1 times", new <= old


def board(folder):
    """Called from Python, so that start-up hides nothing. The median of nine counts."""
    existing = made_up(folder, 2, 20_000)
    entry = pd.read_csv(existing, index_col="item")["model 1"]
    season = Season.start(folder / "board", existing, policy="stair:1")
    times = [timed(partial(season.submit, entry, team="t", name="n", id=n))[0] for n in range(1009)]
    empty, full = 1000 * np.median([times[:9], times[-9:]], axis=1)
    figures = f"{full / empty:.2f} times ({full:.0f} ms against {empty:.0f} ms)"
    yield "A submission of 20,000 items, after 1,000 entries", figures, "2 times", full <= 2 * empty


def refusal(folder):
    """Called from Python, so that start-up hides nothing. The worst of four faults counts."""
    wide = pd.read_csv(made_up(folder, 10, 20_000))
    table = wide.melt(["item", "task"], var_name="model", value_name="score")
    faulty = (
        table.drop(150_000),
        table.assign(score=table["score"].mask(table.index == 150_000, -0.02)),
        table.rename(columns={"score": "passed"}).assign(reward=1 - table["score"]),
        table.assign(item=table["model"] + table["item"]),
    )

    def seconds(frame):
        frame.to_csv(path := folder / "scores.csv", index=False)
        start = time.process_time()
        with suppress(InputError):
            read_scores(path)
        return time.process_time() - start

    read, refused = min(seconds(table), seconds(table)), max(map(seconds, faulty))
    figures = f"{refused / read:.2f} times ({refused:.2f} s against {read:.2f} s)"
    yield "A refusal of 200,000 rows, against reading them", figures, "3 times", refused <= 3 * read


def site(folder):
    copy = folder / "checkout"
    for name in ("engine", "assets", "content", "results", "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    shutil.copy(CHECKOUT / "CITATION.cff", copy)
    own = {"PYTHONPATH": str(copy / "engine"), "FALSE_PROGRESS_CACHE": str(folder / "cache")}
    cold = run("site", "--output", folder / "site", **own).seconds
    yield "Site build", f"{cold:.1f} s", "20 s", cold <= 20
    with (copy / "content" / "guide.md").open("a") as page:
        page.write("\nEdited.\n")
    warm = run("site", "--output", folder / "site", **own).seconds
    figures = f"{warm / cold:.2f} of that ({warm:.1f} s)"
    yield "A rebuild after editing one page", figures, "0.2", warm < cold / 5
    page = (folder / "site/index.html").read_text(encoding="utf-8")
    loaded = {"index.html", *re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]+)"', page)}
    size = sum(len(gzip.compress((folder / "site" / name).read_bytes())) for name in loaded) / 1000
    yield "Front page before any interaction", f"{size:.0f} KB gzipped", "150 KB", size <= 150
    seconds = np.median([run("--help").seconds for _ in range(5)])
    yield "--help", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3


BENCHMARKS = {
    function.__name__: function
    for function in (
        *(kernel, fast_paths, main_study, studies, report, memory),
        *(audit, submission, board, refusal, site),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"Choose from {', '.join(BENCHMARKS)}, not {', '.join(unknown)}.")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"Two cores, Python {platform.python_version()}, NumPy {np.__version__}")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            for work, figures, target, met in BENCHMARKS[name](Path(scratch)):
                verdict = "" if met is None else "met" if met else "MISSED"
                print(f"{work:66}{figures:40}{target:16}{verdict}", flush=True)
