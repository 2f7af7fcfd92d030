"""A study is verified from its declaration alone."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from false_progress import Plain, Stair
from false_progress.bundles.load import load_bundle
from false_progress.bundles.verify import inputs, rerun
from false_progress.bundles.verify.recompute import recompute
from false_progress.cli import main
from false_progress.errors import CheckError
from false_progress.studies import audit, defence, designs, full_size
from false_progress.studies.catalog import STUDIES
from false_progress.studies.study import SCORE, Grid, Study
from support.bundles import copy_bundle, generated, make_bundle, nudged, read_table, write_table

FILES = [
    *(full_size.FILE, full_size.COSTS, full_size.LEARNED, full_size.TUNING),
    *(designs.FILE, designs.COSTS, designs.SEASON, "designs.csv", "lifespan.csv"),
]


@pytest.fixture(scope="module")
def real_boards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "terminal_science"
    with mock.patch.object(designs, "sizes", return_value=[50, 500]):
        return make_bundle(
            folder, studies=["full_size", "designs"], trials=2, policies=(Plain(), Stair(1))
        )


@pytest.mark.parametrize("file", FILES)
def test_a_changed_cell_or_a_lost_row_is_caught(real_boards, file, tmp_path):
    folder, table = copy_bundle(real_boards, tmp_path), read_table(real_boards, file)
    original = recompute(load_bundle(real_boards))[0]
    for changed in (*(nudged(table, column, 0) for column in table), table[1:]):
        write_table(folder, file, changed)
        with pytest.raises(CheckError):  # noqa: PT012
            checked = recompute(load_bundle(folder))[0]
            assert file == full_size.TUNING  # Only a rerun repeats the pilots.
            rerun.compare(checked, original)


def test_a_shown_score_must_be_a_fraction(science, tmp_path):
    folder = copy_bundle(science, tmp_path)
    write_table(folder, defence.FILE, read_table(folder, defence.FILE).assign(after_shown=1.01))
    with pytest.raises(CheckError, match="after_shown is outside 0 to 1"):
        recompute(load_bundle(folder))


def test_a_new_study_is_one_definition_and_one_row(monkeypatch, tmp_path, verify_command):
    def record(runner, setup):
        return {"worst.parquet": runner.run("", lambda t: [{"worst": t.heldout_overall.min()}])}

    def grids(setup):
        return [Grid("worst.parquet", {"trial": range(setup.trials)}, {"worst": SCORE})]

    def summarise(records, setup):
        return {
            "worst.csv": pd.DataFrame(
                {"of": ["all"], "mean": records["worst.parquet"]["worst"].mean()}
            )
        }

    monkeypatch.setitem(STUDIES, "worst", [Study(record, grids, summarise)])
    options = [
        "--benchmark",
        "terminal_science",
        "--study",
        "worst",
        "--trials",
        "3",
        "--jobs",
        "1",
    ]
    assert main(["reproduce", *options, "--output", str(tmp_path)]) == 0
    assert verify_command(tmp_path)[0] == 0
    write_table(
        tmp_path, "worst.parquet", nudged(read_table(tmp_path, "worst.parquet"), "worst", 1)
    )
    code, output = verify_command(tmp_path)
    assert (code, "worst.csv (of all): mean is" in output) == (1, True)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    snapshot = generated(tasks=2, size=40, levels=5)
    dates = {
        model: f"20{20 + 2 * at}-01-01"
        for at, model in enumerate(np.array(snapshot.models)[snapshot.overall.argsort()])
    }
    folder, snapshot = (
        tmp_path_factory.mktemp("audited") / "generated",
        replace(snapshot, dates=dates),
    )
    return make_bundle(folder, snapshot, studies=["records", "detector"], trials=2), snapshot


@pytest.mark.parametrize("file", [audit.COMPARED, audit.PLANTED, "records.csv", "detector.csv"])
def test_a_changed_figure_of_the_audit_is_caught(audited, file, tmp_path):
    folder, table = copy_bundle(audited[0], tmp_path), read_table(audited[0], file)
    inputs.check(*recompute(load_bundle(folder)), audited[1])
    for column in table.columns.drop("benchmark", errors="ignore"):
        write_table(folder, file, nudged(table, column, 2))
        with pytest.raises(CheckError):
            inputs.check(*recompute(load_bundle(folder)), audited[1])
