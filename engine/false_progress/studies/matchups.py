"""Attacks against policies in one trial. The pool holds every submission."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple, get_args

from false_progress.core.attack.board import Listing
from false_progress.core.attack.catalog import Attack
from false_progress.core.attack.routes import Route, Single
from false_progress.core.attack.tactics import Tactics
from false_progress.core.custom_policy import UsersPolicy
from false_progress.core.entries import ListedEntries
from false_progress.core.policies import Policy
from false_progress.core.rules import Layout, Level
from false_progress.core.simulator import Lead, SimulatedBoard
from false_progress.core.trial import Trial
from false_progress.studies.lifespan import Tolerances

Published = Literal["none", "aggregate", "category", "task", "items"]
PUBLISHED: tuple[Published, ...] = get_args(Published)


class Threat(NamedTuple):
    """What the policies are up against, and how much harm they may allow."""

    attacks: Sequence[Attack]
    budgets: Sequence[int]
    published: Published = "none"
    """What the board has already shown of the genuine models."""
    tolerances: Tolerances = Tolerances()


class Matchup(NamedTuple):
    attack: Attack
    policy: Policy


def history_level(policy: Policy, published: Published) -> Level | None:
    """A user's policy may hide the models' order, which no built-in one does."""
    if published == "none":
        return "aggregate" if isinstance(policy, UsersPolicy) else None
    return "task" if published == "items" else published


def published_history(trial: Trial, level: Level) -> Listing:
    """The genuine models' exact scores at one level, as a board with a past has shown them."""
    genuine, grouping = trial.reused.genuine, trial.layout.groupings[level]
    scores = genuine.scorer.profile(genuine.task_scores, grouping)
    models, tasks = trial.snapshot.models, trial.layout.tasks
    return Listing(models, tasks, grouping, scores, genuine.overall, len(trial.reused))


def known_scores(policy: Policy, published: Published, layout: Layout) -> int:
    """How many scores of each genuine model the attacker knows."""
    levels = policy.level, history_level(policy, published) or "aggregate"
    return max(len(layout.groupings[level].names) for level in levels)


Uses = Mapping[Tactics, Sequence[int]]
"""The tactics to use, each with the rising budgets to use it for."""
Plan = Mapping[Matchup, Uses]


class Winner(NamedTuple):
    """The entry that a board shows first."""

    shown: float
    heldout: float
    is_router: bool


def representatives(
    matchups: Sequence[Matchup], published: Published, layout: Layout
) -> dict[Matchup, Matchup]:
    """For each matchup, the first that must give the same result, so that it is run only once.

    Policies may differ only in a profile that the attack does not read, or in the name of a
    level, where every category is a single task.
    """
    first: dict[object, Matchup] = {}

    def signature(attack: Attack, policy: Policy) -> object:
        if isinstance(policy, UsersPolicy):
            return attack, policy
        settings = tuple(value for name, value in policy.settings.items() if name != "level")
        profile = None if attack.reads_scores is False else policy.grouping(layout)
        return attack, policy.kind, settings, profile, known_scores(policy, published, layout)

    return {matchup: first.setdefault(signature(*matchup), matchup) for matchup in matchups}


class TrialBoards:
    """One trial's board under each policy."""

    def __init__(self, trial: Trial, published: Published = "none") -> None:
        self._published = published
        self._history = cache(partial(published_history, trial))
        self._trial, self._coins = trial, trial.coins()
        self._boards: dict[Policy, SimulatedBoard] = {}
        self._heldout: dict[Route, float] = {}

    def board(self, policy: Policy) -> SimulatedBoard:
        """Before any submission."""
        if policy not in self._boards:
            level = history_level(policy, self._published)
            self._boards[policy] = SimulatedBoard(
                self._trial, policy, history=level and self._history(level)
            )
        return self._boards[policy].copy()

    def play(self, plan: Plan) -> Iterator[tuple[Matchup, Tactics, list[Winner]]]:
        """The winner at the end of each budget, for every use in a plan."""
        last_attack = None
        for matchup, uses in plan.items():
            if matchup.attack is not last_attack:
                self._trial.forget()
                last_attack = matchup.attack
            for tactics, budgets in uses.items():
                yield matchup, tactics, self.winners(self._leads(matchup, tactics, budgets))

    def _leads(self, matchup: Matchup, tactics: Tactics, budgets: Sequence[int]) -> list[Lead]:
        attack, policy = matchup
        if attack.source is None and not isinstance(policy, UsersPolicy):
            board = self.board(policy)
            return board.final_leads(attack.run(board, budgets, self._coins, tactics))
        # Users' code cannot be wound back to a smaller budget.
        return [self.played_out(matchup, tactics, budget).leads[-1] for budget in budgets]

    def played_out(self, matchup: Matchup, tactics: Tactics, budget: int) -> SimulatedBoard:
        """The board after every submission of one budget."""
        board = self.board(matchup.policy)
        matchup.attack.play(board, budget, self._coins, tactics)
        return board

    def ceiling(self, policy: Policy) -> Winner:
        """Where item results are public, a router takes the best model on each item, with no probe.

        It is judged as if it served the genuine leader on all other prompts.
        """
        board, scores = self.board(policy), self._trial.snapshot.scores
        (winner,) = self.winners(board.leads)
        if policy.guarded_items:
            return winner
        best = ListedEntries(board.ranked.scorer, scores.max(axis=0)[None, board.ranked.positions])
        _, takeovers = board.referee.rank(best)
        return Winner(board.referee.leader.shown, winner.heldout, bool(takeovers))

    def winners(self, leads: Sequence[Lead]) -> list[Winner]:
        heldout = self.heldout([lead.route for lead in leads])
        return [
            Winner(lead.leader.shown, score, lead.since > 0)
            for lead, score in zip(leads, heldout, strict=True)
        ]

    def heldout(self, routes: Sequence[Route]) -> list[float]:
        """Held-out items are touched here, after the attack has ended."""
        trial, known = self._trial, self._heldout
        routers = []
        for route in dict.fromkeys(routes):
            if isinstance(route, Single):
                known[route] = trial.heldout_overall[route.model]
            elif route not in known:
                routers.append(route)
        if routers:
            known.update(zip(routers, trial.heldout.score(routers).overall.tolist(), strict=True))
        return [known[route] for route in routes]
