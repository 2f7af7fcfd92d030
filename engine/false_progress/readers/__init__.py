"""Users' tables and harness logs, read into one snapshot with every decision said aloud."""

from false_progress.readers.formats import read_scores
from false_progress.readers.options import ReadOptions
from false_progress.readers.reading import Reading

__all__ = ["ReadOptions", "Reading", "read_scores"]
