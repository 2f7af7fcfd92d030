"""The engine: snapshots, rules, trials, attacks and policies. It touches no files."""
