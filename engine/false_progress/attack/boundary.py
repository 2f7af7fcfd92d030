"""The public boundary: all that passes between an attacker and a leaderboard."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from false_progress.arithmetic import Bools, Floats, Ints, comparable
from false_progress.attack.routes import Batch, Flips, Route


@dataclass(frozen=True, eq=False)
class Listing:
    """What a board shows of its genuine models, which are in lexical order."""

    scores: Floats
    """Models × released scores."""
    group_of_task: tuple[int, ...]
    """For each task, the released score that it counts in."""
    merit: Floats
    """What the board ranks by: the overall score, or the win rate."""
    items: int
    """The stated size of the test set."""

    @cached_property
    def order(self) -> list[int]:
        """Models from first to last; ties are in lexical order."""
        return np.argsort(-comparable(self.merit), kind="stable").tolist()  # type: ignore[no-any-return]

    def trailing_by(self, gap_pp: float) -> int:
        """The model whose distance behind the leader is nearest to a gap."""
        others: Ints = np.array(self.order[1:])
        behind = self.merit[self.order[0]] - self.merit[others]
        return int(others[comparable(np.abs(behind - gap_pp / 100)).argmin()])


class Release(NamedTuple):
    """What a board answers to one submission."""

    scores: Floats
    overall: float
    leads: bool


class Releases(NamedTuple):
    """Its answers to a batch."""

    scores: Floats
    overall: Floats
    leads: Bools


class Board:
    """A leaderboard, as an attacker meets it. It may keep state between submissions.

    A board provides `listing` and `submit`. It may override the batch methods to be faster.
    """

    listing: Listing

    def submit(self, route: Route) -> Release:
        raise NotImplementedError

    def submit_all(self, batch: Batch) -> Releases:
        """Submit every route of a batch."""
        releases = [self.submit(batch[index]) for index in range(len(batch))]
        scores = np.array([release.scores for release in releases])
        return Releases(
            scores.reshape(len(batch), self.listing.scores.shape[1]),
            np.array([release.overall for release in releases]),
            np.array([release.leads for release in releases], dtype=bool),
        )

    def submit_until_lead(self, flips: Flips) -> int | None:
        """Submit routes in turn, and stop at the first that takes the lead. Gives its position."""
        return next((i for i in range(len(flips)) if self.submit(flips[i]).leads), None)


@dataclass(frozen=True)
class Ending:
    """How an attack spends the last of one budget.

    An attack runs once, for its largest budget. Under a smaller one it would have stopped after
    `budget - repeats` of the same submissions, and then submitted `route` that many times.
    """

    budget: int
    route: Route
    repeats: int = 1
