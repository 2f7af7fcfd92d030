"""Every change here comes with rewritten hashes."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from false_progress.bundles.verify import inputs
from false_progress.readers.snapshots.loading import load_snapshot
from support.bundles import (
    copy_bundle,
    edited_json,
    holder,
    leaves,
    make_bundle,
    nudged,
    other_probes,
    read_manifest,
    read_table,
    write_table,
)

SLOW = ("main", "policy", "main defence", "full_size", "designs", "detector")
STUDIES = ["variance", *(pytest.param(study, marks=pytest.mark.slow) for study in SLOW)]
STANDINGS = ["reused_standings", "heldout_standings"]
NEEDS_INPUTS = {
    "models.csv": ["model"],
    "forecast.parquet": ["forecast_heldout"],
    "genuine.parquet": ["task_standings", "category_standings", "heldout_standings"],
}
NEEDS_RERUN = {
    **dict.fromkeys(["tuning.csv", "full_size_tuning.parquet"], ("settings",)),
    **dict.fromkeys(["main.parquet", "policy.parquet"], STANDINGS),
    "designs_tuning.parquet": ["settings"],
    "full_size.parquet": ["router_selected"],
    "designs_price.parquet": ["gain"],
    "designs_rivals.parquet": ["low", "high", "rivals"],
    "false_alarms.csv": ["dates", "flagged"],
}
"""The columns in which a small change may move no summary. The manual lists the same."""


@pytest.fixture
def caught_by(verify_command):
    """The first mode that fails."""

    def mode(folder, original):
        code, output = verify_command(folder, "--inputs", "--allow-code-changes")
        if code:
            return "inputs" if "every row recomputed" in output else "plain"
        return "run" if verify_command(original, "--run", folder)[0] else None

    return mode


@pytest.fixture
def change_each_column(caught_by, tmp_path):
    def check(source, file, columns=None):
        folder, table = copy_bundle(source, tmp_path), read_table(source, file)
        rows = np.random.default_rng(0).integers(len(table), size=table.shape[1])
        for column, row in zip(columns or table.columns, rows, strict=False):
            write_table(folder, file, nudged(table, column, row))
            allowed = ["plain"]
            if column in NEEDS_INPUTS.get(file, ()):
                allowed = ["plain", "inputs"]
            if column in NEEDS_RERUN.get(file, ()):
                allowed = ["plain", "inputs", "run"]
            assert caught_by(folder, source) in allowed, (file, column, row)

    return check


def own_files(made, studies):
    """A bundle, and those of its files that no other case here covers."""
    source = made(*studies.split())
    covered = () if studies == "main" else read_manifest(made("main"))["files"]
    return source, [file for file in read_manifest(source)["files"] if file not in covered]


def tables(files):
    return [file for file in files if not file.endswith(".json")]


@pytest.mark.slow
def test_rewriting_every_table_in_another_row_order_changes_nothing(science, caught_by, tmp_path):
    """The control for the tests below: they fail for their change, not for the rewriting."""
    folder = copy_bundle(science, tmp_path)
    for file in tables(read_manifest(science)["files"]):
        table = read_table(folder, file)
        # The order of attacks settles which is named when two limit a lifespan equally.
        shuffled = (
            table.sort_values("trial", ascending=False, kind="stable")
            if "trial" in table
            else table[::-1]
        )
        write_table(folder, file, shuffled)
    assert caught_by(folder, science) is None


@pytest.mark.parametrize("studies", STUDIES)
def test_one_changed_cell_in_any_column_is_caught(made, studies, change_each_column):
    source, files = own_files(made, studies)
    for file in tables(files):
        change_each_column(source, file)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "columns"),
    [
        *((file, None) for file in ("richness.parquet", "groupings.csv", "thresholds.csv")),
        ("genuine.parquet", None),
        ("main.parquet", STANDINGS),
        ("policy.parquet", STANDINGS),
    ],
)
def test_one_changed_cell_is_caught_under_win_rates(
    win_rates, file, columns, change_each_column, take_inputs_from
):
    take_inputs_from(win_rates[0])
    change_each_column(win_rates[1], file, columns)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["record_steps.parquet", "records.csv"])
def test_a_changed_figure_of_the_record_holders_is_caught(
    dated, file, tmp_path, caught_by, take_inputs_from
):
    snapshot, source = dated
    take_inputs_from(snapshot)
    folder, table = copy_bundle(source, tmp_path), read_table(source, file)
    assert caught_by(folder, source) is None
    for column in table.columns:
        write_table(folder, file, nudged(table, column, 2))
        assert caught_by(folder, source) in ("plain", "inputs"), column


@pytest.mark.parametrize("studies", STUDIES)
def test_a_missing_or_repeated_row_is_caught(made, studies, tmp_path, verify_command):
    source, files = own_files(made, studies)
    for file in tables(files):
        folder, table = copy_bundle(source, tmp_path), read_table(source, file)
        for changed in (table[:-1], pd.concat([table, table[-1:]])):
            write_table(folder, file, changed)
            code, output = verify_command(folder)
            assert code == 1, file
            # The rows of this one are free, so the table that follows from them shows the loss.
            assert file in output or (file, "sizes.csv" in output) == (
                "designs_rivals.parquet",
                True,
            )


@pytest.mark.parametrize("studies", STUDIES)
def test_a_file_dropped_from_the_manifest_is_missed(made, studies, tmp_path, verify_command):
    source, files = own_files(made, studies)
    for file in files:
        folder = copy_bundle(source, tmp_path)
        with edited_json(folder) as manifest:
            del manifest["files"][file]
        code, output = verify_command(folder)
        assert code
        assert file in output.partition("FAILED")[2]


def test_an_attack_cannot_be_dropped_from_every_file(science, tmp_path, verify_command):
    folder = copy_bundle(science, tmp_path)
    for file in ("defence.parquet", "summary.csv", "tuning.csv"):
        write_table(folder, file, read_table(folder, file).query("attack != 'best_of_k'"))
    assert "whether the attack best_of_k met the policy task" in verify_command(folder)[1]
    with edited_json(folder) as manifest:
        manifest["protocol"]["attacks"].remove("best_of_k")
    assert "should list the attacks" in verify_command(folder)[1]


def test_the_forecast_must_have_the_main_studys_routers(science, tmp_path, verify_command):
    """The summaries of both studies follow from their own raw results."""
    with other_probes():
        other = make_bundle(tmp_path / "other", studies=["defence"])
    folder = copy_bundle(science, tmp_path)
    write_table(folder, "forecast.parquet", read_table(other, "forecast.parquet"))
    ours, theirs = read_table(science, "summary.csv"), read_table(other, "summary.csv")
    spliced = pd.concat([ours.query("study != 'forecast'"), theirs.query("study == 'forecast'")])
    write_table(folder, "summary.csv", spliced)
    code, output = verify_command(folder)
    assert (code, "going by main.parquet" in output) == (1, True)


def test_a_manifest_cannot_state_one_protocol_and_be_checked_by_another(
    science, tmp_path, caught_by
):
    folder = copy_bundle(science, tmp_path)
    with edited_json(folder) as manifest:
        manifest["snapshot"]["trials"] = manifest["protocol"]["trials"]
        manifest["protocol"]["trials"] = 250
    assert caught_by(folder, science) == "plain"


def test_a_shown_score_must_be_a_fraction(science, tmp_path, verify_command):
    folder, table = copy_bundle(science, tmp_path), read_table(science, "defence.parquet")
    write_table(folder, "defence.parquet", table.assign(after_shown=1.01))
    assert "after_shown is outside 0 to 1" in verify_command(folder)[1]


def changed_values(source, file, tmp_path):
    """Each kind of value in a JSON file, with a copy of the bundle in which one is changed."""
    paths = {}
    for path in leaves(json.loads((source / file).read_bytes())):
        names = [key for key in path if isinstance(key, str)]
        if names[0] in ("profiles", "files", "versions"):
            names = names[:1]
        paths["/".join(names)] = path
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "unchecked", "beyond_plain"),
    [
        ("walkthrough.json", {"rule"}, set()),
        (
            "manifest.json",
            {"versions"},
            {
                *("snapshot/sha256", "snapshot/items", "snapshot/tasks", "protocol/resamples"),
                "code_sha256",  # It is waived here, and has its own test.
            },
        ),
    ],
)
def test_one_changed_value_in_a_document_is_caught(
    science, file, unchecked, beyond_plain, tmp_path, caught_by
):
    changes = changed_values(science, file, tmp_path)
    modes = {kind: caught_by(folder, science) for kind, folder in changes}
    assert {kind for kind, mode in modes.items() if mode is None} == unchecked
    assert {kind for kind, mode in modes.items() if mode in ("inputs", "run")} <= beyond_plain


def test_a_consistent_bundle_from_other_item_scores_needs_the_inputs(made, tmp_path, caught_by):
    real = load_snapshot("terminal_science")
    scores = real.scores.copy()
    scores[0, 0] = 1 - scores[0, 0]
    folder = make_bundle(tmp_path / "forged", replace(real, scores=scores), studies=["policy"])
    with edited_json(folder) as manifest:
        manifest["snapshot"]["sha256"] = real.digest()
    assert caught_by(folder, made("policy")) == "inputs"


@pytest.mark.parametrize(("study", "mode"), [("policy", "inputs"), ("defence", "run")])
def test_a_consistent_bundle_from_other_probes_is_caught(made, study, mode, tmp_path, caught_by):
    with other_probes():
        folder = make_bundle(tmp_path / "forged", studies=[study])
    assert caught_by(folder, made(study)) == mode


def test_a_split_that_is_not_stratified_is_refused(made, verify_command):
    folder = made("variance")
    with mock.patch.object(inputs, "Sampler") as sampler:
        sampler().trial().is_reused = np.arange(70) < 24
        code, output = verify_command(folder, "--inputs")
    assert code == 1
    assert "holds out 0 items of the task 'earth'" in output
