"""What the harness readers share: scores collected one by one, and runs joined on their items."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from false_progress.errors import InputError
from false_progress.limits import check_size
from false_progress.readers.found import ITEM_FIELDS, Part, Scale
from false_progress.readers.journal import Journal
from false_progress.readers.names import clean, counted, folder_names, listed, quoted
from false_progress.readers.options import ReadOptions, first_offered


class Collector:
    """Gathers scores into a `Part`, refusing any that is out of range."""

    def __init__(self, options: ReadOptions) -> None:
        self._scale = Scale.of(options)
        self._low, self._high = self._scale.limits
        self._models: dict[str, int] = {}
        self._items: dict[tuple[str, str, str, str], int] = {}
        self._model_of, self._item_of, self._values = array("i"), array("i"), array("d")

    def check(self, value: float, place: str) -> None:
        if value < self._low or value > self._high:
            self._scale.refuse(value, place, " Or choose another with --metric.")

    def add(
        self,
        model: str,
        task: str,
        item: str,
        value: float | None,
        place: str,
        *,
        category: str = "",
        keys: Sequence[str] = ("",),
    ) -> None:
        """`None` or NaN is an attempt without a score. Items that share any key stay together."""
        value = math.nan if value is None else value
        self.check(value, place)
        self._model_of.append(self._models.setdefault(model, len(self._models)))
        for key in keys:
            position = self._items.setdefault((task, item, category, key), len(self._items))
        self._item_of.append(position)
        self._values.append(value)

    def part(self) -> Part:
        check_size(len(self._models), 1)
        return Part(
            [clean(model) for model in self._models],
            pd.DataFrame(
                [list(map(clean, item)) for item in self._items], None, ITEM_FIELDS, "str"
            ),
            np.asarray(self._model_of),
            np.asarray(self._item_of),
            np.asarray(self._values),
        )


def name_models(
    stated: Sequence[str], files: Sequence[Path], options: ReadOptions, journal: Journal
) -> list[str]:
    """The model of each file: as the files state it, or its folder's name."""
    if not options.models_by_folder:
        return list(stated)
    journal.choose("models", "named after their folders (--models-by-folder)")
    folders = folder_names(files)
    return [folders[file] for file in files]


def warn_of_reruns(runs: Iterable[tuple[str, str]], journal: Journal) -> None:
    """Say which models have several runs of one task, given each run's (model, task)."""
    repeated = [pair for pair, count in Counter(runs).items() if count > 1]
    if repeated:
        journal.warn(
            f"Several runs of one task were averaged for {listed(sorted(dict(repeated)))}. If "
            "they are different models or settings, read only the runs that you want, or put "
            "each model in its own folder and use --models-by-folder."
        )


def choose(option: str, wanted: str | None, offered: Sequence[str], where: str) -> str:
    """The name that an option asks for, or without it the first on offer."""
    chosen = first_offered(wanted, offered) if wanted else next(iter(offered), None)
    if chosen is None:
        raise InputError(
            f"{where} has no {option}{f' {quoted(wanted)}' if wanted else ''} that every model "
            f"shares. It has: {listed(offered, 20)}. Name one with --{option}, or several with "
            "commas, of which each task uses the first that it has."
        )
    return chosen


def shared(offers: Sequence[Iterable[str]]) -> list[str]:
    """The names that all the runs offer, in the order of the first."""
    first, *rest = map(list, offers)
    return [name for name in dict.fromkeys(first) if all(name in other for other in rest)]


def join_items(
    runs: Sequence[Mapping[str, str]], task: str, journal: Journal, *, by_content: bool = False
) -> list[dict[str, str]]:
    """For each run of a task, the item that each of its ids stands for.

    A run maps its ids to hashes of their content, or to "" where that is unknown. Ids are often
    mere positions, so the hash decides as soon as some content is found under different ids.
    With `by_content`, it also decides when one id has different content.
    """
    contents: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for name, content in run.items():
            if content:
                contents[name].add(content)
    changed = [name for name, found in contents.items() if len(found) > 1]
    holders = Counter(content for name in changed for content in contents[name])
    moved = any(count > 1 for count in holders.values()) or _renumbered(runs)
    if not (all(all(run.values()) for run in runs) and (moved or (changed and by_content))):
        if changed:
            journal.warn(
                f"In task {quoted(task)}, the content of {counted(len(changed), 'item')} differs "
                "between runs. They were joined by id; check that the runs used the same data."
            )
        return [{name: name for name in run} for run in runs]
    journal.note(
        f"In task {quoted(task)}, ids differ between runs, so items were joined on their content."
    )
    return [_content_ids(run) for run in runs]


def _renumbered(runs: Sequence[Mapping[str, str]]) -> bool:
    """Whether some content that a run holds once has another id in another such run."""
    first_id: dict[str, str] = {}
    for run in runs:
        copies = Counter(run.values())
        for name, content in run.items():
            if copies[content] == 1 and first_id.setdefault(content, name) != name:
                return True
    return False


def _content_ids(run: Mapping[str, str]) -> dict[str, str]:
    ids, copies = {}, Counter[str]()
    for name in sorted(run, key=lambda name: (len(name), name)):
        copies[content := run[name]] += 1
        short = content if len(content) != 64 else content[:16]
        ids[name] = short if copies[content] == 1 else f"{short}#{copies[content]}"
    return ids
