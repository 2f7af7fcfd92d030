"""Where the project's own files are."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
CONTENT, RESULTS = CHECKOUT / "content", CHECKOUT / "results"
SNAPSHOTS = sorted(summary.parent for summary in RESULTS.glob("*/summary.csv"))
"""The committed bundles that are of a snapshot."""
