"""Recompute everything in a bundle that follows from its per-trial records."""

from false_progress.bundle.load import Bundle
from false_progress.errors import CheckError
from false_progress.snapshots.catalog import CATALOG
from false_progress.verify import contest, genuine
from false_progress.verify.audit import Audit
from false_progress.verify.contest import Contest
from false_progress.verify.manifest import check_catalogue
from false_progress.verify.studies import (
    defence,
    forecast,
    honest,
    main,
    richness,
    variance,
    walkthrough,
)

_CONTESTS = {"main": main.check_main, "policy": main.check_policy, "richness": richness.check}


def recompute(bundle: Bundle) -> tuple[Audit, list[Contest]]:
    """Raise at the first fault. What is returned serves the checks that go further."""
    audit = Audit(bundle)
    studies = audit.protocol.studies
    if bundle.name in CATALOG:
        check_catalogue(bundle.manifest)
    models = genuine.check(audit)
    contests = [
        one for name, check in _CONTESTS.items() if name in studies for one in check(audit, models)
    ]
    contest.check_together(contests)
    # The remaining studies rank by score, so under win rates their endpoints are not main's.
    twins = (c for c in contests if (c.records.file, c.rule) == ("main.parquet", "top5"))
    top5 = next(twins, None) if audit.protocol.ranking == "score" else None
    if top5:
        walkthrough.check(audit, top5)
    if "variance" in studies:
        variance.check(audit, models, top5)
    if "defence" in studies:
        defence.check(audit, models, contests)
        honest.check(audit, models)
        forecast.check(audit, models, top5)
    summary = audit.check_summary()
    if "defence" in studies:
        defence.check_lifespans(audit, summary)
    read = {name.partition(",")[0] for name in (*audit.records, *audit.tables, *audit.documents)}
    if unread := sorted(set(bundle.manifest["files"]) - read):
        raise CheckError(f"The manifest lists {unread[0]}, which none of its studies writes.")
    return audit, contests
