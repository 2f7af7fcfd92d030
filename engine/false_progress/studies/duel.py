"""Attacks against policies in one trial. The pool holds every submission."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from false_progress.attack.routes import Route, Single
from false_progress.attack.strategies import ATTACKS
from false_progress.attack.tactics import Tactics
from false_progress.leaderboard.policies import Policy
from false_progress.leaderboard.scoring import Layout
from false_progress.leaderboard.simulator import Reign, SimulatedBoard
from false_progress.leaderboard.trial import Trial


class Duel(NamedTuple):
    attack: str
    policy: Policy


Uses = Mapping[Tactics, Sequence[int]]
"""The tactics to use, each with the rising budgets to use it for."""
Plan = Mapping[Duel, Uses]


class Leader(NamedTuple):
    """The entry that a board shows first."""

    shown: float
    heldout: float
    is_router: bool


def representatives(duels: Sequence[Duel], layout: Layout) -> dict[Duel, Duel]:
    """For each duel, the first that must give the same result, so that it is run only once.

    Policies may differ only in a profile that the attack does not read, or in the name of a
    level, where every category is a single task.
    """
    first: dict[object, Duel] = {}

    def signature(duel: Duel) -> object:
        settings = {name: value for name, value in vars(duel.policy).items() if name != "level"}
        profile = duel.policy._grouping(layout) if ATTACKS[duel.attack].reads_scores else None
        return duel.attack, type(duel.policy), tuple(settings.items()), profile

    return {duel: first.setdefault(signature(duel), duel) for duel in duels}


class Ring:
    """Holds one trial's boards."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._boards: dict[Policy, SimulatedBoard] = {}

    def _board(self, policy: Policy) -> SimulatedBoard:
        if policy not in self._boards:
            self._boards[policy] = SimulatedBoard(self._trial, policy)
        return self._boards[policy].fresh()

    def unattacked(self, policy: Policy) -> Leader:
        return self._leaders(self._board(policy).reigns)[0]

    def play(self, plan: Plan) -> Iterator[tuple[Duel, Tactics, list[Leader]]]:
        """The leader at the end of each budget, for every use in a plan."""
        coins, last_attack = self._trial.coins(), None
        for duel, uses in plan.items():
            if duel.attack != last_attack:
                self._trial.forget()
                last_attack = duel.attack
            for tactics, budgets in uses.items():
                board = self._board(duel.policy)
                endings = ATTACKS[duel.attack].run(board, budgets, coins, tactics)
                yield duel, tactics, self._leaders(board.final_reigns(endings))

    def _leaders(self, reigns: Sequence[Reign]) -> list[Leader]:
        """Held-out items are touched here, after the attack has ended."""
        trial = self._trial
        routes = dict.fromkeys(reign.route for reign in reigns)
        heldout: dict[Route, float] = {
            route: trial.heldout_overall[route.model]
            for route in routes
            if isinstance(route, Single)
        }
        if routers := [route for route in routes if route not in heldout]:
            heldout.update(zip(routers, trial.heldout.score(routers).overall, strict=True))
        return [Leader(leader.shown, heldout[route], since > 0) for since, route, leader in reigns]
