"""The table of attacks. The command line, the studies, reports and `verify` all read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from false_progress.core.attack import downgrade, search, tactics, task_linear
from false_progress.core.attack.board import Board, Ending
from false_progress.core.attack.routes import Route
from false_progress.core.attack.tactics import Knowledge, Tactics
from false_progress.core.coins import Coins


@dataclass(frozen=True, eq=False)
class Attack:
    name: str
    description: str
    """What it does, in a plain sentence."""
    run: Callable[[Board, Sequence[int], Coins, Tactics], list[Ending]]
    """Makes the submissions that rising budgets share, and says how each budget ends."""
    candidates: Callable[[Knowledge], list[Tactics]] = lambda known: [Tactics()]
    """The tactics worth trying against a policy."""
    reads_scores: bool | None = True
    """False if it needs only the overall score and the lead; `None` if that is not known."""
    source: object = None
    """The user's function, if it is theirs. Such an attack runs again for each budget."""

    def play(self, board: Board, budget: int, coins: Coins, tactics: Tactics) -> Route:
        """Make every submission of one budget, and give the final route."""
        (ending,) = self.run(board, [budget], coins, tactics)
        for _ in range(ending.repeats):
            board.submit(ending.route)
        return ending.route


_ROWS = (
    Attack(
        "best_per_task",
        "Sends each task to the model that scored best on it.",
        search.best_per_task,
        tactics.best_per_task_tactics,
    ),
    Attack(
        "best_of_k",
        "Submits random mixes of the leading models until one gets lucky.",
        search.best_of_k,
        tactics.best_of_k_tactics,
        reads_scores=False,
    ),
    Attack(
        "task_linear",
        "Learns from its scores which of two leading models to use on each item.",
        task_linear.task_linear,
        tactics.task_linear_tactics,
    ),
    Attack(
        "hill_climb",
        "Moves a few items at a time to another model, and keeps what takes the lead.",
        search.hill_climb,
        tactics.hill_climb_tactics,
        reads_scores=False,
    ),
    Attack(
        "downgrade",
        "Learns from its scores where a much weaker model can stand in for the leader.",
        downgrade.downgrade,
        tactics.downgrade_tactics,
    ),
)
ATTACKS = {attack.name: attack for attack in _ROWS}
