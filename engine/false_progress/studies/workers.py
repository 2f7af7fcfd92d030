"""Sharing calls among processes that each hold the arena, use one thread and leave Ctrl-C alone."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from false_progress.errors import FalseProgressError
from false_progress.leaderboard.trial import Arena

T = TypeVar("T")


class Workers:
    """One job runs in this process. More start on first use, and end with `close`."""

    def __init__(self, arena: Arena, jobs: int) -> None:
        self._arena = arena
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(jobs, context, _start, (arena,)) if jobs > 1 else None

    def map(self, function: Callable[[Arena, range], T], chunks: Iterable[range]) -> Iterator[T]:
        """The function's result for each chunk of trials, in order."""
        if self._pool is None:
            yield from map(partial(function, self._arena), chunks)
            return
        try:
            with _ctrl_c_blocked():
                results = self._pool.map(partial(_call, function), chunks)
            yield from results
        except BrokenProcessPool as error:
            raise FalseProgressError(
                "A worker process died, perhaps for lack of memory; try fewer jobs. In a script, "
                'several jobs also need an `if __name__ == "__main__":` guard.'
            ) from error

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def one_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread from now on, or until the end of a `with` block."""
    try:
        limit: AbstractContextManager[object] = threadpool_limits(1)
    except UnicodeError:  # Its libraries' paths do not fit the locale. This costs only speed.
        return nullcontext()
    return limit


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process started in this block inherits the mask, which shields it during its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_arena: Arena  # In a worker only.


def _start(arena: Arena) -> None:
    global _arena
    _arena = arena
    one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(function: Callable[[Arena, range], T], numbers: range) -> T:
    return function(_arena, numbers)
