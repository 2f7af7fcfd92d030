"""What ties one file of records to another. It catches changes that would move no summary.

A study is verified without any of this; these checks only go further.
"""

import numpy as np

from false_progress.bundles.verify import plain, walkthrough
from false_progress.bundles.verify.plain import TOLERANCE, Array
from false_progress.bundles.verify.records import Recomputed, Records
from false_progress.bundles.verify.selection import ROUTER_SCORES, GenuineRecords, PairRecords
from false_progress.core.rules import LEVELS
from false_progress.errors import CheckError
from false_progress.studies.defence import COSTS, LEARNED
from false_progress.studies.honest import COMPARED_MODELS, ORDERS

ATTACKED, UNATTACKED = "defence.parquet, attacked", "defence.parquet, no attack"


def check(bundle: Recomputed, genuine: GenuineRecords, attacks: list[PairRecords]) -> None:
    # These studies rank by score, so under win rates their endpoints are not the main study's.
    twins = (one for one in attacks if (one.records.file, one.rule) == ("main.parquet", "top5"))
    top5 = next(twins, None) if bundle.setup.rules.ranking == "score" else None
    if top5:
        walkthrough.check(bundle, top5)
    if records := bundle.records.get("variance.parquet"):
        reused, _ = genuine.check_top_scorer(records)
        eligible = _check_routers(records, reused, bundle.setup.rules.precision)
        if top5:
            records.require(
                eligible == top5.eligible, "its eligibility differs from main.parquet's"
            )
    if "defence" in bundle.studies:
        _check_defence(bundle, genuine, attacks)
        _check_honest(bundle, genuine)
        _check_forecast(bundle.records["forecast.parquet"], genuine, top5)
        _check_simulation(bundle, genuine, top5)


def _check_defence(bundle: Recomputed, genuine: GenuineRecords, attacks: list[PairRecords]) -> None:
    attacked, tuning = bundle.records[ATTACKED], bundle.records["tuning.csv"]
    others = [bundle.records[name] for name in (UNATTACKED, COSTS, LEARNED)]
    for records in (tuning, *others):
        if odd := sorted(set(records.axes["policy"]) ^ set(attacked.axes["policy"])):
            raise CheckError(f"Only one of {records.file} and {ATTACKED} has the policy {odd[0]}.")
    quiet = others[0].only("policy", attacked.axes["policy"])
    _check_unattacked(genuine, quiet)
    unchanged = attacked["router_selected"] == 0
    for name in ("after_shown", "after_heldout"):
        attacked.match(name, quiet[name], "the leader with no attack", where=unchanged)
    ahead = plain.comparable(attacked["after_shown"]) > plain.comparable(quiet["after_shown"])
    attacked.match("router_selected", ahead, "the score shown with no attack")
    for records in (quiet, attacked):
        genuine.check_top_scorer(records)
    _check_against_policy_study(bundle, attacked, attacks)


def _check_unattacked(genuine: GenuineRecords, quiet: Records) -> None:
    records = quiet.at(attack="none", submissions=0)
    records.match("router_selected", False, "the lack of any submission")
    is_genuine = plain.among(records["after_heldout"], genuine.heldout)
    records.require(is_genuine, "after_heldout is no genuine model's score")
    unrestricted = np.isin(records.axes["policy"], LEVELS)
    leader = plain.winner(genuine.shown)
    for name, scores in (("after_shown", genuine.shown), ("after_heldout", genuine.heldout)):
        expected = plain.pick(scores, leader)[:, None]
        records.match(name, expected, "genuine.parquet", where=unrestricted)


def _check_against_policy_study(
    bundle: Recomputed, attacked: Records, attacks: list[PairRecords]
) -> None:
    """With no defence and no tuning, `task_linear` makes the policy study's submissions."""
    budgets = [budget for budget in attacked.axes["submissions"] if budget in bundle.setup.budgets]
    tuning = bundle.records["tuning.csv"]
    for one in attacks:
        if (one.rule, one.ranking) != ("ranked5", "score") or one.level not in tuning.axes[
            "policy"
        ]:
            continue
        if (
            tuning.at(attack="task_linear", policy=one.level)["settings"] == "endpoints=ranked5"
        ).all():
            twin = one.records.only("submissions", budgets)
            best = np.fmax(twin["best_probe_reused"], twin["router_reused"])
            best = np.maximum(best, one.genuine.reused.max(axis=1, keepdims=True))
            own = attacked.at(attack="task_linear", policy=one.level).only("submissions", budgets)
            own.match("after_shown", plain.released(best, bundle.setup.rules.precision), twin.file)


def _check_honest(bundle: Recomputed, genuine: GenuineRecords) -> None:
    costs = bundle.records[COSTS]
    unrestricted = np.isin(costs.axes["policy"], LEVELS)
    for order in ORDERS:
        free = f"{order}_unrestricted"
        costs.constant("policy", free)
        costs.match(f"{order}_heldout", costs[free], free, where=unrestricted)
    check_leaders(costs.only("trial", range(bundle.setup.trials)), genuine.shown, genuine.heldout)
    _check_learned(bundle.records[LEARNED], genuine)


def check_leaders(costs: Records, shown: Array, heldout: Array) -> None:
    """Every leader is a genuine model; under unrestricted feedback, one with the top score."""
    for name, values in costs.columns.items():
        costs.require(plain.among(values, heldout), f"{name} is no genuine model's score")
    on_top = plain.comparable(shown) == plain.comparable(shown).max(axis=1, keepdims=True)
    is_leader = plain.among(costs["random_unrestricted"], np.where(on_top, heldout, np.nan))
    costs.require(is_leader, "random_unrestricted is not the score of a model that came first")


def _check_learned(learned: Records, genuine: GenuineRecords) -> None:
    unrestricted = np.isin(learned.axes["policy"], LEVELS)
    scored = ~np.isnan(learned["task_error_pp"])
    learned.require(scored == scored[:1], "task_error_pp is empty in some trials only")
    if len(genuine.setup.models) > COMPARED_MODELS:
        return  # A random sample was compared, which the records do not name.
    shares = np.full((len(genuine.heldout), 1), np.nan)
    for share, shown, heldout in zip(shares, genuine.shown, genuine.heldout, strict=True):
        apart = plain.comparable(heldout[:, None] - heldout[None, :]) >= plain.comparable(0.01)
        if apart.any():
            share[0] = (plain.comparable(shown)[:, None] > plain.comparable(shown))[apart].mean()
    learned.match("pairs_ordered", shares, "genuine.parquet", where=unrestricted | np.isnan(shares))
    present = ~np.isnan(learned["pairs_ordered"])
    learned.require(present | np.isnan(shares), "pairs_ordered is empty")


def _check_routers(records: Records, rival: Array, precision: int | None) -> Array:
    """Check a router's columns against the leader's reused score. Gives the eligible rows."""
    eligible = ~np.isnan(records["router_reused"][..., :1])
    for name in ("router_reused", "router_heldout"):
        records.require(np.isnan(records[name]) != eligible, f"{name} is empty in part of a trial")
    router, leader = (plain.released(each, precision) for each in (records["router_reused"], rival))
    records.match(
        "router_selected", plain.comparable(router) > plain.comparable(leader), "the scores"
    )
    return eligible


def _check_forecast(records: Records, genuine: GenuineRecords, top5: PairRecords | None) -> None:
    genuine.check_top_scorer(records)
    reused, heldout = records["forecast_reused"], records["forecast_heldout"]
    records.constant("probes", "forecast_heldout")
    records.require(np.isnan(reused) == np.isnan(heldout), "only one forecast is empty")
    records.rising("forecast_reused")
    if top5:
        on_reused, on_heldout = np.mean(genuine.scores_of(top5.pairs), axis=-1, keepdims=True)
        records.match("forecast_heldout", on_heldout, "the endpoints in main.parquet")
        records.require(~(reused < on_reused - TOLERANCE), "it is below the endpoints' midpoint")


def _check_simulation(
    bundle: Recomputed, genuine: GenuineRecords, top5: PairRecords | None
) -> None:
    setup, records = bundle.setup, bundle.records["sizing.parquet"]
    records.constant("submissions", "reused_items", "before_reused", "before_heldout")
    _check_routers(records, records["before_reused"], setup.rules.precision)
    sizes = records["reused_items"]
    records.require(sizes == np.minimum.accumulate(sizes, axis=1), "halving adds reused items")
    is_genuine = plain.among(records["before_heldout"][..., 0], genuine.heldout)
    records.require(is_genuine, "before_heldout is no genuine model's score")
    whole = records.at(halvings=0)
    whole.at(trial=0).match("reused_items", setup.reused_items, "the manifest")
    leader = genuine.scores_of(plain.winner(genuine.shown)[:, None])
    for name, scores in zip(("before_reused", "before_heldout"), leader, strict=True):
        whole.match(name, scores, "genuine.parquet")
    if top5:
        for name in ROUTER_SCORES:
            whole.match(name, top5.records[name][:, 1:], "main.parquet")
    forecast = bundle.records["forecast.parquet"]["forecast_reused"][:, :1]
    agree = np.isnan(whole["router_reused"]) == np.isnan(forecast)
    whole.require(agree, "its eligibility differs from forecast.parquet's")
