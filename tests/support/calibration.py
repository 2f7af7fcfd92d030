"""The corrected gain on boards whose true scores are known. Prints the table in the manual.

Run `python tests/support/calibration.py`; it downloads the snapshots that are not in the cache.
"""

import numpy as np

from false_progress.audits.luck import winners_luck
from false_progress.core.arithmetic import best
from false_progress.core.snapshot import Snapshot
from false_progress.readers.snapshots.loading import load_snapshot

BOARDS, ITEMS, ENTRIES = 500, 300, 50
GENERATED = {
    "No differences": np.zeros(ENTRIES),
    "One clear winner, by 25 pp": np.append(np.zeros(ENTRIES - 1), 0.25),
    "One narrow winner, by 10 pp": np.append(np.zeros(ENTRIES - 1), 0.1),
    "Many near ties, within 4 pp": np.linspace(0, 0.04, ENTRIES),
}
SNAPSHOTS = {
    "SWE-bench Verified": "swe_verified",
    "Terminal-Bench 2": "terminal_bench_2",
    "LiveCodeBench": "livecodebench",
    "MMLU-Pro": "mmlu_pro",
}


def generated(gains):
    """Entries share an item's luck half of the time. The first is the baseline."""

    def draw(random):
        own = random.random((len(gains), ITEMS))
        luck = np.where(random.random(own.shape) < 0.5, random.random(ITEMS), own)
        return luck < 0.6 + gains[:, None], gains, 0

    return draw


def resampled(name):
    """The snapshot is the population, and its fifth best entry the baseline."""
    scores = load_snapshot(name).scores
    truth = scores.mean(axis=1)
    fifth = (-truth).argsort(kind="stable")[4]
    return lambda random: (scores[:, random.integers(scores.shape[1], size=ITEMS)], truth, fifth)


def measure(draw, boards=BOARDS):
    """Coverage, and the mean and root mean square errors of the plain and the corrected gain."""
    random, covered, errors = np.random.default_rng(0), [], []
    items = [f"{item:04}" for item in range(ITEMS)]
    for _ in range(boards):
        scores, truth, baseline = draw(random)
        names = [f"{entry:03}" for entry in range(len(scores))]
        board = Snapshot.build("b", models=names, items=items, tasks=["t"] * ITEMS, scores=scores)
        winner = best(board.overall)
        luck = winners_luck(board, names[winner], names[baseline])
        gain = 100 * (truth[winner] - truth[baseline])
        covered.append(luck.low <= gain <= luck.high)
        errors.append([luck.gain_pp - gain, luck.corrected_gain_pp - gain])
    return np.mean(covered), np.mean(errors, axis=0), np.sqrt(np.mean(np.square(errors), axis=0))


def row(title):
    draw = generated(GENERATED[title]) if title in GENERATED else resampled(SNAPSHOTS[title])
    covered, bias, error = measure(draw)
    pairs = [
        f"{plain:z.1f} → {corrected:z.1f}".replace("-", "−") for plain, corrected in (bias, error)
    ]
    return f"| {title} | {covered:.0%} | {' | '.join(pairs)} |"


if __name__ == "__main__":
    for title in (*GENERATED, *SNAPSHOTS):
        print(row(title))
