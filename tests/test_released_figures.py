"""`reproduce` still gives the records that the first release published."""

from pathlib import Path

import pandas as pd
import pytest

from support.commands import succeed

RELEASED = Path(__file__).parent / "fixtures" / "released"
SHIPPED = "terminal_science"
KEYS = ("trial", "model", "endpoints", "policy", "grouping", "set", "submissions")
CASES = [
    pytest.param(benchmark, study, marks=[] if benchmark == SHIPPED else pytest.mark.slow)
    for study in ("main", "policy", "richness", "variance")
    for benchmark in pd.read_parquet(RELEASED / f"{study}.parquet")["benchmark"].unique()
]


def by_key(records):
    return records.set_index([key for key in KEYS if key in records]).sort_index().astype(float)


@pytest.mark.parametrize(("benchmark", "study"), CASES)
def test_the_first_trials_agree_to_nine_decimals(benchmark, study, tmp_path, request):
    if benchmark != SHIPPED:
        request.getfixturevalue("mirror")
    released = {
        file: pd.read_parquet(RELEASED / file, filters=[("benchmark", "==", benchmark)])
        for file in (f"{study}.parquet", "genuine.parquet")
    }
    trials = released["genuine.parquet"]["trial"].nunique()
    options = ["--benchmark", benchmark, "--study", study, "--trials", trials, "--jobs", "1"]
    succeed("reproduce", *options, "--output", tmp_path)
    for file, records in released.items():
        expected = records.drop(columns="benchmark")
        found = pd.read_parquet(tmp_path / file, columns=list(expected))
        pd.testing.assert_frame_equal(
            by_key(found), by_key(expected), check_index_type=False, rtol=0, atol=1e-9
        )
