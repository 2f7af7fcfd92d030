"""Everything that an attacker saw, and the file from which an interrupted run resumes.

The file is JSON Lines: a header, then a line for each answer, flushed to disk as it arrives.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from false_progress.adapter.profiles import Profiles
from false_progress.core.attack.board import Feedback
from false_progress.core.attack.catalog import ATTACKS
from false_progress.core.attack.tactics import Tactics
from false_progress.errors import InputError
from false_progress.plumbing import documents, limits
from false_progress.plumbing.files import write_text


@dataclass(eq=False)
class Transcript:
    """The settings of a run, the genuine profiles, and the answer to each submission.

    Attributes
    ----------
    attack, budget, seed, tactics
        As `run_attack` was given them.
    profiles
        The genuine models' released scores.
    feedback
        The answers in the order of submission, with scores by name.
    """

    attack: str
    budget: int
    seed: int
    tactics: Tactics
    profiles: Profiles
    feedback: list[Feedback] = field(default_factory=list, repr=False)
    _routers: list[str] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        for name, kind in (("attack", str), ("profiles", Profiles), ("tactics", Tactics)):
            if not isinstance(getattr(self, name), kind):
                found = type(getattr(self, name)).__name__
                raise InputError(f"{name} gave {found}, where {kind.__name__} is needed.")
        self.budget = limits.whole_number("budget", self.budget, 1, limits.MAX_BUDGET)
        self.seed = limits.whole_number("seed", self.seed, 0, limits.MAX_SEED)

    def __len__(self) -> int:
        return len(self.feedback)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transcript) and self._text() == other._text()

    def save(self, path: documents.PathLike) -> None:
        """Write a file that `load` reads, and from which `run_attack` resumes.

        Parameters
        ----------
        path
            The file, which is replaced.
        """
        write_text(Path(path), self._text())

    @classmethod
    def load(cls, path: documents.PathLike) -> "Transcript":
        """Read a transcript. A last line that was cut short is not an answer, and is left out.

        Parameters
        ----------
        path
            A file that `save` or `run_attack` wrote.

        Returns
        -------
        Transcript
            With every answer that it holds.
        """
        header, *lines = documents.read(path).split(b"\n")
        with documents.parsing("transcript", header, path) as content:
            if content["format_version"] == 1 and content["attack"] == "best_per_task":
                content["tactics"]["ties"] = "strongest"  # It was the only rule then.
            transcript = cls(
                content["attack"],
                content["budget"],
                content["seed"],
                Tactics(**content["tactics"]),
                Profiles._from_dict(content["profiles"]),
            )
            for number, line in enumerate(lines, 2):
                try:
                    if line.strip():
                        transcript._read_line(json.loads(line))
                except json.JSONDecodeError as error:
                    if number <= len(lines):
                        raise ValueError(f"line {number} is not JSON") from error
        return transcript

    def _read_line(self, line: dict[str, Any]) -> None:
        if "refused" in line:
            return
        if line["submission"] != len(self) + 1 or len(self) == self.budget:
            raise ValueError(f"submission {line['submission']!r} is out of place")
        self._add(Feedback(line["scores"], line["overall"], line["leads"]), line["router"])

    def _add(self, answer: Any, router: str) -> None:
        needs_scores = self.attack in ATTACKS and ATTACKS[self.attack].needs_scores
        self.feedback.append(self.profiles._check(answer, needs_scores=needs_scores))
        self._routers.append(router)

    def _settings(self) -> dict[str, Any]:
        settings = {"attack": self.attack, "budget": self.budget, "seed": self.seed}
        tactics = asdict(self.tactics)
        del tactics["gain_pp"], tactics["climb"]  # No attack with a transcript reads them.
        return settings | {"tactics": tactics}

    def _line(self, index: int) -> str:
        line = {"submission": index + 1, "router": self._routers[index]}
        line |= asdict(self.feedback[index])
        del line["own_overall"]  # No attack reads it.
        return json.dumps(line) + "\n"

    def _text(self) -> str:
        header = self._settings() | {"profiles": self.profiles._to_dict()}
        return documents.dumps("transcript", header) + "".join(map(self._line, range(len(self))))


def resume(path: Path, fresh: Transcript) -> Transcript:
    """The transcript in a file, which must be of this same run; `fresh` if there is none yet."""
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        fresh.save(path)
        return fresh
    saved = Transcript.load(path)
    if fresh.tactics.ties is None:  # A run keeps the rule that it began with.
        fresh.tactics = replace(fresh.tactics, ties=saved.tactics.ties)
    for name, value in saved._settings().items():
        if value != fresh._settings()[name]:
            raise InputError(
                f"{path} records a run with {name} {value!r}, not {fresh._settings()[name]!r}. "
                "Use the same settings to resume, or name a new transcript."
            )
    if not _still_listed(saved.profiles, fresh.profiles):
        raise InputError(
            f"{path} records other genuine profiles than profiles() gives now. Name a new "
            "transcript or, if it is the same board, return Transcript.load(path).profiles."
        )
    if not documents.read(path).endswith(b"\n"):
        saved.save(path)  # Sheds the part of a line that a kill left.
    return saved


def _still_listed(then: Profiles, now: Profiles) -> bool:
    """A live board may have gained entries since, such as our own submissions."""

    def rows(profiles: Profiles) -> set[tuple[object, ...]]:
        overall = [None] * len(profiles.models) if profiles.overall is None else profiles.overall
        return set(zip(profiles.models, map(tuple, profiles.scores), overall, strict=True))

    return (then.tasks, then.groups) == (now.tasks, now.groups) and rows(then) <= rows(now)
