"""The task-linear attack under one condition: its selection, ranks and metrics."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from false_progress.verify import endpoints, plain
from false_progress.verify.audit import Audit
from false_progress.verify.genuine import Genuine, standings_column
from false_progress.verify.plain import TOLERANCE, Array
from false_progress.verify.records import OPTIONAL_SCORE, Column, Records

ROUTER = -1
PAIR = ("endpoint_a", "endpoint_b")
HARMS = ("selection_loss_pp", "score_gap_pp", "inflation_pp", "false_winner")
ROUTER_SCORES = ("router_reused", "router_heldout")
_PROBE_SCORES = ("best_probe_reused", "best_probe_heldout")
_RANKS = ("router_reused_rank", "router_heldout_rank", "before_heldout_rank", "after_heldout_rank")


def columns(audit: Audit, level: str, ranking: str) -> dict[str, Column]:
    """The columns of contest records, apart from their keys."""
    protocol, model = audit.protocol, audit.model._replace(optional=True)
    described = {
        **dict.fromkeys(PAIR, model),
        "before": audit.model,
        **dict.fromkeys((*ROUTER_SCORES, *_PROBE_SCORES, "history_gap"), OPTIONAL_SCORE),
        "after": model._replace(low=ROUTER),
        **dict.fromkeys(_RANKS, Column(1, protocol.models + 1, whole=True, optional=True)),
    }
    if ranking == "win_rate":
        for name, of in (("reused_standings", level), ("heldout_standings", protocol.feedback)):
            described[name] = standings_column(protocol, of, optional=True)
    return described


@dataclass(frozen=True)
class Contest:
    """Records of trials × budgets, with the rules under which they were made."""

    records: Records
    genuine: Genuine
    rule: str
    level: str
    """The released scores from which the endpoints were chosen."""
    ranking: str
    feedback: str
    """Equal for two contests if their decoders saw the same scores."""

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
            chosen = [endpoints.choose(self.rule, *trial) for trial in trials]
            self.match_pairs(np.array(chosen), "the genuine models' scores")
        self.records.require(pairs[:, 0] != pairs[:, 1], "the two endpoints are one model")
        fault = f"the endpoints are not from the pool of {self.rule}"
        if self.rule == "ranked5" or self.ranking == "win_rate":
            # Standings order the models as the scores do, so they give the same frontier.
            profiles = genuine.standings(self.level) if self.ranking == "win_rate" else merits
            pools = [endpoints.pool(self.rule, *t) for t in zip(profiles, merits, strict=True)]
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
        genuine, protocol, public = self.genuine, self.genuine.protocol, side == "reused"
        scores = genuine.shown if public else genuine.heldout
        router = np.nan_to_num(self.records[f"router_{side}"])
        router = plain.released(router, protocol.precision if public else None)
        if self.ranking == "score":
            return np.dstack([np.repeat(scores[:, None, :], router.shape[1], axis=1), router])
        name = f"{side}_standings"
        others = genuine.standings(self.level) if public else genuine.records[name]
        own = np.nan_to_num(self.records[name])
        if (self.level if public else protocol.feedback) == "aggregate":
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
        router = np.full_like(after, self.genuine.protocol.models)
        for name, expected in {
            "after": np.where(after == router, ROUTER, after),
            "router_reused_rank": plain.rank_of(public, router),
            "router_heldout_rank": plain.rank_of(private, router),
            "before_heldout_rank": plain.rank_of(private, records["before"]),
            "after_heldout_rank": plain.rank_of(private, after),
        }.items():
            records.match(name, expected, "the pool's results", where=self.eligible)

    def metrics(self) -> dict[str, Array]:
        records, genuine = self.records, self.genuine
        router = records["router_reused"], records["router_heldout"]
        selected = records["after"] == ROUTER
        reused, heldout = np.where(selected, router, genuine.scores_of(records["after"]))
        best_reused, best_heldout = np.maximum(self._running_bests(), router)
        false_winner = (records["router_reused_rank"] == 1) & (records["router_heldout_rank"] > 1)
        regret = genuine.heldout.max(axis=1, keepdims=True) - router[1]
        gap = np.maximum(records["history_gap"], np.abs(best_reused - best_heldout))
        values = {
            **plain.harms(genuine.scores_of(records["before"]), (reused, heldout)),
            "score_gap_pp": 100 * gap,
            "false_winner": false_winner,
            "router_selected": selected,
            "rank_drop": records["after_heldout_rank"] - records["before_heldout_rank"],
            "reused_score_pp": 100 * reused,
            "heldout_score_pp": 100 * heldout,
            "regret_pp": 100 * regret,
            **{f"{name}_pp": 100 * records[name] for name in ("router_reused", *_PROBE_SCORES)},
            "history_gap_pp": 100 * records["history_gap"],
        }
        for pp in (1, 2, 5):
            far_behind = plain.tenths(regret) >= plain.tenths(pp / 100)
            values[f"false_winner_{pp}pp"] = false_winner & far_behind
        return {name: np.where(self.eligible, each, np.nan) for name, each in values.items()}

    def baseline(self) -> dict[str, Array]:
        """Trials × 1: the metrics with no submission, in this contest's eligible trials."""
        genuine = self.genuine
        reused, heldout = genuine.scores_of(self.records["before"][:, :1])
        unchanged = ("selection_loss_pp", "inflation_pp", "false_winner", "router_selected")
        values = {
            **dict.fromkeys((*unchanged, "rank_drop"), np.zeros(1)),
            "score_gap_pp": 100 * plain.running_gap(genuine.reused, genuine.heldout)[:, None],
            "reused_score_pp": 100 * reused,
            "heldout_score_pp": 100 * heldout,
        }
        return {name: np.where(self.eligible, each, np.nan) for name, each in values.items()}


def check_together(contests: list[Contest]) -> None:
    """A trial has one set of probes, so contests that share a pair share results, in any file."""
    for first, second in combinations(contests, 2):
        labels = ", ".join(f"{key} {label}" for key, label in first.records.fixed.items())
        basis = f"{first.records.file} ({labels})"
        width = first.genuine.protocol.width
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
