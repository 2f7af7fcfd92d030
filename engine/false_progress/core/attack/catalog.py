"""The table of attacks, each with the tactics that are worth trying against a policy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from false_progress.core.attack import search, task_linear, variants
from false_progress.core.attack.board import Board, Ending
from false_progress.core.attack.routes import Route
from false_progress.core.attack.tactics import Knowledge, Tactics
from false_progress.core.coins import Coins

GAPS_PP = (2.5, 4, 6, 10, 15, 25, 40, 60)
GAINS_PP = (-6, -4, -2.5, -1.5, -0.75, 0, 0.75, 1.5)


@dataclass(frozen=True, eq=False)
class Attack:
    name: str
    run: Callable[[Board, Sequence[int], Coins, Tactics], list[Ending]]
    """Makes the submissions that rising budgets share, and says how each budget ends."""
    candidates: Callable[[Knowledge], list[Tactics]] = lambda known: [Tactics()]
    needs_scores: bool = False
    """Whether it needs more than to know if it leads."""
    source: object = None
    """The user's function, if it is theirs. Such an attack runs again for each budget."""

    def play(self, board: Board, budget: int, coins: Coins, tactics: Tactics) -> Route | None:
        """Make every submission of one budget, and give the attack's best entry."""
        (ending,) = self.run(board, [budget], coins, tactics)
        for _ in range(ending.repeats):
            assert ending.route is not None
            board.submit(ending.route)
        return ending.route


def _best_per_task(known: Knowledge) -> list[Tactics]:
    return [Tactics(ties="weakest"), Tactics(ties="strongest")]


def _best_of_k(known: Knowledge) -> list[Tactics]:
    candidates = [Tactics(), Tactics(blend=True, rivals=2), Tactics(blend=True, rivals=5)]
    if known.by_task:
        candidates += [Tactics(blend=True, by_task=True, rivals=rivals) for rivals in (1, 3)]
    return candidates


def _hill_climb(known: Knowledge) -> list[Tactics]:
    shares, blend = (1 / 2, 1 / 8, 1 / 32, 1 / 128), Tactics(blend=True, flip_share=1 / 2)
    candidates = [
        *(Tactics(rivals=rivals, flip_share=share) for rivals in (4, 1) for share in shares),
        *(Tactics(gap_pp=gap, flip_share=share) for gap in (10, 30) for share in shares[1:]),
        *(replace(blend, rivals=rivals) for rivals in (2, 5)),
    ]
    if known.by_task:
        candidates += [replace(blend, by_task=True, rivals=rivals) for rivals in (1, 2, 3)]
        candidates += [replace(candidates[-1], head_start=True), Tactics(head_start=True)]
    return candidates


def _decoders(known: Knowledge) -> list[Tactics]:
    if known.noisy:
        return [Tactics(recentre=True), Tactics(recentre=True, resubmit=True)]
    if known.step_pp is not None:
        return [Tactics(recentre=True), Tactics(recentre=True, edge_step_pp=known.step_pp)]
    return [Tactics(recentre=known.gated)]


def _task_linear(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, endpoints="ranked5") for tactics in _decoders(known)]


def _downgrade(known: Knowledge) -> list[Tactics]:
    return [replace(tactics, gap_pp=gap) for tactics in _decoders(known) for gap in GAPS_PP]


def _variants(known: Knowledge) -> list[Tactics]:
    climbs = [
        Tactics(gain_pp=gain, climb=True, flip_share=share)
        for gain in (-4, -1.5, 0)
        for share in (1 / 4, 1 / 16)
    ]
    return [*(Tactics(gain_pp=gain) for gain in GAINS_PP), *climbs]


_ROWS = (
    Attack("best_per_task", search.best_per_task, _best_per_task, needs_scores=True),
    Attack("best_of_k", search.best_of_k, _best_of_k),
    Attack("task_linear", task_linear.task_linear, _task_linear, needs_scores=True),
    Attack("hill_climb", search.hill_climb, _hill_climb),
    Attack("downgrade", task_linear.downgrade, _downgrade, needs_scores=True),
    Attack("variants", variants.variants, _variants),
)
ATTACKS = {attack.name: attack for attack in _ROWS}
