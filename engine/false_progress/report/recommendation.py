"""Which policy to use. It is chosen on the even trials, and reported on the odd ones."""

from typing import Any

import pandas as pd

from false_progress.arithmetic import exceeds
from false_progress.leaderboard.policies import Policy
from false_progress.report.platforms import what_to_set
from false_progress.report.verdict import submissions
from false_progress.studies import defence
from false_progress.studies.lab import Lab
from false_progress.studies.lifespan import Tolerances, lifespans
from false_progress.studies.metrics import Genuine

_POLICIES: dict[str, Policy] = {policy.name: policy for policy in defence.POLICIES}


def _half(
    lab: Lab, records: defence.Records, genuine: Genuine, tolerances: Tolerances, parity: int
) -> pd.DataFrame:
    """Lifespans by policy, from the most informative to the least, and whether each meets all."""
    attacks, costs, lessons = (table[table["trial"] % 2 == parity] for table in records[:3])
    summary = defence.summary(
        lab, defence.Records(attacks, costs, lessons, records.tactics), genuine
    )
    table = lifespans(summary, tolerances).set_index("policy")
    table["affordable"] = ~exceeds(table["honest_cost_high"], tolerances.honest_cost_pp)
    return table.assign(meets=table["at_least"] & table["affordable"])


def _longest(table: pd.DataFrame) -> str:
    return str(
        table.sort_values(["lifespan", "honest_cost_high"], ascending=[False, True]).index[0]
    )


def choose(table: pd.DataFrame) -> str:
    """The most informative policy that meets the tolerances, else the one that lasts longest."""
    return str(table.index[table["meets"]][0]) if table["meets"].any() else _longest(table)


def _result(table: pd.DataFrame, name: str) -> dict[str, Any]:
    return {"policy": name, **table.loc[[name]].to_dict("records")[0]}  # type: ignore[dict-item]


def _words(result: dict[str, Any]) -> str:
    held = f"held against these attacks for {submissions(result['lifespan'])}"
    if not result["lifespan"]:
        held = "did not hold for a single submission"
    return (
        f"{held}, at an honest cost of {result['honest_cost_pp']:.2f} pp "
        f"(upper interval end {result['honest_cost_high']:.2f})"
    )


def recommend(
    lab: Lab, records: defence.Records, genuine: Genuine, tolerances: Tolerances, budget: int
) -> dict[str, Any]:
    choosing, reporting = (_half(lab, records, genuine, tolerances, half) for half in (0, 1))
    name = choose(choosing)
    result, found = _result(reporting, name), bool(choosing["meets"].any())
    goal = (
        f"{submissions(budget)} within the tolerances for harm and "
        f"{tolerances.honest_cost_pp:g} pp of honest cost"
    )
    details = [
        f"On the other half of the trials, which had no part in the choice, it {_words(result)}."
    ]
    if found and result["meets"]:
        headline = f"Use {name}: the most informative policy that lasts for {goal}."
    elif found:
        headline = f"{name} was chosen, but a second look did not confirm that it lasts for {goal}."
        details.append("It is on the edge. Keep to the cap below, or run more trials.")
    else:
        headline = f"No policy lasts for {goal}. The one that lasts longest is {name}."
        cheap = _longest(choosing[choosing["affordable"]])
        if cheap != name:
            details.append(
                f"Of the policies within the honest cost, {cheap} lasts longest: on the same "
                f"trials it {_words(_result(reporting, cheap))}."
            )
    return {
        **result,
        "meets": found and result["meets"],
        "headline": headline,
        "details": details,
        "settings": what_to_set(_POLICIES[name], lab.arena.layout, result["lifespan"]),
    }
