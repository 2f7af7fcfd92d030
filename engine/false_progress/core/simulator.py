"""The simulated leaderboard: a board that scores batches of routes fast, and can look back."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.attack.board import Board, Ending, Listing, Releases
from false_progress.core.attack.routes import Batch, Flips, Route, Single
from false_progress.core.custom_policy import UsersPolicy, referee_for
from false_progress.core.entries import Entries
from false_progress.core.policies import Policy
from false_progress.core.referee import Leader
from false_progress.core.rules import Ranking
from false_progress.core.scoring import win_rates
from false_progress.core.trial import Trial


class Lead(NamedTuple):
    """One entry's time in first place."""

    since: int
    """The number of submissions made when it began; 0 for the genuine leader."""
    route: Route
    leader: Leader


class SimulatedBoard(Board):
    """Answers from a trial's reused set alone. Every submission stays in its pool."""

    def __init__(
        self,
        trial: Trial,
        policy: Policy,
        ranking: Ranking = "score",
        history: Listing | None = None,
    ) -> None:
        """`ranking` orders the listed genuine models; the lead always follows the overall score."""
        self.profiled, self.ranked = trial.profiled(policy), trial.ranked(policy)
        self.referee = referee = referee_for(policy, trial.layout, trial.noise)
        self._is_users = isinstance(policy, UsersPolicy)  # It is shown every entry's profile.
        scores, self.genuine_shown, first = referee.open(self.profiled.genuine, self.ranked.genuine)
        merit = self.genuine_shown if history is None else history.merit
        self.listing = Listing(
            models=trial.snapshot.models,
            tasks=trial.layout.tasks,
            grouping=referee.grouping,
            scores=scores,
            merit=win_rates(scores) if ranking == "win_rate" else merit,
            items=len(trial.reused),
            history=history,
            champion=first,
        )
        self.leads = [Lead(0, Single(first), referee.leader)]
        self.entered: list[tuple[Sequence[Route] | Batch, Floats]] = []
        """Every submission so far, with its exact score on the items that rank."""

    def copy(self) -> "SimulatedBoard":
        """A board that carries on from here, and leaves this one as it is."""
        twin = object.__new__(SimulatedBoard)
        twin.__dict__.update(self.__dict__)
        twin.referee, twin.leads, twin.entered = self.referee.copy(), self.leads[:], self.entered[:]
        return twin

    @property
    def submissions(self) -> int:
        return self.referee.count - len(self.genuine_shown)

    def submit(self, route: Route) -> Releases:
        ranked = self.ranked.score([route])
        same = self.profiled is self.ranked
        return self._release([route], ranked if same else self.profiled.score([route]), ranked)

    def submit_all(self, batch: Batch, *, with_scores: bool = True) -> Releases:
        profiled = self.profiled.score_batch(batch) if with_scores else None
        same = with_scores and self.profiled is self.ranked
        ranked = self.ranked.score_batch(batch, profiles=same or self._is_users)
        return self._release(batch, profiled, ranked)

    def _release(
        self, routes: Sequence[Route] | Batch, profiled: Entries | None, ranked: Entries
    ) -> Releases:
        done = self.submissions
        self.entered.append((routes, ranked.overall))
        releases, takeovers = self.referee.release(profiled, ranked)
        self.leads += [Lead(done + i + 1, routes[i], leader) for i, leader in takeovers.items()]
        return releases

    def submit_until_lead(self, flips: Flips) -> int | None:
        done, entries = self.submissions, self.ranked.score_batch(flips, profiles=self._is_users)
        _, takeovers = self.referee.rank(entries, until_lead=True)
        self.entered.append((flips, entries.overall[: self.submissions - done]))
        for index, leader in takeovers.items():
            self.leads.append(Lead(self.submissions, flips[index], leader))
            return index
        return None

    def final_leads(self, endings: Sequence[Ending]) -> list[Lead]:
        """Who would lead had the attack closed with each ending. The board stays as it is."""
        starts = [lead.since for lead in self.leads]
        leads = [self.leads[bisect_right(starts, end.budget - end.repeats) - 1] for end in endings]
        if not endings[-1].repeats:
            return leads
        entries, referee = self.ranked.score([end.route for end in endings]), self.referee.copy()
        noisy, shown = referee.policy.noise_pp, referee.shown(entries.overall, 0).tolist()
        for index, (end, score) in enumerate(zip(endings, shown, strict=True)):
            if noisy:  # Only the luckiest of the repeats matters.
                first = len(self.genuine_shown) + end.budget - end.repeats
                score = referee.shown(np.full(end.repeats, entries.overall[index]), first).max()
            referee.leader = leads[index].leader
            ahead = score >= referee.leader.bar  # Seldom, and quicker to ask.
            if ahead and referee.next_leader(entries, np.array([score]), index) is not None:
                leads[index] = Lead(end.budget, end.route, Leader(score))
        return leads

    def top(self, count: int) -> list[tuple[Route, float]]:
        """The best entries, were every score that ranks published. Ties go to the earlier."""
        genuine = [Single(model) for model in range(len(self.genuine_shown))]
        groups = [(genuine, self.ranked.genuine.overall), *self.entered]
        scores = np.concatenate([scores for _, scores in groups])
        starts = np.cumsum([0, *(len(scores) for _, scores in groups)]).tolist()
        best = []
        for place in np.argsort(-comparable(scores), kind="stable")[:count].tolist():
            group = bisect_right(starts, place) - 1
            best.append((groups[group][0][place - starts[group]], scores.item(place)))
        return best
