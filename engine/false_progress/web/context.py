"""The names that the templates of `content/` may use, beside `results`."""

from typing import Any

from false_progress import __version__
from false_progress.snapshots.catalog import CATALOG
from false_progress.web import defences, detection, wording
from false_progress.web.addresses import Addresses
from false_progress.web.figures import common, replication, richness
from false_progress.web.measures import MEASURES
from false_progress.web.results import HEADLINE, Results
from false_progress.web.trial import find_trial


def page_context(results: Results, addresses: Addresses) -> dict[str, Any]:
    return {
        "K": HEADLINE,
        "version": __version__,
        "catalog": CATALOG,
        "measures": MEASURES,
        "rules": common.RULES,
        "all_rules": common.ALL_RULES,
        "addresses": addresses,
        "some_of": wording.some_of,
        "main": results.having("main"),
        "trial": find_trial(results),
        "defended": defences.boards(results, "defence"),
        "with_past": defences.boards(results, "full_size_history"),
        "designed": defences.designs_of(results),
        # Modules, for their functions and constants
        "defences": defences,
        "detection": detection,
        "replication": replication,
        "richness": richness,
    }
