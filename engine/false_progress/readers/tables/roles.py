"""What each column is for: as options and headings say, as found so far, and as it might be."""

from dataclasses import dataclass, field
from itertools import islice, product

import numpy as np

from false_progress.core.arithmetic import Ints
from false_progress.errors import ChoiceError, InputError, NoScoresError, Option, Private, Try
from false_progress.readers.journal import Journal
from false_progress.readers.names import are_ids, listed, quoted
from false_progress.readers.options import (
    COLUMN_OPTIONS,
    ReadOptions,
    are_strays,
    each,
    first_offered,
)
from false_progress.readers.tables import headings
from false_progress.readers.tables.cells import Column
from false_progress.readers.tables.headings import ANSWER, ID, MEASURE, PREDICTION, SCORE
from false_progress.readers.tables.named_columns import joined_in
from false_progress.readers.tables.table import Table


def by_heading(table: Table, options: ReadOptions) -> tuple[dict[str, int], list[int]]:
    """The column of each role that an option or a heading names, and the columns that are left."""
    taken = {_find(table, name, "ignore_columns") for name in options.ignore_columns or ()}
    for name in (options.model_column, options.task_column):
        taken.update(joined_in(table, name))
    of = {
        option.removesuffix("_column"): _find(table, name, option)
        for option in COLUMN_OPTIONS
        if (name := getattr(options, option))
    }
    if options.metric and (name := first_offered(options.metric, table.names)):
        of.setdefault("score", table.names.index(name))
    free = sorted(set(range(len(table.names))) - taken - set(of.values()))
    models = options.listed_models(table.names)
    names = ["" if name in models else headings.plain(name) for name in table.names]
    for role, tiers in headings.TIERS.items():
        ranks = {column: tiers[names[column]] for column in free if names[column] in tiers}
        if role in (*of, "score") or not ranks:
            continue
        best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) > 1 and role != "repeat":
            rivals = [table.names[column] for column in best]
            tries = each(f"{role}_column", rivals)
            if f"{role}_column" not in COLUMN_OPTIONS:
                tries = [{"ignore_columns": rivals[:at] + rivals[at + 1 :]} for at in (0, 1)]
            cause = f"the {role} could be in any of the columns {listed(rivals)}."
            raise ChoiceError(f"{table.source}: {cause}", tries=tries)
        of[role] = best[0]
        free.remove(best[0])
    return of, free


def _find(table: Table, name: str, option: str) -> int:
    """The column with this heading, or with a path that ends like this one."""
    names = [heading or "index" for heading in table.names]
    found = (
        [at for at, path in enumerate(names) if path == name]
        or [at for at, path in enumerate(names) if headings.plain(path) == headings.plain(name)]
        or [at for at, path in enumerate(names) if path.endswith(f".{name}")]
        or [at for at, path in enumerate(names) if name.endswith(f".{path}")]
    )
    if len(found) != 1:
        how_many = "several columns are" if found else "no column is"
        cause = f"{table.source}: {how_many} called {quoted(name)}, as "
        columns = Private(f" The columns are {listed(names, 20)}.", "")
        raise InputError(cause, Option(option), " has it.", columns)
    return found[0]


def score_rank(column: Column) -> int | None:
    """How likely a column is to be the score, from 0 down to 5; `None` if it cannot be."""
    content, plain, tiers = column.content, headings.plain(column.heading), headings.TIERS["score"]
    if plain == "success" and content.grain == "binary" and not content.varies:
        return 5  # Always true: perhaps it says only that the call worked.
    if plain == "score" or (plain in tiers and content.kind):
        return tiers[plain] if content.fits or plain == "score" else 3
    if content.share < 0.5 or column.is_index or column.is_reserved or column.is_other_measure:
        return None
    if column.says(SCORE) and content.fits:
        return max(tiers.get(headings.plain(headings.leaf(column.heading)), 3), 1)
    return 4 if column.says(SCORE) or (content.fits and not column.says(headings.FLAG)) else 5


@dataclass
class Roles:
    """A table whose columns are being given their roles, by the steps in `layout`."""

    table: Table
    journal: Journal
    options: ReadOptions
    of: dict[str, Column]
    free: list[Column]
    """The columns that have no role, in their order."""
    common: frozenset[str] | None
    """The headings that all the files share; `None` if this is the only one."""
    layout: str = "long"
    """Or `wide`, with a column for each model, or `turned`, with a column for each item."""
    scores: dict[Column, str] = field(default_factory=dict)
    """The columns of scores, each with the model or the item that it is for."""

    def give(self, role: str, column: Column) -> None:
        self.of[role] = column
        self.free = [other for other in self.free if other is not column]

    def release(self, role: str) -> Column:
        self.free = sorted([*self.free, self.of[role]], key=lambda column: column.at)
        return self.of.pop(role)

    def cells(self, *more: Column) -> Ints:
        """For each row, one code for these columns, the model, the task and the repeat."""
        roles = ("task" if "task" in self.of else "category", "repeat", "model")
        given = [self.of[role] for role in roles if role in self.of]
        return self.table.combined(column.at for column in [*more, *given])

    def is_key(self, *more: Column) -> bool:
        """Whether those codes tell all rows apart."""
        return int(self.cells(*more).max()) + 1 == len(self.table)

    def recurs(self, column: Column) -> bool:
        """Whether models could share its values, as they do items. A row's number is its own."""
        is_alone = "model" not in self.of or len(self.of["model"].labels) == 1
        return is_alone or not self.table.is_key([column.at])

    def numeric(self) -> list[Column]:
        return [c for c in self.free if c.heading and not c.is_index and c.content.kind]

    def index(self) -> list[Column]:
        """The last index that has a label in every row, if there is one."""
        return [c for c in self.free if c.is_index and "" not in c.labels][-1:]

    def describe(self) -> str:
        return ", ".join(f"{role} {quoted(c.name)}" for role, c in self.of.items()) or "models only"

    def no_scores(self) -> NoScoresError:
        cause = f"{self.table.source}: no column clearly holds scores."
        return NoScoresError(cause, tries=self.other_scores())

    def others(self, role: str) -> list[Try]:
        """Options that would give a role to another column, unless an option has given it."""
        if getattr(self.options, f"{role}_column"):
            return []
        if role == "score":
            return self.other_scores()
        if role == "maximum":
            return each("maximum_column", (c.name for c in self.numeric() if self._is_maximum(c)))
        if role == "item":
            columns = [*self.free, *(self.of[r] for r in ("task", "prompt") if r in self.of)]
            return each("item_column", (c.name for c in columns if self._may_name_items(c)))
        is_named = role in self.of and self.layout != "turned"
        tries = [{"ignore_columns": [self.of[role].name]}] if is_named else []
        texts = [c for c in self.free if not (c.content.kind or c.is_other_measure)]
        few = [c.name for c in texts if 1 < len(c.labels) <= len(self.table) / 2]
        return tries + each(f"{role}_column", few)

    def other_scores(self) -> list[Try]:
        """Comparing predictions with answers, taking another column, or leaving some out."""
        if self.options.answer_column:
            return []
        free = sorted(self.free, key=lambda column: len(column.name))
        outputs = [c for c in free if c.says(PREDICTION) and not c.says(MEASURE)]
        guesses = [c.name for c in outputs if "pred" in c.name.lower() or not c.says(ANSWER)]
        answers = [c.name for c in free if c.says(ANSWER) and not c.says(PREDICTION)]
        pairs = product(guesses, answers) if "model" in self.of or len(guesses) == 1 else ()
        tries: list[Try] = [
            {"prediction_column": g, "answer_column": a} for g, a in islice(pairs, 3)
        ]
        tries = tries or each("answer_column", answers)
        if self.layout == "long":
            likely = [c.name for c in self.free if score_rank(c) in range(5)]
            return tries + each("score_column", likely + ([] if guesses else answers))
        odd = [c.name for c in self.scores if not c.content.fits or c.content.share < 0.5]
        return tries + ([{"ignore_columns": odd}] if 0 < len(odd) < len(self.scores) else [])

    def _is_maximum(self, column: Column) -> bool:
        """Whether only strays are above it, and its name or many full marks say why."""
        scores = [c for c in self.scores if c is not column]
        if not scores or any(c.content.share < 1 for c in (column, *scores)):
            return False
        top, own = column.numbers(), np.array([c.numbers() for c in scores])
        is_reached = column not in self.scores and np.mean(own == top) > 0.1
        return are_strays(own > top) and bool(column.says(headings.MAXIMUM) or is_reached)

    def _may_name_items(self, column: Column) -> bool:
        is_other = column.is_reserved and column.role not in ("item", "task", "prompt")
        if is_other or column in self.scores:
            return False
        if column.says(MEASURE, PREDICTION, ANSWER):  # Unless like `reference_example_id`.
            return column.says(ID) and self.is_key(column)
        is_id = column.says(ID) or (column.role != "task" and are_ids(column.labels))
        return len(column.labels) > 2 and (is_id or self.is_key(column))
