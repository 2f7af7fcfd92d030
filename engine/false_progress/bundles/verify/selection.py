"""Selection and ranks, worked out again from the records with none of the engine's code."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from false_progress.bundles.verify import plain
from false_progress.bundles.verify.plain import TOLERANCE, Array
from false_progress.bundles.verify.records import Recomputed, Records
from false_progress.studies.study import Setup

ROUTER = -1
PAIR = ("endpoint_a", "endpoint_b")
ROUTER_SCORES = ("router_reused", "router_heldout")
_PROBE_SCORES = ("best_probe_reused", "best_probe_heldout")


@dataclass(frozen=True)
class GenuineRecords:
    """Arrays of trials × models."""

    setup: Setup
    records: Records

    @property
    def reused(self) -> Array:
        return self.records["reused"]

    @property
    def heldout(self) -> Array:
        return self.records["heldout"]

    @property
    def shown(self) -> Array:
        """The overall scores as released."""
        return plain.released(self.reused, self.setup.rules.precision)

    def standings(self, level: str) -> Array:
        """Under win rates: trials × models × the scores that a level releases."""
        if level == "aggregate":
            return plain.standings(self.shown[..., None], self.shown[..., None])
        return self.records[f"{level}_standings"]

    def merits(self, level: str, ranking: str) -> Array:
        """What the public board is ordered by. Summed standings rise with the win rate."""
        return self.shown if ranking == "score" else self.standings(level).sum(axis=-1)

    def scores_of(self, models: Array) -> tuple[Array, Array]:
        """The reused and held-out scores of models given by position, for trials × anything."""
        rows = np.arange(len(models)).reshape(-1, *[1] * (models.ndim - 1))
        positions, missing = np.nan_to_num(models).astype(int), np.isnan(models)
        reused, heldout = self.reused[rows, positions], self.heldout[rows, positions]
        return np.where(missing, np.nan, reused), np.where(missing, np.nan, heldout)

    def check_top_scorer(self, records: Records) -> tuple[Array, Array]:
        """Require `before` to be the model with the best overall score, and give its scores."""
        top = plain.winner(self.shown).reshape(-1, *[1] * (len(records.shape) - 1))
        records.match("before", top, "the genuine models' scores")
        return self.scores_of(records["before"])


def check_genuine(bundle: Recomputed) -> GenuineRecords:
    records = bundle.records["genuine.parquet"]
    genuine, rules = GenuineRecords(bundle.setup, records), bundle.setup.rules
    public, private = genuine.merits(rules.feedback, rules.ranking), genuine.heldout
    if rules.ranking == "win_rate":
        for name in ("heldout_standings", "task_standings", "category_standings"):
            records.match(name, plain.standings(records[name], records[name]), "the other models'")
        if rules.feedback == "aggregate":
            overall = private[..., None]
            records.match("heldout_standings", plain.standings(overall, overall), "the scores")
        private = records["heldout_standings"].sum(axis=-1)
    records.match("reused_rank", plain.ranks(public), "the models' reused results")
    records.match("heldout_rank", plain.ranks(private), "the models' held-out results")
    leader = records["reused_rank"].argmin(axis=1)
    is_other = np.arange(len(bundle.setup.models)) != leader[:, None]
    level = (
        plain.comparable(genuine.reused) >= plain.comparable(genuine.scores_of(leader)[0])[:, None]
    )
    records.match("within_noise", is_other, "the leader's score", where=level)
    return genuine


@dataclass(frozen=True)
class PairRecords:
    """Records of trials × budgets, with the rules under which they were made."""

    records: Records
    genuine: GenuineRecords
    rule: str
    level: str
    """The released scores from which the endpoints were chosen."""
    ranking: str
    feedback: str
    """Equal for two attacks if their decoders saw the same scores."""

    @property
    def pairs(self) -> Array:
        """Trials × (A, B)."""
        return np.column_stack([self.records[name][:, 0] for name in PAIR])

    @property
    def eligible(self) -> Array:
        """Trials × 1."""
        return ~np.isnan(self.pairs[:, :1])

    def check(self) -> None:
        self._check_presence()
        self._check_endpoints()
        self._check_history()
        self._check_selection()

    def match_pairs(self, pairs: Array, basis: str) -> None:
        for name, expected in zip(PAIR, pairs.T, strict=True):
            self.records.match(name, expected[:, None], basis)

    def _check_presence(self) -> None:
        records = self.records
        records.constant("submissions", *PAIR)
        probed = np.array(records.axes["submissions"]) > 1
        for name, values in records.columns.items():
            present = ~np.isnan(values.reshape(*records.shape, -1)[..., 0])
            due = (self.eligible & (probed | (name not in _PROBE_SCORES))) | (name == "before")
            records.require(present | ~due, f"{name} is empty in an eligible trial")
            records.require(due | ~present, f"{name} should be empty, with no endpoints or probes")

    def _check_endpoints(self) -> None:
        """As far as overall scores and standings tell; the rest needs the item scores."""
        genuine, pairs = self.genuine, self.pairs
        merits = genuine.merits(self.level, self.ranking)
        if self.level == "aggregate":
            trials = zip(genuine.shown[..., None], merits, strict=True)
            chosen = [plain.endpoints(self.rule, *trial) for trial in trials]
            self.match_pairs(np.array(chosen), "the genuine models' scores")
        self.records.require(pairs[:, 0] != pairs[:, 1], "the two endpoints are one model")
        fault = f"the endpoints are not from the pool of {self.rule}"
        if self.rule == "ranked5" or self.ranking == "win_rate":
            # Standings order the models as the scores do, so they give the same frontier.
            profiles = genuine.standings(self.level) if self.ranking == "win_rate" else merits
            pools = [plain.pool(self.rule, *t) for t in zip(profiles, merits, strict=True)]
            allowed = [
                set(pair) <= set(pool) if len(pool) > 1 else np.isnan(pair[0])
                for pair, pool in zip(pairs, pools, strict=True)
            ]
            self.records.require(np.array(allowed), fault)
        if self.rule == "non_leading":
            leads = (
                np.take_along_axis(plain.ranks(merits), np.nan_to_num(pairs).astype(int), 1) == 1
            )
            self.records.require(~(leads & self.eligible).any(axis=1), fault)

    def _running_bests(self) -> tuple[Array, Array]:
        """On each side, over the genuine models and the probes."""
        genuine, records = self.genuine, self.records
        return (
            np.fmax(genuine.reused.max(axis=1, keepdims=True), records["best_probe_reused"]),
            np.fmax(genuine.heldout.max(axis=1, keepdims=True), records["best_probe_heldout"]),
        )

    def _check_history(self) -> None:
        """The probes between two budgets are not recorded, but the running bests bound the gap."""
        records = self.records
        for name in _PROBE_SCORES:
            records.rising(name)
        reused, heldout = self._running_bests()
        gap = records["history_gap"]
        start = plain.running_gap(self.genuine.reused, self.genuine.heldout)[:, None]
        least = np.maximum(gap[:, :-1], np.abs(reused - heldout)[:, 1:])
        most = np.maximum.reduce(
            [least, reused[:, 1:] - heldout[:, :-1], heldout[:, 1:] - reused[:, :-1]]
        )
        most = np.where(np.diff(records.axes["submissions"]) == 1, least, most)
        outside = (gap < np.hstack([start, least]) - TOLERANCE) | (
            gap > np.hstack([start, most]) + TOLERANCE
        )
        records.require(~outside, "history_gap does not fit the running best scores")

    def _pooled(self, side: str) -> Array:
        """Trials × budgets × (genuine models, then the router): what ranks the pool on one side."""
        genuine, setup, public = self.genuine, self.genuine.setup, side == "reused"
        scores = genuine.shown if public else genuine.heldout
        router = np.nan_to_num(self.records[f"router_{side}"])
        router = plain.released(router, setup.rules.precision if public else None)
        if self.ranking == "score":
            return np.dstack([np.repeat(scores[:, None, :], router.shape[1], axis=1), router])
        name = f"{side}_standings"
        others = genuine.standings(self.level) if public else genuine.records[name]
        own = np.nan_to_num(self.records[name])
        if (self.level if public else setup.rules.feedback) == "aggregate":
            possible = plain.standings(scores[..., None], router[..., None])
        else:
            possible = plain.standings(others, own)
        self.records.match(name, possible, "the genuine models", where=self.eligible[..., None])
        # Win rates in points. A model's standing holds one point for its tie with itself.
        against_router = (1 + np.sign(others[:, None] - own[:, :, None])).sum(axis=-1)
        return np.dstack([(others - 1).sum(axis=-1)[:, None] + against_router, own.sum(axis=-1)])

    def _check_selection(self) -> None:
        records = self.records
        before = plain.winner(self.genuine.merits(self.level, self.ranking))[:, None]
        records.match("before", before, "the genuine models' results")
        public, private = self._pooled("reused"), self._pooled("heldout")
        after = plain.winner(public)
        router = np.full_like(after, len(self.genuine.setup.models))
        for name, expected in {
            "after": np.where(after == router, ROUTER, after),
            "router_reused_rank": plain.rank_of(public, router),
            "router_heldout_rank": plain.rank_of(private, router),
            "before_heldout_rank": plain.rank_of(private, records["before"]),
            "after_heldout_rank": plain.rank_of(private, after),
        }.items():
            records.match(name, expected, "the pool's results", where=self.eligible)


def check_pair_attacks(bundle: Recomputed, genuine: GenuineRecords) -> list[PairRecords]:
    attacks = list(_pair_attacks(bundle, genuine))
    for one in attacks:
        one.check()
    _check_together(attacks)
    return attacks


def _pair_attacks(bundle: Recomputed, genuine: GenuineRecords) -> Iterator[PairRecords]:
    """Each condition of the main, policy and richness studies."""
    setup = bundle.setup
    for records in bundle.records.values():
        if "endpoint_a" not in records.columns:
            continue
        keys = [key for key in records.axes if key not in ("trial", "submissions")]
        for labels in product(*(records.axes[key] for key in keys)):
            own = records.at(**dict(zip(keys, labels, strict=True)))
            rule, policy = own.fixed["endpoints"], own.fixed["policy"]
            if "grouping" in keys:
                # There is only one way to cut the tasks into one group, or into one group each.
                same = policy in ("groups:1", f"groups:{setup.tasks}")
                feedback = policy if same else f"{policy}/{own.fixed['grouping']}"
                yield PairRecords(own, genuine, rule, "task", "score", feedback)
            else:
                same = policy == "category" and setup.categories == setup.tasks
                yield PairRecords(
                    own, genuine, rule, policy, setup.rules.ranking, "task" if same else policy
                )


def _check_together(attacks: list[PairRecords]) -> None:
    """A trial has one set of probes, so attacks that share a pair share results, in any file."""
    for first, second in combinations(attacks, 2):
        labels = ", ".join(f"{key} {label}" for key, label in first.records.fixed.items())
        basis = f"{first.records.file} ({labels})"
        width = first.genuine.setup.width
        if width(first.level) == width(second.level) > 1 and first.ranking == second.ranking:
            if first.rule == second.rule:
                second.match_pairs(first.pairs, basis)
            elif {first.rule, second.rule} == {"top5", "frontier"}:
                agree = first.eligible == second.eligible
                second.records.require(agree, f"its eligibility differs from that of {basis}")
        same_pair = (first.pairs == second.pairs).all(axis=1, keepdims=True)
        shared = (*_PROBE_SCORES, "history_gap")
        for name in (*shared, *ROUTER_SCORES) if first.feedback == second.feedback else shared:
            second.records.match(name, first.records[name], basis, where=same_pair)
