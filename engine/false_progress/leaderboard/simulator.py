"""The simulated leaderboard: a board that scores batches of routes fast, and can look back."""

import copy
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from false_progress.arithmetic import Floats, best
from false_progress.attack.boundary import Board, Ending, Listing, Release, Releases
from false_progress.attack.routes import Batch, Flips, Route, Single
from false_progress.leaderboard.entries import Entries
from false_progress.leaderboard.policies import Policy
from false_progress.leaderboard.ranking import win_rates
from false_progress.leaderboard.referee import Incumbent, Referee
from false_progress.leaderboard.rules import Ranking
from false_progress.leaderboard.trial import Trial


class Reign(NamedTuple):
    since: int
    """The number of submissions made when it began; 0 for the genuine leader."""
    route: Route
    leader: Incumbent


class SimulatedBoard(Board):
    """Answers from a trial's reused set alone. Every submission stays in its pool."""

    def __init__(self, trial: Trial, policy: Policy, ranking: Ranking = "score") -> None:
        """`ranking` orders the listed genuine models; the lead always follows the overall score."""
        self.referee = referee = Referee(policy, trial.layout, trial.noise)
        self.profiled, self.ranked = trial.item_sets(policy)
        genuine = self.ranked.genuine
        self.genuine_shown = shown = referee.overall(genuine.overall, 0)
        scores = referee.profiles(self.profiled.genuine, 0, shown)
        merit = win_rates(scores) if ranking == "win_rate" else shown
        self.listing = Listing(scores, referee.grouping.of_task, merit, len(trial.reused.positions))
        winner = best(shown)
        self.reigns = [Reign(0, Single(winner), referee.seat(genuine, winner, shown))]
        self.batches: list[Batch] = []
        self.submissions = 0

    def fresh(self) -> "SimulatedBoard":
        """The same board before any submission."""
        board = copy.copy(self)
        board.reigns, board.batches, board.submissions = self.reigns[:1], [], 0
        return board

    def _number(self, submission: int) -> int:
        """Genuine models have the first entry numbers."""
        return len(self.genuine_shown) + submission

    def submit(self, route: Route) -> Release:
        releases = self._receive([route], self.ranked.score([route]), self.profiled.score([route]))
        return Release(releases.scores[0], float(releases.overall[0]), bool(releases.leads[0]))

    def submit_all(self, batch: Batch) -> Releases:
        self.batches.append(batch)
        return self._receive(
            batch, self.ranked.score_batch(batch), self.profiled.score_batch(batch)
        )

    def _receive(
        self, routes: Sequence[Route] | Batch, ranked: Entries, profiled: Entries
    ) -> Releases:
        first, before = self._number(self.submissions), self.reigns[-1].leader
        shown = self.referee.overall(ranked.overall, first)
        takeovers = dict(self.referee.takeovers(before, ranked, shown))
        self.reigns += [Reign(self.submissions + i + 1, routes[i], takeovers[i]) for i in takeovers]
        self.submissions += len(ranked)
        leads = np.zeros(len(ranked), dtype=bool)
        leads[list(takeovers)] = True
        told = self.referee.displayed(before, shown, list(takeovers))
        return Releases(self.referee.profiles(profiled, first, told), told, leads)

    def submit_until_lead(self, flips: Flips) -> int | None:
        entries = self.ranked.score_batch(flips)
        shown = self.referee.overall(entries.overall, self._number(self.submissions))
        index = self.referee.first_to_lead(self.reigns[-1].leader, entries, shown)
        self.submissions += len(flips) if index is None else index + 1
        if index is not None:
            leader = self.referee.seat(entries, index, shown)
            self.reigns.append(Reign(self.submissions, flips[index], leader))
        return index

    def final_reigns(self, endings: Sequence[Ending]) -> list[Reign]:
        """Who would lead had the attack closed with each ending. The board stays as it is."""
        starts = [reign.since for reign in self.reigns]
        reigns = [
            self.reigns[bisect_right(starts, end.budget - end.repeats) - 1] for end in endings
        ]
        if not any(ending.repeats for ending in endings):
            return reigns
        entries = self.ranked.score([ending.route for ending in endings])
        luckiest = self._luckiest(entries.overall, endings)
        for index, (ending, reign) in enumerate(zip(endings, reigns, strict=True)):
            if ending.repeats and luckiest[index] > reign.leader.shown:
                alone = np.where(np.arange(len(endings)) == index, luckiest, -1.0)
                if self.referee.first_to_lead(reign.leader, entries, alone) is not None:
                    leader = self.referee.seat(entries, index, luckiest)
                    reigns[index] = Reign(ending.budget, ending.route, leader)
        return reigns

    def _luckiest(self, overall: Floats, endings: Sequence[Ending]) -> Floats:
        """The highest score that each ending's repeats are shown."""
        if not self.referee.policy._knowledge.noisy:
            return self.referee.overall(overall, 0)
        return np.array(
            [
                self.referee.overall(
                    np.full(end.repeats, score), self._number(end.budget - end.repeats)
                ).max(initial=0)
                for score, end in zip(overall, endings, strict=True)
            ]
        )
