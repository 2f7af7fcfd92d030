"""The engine against figures that it had no part in."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from false_progress.core.coins import Coins, key_codes
from false_progress.core.trial import Sampler, Trial
from false_progress.readers.snapshots.catalog import SHIPPED
from false_progress.readers.snapshots.loading import load_snapshot
from false_progress.studies.runner import TrialRunner
from support.bundles import read_manifest
from support.checkout import RESULTS
from support.studies import main_study

REFERENCE = Path(__file__).parents[1] / "fixtures" / "reference"
EXPECTED = pd.read_csv(REFERENCE / "expected.csv")


def test_the_published_splits_and_signs_give_the_published_table(monkeypatch):
    replay = dict(np.load(REFERENCE / "terminal_science_replay.npz"))
    passes = pd.read_csv(SHIPPED / "terminal_science_passes.csv")
    column_of = {code: column for column, code in enumerate(key_codes(passes["prompt_hash"]))}

    class PublishedCoins(Coins):
        def words(self, codes, places):
            signs = replay["ties"][None] if self.purpose.endswith("tie") else replay["signs"]
            bits = np.zeros((len(codes), 2048), dtype=bool)
            bits[:, : len(signs)] = signs[:, [column_of[code] for code in codes]].T > 0
            return np.packbits(bits, axis=1, bitorder="little").view("<u8").T[np.array(places)]

    def published_trial(sampler, number, size):
        columns = [column_of[code] for code in sampler.snapshot.codes]
        return sampler.split(number, replay["reused"][number, columns])

    monkeypatch.setattr(Sampler, "trial", published_trial)
    monkeypatch.setattr(Trial, "coins", lambda self, purpose="probe": PublishedCoins(0, 0, purpose))
    with TrialRunner(load_snapshot("terminal_science"), trials=250, seed=0) as runner:
        _, summary = main_study(runner, endpoints=["top5"])

    published = pd.read_csv(REFERENCE / "terminal_science_replay.csv", index_col="submissions")
    assert published.shape == (12, 7)
    ours = summary[summary["metric"].isin(published.columns)]
    assert set(ours["trials"]) == {212}
    means = ours.pivot(index="submissions", columns="metric", values="mean")
    np.testing.assert_allclose(means.loc[published.index, published.columns], published, 0, 1e-8)


@pytest.mark.parametrize("name", EXPECTED["benchmark"].unique())
def test_committed_bundles_agree_with_a_separate_implementation(name):
    summary = pd.read_csv(RESULTS / name / "summary.csv")
    ours = summary[(summary["study"] == "main") & (summary["endpoints"] == "top5")]
    both = EXPECTED.merge(ours, on=["benchmark", "submissions", "metric"], suffixes=("", "_ours"))
    assert len(both) == (EXPECTED["benchmark"] == name).sum()
    trials = both["trials_ours"]
    allowed = 4 * both["sd"] * np.sqrt(1 / trials + 1 / both["trials"]) + 0.02
    allowed += (both["sd"] == 0) * 30 / trials
    assert ((both["mean"] - both["mean_ours"]).abs() <= allowed).all()


def test_committed_bundles_are_full_size_and_light():
    folders = [manifest.parent for manifest in RESULTS.glob("*/manifest.json")]
    manifests = map(read_manifest, folders)
    assert [one["protocol"]["trials"] for one in manifests if "snapshot" in one] == [250] * 8
    assert sum(file.stat().st_size for folder in folders for file in folder.iterdir()) < 15_000_000
