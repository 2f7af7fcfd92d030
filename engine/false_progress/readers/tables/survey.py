"""A table on its way to being understood: the roles of its columns so far."""

from dataclasses import dataclass

import numpy as np

from false_progress.errors import InputError
from false_progress.readers.found import Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import listed
from false_progress.readers.tables import cells
from false_progress.readers.tables.columns import is_index, is_reserved
from false_progress.readers.tables.items import combine
from false_progress.readers.tables.table import Table


@dataclass
class Survey:
    table: Table
    roles: dict[str, int]
    free: list[int]
    """The columns that have no role yet."""
    scale: Scale
    journal: Journal
    despite_heading: int | None = None
    """A column of a model's scores whose heading suggests otherwise."""

    def give(self, role: str, column: int) -> None:
        self.roles[role] = column
        if column in self.free:
            self.free.remove(column)

    def names(self, columns: list[int]) -> str:
        return listed(self.table.names[column] for column in columns)

    def score_columns(self) -> list[int]:
        return [
            column
            for column in self.free
            if column not in self.table.index
            and (column == self.despite_heading or not is_reserved(self.table.names[column]))
            and cells.holds_scores(self.table, column, self.scale)
        ]

    def ask(self, role: str) -> InputError:
        return InputError(
            f"{self.table.source}: no column is clearly the {role}. Name it with --{role}-column; "
            f"the columns are {listed(self.table.names, 20)}."
        )

    def is_index(self, column: int) -> bool:
        return column in self.table.index or is_index(self.table.names[column])

    def index_column(self) -> int | None:
        """The last index that has a label in every row."""
        indexes = list(filter(self.is_index, self.free))
        return next((c for c in reversed(indexes) if "" not in self.table.labels(c)[1]), None)

    def is_key(self, *roles: str) -> bool:
        """Whether no two rows agree in all of these roles."""
        codes = [self.table.labels(self.roles[role])[0] for role in roles if role in self.roles]
        combined = np.sort(
            combine(np.zeros_like(codes[0]), *codes[:-1]) * len(self.table) + codes[-1]
        )
        return bool((combined[1:] != combined[:-1]).all())

    def take_tasks_for_items(self) -> None:
        """Agent benchmarks call each item a task."""
        self.give("item", self.roles.pop("task"))
        if "category" in self.roles:
            self.give("task", self.roles.pop("category"))
        self.journal.warn(
            f"{self.table.source} has no item column, so each value of "
            f"{self.names([self.roles['item']])} was read as one item. If its scores are averages "
            "over many items, the results mean nothing: give item scores (see --item-column)."
        )

    def warn_of_repeats(self) -> None:
        self.journal.warn(
            f"{self.table.source} scores some items more than once for a model, and these scores "
            "were averaged. If they belong to different items or models, name the column that "
            "tells them apart with --task-column, --item-column or --model-column."
        )
