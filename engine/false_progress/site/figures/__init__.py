"""The site's figures. Each title is worded from the data, so it cannot contradict its chart."""

from typing import Any

from false_progress.site.figures import (
    defences,
    overview,
    progress,
    replication,
    richness,
    snapshot,
)


def maker(name: str) -> Any:
    """The function that makes a figure, which has the figure's name; `None` if there is none."""
    for topic in (overview, richness, defences, progress, replication, snapshot):
        if hasattr(topic, name.replace("-", "_")):
            return getattr(topic, name.replace("-", "_"))
    return None
