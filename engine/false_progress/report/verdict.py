"""The verdict on a present policy, in plain words."""

from typing import Any

import pandas as pd

from false_progress.arithmetic import exceeds
from false_progress.studies.lifespan import Tolerances, lifespan, strain
from false_progress.web.wording import counted, listing, number

FEWEST_REUSED_ITEMS = 20
FEWEST_TRIALS = 20

_FEEDBACK = {"task": "task", "category": "category", "aggregate": "one-score"}
_HARMS = {
    "selection_loss_pp": "the winner scores {} worse on held-out items than the genuine winner",
    "inflation_pp": "the winning score is inflated by {}",
}


def submissions(count: int) -> str:
    return counted(count, "submission")


def _figure(row: "pd.Series[Any]") -> str:
    mean, low, high = (number(row[column], 1) for column in ("mean", "low", "high"))
    return f"{mean} pp (95% interval {low} to {high})"


def judge(
    attacks: pd.DataFrame, tolerances: Tolerances, *, reused_items: int, trials: int
) -> dict[str, Any]:
    """`attacks` are the summary rows of every attack that was run under the present policy."""
    rows = strain(attacks, tolerances)
    budget, feedback = int(rows["submissions"].max()), _FEEDBACK[rows["policy"].iloc[0]]
    lasts, at_least, limited_by = lifespan(rows)
    limits = (
        f"{tolerances.loss_pp:g} pp of selection loss and "
        f"{tolerances.inflation_pp:g} pp of inflation"
    )
    # A rule that is seldom eligible can raise a doubt, but cannot settle it.
    trusted = rows[rows["trials"] >= min(FEWEST_TRIALS, trials)]
    wanted = submissions(budget)
    first_failure = submissions(min(rows.loc[rows["fails"], "submissions"], default=budget))
    if reused_items < FEWEST_REUSED_ITEMS or trials < FEWEST_TRIALS:
        status, headline = "too_little_data", "Too little data for a verdict."
        detail = (
            f"A trial has only {counted(reused_items, 'reused item')}, so one item moves a score "
            f"by about {100 / reused_items:.0f} pp. A verdict needs {FEWEST_REUSED_ITEMS}."
            if reused_items < FEWEST_REUSED_ITEMS
            else f"Intervals from fewer than {FEWEST_TRIALS} trials cannot be trusted, and this "
            f"run has {trials}."
        ) + " Take the figures below as an illustration only."
    elif at_least:
        status = "held"
        headline = f"{feedback.capitalize()} feedback held against these attacks for {wanted}."
        attacks_run = listing(rows["attack"].unique())
        detail = f"Under {attacks_run}, the harm stayed within {limits}. Other attacks may do more."
    elif exceeds(trusted["low"], trusted["limit"]).any():
        status = "exceeded"
        headline = f"With {feedback} feedback, " + (
            f"this leaderboard lasts {submissions(lasts)}, not {budget:,}."
            if lasts
            else "this leaderboard cannot be relied on for even one hostile submission."
        )
        detail = (
            f"The tolerances are {limits}. The first attack whose interval exceeds one is "
            f"{limited_by}, at {first_failure}."
        )
    else:
        status = "undecided"
        headline = f"Too little data to tell whether {feedback} feedback lasts {wanted}."
        detail = (
            f"The tolerances are {limits}. At {first_failure}, an interval for {limited_by} "
            "reaches past one, but there are too few eligible trials to be sure. Run more."
        )
    worst = [trusted[trusted["metric"] == metric].nlargest(1, "mean").iloc[0] for metric in _HARMS]
    harms = [
        f"Under {row['attack']} with {submissions(row['submissions'])}, "
        f"{_HARMS[row['metric']].format(_figure(row))}."
        for row in worst
        if round(row["mean"], 1) > 0
    ]
    return {
        "status": status,
        "headline": headline,
        "details": [detail, *harms],
        "lifespan": lasts,
        "at_least": at_least,
        "limited_by": limited_by,
    }
