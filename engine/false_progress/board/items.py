"""A season's items, and one model's scores matched to them. No message here quotes a score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from false_progress.core.arithmetic import Floats
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, Option
from false_progress.plumbing.text import counted
from false_progress.readers import ReadOptions
from false_progress.readers.formats import Scores, format_of, paths_in, read_scores
from false_progress.readers.names import listed

OneModel = Scores | Mapping[Any, float] | pd.Series

_SCALE = ("score_range", "lower_is_better", "higher_is_better")
_FEWEST_TO_COMPARE = 20


@dataclass(frozen=True)
class Items:
    """The open or the guarded set, and how its scores were first read."""

    ids: tuple[str, ...]
    tasks: tuple[str, ...]
    categories: tuple[str, ...]
    keys: tuple[str, ...]
    format: str
    reading: Mapping[str, Any]
    """The options that give a score its meaning, which submissions inherit."""

    @classmethod
    def of(cls, snapshot: Snapshot, format: str, options: ReadOptions) -> "Items":
        names = [*_SCALE, *("metric", "filter") * (format != "table")]
        reading = {name: value for name in names if (value := getattr(options, name))}
        return cls(
            snapshot.items, snapshot.tasks, snapshot.categories, snapshot.keys, format, reading
        )

    def snapshot(self, models: list[str], scores: Floats, rules: Mapping[str, Any]) -> Snapshot:
        chance = {task: level for task, level in rules["chance"].items() if task in self.tasks}
        labels: dict[str, Any] = {n: getattr(self, n) for n in ("tasks", "categories", "keys")}
        own = Rules(**{**rules, "chance": chance})
        return Snapshot.build(
            "season", models=models, items=self.ids, scores=scores, rules=own, **labels
        )

    def match(self, scores: OneModel, options: ReadOptions, side: str) -> Floats:
        """In this set's order. `side` is what messages call the set."""
        if isinstance(scores, Mapping | pd.Series):
            scores = pd.DataFrame(list(scores.items()), columns=["item", "score"])
        given, source = self._read(scores, options), ", ".join(paths_in(scores)) or "The scores"
        if len(given.models) > 1:
            raise InputError(
                f"{source}: there are scores of {len(given.models)} models in it, and a submission "
                "is one model's. Choose it with ",
                Option("models"),
                ", or its column with ",
                Option("score_column"),
                ".",
            )
        ours, theirs = list(self.ids), list(given.items)
        if repeats := len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs):
            ours, theirs = (
                [f"{task}: {item}" for task, item in zip(tasks, ids, strict=True)]
                for tasks, ids in ((self.tasks, ours), (given.tasks, theirs))
            )
        by_item = dict(zip(theirs, given.scores[0].tolist(), strict=True))
        unknown = sorted(by_item.keys() - set(ours))
        missing = [item for item in ours if item not in by_item]
        if unknown or (missing and options.missing != "zero"):
            faults = [
                f"{counted(len(items), f'{kind} item')} ({listed(items)})"
                for kind, items in (("missing", missing), ("unknown", unknown))
                if items
            ]
            hint = " Ids repeat between tasks, so each needs its task." * repeats
            raise InputError(f"{source}: against the {side} items, {' and '.join(faults)}.{hint}")
        return np.array([by_item.get(item, 0.0) for item in ours])

    def _read(self, scores: Scores, options: ReadOptions) -> Snapshot:
        """The readers' warnings and quotations may hold scores, so none is passed on."""
        try:
            is_alike = (options.format or format_of(scores)) == self.format
            inherited = {
                name: value
                for name, value in self.reading.items()
                if (is_alike or name in _SCALE) and not getattr(options, name)
            }
            reading = read_scores(scores, replace(options, **inherited), purpose="submission")
            if reading.doubts:
                raise InputError(reading.doubts[0])
        except InputError as error:
            raise InputError(error.message.public()) from None
        return reading.snapshot


def require_fit(opened: Snapshot, guarded: Snapshot) -> None:
    """Guarded scores must be of the same models, on other items."""
    if odd := sorted(set(opened.models) ^ set(guarded.models)):
        raise InputError(
            f"Every existing model needs scores on both the open and the guarded items, unlike "
            f"{listed(odd)}. Score them on both, or list the models to keep with ",
            Option("models"),
            ".",
        )
    column_of = {label: at for at, label in enumerate(zip(opened.tasks, opened.items, strict=True))}
    pairs = [
        (column_of[label], at)
        for at, label in enumerate(zip(guarded.tasks, guarded.items, strict=True))
        if label in column_of
    ]
    ours, theirs = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    # Ids that only number the items may well repeat, but then the scores would not.
    enough = len(pairs) >= min(_FEWEST_TO_COMPARE, len(guarded.items))
    if enough and np.array_equal(opened.scores[:, ours], guarded.scores[:, theirs]):
        raise InputError(
            f"{counted(len(pairs), 'guarded item')} are among the open ones, with the same ids and "
            "scores. Guarded items must be fresh."
        )
