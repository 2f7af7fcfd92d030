"""The site's figures. Each title is worded from the data, so it cannot contradict its chart."""

from false_progress.pages.figure import Figure
from false_progress.site.figures import (
    controls,
    defences,
    overview,
    progress,
    replication,
    richness,
    snapshot,
    walkthrough,
)
from false_progress.site.results import Results

_TOPICS = (overview, walkthrough, richness, controls, defences, progress, replication, snapshot)


def all_figures(results: Results) -> dict[str, Figure]:
    """Every figure that these results allow, by name. None is drawn until a page shows it."""
    return {figure.name: figure for topic in _TOPICS for figure in topic.figures(results)}
