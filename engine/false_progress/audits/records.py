"""The record over time: each step, the gain over a year and the whole rise, item by item."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from false_progress.core.arithmetic import Floats, comparable
from false_progress.core.snapshot import Snapshot

Z = 1.959964
COMPARISONS = ("step", "year_gain", "rise")
"""With the record before, the record of a year before, and the first entry."""
_YEAR = 365 * 86_400
_LEADING_DATE = re.compile(r"((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")

Dates = Mapping[str, pd.Timestamp]


def dates_in_names(models: Sequence[str]) -> dict[str, pd.Timestamp]:
    """Those that start the names, if at least half of the names have one."""
    found = {
        model: pd.to_datetime("".join(match.group(1, 3, 4)), format="%Y%m%d", errors="coerce")
        for model in models
        if (match := _LEADING_DATE.match(model))
    }
    dates = {model: date for model, date in found.items() if pd.notna(date)}
    return dates if 2 * len(dates) >= len(models) else {}


def own_dates(snapshot: Snapshot) -> dict[str, pd.Timestamp]:
    dates = {model: pd.Timestamp(date) for model, date in snapshot.dates.items()}
    return dates or dates_in_names(snapshot.models)


def seconds(models: Sequence[str], dates: Dates) -> Floats:
    """NaN for a model with no date."""
    return np.array([dates[m].timestamp() if m in dates else np.nan for m in models])


def by_date(dates: Dates) -> list[str]:
    return sorted(dates, key=lambda model: (dates[model], model))


def day(dates: Dates, model: str) -> str:
    return dates[model].date().isoformat() if model in dates else ""


def compare_records(snapshot: Snapshot, dates: Dates, names: Sequence[str]) -> pd.DataFrame:
    """A row for the first of `names`, and for each that beat every earlier one, as fractions."""
    times, overall = seconds(snapshot.models, dates), snapshot.overall
    order = pd.Index(snapshot.models).get_indexer(pd.Index(names))
    level = np.maximum.accumulate(comparable(overall[order]))
    holders = order[np.diff(level, prepend=-1) > 0]
    weights = snapshot.scorer.item_weights

    def against(entry: int, earlier: Sequence[int], name: str) -> dict[str, float]:
        if not len(earlier):
            return dict.fromkeys([name, f"{name}_error", f"{name}_won", f"{name}_lost"], np.nan)
        lead = snapshot.scores[entry] - snapshot.scores[earlier[-1]]
        return {
            name: overall[entry] - overall[earlier[-1]],
            f"{name}_error": float(np.linalg.norm(weights * (lead - weights @ lead))),
            f"{name}_won": float((lead > 1e-10).sum()),
            f"{name}_lost": float((lead < -1e-10).sum()),
        }

    return pd.DataFrame(
        {
            "model": snapshot.models[entry],
            "date": day(dates, snapshot.models[entry]),
            "score": overall[entry],
            **against(entry, holders[:place].tolist(), "step"),
            **against(entry, holders[times[holders] <= times[entry] - _YEAR].tolist(), "year_gain"),
            **against(entry, holders[:place][:1].tolist(), "rise"),
        }
        for place, entry in enumerate(holders.tolist())
    )


def with_intervals(compared: pd.DataFrame) -> pd.DataFrame:
    """The rows of `records.csv`. A gain is clear if its interval and a sign test both say so."""
    table = compared[["model", "date"]].assign(score_pp=100 * compared["score"])
    for name in compared.columns.intersection(list(COMPARISONS)):  # Older bundles lack the rise.
        gain, reach = 100 * compared[name], 100 * Z * compared[f"{name}_error"]
        won, lost = (compared[f"{name}_{side}"].fillna(0).astype(int) for side in ("won", "lost"))
        chance = np.minimum(2 * bdtr(np.minimum(won, lost), won + lost, 0.5), 1)
        table[f"{name}_pp"] = gain
        table[f"{name}_low"], table[f"{name}_high"] = gain - reach, gain + reach
        table[f"{name}_sign_p"] = pd.Series(chance, table.index).where(gain.notna())
        table[f"{name}_clear"] = (gain > reach) & (chance < 0.05) & (won > lost)
    return table
