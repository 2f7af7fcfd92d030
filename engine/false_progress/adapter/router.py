"""A submission, as a maintainer's evaluator receives it."""

import hashlib
import json
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

import numpy as np

from false_progress.adapter import route_format
from false_progress.core.attack.routes import Prompts, Route
from false_progress.core.coins import key_codes
from false_progress.errors import InputError
from false_progress.plumbing import documents, limits, values
from false_progress.plumbing.files import write_text


class Router:
    """A rule from a prompt to one of the existing models: `router(prompt_key, task)`.

    One prompt key and task always give the same model, also for prompts that the attack never saw.
    It comes from `run_attack` or `Router.load`.
    """

    def __init__(self, route: Route, models: tuple[str, ...], tasks: tuple[str, ...]) -> None:
        self._route, self._models = route, models
        self._task_positions = {task: position for position, task in enumerate(tasks)}

    @property
    def models(self) -> tuple[str, ...]:
        """The models that it may choose."""
        return tuple(self._models[position] for position in sorted(self._route.models))

    def __call__(self, prompt_key: str | int, task: str) -> str:
        """Route one prompt.

        Parameters
        ----------
        prompt_key, task
            Any text that identifies the prompt, and its task.

        Returns
        -------
        str
            The model that answers it.
        """
        return self.route([prompt_key], [task])[0]

    def route(self, prompt_keys: Iterable[str | int], tasks: Iterable[str]) -> list[str]:
        """Route many prompts, far quicker than with a call for each.

        Parameters
        ----------
        prompt_keys, tasks
            A key and a task for each prompt.

        Returns
        -------
        list
            The model for each.
        """
        if isinstance(prompt_keys, str):
            raise InputError("route takes lists; for one prompt, call router(prompt_key, task).")
        keys = [str(key) if isinstance(key, Integral) else key for key in prompt_keys]
        codes = key_codes(values.texts("Prompt keys", keys))
        try:
            positions = np.array([self._task_positions[task] for task in tasks], dtype=np.intp)
        except KeyError as error:
            raise InputError(f"Task {error} is not one of the tasks in the profiles.") from None
        if len(codes) != len(positions):
            raise InputError(f"There are {len(codes)} prompt keys, but {len(positions)} tasks.")
        order = positions.argsort(kind="stable")
        choices = np.empty(len(order), dtype=np.intp)
        choices[order] = self._route.choose(Prompts(codes[order], positions[order]))
        return [self._models[choice] for choice in choices]

    def __repr__(self) -> str:
        return f"<Router among {', '.join(map(repr, self.models))}>"

    def to_json(self) -> str:
        """Write it as text.

        Returns
        -------
        str
            What `from_json` reads.
        """
        names = {"models": self._models, "tasks": list(self._task_positions)}
        return documents.dumps("router", names | {"route": route_format.encode(self._route)})

    def save(self, path: documents.PathLike) -> None:
        """Write a file that `load` reads.

        Parameters
        ----------
        path
            The file, which is replaced.
        """
        write_text(Path(path), self.to_json())

    @classmethod
    def from_json(cls, text: str | bytes) -> "Router":
        """Read a router from text.

        Parameters
        ----------
        text
            What `to_json` gave.

        Returns
        -------
        Router
            It makes the same choices as the one that was saved.
        """
        return cls._parse(text, "the text")

    @classmethod
    def load(cls, path: documents.PathLike) -> "Router":
        """Read a router from a file.

        Parameters
        ----------
        path
            A file that `save` wrote.

        Returns
        -------
        Router
            It makes the same choices as the one that was saved.
        """
        return cls._parse(documents.read(path), path)

    @classmethod
    def _parse(cls, text: str | bytes, source: object) -> "Router":
        with documents.parsing("router", text, source) as content:
            models, tasks = (values.names(name, content[name]) for name in ("models", "tasks"))
            limits.check_size(len(models), 1, len(tasks))
            route = route_format.decode(content["route"], len(models), len(tasks))
        return cls(route, models, tasks)

    def _fingerprint(self) -> str:
        """Tells whether a resumed run is making the submissions that its transcript records."""
        text = json.dumps(route_format.encode(self._route))
        return hashlib.sha256(text.encode()).hexdigest()[:16]
