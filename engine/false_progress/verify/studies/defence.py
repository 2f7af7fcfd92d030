"""The defence study: every attack against every policy that the records name."""

from itertools import product

import numpy as np
import pandas as pd

from false_progress.errors import CheckError
from false_progress.verify import plain, tables
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.contest import Contest
from false_progress.verify.genuine import Genuine
from false_progress.verify.manifest import LEVELS
from false_progress.verify.records import (
    FLAG,
    SCORE,
    Column,
    Records,
    labels_of,
    require_columns,
    to_grid,
)

FILE = "defence.parquet"
BUDGETS = [2**power for power in range(10)]
TOLERANCES_PP = {"selection_loss_pp": 1, "inflation_pp": 2}
_ATTACKS = ("best_per_task", "best_of_k", "task_linear", "hill_climb", "downgrade")
_KEYS = ("trial", "attack", "policy", "submissions")
_SHOWN = Column(-10, 10)  # Noise can carry a score outside 0 to 1.


def check(audit: Audit, genuine: Genuine, contests: list[Contest]) -> None:
    quiet, attacked = _read(audit)
    _check_unattacked(genuine, quiet)
    unchanged = attacked["router_selected"] == 0
    for name in ("after_shown", "after_heldout"):
        attacked.match(name, quiet[name], "the leader with no attack", where=unchanged)
    ahead = plain.tenths(attacked["after_shown"]) > plain.tenths(quiet["after_shown"])
    attacked.match("router_selected", ahead, "the score shown with no attack")
    for records in (quiet, attacked):
        after = records["after_shown"], records["after_heldout"]
        metrics = plain.harms(genuine.check_top_scorer(records), after)
        measured = Records(
            FILE, records.axes, {**metrics, "router_selected": records["router_selected"]}
        )
        for attack, policy in product(records.axes["attack"], records.axes["policy"]):
            audit.summarise(
                Condition("defence", attack, policy, "ranked5"),
                records.axes["submissions"],
                measured.at(attack=attack, policy=policy).columns,
            )
    _check_tuning(audit, attacked)
    _check_against_policy_study(audit, attacked, contests)


def _read(audit: Audit) -> tuple[Records, Records]:
    """The records with no attack, and the rest."""
    table = audit.bundle.table(FILE)
    columns = {
        "after_shown": _SHOWN,
        "after_heldout": SCORE,
        "router_selected": FLAG,
        "before": audit.model,
    }
    require_columns(FILE, table, [*_KEYS, *columns])
    policies = labels_of(FILE, table, "policy")
    attacks = [name for name in labels_of(FILE, table, "attack") if name != "none"]
    if absent := [name for name in _ATTACKS if name not in attacks]:
        raise CheckError(f"{FILE} has no records of the attack {absent[0]}.")
    quiet = table["attack"] == "none"
    for name, rows, names, budgets in (
        (f"{FILE}, no attack", table[quiet], ["none"], [0]),
        (FILE, table[~quiet], attacks, BUDGETS),
    ):
        labels = range(audit.protocol.trials), names, policies, budgets
        audit.records[name] = to_grid(name, rows, dict(zip(_KEYS, labels, strict=True)), columns)
    return audit.records[f"{FILE}, no attack"], audit.records[FILE]


def _check_unattacked(genuine: Genuine, quiet: Records) -> None:
    records = quiet.at(attack="none", submissions=0)
    records.match("router_selected", False, "the lack of any submission")
    is_genuine = plain.among(records["after_heldout"], genuine.heldout)
    records.require(is_genuine, "after_heldout is no genuine model's score")
    unrestricted = np.isin(records.axes["policy"], LEVELS)
    leader = plain.winner(genuine.shown)
    for name, scores in (("after_shown", genuine.shown), ("after_heldout", genuine.heldout)):
        expected = plain.pick(scores, leader)[:, None]
        records.match(name, expected, "genuine.parquet", where=unrestricted)


def _check_tuning(audit: Audit, attacked: Records) -> None:
    """Its shape only: the pilot trials that chose the settings are not recorded."""
    file, keys = "tuning.csv", list(_KEYS[1:])
    found = audit.bundle.table(file)
    require_columns(file, found, ["benchmark", *keys, "settings"])
    labels_of(file, found, "settings")
    rows = pd.DataFrame(list(product(*(attacked.axes[key] for key in keys))), columns=keys)
    expected = rows.assign(benchmark=audit.bundle.name)
    tables.compare(file, found.drop(columns="settings"), expected, keys, FILE)
    audit.tables[file] = found, keys


def settings(audit: Audit) -> dict[tuple[str, str], list[str]]:
    """For each attack and policy, the attacker's settings by rising budget."""
    chosen: dict[tuple[str, str], list[str]] = {}
    table = audit.tables["tuning.csv"][0].sort_values("submissions")
    for attack, policy, setting in table[["attack", "policy", "settings"]].to_numpy():
        chosen.setdefault((attack, policy), []).append(setting)
    return chosen


def _check_against_policy_study(audit: Audit, attacked: Records, contests: list[Contest]) -> None:
    """With no defence and no tuning, `task_linear` makes the policy study's submissions."""
    budgets = [budget for budget in BUDGETS if budget in audit.protocol.budgets]
    chosen = settings(audit)
    for one in contests:
        untuned = set(chosen.get(("task_linear", one.level), ())) == {"endpoints=ranked5"}
        if untuned and (one.rule, one.ranking) == ("ranked5", "score"):
            twin = one.records.only("submissions", budgets)
            best = np.fmax(twin["best_probe_reused"], twin["router_reused"])
            best = np.maximum(best, one.genuine.reused.max(axis=1, keepdims=True))
            own = attacked.at(attack="task_linear", policy=one.level).only("submissions", budgets)
            own.match("after_shown", plain.released(best, audit.protocol.precision), twin.file)


def check_lifespans(audit: Audit, summary: pd.DataFrame) -> None:
    rows = []
    for policy, own in summary[summary["study"] == "defence"].groupby("policy"):
        costs = own[own["metric"].str.startswith("honest_cost")]
        rows.append((policy, *_lifespan(own), costs["mean"].max(), costs["high"].max()))
    names = ["policy", "lifespan", "at_least", "limited_by", "honest_cost_pp", "honest_cost_high"]
    audit.check_table("lifespan.csv", pd.DataFrame(rows, columns=names), ["policy"])


def _lifespan(summary: pd.DataFrame) -> tuple[int, bool, str | None]:
    """The attack that sets it is the one furthest over a tolerance at the first failing budget."""
    harms = summary[summary["metric"].isin(TOLERANCES_PP)]
    highs, limits = harms["high"].to_numpy(), harms["metric"].map(TOLERANCES_PP).to_numpy()
    over = plain.tenths(highs / 100) > plain.tenths(limits / 100)
    for held, budget in zip([0, *BUDGETS], BUDGETS, strict=False):
        failing = over & (harms["submissions"] == budget).to_numpy()
        if failing.any():
            worst = plain.winner(np.where(failing, highs / limits / 100, 0))
            return held, False, harms["attack"].iloc[int(worst)]
    return BUDGETS[-1], True, None
