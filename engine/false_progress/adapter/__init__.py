"""Attacking a real leaderboard through two functions. It runs the same attacks as the simulator."""
