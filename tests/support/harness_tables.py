"""One small table of item scores, long and wide."""

import pandas as pd

from false_progress.readers.export import as_frame

WIDE = pd.DataFrame(
    {
        "item": ["007", "NA", "1e3", "q4"],
        "task": ["algèbre", "algèbre", "code", "code"],
        "alpha": [1, 0.5, 0, 0.25],
        "beta 7B": [0, 1, 1, 0.75],
    }
)
LONG = WIDE.melt(["item", "task"], var_name="model", value_name="score")
CSV = WIDE.to_csv(index=False, lineterminator="\n")


def is_the_table(reading):
    """Whether a reading holds exactly the table's labels and scores."""
    expected = WIDE.sort_values(["task", "item"]).to_dict("list")
    return as_frame(reading.snapshot).drop(columns="category").to_dict("list") == expected
