"""The names that the templates of `content/` may use."""

from typing import Any

from false_progress import __version__
from false_progress.pages import wording
from false_progress.pages.measures import MEASURES
from false_progress.readers.snapshots.catalog import CATALOG
from false_progress.site import defences, detection
from false_progress.site.addresses import Addresses
from false_progress.site.figures import common, replication, richness
from false_progress.site.reference import public_names
from false_progress.site.results import HEADLINE, Results
from false_progress.site.trial import find_trial


def page_context(results: Results, addresses: Addresses) -> dict[str, Any]:
    return {
        "results": results,
        "K": HEADLINE,
        "version": __version__,
        "catalog": CATALOG,
        "measures": MEASURES,
        "rules": common.RULES,
        "all_rules": common.ALL_RULES,
        "addresses": addresses,
        "some_of": wording.some_of,
        "public_names": list(public_names()),
        "main": results.having("main"),
        "trial": find_trial(results),
        "with_past": defences.boards(results, "full_size_history"),
        "designed": defences.designs_of(results),
        # Modules, for their functions and constants
        "defences": defences,
        "detection": detection,
        "replication": replication,
        "richness": richness,
    }
