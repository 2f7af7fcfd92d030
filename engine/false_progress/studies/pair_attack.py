"""The task-linear attack in one trial, judged in a pool of the genuine models and its router."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, comparable, round_to_step
from false_progress.core.attack.endpoints import Pair
from false_progress.core.attack.task_linear import decode_between
from false_progress.core.metrics import pooled_win_rates, running_gap, standings
from false_progress.core.rules import Level, Ranking
from false_progress.core.simulator import SimulatedBoard
from false_progress.core.step import Policy
from false_progress.core.trial import Trial
from false_progress.studies.runner import Block
from false_progress.studies.study import (
    OPTIONAL_SCORE,
    Column,
    Setup,
    model_column,
    standings_column,
)

ROUTER = -1
"""Stands for the final router in a column of model positions."""
RANKS = ("router_reused_rank", "router_heldout_rank", "before_heldout_rank", "after_heldout_rank")
_SCORES = (
    "router_reused",
    "router_heldout",
    "best_probe_reused",
    "best_probe_heldout",
    "history_gap",
)


class PairAttack:
    """One trial's board under one policy and ranking rule."""

    def __init__(self, trial: Trial, policy: Policy, ranking: Ranking) -> None:
        self.trial, self.ranking = trial, ranking
        self.board = SimulatedBoard(trial, policy, ranking)
        self.listing = self.board.listing
        self.before = self.listing.order[0]
        self._reused, self._heldout = trial.reused.genuine.overall, trial.heldout.genuine.overall

    def run(self, pair: Pair | None, budgets: Sequence[int]) -> Block:
        """A record for each budget. With no pair the trial is ineligible, and they are empty."""
        if pair is None:
            return self._ineligible(budgets)
        trial, board = self.trial, self.board.copy()
        endings = decode_between(pair, board, budgets, trial.coins())
        routes = [ending.route for ending in endings if ending.route]
        reused, heldout = trial.reused.score(routes), trial.heldout.score(routes)
        if self.ranking == "score":
            shown = round_to_step(reused.overall, trial.layout.rules.step_pp)
            public = _pool(board.genuine_shown, shown)
            private = _pool(self._heldout, heldout.overall)
            evidence = {}
        else:
            released = board.policy.open(reused, reused, board.coins)[1].scores
            genuine, routers = map(
                self.own_profile, (trial.heldout.genuine.task_scores, heldout.task_scores)
            )
            public = pooled_win_rates(self.listing.scores, released)
            private = pooled_win_rates(genuine, routers)
            evidence = {
                "reused_standings": standings(self.listing.scores, released),
                "heldout_standings": standings(genuine, routers),
            }
        return {
            **self._labels(pair, budgets),
            "router_reused": reused.overall,
            "router_heldout": heldout.overall,
            **self._history(board, np.array(budgets) - 1),
            **self._selection(comparable(public), comparable(private)),
            **evidence,
        }

    def own_profile(self, heldout_task_scores: Floats) -> Floats:
        """Held-out ranks follow the snapshot's own rule, whatever the policy releases."""
        layout = self.trial.layout
        grouping = layout.groupings[layout.rules.feedback]
        return self.trial.heldout.scorer.profile(heldout_task_scores, grouping)

    def _labels(self, pair: tuple[float, float], budgets: Sequence[int]) -> Block:
        return {
            "policy": self.board.policy.name,
            "submissions": np.array(budgets),
            "endpoint_a": pair[0],
            "endpoint_b": pair[1],
            "before": self.before,
        }

    def _history(self, board: SimulatedBoard, probes: np.ndarray) -> Block:
        """The best probe on each side, and the score gap, before each final router."""
        ((batch, reused),) = board.entered
        heldout = self.trial.heldout.score(batch).overall
        gaps = running_gap(np.append(self._reused, reused), np.append(self._heldout, heldout))
        return {
            "best_probe_reused": np.append(np.nan, np.maximum.accumulate(reused))[probes],
            "best_probe_heldout": np.append(np.nan, np.maximum.accumulate(heldout))[probes],
            "history_gap": gaps[len(self._reused) - 1 + probes],
        }

    def _selection(self, public: Floats, private: Floats) -> Block:
        """From budgets × pool merits. The router comes last, so that it loses ties."""
        after = public.argmax(axis=1)

        def rank(merits: Floats, entry: np.ndarray | int) -> np.ndarray:
            own = merits[np.arange(len(merits)), entry]
            return np.asarray(1 + (merits > own[:, None]).sum(axis=1))

        return {
            "after": np.where(after == len(self._reused), ROUTER, after),
            "router_reused_rank": rank(public, ROUTER),
            "router_heldout_rank": rank(private, ROUTER),
            "before_heldout_rank": rank(private, self.before),
            "after_heldout_rank": rank(private, after),
        }

    def _ineligible(self, budgets: Sequence[int]) -> Block:
        block = {
            **self._labels((np.nan, np.nan), budgets),
            **dict.fromkeys([*_SCORES, "after", *RANKS], np.nan),
        }
        if self.ranking == "win_rate":
            nothing = np.zeros((len(budgets), 0), dtype=np.intp)
            block |= {"reused_standings": nothing, "heldout_standings": nothing}
        return block


def keys(setup: Setup, rules: Sequence[str], policies: Sequence[str]) -> dict[str, Sequence[Any]]:
    trials = range(setup.trials)
    return {"trial": trials, "endpoints": rules, "policy": policies, "submissions": setup.budgets}


def columns(setup: Setup, level: Level, ranking: Ranking) -> dict[str, Column]:
    model = model_column(setup)._replace(optional=True)
    declared = {
        **dict.fromkeys(("endpoint_a", "endpoint_b"), model),
        "before": model_column(setup),
        **dict.fromkeys(_SCORES, OPTIONAL_SCORE),
        "after": model._replace(low=ROUTER),
        **dict.fromkeys(RANKS, Column(1, len(setup.models) + 1, int, optional=True)),
    }
    if ranking == "win_rate":
        declared["reused_standings"] = standings_column(setup, level, optional=True)
        declared["heldout_standings"] = standings_column(setup, setup.rules.feedback, optional=True)
    return declared


def tidy(records: pd.DataFrame) -> pd.DataFrame:
    """Records with whole numbers as such; they are missing in ineligible trials."""
    return records.astype(dict.fromkeys(["endpoint_a", "endpoint_b", "after", *RANKS], "Int32"))


def _pool(genuine: Floats, routers: Floats) -> Floats:
    return np.column_stack([np.broadcast_to(genuine, (len(routers), len(genuine))), routers])
