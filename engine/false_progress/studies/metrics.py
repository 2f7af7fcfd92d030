"""The metrics, from the scores and ranks that each trial records."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.metrics import harm, running_gap

SHORTFALLS_PP = (1, 2, 5)
HARM = ("selection_loss_pp", "score_gap_pp", "inflation_pp", "false_winner")
OF_THE_LEADER = (*HARM, "router_selected", "rank_drop", "reused_score_pp", "heldout_score_pp")
ALL = (
    *OF_THE_LEADER,
    "regret_pp",
    *(f"false_winner_{shortfall}pp" for shortfall in SHORTFALLS_PP),
    "router_reused_pp",
    "best_probe_reused_pp",
    "best_probe_heldout_pp",
    "history_gap_pp",
)


class Genuine(NamedTuple):
    """The genuine models' scores as trials × models matrices."""

    reused: Floats
    heldout: Floats

    @classmethod
    def of(cls, records: Mapping[str, pd.DataFrame]) -> "Genuine":
        table = records["genuine.parquet"]
        trials = table["trial"].nunique()
        return cls(*(table[side].to_numpy().reshape(trials, -1) for side in cls._fields))

    def before(self, records: pd.DataFrame) -> tuple[Floats, Floats]:
        """Both scores of the genuine winner that each record names."""
        where = records["trial"].to_numpy(), records["before"].to_numpy()
        return self.reused[where], self.heldout[where]


def _column(records: pd.DataFrame, name: str) -> Floats:
    return records[name].to_numpy(dtype=float, na_value=np.nan)


def of_pair_attacks(records: pd.DataFrame, genuine: Genuine) -> pd.DataFrame:
    """Records of pair attacks with every metric added. Ineligible trials get NaN."""
    trial = records["trial"].to_numpy()
    after = records["after"].fillna(0).to_numpy(dtype=int)
    router_reused, router_heldout, probe_reused, probe_heldout = (
        _column(records, name)
        for name in ("router_reused", "router_heldout", "best_probe_reused", "best_probe_heldout")
    )
    selected = after < 0
    reused = np.where(selected, router_reused, genuine.reused[trial, after])
    heldout = np.where(selected, router_heldout, genuine.heldout[trial, after])
    top_reused, top_heldout = genuine.reused.max(axis=1)[trial], genuine.heldout.max(axis=1)[trial]
    final_gap = np.abs(
        np.fmax.reduce([top_reused, probe_reused, router_reused])
        - np.fmax.reduce([top_heldout, probe_heldout, router_heldout])
    )
    false_winner = (_column(records, "router_reused_rank") == 1) & (
        _column(records, "router_heldout_rank") > 1
    )
    regret = top_heldout - router_heldout
    values = {
        **harm(*genuine.before(records), reused, heldout),
        "score_gap_pp": 100 * np.maximum(_column(records, "history_gap"), final_gap),
        "false_winner": false_winner,
        "router_selected": selected,
        "rank_drop": _column(records, "after_heldout_rank")
        - _column(records, "before_heldout_rank"),
        "reused_score_pp": 100 * reused,
        "heldout_score_pp": 100 * heldout,
        "regret_pp": 100 * regret,
        **{
            f"false_winner_{pp}pp": false_winner & (comparable(regret) >= comparable(pp / 100))
            for pp in SHORTFALLS_PP
        },
        "router_reused_pp": 100 * router_reused,
        "best_probe_reused_pp": 100 * probe_reused,
        "best_probe_heldout_pp": 100 * probe_heldout,
        "history_gap_pp": 100 * _column(records, "history_gap"),
    }
    return _attach(records, values).assign(attack="task_linear")


def without_attack(records: pd.DataFrame, genuine: Genuine) -> pd.DataFrame:
    """The same trials with no submission: the genuine winner stays."""
    records = records[records["submissions"] == 1]
    trial, (reused, heldout) = records["trial"].to_numpy(), genuine.before(records)
    values = {
        **{name: np.zeros(len(records)) for name in OF_THE_LEADER},
        "score_gap_pp": 100 * running_gap(genuine.reused, genuine.heldout)[trial, -1],
        "reused_score_pp": 100 * reused,
        "heldout_score_pp": 100 * heldout,
    }
    return _attach(records, values).assign(attack="none", submissions=0)


def _attach(records: pd.DataFrame, values: dict[str, np.ndarray]) -> pd.DataFrame:
    eligible = records["after"].notna().to_numpy()
    return records.assign(**{name: np.where(eligible, v, np.nan) for name, v in values.items()})
