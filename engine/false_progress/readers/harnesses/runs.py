"""What the harness readers share. Each declares its runs; here they become scores.

That is: one metric for each task, chosen on evidence; items joined across the runs; and each
run's mean set beside the harness's own figure.
"""

import hashlib
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from false_progress.core.rules import Weighting
from false_progress.errors import ChoiceError, InputError, Message, Option, Private, Try
from false_progress.plumbing.text import printable
from false_progress.readers.harnesses.summaries import ReportedScore, best_fit, compare, mean
from false_progress.readers.journal import Journal
from false_progress.readers.json_files import number
from false_progress.readers.names import clean, folder_names, listed, quoted
from false_progress.readers.options import Missing, each, first_offered
from false_progress.readers.raw import ITEM_FIELDS, ONE_TASK, Part, RawScores
from false_progress.readers.tables.headings import check_direction


class Attempt(NamedTuple):
    item: str
    values: Mapping[str, Any]
    """By metric. `None`, NaN or no entry is an attempt without a score."""
    keys: tuple[str, ...] = ("",)
    """Items that share any key stay together. The last tells whether two ids are one item."""
    task: str = ""
    """Where a run has tasks within it."""


@dataclass
class Run:
    """One model on one task."""

    path: Path
    model: str
    task: str = ONE_TASK
    attempts: list[Attempt] = field(default_factory=list)
    category: str = ""
    metric: str = ""
    """The one that the harness declares, until `Collector.choose` settles it."""
    reported: dict[str, Any] = field(default_factory=dict)
    """The harness's own mean of each metric."""
    summary: Path | None = None
    """The file that says so, if it is another."""
    size: int = 0
    """How many attempts it says that they cover."""
    tolerance: float = 1e-6
    higher_is_better: Mapping[str, Any] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return f"{self.path}: task {quoted(self.task)}"

    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.attempts for name in one.values))

    def place(self, attempt: int) -> str:
        return f"{self.path}, sample {quoted(self.attempts[attempt].item)} of {quoted(self.model)}"


AnyRun = TypeVar("AnyRun", bound=Run)


def collect(
    every: list[Run], journal: Journal, *unscored: Missing, by_content: bool = False
) -> RawScores:
    """All that a harness needs whose runs are loaded, and have nothing particular to them."""
    collector = Collector(journal, *unscored)
    for group in by_task(name_models(every, journal)):
        collector.choose(group)
        collector.add(group, by_content=by_content)
    return collector.finish("items")


def name_models(every: list[AnyRun], journal: Journal) -> list[AnyRun]:
    if journal.options.models_by_folder:
        journal.choose("models", "named after their folders, as asked")
        journal.count("runs named after their folders", len(every))
        folders = folder_names(run.path for run in every)
        for run in every:
            run.model = folders[run.path]
    return every


def tell_apart(
    every: Sequence[Run], name: str, scope: str, settings: Sequence[Mapping[str, object]]
) -> None:
    """Add to each run's `model` or `task` the settings in which namesakes of one scope differ."""
    first: dict[tuple[str, object], Mapping[str, object]] = {}
    differing: dict[str, set[str]] = defaultdict(set)
    for run, own in zip(every, settings, strict=True):
        other = first.setdefault((getattr(run, name), getattr(run, scope)), own)
        differing[getattr(run, name)] |= {k for k in (*own, *other) if own.get(k) != other.get(k)}
    for run, own in zip(every, settings, strict=True):
        keys = [key for key in sorted(differing[getattr(run, name)]) if own.get(key) is not None]
        if shown := ", ".join(f"{key}={_brief(own[key])}" for key in keys):
            setattr(run, name, f"{getattr(run, name)} ({shown})")


def _brief(value: object) -> str:
    text = printable(str(value))  # A long value may be a prompt, which no report may show.
    is_short = len(text) <= 60 and text.count(" ") < 3
    return text if is_short else hashlib.sha256(text.encode()).hexdigest()[:8]


def by_task(every: Iterable[AnyRun]) -> list[list[AnyRun]]:
    groups = defaultdict(list)
    for run in every:
        groups[run.task].append(run)
    return [groups[task] for task in sorted(groups)]


def shared(offers: Sequence[Collection[str]]) -> list[str]:
    """The names that all the runs offer, in the order of the first."""
    return [name for name in offers[0] if all(name in other for other in offers)]


class Collector:
    """`unscored` has what the harness may do about an attempt without a score, likeliest first."""

    def __init__(self, journal: Journal, *unscored: Missing) -> None:
        self.reported: list[ReportedScore] = []
        self._options, self._journal = journal.options, journal
        self._ways: dict[Missing | None, list[ReportedScore]] = {w: [] for w in unscored or [None]}
        self._models: dict[str, int] = {}
        self._items: dict[tuple[str, str, str, str], int] = {}
        self._model_of, self._item_of, self._values = array("i"), array("i"), array("d")
        self._stray = ""
        self._others: list[Try] = []

    def choose(self, group: Sequence[Run], likely: Sequence[str] = ()) -> None:
        """Settle each run's metric: by `--metric`, as declared, or where it makes no difference.

        If some metrics are more `likely` to be the score, only they are taken unasked.
        """
        first = next((run for run in group if run.metrics()), group[0])
        scored, wanted = [run for run in group if run.metrics()], self._options.metric
        journal, where = self._journal, first.where
        if not scored:
            raise InputError(f"{where} has no item with a score.")
        self._journal.fields |= {name: quoted(v) for name, v in first.attempts[0].values.items()}
        offers = [run.metrics() for run in scored]
        chosen = [first_offered(wanted or "", offer) or "" for offer in offers]
        if common := shared(offers):
            default = self._default(scored, common, likely)
            chosen = [journal.pick("metric", common, where, default, first.task)] * len(scored)
        elif all(chosen):
            journal.choose("metric", " or ".join(sorted(set(chosen))), "as asked", first.task)
        else:
            firsts = {offer[0]: (run, offer) for run, offer in zip(scored, offers, strict=True)}
            has = "; ".join(f"{run.path} has {listed(offer)}" for run, offer in firsts.values())
            tries = journal.tries("metric", [",".join(firsts)])
            raise ChoiceError(f"{where} has no metric that every run shares: {has}.", tries=tries)
        for run in (run for run in group if not run.metrics()):
            run.metric = chosen[0]
            self._journal.warn("has no score on any item of a task.", about=quoted(run.model))
        others = journal.tries("metric", [name for name in common if name not in chosen])
        self._others = self._others or others
        for run, metric in zip(scored, chosen, strict=True):
            run.metric, is_higher = metric, run.higher_is_better.get(metric)
            cause = f"{where} is scored by {quoted(metric)}, for which "
            if not isinstance(is_higher, bool):
                check_direction(metric, where, self._options, others)
            elif is_higher and self._options.lower_is_better:
                raise InputError(cause, "higher is better. Omit ", Option("lower_is_better"), ".")
            elif not (is_higher or self._options.lower_is_better or self._options.higher_is_better):
                tries = [{"lower_is_better": True}, *others]
                raise ChoiceError(cause, "lower is better.", tries=tries)

    def _default(
        self, group: list[Run], common: list[str], likely: Sequence[str]
    ) -> tuple[str | None, str]:
        declared = sorted({run.metric for run in group} - {""})
        if "".join(declared) in common:
            return "".join(declared), "as the harness declares"
        names = [name for name in common if name in likely] or common
        scores = [[a.values.get(name) for run in group for a in run.attempts] for name in names]
        if scores.count(scores[0]) < len(scores):
            return None, ""
        if declared and not self._options.metric:
            text = f"is ranked by {listed(declared)}, which some lack, so {names[0]!r} was read."
            about = f"Task {quoted(group[0].task)}"
            self._journal.doubt(text, about=about, tries=self._journal.tries("metric", names))
        return names[0], "no other likely one differs"

    def choose_first_mean(self, group: list[Run], order: list[str], not_means: list[str]) -> bool:
        """`choose` where tasks list their metrics, not all of them means. False if none is."""
        first, wanted = group[0], self._options.metric
        common = shared([run.metrics() for run in group])
        names = [name for name in dict.fromkeys([*order, *common]) if name in common]
        values = [attempt.values for run in group for attempt in run.attempts]
        usable = [
            name
            for name in names
            if name not in not_means and "perplexity" not in name
            if all(isinstance(own.get(name), int | float | None) for own in values)
        ]
        asked = wanted and first_offered(wanted, names)
        if asked and asked not in usable:
            cause = f"{quoted(asked)} is not one number for each item, so it cannot be averaged."
            raise ChoiceError(f"{first.path}: {cause}", tries=each("metric", usable))
        if names and not usable and not wanted:
            why = f"has no metric that can be averaged, of {listed(names)}"
            self._journal.leave_out("tasks without a mean", f"Task {quoted(first.task)}", why)
            return False
        lower = self._options.lower_is_better
        fitting = [name for name in usable if first.higher_is_better.get(name) is not lower]
        for run in group:
            run.metric = next(iter(fitting or usable), "")
        self.choose(group)
        return True

    def add(self, group: Sequence[Run], *, by_content: bool = False) -> None:
        """Add the runs of one task, and free their attempts."""
        contents = [{one.item: one.keys[-1] for one in run.attempts} for run in group]
        joined = _join_items(contents, f"Task {quoted(group[0].task)}", self._journal, by_content)
        seen: dict[str, set[str]] = defaultdict(set)
        for run, ids in zip(group, joined, strict=True):
            values = self.numbers(run)
            if not seen[run.model].isdisjoint(ids.values()):
                text = "has several runs of one task, which were averaged. If they are different "
                way = Message("models, give each a folder and add ", Option("models_by_folder"))
                self._journal.warn(text, way, ".", about=quoted(run.model))
            seen[run.model].update(ids.values())
            model = self._models.setdefault(clean(run.model), len(self._models))
            for attempt in run.attempts:
                for key in attempt.keys:
                    item = attempt.task or run.task, ids[attempt.item], run.category, key
                    position = self._items.setdefault(item, len(self._items))
                self._item_of.append(position)
            self._model_of.extend([model] * len(values))
            self._values.extend(values)
            self._compare(run, values)
            run.attempts = []

    def _compare(self, run: Run, values: list[float]) -> None:
        figure = number(run.reported.get(run.metric))
        if figure is None:
            return
        source, task = str(run.summary or run.path), None if run.task == ONE_TASK else run.task
        stated = ReportedScore(source, run.model, task, figure, mean(values), run.tolerance)
        if run.size not in (0, len(values), np.isfinite(values).sum()):
            remark = f" It covers {run.size:,} items, and the files {len(values):,}."
            stated = replace(stated, remark=remark)
        with_zeros = mean(np.nan_to_num(values))
        for way, own in self._ways.items():
            own.append(replace(stated, computed=with_zeros) if way == "zero" else stated)

    def numbers(self, run: Run) -> list[float]:
        """A run's scores, with NaN for none."""
        stated = [attempt.values.get(run.metric) for attempt in run.attempts]
        read = [math.nan if value is None else number(value) for value in stated]
        values, scale = [value for value in read if value is not None], self._options.scale
        if None in read:
            at = read.index(None)
            cause = Message(run.place(at), ": the score ", Private(quoted(stated[at])))
            raise ChoiceError(cause, " is no number.", tries=self._others)
        for at in np.flatnonzero(scale.excludes(np.array(values)))[:1]:
            self._stray = self._stray or scale.stray(values[at], run.place(at))
        return values

    def finish(self, weighting: Weighting | None = None) -> RawScores:
        items = pd.DataFrame([list(map(clean, i)) for i in self._items], None, ITEM_FIELDS, "str")
        model_of, item_of, values = map(np.asarray, (self._model_of, self._item_of, self._values))
        part = Part(list(self._models), items, model_of, item_of, values, self._stray)
        unscored = best_fit(self._ways)
        compare(self._ways[unscored] + self.reported, self._journal)
        others = {"score": self._others}
        return RawScores([part], weighting, unscored, others=lambda role: [*others.get(role, ())])


def _join_items(
    runs: Sequence[Mapping[str, str]], task: str, journal: Journal, by_content: bool
) -> list[dict[str, str]]:
    """For each run of a task, the item that each of its ids stands for.

    A run maps its ids to hashes of their content, or to "" where that is unknown. Ids are often
    mere positions, so the hash decides as soon as some content is found under different ids.
    With `by_content`, it also decides when one id has different content.
    """
    pairs = {(name, content) for run in runs for name, content in run.items() if content}
    is_changed = len({name for name, _ in pairs}) < len(pairs)
    copies = Counter[str]()
    for run in runs:
        copies |= Counter(run.values())  # The most that one run has.
    is_moved = not Counter(content for _, content in pairs) <= copies
    if "" not in copies and (is_moved or (is_changed and by_content)):
        journal.note("has other ids in some runs, and was joined on content.", about=task)
        return list(map(_content_ids, runs))
    if is_changed:
        journal.warn("has items that differ between runs. They were joined by id.", about=task)
    return [{name: name for name in run} for run in runs]


def _content_ids(run: Mapping[str, str]) -> dict[str, str]:
    ids, copies = {}, Counter[str]()
    for name in sorted(run, key=lambda name: (len(name), name)):
        content = run[name][:16] if len(run[name]) == 64 else run[name]
        copies[content] += 1
        ids[name] = content if copies[content] == 1 else f"{content}#{copies[content]}"
    return ids
