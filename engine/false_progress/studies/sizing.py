"""How many fresh items a season needs, calculated from how much near rivals disagree.

If one item's difference between two rivals has variance s², an entry's own luck on N items is
sigma = sqrt(s² / 2N). Every harm that luck can do is a multiple of sigma, so N follows from the
tolerances, whoever leads today.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from false_progress.core.arithmetic import best
from false_progress.core.policies import Guarded, Sealed
from false_progress.core.resampling import FEWEST_FRESH, share_out
from false_progress.core.rules import Level
from false_progress.core.snapshot import Snapshot
from false_progress.plumbing.limits import MAX_ITEMS
from false_progress.studies.matchups import Threat

STEP = 2.25
"""In sigmas. Below about 2 a climb gathers luck; above it, a higher step buys little."""
MARGIN = 1.15
"""Room for the interval of a check, and for what the Gaussian model leaves out."""
FEWEST_ITEMS = 50
# The champion's worst mean harm under that step, in sigmas, in a Gaussian model of entries' luck.
# The ends extend the line through the four budgets that were simulated, from 8 to 512.
_BUDGETS = (1, 8, 32, 128, 512, 32768)
_LOSS = (0, 0.07, 0.16, 0.29, 0.43, 0.85)
_INFLATION = (0.45, 1.07, 1.49, 1.85, 2.2, 3.25)


def champions_harm(budget: int) -> tuple[float, float]:
    """Selection loss and inflation, in sigmas."""
    at, known = math.log(budget), np.log(_BUDGETS)
    return float(np.interp(at, known, _LOSS)), float(np.interp(at, known, _INFLATION))


def winners_harm(teams: int) -> tuple[float, float]:
    """The same at a season's close, where the luckiest of so many finalists meets the leader."""

    def luckiest(entries: int) -> float:  # Blom's approximation of the mean of a maximum
        return float(ndtri((entries - 0.375) / (entries + 0.25)))

    gaps = np.linspace(0, 5, 101)
    spread = math.sqrt(1 + 1 / (1 + luckiest(teams) ** 2 * 0.8))  # Of that maximum less one entry
    return float((gaps * ndtr((luckiest(teams) - gaps) / spread)).max()), luckiest(teams + 2)


def items_needed(disagreement: float, threat: Threat, *, with_champion: bool) -> int:
    """Before any check. It takes no credit for the present board's own winner's curse."""
    budget = threat.budgets[-1]
    loss, inflation = winners_harm(min(threat.teams, budget))
    if with_champion:  # It is a finalist too. The larger of two lucks has about this mean.
        own_loss, own_inflation = champions_harm(budget)
        loss, inflation = max(loss, own_loss), np.logaddexp(2 * inflation, 2 * own_inflation) / 2
    limits = threat.tolerances
    sigma = min(limits.loss_pp / loss, limits.inflation_pp / inflation) / (100 * MARGIN)
    return rounded_up(max(disagreement / (2 * sigma**2), FEWEST_ITEMS))


def rounded_up(items: float) -> int:
    return min(10 * math.ceil(items / 10 - 1e-9), MAX_ITEMS)


def designs(snapshot: Snapshot, threat: Threat, level: Level) -> tuple[Guarded, Sealed]:
    least = rounded_up(FEWEST_FRESH * len(snapshot.layout.tasks))
    guarded, sealed = (
        max(items_needed(snapshot.disagreement.median, threat, with_champion=champion), least)
        for champion in (True, False)
    )
    return Guarded(_z(snapshot), guarded, level), Sealed(sealed, level)


def _z(snapshot: Snapshot) -> float:
    """A stair counts its step in the larger of the leader's own error and the paired one."""
    scorer, leader = snapshot.scorer, best(snapshot.overall)
    means = snapshot.task_sums[leader] / scorer.counts
    deviations = snapshot.scores[leader] - means[scorer.task_of_item]
    own, paired = scorer.item_weights * scorer.item_scales @ deviations**2, snapshot.disagreement[0]
    return math.ceil(100 * STEP * math.sqrt(paired / 2 / max(own, paired)) - 1e-6) / 100


def items_by_task(snapshot: Snapshot, items: int) -> pd.DataFrame:
    """`guarded_items.csv`."""
    counts = share_out(snapshot.scorer.task_weights * items, FEWEST_FRESH)
    return pd.DataFrame({"task": snapshot.layout.tasks, "items": counts})
