"""The real snapshots, against tables that were prepared independently."""

import json

import pandas as pd
import pytest

from false_progress.readers.export import as_frame
from false_progress.readers.snapshots.catalog import CATALOG, SHIPPED
from false_progress.readers.snapshots.loading import load_snapshot

KEYED_BY_HASH = ["terminal_science", "terminal_bench_4"]
KEYED_BY_ID = [
    "swe_verified",
    "helm_lite",
    "openllm_v2",
    "mmlu_pro",
    "livecodebench",
    "terminal_bench_2",
]
PASSES = "terminal_science_passes.csv"


@pytest.mark.parametrize("name", KEYED_BY_HASH + KEYED_BY_ID)
def test_loader_gives_its_table_cell_for_cell(name, shared, mirror):
    table = pd.read_parquet(shared / "snapshots" / "tables" / f"{name}.parquet")
    snapshot = load_snapshot(name)
    expected = table.sort_values(["task", "item"], ignore_index=True)
    pd.testing.assert_frame_equal(as_frame(snapshot), expected, check_exact=True, check_like=True)
    assert (snapshot.keys == snapshot.items) == (name in KEYED_BY_ID)
    assert set(snapshot.rules.chance) <= set(snapshot.tasks)


def test_pins_and_chance_levels_are_those_on_record(shared):
    record = json.loads((shared / "snapshots" / "sources.json").read_bytes())
    for name, facts in record.items():
        pins = [(file.url, file.sha256) for file in CATALOG[name].files]
        assert pins == [(file["url"], file["sha256"]) for file in facts["files"]]
        options = facts.get("answer_options", {})
        assert CATALOG[name].rules["chance"] == {task: 1 / n for task, n in options.items()}
    assert (SHIPPED / PASSES).read_bytes() == (shared / "reference" / PASSES).read_bytes()


def test_terminal_science_loads_offline_with_its_prompt_hashes_as_keys():
    snapshot = load_snapshot("terminal_science")
    passes = pd.read_csv(SHIPPED / PASSES, index_col="item", encoding="utf-8")
    passes = passes.loc[list(snapshot.items)]
    assert snapshot.scores.shape == (17, 70)
    assert list(snapshot.keys) == list(passes["prompt_hash"])
    assert (passes[list(snapshot.models)].to_numpy() / 3 == snapshot.scores.T).all()
