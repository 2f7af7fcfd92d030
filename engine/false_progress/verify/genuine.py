"""The genuine models in each trial: their ranks, the board's health, and `models.csv`."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from false_progress.errors import CheckError
from false_progress.verify import plain
from false_progress.verify.audit import Audit, Condition
from false_progress.verify.manifest import Protocol
from false_progress.verify.plain import Array
from false_progress.verify.records import FLAG, SCORE, Column, Records, labels_of, require_columns

_RANK_QUANTILES = {"rank_median": "1/2", "rank_low": "1/40", "rank_high": "39/40"}


@dataclass(frozen=True)
class Genuine:
    """Arrays of trials × models."""

    protocol: Protocol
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
        return plain.released(self.reused, self.protocol.precision)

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


def standings_column(protocol: Protocol, level: str, optional: bool = False) -> Column:
    return Column(0, 2 * protocol.models, optional=optional, width=protocol.width(level))


def check(audit: Audit) -> Genuine:
    protocol = audit.protocol
    rank = Column(1, protocol.models, whole=True)
    columns = {"reused": SCORE, "heldout": SCORE, "reused_rank": rank, "heldout_rank": rank}
    levels = {"heldout": protocol.feedback, "task": "task", "category": "category"}
    evidence = {
        f"{name}_standings": standings_column(protocol, level)
        for name, level in levels.items()
        if protocol.ranking == "win_rate"
    }
    records = audit.read(
        "genuine.parquet",
        {"model": range(protocol.models)},
        {**columns, "within_noise": FLAG, **evidence},
    )
    for name in evidence:
        records.match(name, plain.standings(records[name], records[name]), "the other models'")
    genuine = Genuine(protocol, records)
    _check_ranks(genuine)
    _health(audit, genuine)
    _models(audit, genuine)
    return genuine


def _check_ranks(genuine: Genuine) -> None:
    protocol, records = genuine.protocol, genuine.records
    public, private = genuine.merits(protocol.feedback, protocol.ranking), genuine.heldout
    if protocol.ranking == "win_rate":
        if protocol.feedback == "aggregate":
            overall = private[..., None]
            records.match("heldout_standings", plain.standings(overall, overall), "the scores")
        private = records["heldout_standings"].sum(axis=-1)
    records.match("reused_rank", plain.ranks(public), "the models' reused results")
    records.match("heldout_rank", plain.ranks(private), "the models' held-out results")


def _health(audit: Audit, genuine: Genuine) -> None:
    records = genuine.records
    leader = records["reused_rank"].argmin(axis=1)
    reused, heldout = genuine.scores_of(leader)
    is_other = np.arange(audit.protocol.models) != leader[:, None]
    level_with_leader = plain.tenths(genuine.reused) >= plain.tenths(reused)[:, None]
    records.match("within_noise", is_other, "the leader's score", where=level_with_leader)
    health = {
        "winners_curse_pp": 100 * (reused - heldout),
        "leader_stays_first": plain.pick(records["heldout_rank"], leader) == 1,
        "models_within_noise": records["within_noise"].sum(axis=1),
    }
    audit.summarise(Condition("health", "none", audit.protocol.feedback, "none"), [0], health)


def _models(audit: Audit, genuine: Genuine) -> None:
    ranks = np.sort(genuine.records["reused_rank"], axis=0)
    figures = {
        "reused_score_pp": 100 * genuine.reused.mean(axis=0),
        "heldout_score_pp": 100 * genuine.heldout.mean(axis=0),
        **{
            name: ranks[math.ceil(Fraction(share) * len(ranks)) - 1]
            for name, share in _RANK_QUANTILES.items()
        },
        "first_share": (ranks == 1).mean(axis=0),
    }
    table = audit.bundle.table("models.csv")
    require_columns("models.csv", table, ["benchmark", "model", *figures])
    names = sorted(labels_of("models.csv", table, "model"))  # Records number them in this order.
    if len(names) != audit.protocol.models:
        raise CheckError(f"models.csv names {len(names)} models, not {audit.protocol.models}.")
    audit.check_table("models.csv", pd.DataFrame({"model": names, **figures}), ["model"])


def model_names(audit: Audit) -> list[str]:
    return sorted(audit.tables["models.csv"][0]["model"])
