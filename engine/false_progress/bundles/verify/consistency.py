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
_BASIS = "the genuine models' results"


def check(files: Mapping[str, Records], setup: Setup) -> None:
    genuine, rules = files["genuine.parquet"], setup.rules
    for side in ("reused", "heldout"):
        scores = _by_trial(genuine, setup, side, ranked_by(rules.feedback, rules.ranking))
        genuine.match(f"{side}_rank", reference.ranks(scores).ravel(), _BASIS)
    pair_attacks = [records for records in files.values() if "endpoint_a" in records.table]
    for records in pair_attacks:
        _check_probes(records, pair_attacks)
        conditions = [key for key in records.keys if key not in ("trial", "submissions")]
        for _, condition in records.table.groupby(conditions):
            _check_selection(Records(records.file, records.keys, condition), genuine, setup)
    for file in files.keys() & {"variance.parquet", "forecast.parquet"}:
        routers = files[file]  # Each faces the model with the best overall score.
        shown = comparable(_by_trial(genuine, setup, "reused", "aggregate")[routers["trial"], :, 0])
        routers.match("before", shown.argmax(axis=1), _BASIS)
        own = comparable(reference.released(routers["router_reused"], rules.precision))
        routers.match("router_selected", own > shown.max(axis=1), "the scores")
    if rules.ranking == "score" and {"main.parquet", "forecast.parquet"} <= files.keys():
        top5 = files["main.parquet"].table.query("endpoints == 'top5'")
        same_routers = top5[["trial", "submissions", "router_reused", "router_heldout"]]
        files["forecast.parquet"].agree(same_routers, "main.parquet")
    for names in (boards.SPLIT_FILES, boards.FULL_SIZE_FILES, designs.FILES):
        if names.attacks in files:
            _check_boards(files[names.attacks], files[names.tuning], setup)


def _by_trial(genuine: Records, setup: Setup, side: str, level: str) -> Array:
    """Trials × models × scores, or the standings that a bundle keeps in their place."""
    if level == "aggregate":
        scores = _as_ranked(genuine[side], setup, side)
    else:
        scores = genuine[f"{level}_standings" if side == "reused" else "heldout_standings"]
    return scores.reshape(setup.trials, len(setup.models), -1)


def _as_ranked(overall: Array, setup: Setup, side: str) -> Array:
    return reference.released(overall, setup.rules.precision if side == "reused" else None)


def _check_probes(records: Records, pair_attacks: list[Records]) -> None:
    """A trial has one set of probes, so attacks on one pair share them, in any file."""
    eligible = records.table["endpoint_a"].notna().to_numpy()
    for name in records.table.columns.drop([*records.keys, "before"]):
        values = records.table[name]
        present = values.map(len) > 0 if values.dtype == object else values.notna()
        due = eligible & (records["submissions"] > 1) if "best_probe" in name else eligible
        records.require(present == due, f"{name} should be given just where there was an attack")
    within = [key for key in records.keys if key != "submissions"]
    records.agree(records.table[[*within, *PAIR]], "the trial's first budget", within)
    highest = records.table.groupby(within)[_PROBES].cummax()
    for name in _PROBES:
        falls = records[name] < highest[name] - TOLERANCE
        records.require(~falls, f"{name} falls as submissions rise")
    on = ["trial", "submissions", *PAIR]
    probes = pd.concat(other.table[[*on, *_PROBES]] for other in pair_attacks)
    records.agree(probes, "another attack on the same endpoints", on)


def _check_selection(rows: Records, genuine: Records, setup: Setup) -> None:
    """Of attacks that were all told the same scores."""
    ranking = "score" if "grouping" in rows.keys else setup.rules.ranking
    public = ranked_by(rows.table["policy"].iloc[0], ranking)
    leaders = reference.ranks(_by_trial(genuine, setup, "reused", public)).argmin(axis=1)
    rows.match("before", leaders[rows["trial"]], _BASIS)
    rows, pools = rows.only(rows.table["endpoint_a"].notna()), []
    if rows.table.empty:
        return
    for side, level in (("reused", public), ("heldout", ranked_by(setup.rules.feedback, ranking))):
        others, name = _by_trial(genuine, setup, side, level)[rows["trial"]], f"{side}_standings"
        router = _as_ranked(rows[f"router_{side}"], setup, side)[:, None, None]
        if level != "aggregate":
            router = rows[name][:, None, :]
        if name in rows.table:
            rows.match(name, reference.standings(others, router)[:, 0], _BASIS)
        pools.append(np.concatenate([others, router], axis=1))
    for name, expected in reference.selection(*pools).items():
        rows.match(name, expected, "the pool's results")


def _check_boards(records: Records, tuning: Records, setup: Setup) -> None:
    """Records of attacks on policies. One that falls to the first router meets no more."""
    played = records.table.query("attack != 'none'")[tuning.keys].drop_duplicates()
    tuning.ordered_as(played, records.file)
    for (board, policy, _), attacks in played.groupby(["board", "policy", "submissions"])["attack"]:
        differing = sorted(set(attacks) ^ set(setup.attacks))
        if differing and set(attacks) != {"best_per_task"}:
            raise CheckError(
                f"{records.file} and the manifest differ on whether the attack {differing[0]} "
                f"met the policy {policy} on the board {board}."
            )
    quiet = records.only(records["attack"] == "none")
    quiet.match("router_selected", False, "the lack of any submission")
    leaders = quiet.table[["trial", "board", "policy", "after_shown", "after_heldout"]]
    records.only(~records["router_selected"]).agree(leaders, "the leader with no attack")
