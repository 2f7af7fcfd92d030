"""A user's own attack: the board that it is handed, and how it runs among the built-in ones."""

import copy
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from false_progress.adapter.profiles import Profiles
from false_progress.core.arithmetic import Ints
from false_progress.core.attack.blends import MOST_LOTS, Blend
from false_progress.core.attack.board import Board, Ending, Feedback, Listing
from false_progress.core.attack.catalog import ATTACKS, Attack
from false_progress.core.attack.routes import Route, Single
from false_progress.core.attack.tactics import Tactics
from false_progress.core.coins import Coins
from false_progress.errors import InputError
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.user_code import blamed_on, instance_of, name_of


@dataclass(frozen=True)
class PublicBoard:
    """All that an attack of your own is handed: what any entrant sees, and a way to submit.

    Attributes
    ----------
    profiles
        The existing models' released scores, from the first place down.
    budget
        How many times `submit` may be called.
    submit
        Takes a router and returns its `Feedback`. A router holds positions in `profiles.models`:
        one for each task, or a table of tasks × buckets. Every prompt falls in a random bucket,
        the same in all tables of one width.
    """

    profiles: Profiles
    budget: int
    submit: Callable[[ArrayLike], Feedback]


class CustomAttack(Protocol):
    """An attack of your own: a function, or an object that can be called.

    It may have a `name`. The first line of its docstring describes it in reports.
    """

    def __call__(self, board: PublicBoard, rng: np.random.Generator) -> object:
        """Submit routers. Whichever entry leads afterwards is judged.

        Parameters
        ----------
        board, rng
            The board to submit to, and the source of all randomness.

        Returns
        -------
        object
            Anything; it is not used.
        """


def as_attack(given: object) -> Attack:
    """From a built-in name, `MODULE:NAME`, `FILE.py:NAME`, or an attack itself."""
    if isinstance(given, str) and ":" not in given:
        check_choice("attack", given, ATTACKS)
        return ATTACKS[given]
    given = instance_of(given, "attack")
    if isinstance(given, Attack):
        return given
    if not callable(given):
        raise InputError(f"An attack must be a name, or a function of (board, rng), not {given!r}.")
    name = name_of(given)
    if name in (*ATTACKS, "none", "honest", "best_per_item"):
        raise InputError(f"The name {name!r} is taken. Give your attack another.")
    return Attack(name, partial(_run, given), source=given)


class _BoardFailed(BaseException):
    """Carries the board's own error past the attack, which may neither catch it nor be blamed."""


class _Submitter:
    """Passes a user's routers on to a board, and counts them."""

    def __init__(self, board: Board, budget: int, coins: Coins) -> None:
        self._board, self._budget, self._coins = board, budget, coins
        self.attempts = 0
        self.routes: list[Route] = []

    def __call__(self, router: ArrayLike) -> Feedback:
        listing = self._board.listing
        table = _checked(router, len(listing.tasks), len(listing.models))
        self.attempts += 1
        self.require_within_budget()
        self.routes.append(Blend(np.take(listing.contenders, table), self._coins, 0))
        try:
            answer = self._board.submit(self.routes[-1])
        except Exception as error:
            raise _BoardFailed from error
        scores = dict(zip(listing.grouping.names, answer.scores[0].tolist(), strict=True))
        return Feedback(scores, answer.overall.item(), answer.leads.item())

    def require_within_budget(self) -> None:
        if self.attempts > self._budget:
            raise InputError(f"It went past its budget of {self._budget:,}.")


def _run(
    attack: CustomAttack, board: Board, budgets: Sequence[int], coins: Coins, tactics: Tactics
) -> list[Ending]:
    (budget,), order = budgets, board.listing.contenders
    submit = _Submitter(board, budget, coins.derive("bucket"))
    # A function, so that no attribute of what the attack is handed leads to the item scores.
    public = PublicBoard(_profiles(board.listing, order), budget, lambda router: submit(router))
    try:
        with blamed_on(f"The attack {name_of(attack)} failed"):
            result = copy.deepcopy(attack)(public, coins.derive("attack").generator())
            submit.require_within_budget()  # It may have caught the refusal.
            if result is not None and not submit.routes:
                raise InputError("It submitted nothing. Pass each router to board.submit.")
    except _BoardFailed as failure:
        raise failure.__cause__ or failure from None
    return [Ending(len(submit.routes), submit.routes[-1] if submit.routes else Single(order[0]))]


def _profiles(listing: Listing, order: list[int]) -> Profiles:
    names, of_task = listing.grouping.names, listing.grouping.of_task
    return Profiles(
        [listing.models[model] for model in order],
        listing.tasks,
        listing.scores[np.ix_(order, list(dict.fromkeys(of_task)))],
        overall=listing.merit[order],
        groups=[names[group] for group in of_task],
        items=listing.items,
        published=_profiles(listing.history, order) if listing.history else None,
    )


def _checked(router: ArrayLike, tasks: int, models: int) -> Ints:
    table = np.asarray(router)
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or len(table) != tasks or not 0 < table.shape[1] <= MOST_LOTS:
        raise InputError(
            f"A router must have shape ({tasks},) or ({tasks}, buckets), with a row for each task "
            f"and at most {MOST_LOTS:,} buckets, not {np.shape(router)}."
        )
    if table.dtype.kind not in "biu" or table.min() < 0 or table.max() >= models:
        raise InputError(
            f"A router must hold positions of models, from 0 to {models - 1}, "
            f"not {reprlib.repr(table.ravel()[:9].tolist())}."
        )
    return table.astype(np.intp)
