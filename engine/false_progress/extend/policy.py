"""A user's own policy: the protocol that it follows, and its step."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.attack.board import Feedback, Releases
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.coins import Coins
from false_progress.core.entries import Entries
from false_progress.core.policies import KINDS, parse_policy
from false_progress.core.rules import LEVELS
from false_progress.core.step import Policy, State
from false_progress.errors import InputError
from false_progress.plumbing import values
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.user_code import blamed_on, instance_of, name_of


@dataclass(frozen=True)
class Submission:
    """An entry, as a policy of your own receives it. All scores are exact fractions.

    Parameters
    ----------
    item_scores
        In the same order for every entry of one board.
    item_weights
        Each item's weight in the overall score.
    scores
        By task or by category, as the policy's `level` says; or else just `overall`.
    overall
        Its overall score.
    """

    item_scores: Floats
    item_weights: Floats
    scores: Mapping[str, float]
    overall: float


class CustomPolicy(Protocol):
    """A policy of your own. Keep state on `self`: every board works on a deep copy.

    It may also have a `name`, and a `level` (`task`, `category` or by default `aggregate`) that
    says which scores it releases. The first line of its docstring describes it in reports.
    """

    def release(self, entry: Submission, rng: np.random.Generator) -> Feedback:
        """What to show this entry, and whether it takes the lead.

        Parameters
        ----------
        entry
            The entry's exact scores.
        rng
            The source of any randomness.

        Returns
        -------
        Feedback
            With `leads`, and with `overall` if it leads. The first entry must lead.
        """


class UsersPolicy(Policy):
    """Stands for a `CustomPolicy` among the built-in ones."""

    kind = "custom"

    def __init__(self, given: CustomPolicy) -> None:
        self.given = given
        self.level = getattr(given, "level", "aggregate")
        check_choice(f"The level of the policy {self.name}", self.level, LEVELS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UsersPolicy) and other.given is self.given

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def name(self) -> str:
        return name_of(self.given)

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(noisy=True, told_overall=True)  # It may do anything.

    def start(self) -> State:
        with blamed_on(f"Cannot copy the policy {self.name}"):
            return State(memory=copy.deepcopy(self.given))

    def open(self, profiled: Entries, ranked: Entries, coins: Coins) -> tuple[State, Releases]:
        """The existing models enter one by one, from the best down."""
        order = np.argsort(-comparable(ranked.overall), kind="stable")
        state, answers = self.start(), []
        for index in order:
            entry = ranked[index : index + 1]
            state, answer = self.step(state, entry, entry, coins)
            answers.append(answer)
        joined = Releases.joined(answers, answers[0].scores.shape[1])
        in_place = Releases._make(column[order.argsort()] for column in joined)
        return state._replace(leader=int(order[state.leader])), in_place

    def advance(self, state: State, ranked: Entries, coins: Coins) -> State:
        return self.step(state, ranked, ranked, coins)[0]

    def step(
        self, state: State, profiled: Entries, ranked: Entries, coins: Coins
    ) -> tuple[State, Releases]:
        """It takes one entry. A score that the policy withholds is NaN."""
        scorer, grouping = ranked.scorer, self.grouping(ranked.scorer.layout)
        profile = scorer.profile(ranked[:1].task_scores, grouping)[0].tolist()
        by_name = dict(zip(grouping.names, profile, strict=True))
        exact = float(ranked.overall[0])
        entry = Submission(ranked.row(0), scorer.item_weights.copy(), by_name, exact)
        with blamed_on(f"The policy {self.name} failed"):
            answer = state.memory.release(entry, coins.derive(str(state.count)).generator())
            told = self._checked(answer, grouping.names, is_first=not state.count)
        told, leads = self.blur(told[None], 0, coins, scorer.layout), np.array([bool(answer.leads)])
        if answer.leads:
            state = state._replace(leader=state.count, shown=float(told[0, 0]))
        return state._replace(count=state.count + 1), Releases(
            told[:, 1:], told[:, 0], leads, leads
        )

    def _checked(self, answer: object, names: tuple[str, ...], *, is_first: bool) -> Floats:
        """Its overall score, and then the others."""
        if not (isinstance(answer, Feedback) and isinstance(answer.leads, bool | np.bool_)):
            raise InputError(
                f"release must return Feedback(..., leads=True or False), not {answer!r}."
            )
        if is_first and not answer.leads:
            raise InputError("The first entry must take the lead.")
        told = np.full(1 + len(names), np.nan)
        if answer.scores is not None:
            told[1:] = values.one_each(f"At level {self.level!r}, scores", answer.scores, names)
        if answer.overall is not None:
            told[:1] = values.one_each("overall", answer.overall, ["overall"])
        elif answer.leads:
            raise InputError("An entry that takes the lead must be given an overall score.")
        return told


def as_policy(given: object) -> Policy:
    """From a name in tables, `MODULE:NAME`, `FILE.py:NAME`, or a policy itself."""
    if isinstance(given, str) and (
        ":" not in given or given.strip().lower().partition(":")[0] in (*KINDS, *LEVELS)
    ):
        return parse_policy(given)
    given = instance_of(given, "policy")
    if isinstance(given, Policy):
        return given
    if not callable(getattr(given, "release", None)):
        raise InputError(
            f"A policy must be a name such as 'stair:1', one such as Ladder(z=2), or an object "
            f"with a method release(entry, rng), not {given!r}."
        )
    return UsersPolicy(given)  # type: ignore[arg-type]
