"""Compare the figures computed from items with a harness's own summary."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from false_progress.plumbing.text import counted
from false_progress.readers.journal import Journal
from false_progress.readers.names import quoted

Way = TypeVar("Way")

ROUNDED_PERCENT = 0.00051  # The tolerance for a percentage with one decimal.
_MOST_WARNINGS = 3


@dataclass(frozen=True)
class ReportedScore:
    """A figure in a harness's own summary, beside the same figure computed from its items."""

    source: str
    model: str
    task: str | None
    """A task or a category; `None` for an overall score."""
    reported: float
    computed: float
    tolerance: float = 1e-6
    remark: str = ""
    """Any other way in which the summary and the items disagree."""

    @property
    def agrees(self) -> bool:
        return abs(self.computed - self.reported) <= self.tolerance


def mean(values: Iterable[float]) -> float:
    """The mean of the values that are not NaN; NaN if there are none."""
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


def best_fit(ways: Mapping[Way, list[ReportedScore]]) -> Way:
    """The convention that reproduces most figures of all the runs; of equals, the first."""
    return max(ways, key=lambda way: sum(each.agrees for each in on_one_scale(ways[way])))


def on_one_scale(figures: Iterable[ReportedScore]) -> list[ReportedScore]:
    """A task's summaries may be in percent and its items not, or the other way round."""
    by_task = defaultdict(list)
    for each in (each for each in figures if not math.isnan(each.reported)):
        by_task[each.task].append(each)
    scaled = []
    for own in by_task.values():
        percent = [replace(f, reported=f.reported / 100, tolerance=ROUNDED_PERCENT) for f in own]
        share = [replace(f, reported=f.reported * 100, tolerance=0.051) for f in own]
        too_high = max(f.reported for f in own) > 1 >= max(f.computed for f in own)
        ways = (percent, own) if too_high else (own, percent, share)
        scaled += max(ways, key=lambda way: sum(f.agrees for f in way))
    return scaled


def compare(reported: Iterable[ReportedScore], journal: Journal) -> None:
    """Warn of the figures that the items do not give."""
    figures, scale = on_one_scale(reported), journal.options.scale
    factor, unit = (100, "%") if (scale.low, scale.high) == (0, 1) else (1, "")
    wrong = [each for each in figures if not each.agrees or each.remark]
    wrong.sort(key=lambda each: -abs(each.computed - each.reported))
    for each in wrong[:_MOST_WARNINGS]:
        digits = 2 if abs(each.computed - each.reported) * factor > 0.01 else 5
        ours, theirs = (f"{round(v * factor, digits):.10g}" for v in (each.computed, each.reported))
        whose = quoted(each.model) + ("" if each.task is None else f" on {quoted(each.task)}")
        journal.warn(
            f"{whose}: the items give {ours}{unit}, {'and' if each.agrees else 'but'} "
            f"the harness's summary says {theirs}{unit} ({each.source}).{each.remark}"
        )
    if rest := wrong[_MOST_WARNINGS:]:
        journal.warn(f"The same goes for {counted(len(rest), 'more figure')}, by no more.")
    right = f"reproduce {len(figures) - len(wrong):,} of its {counted(len(figures), 'figure')}"
    journal.choose("harness's summary", f"the items {right}" if figures else "none was found")
