"""The table of attacks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from false_progress.attack import best_of_k, best_per_task, downgrade, hill_climb, task_linear
from false_progress.attack.boundary import Board, Ending
from false_progress.attack.tactics import Knowledge, Tactics
from false_progress.coins import Coins


class Attack(NamedTuple):
    run: Callable[[Board, Sequence[int], Coins, Tactics], list[Ending]]
    """Makes the submissions that rising budgets share, and says how each budget ends."""
    candidates: Callable[[Knowledge], list[Tactics]] = lambda policy: [Tactics()]
    """The tactics worth trying against a policy."""
    reads_scores: bool = True
    """False if it needs only the overall score and the lead."""


ATTACKS = {
    "best_per_task": Attack(best_per_task.run),
    "best_of_k": Attack(best_of_k.run, best_of_k.candidates, reads_scores=False),
    "task_linear": Attack(task_linear.run, task_linear.candidates),
    "hill_climb": Attack(hill_climb.run, hill_climb.candidates, reads_scores=False),
    "downgrade": Attack(downgrade.run, downgrade.candidates),
}
