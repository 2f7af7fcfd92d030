"""Trials, metrics and intervals: from a snapshot to tidy tables."""
