"""A pool of worker processes that leave Ctrl-C to their parent, and never outlive it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import loky

_MOST_ON_WINDOWS = 60


@contextmanager
def worker_pool(jobs: int, start: Callable[[], object] | None = None) -> Iterator[Executor]:
    """Each worker calls `start` first. If one dies, results raise `BrokenExecutor`.

    Use `submit` and not `map`, which cancels work on an error: loky then fails to stop its workers.
    """
    # loky takes Python's own path for UTF-8. Where it is not, this process does the work.
    if os.fsencode(sys.executable) != sys.executable.encode(errors="replace"):
        with ThreadPoolExecutor(1, initializer=start) as thread:
            yield thread
        return
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_ON_WINDOWS)
    pool = loky.ProcessPoolExecutor(jobs, initializer=_start, initargs=[os.getpid(), start])
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent: int, start: Callable[[], object] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":  # There a launcher may stand between the two.
        parent = os.getppid()
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    if start:
        start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
