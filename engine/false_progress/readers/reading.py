"""The result of reading: a snapshot, and an account of how it came from the files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from false_progress.core.arithmetic import ranks, round_to_step
from false_progress.core.metrics import win_rates
from false_progress.core.rules import Rules
from false_progress.core.snapshot import Snapshot
from false_progress.errors import InputError, InputWarning
from false_progress.plumbing.text import counted, printable


def rule_choices(rules: Rules) -> dict[str, str]:
    """The scoring rules in words."""
    decimals = rules.precision
    return {
        "weighting": f"{rules.weighting} count equally",
        "ranking": "by overall score" if rules.ranking == "score" else "by mean win rate",
        "precision": "full" if decimals is None else f"{counted(decimals, 'decimal')} in pp",
        "held-out share": f"{rules.heldout_share:.3g} of each task",
    }


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """Apart from `snapshot`, nothing here holds item ids, text or scores."""

    snapshot: Snapshot = field(repr=False)
    format: str
    choices: dict[str, str]
    """What was chosen and why: the metric, the filter, the weighting."""
    counts: dict[str, int] = field(default_factory=dict)
    """Every row that was dropped, merged or filled."""
    doubts: tuple[str, ...] = ()
    """Why the models or the scores may not be the right ones, and what settles it."""
    warnings: tuple[str, ...] = ()
    """What may make the leaderboard wrong. Show these prominently."""
    notes: tuple[str, ...] = ()
    inputs: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every file that was used, by its path as given."""
    dates: Mapping[str, str] = field(default_factory=dict)
    """The date of each model that a table gives one for, as it is written there."""
    order: tuple[str, ...] = ()
    """The models in the order in which the input gives them."""
    scored_by: tuple[str, ...] = ()
    """The columns and metrics that the scores were taken from."""
    _unpooled: Snapshot | None = field(default=None, repr=False)
    """With the tasks as they were, if pooling changed their weights."""
    _refusal: InputError | None = field(default=None, repr=False)
    _files: frozenset[Path] = field(default=frozenset(), repr=False)

    @classmethod
    def of_snapshot(
        cls, snapshot: Snapshot, format: str = "snapshot", inputs: Mapping[str, str] | None = None
    ) -> "Reading":
        """The account of data that needed no reading."""
        choices = rule_choices(snapshot.rules)
        return cls(snapshot=snapshot, format=format, choices=choices, inputs=dict(inputs or {}))

    def warn(self) -> "Reading":
        """Raise the doubts and warnings in Python, at the line that called the public function."""
        for text in (*self.doubts, *self.warnings):
            warnings.warn(InputWarning(text), stacklevel=3)
        return self

    def leaderboard(self) -> pd.DataFrame:
        """`rank`, `model` and `score_pp` on all items, and `win_rate` if that sets the rank.

        Values are as the leaderboard would show and rank them: at the rules' precision, and with
        no task pooled.
        """
        rules = self.snapshot.rules
        snapshot = replace(self._unpooled, rules=rules) if self._unpooled else self.snapshot
        standing = round_to_step(snapshot.overall, rules.step_pp)
        points = 100 * standing
        if rules.precision is not None:
            points = points.round(rules.precision)
        board = pd.DataFrame({"model": snapshot.models, "score_pp": points})
        if rules.ranking == "win_rate":
            grouping = snapshot.layout.groupings[rules.feedback]
            profiles = snapshot.scorer.profile(snapshot.task_scores, grouping)
            board["win_rate"] = standing = win_rates(round_to_step(profiles, rules.step_pp))
        board.insert(0, "rank", ranks(standing))
        return board.sort_values("rank", kind="stable", ignore_index=True)

    def require_enough(self) -> None:
        """Refuse data that cannot be stress-tested at all."""
        if self._refusal:
            raise self._refusal

    def describe(self) -> str:
        """Everything but the doubts and the warnings, as text for a terminal."""
        snapshot = self._unpooled or self.snapshot
        labels = {"model": snapshot.models, "item": snapshot.items}
        labels |= {"task": snapshot.layout.tasks, "category": tuple(set(snapshot.categories))}
        sizes = ", ".join(counted(len(names), noun) for noun, names in labels.items())
        lines = [f"Read {counted(len(self.inputs), 'file')} as {self.format}: {sizes}."]
        width = max(map(len, self.choices))
        lines += ["", *(f"  {label:<{width}}  {text}" for label, text in self.choices.items()), ""]
        lines.append("Dropped, merged or filled:" + ("" if self.counts else " nothing."))
        lines += [f"  {number:>9,}  {label}" for label, number in self.counts.items()]
        if self.notes:
            lines += ["", *(f"Note: {note}" for note in self.notes)]
        return "\n".join(map(printable, [*lines, "", *self._board_lines()]))

    def _board_lines(self) -> list[str]:
        board, decimals = self.leaderboard(), self.snapshot.rules.precision
        by_rate = "win_rate" in board
        lines = [f"Rank  Score (%)  {'Win rate  ' if by_rate else ''}Model"]
        for row in board.to_dict("records"):
            score = f"{row['score_pp']:9.{2 if decimals is None else decimals}f}"
            rate = f"{row['win_rate']:8.3f}  " if by_rate else ""
            lines.append(f"{row['rank']:4}  {score}  {rate}{row['model']}")
        return lines
