"""The central record: a complete matrix of item scores, with the rules that score it."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from false_progress.core import rivals
from false_progress.core.arithmetic import Floats, Values
from false_progress.core.coins import Words, key_codes
from false_progress.core.rules import Layout, Rules
from false_progress.core.scoring import Scorer
from false_progress.errors import InputError
from false_progress.plumbing.limits import check_size


def prompt_key(prompt: str) -> str:
    """The key of a prompt: the SHA-256 of its text in NFC, with white space collapsed."""
    text = " ".join(unicodedata.normalize("NFC", prompt).split())
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Item scores of genuine models. Make one with `build`, which checks and orders it."""

    name: str
    models: tuple[str, ...]
    """In lexical order."""
    items: tuple[str, ...]
    """Ids, unique within a task, in the order of (task, id)."""
    tasks: tuple[str, ...]
    """Each item's task."""
    categories: tuple[str, ...]
    """Each item's category."""
    keys: tuple[str, ...]
    """Each item's prompt key. Items that share one stay together in a split."""
    scores: Floats
    """Models × items, as fractions."""
    rules: Rules
    dates: Mapping[str, str] = field(default_factory=dict)
    """Of the models, in ISO form, where a public source gives them."""
    split_by_category: bool = False
    """Whether a split holds out its share of each category, and not of each task."""

    @classmethod
    def build(
        cls,
        name: str,
        *,
        models: Sequence[str],
        items: Sequence[str],
        tasks: Sequence[str],
        scores: ArrayLike,
        categories: Sequence[str] | None = None,
        keys: Sequence[str] | None = None,
        rules: Rules | None = None,
    ) -> "Snapshot":
        """Check the parts and put them in one order, so that row order changes no result.

        Categories default to the tasks, and prompt keys to the item ids.
        """
        models, items, tasks = list(models), list(items), list(tasks)
        categories = tasks if categories is None else list(categories)
        keys = items if keys is None else list(keys)
        check_size(len(models), len(items), len(set(tasks)))
        matrix = np.asarray(scores, dtype=np.float64)
        if not len(items) == len(tasks) == len(categories) == len(keys):
            raise InputError(f"{name}: every item needs one task, category and prompt key.")
        labels = list(zip(tasks, items, strict=True))
        _check_matrix(name, models, labels, matrix)
        rows = sorted(range(len(models)), key=models.__getitem__)
        columns = sorted(range(len(items)), key=labels.__getitem__)
        ordered = matrix[np.ix_(rows, columns)]
        ordered += 0.0  # A negative zero would change the digest.
        ordered.flags.writeable = False
        snapshot = cls(
            name=name,
            models=tuple(models[row] for row in rows),
            items=tuple(items[column] for column in columns),
            tasks=tuple(tasks[column] for column in columns),
            categories=tuple(categories[column] for column in columns),
            keys=tuple(keys[column] for column in columns),
            scores=ordered,
            rules=rules or Rules(),
        )
        _ = snapshot.layout  # Refuses a task in two categories now, not at first use.
        return snapshot

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.tasks, self.categories, self.rules)

    @cached_property
    def scorer(self) -> Scorer:
        """Scores on all items, with no split."""
        return Scorer(self.layout, self.layout.task_of_item)

    @cached_property
    def codes(self) -> Words:
        """The code of each item's prompt key."""
        return key_codes(self.keys)

    @cached_property
    def compact(self) -> Values:
        """The scores, in one byte each if all are 0 or 1: every trial copies them."""
        whole = all((row == np.rint(row)).all() for row in self.scores)
        return self.scores.astype(np.int8) if whole else self.scores

    @cached_property
    def disagreement(self) -> rivals.Disagreement:
        return rivals.disagreement(self.scorer, self.scores)

    @cached_property
    def task_sums(self) -> Floats:
        """Models × tasks, on all items."""
        return self.scorer.task_sums(self.scores)

    @cached_property
    def task_scores(self) -> Floats:
        return self.scorer.task_scores(self.task_sums)

    @cached_property
    def overall(self) -> Floats:
        """Each model's overall score on all items."""
        return self.scorer.overall(self.task_scores)

    def digest(self) -> str:
        """A hash of the labels and scores, whatever file they came from."""
        labels = [self.models, self.items, self.tasks, self.categories, self.keys]
        digest = hashlib.sha256(json.dumps(labels).encode())
        for row in self.scores:
            digest.update(np.rint(row * 1e12).astype("<i8").tobytes())
        return digest.hexdigest()


def _check_matrix(
    name: str, models: list[str], labels: list[tuple[str, str]], matrix: Floats
) -> None:
    if not models or not labels:
        raise InputError(f"{name}: there are no scores.")
    if matrix.shape != (len(models), len(labels)):
        raise InputError(
            f"{name}: scores must be models × items, {len(models)} × {len(labels)}, "
            f"not {matrix.shape}."
        )
    for kind, names in (("model", models), ("(task, item)", labels)):
        repeated, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise InputError(f"{name}: {kind} {repeated!r} appears {count} times.")
    outside = ~((matrix >= 0) & (matrix <= 1))
    if outside.any():
        row, column = np.unravel_index(outside.argmax(), outside.shape)
        raise InputError(
            f"{name}: {models[row]!r} scores {matrix[row, column]} on item "
            f"{labels[column][1]!r}; scores must be fractions from 0 to 1."
        )
