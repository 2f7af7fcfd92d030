"""For each study: read its records, check what ties them together, and recompute its tables."""
