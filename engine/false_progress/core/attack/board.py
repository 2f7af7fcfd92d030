"""The public boundary: all that passes between an attacker and a leaderboard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Bools, Floats, Ints, comparable
from false_progress.core.attack.routes import Batch, Route


@dataclass(frozen=True)
class Grouping:
    """Which tasks share a released score."""

    names: tuple[str, ...]
    of_task: tuple[int, ...]
    """For each task, the position in `names` of the score that it counts in."""
    is_overall: bool = False
    """Whether the one score is the overall score, not a plain mean of task scores."""

    @cached_property
    def means(self) -> Floats:
        """The tasks × scores matrix that averages task scores within groups."""
        members = np.equal.outer(self.of_task, np.arange(len(self.names)))
        return members / members.sum(axis=0)  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Listing:
    """What a board shows of its genuine models, which are in lexical order."""

    models: tuple[str, ...]
    tasks: tuple[str, ...]
    grouping: Grouping
    scores: Floats
    """Models × released scores."""
    merit: Floats
    """What the models are ranked by: the overall score, or the win rate."""
    items: int
    """The stated size of the test set."""
    history: "Listing | None" = None
    """What the board published of the same models before its present policy."""
    champion: int | None = None
    """The model that holds first place, where that is not settled by `merit`."""

    @cached_property
    def order(self) -> list[int]:
        """Models from first to last; ties are in lexical order."""
        return np.argsort(-comparable(self.merit), kind="stable").tolist()  # type: ignore[no-any-return]

    @cached_property
    def contenders(self) -> list[int]:
        """The model in first place, and then the others in order."""
        if self.champion is None:
            return self.order
        return [self.champion, *(model for model in self.order if model != self.champion)]

    @property
    def finest(self) -> "Listing":
        """This listing or its history, whichever says more of each model."""
        history = self.history
        return history if history and history.scores.size >= self.scores.size else self

    @cached_property
    def by_task(self) -> Ints:
        """Tasks × models, from the best on that task down. Ties go to the better-ranked."""
        places = np.argsort(-comparable(self.scores[self.order]), axis=0, kind="stable")
        return np.array(self.order)[places.T[list(self.grouping.of_task)]]

    def trailing_by(self, gap_pp: float) -> int:
        """The model whose distance behind the first is nearest to a gap."""
        first, *others = self.order
        behind = self.merit[first] - self.merit[others]
        return others[comparable(np.abs(behind - gap_pp / 100)).argmin()]


@dataclass(frozen=True)
class Feedback:
    """A leaderboard's answer to one submission. Leave out whatever it does not show.

    Parameters
    ----------
    scores
        The released scores as fractions, in the order of `Profiles.released` or by name.
    overall
        The overall score. Under a ladder this is the leader's, which a losing entry gets to see.
    leads
        Whether this entry has taken first place.
    own_overall
        From a `Leaderboard`: the score to publish as this entry's, or `None` if it gets none.
    """

    scores: Sequence[float] | Mapping[str, float] | None = None
    overall: float | None = None
    leads: bool | None = None
    own_overall: float | None = field(default=None, kw_only=True, compare=False)


class Releases(NamedTuple):
    """The answers to a series of submissions."""

    scores: Floats
    """Submissions × released scores."""
    overall: Floats
    leads: Bools
    own: Bools
    """Whether the overall score is known to be the entry's own, and not the leader's."""

    @classmethod
    def joined(cls, parts: Sequence["Releases"], width: int) -> "Releases":
        none = cls(np.zeros((0, width)), np.zeros(0), np.zeros(0, bool), np.zeros(0, bool))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


class Board:
    """A leaderboard, as an attacker meets it: a `listing`, and a way to `submit`.

    A board may override the two batch methods to be faster.
    """

    listing: Listing

    def submit(self, route: Route) -> Releases:
        """The answer to one submission, as a series of one."""
        raise NotImplementedError

    def submit_all(self, batch: Batch) -> Releases:
        """The answers to every route of a batch."""
        answers = [self.submit(batch[index]) for index in range(len(batch))]
        return Releases.joined(answers, len(self.listing.grouping.names))

    def search(self, batch: Batch, *, until_lead: bool = False) -> list[int]:
        """Submit routes in turn, and read only which of them take the lead."""
        leaders = []
        for index in range(len(batch)):
            if self.submit(batch[index]).leads[0]:
                leaders.append(index)
                if until_lead:
                    break
        return leaders


class Ending(NamedTuple):
    """How an attack spends the last of one budget.

    An attack runs once, for its largest budget. Under a smaller one it would have stopped after
    `budget - repeats` of the same submissions, and then submitted `route` that many times.
    """

    budget: int
    route: Route | None
    """Its best entry; `None` if it has no favourite."""
    repeats: int = 0
