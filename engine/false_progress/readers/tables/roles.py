"""What each column is for. All evidence is weighed here: options first, then names and cells."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from statistics import fmean

import numpy as np

from false_progress.errors import ChoiceError, InputError, NoScoresError, Option, Private, Try
from false_progress.readers.journal import Journal
from false_progress.readers.names import are_ids, listed, quoted
from false_progress.readers.options import COLUMN_OPTIONS, ReadOptions, Scale, each, first_offered
from false_progress.readers.tables import cells, headings, tidy
from false_progress.readers.tables.headings import ANSWER, ID, MARK, MEASURE, PREDICTION, SCORE
from false_progress.readers.tables.table import Table

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d.{0,30}|")


def by_heading(table: Table, options: ReadOptions) -> tuple[dict[str, int], list[int]]:
    """The column of each role that an option or a heading names, and the columns that are left."""
    taken = {_find(table, name, "ignore_columns") for name in options.ignore_columns or ()}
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


@dataclass(eq=False)
class Column:
    table: Table
    at: int
    scale: Scale

    def __post_init__(self) -> None:
        self.heading = self.table.names[self.at]
        self.name = self.heading or "index"
        self.is_index = self.at in self.table.index or headings.is_index(self.heading)
        self.is_reserved = headings.is_reserved(self.heading)
        self.role = headings.role_of(headings.leaf(self.heading))

    @cached_property
    def content(self) -> cells.Content:
        return cells.content(self.table, self.at, self.scale)

    @property
    def labels(self) -> list[str]:
        return self.table.labels(self.at)[1]

    @property
    def names_items(self) -> bool:
        """Whether the heading or the cells show that each row is about one item."""
        is_vague = headings.plain(self.heading) in ("index", "taskid")
        is_named = self.role in ("item", "prompt") and not is_vague
        return is_named or fmean(label.count(" ") for label in self.labels[:50]) > 4

    @property
    def is_other_measure(self) -> bool:
        """Whether the heading says that any numbers here are something other than scores."""
        others = MEASURE, ID, PREDICTION, ANSWER
        last = headings.words(self.heading).rpartition(" ")[2]  # As in `correct_answer`.
        return self.says(*others) and (not self.says(SCORE) or any(p.match(last) for p in others))

    def says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(headings.words(self.heading)) for pattern in patterns)


class Roles:
    """`common` has the headings that all the files share; `None` if this is the only one."""

    def __init__(self, table: Table, journal: Journal, common: frozenset[str] | None) -> None:
        options = self.options = journal.options
        self.table, self.journal, self._common = table, journal, common
        for name, own in islice(zip(table.names, table.columns, strict=True), 50):
            journal.fields.setdefault(name or "index", quoted(own[0].as_py()))
        of, free = by_heading(table, options)
        journal.count("columns ignored, as asked", len(options.ignore_columns or ()))
        table = tidy.select_rows(tidy.fill_labels(table, of, journal), of, journal)
        trials: set[int] = set()
        if "answer" in of or "prediction" in of:
            table = tidy.mark(table, self._predictions(of, free), of["answer"], journal)
        elif not (options.score_range or options.maximum_column):
            table, trials = tidy.divide_by_trials(table, journal)
        self.table, scale = table, options.scale
        self.of = {role: Column(table, at, scale) for role, at in of.items()}
        self.free = [Column(table, at, scale) for at in free if at not in (*trials, *of.values())]
        self.layout = "long"
        """Or `wide`, with a column for each model, or `turned`, with a column for each item."""
        self.scores: dict[Column, str] = {}
        """The columns of scores, each with the model or the item that it is for."""

        self._check_labels()
        if self._repeat_is_a_model():
            self._release("repeat").is_reserved = False
        if self._is_long():
            self._choose_score()
            self._find_long_labels()
        else:
            self._find_wide_labels()
            self._choose_columns()
        if "task" not in self.of and "category" in self.of:
            self.of["task"] = self.of.pop("category")
        self._check_repeats()

    @property
    def is_unnamed(self) -> bool:
        """Whether the table is one model's, which it does not name."""
        return self.layout == "long" and "model" not in self.of

    def describe(self) -> str:
        return ", ".join(f"{role} {quoted(c.name)}" for role, c in self.of.items()) or "models only"

    def ask(self, cause: str, tries: list[Try]) -> ChoiceError:
        return ChoiceError(f"{self.table.source}: {cause}", tries=tries)

    def others(self, role: str) -> list[Try]:
        """Options that would give a role to another column, unless an option has given it."""
        if getattr(self.options, f"{role}_column"):
            return []
        if role == "score":
            return self._other_scores()
        if role == "maximum":
            return each("maximum_column", (c.name for c in self._numeric() if self._is_maximum(c)))
        if role == "item":
            columns = [*self.free, *(self.of[r] for r in ("task", "prompt") if r in self.of)]
            return each("item_column", (c.name for c in columns if self._may_name_items(c)))
        is_named = role in self.of and self.layout != "turned"
        tries = [{"ignore_columns": [self.of[role].name]}] if is_named else []
        texts = [c for c in self.free if not (c.content.kind or c.is_other_measure)]
        few = [c.name for c in texts if 1 < len(c.labels) <= len(self.table) / 2]
        return tries + each(f"{role}_column", few)

    def which_score(self, names: list[str]) -> ChoiceError:
        cause = f"{self.table.source}: the score could be any of "
        return ChoiceError(cause, Private(listed(names)), ".", tries=each("score_column", names))

    def _other_scores(self) -> list[Try]:
        if self.options.answer_column:
            return []
        free = sorted(self.free, key=lambda column: len(column.name))
        guesses = [c.name for c in free if c.says(PREDICTION) and not c.says(MEASURE, ANSWER)]
        answers = [c.name for c in free if c.says(ANSWER) and not c.says(PREDICTION)]
        tries: list[Try] = [
            {"prediction_column": guess, "answer_column": answer}
            for guess, answer in islice(product(guesses, answers), 3)
            if "model" in self.of or len(guesses) == 1
        ]
        tries = tries or each("answer_column", answers)
        if self.layout == "long":
            likely = [c.name for c in self.free if _rank(c) in range(5)]
            return tries + each("score_column", likely + ([] if guesses else answers))
        odd = [c.name for c in self.scores if not c.content.fits or c.content.share < 0.5]
        return tries + ([{"ignore_columns": odd}] if 0 < len(odd) < len(self.scores) else [])

    def _is_maximum(self, column: Column) -> bool:
        """Whether no score is above it, and its name or a good share of full marks says why."""
        scores = [c for c in self.scores if c is not column]
        if column.content.share < 1 or any(c.content.share < 1 for c in scores) or not scores:
            return False
        top, *own = (cells.numbers(self.table, c.at, c.scale) for c in (column, *scores))
        is_reached = column not in self.scores and np.mean(own == top) > 0.1
        return not np.any(own > top) and bool(column.says(headings.MAXIMUM) or is_reached)

    def _may_name_items(self, column: Column) -> bool:
        is_other = column.is_reserved and column.role not in ("item", "task", "prompt")
        if is_other or column in self.scores or column.says(MEASURE, PREDICTION, ANSWER):
            return False
        is_id = column.says(ID) or (column.role != "task" and are_ids(column.labels))
        return len(column.labels) > 2 and (is_id or self._is_key(column))

    def other_ids(self) -> dict[str, Column]:
        """By name, the columns of text that could stand in for ids that only number the rows."""
        if prompt := self.of.get("prompt"):
            is_key = prompt is not self.of["item"] and all(prompt.labels) and self._is_key(prompt)
            return {prompt.name: prompt} if is_key else {}
        is_numeric = all(label.isdigit() for label in self.of["item"].labels)
        return {c.name: c for c in self._id_columns() if not c.content.kind} if is_numeric else {}

    def _give(self, role: str, column: Column) -> None:
        self.of[role] = column
        self.free = [other for other in self.free if other is not column]

    def _release(self, role: str) -> Column:
        self.free = sorted([*self.free, self.of[role]], key=lambda column: column.at)
        return self.of.pop(role)

    def _is_key(self, *more: Column) -> bool:
        """Whether these columns, with the model, the task and the repeat, tell all rows apart."""
        roles = ("task" if "task" in self.of else "category", "repeat", "model")
        given = [self.of[role] for role in roles if role in self.of]
        return self.table.is_key(column.at for column in [*more, *given])

    def _numeric(self) -> list[Column]:
        return [c for c in self.free if c.heading and not c.is_index and c.content.kind]

    def _predictions(self, of: dict[str, int], free: list[int]) -> list[int]:
        """The one column of predictions, which becomes the scores; or one for each model."""
        names = self.table.names
        guesses = [at for at in free if PREDICTION.search(headings.words(names[at]))]
        if "answer" not in of:
            answers = (names[at] for at in free if ANSWER.search(headings.words(names[at])))
            raise self.ask("predictions need a column of answers.", each("answer_column", answers))
        if "prediction" in of or len(guesses) == 1:
            of["score"] = of.pop("prediction") if "prediction" in of else guesses[0]
            return [of["score"]]
        if "model" in of or not ("item" in of or "prompt" in of):
            tries = each("prediction_column", (names[at] for at in guesses))
            raise self.ask("no column is clearly the prediction.", tries)
        return guesses or [at for at in free if not headings.is_reserved(names[at])]

    def _check_labels(self) -> None:
        """Take back the roles that the cells belie, and find the dates."""
        of = self.of
        for role in ("task", "category"):
            if role in of and not any(of[role].labels):
                self._release(role)
        if self.options.models_by_folder:
            of.pop("model", None)
        model = [of["model"].at] if "model" in of else []
        dates = [c for c in self.free if c.says(headings.DATE) and c.heading[0] != MARK] or [
            column
            for column in self.free
            if model and not column.content.kind and column.content.varies
            if _ISO_DATE.fullmatch(str(self.table.columns[column.at][0].as_py()))
            and not column.says(ID)
            if all(map(_ISO_DATE.fullmatch, column.labels))
        ]
        for column in (column for column in dates if not column.content.fits):
            column.content = cells.Content()  # Never a score, though it may be a number.
            pairs = self.table.combined([*model, column.at]).max()
            if "date" not in of and pairs == self.table.combined(model).max():
                self._give("date", column)

    def _repeat_is_a_model(self) -> bool:
        """With one row for each item, a column of scores called `seed` or `run` counts nothing."""
        of = self.of
        if not {"repeat", "item"} <= of.keys() or {"model", "score"} & of.keys():
            return False
        if any(column.role == "score" for column in self.free):
            return False
        items = [of[role].at for role in ("task", "item") if role in of]
        content = of["repeat"].content
        return content.share == 1 and content.fits and content.varies and self.table.is_key(items)

    def _is_long(self) -> bool:
        """Whether all scores are in one column."""
        of, numeric = self.of, self._numeric()
        named = [column for column in numeric if headings.role_of(column.heading) == "score"]
        plain = [column for column in numeric if not column.is_reserved]
        if "score" in of:
            return True
        if "model" in of and "item" in of and not (named or self.options.model_column):
            # With one row for each item, a column of scores called `llm` is a model's.
            items = [of[role].at for role in ("task", "item") if role in of]
            if of["model"].content.share == 1 and self.table.is_key(items):
                self._release("model").is_reserved = False
                return False
        if "model" in of:
            if "item" in of or "prompt" in of or len(plain) < 2:
                return True
            is_list = not self.table.is_key([of["model"].at])
            return is_list and bool(named or "task" in of or self._id_columns())
        if set(self.options.listed_models(self.table.names)) & set(self.table.names):
            return False
        others = [column for column in plain if not column.is_other_measure]
        if named:  # Beside several models, a column called `correct` or `grade` is about the item.
            models = [c for c in others if not SCORE.match(headings.words(headings.leaf(c.name)))]
            is_wide = len(models) > 1 and "item" in of and self._is_key(of["item"])
            return not is_wide or self._common is not None or bool(self.options.metric)
        leaves = [headings.words(headings.leaf(column.name)) for column in others]
        is_shared = self._common is not None and all(c.heading in self._common for c in plain)
        is_named = any(SCORE.match(leaf) and leaves.count(leaf) == 1 for leaf in leaves)
        if is_shared or len(self.table.keys) > 1:  # The files or the keys may be the models.
            return is_named or len(others) < 2
        return not numeric or (is_named and len(others) == 1)

    def _choose_score(self) -> None:
        """Take the column with the most telling heading. Doubt it if it has a rival, or ask."""
        if "score" not in self.of:
            if self.options.metric and "metric" not in self.of:
                raise self.table.lacks("metric")
            ranks = {column: rank for column in self.free if (rank := _rank(column)) is not None}
            if not ranks:
                raise self._no_scores()
            best, *rest = sorted(ranks, key=ranks.__getitem__)
            rivals = [column for column in rest if not _are_equal(column, best)]
            if ties := [column for column in rivals if ranks[column] == ranks[best]]:
                raise self.which_score([column.name for column in (best, *ties)])
            is_weak = ranks[best] > 1 or headings.plain(best.name) == "success"
            rivals = [c for c in rivals if c.content.varies and ranks[c] <= 3 + is_weak]
            compared = [way for way in self._other_scores() if "prediction_column" in way]
            if rivals or (compared and ranks[best] > 3):
                names = [column.name for column in (best, *rivals)]
                why = f", but could be in {listed(names[1:])}" if rivals else " for want of another"
                text = Private(f" from column {quoted(best.name)}{why}", " by a guess")
                tries = each("score_column", names) + compared
                self.journal.doubt("The scores were taken", text, ".", tries=tries)
            self._give("score", best)
        self.scores = {self.of["score"]: self.of["score"].name}

    def _no_scores(self) -> NoScoresError:
        cause = f"{self.table.source}: no column clearly holds scores."
        return NoScoresError(cause, tries=self._other_scores())

    def _recurs(self, column: Column) -> bool:
        """Whether models could share its values, as they do items. A row's number is its own."""
        is_alone = "model" not in self.of or len(self.of["model"].labels) == 1
        return is_alone or not self.table.is_key([column.at])

    def _id_columns(self) -> list[Column]:
        """The free columns that tell a model's rows apart, those that are named like ids first."""
        found = [
            column
            for column in self.free
            if column.says(ID) or not (column.content.fits or column.is_index)
            if not column.says(PREDICTION, ANSWER, MEASURE) and "" not in column.labels
            if self._recurs(column) and self._is_key(column)
        ]
        return sorted(found, key=lambda column: not column.says(ID))

    def _index(self) -> list[Column]:
        """The last index that has a label in every row, if there is one."""
        return [c for c in self.free if c.is_index and "" not in c.labels][-1:]

    def _find_long_labels(self) -> None:
        of, cause = self.of, "no column is clearly the item."
        self._place_keys()
        for role, is_needed in (("model", self._common is None), ("item", "prompt" not in of)):
            paths = [c for c in self.free if c.role == role]
            if role not in of and is_needed and len(paths) == 1:  # Such as `doc.id`.
                self._give(role, paths[0])
        if "item" in of and not self.options.item_column and not self._recurs(of["item"]):
            is_numbering = cells.counts_rows(self.table, of["item"].at)
            if is_numbering or "prompt" in of or self._id_columns():
                cause = f"no two rows share an id in column {quoted(self._release('item').name)}."
        if "item" in of:
            return
        ids, index = self._id_columns(), [] if "model" in of else self._index()
        named = [column for column in ids if column.says(ID)]
        if "prompt" in of and self.table.keys:  # Records' own keys, though they only count.
            named += index
        if "prompt" in of and (self._is_key(of["prompt"]) or not named):
            self._give("item", of["prompt"])
        elif "task" in of and not named and ("repeat" in of or self._is_key()):
            self._give("item", of.pop("task"))  # Agent benchmarks call each item a task.
        elif named or index:
            self._give("item", [*named, *index][0])
        elif ids:  # It may be the text of the items, which must not show.
            self._give("item", of.setdefault("prompt", ids[0]))
        else:
            raise NoScoresError(f"{self.table.source}: {cause}", tries=self.others("item"))

    def _place_keys(self) -> None:
        """The keys of nested JSON are items, innermost, then models, outermost, then tasks."""
        of, table = self.of, self.table
        keys = [column for column in self.free if column.at in table.keys]
        if keys and "item" not in of and not cells.counts_rows(table, keys[-1].at):
            labels_rows = table.is_key(key.at for key in keys) and self._recurs(keys[-1])
            if labels_rows or "prompt" not in of:
                self._give("item", keys.pop())
        if (item := of.get("item", of.get("prompt"))) is None:
            return
        pairs = {key: table.combined([key.at, item.at]).max() + 1 for key in keys}
        # Less those that are only another name for the item or the row.
        keys = [key for key in keys if len(key.labels) < pairs[key]]
        if keys and self.layout == "long" and "model" not in of:
            has_same_items = self._common is None or pairs[keys[0]] > len(item.labels)
            if has_same_items and not self.options.models_by_folder:
                self._give("model", model := keys.pop(0))
                likeness = headings.likeness(item.labels) - headings.likeness(model.labels)
                is_turned = (likeness, len(model.labels)) > (0, len(item.labels))
                if is_turned and item.at in table.keys and not self.options.item_column:
                    of["model"], of["item"] = item, model
        for role in ("task", "category"):
            if keys and role not in of:
                self._give(role, keys.pop())

    def _find_wide_labels(self) -> None:
        """Find the column that labels the rows, and whether they are items or models."""
        of, table, options, self.layout = self.of, self.table, self.options, "wide"
        is_labelled = "model" in of or "item" in of
        self._place_keys()
        first = [column for column in self.free[:1] if column.at == 0 and not column.is_index]
        if first and first[0].content.kind and len(table) > 2 and len(self._numeric()) > 1:
            is_no_score = not (is_labelled or options.score_range or first[0].content.fits)
            first[0].is_index = cells.counts_rows(table, 0) or (is_no_score and table.is_key([0]))
        texts = [c for c in first if not c.content.kind and not table.index and self._is_key(c)]
        if "item" in of or "model" in of:
            pass
        elif "prompt" in of and (self._is_key(of["prompt"]) or not texts):
            self._give("item", of["prompt"])
        elif not texts and "task" in of and len(table) > 1 and table.is_key([of["task"].at]):
            self._give("item", of.pop("task"))  # Agent benchmarks call each item a task.
        elif labels := texts or self._index():
            self._give("item", labels[0])
        else:
            self.journal.note("No column holds item ids, so each row is one.")
        is_told = options.model_column or options.item_column or {"task", "prompt"} & set(of)
        if not is_told and (label := of.pop("model", None) or of.pop("item", None)):
            of["model" if self._are_models(label) else "item"] = label
        if "model" in of:
            self.layout = "turned"

    def _are_models(self, label: Column) -> bool:
        """Whether the rows are models: by `--models`, else the names, the heading and the shape."""
        rows, columns = label.labels, [column.name for column in self._numeric()]
        if (wanted := set(self.options.listed_models([*rows, *columns]))) & {*rows, *columns}:
            return wanted.isdisjoint(columns)
        by_rows, by_columns = headings.likeness(rows), headings.likeness(columns)
        lean, is_flat = by_rows - by_columns, len(columns) > len(rows)
        fits_shape = is_flat if lean > 0 else len(rows) > 2 * len(columns)
        is_clear = lean != 0 and (max(by_rows, by_columns) > 0 or fits_shape)
        if not (heading := headings.role_of(label.heading)):
            are_models, is_sure = is_clear and lean > 0, is_clear or not is_flat
        else:  # Models may well be numbered, so that alone is not enough against `item`.
            is_sure = not (is_clear and (lean < 0 if heading == "model" else by_rows > 0))
            are_models = is_sure == (heading == "model")
        if not is_sure:
            way = f"was read with a model in each {'row' if are_models else 'column'}"
            tries = [{"model_column": label.name}, {"item_column": label.name}]
            text = f"{way}, but may be the other way round."
            self.journal.doubt(text, about=self.table.source, tries=tries)
        return are_models

    def _choose_columns(self) -> None:
        """Which columns of a wide table hold scores, and what each is called."""
        names = {column: column.heading.removeprefix(MARK) for column in self._numeric()}
        wanted = self.options.listed_models(self.table.names) if self.layout == "wide" else []
        if all(column.heading[0] == MARK for column in names):
            wanted = wanted or list(names.values())
        else:  # Among unmarked models, only a name that needs the mark loses it.
            for column in names:
                bare = column.heading.lstrip(MARK)
                if not (headings.is_reserved(bare) or headings.TOTAL.fullmatch(bare)):
                    names[column] = column.heading
        if chosen := {column: name for column, name in names.items() if name in wanted}:
            self.scores = chosen
            self.journal.count("columns not asked for, left out", len(names) - len(chosen))
            return
        for column in self.free:
            is_inner = any(other.at < column.at for other in islice(names, 1))
            if is_inner and not column.heading and column.content.kind:
                place = f"{self.table.source}: column {column.at + 1}"
                raise InputError(f"{place} has scores but no heading.")
            if not (column in names or column.is_reserved or column.is_index):
                self._leave_out(column, "holds no scores")
        names = self._one_measure(names)
        if any(column.content.fits for column in names):  # Then costs and times stand out.
            for column in names:
                column.is_reserved |= not column.content.fits and column.says(MEASURE)
        usual = [c.content for c in names if not (c.is_reserved or c.says(headings.FLAG))]
        kind = _commonest(["numbers", *(content.kind for content in usual)])
        grain = _commonest(["binary", *(content.grain for content in usual)])
        others = {c: self._sets_apart(c, kind, grain) for c in names if names[c] not in wanted}
        self.scores = {column: name for column, name in names.items() if not others.get(column)}
        if not self.scores:
            raise self._no_scores()
        doubtful = [column.name for column, verdict in others.items() if verdict == "perhaps"]
        models = [*self.scores.values(), *doubtful]
        if doubtful:
            tries = [{"ignore_columns": doubtful}, {"models": models}]
            text = f"Left out, though they may be models: {listed(doubtful)}."
            self.journal.doubt(text, tries=tries)
        kinds = {column.content.kind for column in self.scores}
        if self.layout == "wide" and len(kinds) > 1 and not (kind or wanted):
            text = f"Columns {listed(models)} hold different types of value, yet were all read."
            self.journal.doubt(text, tries=[{"models": models}])

    def _sets_apart(self, column: Column, kind: str, grain: str) -> str:
        """`yes` if its heading and its cells set a column apart, `perhaps` if only one does."""
        own, is_wide = column.content, self.layout == "wide"
        is_total = headings.TOTAL.fullmatch(column.heading)
        if column.heading[0] == MARK or (is_total and not column.is_reserved):
            return ""  # Marked as a model's; or left for `totals`, which goes by the scores.
        is_flag = is_wide and own.grain != "continuous" and column.says(headings.FLAG)
        by_name = column.is_reserved or (is_flag and headings.likeness([column.name]) < 1)
        is_odd = kind not in ("", own.kind)
        is_odd |= is_wide and own.fits and {grain, own.grain} == {"binary", "continuous"}
        peers = (c for c in self._numeric() if c.content.kind == own.kind and not c.is_reserved)
        if not (by_name or (is_odd and (own.fits or len(list(peers)) < 2))):
            return ""
        is_alike = not is_odd and (grain != "binary" or own.grain == "binary" or not own.varies)
        if is_wide and own.fits and (is_alike or not by_name) and not self.options.models:
            return "perhaps"
        self._leave_out(column, "is unlike the rest" if is_odd else "is named like no score")
        return "yes"

    def _leave_out(self, column: Column, why: str) -> None:
        self.journal.warn(f"{why}, so it is left out.", about=f"Column {quoted(column.name)}")

    def _one_measure(self, names: dict[Column, str]) -> dict[Column, str]:
        """Where each has several columns, such as `a_correct` and `a_cost`, keep the scores."""
        wanted = self.options.metric if "metric" not in self.of else None
        by_measure: dict[str, dict[Column, str]] = defaultdict(dict)
        splits = headings.split_measures(list(names.values()), wanted)
        for column, (stem, measure) in zip(names, splits, strict=True):
            by_measure[measure][column] = stem
        own = {c: stem for c, (stem, _) in zip(names, splits, strict=True) if not c.is_reserved}
        sizes = Counter(own.values())
        paired = [column.content for column in own if sizes[own[column]] > 1]
        traits = {(content.kind, content.grain, content.fits) for content in paired}
        is_rare = 2 * sum(size > 1 for size in sizes.values()) <= len(sizes)
        is_single = len({stem for stem, _ in splits}) == len(set(names.values()))
        if not wanted and (is_single or (is_rare and len(traits) == 1)):
            return names  # A few models' names merely end like measures.
        offered = [measure for measure in by_measure if headings.is_score(measure, wanted)]
        only = "".join(offered) if len(offered) < 2 else None
        if (chosen := first_offered(wanted, offered) if wanted else only) is None:
            if not offered:
                raise self.table.lacks("metric")
            raise self.ask(f"each model has the scores {listed(offered)}.", each("metric", offered))
        others = listed(measure for measure in by_measure if measure not in ("", chosen))
        self.journal.choose("metric", f"{chosen or 'the plain columns'} (the others: {others})")
        headings.check_direction(chosen, self.table.source, self.options)
        stems = set(by_measure[chosen].values())
        kept = by_measure[chosen] | {c: n for c, n in by_measure[""].items() if n not in stems}
        self.journal.count("columns of another measure, left out", len(names) - len(kept))
        self.journal.count("columns renamed, without their measure", len(stems) if chosen else 0)
        if lost := sorted(sizes.keys() - kept.values()):
            self.journal.warn(f"Left out, with no column for {quoted(chosen)}: {listed(lost)}.")
        if len(traits) == 1 and min(sizes.values()) == 1 and not (wanted or self.options.models):
            text = f"Columns ending in {others} were left out as measures, but may be models."
            self.journal.doubt(text, tries=[{"metric": chosen}, {"models": [c.name for c in own]}])
        return kept

    def _check_repeats(self) -> None:
        """Scores that repeat are averaged, which is wrong if some column says how they differ."""
        label = self.of.get("item") or self.of.get("model")
        if label is None or self._is_key(label):
            return
        text = "scores some items more than once for a model, and these scores were averaged."
        self.journal.warn(text, about=self.table.source)
        prompt = self.of.get("prompt", label)
        if self._is_key(label, prompt):
            tries = each("ignore_columns", [(label.name,), (prompt.name,)])
            self.journal.doubt("Rows with one id but other prompts were averaged.", tries=tries)
        for column in self.free:
            is_label = not (column in self.scores or column.is_index or column.says(MEASURE))
            is_label = is_label and 2 * len(column.labels) <= len(self.table)
            if is_label and self._is_key(label, column):
                name = column.name
                tries = [{"ignore_columns": [name]}, {"model_column": name}, {"task_column": name}]
                text = f"Rows that differ in column {quoted(name)} were averaged as repeats."
                self.journal.doubt(text, tries=tries)


def _rank(column: Column) -> int | None:
    """How likely a column is to be the score, from 0 down to 5; `None` if it cannot be."""
    content, plain = column.content, headings.plain(column.heading)
    if plain == "success" and content.grain == "binary" and not content.varies:
        return 5  # Always true: perhaps it says only that the call worked.
    if plain == "score" or (plain in headings.TIERS["score"] and content.kind):
        return headings.TIERS["score"][plain] if content.fits or plain == "score" else 3
    if content.share < 0.5 or column.is_index or column.is_reserved or column.is_other_measure:
        return None
    if column.says(SCORE) and content.fits:
        return max(headings.TIERS["score"].get(headings.plain(headings.leaf(column.heading)), 3), 1)
    return 4 if column.says(SCORE) or (content.fits and not column.says(headings.FLAG)) else 5


def _are_equal(*columns: Column) -> bool:
    if any(column.content.share < 1 for column in columns):
        return False
    one, other = (cells.numbers(column.table, column.at, column.scale) for column in columns)
    return np.array_equal(one, other, equal_nan=True)


def _commonest(traits: list[str]) -> str:
    """The commonest after the first, which only breaks ties; empty if no two columns share one."""
    sizes = Counter(traits[1:])
    trait = max(dict.fromkeys(traits), key=sizes.__getitem__)
    return trait if sizes[trait] > 1 else ""
