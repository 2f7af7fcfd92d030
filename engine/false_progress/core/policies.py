"""What a feedback policy is, and the one that releases scores as they are."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

from false_progress.core.arithmetic import Floats, Ints
from false_progress.core.attack.board import Grouping
from false_progress.core.attack.tactics import Knowledge
from false_progress.core.entries import Entries, Entry
from false_progress.core.rules import LEVELS, Layout, Level
from false_progress.plumbing.limits import check_choice, check_positive

RELEASED = {
    "task": "its overall score and its score on every task",
    "category": "its overall score and its score in every category",
    "aggregate": "its overall score alone",
}


class Policy:
    """A rule for what a leaderboard releases. It never knows who submits.

    A `Referee` applies it, through the members below. A subclass is a frozen dataclass whose
    fields are numbers and then, if it has a choice, `level`.
    """

    kind: ClassVar[str]
    level: Level
    halved = False
    """Whether the profile and the rank come from different halves of the items."""

    def __post_init__(self) -> None:
        for name, value in self.settings.items():
            if name == "level":
                check_choice(name, value, LEVELS)
            else:
                check_positive(name, value)

    @property
    def settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}  # type: ignore[arg-type]

    @cached_property
    def name(self) -> str:
        """Its name in tables, such as `ladder:2`."""
        words = [v if isinstance(v, str) else f"{v:.12g}" for v in self.settings.values()]
        return ":".join([self.kind, *words]).removesuffix(":task")

    @property
    def description(self) -> str:
        """What the board does, in plain sentences."""
        return f"Every entry is shown {RELEASED[self.level]}."

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge()

    @property
    def leader_only(self) -> bool:
        """Whether an entry that does not take the lead is left without a score and a place."""
        return self.knowledge.gated

    def grouping(self, layout: Layout) -> Grouping:
        return layout.groupings[self.level]

    def steps_pp(self, layout: Layout) -> tuple[float | None, float | None]:
        """The steps to which the overall score and the profile are rounded, after any noise."""
        return layout.step_pp, layout.step_pp

    @property
    def noise_pp(self) -> float:
        return 0

    @property
    def guarded_items(self) -> int:
        """How many fresh items give the ranks, if any."""
        return 0

    def least_margin(self, leader: Entry) -> float:
        """Under a gated policy, how far any entry must beat this leader."""
        return 0

    def margins(self, entries: Entries, indices: Ints, leader: Entry) -> Floats | float:
        """Under a gated policy, how far each of some entries must beat it."""
        return 0


@dataclass(frozen=True)
class Plain(Policy):
    """Release the scores at one level (`task`, `category` or `aggregate`) for every entry."""

    kind = "plain"
    level: Level = "task"

    @property
    def name(self) -> str:
        return self.level
