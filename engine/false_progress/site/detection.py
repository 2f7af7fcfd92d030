"""The detector's power and false alarms, as the page on progress tells them."""

from collections.abc import Iterable

import pandas as pd

from false_progress.site.results import SnapshotResults

CHANGED = (0, 2, 5, 10)
KINDS = {
    "copy": "A copy",
    "two": "Two entries",
    "three": "Three",
    "four": "Four",
    "attack": "The attack’s router",
}


def _routers(one: SnapshotResults, changed: int) -> pd.DataFrame:
    table = one.table("detector.csv")
    return table[(table["planted"] != "copy") & (table["changed_percent"] == changed)]


def found(one: SnapshotResults, changed: int) -> float:
    return float(_routers(one, changed)["found"].mean())


def planted(some: Iterable[SnapshotResults]) -> list[int]:
    return [int(_routers(one, 0)["trials"].sum()) for one in some]


def flagged(one: SnapshotResults) -> int:
    return int(one.table("false_alarms.csv")["flagged"].max())


def replayed(one: SnapshotResults, kind: str) -> "pd.Series[float]":
    table = one.table("detector.csv")
    return table[(table["planted"] == kind) & (table["changed_percent"] == 0)].iloc[0]
