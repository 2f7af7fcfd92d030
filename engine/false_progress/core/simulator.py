"""The simulated leaderboard: a policy in front of one trial's items."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Floats, best
from false_progress.core.attack.board import Board, Ending, Listing, Releases
from false_progress.core.attack.routes import Batch, Route, Single
from false_progress.core.metrics import win_rates
from false_progress.core.rules import Ranking
from false_progress.core.step import Policy, State
from false_progress.core.trial import Trial

Routes = Sequence[Route] | Batch


class Lead(NamedTuple):
    """An entry in first place."""

    route: Route
    state: State
    """As it took the lead."""


class SimulatedBoard(Board):
    """Answers from the items that its policy names, and never from the held-out ones."""

    def __init__(
        self,
        trial: Trial,
        policy: Policy,
        ranking: Ranking = "score",
        history: Listing | None = None,
    ) -> None:
        """`ranking` orders the listed genuine models; the lead always follows the overall score."""
        self.trial, self.policy, self.coins = trial, policy, trial.coins("noise")
        self.profiled = trial.items(policy.profiled, policy.fresh_items)
        self.ranked = trial.items(policy.ranked, policy.fresh_items)
        self.state, genuine = policy.open(self.profiled.genuine, self.ranked.genuine, self.coins)
        genuine = _filled(genuine, self.state)
        self.genuine_shown = genuine.overall
        merit = genuine.overall if history is None else history.merit
        self.listing = Listing(
            models=trial.snapshot.models,
            tasks=trial.layout.tasks,
            grouping=policy.grouping(trial.layout),
            scores=genuine.scores,
            merit=win_rates(genuine.scores) if ranking == "win_rate" else merit,
            items=len(trial.reused),
            history=history,
            champion=self.state.leader,
        )
        self.leads: list[Lead] = [Lead(Single(self.state.leader), self.state)]
        self.entered: list[tuple[Routes, Floats]] = []
        """Every submission so far, with its exact score on the items that rank."""

    def copy(self) -> "SimulatedBoard":
        """A board that carries on from here, and leaves this one as it is."""
        twin = copy.copy(self)
        twin.state, twin.leads, twin.entered = self.state.copy(), self.leads[:], self.entered[:]
        return twin

    def submit(self, route: Route) -> Releases:
        return self.submit_all([route])

    def submit_all(self, batch: Routes) -> Releases:
        ranked = self.ranked.score(batch)
        profiled = ranked if self.profiled is self.ranked else self.profiled.score(batch)
        first, parts = self.state.count, []
        while self.state.count < first + len(batch):
            rest = slice(self.state.count - first, None)
            state, answers = self.policy.step(self.state, profiled[rest], ranked[rest], self.coins)
            parts.append(_filled(answers, state))
            self._move_to(state, batch, first)
        self.entered.append((batch, ranked.overall))
        return Releases.joined(parts, len(self.listing.grouping.names))

    def search(self, batch: Routes, *, until_lead: bool = False) -> list[int]:
        ranked, first, leaders = self.ranked.score(batch), self.state.count, list[int]()
        while self.state.count < first + len(batch) and not (until_lead and leaders):
            state = self.policy.advance(self.state, ranked[self.state.count - first :], self.coins)
            if self._move_to(state, batch, first):
                leaders.append(state.leader - first)
        self.entered.append((batch, ranked.overall[: self.state.count - first]))
        return leaders

    def _move_to(self, state: State, batch: Routes, first: int) -> bool:
        """Take up the state after a step through a batch, and say whether the lead has changed."""
        has_changed = state.leader != self.state.leader
        if has_changed:
            self.leads.append(Lead(batch[state.leader - first], state))
        self.state = state
        return has_changed

    def leader_after(self, ending: Ending) -> Lead:
        """Who would lead, had the attack ended so. The board stays as it is.

        Between two changes of leader only the count moves, unless the policy has a memory.
        """
        count = len(self.genuine_shown) + ending.budget - ending.repeats
        lead: Lead = next(one for one in reversed(self.leads) if one.state.count <= count)
        if ending.route is None or not ending.repeats:
            return lead
        twin: SimulatedBoard = self.copy()
        twin.leads = [lead]
        if self.state.memory is None:
            twin.state = lead.state._replace(count=count)
        twin.search([ending.route] * (ending.repeats if self.policy.knowledge.noisy else 1))
        return twin.leads[-1]

    def winner_after(self, ending: Ending, teams: int) -> Lead:
        """Who would win at the close: the best finalist on the items that decide.

        The attacker runs all the teams. One marks the attacker's best entry, and the others stand
        with the latest ones.
        """
        final = self.trial.items(self.policy.final, self.policy.fresh_items)
        made = [(batch, index) for batch, scores in self.entered for index in range(len(scores))]
        made = made[: ending.budget - ending.repeats]
        if ending.route is not None and ending.repeats:
            made.append(([ending.route], 0))
        leader = self.leader_after(ending)
        if leader.state.leader >= len(final.genuine):
            made.append(([leader.route], 0))
        finalists = made[-teams:]
        batches = {id(batch): batch for batch, _ in finalists}
        scored = {key: final.score(batch).overall for key, batch in batches.items()}
        scores = np.append(final.genuine.overall, [scored[id(b)][i] for b, i in finalists])
        winner = best(scores)
        route: Route = Single(winner)
        if winner >= len(final.genuine):
            batch, index = finalists[winner - len(final.genuine)]
            route = batch[index]
        return Lead(route, State(leader=winner, shown=float(scores[winner])))


def _filled(answers: Releases, state: State) -> Releases:
    """For the attacks, the leader's score stands in for whatever a user's policy withheld."""
    overall = np.where(np.isnan(answers.overall), state.shown, answers.overall)
    scores = np.where(np.isnan(answers.scores), overall[:, None], answers.scores)
    return answers._replace(scores=scores, overall=overall)
