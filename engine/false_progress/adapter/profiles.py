"""What a leaderboard shows: its genuine models' profiles, and its answer to a submission."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from false_progress.core.arithmetic import Floats
from false_progress.core.attack.board import Feedback, Grouping, Listing
from false_progress.errors import InputError
from false_progress.plumbing import limits, values

_USUAL_ITEMS = 1000


class Profiles:
    """The public scores of a leaderboard's genuine models.

    Parameters
    ----------
    models, tasks
        Distinct names; at least two models.
    scores
        Models × tasks, as fractions. With `groups`, either models × released scores, or
        models × tasks, in which case a released score is the plain mean of its tasks.
    overall
        Each model's public overall score, in order or by name. By default models rank by the
        mean of their released scores.
    groups
        The released score that each task counts in, in the order of `tasks` or by task.
        By default every task has its own.
    items
        The stated size of the test set, from which `downgrade` judges how weak a partner it can
        afford. By default it assumes 1,000.
    published
        What the board published of the same models and tasks under an earlier policy.
    """

    def __init__(
        self,
        models: Sequence[str],
        tasks: Sequence[str],
        scores: ArrayLike,
        *,
        overall: ArrayLike | Mapping[str, float] | None = None,
        groups: Sequence[str] | Mapping[str, str] | None = None,
        items: int | None = None,
        published: "Profiles | None" = None,
    ) -> None:
        self.models = values.names("models", models)
        self.tasks = values.names("tasks", tasks)
        limits.check_size(len(self.models), 1, len(self.tasks))
        if len(self.models) < 2:
            raise InputError("Profiles needs at least two models to route between.")
        self.groups = self.tasks
        if groups is not None:
            self.groups = values.texts("groups", values.in_order("groups", groups, self.tasks))
            if len(self.groups) != len(self.tasks):
                raise InputError(f"groups must name one for each of the {len(self.tasks)} tasks.")
        self.released = tuple(dict.fromkeys(self.groups))
        """The names of the released scores, in the order in which feedback gives them."""
        self.scores = self._released_scores(scores)
        """Models × released scores."""
        self.overall = None if overall is None else values.one_each("overall", overall, self.models)
        self.items = None if items is None else limits.whole_number("items", items, 1, 10**12)
        self.published = published
        if published is not None and not (
            isinstance(published, Profiles)
            and (set(published.models), published.tasks) == (set(self.models), self.tasks)
        ):
            raise InputError("published must be Profiles of the same models and tasks, in order.")

    def _released_scores(self, scores: Any) -> Floats:
        rows = values.in_order("The rows of scores", scores, self.models)
        if isinstance(rows, list | tuple):
            rows = [values.in_order("A row of scores", row, self._columns(row)) for row in rows]
        elif hasattr(rows, "iloc") and rows.ndim == 2:  # A DataFrame with numbered rows.
            return self._released_scores([row for _, row in rows.iterrows()])
        matrix = values.fractions("scores", rows)
        if matrix.shape == (len(self.models), len(self.released)):
            return matrix
        if matrix.shape != (len(self.models), len(self.tasks)):
            raise InputError(
                f"scores must be models × tasks, {len(self.models)} × {len(self.tasks)}, "
                f"but its shape is {matrix.shape}."
            )
        groups = np.array(self.groups)
        return np.column_stack([matrix[:, groups == name].mean(axis=1) for name in self.released])

    def _columns(self, row: Any) -> tuple[str, ...]:
        labels = set(row.keys()) if hasattr(row, "keys") else None
        return self.released if labels == set(self.released) else self.tasks

    def __repr__(self) -> str:
        return f"<Profiles: {len(self.models)} models, {len(self.released)} released scores>"

    def _listing(self) -> Listing:
        rows = sorted(range(len(self.models)), key=self.models.__getitem__)
        merit = self.scores.mean(axis=1) if self.overall is None else self.overall
        history = self.published._listing() if self.published else None
        return Listing(
            models=tuple(sorted(self.models)),
            tasks=self.tasks,
            grouping=Grouping(self.released, tuple(map(self.released.index, self.groups))),
            scores=self.scores[rows],
            merit=merit[rows],
            items=self.items or _USUAL_ITEMS,
            history=history,
        )

    def _to_dict(self) -> dict[str, Any]:
        return {
            "models": list(self.models),
            "tasks": list(self.tasks),
            "scores": self.scores.tolist(),
            "overall": None if self.overall is None else self.overall.tolist(),
            "groups": list(self.groups),
            "items": self.items,
            "published": self.published and self.published._to_dict(),
        }

    @classmethod
    def _from_dict(cls, content: dict[str, Any]) -> "Profiles":
        published = content.pop("published", None)
        return cls(**content, published=published and cls._from_dict(published))

    def _as_record(self, answer: Any) -> Feedback:
        """Any record with the fields of `Feedback` is one; everything else is the scores."""
        if hasattr(answer, "_asdict"):
            answer = answer._asdict()
        elif is_dataclass(answer):
            answer = {field.name: getattr(answer, field.name) for field in fields(answer)}
        elif isinstance(answer, SimpleNamespace):
            answer = vars(answer)
        if not isinstance(answer, Mapping) or set(answer) == set(self.released) != {"scores"}:
            return Feedback(answer)
        if answer and set(answer) <= {field.name for field in fields(Feedback)}:
            return Feedback(**answer)
        raise InputError(
            f"It names {reprlib.repr(list(answer))}. Return exactly the released scores, "
            f"{reprlib.repr(list(self.released))}, or Feedback(scores, overall, leads)."
        )

    def _check(self, answer: Any, *, needs_scores: bool) -> Feedback:
        """An answer of any accepted form as a `Feedback`, with its scores by name."""
        if answer is None:
            raise InputError("It returned None, not scores or a Feedback.")
        feedback = self._as_record(answer)
        overall, leads, scores = feedback.overall, feedback.leads, None
        if overall is not None:
            overall = float(values.one_each("overall", overall, ["overall"])[0])
        if not (leads is None or isinstance(leads, bool | np.bool_)):
            raise InputError(f"leads must be True or False, not {leads!r}.")
        if feedback.scores is not None:
            listed = values.one_each("The released scores", feedback.scores, self.released)
            scores = dict(zip(self.released, listed.tolist(), strict=True))
        elif needs_scores and (overall is None or len(self.released) > 1):
            raise InputError(
                "This attack needs the released scores. If the board shows only an overall "
                "score, put all tasks in one group; hill_climb needs only `leads`."
            )
        elif overall is None and leads is None:
            raise InputError("The Feedback is empty.")
        return Feedback(scores, overall, None if leads is None else bool(leads))
