"""The forecast against the simulation. `verify --inputs` holds each of them to the reference."""

import numpy as np
import pandas as pd
import pytest

from support.checkout import SNAPSHOTS


@pytest.mark.parametrize("bundle", SNAPSHOTS, ids=lambda bundle: bundle.name)
def test_the_forecast_matches_the_simulation(bundle):
    summary = pd.read_csv(bundle / "summary.csv").query("study == 'forecast' and submissions >= 4")
    means = summary.pivot(index="submissions", columns="metric", values="mean")
    assert summary["trials"].min() > 50
    np.testing.assert_allclose(means["forecast_reused_pp"], means["router_reused_pp"], atol=0.3)
    assert means["router_reused_pp"][256] > means["router_reused_pp"][4] + 1.5
