"""An entrant with models of its own: reruns, fine-tunes or prompt edits of the leader.

On some prompts such a family of models could go either way. Its *foil* is the model that goes
the other way than the leader on all of them, so a variant is a random mix of the two. The attacker
only names a foil; the private side makes its scores (`core/rivals.py`).
"""

from collections.abc import Sequence
from typing import NamedTuple

from false_progress.core.arithmetic import Ints
from false_progress.core.attack.board import Board, Ending
from false_progress.core.attack.routes import Flipped, Flips, Lottery, Prompts, Route, Single
from false_progress.core.attack.search import last_leaders
from false_progress.core.attack.tactics import Tactics
from false_progress.core.coins import Coins

_TRIES_AT_A_TIME = 128


class Foil(NamedTuple):
    parent: int
    gain_pp: float
    """How much better than the parent its variants truly are."""
    coins: Coins

    @property
    def models(self) -> set[int]:
        return {self.parent}

    def choose(self, prompts: Prompts) -> Ints:
        raise TypeError("A variant is a model of its own, not a router.")


def foil_of(route: Route) -> Foil | None:
    """If the route is a variant."""
    first_target = route.unwound()[1][0].target if isinstance(route, Flipped) else None
    return first_target if isinstance(first_target, Foil) else None


def variants(board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics) -> list[Ending]:
    parent = board.listing.contenders[0]
    base: Route = Single(parent)
    opposite: Route = Foil(parent, tactics.gain_pp, coins.derive("foil"))
    lottery, spent = Lottery(coins.derive("variant")), 0
    if not tactics.climb:
        tries = Flips(base, opposite, lottery, range(budgets[-1]))
        return last_leaders({index + 1: tries[index] for index in board.search(tries)}, budgets)
    kept: dict[int, Route] = {}
    while spent < budgets[-1]:
        draws = range(spent, min(spent + _TRIES_AT_A_TIME, budgets[-1]))
        led = board.search(Flips(base, opposite, lottery, draws), until_lead=True)
        spent += led[0] + 1 if led else len(draws)
        if led:  # Go on from this one, and change less of it.
            base, opposite = (
                Flipped(base, opposite, lottery, spent - 1),
                Flipped(opposite, base, lottery, spent - 1),
            )
            kept[spent], lottery = base, lottery._replace(halvings=tactics.halvings)
    return last_leaders(kept, budgets)
