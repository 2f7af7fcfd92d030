"""Running a function on many trials, in one process or several, and gathering its records."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from false_progress import limits
from false_progress.errors import FalseProgressError
from false_progress.leaderboard.snapshot import Snapshot
from false_progress.leaderboard.trial import Arena, Trial
from false_progress.studies.intervals import summarise

Block = Mapping[str, Any]
"""Some records, by column: arrays of one length, and scalars that hold for every row."""
Experiment = Callable[[Trial], list[Block]]
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the trials done and the trials in all."""
Tables = dict[str, Any]
"""What a study gives: tables and documents by file name."""

GRID = 2.0**-40
"""Records keep scores to this step, about 1e-12. That sheds the noise of summing in another
order, and compresses well."""


def powers_of_two(limit: int) -> tuple[int, ...]:
    """The powers of two up to a limit, and the limit."""
    return tuple(sorted({2**power for power in range(limit.bit_length())} | {limit}))


class Lab:
    """A snapshot, a seed and workers. Use it in a `with` block."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        trials: int,
        seed: int,
        jobs: int = 1,
        progress: Progress | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.trials = limits.whole_number("trials", trials, 1, limits.MAX_TRIALS)
        self.seed = limits.whole_number("seed", seed, 0, limits.MAX_SEED)
        self._jobs = limits.whole_number("jobs", jobs, 1, limits.MAX_JOBS)
        self.arena = Arena(snapshot, self.seed)
        self._progress = progress or (lambda stage, done, total: None)
        self._workers: ProcessPoolExecutor | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(threadpool_limits(1))
        if self._jobs > 1:
            context = multiprocessing.get_context("spawn")
            self._workers = ProcessPoolExecutor(self._jobs, context, _start_worker, (self.arena,))
            self._stack.callback(self._workers.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def run(self, stage: str, experiment: Experiment, numbers: range | None = None) -> pd.DataFrame:
        """The records of an experiment on every trial, in the order of the trials."""
        numbers = range(self.trials) if numbers is None else numbers
        size = max(len(numbers) // 48, 1)
        chunks = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        frames, done = [], 0
        self._progress(stage, done, len(numbers))
        for chunk, frame in zip(chunks, self._map(experiment, chunks), strict=True):
            frames.append(frame)
            done += len(chunk)
            self._progress(stage, done, len(numbers))
        return pd.concat(frames, ignore_index=True)

    def _map(self, experiment: Experiment, chunks: list[range]) -> Iterator[pd.DataFrame]:
        if self._workers is None:
            yield from map(partial(_run_chunk, self.arena, experiment), chunks)
            return
        try:
            yield from self._workers.map(partial(_run_in_worker, experiment), chunks)
        except BrokenProcessPool as error:
            raise FalseProgressError(
                "A worker process died, perhaps for lack of memory; try fewer jobs. In a script, "
                'several jobs also need an `if __name__ == "__main__":` guard.'
            ) from error

    def summarise(self, records: pd.DataFrame, study: str, metrics: Sequence[str]) -> pd.DataFrame:
        return summarise(records, study, metrics, self.seed)


def _run_chunk(arena: Arena, experiment: Experiment, numbers: range) -> pd.DataFrame:
    # Freeing one large block teaches glibc to keep freed memory. Otherwise it returns every
    # temporary array to the system, and a fifth of the time goes on page faults.
    np.empty(30 * 2**20, dtype=np.uint8)
    blocks: list[Block] = []
    for number in numbers:
        blocks += [{"trial": number, **block} for block in experiment(arena.trial(number))]
    return stack(blocks)


def stack(blocks: Sequence[Block]) -> pd.DataFrame:
    """One table from blocks with the same columns. A matrix becomes a column of rows."""
    lengths = [
        next((len(value) for value in block.values() if isinstance(value, np.ndarray)), 1)
        for block in blocks
    ]
    columns: dict[str, Any] = {}
    for name in blocks[0]:
        parts = [
            value if isinstance(value := block[name], np.ndarray) else np.full(length, value)
            for block, length in zip(blocks, lengths, strict=True)
        ]
        if parts[0].ndim == 2:
            columns[name] = [row for part in parts for row in part]
        else:
            column = np.concatenate(parts)
            columns[name] = (
                np.rint(column / GRID) * GRID + 0.0 if column.dtype.kind == "f" else column
            )
    return pd.DataFrame(columns)


_worker_arena: Arena


def _start_worker(arena: Arena) -> None:
    global _worker_arena
    _worker_arena = arena
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(experiment: Experiment, numbers: range) -> pd.DataFrame:
    return _run_chunk(_worker_arena, experiment, numbers)
