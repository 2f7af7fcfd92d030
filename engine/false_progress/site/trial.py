"""The trial that the walkthrough follows, and the shipped item scores behind it."""

import json
from typing import Any, NamedTuple

import pandas as pd

from false_progress.errors import CheckError
from false_progress.readers.snapshots.catalog import SHIPPED
from false_progress.readers.snapshots.parsing.recipes import RECIPES
from false_progress.site.results import Results, SnapshotResults

FILE = "walkthrough.json"
_SNAPSHOT = "terminal_science"  # The only one whose single items may be shown
_DECIMALS = 9


class Entry(NamedTuple):
    name: str
    router: bool
    reused: float
    heldout: float


class Trial:
    """One trial's record, with what the page works out from it."""

    def __init__(self, snapshot: SnapshotResults) -> None:
        self.snapshot = snapshot
        self.record: dict[str, Any] = snapshot.bundle.document(FILE)
        self.a, self.b = (self.record["endpoints"][end] for end in "ab")
        self.entries = [Entry(**entry) for entry in self.record["leaderboard"]]
        self.router = next(entry for entry in self.entries if entry.router)
        self.before, self.after = (self.board("reused", router)[0][1] for router in (False, True))
        passes = _passes()
        if not {self.a, self.b} <= set(passes) or len(passes) != len(self.record["items"]):
            raise CheckError(f"{snapshot.bundle.path / FILE} is not about the shipped item scores.")
        lead_of_a = passes[self.a] - passes[self.b]
        self.items = [
            item | {"place": place, "better": "A" if lead > 0 else "B" if lead < 0 else ""}
            for place, item in enumerate(self.record["items"])
            for lead in [lead_of_a[item["item"]]]
        ]

    def board(self, side: str, router: bool) -> list[tuple[int, Entry]]:
        """Ranks and entries on one side, from the best. A tie goes to a genuine model."""
        pool = [entry for entry in self.entries if router or not entry.router]
        score = {entry: round(getattr(entry, side), _DECIMALS) for entry in pool}
        ordered = sorted(pool, key=lambda entry: (-score[entry], entry.router, entry.name))
        return [(1 + sum(s > score[entry] for s in score.values()), entry) for entry in ordered]

    def rank(self, entry: Entry, side: str) -> int:
        return next(rank for rank, other in self.board(side, True) if other == entry)

    def of_task(self, task: str, reused: bool) -> list[dict[str, Any]]:
        return [item for item in self.items if (item["task"], item["reused"]) == (task, reused)]

    def midpoint(self, column: int) -> float:
        """What a fair mix of the endpoints scores on a task, on average."""
        return float(sum(self.record["profiles"][end][column] for end in (self.a, self.b)) / 2)

    def decoded(self, reused: bool) -> tuple[int, int]:
        """Of one side's items on which the endpoints differ: how many go to the better, of all."""
        split = [item for item in self.items if item["better"] and item["reused"] == reused]
        return sum((item["better"] == "A") == item["to_a"] for item in split), len(split)


def find_trial(results: Results) -> Trial | None:
    return next((Trial(one) for one in results.holding(FILE) if one.name == _SNAPSHOT), None)


def playground_script() -> str:
    """The shipped item scores, for the reader's own attack."""
    passes = _passes().sort_values(["task", "item"])
    models = sorted(passes.columns.drop(["task", "prompt_hash"]))
    data = {
        "models": models,
        "tasks": pd.factorize(passes["task"])[0].tolist(),
        "passes": passes[models].to_numpy().T.tolist(),
        "runs": RECIPES[_SNAPSHOT].facts["runs"],
    }
    return f"window.playData = {json.dumps(data, separators=(',', ':'))};\n"


def _passes() -> pd.DataFrame:
    return pd.read_csv(SHIPPED / f"{_SNAPSHOT}_passes.csv", index_col="item", encoding="utf-8")
