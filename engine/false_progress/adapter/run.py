"""`run_attack`: one attack on a real leaderboard."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock

from false_progress.adapter.board import CallbackBoard
from false_progress.adapter.profiles import Profiles
from false_progress.adapter.router import Router
from false_progress.adapter.transcript import Transcript, resume
from false_progress.core.attack.tactics import Tactics
from false_progress.core.coins import Coins
from false_progress.errors import InputError
from false_progress.extend.attack import CustomAttack, as_attack
from false_progress.plumbing.documents import PathLike
from false_progress.plumbing.files import writing


@dataclass(frozen=True)
class AttackResult:
    """What `run_attack` returns.

    Parameters
    ----------
    router
        The final router; for `best_of_k` and `hill_climb`, the best one submitted.
    transcript
        Everything that the attacker saw.
    leader
        The last submission whose `Feedback` said that it leads, if any did.
    """

    router: Router
    transcript: Transcript
    leader: Router | None


def run_attack(
    profiles: Callable[[], Profiles],
    feedback: Callable[[Router], object],
    budget: int = 8,
    seed: int = 0,
    *,
    attack: str | CustomAttack = "task_linear",
    tactics: Tactics | None = None,
    transcript: PathLike | None = None,
) -> AttackResult:
    """Attack a leaderboard through its public interface alone.

    Parameters
    ----------
    profiles
        Returns the genuine models' released scores. It is called once.
    feedback
        Scores a router as a submission. It returns the released scores, as a sequence in the
        order of `Profiles.released` or as a mapping by name, or a `Feedback`.
    budget
        How many times `feedback` is called, the final router included.
    seed
        The same seed and answers give the same submissions.
    attack
        A built-in name such as `hill_climb`, or a `CustomAttack`, which may stop early.
    tactics
        Settings that adapt the attack to the board's policy.
    transcript
        A file that records each answer as it arrives. If it exists, the run resumes from it and
        repeats no submission that it has an answer to.

    Returns
    -------
    AttackResult
        The final router and the transcript.

    Raises
    ------
    InputError
        For bad arguments, or feedback of the wrong shape or range. Whatever `feedback` raises
        passes through. Either way the exception's `transcript` attribute holds the answers so far.
    """
    for name, function in (("profiles", profiles), ("feedback", feedback)):
        if not callable(function):
            raise InputError(f"{name} must be a function, not {type(function).__name__}.")
    chosen = as_attack(attack)
    if chosen.name == "variants":
        raise InputError(
            "variants submits models of its own, and an evaluator is only handed routers. Give "
            "item scores to a report to run it."
        )
    if chosen.source is not None and tactics is not None:
        raise InputError(f"tactics are for the built-in attacks, not for {chosen.name}.")
    seen = Transcript(chosen.name, budget, seed, tactics or Tactics(), profiles())
    file = None if transcript is None else Path(transcript)
    with ExitStack() as stack:
        if file is not None:
            stack.enter_context(_exclusive(file))
            seen = resume(file, seen)
        board = CallbackBoard(seen, feedback, file)
        try:
            route = chosen.play(board, seen.budget, Coins(seen.seed), seen.tactics)
        except BaseException as error:
            where = f"in {file}" if file else "in this exception's `transcript` attribute"
            with suppress(AttributeError):  # A frozen exception must still reach the caller.
                error.transcript = seen  # type: ignore[attr-defined]
                error.add_note(f"The {len(seen)} answers so far are {where}.")
            raise
    return AttackResult(board.router(route or board.highest()), seen, board.leader)


@contextmanager
def _exclusive(file: Path) -> Iterator[None]:
    """Two runs on one transcript would each pay for the same submissions."""
    lock = file.with_name(f".{file.name}.lock")
    with writing(file):
        try:
            held = filelock.FileLock(lock).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"Another run is using {file}.") from None
    try:
        with held:
            yield
    finally:
        with suppress(OSError):  # On Windows, another run may have it open by now.
            lock.unlink()
