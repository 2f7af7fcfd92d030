"""Call a function in another process while this one goes on working.

Unlike a pool's worker, that process needs nothing from its parent once it has started, so a killed
build leaves no process waiting for ever.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from tempfile import TemporaryFile
from typing import TypeVar, cast

from false_progress.errors import FalseProgressError

T = TypeVar("T")


class CrashError(FalseProgressError):
    """The process died with no Python error."""


@contextmanager
def in_background(function: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start a picklable `function`, and yield a function that waits for its result.

    If the call fails, it is made again here, where its error can be reported. If it crashes the
    process, it is not.
    """
    with TemporaryFile() as job, TemporaryFile() as answer:
        pickle.dump(function, job)
        job.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        worker = subprocess.Popen(command, stdin=job, stdout=answer, stderr=subprocess.DEVNULL)

        def result() -> T:
            if worker.wait() < 0:
                raise CrashError(f"A helper process was stopped by signal {-worker.returncode}.")
            if worker.returncode:
                return function()
            answer.seek(0)
            return cast(T, pickle.load(answer))

        try:
            yield result
        finally:
            worker.kill()
            worker.wait()


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        value = pickle.load(sys.stdin.buffer)()
    pickle.dump(value, sys.stdout.buffer)
