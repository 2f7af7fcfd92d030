"""The variance study: every set of probes against every split."""

import numpy as np
import pandas as pd

from false_progress.verify import plain
from false_progress.verify.audit import Audit
from false_progress.verify.contest import Contest
from false_progress.verify.genuine import Genuine
from false_progress.verify.plain import Array
from false_progress.verify.records import FLAG, OPTIONAL_SCORE, Records

_MAX_SETS = 250
ROUTER_COLUMNS = {
    "router_reused": OPTIONAL_SCORE,
    "router_heldout": OPTIONAL_SCORE,
    "router_selected": FLAG,
}


def check_routers(records: Records, rival: Array, precision: int | None) -> Array:
    """Check `ROUTER_COLUMNS` against the leader's reused score. Gives the eligible rows."""
    eligible = ~np.isnan(records["router_reused"][..., :1])
    for name in ("router_reused", "router_heldout"):
        records.require(np.isnan(records[name]) != eligible, f"{name} is empty in part of a trial")
    router, leader = (plain.released(each, precision) for each in (records["router_reused"], rival))
    records.match("router_selected", plain.tenths(router) > plain.tenths(leader), "the scores")
    return eligible


def check(audit: Audit, genuine: Genuine, top5: Contest | None) -> None:
    """`top5` is the main study's contest with the same endpoints, if the bundle has it."""
    trials = audit.protocol.trials
    sets = min(trials, _MAX_SETS)
    columns = {"before": audit.model, **ROUTER_COLUMNS}
    records = audit.read("variance.parquet", {"set": range(sets)}, columns)
    reused, heldout = genuine.check_top_scorer(records)
    eligible = check_routers(records, reused, audit.protocol.precision)
    if top5:
        records.require(eligible == top5.eligible, "its eligibility differs from main.parquet's")
    fixed = 100 * (heldout - records["router_heldout"]) * records["router_selected"]
    overall = plain.tenths(plain.mean(fixed.ravel()) / 100)
    count, parts = int(eligible.sum()), []
    for routers, shift in (("fixed", 0), ("fresh", 1)):
        losses, on_reused, on_heldout = (
            np.array([np.roll(row, -shift * trial) for trial, row in enumerate(values)])
            for values in (fixed, records["router_reused"], records["router_heldout"])
        )
        ends = audit.estimate(losses)
        kept = losses[eligible[:, 0]]
        part = pd.DataFrame({"routers": routers, "replicate": range(sets), **ends})
        parts.append(
            part.drop(columns="trials").assign(
                standard_error=kept.std(axis=0, ddof=1) / count**0.5 if count > 1 else np.nan,
                covers=(plain.tenths(ends["low"] / 100) <= overall)
                & (overall <= plain.tenths(ends["high"] / 100)),
                router_reused_pp=100 * plain.mean(on_reused),
                router_heldout_pp=100 * plain.mean(on_heldout),
            )
        )
    audit.check_table("variance.csv", pd.concat(parts), ["routers", "replicate"])
