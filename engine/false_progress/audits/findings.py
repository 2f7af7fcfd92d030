"""What an audit finds, by name. `page` puts it into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from false_progress.audits.derived import find_derived
from false_progress.audits.luck import Carried, Luck
from false_progress.audits.ranks import clearly_above, places
from false_progress.audits.records import Dates, day, seconds
from false_progress.core.arithmetic import Floats
from false_progress.core.snapshot import Snapshot

BELOW, ABOVE = "low on fresh items", "high on fresh items"
FIRST, CLEAR, NOISE = "first entry", "more than noise", "within noise"


@dataclass(frozen=True)
class Derived:
    """An entry whose item scores resemble those of other entries."""

    model: str
    kind: str
    """`copy`, `near copy`, `router` or `near router`."""
    components: Mapping[str, int]
    """For each, the items that no other of them explains."""
    unexplained: int
    expected: float
    """What the components leave unexplained of an entry with a similar score."""


@dataclass(frozen=True, kw_only=True)
class AuditFindings:
    benchmark: str
    models: int
    items: int
    dated: int
    fresh_items: int | None
    luck: Luck
    carried: Carried | None
    derived: Sequence[Derived]
    notes: Sequence[str]
    warnings: Sequence[str]
    inputs: Mapping[str, str]
    versions: Mapping[str, str]
    entries: pd.DataFrame
    records: pd.DataFrame | None


def derived_entries(
    snapshot: Snapshot, dates: Dates, leaders: int | None = None, times: Floats | None = None
) -> list[Derived]:
    """From the best down: among all entries, or so many of the best. `times` overrule dates."""
    models, order = snapshot.models, (-snapshot.overall).argsort(kind="stable")[:leaders].tolist()
    found = find_derived(snapshot.scores, seconds(models, dates) if times is None else times, order)
    return [
        Derived(
            models[entry],
            fit.kind,
            {models[one]: count for one, count in zip(fit.components, fit.needed, strict=True)},
            fit.unexplained,
            float(fit.expected),
        )
        for entry in order
        if (fit := found.get(entry))
    ]


def entries_table(
    snapshot: Snapshot,
    dates: Dates,
    winner: str,
    found: Sequence[Derived],
    records: pd.DataFrame | None,
    fresh: pd.DataFrame | None,
) -> pd.DataFrame:
    """The rows of `entries.csv`, from the best down."""
    models = pd.Series(snapshot.models)
    kinds = {one.model: one.kind for one in found}
    components = {one.model: " + ".join(one.components) for one in found}
    table = pd.DataFrame({"model": models})
    table["finding"] = [kinds.get(model, "") for model in models]
    table["explained_by"] = [components.get(model, "") for model in models]
    table["unexplained"] = models.map({one.model: float(one.unexplained) for one in found})
    table["expected_unexplained"] = models.map({one.model: one.expected for one in found})
    table["score_pp"] = 100 * snapshot.overall
    table["date"] = [day(dates, model) for model in snapshot.models]
    if fresh is not None:
        table = table.merge(fresh, how="left")
        sides = {BELOW: table["off_line_high"] < 0, ABOVE: table["off_line_low"] > 0}
        for label, stands_out in sides.items():
            joined = table["finding"] + f"; {label}"
            table.loc[stands_out, "finding"] = joined.str.removeprefix("; ")
    above = clearly_above(snapshot)
    table["rank_low"], table["rank_high"] = places(above)
    table["near_winner"] = ~above[snapshot.models.index(winner)]
    verdicts = {} if records is None else dict(zip(records["model"], steps(records), strict=True))
    table["record"] = [verdicts.get(model, "") for model in snapshot.models]
    return table.sort_values("score_pp", ascending=False, kind="stable", ignore_index=True)


def steps(records: pd.DataFrame) -> list[str]:
    """What each row of `records.csv` was."""
    return [FIRST, *(CLEAR if clear else NOISE for clear in records["step_clear"][1:])]
