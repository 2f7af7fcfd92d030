"""Every change here comes with rewritten hashes."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from false_progress.bundles.load import load_bundle
from false_progress.bundles.verify import inputs, rerun
from false_progress.bundles.verify.recompute import recompute
from false_progress.core.trial import Trial
from false_progress.errors import CheckError, FalseProgressError
from false_progress.readers.snapshots.loading import load_snapshot
from support.bundles import (
    VERSION_1,
    copy_bundle,
    edited_json,
    holder,
    leaves,
    make_bundle,
    nudged,
    read_manifest,
    read_table,
    write_table,
)

TABLES = [file for file in read_manifest(VERSION_1)["files"] if not file.endswith(".json")]
STANDINGS = ("reused_standings", "heldout_standings")
NEEDS_INPUTS = {
    "models.csv": ["model"],
    "forecast.parquet": ["forecast_reused"],
    "genuine.parquet": ["task_standings", "category_standings", "heldout_standings"],
}
NEEDS_RERUN = {
    "tuning.csv": ["settings"],
    "main.parquet": STANDINGS,
    "policy.parquet": STANDINGS,
}
"""The columns in which a small change may move no summary. The manual lists the same."""


def caught_by(folder, snapshot, original):
    """The first mode that fails."""
    mode = "plain"
    try:
        audit, contests = recompute(load_bundle(folder))
        mode = "inputs"
        inputs.check(audit, contests, snapshot)
        mode = "run"
        rerun.compare(audit, recompute(load_bundle(original))[0])
    except FalseProgressError:
        return mode
    return None


def check_each_column(source, snapshot, file, columns, tmp_path):
    folder, table = copy_bundle(source, tmp_path), read_table(source, file)
    rows = np.random.default_rng(0).integers(len(table), size=table.shape[1])
    for column, row in zip(columns or table.columns, rows, strict=False):
        write_table(folder, file, nudged(table, column, row))
        allowed = ["plain"]
        if column in NEEDS_INPUTS.get(file, ()):
            allowed = ["plain", "inputs"]
        if column in NEEDS_RERUN.get(file, ()):
            allowed = ["plain", "inputs", "run"]
        assert caught_by(folder, snapshot, source) in allowed, (column, row)


def test_rewriting_every_table_in_another_row_order_changes_nothing(science, tmp_path):
    """The control for the tests below: they fail for their change, not for the rewriting."""
    folder = copy_bundle(science, tmp_path)
    for file in TABLES:
        table = read_table(folder, file)
        # The order of attacks settles which is named when two limit a lifespan equally.
        shuffled = (
            table.sort_values("trial", ascending=False, kind="stable")
            if "trial" in table
            else table[::-1]
        )
        write_table(folder, file, shuffled)
    assert caught_by(folder, load_snapshot("terminal_science"), science) is None


@pytest.mark.parametrize("file", TABLES)
def test_one_changed_cell_in_any_column_is_caught(science, file, tmp_path):
    check_each_column(science, load_snapshot("terminal_science"), file, None, tmp_path)


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        *((file, None) for file in ("richness.parquet", "groupings.csv", "thresholds.csv")),
        ("genuine.parquet", None),
        ("main.parquet", STANDINGS),
        ("policy.parquet", STANDINGS),
    ],
)
def test_one_changed_cell_is_caught_under_win_rates(win_rates, file, columns, tmp_path):
    snapshot, source = win_rates
    check_each_column(source, snapshot, file, columns, tmp_path)


@pytest.mark.parametrize("file", TABLES)
def test_a_missing_or_repeated_row_is_caught(science, file, tmp_path):
    folder, table = copy_bundle(science, tmp_path), read_table(science, file)
    for changed in (table[:-1], pd.concat([table, table[-1:]])):
        write_table(folder, file, changed)
        with pytest.raises(CheckError, match=file):
            recompute(load_bundle(folder))


@pytest.mark.parametrize("file", read_manifest(VERSION_1)["files"])
def test_a_file_dropped_from_the_manifest_is_missed(science, file, tmp_path):
    folder = copy_bundle(science, tmp_path)
    with edited_json(folder) as manifest:
        del manifest["files"][file]
    with pytest.raises(FalseProgressError, match=file):
        recompute(load_bundle(folder))


def test_an_attack_cannot_be_dropped_from_every_file(science, tmp_path):
    folder = copy_bundle(science, tmp_path)
    for file in ("defence.parquet", "summary.csv", "tuning.csv"):
        write_table(folder, file, read_table(folder, file).query("attack != 'best_of_k'"))
    with pytest.raises(CheckError, match="no records of the attack best_of_k"):
        recompute(load_bundle(folder))


def changed_values(source, file, tmp_path):
    """Each kind of value in a JSON file, with a copy of the bundle in which one is changed."""
    paths = {}
    for path in leaves(
        load_bundle(source).document(file) if "walk" in file else read_manifest(source)
    ):
        names = [key for key in path if isinstance(key, str)]
        paths["/".join(names[:1] if names[0] in ("profiles", "files", "versions") else names)] = (
            path
        )
    for kind, path in paths.items():
        folder = copy_bundle(source, tmp_path)
        with edited_json(folder, file) as document:
            value = holder(document, path)[path[-1]]
            if isinstance(value, str):
                value = value[:-1] + ("1" if value.endswith("0") else "0")
            elif isinstance(value, bool):
                value = not value
            else:
                value = (value or 0) + (1e-6 if isinstance(value, float) else 1)
            holder(document, path)[path[-1]] = value
        yield kind, folder


@pytest.mark.parametrize(
    ("file", "unchecked", "beyond_plain"),
    [
        (
            "walkthrough.json",
            {"rule"},
            {"leaderboard/name", "items/item", "items/to_a", "probes/to_a"},
        ),
        (
            "manifest.json",
            {"versions", "code_sha256"},  # The code hash has its own test.
            {"benchmark", "snapshot/sha256", "protocol/resamples"},
        ),
    ],
)
def test_one_changed_value_in_a_document_is_caught(
    science, file, unchecked, beyond_plain, tmp_path
):
    snapshot = load_snapshot("terminal_science")
    modes = {
        kind: caught_by(folder, snapshot, science)
        for kind, folder in changed_values(science, file, tmp_path)
    }
    assert {kind for kind, mode in modes.items() if mode is None} == unchecked
    assert {kind for kind, mode in modes.items() if mode in ("inputs", "run")} <= beyond_plain


def test_a_consistent_bundle_from_other_item_scores_needs_the_inputs(science, tmp_path):
    real = load_snapshot("terminal_science")
    scores = real.scores.copy()
    scores[0, 0] = 1 - scores[0, 0]
    folder = make_bundle(tmp_path / "forged", replace(real, scores=scores), studies=["main"])
    with edited_json(folder) as manifest:
        manifest["snapshot"]["sha256"] = real.digest()
    assert caught_by(folder, real, science) == "inputs"


def test_a_consistent_bundle_from_other_probes_needs_a_rerun(science, tmp_path):
    coins = Trial.coins
    with mock.patch.object(Trial, "coins", lambda trial, purpose="x": coins(trial, purpose)):
        folder = make_bundle(tmp_path / "forged", studies=["main"])
    assert caught_by(folder, load_snapshot("terminal_science"), science) == "run"


def test_a_split_that_is_not_stratified_is_refused(science):
    audit, contests = recompute(load_bundle(science))
    lopsided = np.arange(audit.setup.items) < audit.setup.reused_items
    with mock.patch.object(inputs, "Sampler") as sampler:
        sampler().trial().is_reused = lopsided
        with pytest.raises(CheckError, match="holds out 0 items of the task 'earth'"):
            inputs.check(audit, contests, load_snapshot("terminal_science"))
