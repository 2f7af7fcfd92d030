"""Measure how fast a leaderboard's feedback leaks its test set."""

__version__ = "0.1.0"
