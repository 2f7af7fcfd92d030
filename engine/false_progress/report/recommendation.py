"""Which policy to use. It is chosen on the even trials, and reported on the odd ones."""

from typing import Any

import pandas as pd

from false_progress.arithmetic import exceeds
from false_progress.leaderboard.policies import Policy
from false_progress.report.platforms import LEAKS, what_to_set
from false_progress.report.verdict import FEWEST_TRIALS, submissions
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
    columns = ("lifespan", "at_least", "limited_by", "honest_cost_pp", "honest_cost_high")
    return {"policy": name, **{column: table[column][name] for column in columns}}


def _words(result: dict[str, Any]) -> str:
    held = f"held against these attacks for {submissions(result['lifespan'])}"
    if not result["lifespan"]:
        held = "was not shown to hold for even one submission"
    return (
        f"{held}, at an honest cost of {result['honest_cost_pp']:z.2f} pp "
        f"(upper interval end {result['honest_cost_high']:z.2f})"
    )


def recommend(
    lab: Lab,
    records: defence.Records,
    genuine: Genuine,
    tolerances: Tolerances,
    on_all_trials: pd.DataFrame,
) -> dict[str, Any]:
    """`on_all_trials` has the lifespans behind the verdict, which this must not contradict."""
    choosing, reporting = (_half(lab, records, genuine, tolerances, half) for half in (0, 1))
    whole, present = on_all_trials.set_index("policy"), lab.snapshot.rules.feedback
    name, found = choose(choosing), bool(choosing["meets"].any())
    result, meets = _result(reporting, name), found and bool(reporting["meets"][name])
    wanted = submissions(records.attacks["submissions"].max())
    cost = f"{tolerances.honest_cost_pp:g} pp of honest cost"
    goal = f"{wanted} within the tolerances for harm and {cost}"
    details = [
        f"It {'met the tolerances' if found else 'lasted longest'} on half of the trials. On the "
        f"other half, which had no part in the choice, it {_words(result)}."
    ]
    richer = list(_POLICIES).index(name) < list(_POLICIES).index(present)
    if whole["at_least"][present] and not (meets and richer):
        # Nobody picked the present policy from the results, so all trials may judge it.
        name, result, meets = present, _result(whole, present), True
        headline = f"Keep {name} feedback, and cap it at {wanted}."
        details = [f"On all trials it {_words(result)}. No richer policy was confirmed to last."]
    elif meets and name != present:
        headline = f"Use {name}: the most informative policy that lasts for {goal}."
    elif found:
        headline = f"{name} was chosen, but a second look did not confirm that it lasts for {goal}."
        if name == present:
            result = _result(whole, present)
            details.append(f"On all trials, and with the main study, it {_words(result)}.")
        meets = False
    else:
        headline = f"No policy was shown to last for {goal}. The best guess is {name}."
        if (cheap := _longest(choosing[choosing["affordable"]])) != name:
            details.append(
                f"Of the policies within the honest cost, {cheap} lasted longest; on the other "
                f"half it {_words(_result(reporting, cheap))}."
            )
    if lab.trials < 2 * FEWEST_TRIALS:
        details.append(f"Half of {lab.trials} trials is too few to act on. Run more.")
    return {
        **result,
        "meets": meets,
        "headline": headline,
        "details": details,
        "settings": what_to_set(_POLICIES[name], lab.arena.layout, int(result["lifespan"])),
        "leaks": list(LEAKS),
    }
