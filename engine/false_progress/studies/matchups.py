"""Attacks against policies, trial by trial. The pool holds every submission."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from false_progress.core.attack.board import Ending, Listing
from false_progress.core.attack.catalog import Attack
from false_progress.core.attack.routes import Single
from false_progress.core.attack.tactics import DEFAULTS, Knowledge, Tactics
from false_progress.core.entries import Entries
from false_progress.core.rules import Layout, Level
from false_progress.core.simulator import Lead, SimulatedBoard
from false_progress.core.step import Policy
from false_progress.core.trial import Trial
from false_progress.studies.lifespan import Tolerances
from false_progress.studies.runner import Block, TrialRunner

Published = Literal["none", "aggregate", "category", "task", "items"]
PUBLISHED: tuple[Published, ...] = get_args(Published)
TEAMS = 16
"""How many teams have a finalist, unless a maintainer says."""

NO_ATTACK = Attack("none", lambda board, budgets, *_: [Ending(0, None) for _ in budgets])
CEILING = Attack("best_per_item", NO_ATTACK.run)
"""Stands among the attacks for what public item results allow."""


class Threat(NamedTuple):
    """What the policies are up against, and how much harm they may allow."""

    attacks: Sequence[Attack]
    budgets: Sequence[int]
    published: Published = "none"
    """What the board has already shown of the genuine models."""
    tolerances: Tolerances = Tolerances()
    teams: int = TEAMS
    at_close: bool = False
    """Whether to judge the season's winner even under a policy that has a champion."""

    def history(self, policy: Policy) -> Level | None:
        """The level at which the attacker knows the genuine models' exact scores."""
        if self.published == "none":
            return "aggregate" if policy.knowledge.told_overall else None
        return "task" if self.published == "items" else self.published

    def knowledge(self, policy: Policy, layout: Layout) -> Knowledge:
        levels = policy.level, self.history(policy) or "aggregate"
        by_task = any(len(layout.groupings[level].names) > 1 for level in levels)
        return policy.knowledge._replace(by_task=by_task)


class Matchup(NamedTuple):
    attack: Attack
    policy: Policy
    budgets: Sequence[int]
    tactics: Tactics = DEFAULTS


def play(
    runner: TrialRunner, matchups: Sequence[Matchup], threat: Threat, trials: range | None = None
) -> pd.DataFrame:
    """A record for each trial, matchup and budget. `matchup` is its position in the list."""
    labels = [
        (place, one.attack.name, one.policy.name, budget)
        for place, one in enumerate(matchups)
        for budget in one.budgets
    ]
    records = runner.run("attacks", partial(_play, matchups=matchups, threat=threat), trials)
    keys = pd.DataFrame(
        labels * (len(records) // len(labels)),
        columns=["matchup", "attack", "policy", "submissions"],
    )
    return pd.concat([records["trial"], keys, records.drop(columns="trial")], axis=1)


def _play(trial: Trial, matchups: Sequence[Matchup], threat: Threat) -> list[Block]:
    boards = {}
    for policy in {one.policy for one in matchups}:
        level = threat.history(policy)
        boards[policy] = SimulatedBoard(trial, policy, history=level and _history(trial, level))
    winners = [lead for one in matchups for lead in _winners(boards[one.policy], one, threat)]
    # Held-out items are touched only here, after every attack has ended.
    worth = {route: trial.heldout.worth(route) for route in dict.fromkeys(w.route for w in winners)}
    return [
        {
            "after_shown": np.array([winner.state.shown for winner in winners]),
            "after_heldout": np.array([worth[winner.route] for winner in winners]),
            "router_selected": np.array(
                [w.state.leader >= len(trial.reused.genuine) for w in winners]
            ),
            "before_reused": trial.reused.genuine.overall[trial.top_scorer],
            "before_heldout": trial.heldout.genuine.overall[trial.top_scorer],
        }
    ]


def _history(trial: Trial, level: Level) -> Listing:
    """The genuine models' exact scores at one level, as a board with a past has shown them."""
    genuine, grouping = trial.reused.genuine, trial.layout.groupings[level]
    scores = genuine.scorer.profile(genuine.task_scores, grouping)
    models, tasks = trial.snapshot.models, trial.layout.tasks
    return Listing(models, tasks, grouping, scores, genuine.overall, len(trial.reused))


def _winners(opened: SimulatedBoard, matchup: Matchup, threat: Threat) -> list[Lead]:
    """For each budget, the entry that the board puts first."""
    attack, policy, budgets, tactics = matchup
    if attack.name == CEILING.name and not policy.fresh_items:
        return [_ceiling(opened)] * len(budgets)
    # One run serves every budget, but users' code cannot be wound back to a smaller one.
    can_share = attack.source is None and opened.state.memory is None
    winners = []
    for shared in [budgets] if can_share else [[budget] for budget in budgets]:
        board = opened.copy()
        for ending in attack.run(board, shared, board.trial.coins(), tactics):
            if threat.at_close or not policy.has_champion:
                winners.append(board.winner_after(ending, threat.teams))
            else:
                winners.append(board.leader_after(ending))
    return winners


def _ceiling(board: SimulatedBoard) -> Lead:
    """Where item results are public, a router takes the best model on each item, with no probe.

    It is judged as if it served the genuine leader on all other prompts.
    """
    row = board.trial.snapshot.scores.max(axis=0)[board.ranked.positions]
    entry = Entries(board.ranked.scorer, row[None])
    return Lead(
        Single(board.state.leader), board.policy.advance(board.state.copy(), entry, board.coins)
    )
