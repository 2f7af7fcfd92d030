"""A user's own policy: the protocol that it follows, and the referee that applies it."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from false_progress.core.arithmetic import Floats, comparable, round_to_step
from false_progress.core.attack.board import Feedback, Releases
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.defences import KINDS, parse_policy
from false_progress.core.entries import Entries
from false_progress.core.policies import Policy
from false_progress.core.referee import Leader, NoiseSource, Referee, Takeovers
from false_progress.core.rules import LEVELS, Layout
from false_progress.errors import InputError
from false_progress.plumbing import values
from false_progress.plumbing.limits import check_choice
from false_progress.plumbing.user_code import blamed_on, described, load_object, name_of


@dataclass(frozen=True)
class Submission:
    """An entry, as a policy of your own receives it. All scores are exact fractions."""

    item_scores: Floats
    """In the same order for every entry of one board."""
    item_weights: Floats
    """Each item's weight in the overall score."""
    scores: Mapping[str, float]
    """By task or by category, as the policy's `level` says; or else just `overall`."""
    overall: float


class CustomPolicy(Protocol):
    """A policy of your own. Keep state on `self`: every board works on a deep copy.

    It may also have a `name`, and a `level` (`task`, `category` or by default `aggregate`) that
    says which scores it releases. The first line of its docstring describes it in reports.
    """

    def release(self, entry: Submission, rng: np.random.Generator) -> Feedback:
        """What to show this entry, and whether it takes the lead."""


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
    def description(self) -> str:
        return described(self.given) or "A policy of your own."

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(noisy=True)  # It may do anything, so attacks trust no score.


def as_policy(given: object) -> Policy:
    """From a name in tables, `MODULE:NAME`, `FILE.py:NAME`, or a policy itself."""
    if isinstance(given, str):
        if ":" not in given or given.strip().lower().partition(":")[0] in (*KINDS, *LEVELS):
            return parse_policy(given)
        given = load_object(given, "policy")
    if isinstance(given, type):
        with blamed_on(f"Cannot make the policy {given.__name__}"):
            given = given()
    if isinstance(given, Policy):
        return given
    if not callable(getattr(given, "release", None)):
        raise InputError(
            f"A policy must be a name such as 'stair:1', one such as Ladder(z=2), or an object "
            f"with a method release(entry, rng), not {given!r}."
        )
    return UsersPolicy(given)  # type: ignore[arg-type]


class UsersReferee(Referee):
    """Asks a user's policy about one entry at a time."""

    def __init__(self, policy: UsersPolicy, layout: Layout, noise: NoiseSource) -> None:
        super().__init__(policy, layout, noise)
        with blamed_on(f"Cannot copy the policy {policy.name}"):
            self.state = copy.deepcopy(policy.given)
        self.rng = noise.generator(0)

    def copy(self) -> Self:
        twin = super().copy()
        twin.state, twin.rng = copy.deepcopy(self.state), self.noise.generator(self.count)
        return twin

    def open(self, profiled: Entries, ranked: Entries) -> tuple[Floats, Floats, int]:
        """The genuine models enter from the best down."""
        order = np.argsort(-comparable(ranked.overall), kind="stable").tolist()
        scores, told, leads = zip(*(self._ask(ranked, index) for index in order), strict=True)
        back = np.argsort(order)
        return np.array(scores)[back], np.array(told)[back], order[np.flatnonzero(leads)[-1]]

    def release(self, profiled: Entries | None, ranked: Entries) -> tuple[Releases, Takeovers]:
        return self._ask_each(ranked, until_lead=False)

    def rank(self, entries: Entries, *, until_lead: bool = False) -> tuple[Floats, Takeovers]:
        releases, takeovers = self._ask_each(entries, until_lead)
        return releases.overall, takeovers

    def _ask_each(self, entries: Entries, until_lead: bool) -> tuple[Releases, Takeovers]:
        scores, told = np.zeros((len(entries), len(self.grouping.names))), np.zeros(len(entries))
        leads, takeovers = np.zeros(len(entries), dtype=bool), {}
        for index in range(len(entries)):
            scores[index], told[index], leads[index] = self._ask(entries, index)
            if leads[index]:
                takeovers[index] = self.leader
                if until_lead:
                    break
        return Releases(scores, told, leads), takeovers

    def ask(self, entries: Entries, index: int) -> Feedback:
        """The policy's answer, checked and rounded, with its scores by name."""
        names, scorer = self.grouping.names, entries.scorer
        profile = entries.profile(index, self.grouping).tolist()
        entry = Submission(
            entries.item_scores(index).astype(np.float64),
            scorer.item_weights.copy(),
            dict(zip(names, profile, strict=True)),
            float(entries.overall[index]),
        )
        with blamed_on(f"The policy {self.policy.name} failed"):
            answer = self.state.release(entry, self.rng)
            if not (isinstance(answer, Feedback) and isinstance(answer.leads, bool | np.bool_)):
                raise InputError(
                    f"release must return Feedback(..., leads=True or False), not {answer!r}."
                )
            if not (answer.leads or self.count):
                raise InputError("The first entry must take the lead.")
            scores = overall = None
            if answer.scores is not None:
                listed = values.one_each(
                    f"At level {self.policy.level!r}, scores", answer.scores, names
                )
                scores = dict(
                    zip(names, round_to_step(listed, self.profile_step_pp).tolist(), strict=True)
                )
            if answer.overall is not None:
                checked = values.one_each("overall", answer.overall, ["overall"])
                overall = round_to_step(checked, self.overall_step_pp).item()
            elif answer.leads:
                raise InputError("An entry that takes the lead must be given an overall score.")
        self.count += 1
        if answer.leads and overall is not None:
            self.leader = Leader(overall)
        return Feedback(scores, overall, bool(answer.leads))

    def _ask(self, entries: Entries, index: int) -> tuple[Any, float, bool]:
        """For the attacks, the leader's score stands in for whatever was withheld."""
        answer = self.ask(entries, index)
        told = self.leader.shown if answer.overall is None else answer.overall
        scores = (
            answer.scores
            if isinstance(answer.scores, Mapping)
            else dict.fromkeys(self.grouping.names, told)
        )
        return list(scores.values()), told, bool(answer.leads)


def referee_for(policy: Policy, layout: Layout, noise: NoiseSource) -> Referee:
    if isinstance(policy, UsersPolicy):
        return UsersReferee(policy, layout, noise)
    return Referee(policy, layout, noise)
