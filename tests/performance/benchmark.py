"""Print the speed and memory figures beside their targets. It needs Linux and the snapshots.

    python tests/performance/benchmark.py [NAME ...]

The names are those in BENCHMARKS; by default all run, which takes about an hour. `studies` and
`report` also run the first release, from git's history, which needs `pip install zstandard`.
"""

import gzip
import io
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import dense
import numpy as np
import pandas as pd

from false_progress import Season
from false_progress.audits.findings import derived_entries
from false_progress.audits.luck import winners_luck
from false_progress.audits.ranks import rank_ranges
from false_progress.readers.formats import read_scores
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies import defence, main
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import BUDGETS

CHECKOUT, RELEASED = Path(__file__).parents[2], "3c7f411"


def session_bytes(session):
    """The resident memory of a process and all its workers."""
    total = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        if fields and int(fields[3]) == session:
            total += int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    return total


def released(folder):
    """The environment in which `run` runs the first release."""
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "released", filter="data")
    return {"PYTHONPATH": str(folder / "released" / "engine")}


def processor_seconds(*arguments, **environment):
    before = sum(os.times()[2:4])
    run(*arguments, **environment)
    return sum(os.times()[2:4]) - before


def side_by_side(folder, command, variants=((),), rounds=1):
    """For each variant's options, its processor time over the first release's. They take turns."""
    runs = [((), released(folder)), *((options, {}) for options in variants)]
    times = [
        processor_seconds(*command, *options, "--jobs", 1, "--output", folder / f"run{n}", **env)
        for n, (options, env) in enumerate(runs * rounds)
    ]
    old, *others = np.median(np.reshape(times, (rounds, -1)), axis=0)
    return [
        (new / old, f"{new / old:.2f} times ({new:.0f} s against {old:.0f} s)") for new in others
    ]


def run(*arguments, **environment):
    """Seconds, and peak gigabytes."""
    command = [sys.executable, "-m", "false_progress", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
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
    return time.perf_counter() - start, peak / 1e9


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def kernel(folder):
    """Each way runs ten trials in a row, as a study would; the median of five rounds counts."""
    experiment = partial(main.measure, rules=["top5"], budgets=BUDGETS)

    def in_dense(trials, records):
        for trial in trials:
            record = records[records["trial"] == trial.number - trials[0].number]
            pair = record[["endpoint_a", "endpoint_b"]].iloc[0]
            finals, probes = dense.final_scores(trial, pair, BUDGETS)
            np.testing.assert_allclose(finals, record[["router_reused", "router_heldout"]].T)
            np.testing.assert_allclose(probes[1], record["best_probe_heldout"].iloc[-1])

    def only_signs(trials):
        for trial, first in product(trials, range(0, 2048 // 64, 2)):
            trial.coins().words(runner.snapshot.codes, first, 2)

    times = []
    with TrialRunner(load_snapshot("openllm_v2"), trials=50, seed=0) as runner:
        for numbers in (range(first, first + 10) for first in range(0, 50, 10)):
            ours, records = timed(runner.run, "", experiment, numbers)
            trials = list(map(runner.sampler.trial, numbers))
            times.append((ours, timed(in_dense, trials, records)[0], timed(only_signs, trials)[0]))
    ours, plain, signs = 1000 * np.median(times, axis=0) / 10
    figures = f"{plain / ours:.0f} times faster ({ours:.1f} ms against {plain:.0f} ms)"
    yield "A top5 trial on openllm_v2, against dense NumPy", figures, "30 times", plain / ours >= 30
    yield "The same, against its signs alone", f"{ours / signs:.1f} times as long", "", None


def reproduce(folder):
    seconds, memory = run("reproduce", "--benchmark", "all", "--output", folder / "main")
    figures = f"{seconds:.0f} s, {memory:.2f} GB"
    yield "reproduce --benchmark all", figures, "60 s, 1 GB", seconds <= 60 and memory <= 1


def studies(folder):
    [(ratio, figures)] = side_by_side(folder, ["reproduce", "--benchmark", "all", "--study", "all"])
    yield (
        "Every study on every snapshot, against the first release",
        figures,
        "1.5 times",
        ratio <= 1.5,
    )


def report(folder):
    no_search = [f"--candidate={policy.name}" for policy in defence.POLICIES]
    (ratio, figures), (without, fewer) = side_by_side(
        folder, ["report", "--benchmark", "swe_verified"], [(), no_search], rounds=5
    )
    yield "report on swe_verified, against the first release", figures, "no longer", ratio <= 1
    yield "The same with only that release's policies", fewer, "0.5 times", without <= 0.5
    for budget in (128, 512):
        options = ("--benchmark", "swe_verified", "--budget", budget)
        seconds, _ = run("report", *options, "--output", folder / str(budget))
        yield f"report on swe_verified, budget {budget}", f"{seconds:.0f} s", "60 s", seconds <= 60


def made_up(folder, models, items, prefix="item "):
    """A CSV file of scores in 30 tasks."""
    random = np.random.default_rng(0)
    ability = np.linspace(0.8, -0.8, models) + random.normal(size=(items, models))
    table = pd.DataFrame((ability > random.normal(size=(items, 1))).astype("int8"))
    table = table.add_prefix("model ").add_prefix(prefix, axis=0)
    table.insert(0, "task", [f"task {item % 30}" for item in range(items)])
    table.to_csv(path := folder / f"{prefix}{models}x{items}.csv", index_label="item")
    return path


def quick_report(folder, models, items):
    path = made_up(folder, models, items)
    return run("report", path, "--quick", "--output", path.with_suffix(""))


def audit(folder):
    (ours, _), (quick, _) = (
        run(*command, "--benchmark", "swe_verified", "--output", folder / command[0])
        for command in (["audit"], ["report", "--quick"])
    )
    figures = f"{ours:.1f} s against {quick:.1f} s"
    yield "audit on swe_verified, against report --quick", figures, "no longer", ours <= quick
    seconds, memory = run("audit", made_up(folder, 5000, 2000), "--output", folder / "large")
    yield (
        "audit, 5,000 models by 2,000 items",
        f"{seconds:.0f} s, {memory:.2f} GB",
        "2 GB",
        memory < 2,
    )
    large = read_scores(made_up(folder, 1000, 2000), purpose="board").snapshot
    winner, baseline = large.models[large.overall.argmax()], large.models[large.overall.argmin()]
    luck = timed(lambda: (winners_luck(large, winner, baseline), rank_ranges(large)))[0]
    search = timed(partial(derived_entries, large, {}))[0]
    work = "Luck and ranks against the router search, 1,000 by 2,000"
    yield work, f"{luck:.2f} s against {search:.2f} s", "no longer", luck <= search


def board(folder):
    """Called from Python, so that start-up hides nothing. The median of nine counts."""
    existing = made_up(folder, 2, 20_000)
    entry = pd.read_csv(existing, index_col="item")["model 1"]
    season = Season.start(folder / "board", existing, policy="stair:1")
    times = [timed(partial(season.submit, entry, team="t", name="n", id=n))[0] for n in range(1009)]
    empty, full = 1000 * np.median([times[:9], times[-9:]], axis=1)
    figures = f"{full / empty:.2f} times ({full:.0f} ms against {empty:.0f} ms)"
    yield "A submission of 20,000 items, after 1,000 entries", figures, "2 times", full <= 2 * empty


def many_items(folder):
    (small, _), (large, memory) = (quick_report(folder, 18, items) for items in (21_000, 210_000))
    figures = f"{large / small:.1f} times ({large:.0f} s against {small:.0f} s), {memory:.2f} GB"
    met = large <= 12 * small and memory < 2
    yield "report --quick, 210,000 items against 21,000", figures, "12 times, 2 GB", met


def many_models(folder):
    seconds, memory = quick_report(folder, 5000, 2000)
    figures = f"{seconds:.0f} s, {memory:.2f} GB"
    yield "report --quick, 5,000 models by 2,000 items", figures, "2 GB", memory < 2


def site(folder):
    copy = folder / "checkout"
    for name in ("engine", "assets", "content", "results", "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    shutil.copy(CHECKOUT / "CITATION.cff", copy)
    own = {"PYTHONPATH": str(copy / "engine"), "FALSE_PROGRESS_CACHE": str(folder / "cache")}
    cold, _ = run("site", "--output", folder / "site", **own)
    yield "Site build", f"{cold:.1f} s", "20 s", cold <= 20
    with (copy / "content" / "guide.md").open("a") as page:
        page.write("\nEdited.\n")
    warm, _ = run("site", "--output", folder / "site", **own)
    figures = f"{warm / cold:.2f} of that ({warm:.1f} s)"
    yield "A rebuild after editing one page", figures, "0.2", warm < cold / 5
    page = (folder / "site/index.html").read_text(encoding="utf-8")
    loaded = {"index.html", *re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]+)"', page)}
    size = sum(len(gzip.compress((folder / "site" / name).read_bytes())) for name in loaded) / 1000
    yield "Front page before any interaction", f"{size:.0f} KB gzipped", "150 KB", size <= 150
    seconds = statistics.median(run("--help")[0] for _ in range(5))
    yield "--help", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3


BENCHMARKS = {
    function.__name__: function
    for function in (
        kernel,
        reproduce,
        studies,
        report,
        many_items,
        many_models,
        audit,
        board,
        site,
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
                verdict = {True: "met", False: "MISSED", None: ""}[
                    None if met is None else bool(met)
                ]
                print(f"{work:60}{figures:40}{target:16}{verdict}", flush=True)
