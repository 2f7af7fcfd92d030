"""Feedback policies: the table of kinds."""

from false_progress.leaderboard.policies.base import Plain, Policy
from false_progress.leaderboard.policies.ladder import Ladder
from false_progress.leaderboard.policies.noise import Noise
from false_progress.leaderboard.policies.rounding import Rounding
from false_progress.leaderboard.policies.split import Split
from false_progress.leaderboard.policies.stair import Stair

__all__ = ["KINDS", "Ladder", "Noise", "Plain", "Policy", "Rounding", "Split", "Stair"]

KINDS: dict[str, type[Policy]] = {
    "plain": Plain,
    "rounding": Rounding,
    "noise": Noise,
    "ladder": Ladder,
    "split": Split,
    "stair": Stair,
}
