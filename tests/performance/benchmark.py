"""Print the speed and memory figures beside their targets. It needs Linux and the snapshots.

    python tests/performance/benchmark.py [NAME ...]

The names are those in BENCHMARKS; by default all run, which takes about a quarter of an hour.
"""

import gzip
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import dense
import numpy as np
import pandas as pd

from false_progress.attack.prompts import PAGE, Lottery
from false_progress.snapshots.loading import load_snapshot
from false_progress.studies import main
from false_progress.studies.runner import TrialRunner
from false_progress.studies.study import BUDGETS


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


def run(*arguments):
    """Seconds, and peak gigabytes."""
    command = [sys.executable, "-m", "false_progress", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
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
            record = records[records["trial"] == trial.number]
            pair = record[["endpoint_a", "endpoint_b"]].iloc[0]
            finals, probes = dense.final_scores(trial, pair, BUDGETS)
            np.testing.assert_allclose(finals, record[["router_reused", "router_heldout"]].T)
            np.testing.assert_allclose(probes[1], record["best_probe_heldout"].iloc[-1])

    def only_signs(trials):
        for trial, page in product(trials, range(2048 // PAGE)):
            Lottery(trial.coins()).page(runner.snapshot.codes, page)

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
    seconds, memory = run(
        "reproduce", "--benchmark", "all", "--study", "all", "--output", folder / "all"
    )
    figures = f"{seconds / 60:.1f} min, {memory:.2f} GB"
    yield "Every study on all six snapshots", figures, "10 min", seconds <= 600


def report(folder):
    for budget in (128, 512):
        options = (
            "--benchmark",
            "swe_verified",
            "--budget",
            budget,
            "--output",
            folder / str(budget),
        )
        seconds, _ = run("report", *options)
        yield f"report on swe_verified, budget {budget}", f"{seconds:.0f} s", "60 s", seconds <= 60


def quick_report(folder, models, items):
    """On made-up scores in 30 tasks, read from a CSV file."""
    random = np.random.default_rng(0)
    ability = np.linspace(0.8, -0.8, models) + random.normal(size=(items, models))
    table = pd.DataFrame((ability > random.normal(size=(items, 1))).astype("int8")).add_prefix(
        "model "
    )
    table.insert(0, "task", [f"task {item % 30}" for item in range(items)])
    path = folder / f"{models}x{items}.csv"
    table.to_csv(path, index_label="item")
    return run("report", path, "--quick", "--output", path.with_suffix(""))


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
    seconds, _ = run("site", "--output", folder / "site")
    yield "Site build", f"{seconds:.1f} s", "20 s", seconds <= 20
    page = (folder / "site/index.html").read_text(encoding="utf-8")
    loaded = {"index.html", *re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]+)"', page)}
    size = sum(len(gzip.compress((folder / "site" / name).read_bytes())) for name in loaded) / 1000
    yield "Front page before any interaction", f"{size:.0f} KB gzipped", "150 KB", size <= 150
    seconds = statistics.median(run("--help")[0] for _ in range(5))
    yield "--help", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3


BENCHMARKS = {
    function.__name__: function
    for function in (kernel, reproduce, studies, report, many_items, many_models, site)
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
                print(f"{work:50}{figures:46}{target:16}{verdict}", flush=True)
