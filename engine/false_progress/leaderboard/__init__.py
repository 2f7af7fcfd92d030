"""The private side: snapshots, splits, scoring rules and feedback policies."""
