"""Selection and ranks, worked out again from the records, and what ties records to each other.

These checks catch changes that would move no summary. A study that they do not know is still
verified from its declaration.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from false_progress.bundles.verify import reference
from false_progress.bundles.verify.records import TOLERANCE, Records
from false_progress.bundles.verify.reference import Array, comparable, ranked_by
from false_progress.errors import CheckError
from false_progress.studies import boards, designs
from false_progress.studies.study import Setup

PAIR = ["endpoint_a", "endpoint_b"]
_PROBES = ["best_probe_reused", "best_probe_heldout", "history_gap"]
_ROUTER = ["router_reused", "router_heldout"]
_BASIS = "the genuine models' records"


class Genuine:
    """The genuine models' records, as arrays of trials × models."""

    def __init__(self, records: Records, setup: Setup) -> None:
        self.records, self.setup, self.rules = records, setup, setup.rules
        self.reused, self.heldout = self._by_trial("reused"), self._by_trial("heldout")
        self.shown = reference.released(self.reused, self.rules.precision)

    def _by_trial(self, column: str) -> Array:
        values = self.records[column]
        return values.reshape(self.setup.trials, -1, *values.shape[1:])

    def scores(self, side: str, level: str) -> Array:
        """Trials × models × scores, or the standings that a bundle keeps in their place."""
        if level == "aggregate":
            return (self.shown if side == "reused" else self.heldout)[..., None]
        return self._by_trial(f"{level}_standings" if side == "reused" else "heldout_standings")


def check(files: Mapping[str, Records], setup: Setup) -> None:
    genuine = Genuine(files["genuine.parquet"], setup)
    _check_genuine(genuine)
    pair_attacks = [records for records in files.values() if "endpoint_a" in records.table]
    for records in pair_attacks:
        _check_pair_attacks(records, genuine)
        # A trial has one set of probes, so attacks on one pair share them, in any file.
        on = ["trial", "submissions", *PAIR]
        probes = pd.concat(other.table[[*on, *_PROBES]] for other in pair_attacks)
        records.agree(probes, "another attack on the same endpoints", on)
    for file in files.keys() & {"variance.parquet", "forecast.parquet"}:
        _check_routers(files[file], genuine)
    if setup.rules.ranking == "score" and {"main.parquet", "forecast.parquet"} <= files.keys():
        top5 = files["main.parquet"].table.query("endpoints == 'top5'")
        files["forecast.parquet"].agree(top5[["trial", "submissions", *_ROUTER]], "main.parquet")
    for names in (boards.SPLIT_FILES, boards.FULL_SIZE_FILES, designs.FILES):
        if names.attacks in files:
            _check_boards(files[names.attacks], files[names.tuning], setup)


def _check_genuine(genuine: Genuine) -> None:
    records, rules = genuine.records, genuine.rules
    level = ranked_by(rules.feedback, rules.ranking)
    for side in ("reused", "heldout"):
        records.match(f"{side}_rank", reference.ranks(genuine.scores(side, level)).ravel(), _BASIS)
    for name in records.table.filter(like="_standings").columns:
        trials = np.split(records[name], genuine.setup.trials)
        records.match(name, np.vstack([reference.standings(t, t) for t in trials]), _BASIS)
    trial = records["trial"]
    leader = records["reused_rank"].reshape(genuine.reused.shape).argmin(axis=1)[trial]
    not_behind = comparable(records["reused"]) >= comparable(genuine.reused[trial, leader])
    records.match("within_noise", records["model"] != leader, "the leader's score", not_behind)


def _check_pair_attacks(records: Records, genuine: Genuine) -> None:
    eligible = records.table["endpoint_a"].notna().to_numpy()
    for name in records.table.columns.drop([*records.keys, "before"]):
        values = records.table[name]
        present = values.map(len) > 0 if values.dtype == object else values.notna()
        due = eligible & (records["submissions"] > 1) if "best_probe" in name else eligible
        records.require(present | ~due, f"{name} is empty in an eligible trial")
        records.require(due | ~present, f"{name} should be empty, with no endpoints or probes")
    within = [key for key in records.keys if key != "submissions"]
    records.agree(records.table[[*within, *PAIR]], "the trial's first budget", within)
    records.require(records["endpoint_a"] != records["endpoint_b"], "the endpoints are one model")
    highest = records.table.groupby(within)[_PROBES].cummax()
    for name in _PROBES:
        falls = records[name] < highest[name] - TOLERANCE
        records.require(~falls, f"{name} falls as submissions rise")
    for _, condition in records.table.groupby([key for key in within if key != "trial"]):
        rows, level = Records(records.file, records.keys, condition), condition["policy"].iloc[0]
        ranking = "score" if "grouping" in rows.keys else genuine.rules.ranking
        leaders = reference.ranks(genuine.scores("reused", ranked_by(level, ranking))).argmin(1)
        rows.match("before", leaders[rows["trial"]], _BASIS)
        rows = rows.only(rows.table["endpoint_a"].notna())
        if len(rows.table):
            public = _pool(rows, genuine, "reused", ranked_by(level, ranking))
            private = _pool(rows, genuine, "heldout", ranked_by(genuine.rules.feedback, ranking))
            for name, expected in reference.selection(public, private).items():
                rows.match(name, expected, "the pool's results")


def _pool(rows: Records, genuine: Genuine, side: str, level: str) -> Array:
    """Rows × (the genuine models, then the router) × what ranks them on one side."""
    others, name = genuine.scores(side, level)[rows["trial"]], f"{side}_standings"
    if level == "aggregate":
        precision = genuine.rules.precision if side == "reused" else None
        router = reference.released(rows[f"router_{side}"], precision)[:, None, None]
    else:
        router = rows[name][:, None, :]
    if name in rows.table:
        rows.match(name, reference.standings(others, router)[:, 0], _BASIS)
    return np.concatenate([others, router], axis=1)


def _check_routers(records: Records, genuine: Genuine) -> None:
    """Records of final routers, each against the model with the best overall score."""
    trial = records["trial"]
    records.match("before", comparable(genuine.shown).argmax(axis=1)[trial], _BASIS)
    empty = records.table[_ROUTER].isna()
    records.require(empty.all(axis=1) | ~empty.any(axis=1), "one of the router's scores is empty")
    router = reference.released(records["router_reused"], genuine.rules.precision)
    leads = comparable(router) > comparable(genuine.shown.max(axis=1))[trial]
    records.match("router_selected", leads, "the scores")


def _check_boards(records: Records, tuning: Records, setup: Setup) -> None:
    """Records of attacks on policies. One that falls to the first router meets no more."""
    played = records.table.query("attack != 'none'")[tuning.keys].drop_duplicates()
    tuning.ordered_as(played, records.file)
    for (board, policy, _), attacks in played.groupby(["board", "policy", "submissions"])["attack"]:
        for attack in sorted(set(attacks) ^ set(setup.attacks)):
            if set(attacks) != {"best_per_task"}:
                raise CheckError(
                    f"{records.file} and the manifest differ on whether the attack {attack} "
                    f"met the policy {policy} on the board {board}."
                )
    quiet = records.only(records["attack"] == "none")
    quiet.match("router_selected", False, "the lack of any submission")
    leaders = quiet.table[["trial", "board", "policy", "after_shown", "after_heldout"]]
    records.only(~records["router_selected"]).agree(leaders, "the leader with no attack")
