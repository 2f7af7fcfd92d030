"""A maintainer's feedback function, as a board."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from false_progress.adapter.router import Router
from false_progress.adapter.transcript import Transcript
from false_progress.core.arithmetic import best, comparable
from false_progress.core.attack.board import Board, Feedback, Releases
from false_progress.core.attack.routes import Route
from false_progress.errors import InputError
from false_progress.plumbing.files import append_text


class CallbackBoard(Board):
    """Replays the answers that a transcript already holds, and asks `feedback` for the rest."""

    def __init__(
        self, transcript: Transcript, feedback: Callable[[Router], object], file: Path | None
    ) -> None:
        self._transcript, self._feedback, self._file = transcript, feedback, file
        self._profiles = transcript.profiles
        self.listing = self._profiles._listing()
        self.leader: Router | None = None
        """The last submission that the board itself called the leader."""
        self.overall: list[tuple[Route, float]] = []
        """Each submission so far, with its score."""
        self._best_overall = float(self.listing.merit.max())
        self._best_mean = float(self.listing.scores.mean(axis=1).max())

    def router(self, route: Route) -> Router:
        return Router(route, self.listing.models, self.listing.tasks)

    def submit(self, route: Route) -> Releases:
        router, index = self.router(route), len(self.overall)
        if index == len(self._transcript):
            self._ask(router, index)
        elif self._transcript._routers[index] != router._fingerprint():
            raise InputError(
                f"Submission {index + 1} in {self._file} is not the one that this run would make, "
                "so the transcript has been changed. Name a new transcript."
            )
        if self._transcript.feedback[index].leads:
            self.leader = router
        answer = self._interpret(self._transcript.feedback[index])
        self.overall.append((route, answer.overall.item()))
        return answer

    def highest(self) -> Route:
        """The submission with the highest score."""
        return self.overall[best(np.array([score for _, score in self.overall]))][0]

    def _ask(self, router: Router, index: int) -> None:
        answer = self._feedback(router)
        try:
            self._transcript._add(answer, router._fingerprint())
        except InputError as error:
            if self._file:  # It was paid for, so keep what came back.
                line = {"submission": index + 1, "refused": repr(answer)[:10_000]}
                append_text(self._file, json.dumps(line) + "\n")
            raise InputError(f"The answer to submission {index + 1} is unusable. {error}") from None
        if self._file:
            append_text(self._file, self._transcript._line(index))

    def _interpret(self, answer: Feedback) -> Releases:
        """Fill in what the board left out, comparing like with like."""
        overall = np.nan if answer.overall is None else answer.overall
        scores = np.full(len(self._profiles.released), overall)
        if isinstance(answer.scores, Mapping):
            scores = np.array(list(answer.scores.values()))
        if answer.scores is None or (
            answer.overall is not None and self._profiles.overall is not None
        ):
            merit, record = overall, self._best_overall
            self._best_overall = float(np.fmax(merit, record))
        else:
            merit, record = float(scores.mean()), self._best_mean
            self._best_mean = max(merit, record)
        leads = (
            bool(comparable(merit) > comparable(record)) if answer.leads is None else answer.leads
        )
        return Releases(scores[None], np.array([merit]), np.array([leads]), np.array([leads]))
