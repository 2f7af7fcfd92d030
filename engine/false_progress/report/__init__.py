"""A maintainer's stress test: the analysis and the recommendation, as typed findings."""
